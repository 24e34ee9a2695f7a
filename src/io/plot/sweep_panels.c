#include "io/plot/sweep_panels.h"

#include <math.h>

#include "sim/math/scalar.h"

enum { MAX_DOTTED_POINTS = 40, LOG_COLOUR_RATIO = 1000 };

static double *new_numbers(const struct sweep_plot *plot, size_t count)
{
    return ARENA_NEW(&plot->chart->arena, double, count);
}

static void add_series(const struct sweep_plot *plot, struct series series, const char *label)
{
    chart_append(plot->chart, &plot->panel->series, &series, sizeof series);
    if (label)
        CHART_ADD(plot->chart, plot->panel->legend, struct legend_entry, label, series.pen);
}

/* A few values of `by` get a colour each and a legend, and more get a colour bar. */
static bool has_colour_bar(const struct sweep_plot *plot)
{
    return plot->by && plot->by->level_count > PALETTE_SIZE && !plot->by->axis.categories.count;
}

static size_t group_count(const struct sweep_plot *plot)
{
    return plot->by ? plot->by->level_count : 1;
}

static size_t group_of(const struct sweep_plot *plot, size_t run)
{
    return plot->by ? column_level(plot->by, run) : 0;
}

static struct series group_series(const struct sweep_plot *plot, enum stroke stroke, size_t group)
{
    if (has_colour_bar(plot))
        return (struct series){{stroke}, .shades = &plot->by->levels[group]};
    return (struct series){pen_numbered(stroke, group)};
}

static void explain_groups(const struct sweep_plot *plot, enum stroke stroke)
{
    const struct sweep_column *by = plot->by;
    if (has_colour_bar(plot))
        plot->panel->shade = by->axis;
    for (size_t i = 0; by && !has_colour_bar(plot) && i < by->level_count; i++) {
        const char *label =
            by->axis.categories.count
                ? by->axis.categories.items[i]
                : chart_text(plot->chart, "%s = %.6g%s%s", by->axis.name, by->levels[i],
                             by->axis.units[0] ? " " : "", by->axis.units);
        CHART_ADD(plot->chart, plot->panel->legend, struct legend_entry, label,
                  pen_numbered(stroke, i));
    }
}

/* A series that ended early is padded with NaN. */
static size_t count_values(const struct sweep_column *column, size_t run)
{
    size_t count = 0;
    for (size_t i = 0; i < column->width; i++)
        count += isfinite(column->values[run * column->width + i]) != 0;
    return count;
}

/* Over the runs that failed, and those that have no value. */
static void add_crosses(const struct sweep_plot *plot, const struct sweep_column *upright)
{
    const struct sweep_columns *table = plot->table;
    for (int failed = 0; failed < 2; failed++) {
        double *x = new_numbers(plot, table->runs), *y = new_numbers(plot, table->runs);
        size_t count = 0;
        for (size_t run = 0; x && y && run < table->runs; run++) {
            bool has_value = count_values(plot->value, run) > 0;
            if (failed ? table->status[run] == 0 : table->status[run] != 0 || has_value)
                continue;
            x[count] = plot->x->values[run];
            y[count++] = upright->samples ? NAN : upright->values[run];
        }
        if (count)
            add_series(plot,
                       (struct series){
                           {STROKE_CROSSES, failed ? COLOUR_ERROR : COLOUR_MUTED}, x, y, count},
                       failed ? "failed run" : "no value");
    }
}

