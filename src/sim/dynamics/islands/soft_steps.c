/* The steps of the sub-stepped method. Their number keeps the linearised rows true to the shapes,
 * and the number of sub-steps keeps the soft rows within the accuracy. */
#include "sim/dynamics/islands/controller.h"
#include "sim/dynamics/islands/step_limits.h"

struct soft_step {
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

/* Lifting the bodies gives back a little of the blow that sank them. */
static void repair_once(struct controller *control, struct soft_step *step,
                        struct solver_error bound, bool exactly)
{
    struct solver_island *island = control->island;
    double credit = scalar_max(control->memory.arrested + step->outcome.arrested, 0);
    double given_back = scalar_clamp(island_repair(island, bound, exactly), 0, credit);
    island->delta.contact.work += given_back;
    island->delta.supplied += given_back;
    step->outcome.arrested -= given_back;
    step->trial.error = island_error(island);
}

/* A manifold has one normal, so shapes that slide and turn can meet where no row shows it. Moving
 * them out again costs much less than a finer step. The tick's last step keeps little overlap
 * beyond what the rows' loads need. Sweeps cannot close the gaps of a taut chain. */
static void repair(struct controller *control, struct soft_step *step)
{
    struct solver_error bound = controller_bound(control, &step->trial, 0);
    const struct solver_error *error = &step->trial.error;
    if (error_over(step->outcome.error, bound) > max_row_excess ||
        error_over(*error, bound) > impact_allowance)
        return;
    if (step->trial.end == 1)
        bound.overlap =
            scalar_clamp(max_row_excess * step->outcome.error.overlap,
                         error_target * island_accuracy(control->island), bound.overlap);
    for (int i = 0; i < PROJECTIONS && error_over(*error, bound) > 1; i++)
        repair_once(control, step, bound, false);
    if (error->share > bound.share && error->share > error->overlap) {
        repair_once(control, step, bound, true);
        if (error->share > bound.share) /* no move closes them: the rows have lost rank */
            control->memory.tolerance = impact_allowance;
    }
}

static struct soft_step try_step(struct controller *control, double end)
{
    struct solver_island *island = control->island;
    double accuracy = island_accuracy(island), share = end - control->done;
    struct substep_plan plan = {
        (int)scalar_clamp(ceil(share * control->memory.substeps), MIN_SUBSTEPS, MAX_SUBSTEPS),
        .credit = scalar_min(control->memory.stored, control->memory.arrested),
        .rebounded = control->memory.rebounded};
    if (control->error.share > error_target * accuracy)
        plan.projections = PROJECTIONS + PROJECTIONS * plan.substeps / SHOCK_SPAN / 2;

    struct soft_step step = {controller_begin_step(control, end, INFINITY), plan.substeps};
    substep_look_past_edges(island);
    step.outcome = substep_advance(island, &control->workspace->substep, plan);
    if (!isfinite(step.outcome.unexplained))
        return step;
    island_cap_speeds(island, AFTER_KICK);
    step.overrun = island_overrun(island);
    island_follow(island);
    double shock = shock_allowance * step.outcome.shock * island->model->settings.dt / accuracy;
    step.trial.allowance = scalar_clamp(shock, step.trial.allowance, impact_allowance);
    step.trial.error = island_error(island);
    repair(control, &step);
    solver_error_merge(&step.trial.error, step.outcome.slip);
    return step;
}

static double substeps_used(const struct controller *control, const struct soft_step *step)
{
    return step->substeps / (step->trial.end - control->done);
}

/* How many times more sub-steps would have met the target. The violation of soft rows under a
 * steady load falls with their square. */
static double coarseness(const struct controller *control, const struct soft_step *step)
{
    bool fading = step->trial.allowance < control->memory.allowance;
    return sqrt(error_over(step->outcome.error, controller_bound(control, &step->trial, fading)) /
                error_target);
}

/* Whether the rows have lost more than they store and than is allowed. */
static bool is_leaking(struct controller *control, const struct soft_step *step)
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

/* A pile of soft rows is a spring, and stiffening it whenever it is pressed would pump it. So the
 * sub-steps fall only slowly, beside the time that a wave takes to cross it, and not at all while
 * it has gained energy. What is lost in snaps is lost at any number of sub-steps. */
static double substeps_after(struct controller *control, const struct soft_step *step)
{
    double needed = scalar_min(coarseness(control, step), max_row_excess);
    bool idle = needed < error_target / 2;
    bool snapping = control->memory.tolerance > max_row_excess;
    if (is_leaking(control, step) && !idle && !snapping)
        needed = scalar_max(needed, 1 / error_target);
    double fall = 1 + step->substeps / (substep_memory * sqrt(control->mass_ratio));
    if (control->memory.lost < -min_fading * control->island->delta.stored)
        fall = 1;
    return scalar_max(needed * substeps_used(control, step),
                      control->memory.substeps / (idle ? fall * fall * fall : fall));
}

/* Each is how many times too great it is. */
struct faults {
    double rows;   /* their own violation */
    double shapes; /* what the error has grown by beyond that */
    double gain;   /* the energy that the step has made */
};

static struct faults faults_of(const struct controller *control, const struct soft_step *step)
{
    const struct solver_island *island = control->island;
    if (!isfinite(step->outcome.unexplained))
        return (struct faults){.gain = DBL_MAX};
    struct solver_error bound = controller_bound(control, &step->trial, 0);
    double rows = error_over(step->outcome.error, bound),
           all = error_over(step->trial.error, bound);
    double may_gain =
        impact_allowance * island_accuracy(island) * step->outcome.kinetic + control->memory.stored;
    double growth = all - error_over(control->error, bound);
    struct faults faults = {0};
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
struct fineness {
    double substeps;  /* to a tick */
    double step_rate; /* the fewest steps a second */
};

/* The tries at one step. */
struct refinement {
    struct fineness first;
    double stored, error; /* J by the rows of the last, and its share */
    double min_fault;
    int futile; /* how many have not lessened that, as when an overlap was found late */
    bool was_infeasible;
};

/* Rows that bear a load hold less energy as they stiffen, and a blow gives them no more than it
 * has. Only rows that contradict each other hold more for no less error, and would throw the bodies
 * with it. */
static bool is_infeasible(const struct controller *control, const struct soft_step *step,
                          const struct refinement *refinement)
{
    double stored = control->island->delta.stored;
    return stored > 2 * refinement->stored && stored > 2 * step->outcome.kinetic &&
           step->outcome.unexplained < refinement->stored &&
           step->trial.error.share > error_target * refinement->error;
}

/* Whether to try again. If so, it sets how finely. */
static bool refine(const struct controller *control, const struct soft_step *step,
                   struct faults faults, struct refinement *refinement, struct fineness *fineness)
{
    const struct solver_island *island = control->island;
    if (refinement->was_infeasible)
        return false;
    if (is_infeasible(control, step, refinement)) {
        *fineness = refinement->first;
        return refinement->was_infeasible = true;
    }
    double fault = scalar_max(scalar_max(faults.rows, faults.shapes), faults.gain);
    refinement->futile += fault > 0.9 * refinement->min_fault;
    refinement->min_fault = scalar_min(refinement->min_fault, fault);
    refinement->stored = island->delta.stored;
    refinement->error = step->trial.error.share;
    bool bearable =
        faults.gain <= 1 && step->trial.error.share <= impact_allowance * island_accuracy(island);
    bool finest = substeps_used(control, step) >= MAX_STEPS * MAX_SUBSTEPS;
    if (fault <= 1 || refinement->futile >= (bearable || finest ? 1 : MAX_FUTILE_REFINEMENTS) ||
        island->infeasible || system_is_over_budget(&island->system))
        return false;

