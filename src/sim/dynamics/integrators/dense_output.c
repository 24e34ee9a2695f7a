#include "sim/dynamics/integrators/dense_output.h"

#include "sim/dynamics/integrators/dop853.h"
#include "sim/dynamics/kick.h"

void revisit_allocate(struct revisit *revisit, struct arena *arena, const struct model *model)
{
    kinematics_allocate(&revisit->end, arena, model->body_count);
    kinematics_allocate(&revisit->end_slope, arena, model->body_count);
    ledger_allocate(&revisit->ledger, arena, model->sources.count, model->acting.count);
}

static void keep_end(struct stepper *stepper, struct revisit *revisit)
{
    if (revisit->away)
        return;
    revisit->away = true;
    kinematics_copy(&revisit->end, &stepper->state.bodies);
    ledger_copy(&revisit->ledger, &stepper->state.ledger);
    runge_kutta_slope(stepper, &revisit->end_slope);
}

void revisit_roughly(struct stepper *stepper, struct revisit *revisit, double share)
{
    keep_end(stepper, revisit);
    const double *from = revisit->stages->start.values, *to = revisit->end.values;
    const double *leaving = revisit->stages->slopes[0].values,
                 *arriving = revisit->end_slope.values;
    double rest = 1 - share, blend = share * share * (3 - 2 * share);
    double bend = share * rest * revisit->step.length;
    for (size_t i = 0; i < revisit->end.value_count; i++)
        stepper->state.bodies.values[i] =
            share == 1 ? to[i]
                       : from[i] + (blend * (to[i] - from[i]) +
                                    bend * (rest * leaving[i] - share * arriving[i]));
    if (share > 0 && share < 1)
        runge_kutta_settle(stepper, interval_at(revisit->step, share));
}

void revisit_forces(struct stepper *stepper, struct revisit *revisit, double share)
{
    revisit->forces_lost = true;
    loading_evaluate(&stepper->loading, &stepper->state.bodies, interval_at(revisit->step, share));
}

void revisit_exactly(struct stepper *stepper, struct revisit *revisit, double share)
{
    revisit_roughly(stepper, revisit, 0);
    ledger_copy(&stepper->state.ledger, &revisit->stages->ledger);
    revisit_forces(stepper, revisit, 0);
    runge_kutta_step(stepper, revisit->stages, &dop853, interval_part(revisit->step, 0, share));
    kick_cap_speeds(stepper, AFTER_KICK);
}

void revisit_leave(struct stepper *stepper, struct revisit *revisit)
{
    if (!revisit->away)
        return;
    kinematics_copy(&stepper->state.bodies, &revisit->end);
    ledger_copy(&stepper->state.ledger, &revisit->ledger);
    if (revisit->forces_lost)
        revisit_forces(stepper, revisit, 1);
    revisit->away = revisit->forces_lost = false;
}
