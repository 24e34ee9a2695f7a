#include "sim/dynamics/stepping/swept_check.h"

#include <assert.h>

#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/soft_graph.h"
#include "sim/dynamics/stepping/swept_volume.h"
#include "sim/dynamics/totals.h"

struct swept_check {
    struct stepper *stepper;
    struct step_plan *plan;
    const struct kinematics *from;
    struct interval step;
    bool on_trial; /* the present pass is a free one */
};

/* Whether its path over the step is known. */
static bool has_known_path(const struct swept_check *check, uint32_t body)
{
    return check->on_trial && (check->plan->pass[body] == check->plan->current ||
                               body_is_kinematic(&check->stepper->state, body));
}

static struct swept_volume swept_volume_of(const struct swept_check *check, uint32_t body)
{
    const struct stepper *stepper = check->stepper;
    if (has_known_path(check, body))
        return swept_volume_between(check->from, &stepper->state.bodies, body,
                                    check->step.length * stepper->model->dynamics[body].time_scale);
    const struct travel_bound *travel = &stepper->stepping->travel_bounds[body];
    return swept_volume_around(check->from, body, travel->distance, travel->angle);
}

/* Each box is refitted from nothing, so that the pairs found do not depend on earlier steps. */
static void fit_boxes(const struct swept_check *check, const struct broad_phase_view *view,
                      bool known_paths_only)
{
    struct stepper *stepper = check->stepper;
    struct stepping *stepping = stepper->stepping;
    const uint32_t *first = stepper->model->colliders.first;
    stepping->moved.count = 0;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        if (first[body] == first[body + 1] || (known_paths_only && !has_known_path(check, body)))
            continue;
        struct swept_volume volume = swept_volume_of(check, body);
        stepping->displacements[body] = swept_volume_displacement(&volume);
        for (uint32_t i = first[body]; i < first[body + 1]; i++) {
            if (stepper->state.type[body] != BODY_STATIC)
                stepping->broad_phase.exact[i] =
                    (struct aabb){vec_all(INFINITY), vec_all(-INFINITY)};
            if (broad_phase_fit(&stepping->broad_phase, view, i))
                ARRAY_APPEND(&stepper->arena, stepping->moved, i);
        }
    }
    broad_phase_update_tree(&stepping->broad_phase, stepping->moved.items, stepping->moved.count);
}

/* Whether this check must test the pair, given that `body` is in the present pass. */
static bool needs_test(const struct swept_check *check, uint32_t body, uint32_t other)
{
    const struct stepper *stepper = check->stepper;
    int pass = check->plan->pass[other], current = check->plan->current;
    bool due = pass == NO_PASS   ? check->on_trial && stepper->state.status[other] < STATUS_DISABLED
               : pass == current ? check->on_trial && other > body
                                 : pass < current;
    return due && bodies_may_collide(stepper->model, body, other) &&
           !joints_exempt(stepper->model, &stepper->state, body, other);
}

/* Whether to bisect the interval before handing the body to verlet. With the jerk j, verlet's error
 * in velocity is of the order of j h^2. Under `adaptive` that may be at most accuracy^2 |v|. */
static bool needs_bisection(const struct swept_check *check, uint32_t body)
{
    const struct stepper *stepper = check->stepper;
    const struct settings *settings = &stepper->model->settings;
    const struct step_plan *plan = check->plan;
    if (plan->pass[body] == PASS_SPLIT)
        return true;
    if (!check->on_trial || plan->pass[body] != plan->current || plan->depth == MAX_DEPTH ||
        integrator_of(settings) != &adaptive_integrator)
        return false;
    dvec3 change =
        vec_sub(stepper->accumulator.net[body].linear, stepper->stepping->start_forces[body]);
    double jerk = vec_length(vec_mul(change, stepper->model->dynamics[body].inverse_mass)) /
                  (check->step.end - plan->interval.start);
    return jerk * scalar_square(plan->interval.length) >
           scalar_square(settings->solver.accuracy) *
               vec_length(stepper->state.bodies.velocity[body]);
}

