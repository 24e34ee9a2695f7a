/* The choice between the direct and the sub-stepped method.
 *
 * The direct method's work beyond a steady allowance accumulates as a debt, and the method is given
 * up at a debt of one budget. Sub-stepping pays the debt off, so later direct tries cost a bounded
 * fraction of the time. */
#include "sim/dynamics/islands/controller.h"
#include "sim/dynamics/islands/step_limits.h"
#include "sim/solver/relief.h"

/* Many colliding or sliding bodies are seldom worth factorising, unless they are few enough to be a
 * mechanism, or their masses differ widely. Nor are loose bodies that have only just left the
 * sub-stepped method, and move again. */
static bool is_busy(const struct controller *control, const struct motion_survey *motion)
{
    const struct solver_island *island = control->island;
    if (motion->impact_is_heavy && motion->impact_is_backed)
        return false;
    if (!motion->at_rest && !island->joints.count && control->memory.debt > 1 - 4 * direct_share)
        return true;
    if (island->body_count <= MAX_MECHANISM_BODIES)
        return motion->moving_contacts > MAX_MECHANISM_BODIES / 4 && island->body_count > 2 &&
               !island->joints.count && control->mass_ratio < heavy_ratio;
    if (motion->moving_contacts >
        scalar_max(MAX_MECHANISM_BODIES / 2.0, max_moving_share * motion->contacts))
        return true;
    if (!vec_is_zero(motion->impact_momentum))
        return !motion->impact_is_backed || island->joints.count;
    return motion->moving_contacts && motion->moving_joints >= MAX_MECHANISM_BODIES;
}

/* The fraction of a budget that the direct method may use in this tick. Sub-steps are no cheaper
 * for a chain or a tree with no contact. */
static double direct_share_of(const struct controller *control, const struct motion_survey *motion)
{
    const struct solver_island *island = control->island;
    const struct step_memory *memory = &control->memory;
    double savings = 1 - memory->debt;
    bool is_tree = island->joints.count && island->joints.count <= island->body_count &&
                   (memory->substepped ? island->contacts.count : (size_t)motion->contacts) == 0;
    if (is_tree && !memory->substepped)
        return 1;
    if (is_tree || (motion->impact_is_heavy && motion->impact_is_backed))
        return scalar_min(savings + 1, 1);
    bool may_try = !memory->substepped ||
                   (motion->at_rest && savings >= scalar_max(memory->savings_needed, direct_share));
    return may_try ? savings : 0;
}

/* A small island that has come to rest gets one cheap direct try, whatever its debt. */
static void forgive_debt(struct controller *control, const struct motion_survey *motion)
{
    struct step_memory *memory = &control->memory;
    if (memory->substepped && motion->at_rest && memory->savings_needed == 0 &&
        control->island->body_count <= MAX_MECHANISM_BODIES)
        memory->debt = scalar_min(memory->debt, 1 - 2 * direct_share);
}

static void try_direct_method(struct controller *control, const struct motion_survey *motion)
{
    struct solver_island *island = control->island;
    struct step_memory *memory = &control->memory;
    double budget = control->budget * direct_share_of(control, motion);
    if (budget <= 0)
        return;
    int steps =
        island_direct_steps(island, control->stepper->state.joint_states, control->tick.length);
    bool busy = is_busy(control, motion);
    if (busy)
        budget = scalar_min(budget, busy_work * control->items * steps);
    direct_steps_take(control, steps, budget, !busy && island->body_count <= SHOCK_SPAN);
    /* Sub-steps would have needed the further steps too. */
    double spent = (island->system.work - control->common_work) / control->budget * steps /
                   scalar_max((double)control->outcome.substeps, steps);
    memory->debt =
        scalar_max(memory->debt + spent - direct_share * scalar_max(1 - memory->debt, 0), 0);
    memory->savings_needed = motion->at_rest && control->done < 1 ? scalar_min(4 * spent, 1) : 0;
    memory->substepped = false;
}

static void finish_by_substeps(struct controller *control, const struct motion_survey *motion)
{
    struct step_memory *memory = &control->memory;
    double before = control->island->system.work;
    if (!memory->substepped)
        memory->debt = scalar_max(memory->debt, 1);
    if (vec_is_zero(motion->impact_momentum))
        memory->substeps = scalar_max(memory->substeps, motion->substeps);
    island_load_ballast(control->island);
    if (control->island->ballasted)
        control->mass_ratio = island_mass_ratio(control->island);
    substepped_steps_take(control, motion->step_rate);
    island_unload_ballast(control->island);
    double spent = (control->island->system.work - before) / control->budget;
    memory->debt = scalar_max(memory->debt - repayment * spent, 0);
    memory->substepped = control->outcome.substepped = true;
}

/* Prepares for the world's drift and closing kick. That kick gives half a tick of the loads, so the
 * part that the island's own steps have already given is taken back. */
static void prepare_closing_kick(const struct controller *control)
{
    struct solver_island *island = control->island;
    double own = control->memory.substepped ? 0 : island->h / 2, tick = control->tick.length;
    if (!control->outcome.displaced)
        return;
    EACH_BODY(body, island) {
        double seconds = tick * body->dynamics->time_scale;
        dquat from = control->stepper->state.bodies.orientation[body->index];
        struct displacement displacement =
            displacement_between(body->origin, from, body->position, body->orientation);
        body->base =
            spatial_scale((struct spatial){displacement.shift, displacement.turn}, 1 / seconds);
        body->kick = control->memory.substepped ? (struct spatial){0} : body->kick;
    }
    if (island->whole_kick || own == tick / 2)
        return;
    EACH_BODY(body, island)
        body->kick =
            spatial_add_scaled(body->kick, island_body_unkick(island, body, tick / 2 - own), 1);
}

struct island_outcome island_advance(const struct stepper *stepper,
                                     struct island_workspace *workspace)
{
    struct controller control = controller_load(stepper, workspace);
    if (!direct_steps_hold(&control)) {
        struct motion_survey motion =
            control.memory.substepped ? island_survey_pile(control.island)
                                      : island_survey_motion(control.island, control.tick.length);
        control.error = island_error(control.island);
        double drive_steps = controller_drive_steps(&control);
        control.memory.steps = scalar_max(control.memory.steps, drive_steps);
        motion.step_rate = scalar_max(motion.step_rate, drive_steps / control.tick.length);
        forgive_debt(&control, &motion);
        try_direct_method(&control, &motion);
        if (control.done < 1)
            finish_by_substeps(&control, &motion);
        prepare_closing_kick(&control);
    }
    controller_store(&control);
    return control.outcome;
}

void island_close(const struct stepper *stepper, struct island_workspace *workspace,
                  struct island_outcome *outcome)
{
    struct controller control = controller_load(stepper, workspace);
    struct solver_island *island = control.island;
    if (equilibrium_hold(island, &workspace->direct, AFTER_KICK))
        return;
    outcome->held = false;
    controller_recall_anchors(&control);
    island->system.budget = control.limit;
    controller_set_motor_speeds(&control, control.tick.end);
    direct_velocity_stage(island, &workspace->direct,
                          control.memory.debt < 1 &&
                              stepper->state.tick % TICKS_BETWEEN_RESTS == 0);
    control.memory.debt += island->system.work / control.budget;
    controller_store(&control);
}