    bool both = faults.gain > 1 || refinement->futile;
    if (faults.rows > 1 || both)
        fineness->substeps = substeps_used(control, step) *
                             (both ? 2 : scalar_clamp(coarseness(control, step), 1.5, 8));
    if (faults.shapes > 1 || both)
        fineness->step_rate = 2 / island->h;
    return true;
}

/* One pass spreads a load over rows that start from no force, and what they push too much they
 * cannot pull back. That would rock a body which stands near its tipping point. So the first step
 * is tried beforehand, for its forces alone. */
static void warm_up(struct controller *control, double step_rate)
{
    struct solver_island *island = control->island;
    bool touches = false;
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        if (manifolds_load(island_manifolds(island, edge->contact), edge->contact->manifold_count) >
            0)
            return;
        touches |= edge->contact->min_gap <= UNMOVED * edge->contact->size;
    }
    for (int i = 0; touches && i < WARM_UP_STEPS; i++) {
        try_step(control, end_of_next_step(control, step_rate));
        workspace_restore_with_forces(control->workspace);
    }
}

void soft_steps_take(struct controller *control, double step_rate)
{
    struct solver_island *island = control->island;
    struct step_memory *memory = &control->memory;
    island->substepped = true;
    island->system.budget = scalar_min(island->system.work, control->limit) + control->limit;
    struct fineness fineness = {memory->substeps};
    struct refinement refinement = {fineness, INFINITY, INFINITY, INFINITY};
    workspace_back_up(control->workspace);
    if (island->velocity_reset)
        warm_up(control, step_rate);
    while (control->done < 1) {
        memory->substeps = scalar_clamp(fineness.substeps, MIN_SUBSTEPS, MAX_STEPS * MAX_SUBSTEPS);
        struct soft_step step =
            try_step(control, end_of_next_step(control, scalar_max(step_rate, fineness.step_rate)));
        struct faults faults = faults_of(control, &step);
        if (refine(control, &step, faults, &refinement, &fineness)) {
            workspace_restore(control->workspace);
            if (faults.gain > impact_allowance)
                island_forget_forces(island);
            continue;
        }
        memory->was_infeasible = (memory->was_infeasible || refinement.was_infeasible) &&
                                 step.trial.error.share > island_accuracy(island);
        if (refinement.was_infeasible)
            memory->substeps /= 2;
        else if (!memory->was_infeasible)
            memory->substeps = substeps_after(control, &step);
        memory->arrested += step.outcome.arrested;
        memory->rebounded = step.outcome.rebounded;
        controller_accept(control, &step.trial, step.substeps);
        fineness = (struct fineness){memory->substeps, fineness.step_rate / 2};
        refinement = (struct refinement){fineness, INFINITY, INFINITY, INFINITY};
        if (control->done < 1) {
            step_rate =
                island_survey_motion(island, (1 - control->done) * control->tick.length).step_rate;
            workspace_back_up(control->workspace);
        }
    }
}
