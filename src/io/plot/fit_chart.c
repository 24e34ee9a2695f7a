#include "io/plot/fit_chart.h"

enum { MAX_CHANNELS = MAX_PANELS / 2, MAX_COLUMNS = 3, CURVE_POINTS = 2000 };

/* The fitted run at even times, or a series with no points. A rotation is known only by its turn
 * from the data, and so only at the data's times. */
static struct series trace(struct chart *chart, const struct fit_problem *problem,
                           const struct fit *fit, const struct channel *channel)
{
    struct observations grid = {.count = CURVE_POINTS, .end = problem->data->end};
    struct channel even = *channel;
    even.first = 0;
    even.points.items = ARENA_NEW(&chart->arena, struct observation, CURVE_POINTS);
    even.points.count = CURVE_POINTS;
    double *times = ARENA_NEW(&chart->arena, double, CURVE_POINTS), start = problem->data->start;
    if (channel->width > 1 || !list_append(&grid.channels, &chart->arena, &even) ||
        chart->arena.failed)
        return (struct series){0};
    for (size_t i = 0; i < CURVE_POINTS; i++)
        times[i] = even.points.items[i].time =
            start + (grid.end - start) * (double)i / (CURVE_POINTS - 1);
    struct fit_problem traced = *problem;
    struct fit_job job = {INFINITY};
    traced.data = &grid;
    for (size_t i = 0; i < problem->count; i++)
        job.values[i] = fit->parameters[i].value;
    struct text result = {0};
    atomic_bool abandoned = false;
    fit_predict(&traced, &job, &abandoned, &result);
    const double *values =
        !result.failed && result.length == CURVE_POINTS * sizeof(double)
            ? arena_copy(&chart->arena, result.bytes, CURVE_POINTS, sizeof(double))
            : NULL;
    text_free(&result);
    return (struct series){.x = times, .y = values, .count = values ? CURVE_POINTS : 0};
}

static void add_channel(struct chart *chart, struct panel *above, struct panel *below,
                        const struct fit_problem *problem, const struct fit *fit,
                        const struct channel *channel)
{
    size_t count = channel->points.count;
    double *times = ARENA_NEW(&chart->arena, double, 3 * count + 2);
    if (!times)
        return;
    double *values = times + count, *residuals = values + count, *ends = residuals + count;
    const double *predicted = fit->predicted + channel->first;
    for (size_t i = 0; i < count; i++) {
        times[i] = channel->points.items[i].time;
        values[i] = channel->points.items[i].value;
        residuals[i] = values[i] - predicted[i];
    }
    ends[0] = problem->data->start;
    ends[1] = problem->data->end;
    static const double zeros[2];
    const char *units = chart_units(chart, channel->unit);
    struct pen dots = pen_numbered(STROKE_DOTS, 0), line = pen_numbered(STROKE_LINE, 1);
    *above = (struct panel){.x = {"time", "s"}, .y = {channel->name, units}};
    *below = (struct panel){.x = {"time", "s"}, .y = {"data − fit", units}};
    struct series curve = trace(chart, problem, fit, channel);
    if (curve.count == 0)
        curve = (struct series){.x = times, .y = predicted, .count = count};
    CHART_ADD(chart, above->series, struct series, dots, times, values, count);
    CHART_ADD(chart, above->series, struct series, line, curve.x, curve.y, curve.count);
    CHART_ADD(chart, below->series, struct series, dots, times, residuals, count);
    CHART_ADD(chart, below->series, struct series, line, ends, zeros, 2);
}

static void add_values(struct chart *chart, const struct fit_problem *problem,
                       const struct fit *fit)
{
    const char *text = "";
    for (size_t i = 0; i < problem->count; i++) {
        const struct fitted_parameter *found = &fit->parameters[i];
        text = chart_text(chart, "%s%s%s = %.6g %s", text, i ? ",   " : "",
                          problem->parameters[i].key, found->value,
                          isnan(found->sd) ? "(not determined)"
                                           : chart_text(chart, "± %.2g", found->sd));
    }
    chart_remark(chart, text);
    if (!fit->converged)
        chart_remark(chart, "The fit did not converge.");
}

void chart_of_fit(struct chart *chart, const char *title, const struct fit_problem *problem,
                  const struct fit *fit)
{
    const struct list *channels = &problem->data->channels;
    const struct channel *chosen[MAX_CHANNELS];
    size_t count = 0, varying = 0;
    for (size_t i = 0; i < channels->count; i++) {
        const struct channel *channel = channels->items[i];
        varying += channel->spread > 0;
        if (channel->spread > 0 && count < MAX_CHANNELS)
            chosen[count++] = channel;
    }
    if (count == 0)
        chosen[count++] = channels->items[0];
    chart->title = title;
    chart->columns = count <= MAX_COLUMNS ? count : count == 4 ? 2 : MAX_COLUMNS;
    count -= count % chart->columns; /* each residual stands under its data */
    chart->panel_count = 2 * count;
    for (size_t i = 0; i < count; i++) {
        struct panel *above = &chart->panels[i + i / chart->columns * chart->columns];
        add_channel(chart, above, above + chart->columns, problem, fit, chosen[i]);
    }
    CHART_ADD(chart, chart->legend, struct legend_entry, "data", pen_numbered(STROKE_DOTS, 0));
    CHART_ADD(chart, chart->legend, struct legend_entry, "fit", pen_numbered(STROKE_LINE, 1));
    add_values(chart, problem, fit);
    if (count < varying)
        chart_remark(chart, chart_text(chart, "Of %zu series that vary, the first %zu are drawn.",
                                       varying, count));
}