static void check_collider(const struct swept_check *check, const struct broad_phase_view *view,
                           uint32_t index)
{
    struct stepper *stepper = check->stepper;
    const struct collider *colliders = stepper->model->colliders.items;
    const struct broad_phase *broad_phase = &stepper->stepping->broad_phase;
    for (struct broad_phase_search search = broad_phase_search(broad_phase, view, index);
         broad_phase_search_next(&search);) {
        if (!needs_test(check, colliders[index].body, colliders[search.found].body) ||
            !broad_phase_are_near(broad_phase, view, index, search.found))
            continue;
        struct contact contact = contact_between(stepper->model, index, search.found);
        uint32_t a = contact.body[0], b = contact.body[1];
        struct swept_volume volumes[] = {swept_volume_of(check, a), swept_volume_of(check, b)};
        if (!swept_volumes_may_touch(volumes, &contact, stepper->model))
            continue;
        struct missed_touch touch = {{a, b},
                                     needs_bisection(check, a) || needs_bisection(check, b)};
        ARRAY_APPEND(&stepper->arena, check->plan->touches, touch);
        check->plan->invalidated = true;
    }
}

static void check_pass(const struct swept_check *check, bool known_paths_only)
{
    struct stepper *stepper = check->stepper;
    struct stepping *stepping = stepper->stepping;
    const struct model *model = stepper->model;
    if (!stepping->displacements) {
        stepping->displacements =
            ARENA_NEW(&stepper->arena, struct displacement, model->body_count);
        broad_phase_create(&stepping->broad_phase, &stepper->arena, model);
        if (!stepper->arena.failed)
            bvh_build(&stepping->broad_phase.tree, stepping->broad_phase.boxes);
    }
    if (stepper->arena.failed || state_has_diverged(stepper))
        return;
    struct state start = stepper->state;
    start.bodies = *check->from;
    struct broad_phase_view view = {model, &start, stepping->displacements};
    fit_boxes(check, &view, known_paths_only);
    for (uint32_t i = 0; i < model->colliders.count; i++)
        if (check->plan->pass[model->colliders.items[i].body] == check->plan->current)
            check_collider(check, &view, i);
}

void swept_check_groups(struct stepper *stepper, struct step_plan *plan)
{
    assert(plan->current < PASS_FREE);
    if (stepper->model->colliders.count > 1)
        check_pass(&(struct swept_check){stepper, plan, &plan->start, plan->interval}, false);
}

void swept_check_begin_trial(struct stepper *stepper, struct step_plan *plan)
{
    assert(plan->current >= PASS_FREE && !stepper->stepping->trial);
    struct stepping *stepping = stepper->stepping;
    uint32_t count = stepper->model->rigid_count;
    if (!swept_check_is_needed(stepper))
        return;
    if (!stepping->start_forces)
        stepping->start_forces = ARENA_NEW(&stepper->arena, dvec3, count);
    for (uint32_t body = 0; stepping->start_forces && body < count; body++)
        stepping->start_forces[body] = stepper->accumulator.net[body].linear;
    stepping->trial = plan;
}

bool swept_check_step(struct stepper *stepper, const struct kinematics *from, struct interval step)
{
    struct step_plan *plan = stepper->stepping ? stepper->stepping->trial : NULL;
    if (!plan)
        return true;
    struct swept_check check = {stepper, plan, from, step, true};
    check_pass(&check, step.start > plan->interval.start);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        if (plan->pass[body] != plan->current)
            continue;
        struct swept_volume volume = swept_volume_of(&check, body);
        struct displacement displacement = swept_volume_displacement(&volume);
        struct travel_bound *travel = &stepper->stepping->travel_bounds[body];
        struct sweep sweep = sweep_of(displacement);
        travel->distance += vec_length(displacement.shift) + displacement.slack;
        travel->angle += displacement.angle;
        travel_extend(travel, displacement.shift, sweep.low, sweep.high);
    }
    return !plan->invalidated;
}
