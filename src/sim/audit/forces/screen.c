/* The first pass: marking the intervals in which something other than the declared forces may have
 * moved a body. */
#include "sim/audit/forces/proximity.h"
#include "sim/forces/added_mass.h"
#include "sim/forces/pair.h"
#include "sim/joints/rows.h"
#include "sim/model/inertia.h"

/* An impulse whose delivery can be tested once all the marks are made. */
struct pending_impulse {
    size_t interval;
    const struct event *event;
};

struct screening {
    struct proximity proximity;
    ARRAY_OF(struct pending_impulse) impulses;
    ARRAY_OF(uint32_t) untracked; /* bodies, at the present frame */
    double *wet_shares;           /* by rigid body and inertial entry, at the last frame */
    bool sees_all; /* every tick and every body, so that conditions can be followed */
};

static void note_rotation(struct audit_context *context, size_t frame, uint32_t body)
{
    struct audited_body *audited = &context->bodies[body];
    const struct dynamics *dynamics = &context->model->dynamics[body];
    bool is_held = model_body(context->model, body)->type != BODY_KINEMATIC &&
                   (!dynamics->rotates || vec_is_zero(free_axes(dynamics, true)));
    if (!is_held && frame < audited->rotates_from)
        audited->rotates_from = frame;
}

void screen_mark(struct audit_context *context, size_t interval, uint32_t body,
                 enum obstacle obstacle)
{
    if (body == NO_INDEX || context->bodies[body].track == NO_INDEX ||
        interval >= context->recording->frame_count - 1)
        return;
    uint16_t *marks = &context->obstacles[audit_context_cell(context, interval, body)];
    context->bodies[body].obstructed[obstacle] += !(*marks >> obstacle & 1);
    *marks |= 1U << obstacle;
    if (obstacle <= OBSTACLE_READS_RESULTS)
        note_rotation(context, interval, body);
}

/* Engines differ by a step in when a change shows in the positions. */
static void mark_around(struct audit_context *context, uint32_t body, enum obstacle obstacle)
{
    for (size_t i = context->frame - (context->frame > 0); i <= context->frame + 1; i++)
        screen_mark(context, i, body, obstacle);
}

static void mark_all_around(struct audit_context *context, enum obstacle obstacle)
{
    for (uint32_t body = 0; body < context->model->body_count; body++)
        mark_around(context, body, obstacle);
}

/* NO_INDEX if it may reach any. */
static uint32_t body_of(const struct event *event)
{
    return event_body(event) == INDEX_OF_IT ? NO_INDEX : event_body(event);
}

/* A body that is switched, or that changes its type, changes what the others meet. */
static void mark_event(struct audit_context *context, const struct event *event,
                       enum obstacle obstacle)
{
    struct body_set bodies = event_bodies(event);
    bool turns =
        event->set || (event->impulse && values_has(&impulse_table, event->impulse, "point"));
    for (uint32_t i = 0; i < bodies.count; i++) {
        uint32_t body = model_first_body(context->model, bodies.bodies[i]);
        context->bodies[body].scripted |= !event->impulse;
        if (turns)
            note_rotation(context, context->frame, body);
    }
    if (event->impulse && body_of(event) != NO_INDEX)
        mark_around(context, model_first_body(context->model, body_of(event)), obstacle);
    else
        mark_all_around(context, obstacle);
}

/* Whether no other event near it in time could hide what a timed impulse does. */
static bool is_isolated(const struct model *model, const struct event *event)
{
    enum { NEAR = 16 }; /* ticks */
    for (size_t i = 0; i < model->events.count; i++) {
        const struct event *other = model->events.items[i];
        if (other != event && (body_of(other) == NO_INDEX || body_of(other) == body_of(event)) &&
            (other->tick < 0 ||
             (other->tick > event->tick - NEAR && other->tick < event->tick + NEAR)))
            return false;
    }
    return true;
}

static void mark_events(struct audit_context *context, struct screening *screening)
{
    const struct model *model = context->model;
    const struct script *script = &context->world->script;
    for (size_t i = 0; i < script->due.count; i++) {
        const struct event *event = script->due.items[i];
        mark_event(context, event, OBSTACLE_EVENT);
        if (event->impulse && event->impulse->body < model->rigid_count && event->tick >= 0 &&
            !event->targets && values_count(&impulse_table, event->impulse) == 0 &&
            is_isolated(model, event))
            ARRAY_APPEND(&context->arena, screening->impulses,
                         ((struct pending_impulse){context->frame, event}));
    }
    double from = context->time[context->frame], to = context->time[context->frame + 1];
    screening->sees_all &= screening->untracked.count == 0 && to - from < 1.5 * model->settings.dt;
    for (size_t i = 0; i < model->conditional_events.count; i++) {
        const struct event *event = model->conditional_events.items[i];
        if (!screening->sees_all ||
            formula_reads(&event->when) & (READS_RESULTS | READS_JOINTS | READS_INTEGRALS))
            mark_event(context, event, OBSTACLE_CONDITION);
    }
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        if ((force->start > 0 && force->start >= from && force->start <= to) ||
            (force->stop >= from && force->stop <= to))
            mark_all_around(context, OBSTACLE_EVENT);
    }
}

