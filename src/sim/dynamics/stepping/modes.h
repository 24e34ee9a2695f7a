/* The stiffest and the most damped mode of the forces in stepper->jacobian.
 *
 * In mass-weighted coordinates a mode obeys x'' = -w^2 x - c x'. Here w^2 is an eigenvalue of
 * -M^-1/2 (dF/dx) M^-1/2, and c is one of -M^-1/2 (dF/dv) M^-1/2. Results are in the stepper's
 * scratch arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_MODES_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_MODES_H

#include "sim/dynamics/stepping/stepping.h"

enum jacobian_part { STIFFNESS, DAMPING };

struct mode_rates {
    double of[2]; /* by part: w^2 in 1/s^2, and c in 1/s */
};

static inline dmat3 *jacobian_part_of(struct jacobian_block *block, enum jacobian_part part)
{
    return part == STIFFNESS ? &block->by_pose : &block->by_velocity;
}

/* The inverse square root of a node's mass or inertia. */
dmat3 modes_inverse_sqrt_mass(const struct stepper *stepper, uint32_t node);
/* Scales the Jacobian's blocks, in place, into those two matrices. */
void modes_scale_jacobian(struct stepper *stepper);

/* These return the magnitudes of the largest eigenvalues, by system, or NULL if memory ran out.
 * This one is Gershgorin's upper bound, and ignores the joints. */
struct mode_rates *modes_bound(struct stepper *stepper);
/* An estimate by power iteration, within the motions that stepping->projection allows. */
struct mode_rates *modes_estimate(struct stepper *stepper);

#endif
