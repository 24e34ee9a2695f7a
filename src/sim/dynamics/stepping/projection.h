/* Projects a motion onto the null space of the joints.
 *
 * In mass-weighted coordinates, with the joints' rows B normalised, the projector is the limit of
 * (1 + k B^T B)^-1 for a large penalty k. That matrix is positive definite even if rows are
 * redundant. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_PROJECTION_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_PROJECTION_H

#include "sim/linalg/cholesky.h"
#include "sim/math/vec.h"

struct stepper;

/* Zeroed, it has no joints. Its memory is the stepper's, and is kept from one use to the next. */
struct joint_projection {
    struct cholesky matrix;
    ARRAY_OF(uint32_t) bodies; /* by row of the matrix */
    ARRAY_OF(uint32_t) rows;   /* by body; NO_INDEX for one with no joint */
    ARRAY_OF(struct six) vector;
};

/* Factorises it for the joints at the present poses. If that would cost too much, the projection is
 * left as the identity. */
void projection_factor(struct joint_projection *projection, struct stepper *stepper);
/* Projects in place a motion that is indexed by node: see jacobian.h. */
void projection_apply(const struct joint_projection *projection, dvec3 *motion);

#endif
