#include "io/plot/frame/frame_source.h"

#include <string.h>

#include "sim/events/event.h"

enum { MAX_PATH_POINTS = 2000, MAX_WAYPOINTS = 100000 };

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

static bool has_memory(struct frame_source *frame_source)
{
    struct run_reader *reader = &frame_source->playback.reader;
    return (!reader->arena.failed && !frame_source->draw_list.arena.failed) ||
           problem_of_memory(reader->problems);
}

/* A rigid body's status is in each frame, and so it has none. */
static enum switching *switch_named(struct frame_source *frame_source, const char *name)
{
    const struct model *model = frame_source->playback.model;
    uint32_t soft = names_find(&model->soft_names, name), ray = names_find(&model->ray_names, name);
    uint32_t source = names_find(&model->source_names, name);
    return soft != NO_INDEX     ? &frame_source->softs[soft]
           : ray != NO_INDEX    ? &frame_source->rays[ray]
           : source != NO_INDEX ? &frame_source->sources[source]
                                : NULL;
}

static bool read_switches(struct frame_source *frame_source)
{
    struct playback *playback = &frame_source->playback;
    struct cursor *ticks = &playback->events[0], *kinds = ticks + 1, *names = ticks + 2;
    for (size_t row = 0; playback->model->events.count && row < ticks->rows; row++) {
        const int64_t *tick = cursor_row(ticks, row);
        const char *const *kind = cursor_row(kinds, row), *const *name = cursor_row(names, row);
        if (!tick || !kind || !name)
            return false;
        bool enables = strcmp(*kind, "enable") == 0;
        struct switch_row found = {*tick, switch_named(frame_source, *name),
                                   enables ? SWITCHED_ON : SWITCHED_OFF};
        if (found.target && (enables || strcmp(*kind, "disable") == 0))
            ARRAY_APPEND(&playback->reader.arena, frame_source->switches, found);
    }
    return true;
}

/* Scenery that is not recorded is where the scene put it, unless an event names it. */
static void find_known(struct frame_source *frame_source)
{
    const struct model *model = frame_source->playback.model;
    const bool *recorded = frame_source->playback.recorded;
    for (uint32_t i = 0; i < model->body_count; i++)
        frame_source->known[i] = recorded[i] || (i < model->rigid_count && !body_moves(model, i));
    for (size_t i = 0; i < model->events.count; i++) {
        const struct event *event = model->events.items[i];
        struct body_set bodies = event_bodies(event);
        for (uint32_t j = 0; !event->impulse && j < bodies.count; j++)
            if (bodies.bodies[j] < model->rigid_count)
                frame_source->known[bodies.bodies[j]] = recorded[bodies.bodies[j]];
    }
}

bool frame_source_open(struct frame_source *frame_source, const char *path,
                       struct problems *problems)
{
    *frame_source = (struct frame_source){0};
    struct playback *playback = &frame_source->playback;
    if (!playback_open(playback, path, problems))
        return false;
    frame_source->start = playback->time;
    if (!playback_seek(playback, playback->frame_count - 1))
        return false;
    frame_source->end = playback->time;

    const struct model *model = playback->model;
    struct arena *arena = &playback->reader.arena;
    frame_source->known = ARENA_NEW(arena, bool, model->body_count);
    frame_source->shown = ARENA_NEW(arena, bool, model->body_count);
    frame_source->sources = ARENA_NEW(arena, enum switching, model->sources.count);
    frame_source->rays = ARENA_NEW(arena, enum switching, model->rays.count);
    frame_source->softs = ARENA_NEW(arena, enum switching, model->soft_bodies.count);
    if (!has_memory(frame_source))
        return false;
    find_known(frame_source);
    return read_switches(frame_source) && has_memory(frame_source);
}

void frame_source_close(struct frame_source *frame_source)
{
    arena_free(&frame_source->draw_list.arena);
    arena_free(&frame_source->draw_list.remains);
    playback_close(&frame_source->playback);
}

