/* Finding the bodies that may have touched something between two frames. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_PROXIMITY_H
#define OHAOSIM_SIM_AUDIT_FORCES_PROXIMITY_H

#include "sim/audit/forces/stages.h"

/* Engines make contact a little early. This margin is a fraction of a shape's outer radius. */
#define EARLY_CONTACT 0.05

struct proximity {
    struct placed_geometry *placed; /* by collider, like the next three */
    double *travels;                /* m: how far the centre of its body may go in the interval */
    double *pads;                   /* m: what turning, rounding and an early contact add to that */
    struct bounds *boxes;
    struct bvh tree;
};

/* Leaves a failure set in the context's arena. */
void proximity_create(struct proximity *proximity, struct audit_context *context);
/* Marks the interval from the present frame, whose forces have been evaluated, and lists its
 * near pairs. */
void proximity_mark(struct proximity *proximity, struct audit_context *context);

/* m/s: an upper bound on the body's speed in that interval. */
double proximity_top_speed(const struct audit_context *context, uint32_t body);

#endif
