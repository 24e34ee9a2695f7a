/* The steps of the sub-stepped method. Their number keeps the linearised rows true to the shapes,
 * and the number of sub-steps keeps the soft rows within the accuracy. */
#include "sim/dynamics/islands/controller.h"
#include "sim/dynamics/islands/step_limits.h"

struct substepped_step {
    struct trial_step trial;
    int substeps;
    struct substep_outcome outcome;
    double overrun;
};

static double end_of_next_step(const struct controller *control, double step_rate)
{
    double left = 1 - control->done;
    double steps = left * scalar_max(scalar_min(step_rate * control->tick.length, MAX_STEPS),
                                     control->memory.substeps / MAX_SUBSTEPS);
    return steps > 1 && !system_is_over_budget(&control->island->system)
               ? control->done + left / ceil(steps)
               : 1;
}

/* Lifting the bodies out returns a little of the energy that the impact was booked as losing. */
static void repair_once(struct controller *control, struct substepped_step *step,
                        struct solver_error bound, bool exactly)
{
    struct solver_island *island = control->island;
    double credit = scalar_max(control->memory.impact_loss + step->outcome.impact_loss, 0);
    double given_back = scalar_clamp(island_repair(island, bound, exactly), 0, credit);
    island->delta.contact.work += given_back;
    island->delta.supplied += given_back;
    step->outcome.impact_loss -= given_back;
    step->trial.error = island_error(island);
}

/* The largest error that is repaired, as a ratio to its bound. The more bodies there are, the more
 * often some one is knocked into a neighbour that had no row, and the more a repeat costs. */
static double max_repair(const struct solver_island *island, struct solver_error bound)
{
    return scalar_max(
        scalar_min(repair_growth * sqrt(island->body_count), max_repair_depth / bound.overlap),
        impact_allowance);
}

/* A manifold has one normal, so shapes that slide and turn can overlap where no row shows it.
 * Moving them apart costs much less than a finer step. The tick's last step keeps little overlap
 * beyond what the rows' loads need. Gauss-Seidel cannot close the gaps of a taut chain, so those
 * are factorised. */
static void repair(struct controller *control, struct substepped_step *step)
{
    struct solver_error bound = controller_bound(control, &step->trial, 0);
    const struct solver_error *error = &step->trial.error;
    double accuracy = island_accuracy(control->island);
    if (error_ratio(step->outcome.error, bound) > max_row_excess ||
        error_ratio(*error, bound) > max_repair(control->island, bound))
        return;
    /* With no load to press them together again, lifting the rows that stop an impact would leave
     * a rebound. */
    double most = step->outcome.forcing > 0 ? max_closing_overlap * accuracy : INFINITY;
    if (step->trial.end == 1)
        bound.overlap = scalar_clamp(max_row_excess * step->outcome.error.overlap,
                                     error_target * accuracy, scalar_min(bound.overlap, most));
    for (int i = 0; i < PROJECTIONS && error_ratio(*error, bound) > 1; i++)
        repair_once(control, step, bound, false);
    if (error->share > bound.share && error->share > error->overlap) {
        repair_once(control, step, bound, true);
        if (error->share > bound.share) /* no move closes them: the rows have lost rank */
            control->memory.tolerance = impact_allowance;
    }
}

static struct substepped_step try_step(struct controller *control, double end)
{
    struct solver_island *island = control->island;
    double accuracy = island_accuracy(island), share = end - control->done;
    struct substep_plan plan = {
        (int)scalar_clamp(ceil(share * control->memory.substeps), MIN_SUBSTEPS, MAX_SUBSTEPS),
        .credit = scalar_min(control->memory.stored, control->memory.impact_loss),
        .rebounded = control->memory.rebounded};
    if (control->error.share > error_target * accuracy)
        plan.projections = PROJECTIONS + PROJECTIONS * plan.substeps / SHOCK_SPAN / 2;

    struct substepped_step step = {controller_begin_step(control, end, INFINITY), plan.substeps};
    substep_avoid_ghost_collisions(island);
    step.outcome = substep_advance(island, &control->workspace->substep, plan);
    if (!isfinite(step.outcome.unexplained))
        return step;
    island_cap_speeds(island, AFTER_KICK);
    step.overrun = island_overrun(island);
    island_update_constraints(island);
    double impact_error =
        soft_impact_allowance * step.outcome.impact_rate * island->model->settings.dt / accuracy;
    step.trial.allowance = scalar_clamp(impact_error, step.trial.allowance, impact_allowance);
    step.trial.error = island_error(island);
    repair(control, &step);
    solver_error_merge(&step.trial.error, step.outcome.slip);
    return step;
}

