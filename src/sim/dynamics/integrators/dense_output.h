/* Putting the world back at a moment inside the step that `adaptive` has just taken. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DENSE_OUTPUT_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DENSE_OUTPUT_H

#include "sim/dynamics/integrators/runge_kutta.h"

struct dense_output {
    struct stages *stages; /* of the step. Its later slopes are spent by a visit */
    struct interval step;

    bool away; /* from the step's end, of which these are kept meanwhile: */
    struct kinematics end, end_slope;
    struct ledger ledger;
    bool forces_lost;
};

/* Leaves a failure set in the arena. */
void dense_output_allocate(struct dense_output *dense, struct arena *arena,
                           const struct model *model);

/* To a share of the step, by Hermite's cubic. It is cheap, and exact at the two ends. */
void dense_output_roughly(struct stepper *stepper, struct dense_output *dense, double share);
/* By a step of the method itself. */
void dense_output_exactly(struct stepper *stepper, struct dense_output *dense, double share);
/* Evaluates the forces there. */
void dense_output_forces(struct stepper *stepper, struct dense_output *dense, double share);
/* Back to the end, as it was. */
void dense_output_leave(struct stepper *stepper, struct dense_output *dense);

#endif
