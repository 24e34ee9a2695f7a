#include "sim/dynamics/stepping/soft_group.h"

#include <string.h>

#include "sim/dynamics/islands/pipeline.h"
#include "sim/dynamics/soft_graph.h"

/* Each step solves the islands again, so this bounds what a pile of fast, tiny bodies can cost. */
enum { MAX_IMPACT_STEPS = 64 };
/* In particle spacings: how far a particle may stray between the ends of two steps. */
static const double sweep_margin = 0.25;

bool soft_group_has_all(const struct stepper *stepper)
{
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        if (stepper_can_push(stepper, body) && !stepper->constraints.soft_graph->linked[body])
            return false;
    return true;
}

int soft_group_needed_steps(const struct stepper *stepper)
{
    int64_t per_tick = constraints_any_particle_awake(stepper) ? stepper->stepping->soft_steps : 1;
    return (int)((per_tick + stepper->steps - 1) / stepper->steps);
}

static bool is_in_pass(const struct step_plan *plan, uint32_t body)
{
    return plan->pass[body] == PASS_SOFT || plan->pass[body] == NO_PASS;
}

/* The steps in which a collider goes at most its inner radius, if it may go `distance` in any
 * direction and so meet a soft body. */
static double steps_for_launch(const struct stepper *stepper, uint32_t index, double distance)
{
    const struct model *model = stepper->model;
    const struct collider *collider = &model->colliders.items[index];
    if (!stepper_can_push(stepper, collider->body))
        return 1;
    struct sweep sweep = {vec_all(-distance), vec_all(distance)};
    struct bvh_walk walk = bvh_walk(&stepper->constraints.soft_graph->tree,
                                    sweep_bound(model, &stepper->state.bodies, collider, sweep));
    double steps = 1;
    for (const struct soft_body *soft; (soft = soft_graph_next(model, &walk, collider->body));)
        steps = scalar_max(steps,
                           distance / (collider->geometry->inner_radius + soft->particles->radius));
    return steps;
}

/* Soft bodies learn of an impact between rigid bodies only in the next step. It changes a body's
 * velocity by at most 1 + e times the speed of approach. */
int soft_group_impact_steps(const struct stepper *stepper, const struct step_plan *plan)
{
    double steps = 1;
    ARRAY_EACH(const struct contact, contact, stepper->contacts.list) {
        uint32_t a = contact->body[0], b = contact->body[1];
        if (!contact->linked || contact_normal_force(&stepper->contacts, contact) > 0 ||
            !is_in_pass(plan, a) || !is_in_pass(plan, b))
            continue;
        double speed = vec_length(vec_sub(stepper_mid_velocity(stepper, a).linear,
                                          stepper_mid_velocity(stepper, b).linear));
        double distance = (1 + contact->restitution) * speed * plan->interval.length;
        for (int side = 0; side < 2; side++)
            steps = scalar_max(steps, steps_for_launch(stepper, contact->collider[side], distance));
    }
    return (int)scalar_min(ceil(steps), MAX_IMPACT_STEPS);
}

void soft_group_begin_sweep(const struct stepper *stepper)
{
    memcpy(stepper->stepping->soft_paths, stepper->constraints.soft_graph->boxes,
           stepper->model->soft_bodies.count * sizeof(struct bounds));
}

void soft_group_extend_sweep(const struct stepper *stepper)
{
    for (uint32_t i = 0; i < stepper->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(stepper->model, i);
        if (stepper->state.status[soft->first] == STATUS_ASLEEP)
            continue;
        struct bounds box = soft_graph_bound(stepper, soft, 0, sweep_margin);
        bounds_merge(&stepper->stepping->soft_paths[i], &box);
    }
}

void soft_group_check(struct stepper *stepper, struct step_plan *plan)
{
    const struct model *model = stepper->model;
    struct bvh *tree = &stepper->constraints.soft_graph->tree;
    bvh_build(tree, stepper->stepping->soft_paths);
    for (uint32_t i = 0; i < model->colliders.count; i++) {
        const struct collider *collider = &model->colliders.items[i];
        uint32_t body = collider->body;
        if (plan->pass[body] == PASS_SOFT || plan->pass[body] == NO_PASS)
            continue;
        const struct travel_bound *travel = &stepper->stepping->travel_bounds[body];
        struct sweep sweep = {travel->low, travel->high, travel->angle};
        struct bvh_walk walk = bvh_walk(tree, sweep_bound(model, &plan->start, collider, sweep));
        for (const struct soft_body *soft; (soft = soft_graph_next(model, &walk, body));) {
            ARRAY_APPEND(&stepper->arena, plan->touches,
                         ((struct missed_touch){{body, soft->first}}));
            plan->invalidated = true;
        }
    }
}
