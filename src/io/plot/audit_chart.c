/* What the scene leaves unexplained of each body's motion, under its height, with the findings. */
#include "io/plot/recording_chart.h"
#include "sim/model/model.h"

enum { MAX_FINDINGS = 12 };
enum { HEIGHT, LINEAR, ANGULAR, PANEL_COUNT };

/* Those that findings name come first, and then those with the greatest residuals. */
static size_t choose_bodies(struct chart *chart, const struct audit *audit,
                            const struct audit_request *request, uint32_t *chosen)
{
    const struct model *model = request->model;
    double *interest = ARENA_NEW(&chart->arena, double, model->rigid_count);
    if (!interest)
        return 0;
    ARRAY_EACH(const struct residual, residual, audit->residuals)
        interest[residual->body] = fmax(
            interest[residual->body],
            fmax(residual->linear, residual->angular * model->dynamics[residual->body].gyration));
    ARRAY_EACH(const struct audit_finding, found, audit->findings)
        for (size_t i = 0; i < found->finding.bodies.count; i++)
            if (found->severity > SEVERITY_NOTE &&
                found->finding.bodies.items[i] < model->rigid_count)
                interest[found->finding.bodies.items[i]] = INFINITY;
    size_t count = 0, recorded = 0;
    for (uint32_t body = 0; body < model->rigid_count; body++) {
        if (request->tracks[body] == NO_INDEX || model_body(model, body)->type != BODY_DYNAMIC)
            continue;
        size_t at = count < PALETTE_SIZE ? count++ : PALETTE_SIZE;
        for (; at > 0 && interest[chosen[at - 1]] < interest[body]; at--)
            chosen[at] = chosen[at - 1];
        chosen[at] = body;
        recorded++;
    }
    if (count < recorded)
        chart_remark(chart, chart_text(chart, "Of %zu bodies, the %zu that fit worst are drawn.",
                                       recorded, count));
    return count;
}

/* A frame that was not checked is a gap in the line. */
static void add_body(struct chart *chart, const struct audit *audit,
                     const struct audit_request *request, uint32_t body, struct pen pen)
{
    const struct recording *recording = request->recording;
    size_t count = recording->frame_count;
    double *values = ARENA_NEW(&chart->arena, double, PANEL_COUNT *count);
    if (!values)
        return;
    for (size_t frame = 0; frame < count; frame++) {
        dvec3 position =
            recording->position[recording_cell(recording, frame, request->tracks[body])];
        values[frame] = vec_is_finite(position)
                            ? vec_dot(position, settings_up(&request->model->settings))
                            : NAN;
        values[LINEAR * count + frame] = values[ANGULAR * count + frame] = NAN;
    }
    bool any[PANEL_COUNT] = {true};
    ARRAY_EACH(const struct residual, residual, audit->residuals) {
        if (residual->body != body)
            continue;
        values[LINEAR * count + residual->frame] = residual->linear;
        values[ANGULAR * count + residual->frame] = residual->angular;
        any[LINEAR] |= isfinite(residual->linear) != 0;
        any[ANGULAR] |= isfinite(residual->angular) != 0;
    }
    for (size_t i = 0; i < PANEL_COUNT; i++)
        if (any[i])
            CHART_ADD(chart, chart->panels[i].series, struct series, pen, recording->time,
                      values + i * count, count);
    CHART_ADD(chart, chart->legend, struct legend_entry, model_body(request->model, body)->name,
              pen);
}

/* Panels line up in time only if each has a point at both ends. */
static void span_recording(struct chart *chart, struct panel *panel,
                           const struct recording *recording)
{
    const double times[] = {recording->time[0], NAN, recording->time[recording->frame_count - 1]};
    static const double zeros[] = {0, NAN, 0};
    CHART_ADD(chart, panel->series, struct series, {STROKE_LINE, COLOUR_GRID},
              arena_copy(&chart->arena, times, COUNT_OF(times), sizeof *times), zeros,
              COUNT_OF(times));
}

/* The worst come first, since a long list is cut. */
static void add_findings(struct chart *chart, const struct audit *audit,
                         const struct audit_request *request)
{
    const struct recording *recording = request->recording;
    const struct colour colours[] = {COLOUR_MUTED, COLOUR_WARNING, COLOUR_ERROR};
    int count = 0;
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        ARRAY_EACH(const struct audit_finding, found, audit->findings) {
            if ((int)found->severity != severity || ++count > MAX_FINDINGS)
                continue;
            const struct remark *remark = CHART_ADD(
                chart, chart->remarks, struct remark,
                chart_text(chart, "%s: %s", severity_names[severity], finding_names[found->code]),
                found->finding.message, colours[severity], count);
            double time = settings_time_of(&request->model->settings, found->finding.tick);
            time =
                fmin(fmax(time, recording->time[0]), recording->time[recording->frame_count - 1]);
            for (size_t i = 0; remark && i < chart->panel_count; i++)
                panel_add_mark(chart, &chart->panels[i], (struct mark){remark, time, NAN});
        }
    }
    if (count > MAX_FINDINGS)
        chart_remark(chart, chart_text(chart, "The report lists %d more.", count - MAX_FINDINGS));
    if (count == 0)
        chart_remark(chart, "No findings.");
}

void chart_of_audit(struct chart *chart, const char *title, const struct audit *audit,
                    const struct audit_request *request)
{
    const struct axis time = {"time", "s"};
    chart->title = title;
    chart->columns = 1;
    chart->panels[HEIGHT] = (struct panel){"Recorded", time, {"height", "m"}};
    chart->panels[LINEAR] = (struct panel){
        "Unexplained by the scene, where it was checked", time, {"acceleration", "m/s²"}};
    chart->panels[ANGULAR] =
        (struct panel){"The same in rotation", time, {"angular acceleration", "rad/s²"}};
    uint32_t bodies[PALETTE_SIZE + 1];
    size_t count = choose_bodies(chart, audit, request, bodies);
    for (size_t i = 0; i < count; i++)
        add_body(chart, audit, request, bodies[i], pen_numbered(STROKE_LINE, i));
    chart->panel_count = chart->panels[ANGULAR].series.count ? PANEL_COUNT : ANGULAR;
    for (size_t i = LINEAR; i < chart->panel_count; i++)
        span_recording(chart, &chart->panels[i], request->recording);
    add_findings(chart, audit, request);
}
