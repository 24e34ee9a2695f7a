/* The first pass: marking the intervals in which something other than the declared forces may have
 * moved a body. */
#include "sim/audit/proximity.h"
#include "sim/forces/pair.h"
#include "sim/joints/rows.h"
#include "sim/model/inertia.h"

/* An impulse whose delivery can be tested once all the marks are made. */
struct strike {
    size_t interval;
    const struct event *event;
};

struct screening {
    struct nearness nearness;
    ARRAY_OF(struct strike) strikes;
    ARRAY_OF(uint32_t) lost; /* bodies, at the present frame */
    bool sees_all;           /* every tick and every body, so that conditions can be followed */
};

static void note_turning(struct inquiry *inquiry, size_t frame, uint32_t body)
{
    struct subject *subject = &inquiry->subjects[body];
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    bool is_held = model_body(inquiry->model, body)->type != BODY_KINEMATIC &&
                   (!dynamics->rotates || vec_is_zero(free_axes(dynamics, true)));
    if (!is_held && frame < subject->turns_from)
        subject->turns_from = frame;
}

void screen_mark(struct inquiry *inquiry, size_t interval, uint32_t body, enum obstacle obstacle)
{
    if (body == NO_INDEX || inquiry->subjects[body].track == NO_INDEX ||
        interval >= inquiry->recording->frame_count - 1)
        return;
    uint16_t *marks = &inquiry->obstacles[inquiry_cell(inquiry, interval, body)];
    inquiry->subjects[body].obstructed[obstacle] += !(*marks >> obstacle & 1);
    *marks |= 1U << obstacle;
    if (obstacle <= OBSTACLE_BOOKS)
        note_turning(inquiry, interval, body);
}

/* Engines differ by a step in when a change shows in the positions. */
static void mark_around(struct inquiry *inquiry, uint32_t body, enum obstacle obstacle)
{
    for (size_t i = inquiry->frame - (inquiry->frame > 0); i <= inquiry->frame + 1; i++)
        screen_mark(inquiry, i, body, obstacle);
}

static void mark_all_around(struct inquiry *inquiry, enum obstacle obstacle)
{
    for (uint32_t body = 0; body < inquiry->model->body_count; body++)
        mark_around(inquiry, body, obstacle);
}

/* NO_INDEX if it may reach any. */
static uint32_t body_of(const struct event *event)
{
    if (event->impulse)
        return event->impulse->body;
    if (event->set)
        return event->set->path ? NO_INDEX : event->set->body;
    return event->radial_impulse ? NO_INDEX : event->body;
}

/* A body that is switched, or that changes its type, changes what the others meet. */
static void mark_event(struct inquiry *inquiry, const struct event *event, enum obstacle obstacle)
{
    uint32_t body = model_first_body(inquiry->model, body_of(event));
    if (body != NO_INDEX && !event->impulse)
        inquiry->subjects[body].scripted = true;
    if (body != NO_INDEX && (event->set || (event->impulse && is_given(event->impulse->point.x))))
        note_turning(inquiry, inquiry->frame, body);
    if (event->impulse)
        mark_around(inquiry, body, obstacle);
    else
        mark_all_around(inquiry, obstacle);
}

/* Whether no other event near it in time could hide what a timed impulse does. */
static bool stands_alone(const struct model *model, const struct event *event)
{
    enum { NEAR = 16 }; /* ticks */
    for (size_t i = 0; i < model->events.count; i++) {
        const struct event *other = model->events.items[i];
        if (other != event && (body_of(other) == NO_INDEX || body_of(other) == body_of(event)) &&
            (other->when.expr ||
             (other->tick > event->tick - NEAR && other->tick < event->tick + NEAR)))
            return false;
    }
    return true;
}

static void mark_events(struct inquiry *inquiry, struct screening *screening)
{
    const struct model *model = inquiry->model;
    const struct script *script = &inquiry->world->script;
    for (size_t i = 0; i < script->due.count; i++) {
        const struct event *event = script->due.items[i];
        mark_event(inquiry, event, OBSTACLE_EVENT);
        if (event->impulse && event->impulse->body < model->rigid_count && !event->when.expr &&
            stands_alone(model, event))
            ARRAY_APPEND(&inquiry->arena, screening->strikes,
                         ((struct strike){inquiry->frame, event}));
    }
    double from = inquiry->time[inquiry->frame], to = inquiry->time[inquiry->frame + 1];
    screening->sees_all &= screening->lost.count == 0 && to - from < 1.5 * model->settings.dt;
    for (size_t i = 0; i < model->conditional_events.count; i++) {
        const struct event *event = model->conditional_events.items[i];
        if (!screening->sees_all || formula_reads(&event->when) & (READS_BOOKS | READS_JOINTS))
            mark_event(inquiry, event, OBSTACLE_CONDITION);
    }
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        if ((force->start > 0 && force->start >= from && force->start <= to) ||
            (force->stop >= from && force->stop <= to))
            mark_all_around(inquiry, OBSTACLE_EVENT);
    }
}

