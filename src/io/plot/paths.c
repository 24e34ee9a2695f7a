/* Where the bodies went, seen along the axis in which they spread least. */
#include "io/plot/overlay.h"

enum { MAX_TRACKS = 200, MAX_POSITIONS = 4000000 };

/* A body's origin, or a soft body's centre of mass. */
struct body_trail {
    size_t run, count;
    uint32_t body; /* as model_name takes it */
    const char *name;
    const double *time;
    double *at[3];
    struct list onsets; /* that are marked on it */
};

static bool is_named_by_finding(const struct overlay *overlay, uint32_t body)
{
    for (size_t i = 0; i < overlay->onsets.count; i++)
        if (((const struct onset *)overlay->onsets.items[i])->body == body)
            return true;
    return false;
}

/* The rigid bodies, and then the soft ones. NO_INDEX for one that has no path to show. */
static uint32_t candidate(const struct playback *playback, uint32_t index)
{
    const struct model *model = playback->model;
    uint32_t body =
        index < model->rigid_count ? index : FIRST_SOFT_INDEX + index - model->rigid_count;
    bool moves = index_is_soft(body) || model_body(model, body)->type != BODY_STATIC;
    return moves && playback->recorded[model_first_body(model, body)] ? body : NO_INDEX;
}

static void add_track(struct overlay *overlay, uint32_t body)
{
    struct chart *chart = overlay->chart;
    struct body_trail track = {overlay->run, overlay->playback.frame_count, body,
                               chart_text(chart, "%s", model_name(overlay->playback.model, body)),
                               overlay->time};
    for (int axis = 0; axis < 3; axis++)
        track.at[axis] = ARENA_NEW(&chart->arena, double, track.count);
    for (size_t i = 0; i < overlay->onsets.count; i++)
        if (((const struct onset *)overlay->onsets.items[i])->body == body)
            list_append(&track.onsets, &chart->arena, overlay->onsets.items[i]);
    chart_append(chart, &overlay->tracks, &track, sizeof track);
}

/* When there are too many bodies, keeps those that findings name and an even sample of the rest. */
static void choose_tracks(struct overlay *overlay)
{
    const struct playback *playback = &overlay->playback;
    uint32_t count = playback->model->rigid_count + (uint32_t)playback->model->soft_bodies.count;
    size_t moving = 0, seen = 0, before = overlay->tracks.count;
    for (uint32_t i = 0; i < count; i++)
        moving += candidate(playback, i) != NO_INDEX;
    size_t most = MAX_POSITIONS / playback->frame_count;
    most = most > MAX_TRACKS ? MAX_TRACKS : most < PALETTE_SIZE ? PALETTE_SIZE : most;
    for (uint32_t i = 0; moving && i < count; i++) {
        uint32_t body = candidate(playback, i);
        if (body != NO_INDEX &&
            (seen++ * most % moving < most || is_named_by_finding(overlay, body)))
            add_track(overlay, body);
    }
    size_t chosen = overlay->tracks.count - before;
    if (chosen < moving)
        chart_remark(overlay->chart,
                     chart_text(overlay->chart, "The paths are of %zu of the %zu bodies in %s.",
                                chosen, moving, file_name_of(playback->reader.path)));
}

static dvec3 position_of(const struct playback *playback, uint32_t body)
{
    if (!index_is_soft(body))
        return playback->origins[body];
    const struct soft_body *soft = model_soft(playback->model, body - FIRST_SOFT_INDEX);
    dvec3 moment = {0};
    double mass = 0;
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++) {
        double own = playback->model->dynamics[i].mass;
        moment = vec_add(moment, vec_scale(playback->origins[i], own));
        mass += own;
    }
    return vec_scale(moment, 1 / mass);
}

