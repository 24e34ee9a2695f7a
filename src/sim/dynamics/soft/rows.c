#include "sim/dynamics/soft/substep.h"

/* A step removes an overlap of at most this fraction of a row's size. */
static const double max_depenetration = 0.02;

double row_give(const struct soft_solver *solver, double force, double mobility)
{
    return fabs(force) * mobility * scalar_square(solver->timing.h);
}

double row_min_rate(const struct soft_solver *solver, double gap, double give, double size)
{
    if (gap >= 0)
        return -gap / solver->timing.h;
    return scalar_clamp(-gap - give, 0, max_depenetration * size) /
           solver->stepper->constraints.step.length;
}

/* Only the overlap that its load explains is an error that finer sub-steps would lessen. */
void row_measure(struct soft_solver *solver, struct row_load load)
{
    if (load.gap >= 0)
        return;
    double depth = scalar_min(-load.gap, row_give(solver, load.force, load.mobility));
    solver->booked.depenetration_work += load.force * stage_seconds(solver) * load.min_rate;
    soft_error_raise(&solver->errors.impact, depth / load.size, load.body[0], load.body[1]);
    if (solver->stage < solver->substeps)
        return;
    struct solver_error *error = &solver->errors.rows;
    soft_error_raise(error, depth / load.size, load.body[0], load.body[1]);
    error->overlap = scalar_max(error->overlap, load.is_contact ? depth / load.size : 0);
    solver->booked.max_stored += depth * (load.force + scalar_square(load.shear) / load.force);
}