static double substeps_used(const struct controller *control, const struct substepped_step *step)
{
    return step->substeps / (step->trial.end - control->done);
}

/* The factor by which the sub-steps must grow to meet the target. Under a steady load, the
 * violation of soft rows falls as 1 / n^2 with n sub-steps. */
static double coarseness(const struct controller *control, const struct substepped_step *step)
{
    bool fading = step->trial.allowance < control->memory.allowance;
    return sqrt(error_ratio(step->outcome.error, controller_bound(control, &step->trial, fading)) /
                error_target);
}

/* Updates the unexplained loss, and returns whether it exceeds the allowance plus the stored
 * energy. */
static bool is_leaking(struct controller *control, const struct substepped_step *step)
{
    const struct substep_outcome *outcome = &step->outcome;
    double stored = control->island->delta.stored;
    double allowed = energy_allowance * island_accuracy(control->island) * outcome->turnover +
                     FLT_EPSILON * outcome->kinetic;
    double lost = control->memory.lost - outcome->unexplained;
    control->memory.lost =
        scalar_clamp(lost - scalar_clamp(lost, -allowed, allowed), -stored, stored);
    return lost - allowed > stored;
}

/* How many sub-steps a wave takes to cross the island. A wide pile is crossed from top to bottom,
 * much sooner than its mass would suggest. */
static double crossing_substeps(const struct controller *control,
                                const struct substepped_step *step)
{
    const struct solver_island *island = control->island;
    double stored = scalar_max(island->delta.stored, control->memory.stored);
    double square = scalar_square(island->h / step->substeps) * step->outcome.forcing;
    return sqrt(stored < control->mass_ratio * square
                    ? scalar_min(control->mass_ratio, scalar_max(stored / square, min_load_ratio))
                    : control->mass_ratio);
}

/* A pile of soft rows is a spring, and stiffening it whenever it is compressed would pump energy
 * into it. So the sub-steps fall slowly compared with the time that a wave takes to cross it, and
 * not at all while it has gained energy. More sub-steps do not reduce the loss in snaps. */
static double substeps_after(struct controller *control, const struct substepped_step *step)
{
    double needed = scalar_min(coarseness(control, step), max_row_excess);
    bool idle = needed < error_target / 2;
    bool snapping = control->memory.tolerance > max_row_excess;
    if (is_leaking(control, step) && !idle && !snapping)
        needed = scalar_max(needed, 1 / error_target);
    double fall = 1 + step->substeps / (substep_memory * crossing_substeps(control, step));
    if (control->memory.lost < -min_fading * control->island->delta.stored)
        fall = 1;
    return scalar_max(needed * substeps_used(control, step),
                      control->memory.substeps / (idle ? fall * fall * fall : fall));
}

/* Each is a ratio to its limit. */
struct step_faults {
    double rows;   /* the rows' own violation */
    double shapes; /* the growth of the error on the true shapes, beyond that */
    double gain;   /* the energy that the step has created */
};

static struct step_faults faults_of(const struct controller *control,
                                    const struct substepped_step *step)
{
    const struct solver_island *island = control->island;
    if (!isfinite(step->outcome.unexplained))
        return (struct step_faults){.gain = DBL_MAX};
    struct solver_error bound = controller_bound(control, &step->trial, 0);
    double rows = error_ratio(step->outcome.error, bound),
           all = error_ratio(step->trial.error, bound);
    double may_gain =
        impact_allowance * island_accuracy(island) * step->outcome.kinetic + control->memory.stored;
    double growth = all - error_ratio(control->error, bound);
    struct step_faults faults = {0};
    bool beyond = step->trial.error.share > impact_allowance * island_accuracy(island);
    if (all > 1 && growth > (beyond ? 0 : scalar_min(all - 1, 1 - error_target)))
        *(rows > scalar_max(growth / 2, error_target) ? &faults.rows : &faults.shapes) = all;
    faults.shapes = scalar_max(faults.shapes, step->overrun);
    if (may_gain > 0)
        faults.gain =
            step->outcome.unexplained / (may_gain + scalar_min(island->delta.stored, may_gain));
    return faults;
}

/* How finely a step is taken. */
struct step_resolution {
    double substeps;  /* per tick */
    double step_rate; /* the fewest steps a second */
};

/* The tries at one step. */
struct refinement {
    struct step_resolution first;
    double stored, error; /* of the last try: the rows' energy in J, and the error */
    double min_fault;
    int futile; /* tries that did not lower min_fault, as when an overlap was found late */
    bool was_infeasible;
};

/* Loaded rows store less energy as they stiffen, and an impact gives them no more than its own.
 * Only rows that contradict each other store more for no less error, and they would throw the
 * bodies with it. */