bool paths_add_run(struct overlay *overlay)
{
    struct playback *playback = &overlay->playback;
    size_t first = overlay->tracks.count;
    dvec3 up = settings_up(&playback->model->settings);
    if (overlay->run == 0)
        overlay->up = up.x != 0 ? 0 : up.y != 0 ? 1 : 2;
    choose_tracks(overlay);
    if (overlay->chart->arena.failed)
        return false;
    for (size_t frame = 0; frame < playback->frame_count; frame++) {
        if (!playback_seek(playback, frame))
            return false;
        for (size_t i = first; i < overlay->tracks.count; i++) {
            struct body_trail *track = overlay->tracks.items[i];
            dvec3 position = position_of(playback, track->body);
            for (int axis = 0; axis < 3; axis++)
                track->at[axis][frame] = position.at[axis];
        }
    }
    return true;
}

/* Along one axis: how far apart any two points lie, and the furthest that one body goes. */
struct spread {
    double whole, travel;
};

static struct spread spread_along(const struct list *tracks, int axis)
{
    double lowest = INFINITY, highest = -INFINITY, travel = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        const struct body_trail *track = tracks->items[i];
        double low = INFINITY, high = -INFINITY;
        for (size_t frame = 0; frame < track->count; frame++) {
            low = fmin(low, track->at[axis][frame]);
            high = fmax(high, track->at[axis][frame]);
        }
        travel = fmax(travel, high - low);
        lowest = fmin(lowest, low);
        highest = fmax(highest, high);
    }
    return (struct spread){fmax(highest - lowest, 0), travel};
}

enum { ALONG_TIME = 3 };

/* Motion along one axis alone would be a line on top of itself, and is drawn against time. */
static void choose_plane(const struct overlay *overlay, int *across, int *upwards)
{
    struct spread spreads[3];
    int hidden = overlay->up == 2 ? 1 : 2, longest = 0, moving = 0;
    for (int axis = 0; axis < 3; axis++)
        spreads[axis] = spread_along(&overlay->tracks, axis);
    for (int axis = 0; axis < 3; axis++) {
        hidden = spreads[axis].whole < spreads[hidden].whole ? axis : hidden;
        longest = spreads[axis].travel > spreads[longest].travel ? axis : longest;
    }
    for (int axis = 0; axis < 3; axis++)
        moving += spreads[axis].travel > 1e-4 * spreads[longest].travel;
    int first = hidden == 0, second = hidden == 2 ? 1 : 2;
    *across = moving == 1 ? ALONG_TIME : first == overlay->up ? second : first;
    *upwards = moving == 1 ? longest : first == overlay->up ? first : second;
}

void paths_fill_panel(struct overlay *overlay, struct panel *panel)
{
    const struct axis axes[] = {{"x", "m"}, {"y", "m"}, {"z", "m"}, TIME_AXIS};
    int across = 0, upwards = 0;
    choose_plane(overlay, &across, &upwards);
    bool timed = across == ALONG_TIME;
    *panel = (struct panel){.x = axes[across], .y = axes[upwards], .equal_scales = !timed};
    bool named =
        overlay->tracks.count <= (overlay_is_single(overlay)
                                      ? (size_t)PALETTE_SIZE * (overlay->request->paths ? 3 : 1)
                                      : DASH_COUNT * overlay->request->files.count);
    for (size_t i = 0; i < overlay->tracks.count; i++) {
        const struct body_trail *track = overlay->tracks.items[i];
        struct series series = {{timed ? STROKE_LINE : STROKE_PATH},
                                timed ? track->time : track->at[across],
                                track->at[upwards],
                                track->count};
        overlay_add_line(overlay, panel, track->run, named ? track->name : NULL, series);
        for (size_t j = 0; j < track->onsets.count; j++) {
            const struct onset *onset = track->onsets.items[j];
            panel_add_mark(overlay->chart, panel,
                           timed ? (struct mark){onset->remark, onset->time, NAN}
                                 : (struct mark){onset->remark, series.x[onset->frame],
                                                 series.y[onset->frame]});
        }
    }
}
