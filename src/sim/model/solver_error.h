/* The solver's measure of its own error: see docs/solver.md. */
#ifndef OHAOSIM_SIM_MODEL_SOLVER_ERROR_H
#define OHAOSIM_SIM_MODEL_SOLVER_ERROR_H

#include "sim/math/scalar.h"

#include <stdint.h>

/* The worst violation of a constraint. */
struct solver_error {
    double share; /* as a fraction of the constraint's size */
    uint32_t body[2];
    double overlap; /* the worst penetration of a contact, as the same fraction */
};

static inline void solver_error_merge(struct solver_error *error, struct solver_error more)
{
    double overlap = scalar_max(error->overlap, more.overlap);
    if (more.share > error->share)
        *error = more;
    error->overlap = overlap;
}

#endif
