#include "sim/dynamics/soft/substep.h"

/* An overlap decays over the first of these, which is too slowly to lift a body clear and set it
 * bouncing. A warm start fades over the second. Since that is the shorter, a row that gives is a
 * standard linear solid, and damps what it carries. */
static const double depenetration_ticks = 4, fading_ticks = 2;
/* A step removes an overlap of at most this fraction of a row's size. */
static const double max_depenetration = 0.02;

double row_warmth(const struct soft_solver *solver)
{
    return 1 - stage_seconds(solver) / (fading_ticks * solver->stepper->model->settings.dt);
}

double row_recovery(const struct soft_solver *solver)
{
    return 1 / (depenetration_ticks * solver->stepper->model->settings.dt);
}

double row_min_rate(const struct soft_solver *solver, double gap, double size)
{
    const struct stepper *stepper = solver->stepper;
    if (gap >= 0)
        return -gap / solver->timing.h;
    return scalar_min(-gap * row_recovery(solver),
                      max_depenetration * size / stepper->constraints.step.length);
}

/* Only the overlap that its load explains is an error that finer sub-steps would lessen. */
void row_measure(struct soft_solver *solver, struct row_load load)
{
    double give = load.force * load.mobility * scalar_square(solver->timing.h),
           depth = scalar_clamp(-load.gap, 0, give),
           share = scalar_max(depth, load.slip) / load.size;
    if (-load.gap > give)
        solver->booked.depenetration_work +=
            load.force * stage_seconds(solver) * load.min_rate * (1 + give / load.gap);
    soft_error_raise(&solver->errors.impact, share, load.body[0], load.body[1]);
    if (solver->stage < solver->substeps)
        return;
    struct solver_error *error = &solver->errors.rows;
    soft_error_raise(error, share, load.body[0], load.body[1]);
    error->overlap = scalar_max(error->overlap, load.is_contact ? depth / load.size : 0);
    solver->booked.max_stored += depth * load.force + load.slip * load.shear;
}