static void mark_links(struct inquiry *inquiry)
{
    struct world *world = inquiry->world;
    for (uint32_t i = 0; i < inquiry->model->joints.count; i++) {
        if (joint_holds(world->state, i)) {
            screen_mark(inquiry, inquiry->frame, world->state->joints[i]->a, OBSTACLE_JOINT);
            screen_mark(inquiry, inquiry->frame, world->state->joints[i]->b, OBSTACLE_JOINT);
        }
    }
    for (size_t entry = 0; entry < world->stepper->loading.count; entry++) {
        const struct force *force = world->stepper->loading.outputs[entry].force;
        if (!force->of_joint && (force->reads & (READS_BOOKS | READS_JOINTS))) {
            const struct force_output *output = loading_output(&world->stepper->loading, entry);
            for (size_t i = 0; i < output->count; i++)
                screen_mark(inquiry, inquiry->frame, output->loads[i].body, OBSTACLE_BOOKS);
        }
    }
}

/* A body that is nowhere may touch or pull any that it can. */
static void mark_unseen(struct inquiry *inquiry, const struct screening *screening)
{
    const struct model *model = inquiry->model;
    const uint32_t *first = model->colliders.first;
    for (uint32_t body = 0; body < model->body_count; body++) {
        bool exposed = false;
        for (size_t i = 0; first[body] < first[body + 1] && !exposed && i < screening->lost.count;
             i++) {
            uint32_t other = screening->lost.items[i];
            exposed = first[other] < first[other + 1] && bodies_may_collide(model, body, other);
        }
        if (exposed)
            screen_mark(inquiry, inquiry->frame, body, OBSTACLE_UNSEEN);
    }
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct pair *pair = model->forces.items[i];
        if (key_table_extends(&pair->force.type->table, &pair_table) && pair->b != NO_INDEX &&
            (replay_has_lost(inquiry, pair->a) || replay_has_lost(inquiry, pair->b))) {
            screen_mark(inquiry, inquiry->frame, pair->a, OBSTACLE_UNSEEN);
            screen_mark(inquiry, inquiry->frame, pair->b, OBSTACLE_UNSEEN);
        }
    }
}

static void mark_body(struct inquiry *inquiry, uint32_t body)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    const struct body *declared = model_body(inquiry->model, body);
    const struct world *world = inquiry->world;
    size_t frame = inquiry->frame;
    if (declared->motion || !vec_is_zero(body_start(declared).velocity.angular) ||
        vec_size(world->stepper->loading.net[body].angular) >
            1e-9 * dynamics->gyration * vec_size(world->stepper->loading.net[body].linear))
        note_turning(inquiry, frame, body);
    if (!track_has(inquiry, frame, body) || !track_has(inquiry, frame + 1, body)) {
        screen_mark(inquiry, frame, body, OBSTACLE_ABSENT);
        return;
    }
    if (!stepper_can_push(world->stepper, body) ||
        (inquiry->model->settings.sleep && declared->can_sleep &&
         vec_is_zero(track_slope(inquiry, frame, body).linear)))
        mark_around(inquiry, body, OBSTACLE_IDLE);
    if (!isinf(dynamics->max_speed) &&
        nearness_top_speed(inquiry, body) > 0.98 * dynamics->max_speed * dynamics->time_scale)
        screen_mark(inquiry, frame, body, OBSTACLE_SPEED_LIMIT);
    if (inquiry_misses_turn(inquiry, body) && !inquiry->request.at_centers &&
        vec_size(dynamics->center) > 1e-9 * dynamics->gyration)
        screen_mark(inquiry, frame, body, OBSTACLE_ORIENTATION);
}

static void screen_interval(struct inquiry *inquiry, struct screening *screening, size_t frame)
{
    struct world *world = inquiry->world;
    replay_visit(inquiry, frame);
    loading_evaluate(&world->stepper->loading, &world->state->bodies, inquiry->time[frame]);
    screening->lost.count = 0;
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        mark_body(inquiry, body);
        if (replay_has_lost(inquiry, body))
            ARRAY_APPEND(&inquiry->arena, screening->lost, body);
    }
    mark_events(inquiry, screening);
    mark_links(inquiry);
    if (screening->lost.count)
        mark_unseen(inquiry, screening);
    nearness_mark(&screening->nearness, inquiry);
}

bool screen_intervals(struct inquiry *inquiry)
{
    struct screening *screening = ARENA_NEW(&inquiry->arena, struct screening, 1);
    if (!screening || !replay_restart(inquiry))
        return false;
    screening->sees_all = inquiry->time[0] < 1.5 * inquiry->model->settings.dt;
    nearness_create(&screening->nearness, inquiry);
    for (size_t frame = 0; !inquiry->arena.failed && frame + 1 < inquiry->recording->frame_count;
         frame++)
        screen_interval(inquiry, screening, frame);
    ARRAY_EACH(const struct strike, strike, screening->strikes)
        anomalies_check_impulse(inquiry, strike->interval, strike->event);
    return !inquiry->arena.failed && !world_out_of_memory(inquiry->world);
}
