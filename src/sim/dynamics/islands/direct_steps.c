/* The steps of the direct method: RATTLE, with every row solved rigidly. */
#include <assert.h>

#include "sim/dynamics/islands/controller.h"
#include "sim/dynamics/islands/step_limits.h"
#include "sim/solver/statics.h"

static bool hold_by_statics(struct controller *control)
{
    if (!statics_applies(control->island))
        return false;
    workspace_back_up(control->workspace);
    if (statics_find_forces(control->island) &&
        equilibrium_hold(control->island, &control->workspace->direct, BEFORE_KICK))
        return true;
    workspace_restore(control->workspace);
    return false;
}

bool direct_steps_hold(struct controller *control)
{
    struct solver_island *island = control->island;
    EACH_BODY(body, island)
        if (!spatial_is_zero(body->velocity))
            return false;
    if (control->memory.substepped || island->has_drives || island_needs_depenetration(island))
        return false;
    island_kick(island, island_stage_seconds(island));
    if (!equilibrium_hold(island, &control->workspace->direct, BEFORE_KICK) &&
        !hold_by_statics(control)) {
        EACH_BODY(body, island)
            body->velocity = body->base;
        return false;
    }
    island_book_kick(island, island_stage_seconds(island));
    EACH_BODY(body, island) {
        island_store_reaction(body, spatial_scale(body->kick, -1), island_stage_seconds(island));
        body->kick = (struct spatial){0};
    }
    control->outcome.held = true;
    control->memory = (struct step_memory){0};
    controller_accept(control, &(struct trial_step){1, .error = island_error(island)}, 1);
    return true;
}

/* A body that a speed limit slows will not reach the pose at which its contacts were predicted. */
static void cap_speeds_before_drift(struct solver_island *island, enum kick_order order)
{
    if (!island_cap_speeds(island, order))
        return;
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        edge->contact->at_step_end = false;
        edge->contact->clearance = -INFINITY;
    }
}

/* The ratio of the ideal rows' work to its limit. A hundredth of the kick's energy is added to the
 * kinetic energy, for motion that is lost in the solver's noise, and so is that of rounding. */
static double ideal_work_excess(struct controller *control, double work)
{
    const struct solver_island *island = control->island;
    double kinetic = 0, noise = 0;
    EACH_BODY(body, island) {
        kinetic += island_momenta(body).work;
        if (body->dynamics->added)
            kinetic += spatial_dot(
                           added_momentum(body->dynamics->added, body->orientation, body->velocity),
                           body->velocity) /
                       2;
        if (body_has_ballast(body->dynamics)) /* a massless link may be all that moves */
            noise += min_kept_ballast *
                     spatial_dot(ballast_apply(body->dynamics, body->velocity), body->velocity) /
                     island_accuracy(island);
        noise += body_inertial_mass(body->dynamics) *
                 scalar_square(1e3 * DBL_EPSILON *
                               (vec_norm1(body->position) + body->dynamics->gyration) / island->h);
        noise += body_inertial_mass(body->dynamics) *
                 scalar_square(body_speed(body->dynamics, body->kick) / 10);
    }
    EACH_DRIVE(joint, island)
        kinetic += drive_rotor_energy(joint->view.joint, &joint->cache->drive);
    control->kinetic = scalar_max(control->memory.kinetic, kinetic);
    double allowed = max_ideal_work * island_accuracy(island) * (control->kinetic + noise);
    return allowed > 0 ? fabs(work) / allowed : 0;
}

/* The tick's last step stops before its closing kick. It leaves each body's drift velocity in
 * `base`, and its change of velocity so far in `kick`. Returns ideal_work_excess. */
static double take_stages(struct controller *control, double end, bool with_stops)
{
    struct solver_island *island = control->island;
    struct direct_workspace *direct = &control->workspace->direct;
    double seconds = island_stage_seconds(island);
    island_kick(island, seconds);
    island_cap_speeds(island, island->whole_kick ? WITH_KICK : BEFORE_KICK);
    direct_position_stage(island, direct);
    double excess = ideal_work_excess(control, direct_ideal_work(island, direct, with_stops));
    if (!island->whole_kick)
        cap_speeds_before_drift(island, BEFORE_KICK);
    island_book_kick(island, seconds);
    if (island->whole_kick)
        cap_speeds_before_drift(island, AFTER_KICK);
    EACH_BODY(body, island) {
        body->kick = spatial_add_scaled(body->velocity, body->base, -1);
        body->base = body->velocity;
    }
    island_drift(island);
    island_update_constraints(island);
    if (island->whole_kick || end == 1)
        return excess;
    island_kick(island, seconds);
    island_book_kick(island, seconds);
    controller_set_motor_speeds(control, interval_part(control->tick, control->done, end).end);
    direct_velocity_stage(island, direct, false);
    return excess;
}

/* Whether a motor with no bound has fallen well short of its speed in the step. */
static bool motor_stalls(const struct controller *control)
{
    const struct solver_island *island = control->island;
    for (size_t i = 0; i < island->joints.count; i++) {
        const struct island_joint *joint = &island->joints.items[i];
        const struct motor *motor = joint->view.joint->motor;
        double wanted = joint->cache->motor_speed * island->h;
        double move = joint->result.measure.coordinate.error -
                      control->workspace->backup.joint_results.items[i].measure.coordinate.error;
        if (motor && !is_given(motor->max_effort) && fabs(move - wanted) > fabs(wanted) / 10)
            return true;
    }
    return false;
}

