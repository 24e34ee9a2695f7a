#include "sim/dynamics/soft_graph.h"

#include <string.h>

#include "sim/joints/rows.h"

/* In particle spacings. It covers what internal forces add to a particle's predicted path, so that
 * a step is seldom repeated for a missed touch. */
static const double near_margin = 0.5;

void soft_graph_create(struct stepper *stepper)
{
    struct arena *arena = &stepper->arena;
    uint32_t count = (uint32_t)stepper->model->soft_bodies.count;
    struct soft_graph *graph = count ? ARENA_NEW(arena, struct soft_graph, 1) : NULL;
    if (!graph)
        return;
    stepper->constraints.soft_graph = graph;
    graph->linked = ARENA_NEW(arena, bool, stepper->model->rigid_count);
    graph->boxes = ARENA_NEW(arena, struct bounds, count);
    bvh_allocate(&graph->tree, arena, count);
    for (uint32_t i = 0; graph->boxes && i < count; i++)
        graph->boxes[i] = bounds_empty();
}

/* What has diverged gets an empty box, as its tick is about to be undone. */
static struct bounds padded_box(const struct model *model, dvec3 low, dvec3 high, double padding)
{
    dvec3 origin = model->colliders.origin;
    if (!isfinite(vec_norm1(low) + vec_norm1(high) + padding))
        return bounds_empty();
    return bounds_between(vec_sub(vec_sub(low, origin), vec_all(padding)),
                          vec_add(vec_sub(high, origin), vec_all(padding)));
}

struct bounds soft_graph_bound(const struct stepper *stepper, const struct soft_body *soft,
                               double h, double margin)
{
    const struct state *state = &stepper->state;
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    double padding = 0;
    for (uint32_t i = 0, body = soft->first; i < soft->count; i++, body++) {
        if (state->status[body] == STATUS_DISABLED)
            continue;
        const struct dynamics *dynamics = &stepper->model->dynamics[body];
        double seconds = h * dynamics->time_scale;
        dvec3 from = state->bodies.position[body],
              to = vec_add_scaled(from, state->bodies.velocity[body], seconds);
        low = vec_min(low, vec_min(from, to));
        high = vec_max(high, vec_max(from, to));
        double slack = vec_norm1(stepper->accumulator.net[body].linear) * dynamics->inverse_mass.x *
                       scalar_square(seconds);
        padding = scalar_max(padding, soft->particles[i].radius + slack);
    }
    return padded_box(stepper->model, low, high, padding + margin * soft->spacing);
}

struct sweep sweep_of(struct displacement displacement)
{
    dvec3 slack = vec_all(displacement.slack);
    return (struct sweep){vec_sub(vec_min(displacement.shift, vec_zero()), slack),
                          vec_add(vec_max(displacement.shift, vec_zero()), slack),
                          displacement.angle};
}

struct bounds sweep_bound(const struct model *model, const struct kinematics *from,
                          const struct collider *collider, struct sweep sweep)
{
    struct placed_geometry placed =
        collider_place(collider, from->position[collider->body], from->orientation[collider->body]);
    dvec3 low, high;
    placed_aabb(&placed, &low, &high);
    return padded_box(model, vec_add(low, sweep.low), vec_add(high, sweep.high),
                      scalar_min(sweep.angle, 2) * collider->sweep);
}

const struct soft_body *soft_graph_next(const struct model *model, struct bvh_walk *walk,
                                        uint32_t body)
{
    while (bvh_next(walk))
        if (bodies_may_collide(model, model_soft(model, walk->item)->first, body))
            return model_soft(model, walk->item);
    return NULL;
}

static void link_bodies(struct stepper *stepper, uint32_t particle, uint32_t other)
{
    const struct model *model = stepper->model;
    struct soft_graph *graph = stepper->constraints.soft_graph;
    struct soft_link link = {soft_graph_node(model, particle), soft_graph_node(model, other)};
    ARRAY_APPEND(&stepper->arena, graph->links, link);
    if (other < model->rigid_count)
        graph->linked[other] = true;
}

static void link_overlapping(struct stepper *stepper, uint32_t body, struct bounds box)
{
    struct bvh_walk walk = bvh_walk(&stepper->constraints.soft_graph->tree, box);
    for (const struct soft_body *soft; (soft = soft_graph_next(stepper->model, &walk, body));)
        link_bodies(stepper, soft->first, body);
}

static void link_joints(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    for (uint32_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = stepper->state.joints[i];
        if (!joint_has_particle(joint, model) || !joint_holds(&stepper->state, i))
            continue;
        uint32_t particle = model_owner(model, joint->a) ? joint->a : joint->b;
        uint32_t other = particle == joint->a ? joint->b : joint->a;
        if (model_owner(model, other) || stepper_can_push(stepper, other))
            link_bodies(stepper, particle, other);
    }
}

/* An event may have taken a soft body from under a sleeper, so its box then includes the last. */
static void bound_soft_bodies(struct stepper *stepper, double h)
{
    const struct model *model = stepper->model;
    struct soft_graph *graph = stepper->constraints.soft_graph;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        if (sleep_has_come(stepper, soft->first))
            continue;
        struct bounds box = soft_graph_bound(stepper, soft, h, near_margin);
        if (stepper->sleep.count && stepper->constraints.velocity_reset)
            bounds_merge(&box, &graph->boxes[i]);
        graph->boxes[i] = box;
    }
    bvh_build(&graph->tree, graph->boxes);
}

static bool any_collider_moves(const struct stepper *stepper)
{
    const struct colliders *colliders = &stepper->model->colliders;
    for (uint32_t i = 0; i < colliders->count; i++)
        if (stepper_can_push(stepper, colliders->items[i].body))
            return true;
    return false;
}

void soft_graph_find(struct stepper *stepper, double h)
{
    const struct model *model = stepper->model;
    struct soft_graph *graph = stepper->constraints.soft_graph;
    graph->links.count = 0;
    memset(graph->linked, 0, model->rigid_count * sizeof *graph->linked);
    link_joints(stepper);
    if (!model->settings.sleep && !any_collider_moves(stepper))
        return;
    bound_soft_bodies(stepper, h);
    for (uint32_t i = 0; i < model->colliders.count; i++) {
        const struct collider *collider = &model->colliders.items[i];
        uint32_t body = collider->body;
        if (!stepper_can_push(stepper, body))
            continue;
        struct sweep sweep =
            sweep_of(displacement_expected(&model->dynamics[body], stepper_velocity(stepper, body),
                                           stepper->accumulator.net[body], h));
        link_overlapping(stepper, body,
                         sweep_bound(model, &stepper->state.bodies, collider, sweep));
    }
    for (uint32_t i = 0; model->settings.sleep && i < model->soft_bodies.count; i++)
        link_overlapping(stepper, model_soft(model, i)->first, graph->boxes[i]);
}
