#include "io/plot/frame/footage.h"

#include <string.h>

#include "sim/events/event.h"

enum { MOST_PATH_POINTS = 2000, MOST_WAYPOINTS = 100000 };

/* An event that enabled or disabled something, before the step from this tick. */
struct switch_row {
    int64_t tick;
    enum switching *target, value;
};

struct waypoint {
    size_t frame;
    uint32_t body;
    dvec3 point;
};

static bool has_memory(struct footage *footage)
{
    struct run_reader *reader = &footage->playback.reader;
    return (!reader->arena.failed && !footage->sketch.arena.failed) ||
           problem_of_memory(reader->problems);
}

/* A rigid body's status is in each frame, and so it has none. */
static enum switching *switch_named(struct footage *footage, const char *name)
{
    const struct model *model = footage->playback.model;
    uint32_t soft = names_find(&model->soft_names, name), ray = names_find(&model->ray_names, name);
    uint32_t source = names_find(&model->source_names, name);
    return soft != NO_INDEX     ? &footage->softs[soft]
           : ray != NO_INDEX    ? &footage->rays[ray]
           : source != NO_INDEX ? &footage->sources[source]
                                : NULL;
}

static bool read_switches(struct footage *footage)
{
    struct playback *playback = &footage->playback;
    struct cursor *ticks = &playback->events[0], *kinds = ticks + 1, *names = ticks + 2;
    for (size_t row = 0; playback->model->events.count && row < ticks->rows; row++) {
        const int64_t *tick = cursor_row(ticks, row);
        const char *const *kind = cursor_row(kinds, row), *const *name = cursor_row(names, row);
        if (!tick || !kind || !name)
            return false;
        bool enables = strcmp(*kind, "enable") == 0;
        struct switch_row found = {*tick, switch_named(footage, *name),
                                   enables ? SWITCHED_ON : SWITCHED_OFF};
        if (found.target && (enables || strcmp(*kind, "disable") == 0))
            ARRAY_APPEND(&playback->reader.arena, footage->switches, found);
    }
    return true;
}

/* Scenery that is not recorded is where the scene put it, unless an event names it. */
static void find_known(struct footage *footage)
{
    const struct model *model = footage->playback.model;
    const bool *recorded = footage->playback.recorded;
    for (uint32_t i = 0; i < model->body_count; i++)
        footage->known[i] = recorded[i] || (i < model->rigid_count && !body_moves(model, i));
    for (size_t i = 0; i < model->events.count; i++) {
        const struct event *event = model->events.items[i];
        uint32_t body = event->set && !event->set->path ? event->set->body : event->body;
        if (body < model->rigid_count)
            footage->known[body] = recorded[body];
    }
}

bool footage_open(struct footage *footage, const char *path, struct problems *problems)
{
    *footage = (struct footage){0};
    struct playback *playback = &footage->playback;
    if (!playback_open(playback, path, problems))
        return false;
    footage->start = playback->time;
    if (!playback_seek(playback, playback->frame_count - 1))
        return false;
    footage->end = playback->time;

    const struct model *model = playback->model;
    struct arena *arena = &playback->reader.arena;
    footage->known = ARENA_NEW(arena, bool, model->body_count);
    footage->shown = ARENA_NEW(arena, bool, model->body_count);
    footage->sources = ARENA_NEW(arena, enum switching, model->sources.count);
    footage->rays = ARENA_NEW(arena, enum switching, model->rays.count);
    footage->softs = ARENA_NEW(arena, enum switching, model->soft_bodies.count);
    if (!has_memory(footage))
        return false;
    find_known(footage);
    return read_switches(footage) && has_memory(footage);
}

void footage_close(struct footage *footage)
{
    arena_free(&footage->sketch.arena);
    playback_close(&footage->playback);
}

/* It is not finite, or beyond what floats can hold. */
static bool is_lost(const struct state *state, uint32_t body)
{
    dquat turn = state->bodies.orientation[body];
    return !(vec_size(state->bodies.position[body]) < 1e30 && quat_dot(turn, turn) < 2);
}

static bool is_visible(const struct footage *footage, uint32_t body)
{
    const struct state *state = &footage->playback.state;
    const struct soft_body *soft = model_owner(footage->playback.model, body);
    bool enabled = state->status[body] != STATUS_DISABLED;
    return footage->known[body] &&
           (soft ? switched_is_on(footage->softs[soft->index], enabled) : enabled) &&
           !is_lost(state, body);
}

bool footage_trace_paths(struct footage *footage)
{
    struct playback *playback = &footage->playback;
    const struct model *model = playback->model;
    size_t most = MOST_WAYPOINTS / (model->rigid_count + 1) + 2;
    size_t stride = playback->frame_count / (most < MOST_PATH_POINTS ? most : MOST_PATH_POINTS) + 1;
    for (size_t frame = 0; frame < playback->frame_count; frame += stride) {
        if (!playback_seek(playback, frame))
            return false;
        for (uint32_t i = 0; i < model->rigid_count; i++) {
            struct waypoint waypoint = {frame, i, playback->state.bodies.position[i]};
            if (body_moves(model, i) && is_visible(footage, i))
                ARRAY_APPEND(&playback->reader.arena, footage->waypoints, waypoint);
        }
    }
    return has_memory(footage);
}

/* Each path runs back from where its body is now. */
static void add_paths(struct footage *footage)
{
    struct sketch *sketch = &footage->sketch;
    const struct playback *playback = &footage->playback;
    const struct model *model = playback->model;
    struct arena scratch = {0};
    struct sign_line *pieces = ARENA_NEW(&scratch, struct sign_line, model->rigid_count);
    size_t movers = model->soft_bodies.count;
    for (uint32_t i = 0; pieces && i < model->rigid_count; i++)
        if (body_moves(model, i))
            pieces[i] = (struct sign_line){SIGN_PATH, .to = playback->state.bodies.position[i],
                                           .colour = mover_colour(movers++)};
    for (size_t i = footage->waypoints.count; pieces && i-- > 0;) {
        const struct waypoint *waypoint = &footage->waypoints.items[i];
        struct sign_line *piece = &pieces[waypoint->body];
        if (waypoint->frame >= playback->frame || !footage->shown[waypoint->body])
            continue;
        piece->from = piece->to, piece->to = waypoint->point;
        sketch_add_stroke(sketch, *piece);
    }
    sketch->arena.failed |= scratch.failed;
    arena_free(&scratch);
}

bool footage_sketch(struct footage *footage, double time)
{
    struct playback *playback = &footage->playback;
    if (!playback_seek_time(playback, time) || !playback_find_touches(playback))
        return false;
    ARRAY_EACH(const struct switch_row, row, footage->switches)
        *row->target = NEVER_SWITCHED;
    ARRAY_EACH(const struct switch_row, row, footage->switches)
        if (row->tick < playback->state.tick)
            *row->target = row->value;
    footage->lost = 0;
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        footage->shown[i] = is_visible(footage, i);
        footage->lost += is_lost(&playback->state, i);
    }
    sketch_moment(&footage->sketch,
                  &(struct moment){playback->model, &playback->state, playback->time,
                                   footage->shown, footage->sources, footage->rays,
                                   playback->touches.items, playback->touches.count});
    if (footage->waypoints.count)
        add_paths(footage);
    return has_memory(footage);
}