/* By group, and then by level of x. NaN where no run has a value. */
static double *find_means(const struct sweep_plot *plot, bool *has_repeats)
{
    size_t columns = plot->x->level_count, rows = group_count(plot);
    double *sums = new_numbers(plot, columns * rows), *counts = new_numbers(plot, columns * rows);
    if (!sums || !counts)
        return NULL;
    for (size_t run = 0; run < plot->table->runs; run++) {
        size_t column = column_level(plot->x, run), row = group_of(plot, run);
        if (column < columns && row < rows && isfinite(plot->value->values[run])) {
            sums[row * columns + column] += plot->value->values[run];
            *has_repeats |= ++counts[row * columns + column] > 1;
        }
    }
    for (size_t i = 0; i < columns * rows; i++)
        sums[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
    return sums;
}

/* For one group, or for all at once if there is a colour bar. */
static struct series gather_dots(const struct sweep_plot *plot, size_t group)
{
    size_t width = plot->value->width, count = 0;
    bool shaded = has_colour_bar(plot);
    for (size_t run = 0; run < plot->table->runs; run++)
        count += shaded || group_of(plot, run) == group ? count_values(plot->value, run) : 0;
    double *x = new_numbers(plot, count), *y = new_numbers(plot, count);
    double *shades = shaded ? new_numbers(plot, count) : NULL;
    struct series series = {pen_numbered(STROKE_DOTS, group), x, y, .shades = shades};
    for (size_t run = 0; !plot->chart->arena.failed && run < plot->table->runs; run++)
        for (size_t i = 0; i < width && (shaded || group_of(plot, run) == group); i++) {
            if (!isfinite(plot->value->values[run * width + i]))
                continue;
            if (shades)
                shades[series.count] = plot->by->values[run];
            x[series.count] = plot->x->values[run];
            y[series.count++] = plot->value->values[run * width + i];
        }
    return series;
}

void sweep_draw_scatter(const struct sweep_plot *plot)
{
    *plot->panel = (struct panel){.x = plot->x->axis, .y = plot->value->axis};
    for (size_t group = 0; group < (has_colour_bar(plot) ? 1 : group_count(plot)); group++)
        add_series(plot, gather_dots(plot, group), NULL);
    explain_groups(plot, STROKE_DOTS);
    add_crosses(plot, plot->value);
}

void sweep_draw_lines(const struct sweep_plot *plot)
{
    *plot->panel = (struct panel){.x = plot->x->axis, .y = plot->value->axis};
    bool has_repeats = false;
    const double *means = find_means(plot, &has_repeats);
    size_t count = plot->x->level_count;
    for (size_t group = 0; has_repeats && !has_colour_bar(plot) && group < group_count(plot);
         group++) {
        struct series dots = gather_dots(plot, group);
        dots.pen.colour = colour_mix(dots.pen.colour, COLOUR_PAPER, 0.65);
        add_series(plot, dots, plot->by ? NULL : "each run");
    }
    enum stroke stroke = plot->x->axis.categories.count && !has_colour_bar(plot) ? STROKE_DOTS
                         : count <= MAX_DOTTED_POINTS ? STROKE_DOTTED_LINE
                                                      : STROKE_LINE;
    for (size_t group = 0; means && group < group_count(plot); group++) {
        struct series line = group_series(plot, stroke, group);
        line.x = plot->x->levels;
        line.y = means + group * count;
        line.count = count;
        add_series(plot, line, has_repeats && !plot->by ? "mean" : NULL);
    }
    if (has_repeats && plot->by)
        plot->panel->title = "Means of the runs at each point";
    plot->panel->y.whole_numbers &= !has_repeats;
    explain_groups(plot, stroke);
    add_crosses(plot, plot->value);
}

/* Halfway between the levels, as the axis measures it. */
static double *cell_edges(const struct sweep_plot *plot, const struct sweep_column *column,
                          bool logarithmic)
{
    size_t count = column->level_count;
    const double *levels = column->levels;
    double *edges = new_numbers(plot, count + 1);
    for (size_t i = 0; edges && count > 1 && i <= count; i++) {
        size_t below = i == 0 ? 0 : i == count ? count - 2 : i - 1;
        double share = (double)i - (double)below - 0.5, low = levels[below];
        edges[i] = logarithmic ? low * pow(levels[below + 1] / low, share)
                               : low + (levels[below + 1] - low) * share;
    }
    return edges;
}

void sweep_draw_map(const struct sweep_plot *plot)
{
    struct panel *panel = plot->panel;
    *panel = (struct panel){.x = plot->x->axis, .y = plot->by->axis, .shade = plot->value->axis};
    struct series series = {{STROKE_DOTS},
                            plot->x->values,
                            plot->by->values,
                            plot->table->runs,
                            .shades = plot->value->values};
    bool has_repeats = false;
    if (plot->table->is_grid)
        series = (struct series){{STROKE_CELLS},
                                 cell_edges(plot, plot->x, panel->x.log),
                                 cell_edges(plot, plot->by, panel->y.log),
                                 plot->x->level_count,
                                 plot->by->level_count,
                                 find_means(plot, &has_repeats)};
    if (has_repeats)
        panel->shade = (struct axis){chart_text(plot->chart, "mean %s", panel->shade.name),
                                     panel->shade.units};
    const struct sweep_column *value = plot->value;
    panel->shade.log = value->level_count > 0 && value->levels[0] > 0 &&
                       value->levels[value->level_count - 1] > LOG_COLOUR_RATIO * value->levels[0];
    add_series(plot, series, NULL);
    add_crosses(plot, plot->by);
}

void sweep_draw_series(const struct sweep_plot *plot)
{
    const struct sweep_column *value = plot->value;
    *plot->panel = (struct panel){.x = value->is_timed ? (struct axis){"time", "s"}
                                                       : (struct axis){"sample", "", false, true},
                                  .y = value->axis};
    bool any_failed = false;
    const struct pen failure = {STROKE_LINE, COLOUR_INK, 2};
    for (size_t run = 0; run < plot->table->runs; run++) {
        size_t group = group_of(plot, run);
        if (group == group_count(plot))
            continue;
        struct series line = group_series(plot, STROKE_LINE, group);
        line.x = value->samples;
        line.y = value->values + run * value->width;
        line.count = value->width;
        if (plot->table->status[run] != 0) {
            line.pen.dash = failure.dash;
            any_failed = true;
        }
        add_series(plot, line, NULL);
    }
    explain_groups(plot, STROKE_LINE);
    if (any_failed)
        CHART_ADD(plot->chart, plot->panel->legend, struct legend_entry, "failed run", failure);
}

/* Where a value lies along a histogram's axis; not finite if it has no place there. */
static double along(const struct axis *axis, double value)
{
    return axis->log ? scalar_log(value) : value;
}

/* A bar for each whole number, if they are few; else about the square root of the values. Those of
 * a series are pooled. */
void sweep_draw_histogram(const struct sweep_plot *plot)
{
    enum { MAX_BARS = 40 };
    const struct sweep_column *value = plot->value;
    const struct axis *axis = &value->axis;
    const char *things = value->samples ? "values" : "runs";
    *plot->panel = (struct panel){.x = *axis, .y = {things, "", false, true}};
    size_t cells = plot->table->runs * value->width, count = 0, finite = 0;
    double low = INFINITY, high = -INFINITY, sum = 0;
    for (size_t i = 0; i < cells; i++) {
        double place = along(axis, value->values[i]);
        finite += isfinite(value->values[i]) != 0;
        if (!isfinite(place))
            continue;
        low = fmin(low, place);
        high = fmax(high, place);
        sum += value->values[i];
        count++;
    }
    if (count < finite)
        chart_remark(plot->chart,
                     chart_text(plot->chart,
                                "The logarithmic scale leaves out %zu of \"%s\" at or below zero.",
                                finite - count, axis->name));
    if (count == 0)
        return;
    double width = high - low > 1e-13 * fabs(low) ? high - low : 0;
    bool whole = axis->whole_numbers && !axis->log && width < MAX_BARS;
    size_t bars =
        (size_t)(whole || width == 0 ? width + 1 : fmin(ceil(sqrt((double)count)), MAX_BARS));
    double pitch = whole ? 1 : width > 0 ? width / (double)bars : fmax(fabs(low) / 10, 1e-9);
    low -= whole || width == 0 ? pitch / 2 : 0;
    double *x = new_numbers(plot, 4 * bars), *y = new_numbers(plot, 4 * bars);
    if (!x || !y)
        return;
    for (size_t i = 0; i < 4 * bars; i++) {
        size_t bar = i / 4;
        double place = low + pitch * ((double)bar + (i % 4 < 2 ? 0.04 : 0.96));
        x[i] = axis->log ? scalar_exp(place) : place;
    }
    for (size_t i = 0; i < cells; i++) {
        double place = along(axis, value->values[i]);
        if (!isfinite(place))
            continue;
        size_t bar = (size_t)fmax(fmin((place - low) / pitch, (double)(bars - 1)), 0);
        y[4 * bar + 2] = ++y[4 * bar + 1];
    }
    if (!axis->categories.count)
        plot->panel->title =
            chart_text(plot->chart, "Mean %.4g over %zu %s", sum / (double)count, count, things);
    add_series(plot, (struct series){pen_numbered(STROKE_AREA, 0), x, y, 4 * bars}, NULL);
}
