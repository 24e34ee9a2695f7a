#include "io/plot/figure.h"

#include <string.h>

#include "io/plot/measured.h"

static struct axis *axis_of(struct chart *chart, size_t panel, char letter)
{
    return letter == 'x' ? &chart->panels[panel].x : &chart->panels[panel].y;
}

/* The paths among a dashboard's panels keep their own axes. */
static bool stands_apart(const struct chart *chart, size_t panel)
{
    return panel > 0 && chart->panels[panel].equal_scales;
}

static bool shows_one_quantity(struct chart *chart, char letter)
{
    const struct axis *first = axis_of(chart, 0, letter);
    for (size_t i = 1; i < chart->panel_count; i++) {
        const struct axis *axis = axis_of(chart, i, letter);
        if (!stands_apart(chart, i) &&
            (strcmp(axis->name, first->name) != 0 ||
             strcmp(axis->units ? axis->units : "", first->units ? first->units : "") != 0))
            return false;
    }
    return true;
}

static bool check_count(struct chart *chart, const struct list *given, char letter,
                        const char *option, struct problems *problems)
{
    if (given->count == 0 || given->count == chart->panel_count ||
        (given->count == 1 && shows_one_quantity(chart, letter)))
        return true;
    if (given->count > 1)
        return problem_at(problems, NOWHERE, "--%c%s is given %zu times, for %zu panel%s", letter,
                          option, given->count, chart->panel_count,
                          chart->panel_count == 1 ? "" : "s");
    return problem_at(problems, NOWHERE,
                      "the %zu panels have different %c axes; give --%c%s once for each, or choose "
                      "one panel with --value",
                      chart->panel_count, letter, letter, option);
}

/* NULL if there is none for this panel. */
static const void *item_for(const struct chart *chart, const struct list *given, size_t panel)
{
    if (given->count == chart->panel_count)
        return given->items[panel];
    return given->count && !stands_apart(chart, panel) ? given->items[0] : NULL;
}

static bool set_limits(struct axis *axis, struct limits limits, bool must_be_log, char letter,
                       struct problems *problems)
{
    if (axis->categories.count)
        return problem_at(problems, NOWHERE, "--%clim needs numbers, and \"%s\" takes words",
                          letter, axis->name);
    if ((limits.has_low && limits.low <= 0) || (limits.has_high && limits.high <= 0)) {
        if (axis->log && must_be_log)
            return problem_at(problems, NOWHERE, "--%clim must be above zero with --log %c", letter,
                              letter);
        axis->log = false;
    }
    axis->limits = limits;
    axis->whole_numbers &= !limits.has_low || !limits.has_high || limits.high - limits.low >= 2;
    return true;
}

static bool set_axes(struct chart *chart, const struct axis_options *options, char letter,
                     struct problems *problems)
{
    if (!check_count(chart, &options->labels, letter, "label", problems) ||
        !check_count(chart, &options->limits, letter, "lim", problems))
        return false;
    for (size_t i = 0; i < chart->panel_count; i++) {
        struct axis *axis = axis_of(chart, i, letter);
        const char *label = item_for(chart, &options->labels, i);
        const struct limits *limits = item_for(chart, &options->limits, i);
        if (limits && !set_limits(axis, *limits, options->log, letter, problems))
            return false;
        if (label) {
            axis->name = label;
            axis->units = "";
        }
    }
    return true;
}

static bool is_line(enum stroke stroke)
{
    return stroke == STROKE_LINE || stroke == STROKE_DOTTED_LINE || stroke == STROKE_PATH;
}

static void dot_legend(const struct list *legend)
{
    for (size_t i = 0; i < legend->count; i++) {
        struct pen *pen = &((struct legend_entry *)legend->items[i])->pen;
        pen->stroke = is_line(pen->stroke) ? STROKE_DOTS : pen->stroke;
    }
}

static void dot_line(struct chart *chart, struct series *line)
{
    line->pen.stroke = STROKE_DOTS;
    if (!line->shades)
        return;
    double *shades = ARENA_NEW(&chart->arena, double, line->count);
    for (size_t i = 0; shades && i < line->count; i++)
        shades[i] = line->shades[0];
    line->shades = shades;
}

static bool has_areas(const struct panel *panel)
{
    for (size_t i = 0; i < panel->series.count; i++) {
        enum stroke stroke = ((const struct series *)panel->series.items[i])->pen.stroke;
        if (stroke == STROKE_AREA || stroke == STROKE_CELLS)
            return true;
    }
    return false;
}

/* The lines among bars are their error bars, and stay. */
static bool use_points(struct chart *chart, struct problems *problems)
{
    bool applies = false;
    dot_legend(&chart->legend);
    for (size_t i = 0; i < chart->panel_count; i++) {
        const struct panel *panel = &chart->panels[i];
        if (has_areas(panel))
            continue;
        applies = true;
        dot_legend(&panel->legend);
        for (size_t j = 0; j < panel->series.count; j++) {
            struct series *series = panel->series.items[j];
            if (is_line(series->pen.stroke))
                dot_line(chart, series);
        }
    }
    return applies ||
           problem_at(problems, NOWHERE,
                      "--points replaces lines, and a bar chart or a heat map has none; --x draws "
                      "a metric against a parameter");
}

bool chart_apply_figure(struct chart *chart, const struct figure_options *figure,
                        struct problems *problems)
{
    if (figure->title)
        chart->title = figure->title;
    if (figure->title && chart->panel_count == 1)
        chart->panels[0].title = NULL;
    chart->width = figure->width;
    chart->height = figure->height;
    if (figure->points && !use_points(chart, problems))
        return false;
    /* Before the labels, which replace the names and units that a file's columns are matched by. */
    for (size_t i = 0; i < figure->overlays.count; i++)
        if (!chart_add_measured(chart, figure->overlays.items[i], problems))
            return false;
    return set_axes(chart, &figure->x, 'x', problems) && set_axes(chart, &figure->y, 'y', problems);
}
