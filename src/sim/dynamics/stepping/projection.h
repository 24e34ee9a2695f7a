/* Taking out of a motion whatever the joints forbid.
 *
 * In coordinates weighted by the square root of the mass, with the joints' rows B at unit length,
 * the projector is the limit of (1 + k B^T B)^-1 for a large k. Redundant rows need no care. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_PROJECTION_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_PROJECTION_H

#include "sim/linalg/cholesky.h"
#include "sim/math/vec.h"

struct stepper;

/* Zeroed, it has no joints. Its memory is the stepper's, and is kept from one use to the next. */
struct projection {
    struct cholesky matrix;
    ARRAY_OF(uint32_t) bodies; /* by row of the matrix */
    ARRAY_OF(uint32_t) rows;   /* by body; NO_INDEX for one with no joint */
    ARRAY_OF(struct six) vector;
};

/* For the joints of the free bodies, as they stand. Joints too dear to factorise are left out. */
void projection_factor(struct projection *projection, struct stepper *stepper);
/* To a motion by node: see jacobian.h. */
void projection_apply(const struct projection *projection, dvec3 *motion);

#endif