static bool is_moving(const struct solver_island *island)
{
    struct speed_scales speeds = direct_speed_scales(island);
    return speeds.body > slip_tolerances * speeds.tolerance;
}

/* The steps of a tick. */
struct step_schedule {
    int steps;          /* equal ones, which impacts may cut */
    int cuts;           /* that are left */
    double needed;      /* the most that the ideal work has called for */
    double end;         /* of the next try, if a cut has set that; or else 1 */
    double last_excess; /* of the ideal work in the last try at this step, or else infinity */
};

/* False if an impact has cut the step short. */
static bool begin_step(struct controller *control, struct step_schedule *schedule,
                       struct trial_step *step)
{
    double mark = (floor(control->done * schedule->steps + 0.5 / MAX_STEPS) + 1) / schedule->steps;
    *step = controller_begin_step(control, scalar_min(schedule->end, mark),
                                  schedule->cuts ? 1.0 / MAX_STEPS / schedule->steps : INFINITY);
    double cut = control->workspace->impacts.cut;
    if (cut > 0) {
        schedule->end = control->done + cut / control->tick.length;
        schedule->cuts--;
    }
    return cut == 0;
}

/* A landing slower than one step's fall is no impact, and the position stage smears it over the
 * step. If that loses much energy, shorter steps will resolve it as an impact. */
static bool seeks_impact(const struct controller *control, const struct step_schedule *schedule)
{
    return schedule->cuts && !control->workspace->impacts.largest &&
           schedule->steps < MAX_CONTACT_STEPS;
}

/* Rows may contradict each other only because the step is too long for their linearisation, so they
 * count as infeasible once shorter steps have not helped. The ideal work of smooth motion falls as
 * h^2, and work that does not fall is no reason to halve again. */
static bool is_too_long(const struct controller *control, const struct trial_step *step,
                        double excess, struct step_schedule *schedule)
{
    struct solver_island *island = control->island;
    bool may_halve = schedule->steps < MAX_STEPS;
    if (island->infeasible || control->memory.was_infeasible)
        return may_halve && !control->memory.was_infeasible && island->joints.count;
    if (controller_excess(control, step) > 1)
        return may_halve;
    /* At the start and after an event, the tension is known only from a trial step. */
    if (island->velocity_reset && is_moving(island) &&
        island_steps_under_tension(island, control->tick.length, schedule->steps) > schedule->steps)
        return true;
    if (step->error.share > island_accuracy(island))
        return false;
    if (control->workspace->impacts.largest)
        excess *= impact_allowance; /* a missed bounce's error is never given back */
    else if (excess <= 1)
        schedule->needed = scalar_max(schedule->needed, schedule->steps * sqrt(excess));
    bool falls = excess < schedule->last_excess / 2;
    schedule->last_excess = excess;
    return may_halve && excess > 1 && (falls || seeks_impact(control, schedule));
}

/* Each change of step length changes the energy, in proportion to the ideal work at the time. So
 * the number of steps falls slowly, at a rate proportional to its surplus. */
static double steps_to_remember(double remembered, double needed)
{
    double surplus = remembered / scalar_max(needed, 1);
    return scalar_max(needed, remembered / (1 + step_fading * surplus));
}

void direct_steps_take(struct controller *control, int steps, double budget, bool may_cut)
{
    assert(steps > 0 && (steps & (steps - 1)) == 0);
    struct solver_island *island = control->island;
    struct step_memory *memory = &control->memory;
    island->substepped = false;
    island->system.budget = scalar_min(island->system.work + budget, control->limit);
    struct step_schedule schedule = {steps, may_cut ? MAX_IMPACTS : 0, .end = 1,
                                     .last_excess = INFINITY};
    while (schedule.steps < memory->steps)
        schedule.steps *= 2;

    bool was_infeasible = false;
    while (control->done < 1) {
        workspace_back_up(control->workspace);
        struct trial_step step;
        if (!begin_step(control, &schedule, &step)) {
            workspace_restore(control->workspace);
            continue;
        }
        double excess = take_stages(control, step.end, seeks_impact(control, &schedule));
        step.error = island_error(island);
        if (island->unsolved || system_is_over_budget(&island->system)) {
            workspace_restore(control->workspace);
            return;
        }
        /* A mechanism that bounded impulses kept moving was only at a singular pose. */
        island->infeasible &= !island_has_loops(island) || island->driven ||
                              controller_excess(control, &step) > 1 || motor_stalls(control);
        if (is_too_long(control, &step, excess, &schedule)) {
            workspace_restore(control->workspace);
            schedule.steps *= 2;
            continue;
        }
        was_infeasible |= island->infeasible;
        memory->was_infeasible |= was_infeasible;
        memory->kinetic = control->kinetic;
        controller_accept(control, &step, 1);
        schedule.end = 1;
        schedule.last_excess = INFINITY;
        if (control->done < 1)
            schedule.steps = island_steps_on_surfaces(island, control->tick.length, schedule.steps);
    }
    memory->was_infeasible &= was_infeasible || control->error.share > island_accuracy(island);
    memory->kinetic /= 1 + step_fading;
    memory->steps = steps_to_remember(memory->steps, schedule.needed);
}
