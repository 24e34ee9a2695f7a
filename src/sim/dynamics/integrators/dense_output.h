/* Dense output: moves the stepper's state to a time inside the step that `adaptive` has just taken,
 * and back again. Its arrays are in the arena that it is allocated from. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DENSE_OUTPUT_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DENSE_OUTPUT_H

#include "sim/dynamics/integrators/runge_kutta.h"

struct dense_output {
    struct runge_kutta_stages *stages; /* of the step; moving inside it reuses them */
    struct interval step;

    bool end_saved; /* the state has left the step's end, which is saved in the next three */
    struct kinematics end, end_slope;
    struct ledger ledger;
    bool forces_stale; /* the accumulator no longer holds the forces of the step's end */
};

/* Leaves a failure set in the arena. */
void dense_output_allocate(struct dense_output *dense, struct arena *arena,
                           const struct model *model);

/* Moves to a fraction of the step by cubic Hermite interpolation, which is cheap, and exact at both
 * ends. */
void dense_output_interpolate(struct stepper *stepper, struct dense_output *dense, double fraction);
/* Moves there by a shorter step of the method itself, at its full order. */
void dense_output_integrate(struct stepper *stepper, struct dense_output *dense, double fraction);
/* Evaluates the forces there. */
void dense_output_forces(struct stepper *stepper, struct dense_output *dense, double fraction);
/* Restores the state, the ledger and the forces of the step's end. */
void dense_output_restore(struct stepper *stepper, struct dense_output *dense);

#endif
