#include "io/plot/chart.h"

#include <math.h>
#include <string.h>

const char *chart_text(struct chart *chart, const char *format, ...)
{
    char buffer[1024];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    const char *text = arena_copy_text(&chart->arena, buffer, strlen(buffer));
    return text ? text : "";
}

const char *chart_units(struct chart *chart, const char *units)
{
    char raised[128];
    format_into(raised, sizeof raised, "%s", units);
    /* Either spelling takes two bytes. */
    for (char *at = strchr(raised, '^'); at; at = strchr(at + 1, '^'))
        if ((at[1] == '2' || at[1] == '3') && (!at[2] || !strchr("0123456789.", at[2]))) {
            const char *power = at[1] == '2' ? "²" : "³";
            at[0] = power[0];
            at[1] = power[1];
        }
    return chart_text(chart, "%s", raised);
}

void *chart_append(struct chart *chart, struct list *list, const void *item, size_t size)
{
    void *copy = arena_copy(&chart->arena, item, 1, size);
    return copy && list_append(list, &chart->arena, copy) ? copy : NULL;
}

void chart_remark(struct chart *chart, const char *text)
{
    CHART_ADD(chart, chart->remarks, struct remark, "", text, COLOUR_MUTED);
}

void panel_add_mark(struct chart *chart, struct panel *panel, struct mark mark)
{
    struct mark *added = chart_append(chart, &panel->marks, &mark, sizeof mark);
    void **marks = panel->marks.items;
    for (size_t i = panel->marks.count - 1;
         added && i > 0 && ((struct mark *)marks[i - 1])->x > mark.x; i--) {
        marks[i] = marks[i - 1];
        marks[i - 1] = added;
    }
}

struct pen pen_numbered(enum stroke stroke, size_t index)
{
    return (struct pen){stroke, palette_colour(index), index / PALETTE_SIZE % DASH_COUNT};
}

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void describe_axis(struct json *json, const char *key, const struct axis *axis)
{
    json_open(json, key, '{');
    json_string(json, "name", axis->name);
    json_string(json, "units", axis->units);
    json_bool(json, "log", axis->log);
    if (axis->limits.has_low)
        json_number(json, "low", axis->limits.low);
    if (axis->limits.has_high)
        json_number(json, "high", axis->limits.high);
    json_close(json, '}');
}

static void describe_legend(struct json *json, const struct list *legend)
{
    json_open(json, "legend", '[');
    for (size_t i = 0; i < legend->count; i++)
        json_string(json, NULL, ((const struct legend_entry *)legend->items[i])->label);
    json_close(json, ']');
}

static void describe_series(struct json *json, const struct series *series)
{
    static const char *const kinds[] = {
        [STROKE_LINE] = "line",  [STROKE_DOTTED_LINE] = "line", [STROKE_PATH] = "path",
        [STROKE_DOTS] = "dots",  [STROKE_CROSSES] = "crosses",  [STROKE_AREA] = "bars",
        [STROKE_CELLS] = "cells"};
    bool cells = series->pen.stroke == STROKE_CELLS;
    const double *values = cells ? series->shades : series->y;
    double low = NAN, high = NAN;
    for (size_t i = 0; i < series->count * (cells ? series->rows : 1); i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    json_open(json, NULL, '{');
    json_string(json, "kind", kinds[series->pen.stroke]);
    json_number(json, "min", low);
    json_number(json, "max", high);
    json_close(json, '}');
}

static void describe_panel(struct json *json, const struct panel *panel)
{
    json_open(json, NULL, '{');
    json_string(json, "title", panel->title ? panel->title : "");
    describe_axis(json, "x", &panel->x);
    describe_axis(json, "y", &panel->y);
    if (panel->shade.name)
        describe_axis(json, "colour", &panel->shade);
    describe_legend(json, &panel->legend);
    json_open(json, "series", '[');
    for (size_t i = 0; i < panel->series.count; i++)
        describe_series(json, panel->series.items[i]);
    json_close(json, ']');
    json_open(json, "marks", '[');
    for (size_t i = 0; i < panel->marks.count; i++) {
        const struct mark *mark = panel->marks.items[i];
        json_open(json, NULL, '{');
        json_string(json, "finding", mark->remark->heading);
        json_number(json, "x", mark->x);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void chart_describe(const struct chart *chart, struct json *json)
{
    json_string(json, "title", chart->title);
    describe_legend(json, &chart->legend);
    json_open(json, "remarks", '[');
    for (size_t i = 0; i < chart->remarks.count; i++)
        json_string(json, NULL, ((const struct remark *)chart->remarks.items[i])->text);
    json_close(json, ']');
    json_open(json, "panels", '[');
    for (size_t i = 0; i < chart->panel_count; i++)
        describe_panel(json, &chart->panels[i]);
    json_close(json, ']');
}
