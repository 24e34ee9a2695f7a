#include "io/plot/run_chart.h"

#include <cJSON.h>
#include <string.h>

#include "io/plot/overlay.h"

enum { MAX_FINDINGS = 12 };

static struct colour run_colour(const struct overlay *overlay, size_t run)
{
    size_t count = overlay->request->files.count;
    return count <= PALETTE_SIZE ? palette_colour(run)
                                 : palette_ramp(0.92 * (double)run / (double)(count - 1));
}

static const char *legend_label(const struct panel *panel, size_t index)
{
    return ((const struct legend_entry *)panel->legend.items[index])->label;
}

void overlay_add_line(struct overlay *overlay, struct panel *panel, size_t run, const char *label,
                      struct series series)
{
    struct chart *chart = overlay->chart;
    size_t index = 0;
    while (label && index < panel->legend.count && strcmp(legend_label(panel, index), label) != 0)
        index++;
    struct pen pen = pen_numbered(series.pen.stroke, label ? index : panel->series.count);
    if (!overlay_is_single(overlay))
        pen = (struct pen){series.pen.stroke, COLOUR_INK, index};
    if (label && index == panel->legend.count)
        CHART_ADD(chart, panel->legend, struct legend_entry, chart_text(chart, "%s", label), pen);
    series.pen = pen;
    series.pen.colour = overlay_is_single(overlay) ? pen.colour : run_colour(overlay, run);
    series.pen.dash = label ? pen.dash : 0;
    chart_append(chart, &panel->series, &series, sizeof series);
}

/* With its folders only if another file has the same name. */
static const char *run_name(const struct overlay *overlay)
{
    const struct list *files = &overlay->request->files;
    const char *path = files->items[overlay->run];
    for (size_t i = 0; i < files->count; i++)
        if (i != overlay->run && strcmp(file_name_of(files->items[i]), file_name_of(path)) == 0)
            return path;
    return file_name_of(path);
}

static const char *text_of(const cJSON *item)
{
    return cJSON_IsString(item) ? item->valuestring : "";
}

static void add_finding(struct overlay *overlay, const cJSON *finding)
{
    struct chart *chart = overlay->chart;
    const struct playback *playback = &overlay->playback;
    if (++overlay->findings > MAX_FINDINGS)
        return;
    const char *severity = text_of(cJSON_GetObjectItem(finding, "severity"));
    const char *body = text_of(cJSON_GetArrayItem(cJSON_GetObjectItem(finding, "bodies"), 0));
    double tick = cJSON_GetNumberValue(cJSON_GetObjectItem(finding, "tick"));
    struct onset onset = {
        .code = chart_text(chart, "%s", text_of(cJSON_GetObjectItem(finding, "code"))),
        .is_note = strcmp(severity, "note") == 0,
        .time = tick * playback->reader.dt,
        .body = model_find_soft(playback->model, body, strlen(body))};
    if (onset.body == NO_INDEX)
        onset.body = names_find(&playback->model->body_names, body);
    while (onset.frame + 1 < playback->frame_count && overlay->time[onset.frame] < onset.time)
        onset.frame++;

    /* A note that is there before the first tick is about the scene, and has no place in time. */
    bool is_marked = !onset.is_note || tick > 0, single = overlay_is_single(overlay);
    onset.remark = CHART_ADD(chart, chart->remarks, struct remark,
                             chart_text(chart, "%s: %s", severity, onset.code),
                             chart_text(chart, "(tick %.0f%s%s). %s", tick, single ? "" : " of ",
                                        single ? "" : run_name(overlay),
                                        text_of(cJSON_GetObjectItem(finding, "message"))),
                             onset.is_note                    ? COLOUR_MUTED
                             : strcmp(severity, "error") == 0 ? COLOUR_ERROR
                                                              : COLOUR_WARNING,
                             is_marked ? ++overlay->marked : 0);
    if (onset.remark && is_marked)
        chart_append(chart, &overlay->onsets, &onset, sizeof onset);
}

static bool add_findings(struct overlay *overlay)
{
    struct run_reader *reader = &overlay->playback.reader;
    overlay->onsets = (struct list){0};
    if (strcmp(reader->stop_reason, stop_reason_names[STOP_RUNNING]) == 0) {
        chart_remark(overlay->chart,
                     chart_text(overlay->chart,
                                "%s is unfinished: it ends at %.6g s, and holds no findings yet.",
                                run_name(overlay), overlay->time[reader->frame_count - 1]));
        return true;
    }
    cJSON *findings = cJSON_Parse(run_read_text(reader, "/findings"));
    const cJSON *finding = NULL;
    if (!cJSON_IsArray(findings))
        run_reader_fail(reader, "/findings");
    cJSON_ArrayForEach(finding, findings)
        add_finding(overlay, finding);
    cJSON_Delete(findings);
    return !reader->failed;
}

static void add_names(struct overlay *overlay)
{
    struct chart *chart = overlay->chart;
    const char *description = overlay->playback.scene->description;
    if (overlay->run == 0 && description && description[0])
        chart->title = chart_text(chart, "%s", description);
    else if (overlay->run == 0)
        chart->title = overlay_is_single(overlay) ? run_name(overlay) : "";
    else if (!description || strcmp(description, chart->title) != 0)
        chart->title = chart_text(chart, "%zu runs", overlay->request->files.count);
    if (!overlay_is_single(overlay))
        CHART_ADD(chart, chart->legend, struct legend_entry, run_name(overlay),
                  {STROKE_LINE, run_colour(overlay, overlay->run)});
}

static bool add_run(struct overlay *overlay)
{
    const struct plot_request *request = overlay->request;
    struct playback *playback = &overlay->playback;
    if (!playback_open(playback, request->files.items[overlay->run], overlay->problems))
        return false;
    overlay->time = ARENA_NEW(&overlay->chart->arena, double, playback->frame_count);
    if (!overlay->time || !run_read_frames(&playback->reader, "/time", 1, overlay->time) ||
        !add_findings(overlay))
        return false;
    add_names(overlay);
    if (request->values.count)
        return values_add_run(overlay);
    return (request->paths || dashboard_add_run(overlay)) && paths_add_run(overlay);
}

bool chart_of_runs(struct chart *chart, const struct plot_request *request,
                   struct problems *problems)
{
    struct overlay overlay = {chart, request, problems};
    for (bool added = true; overlay.run < request->files.count; overlay.run++) {
        added = add_run(&overlay);
        playback_close(&overlay.playback);
        if (!added)
            return problems->count ? false : problem_of_memory(problems);
    }
    if (overlay.findings > MAX_FINDINGS)
        chart_remark(chart, chart_text(chart, "`ohaosim info` lists %d more.",
                                       overlay.findings - MAX_FINDINGS));
    for (size_t i = 0; i < chart->panel_count; i++) {
        chart->panels[i].x.log = request->log_x;
        chart->panels[i].y.log = request->log_y;
    }
    chart->columns = request->paths || request->values.count ? 1 : 3;
    if (request->values.count)
        return true;

    struct panel *panel = &chart->panels[chart->panel_count++];
    paths_fill_panel(&overlay, panel);
    panel->title = request->paths ? NULL : "Paths";
    panel->x.log = request->paths && request->log_x;
    panel->y.log = request->paths && request->log_y;
    return true;
}