static bool is_infeasible(const struct controller *control, const struct substepped_step *step,
                          const struct refinement *refinement)
{
    double stored = control->island->delta.stored;
    return stored > 2 * refinement->stored && stored > 2 * step->outcome.kinetic &&
           step->outcome.unexplained < refinement->stored &&
           step->trial.error.share > error_target * refinement->error;
}

/* Whether to try again. If so, it sets how finely. */
static bool refine(const struct controller *control, const struct substepped_step *step,
                   struct step_faults faults, struct refinement *refinement,
                   struct step_resolution *resolution)
{
    const struct solver_island *island = control->island;
    if (refinement->was_infeasible)
        return false;
    if (is_infeasible(control, step, refinement)) {
        *resolution = refinement->first;
        return refinement->was_infeasible = true;
    }
    double fault = scalar_max(scalar_max(faults.rows, faults.shapes), faults.gain);
    refinement->futile += fault > 0.9 * refinement->min_fault;
    refinement->min_fault = scalar_min(refinement->min_fault, fault);
    refinement->stored = island->delta.stored;
    refinement->error = step->trial.error.share;
    bool tolerable =
        faults.gain <= 1 && step->trial.error.share <= impact_allowance * island_accuracy(island);
    bool finest = substeps_used(control, step) >= MAX_STEPS * MAX_SUBSTEPS;
    if (fault <= 1 || refinement->futile >= (tolerable || finest ? 1 : MAX_FUTILE_REFINEMENTS) ||
        island->infeasible || system_is_over_budget(&island->system))
        return false;

    bool both = faults.gain > 1 || refinement->futile;
    if (faults.rows > 1 || both)
        resolution->substeps = substeps_used(control, step) *
                               (both ? 2 : scalar_clamp(coarseness(control, step), 1.5, 8));
    if (faults.shapes > 1 || both)
        resolution->step_rate = 2 / island->h;
    return true;
}

/* From a cold start, one pass distributes the load badly, and unilateral rows cannot pull back what
 * they pushed too much. That would rock a body near its tipping point. So the first step is solved
 * beforehand, for its forces alone. */
static void warm_up(struct controller *control, double step_rate)
{
    struct solver_island *island = control->island;
    bool touches = false;
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        if (manifolds_normal_force(island_manifolds(island, edge->contact),
                                   edge->contact->manifold_count) > 0)
            return;
        touches |= edge->contact->min_gap <= CONTACT_SLOP * edge->contact->size;
    }
    for (int i = 0; touches && i < WARM_UP_STEPS; i++) {
        try_step(control, end_of_next_step(control, step_rate));
        workspace_restore_with_forces(control->workspace);
    }
}

void substepped_steps_take(struct controller *control, double step_rate)
{
    struct solver_island *island = control->island;
    struct step_memory *memory = &control->memory;
    island->substepped = true;
    island->system.budget = scalar_min(island->system.work, control->limit) + control->limit;
    struct step_resolution resolution = {memory->substeps};
    struct refinement refinement = {resolution, INFINITY, INFINITY, INFINITY};
    workspace_back_up(control->workspace);
    if (island->velocity_reset)
        warm_up(control, step_rate);
    while (control->done < 1) {
        memory->substeps =
            scalar_clamp(resolution.substeps, MIN_SUBSTEPS, MAX_STEPS * MAX_SUBSTEPS);
        struct substepped_step step = try_step(
            control, end_of_next_step(control, scalar_max(step_rate, resolution.step_rate)));
        struct step_faults faults = faults_of(control, &step);
        if (refine(control, &step, faults, &refinement, &resolution)) {
            workspace_restore(control->workspace);
            if (faults.gain > impact_allowance)
                island_clear_forces(island);
            continue;
        }
        memory->was_infeasible = (memory->was_infeasible || refinement.was_infeasible) &&
                                 step.trial.error.share > island_accuracy(island);
        if (refinement.was_infeasible)
            memory->substeps /= 2;
        else if (!memory->was_infeasible)
            memory->substeps = substeps_after(control, &step);
        memory->impact_loss += step.outcome.impact_loss;
        memory->rebounded = step.outcome.rebounded;
        controller_accept(control, &step.trial, step.substeps);
        resolution = (struct step_resolution){memory->substeps, resolution.step_rate / 2};
        refinement = (struct refinement){resolution, INFINITY, INFINITY, INFINITY};
        if (control->done < 1) {
            step_rate =
                island_survey_motion(island, (1 - control->done) * control->tick.length).step_rate;
            workspace_back_up(control->workspace);
        }
    }
}
