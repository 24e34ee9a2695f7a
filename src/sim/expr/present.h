/* What the state records at the end of a tick, found again for the moment at which the forces are
 * evaluated. Only the parts that some force reads are kept up. */
#ifndef OHAOSIM_SIM_EXPR_PRESENT_H
#define OHAOSIM_SIM_EXPR_PRESENT_H

#include "sim/expr/expr.h"
#include "sim/query/ray.h"

struct present {
    const struct kinematics *bodies;
    struct account momenta; /* of all the free bodies */
    double potential;       /* J */

    /* Of a world with sensors or rays. */
    int64_t *sensor_counts;
    struct query_bvh *bvh; /* fitted to the bodies */
};

/* Finds the totals. The potential is left for the forces to give. */
void present_measure(struct present *present, const struct model *model, const struct state *state,
                     const struct kinematics *bodies);

/* The totals as an expression sees them. */
struct totals present_totals(const struct expr_context *context);

#endif
