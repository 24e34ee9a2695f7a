/* Expressions against time, or against another. Those of one unit share a panel. */
#include <string.h>

#include "io/plot/overlay.h"

struct sampled {
    const char *text, *units;
    const struct expr *expr;
    int width;
    double *components[3]; /* by frame */
};

static bool compile(struct overlay *overlay, struct sampled *value, const char *option,
                    const char *text)
{
    struct playback *playback = &overlay->playback;
    *value = (struct sampled){text, .expr = playback_compile(playback, option, text)};
    if (!value->expr)
        return false;
    value->units = chart_units(overlay->chart, expr_unit(value->expr, playback->model).text);
    value->width = expr_is_vector(value->expr) ? 3 : 1;
    for (int i = 0; i < value->width; i++)
        value->components[i] = ARENA_NEW(&overlay->chart->arena, double, playback->frame_count);
    return !overlay->chart->arena.failed;
}

static bool sample(struct playback *playback, struct sampled *values, size_t count)
{
    for (size_t frame = 0; frame < playback->frame_count; frame++) {
        if (!playback_seek(playback, frame))
            return false;
        for (size_t i = 0; i < count; i++) {
            dvec3 value = playback_evaluate(playback, values[i].expr);
            for (int j = 0; j < values[i].width; j++)
                values[i].components[j][frame] = value.at[j];
        }
    }
    return true;
}

/* NULL after a problem. */
static struct panel *panel_for(struct overlay *overlay, const struct sampled *value,
                               const struct sampled *across)
{
    struct chart *chart = overlay->chart;
    for (size_t i = 0; i < chart->panel_count; i++)
        if (strcmp(chart->panels[i].y.units, value->units) == 0)
            return &chart->panels[i];
    if (chart->panel_count == MAX_PANELS) {
        problem_at(overlay->problems, NOWHERE, "a picture holds values of at most %d units",
                   MAX_PANELS);
        return NULL;
    }
    struct panel *panel = &chart->panels[chart->panel_count++];
    *panel = (struct panel){.x = {across->text, across->units}, .y = {value->text, value->units}};
    return panel;
}

static void add_lines(struct overlay *overlay, struct panel *panel, const struct sampled *value,
                      const double *x, bool is_alone)
{

    if (!is_alone)
        panel->y.name = "value";
    for (int i = 0; i < value->width; i++) {
        const char *label = is_alone ? NULL : value->text;
        if (value->width > 1)
            label = chart_text(overlay->chart, "%s%s%c", is_alone ? "" : label,
                               is_alone ? "" : ": ", 'x' + i);
        overlay_add_line(
            overlay, panel, overlay->run, label,
            (struct series){{STROKE_LINE}, x, value->components[i], overlay->playback.frame_count});
    }
}

static void add_marks(struct overlay *overlay, struct panel *panel, const struct sampled *value,
                      const struct sampled *across)
{
    for (size_t i = 0; i < overlay->onsets.count; i++) {
        const struct onset *onset = overlay->onsets.items[i];
        struct mark mark = {onset->remark, onset->time, NAN};
        if (across->expr)
            mark = (struct mark){onset->remark, across->components[0][onset->frame],
                                 value->components[0][onset->frame]};
        panel_add_mark(overlay->chart, panel, mark);
    }
}

bool values_add_run(struct overlay *overlay)
{
    const struct plot_request *request = overlay->request;
    size_t count = request->values.count;
    struct sampled *values = ARENA_NEW(&overlay->chart->arena, struct sampled, count + 1);
    if (!values)
        return false;
    struct sampled *across = &values[count];
    *across = (struct sampled){"time", "s", NULL, 1, {overlay->time}};
    bool has_x = request->x && strcmp(request->x, "time") != 0;
    bool compiled = !has_x || compile(overlay, across, "--x", request->x);
    for (size_t i = 0; i < count; i++)
        compiled &= compile(overlay, &values[i], "--value", request->values.items[i]);
    if (compiled && across->width > 1)
        return problem_at(overlay->problems, NOWHERE,
                          "--x takes a number, and \"%s\" is a vector; add .x, .y or .z",
                          request->x);
    if (!compiled || !sample(&overlay->playback, values, count + has_x))
        return false;

    for (size_t i = 0; i < count; i++) {
        struct panel *panel = panel_for(overlay, &values[i], across);
        if (!panel)
            return false;
        size_t before = 0, alike = 0;
        for (size_t j = 0; j < count; j++) {
            bool shares = strcmp(values[j].units, values[i].units) == 0;
            alike += shares;
            before += shares && j < i;
        }
        add_lines(overlay, panel, &values[i], across->components[0], alike == 1);
        if (before == 0)
            add_marks(overlay, panel, &values[i], across);
    }
    return true;
}
