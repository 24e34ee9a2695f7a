/* The stiffest and the most damped mode of the forces in stepper->jacobian.
 *
 * In coordinates weighted by the square root of the mass, a mode obeys x'' = -w^2 x - c x', where
 * w^2 and c are eigenvalues of the two Jacobians. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_MODES_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_MODES_H

#include "sim/dynamics/stepping/stepping.h"

enum part { STIFFNESS, DAMPING };

struct rates {
    double of[2]; /* by part: w^2 in 1/s^2, and c in 1/s */
};

static inline dmat3 *part_of(struct jacobian_block *block, enum part part)
{
    return part == STIFFNESS ? &block->by_pose : &block->by_velocity;
}

/* The inverse square root of a node's mass or inertia. */
dmat3 modes_weight(const struct stepper *stepper, uint32_t node);
/* Turns the blocks into those of w^2 and c. */
void modes_weigh(struct stepper *stepper);

/* These give the sizes of the largest eigenvalues, by system, in the scratch arena; or NULL.
 * Gershgorin's circles bound them from above, with no regard to joints. */
struct rates *modes_bound(struct stepper *stepper);
/* The power method estimates them with the stepping's projection in place. */
struct rates *modes_estimate(struct stepper *stepper);

#endif