/* It is not finite, or beyond what floats can hold. */
static bool is_lost(const struct state *state, uint32_t body)
{
    dquat turn = state->bodies.orientation[body];
    return !(vec_norm1(state->bodies.position[body]) < 1e30 && quat_dot(turn, turn) < 2);
}

static bool is_visible(const struct frame_source *frame_source, uint32_t body)
{
    const struct state *state = &frame_source->playback.state;
    const struct soft_body *soft = model_owner(frame_source->playback.model, body);
    bool enabled = state_whole_is_enabled(state, frame_source->playback.model, body);
    return frame_source->known[body] &&
           (soft ? switched_is_on(frame_source->softs[soft->index], enabled) : enabled) &&
           !is_lost(state, body);
}

bool frame_source_trace_paths(struct frame_source *frame_source)
{
    struct playback *playback = &frame_source->playback;
    const struct model *model = playback->model;
    size_t most = MAX_WAYPOINTS / (model->rigid_count + 1) + 2;
    size_t stride = playback->frame_count / (most < MAX_PATH_POINTS ? most : MAX_PATH_POINTS) + 1;
    for (size_t frame = 0; frame < playback->frame_count; frame += stride) {
        if (!playback_seek(playback, frame))
            return false;
        for (uint32_t i = 0; i < model->rigid_count; i++) {
            struct waypoint waypoint = {frame, i, playback->state.bodies.position[i]};
            if (body_moves(model, i) && is_visible(frame_source, i))
                ARRAY_APPEND(&playback->reader.arena, frame_source->waypoints, waypoint);
        }
    }
    return has_memory(frame_source);
}

/* Each path runs back from where its body is now. */
static void add_paths(struct frame_source *frame_source)
{
    struct draw_list *draw_list = &frame_source->draw_list;
    const struct playback *playback = &frame_source->playback;
    const struct model *model = playback->model;
    struct arena scratch = {0};
    struct glyph_line *pieces = ARENA_NEW(&scratch, struct glyph_line, model->rigid_count);
    size_t movers = model->soft_bodies.count;
    for (uint32_t i = 0; pieces && i < model->rigid_count; i++)
        if (body_moves(model, i))
            pieces[i] = (struct glyph_line){
                GLYPH_PATH, .to = playback->state.bodies.position[i],
                .colour = frame_source->colouring.expr ? COLOUR_MUTED : mover_colour(movers++)};
    for (size_t i = frame_source->waypoints.count; pieces && i-- > 0;) {
        const struct waypoint *waypoint = &frame_source->waypoints.items[i];
        struct glyph_line *piece = &pieces[waypoint->body];
        if (waypoint->frame >= playback->frame || !frame_source->shown[waypoint->body])
            continue;
        piece->from = piece->to, piece->to = waypoint->point;
        draw_list_add_stroke(draw_list, *piece);
    }
    draw_list->arena.failed |= scratch.failed;
    arena_free(&scratch);
}

bool frame_source_seek(struct frame_source *frame_source, double time)
{
    struct playback *playback = &frame_source->playback;
    if (!playback_seek_time(playback, time) || !playback_find_touches(playback))
        return false;
    ARRAY_EACH(const struct switch_row, row, frame_source->switches)
        *row->target = NEVER_SWITCHED;
    ARRAY_EACH(const struct switch_row, row, frame_source->switches)
        if (row->tick < playback->state.tick)
            *row->target = row->value;
    frame_source->lost = 0;
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        frame_source->shown[i] = is_visible(frame_source, i);
        frame_source->lost += is_lost(&playback->state, i);
    }
    if (frame_source->colouring.expr)
        colouring_update(&frame_source->colouring, playback, frame_source->shown);
    draw_list_fill(&frame_source->draw_list,
                   &(struct frame_state){playback->model, &playback->state, playback->time,
                                         frame_source->shown, frame_source->sources,
                                         frame_source->rays, playback->touches.items,
                                         frame_source->hides_contacts ? 0 : playback->touches.count,
                                         frame_source->colouring.colours});
    if (frame_source->waypoints.count)
        add_paths(frame_source);
    return has_memory(frame_source);
}