static void mark_couplings(struct audit_context *context)
{
    struct world *world = context->world;
    for (uint32_t i = 0; i < context->model->joints.count; i++) {
        if (joint_holds(world->state, i)) {
            screen_mark(context, context->frame, world->state->joints[i]->a, OBSTACLE_JOINT);
            screen_mark(context, context->frame, world->state->joints[i]->b, OBSTACLE_JOINT);
        }
    }
    for (size_t entry = 0; entry < world->stepper->accumulator.count; entry++) {
        const struct force *force = world->stepper->accumulator.outputs[entry].force;
        if (!force->of_joint && (force->reads & (READS_RESULTS | READS_JOINTS | READS_INTEGRALS))) {
            const struct force_output *output =
                accumulator_output(&world->stepper->accumulator, entry);
            for (size_t i = 0; i < output->count; i++)
                screen_mark(context, context->frame, output->loads[i].body, OBSTACLE_READS_RESULTS);
        }
    }
}

/* An untracked body may touch any body that it collides with, and pull any that a force pairs it
 * with. */
static void mark_unseen(struct audit_context *context, const struct screening *screening)
{
    const struct model *model = context->model;
    const uint32_t *first = model->colliders.first;
    for (uint32_t body = 0; body < model->body_count; body++) {
        bool exposed = false;
        for (size_t i = 0;
             first[body] < first[body + 1] && !exposed && i < screening->untracked.count; i++) {
            uint32_t other = screening->untracked.items[i];
            exposed = first[other] < first[other + 1] && bodies_may_collide(model, body, other);
        }
        if (exposed)
            screen_mark(context, context->frame, body, OBSTACLE_UNSEEN);
    }
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct pair *pair = model->forces.items[i];
        if (key_table_extends(&pair->force.type->table, &pair_table) && pair->b != NO_INDEX &&
            (replay_is_untracked(context, pair->a) || replay_is_untracked(context, pair->b))) {
            screen_mark(context, context->frame, pair->a, OBSTACLE_UNSEEN);
            screen_mark(context, context->frame, pair->b, OBSTACLE_UNSEEN);
        }
    }
}

static void mark_body(struct audit_context *context, uint32_t body)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct body *declared = model_body(context->model, body);
    const struct world *world = context->world;
    size_t frame = context->frame;
    if (declared->motion || !vec_is_zero(body_start(declared).velocity.angular) ||
        vec_norm1(world->stepper->accumulator.net[body].angular) >
            1e-9 * dynamics->gyration * vec_norm1(world->stepper->accumulator.net[body].linear))
        note_rotation(context, frame, body);
    if (!track_has(context, frame, body) || !track_has(context, frame + 1, body)) {
        screen_mark(context, frame, body, OBSTACLE_ABSENT);
        return;
    }
    if (!stepper_can_push(world->stepper, body) ||
        (context->model->settings.sleep && declared->can_sleep &&
         vec_is_zero(track_mean_velocity(context, frame, body).linear)))
        mark_around(context, body, OBSTACLE_IDLE);
    if (!isinf(dynamics->max_speed) &&
        proximity_top_speed(context, body) > 0.98 * dynamics->max_speed * dynamics->time_scale)
        screen_mark(context, frame, body, OBSTACLE_SPEED_LIMIT);
    if (audit_context_lacks_rotation(context, body) && !context->request.at_centers &&
        vec_norm1(dynamics->center) > 1e-9 * dynamics->gyration)
        screen_mark(context, frame, body, OBSTACLE_ORIENTATION);
}

/* A body whose added mass has grown since the last frame has had impulses that are no load. */
static void mark_slams(struct audit_context *context, const struct screening *screening)
{
    const struct accumulator *accumulator = &context->world->stepper->accumulator;
    double *last = screening->wet_shares;
    for (uint32_t body = 0; last && body < context->model->rigid_count; body++) {
        for (size_t i = 0; i < accumulator->inertial_count; i++, last++) {
            double share = added_mass_share(accumulator, i, &context->world->state->bodies, body);
            if (context->frame > 0 && share > *last * (1 + 1e-9))
                mark_around(context, body, OBSTACLE_SLAM);
            *last = share;
        }
    }
}

static void screen_interval(struct audit_context *context, struct screening *screening,
                            size_t frame)
{
    struct world *world = context->world;
    replay_visit(context, frame);
    accumulator_evaluate(&world->stepper->accumulator, &world->state->bodies, context->time[frame]);
    screening->untracked.count = 0;
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        mark_body(context, body);
        if (replay_is_untracked(context, body))
            ARRAY_APPEND(&context->arena, screening->untracked, body);
    }
    mark_events(context, screening);
    mark_couplings(context);
    mark_slams(context, screening);
    if (screening->untracked.count)
        mark_unseen(context, screening);
    proximity_mark(&screening->proximity, context);
}

bool screen_intervals(struct audit_context *context)
{
    struct screening *screening = ARENA_NEW(&context->arena, struct screening, 1);
    if (!screening || !replay_restart(context))
        return false;
    screening->sees_all = context->time[0] < 1.5 * context->model->settings.dt;
    screening->wet_shares = ARENA_NEW(&context->arena, double,
                                      context->model->rigid_count *
                                          context->world->stepper->accumulator.inertial_count);
    proximity_create(&screening->proximity, context);
    for (size_t frame = 0; !context->arena.failed && frame + 1 < context->recording->frame_count;
         frame++)
        screen_interval(context, screening, frame);
    ARRAY_EACH(const struct pending_impulse, impulse, screening->impulses)
        anomalies_check_impulse(context, impulse->interval, impulse->event);
    return !context->arena.failed && !world_out_of_memory(context->world);
}
