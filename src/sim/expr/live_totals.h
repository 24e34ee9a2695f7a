/* The totals and sensor readings at the instant of a force evaluation, which the state holds
 * only for the end of a tick. Only the parts that some force reads are computed. All pointers
 * are borrowed. */
#ifndef OHAOSIM_SIM_EXPR_LIVE_TOTALS_H
#define OHAOSIM_SIM_EXPR_LIVE_TOTALS_H

#include "sim/expr/expr.h"
#include "sim/query/ray.h"

struct live_totals {
    const struct kinematics *bodies;
    struct account momenta; /* of all the free bodies */
    double potential;       /* J */

    /* Of a world with sensors or rays. */
    int64_t *sensor_counts;
    struct query_bvh *bvh; /* fitted to the bodies */
};

/* Sums the momenta and the kinetic energy. The potential is the state's until the caller updates
 * it. */
void live_totals_measure(struct live_totals *live_totals, const struct model *model,
                         const struct state *state, const struct kinematics *bodies);

/* The totals as an expression sees them. */
struct totals expr_totals(const struct expr_context *context);

#endif
