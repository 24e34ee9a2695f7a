/* Finding the bodies that may have touched something between two frames. */
#ifndef OHAOSIM_SIM_AUDIT_PROXIMITY_H
#define OHAOSIM_SIM_AUDIT_PROXIMITY_H

#include "sim/audit/context.h"

struct nearness {
    struct placed *placed; /* by collider, like the next three */
    double *travels;       /* m: how far the centre of its body may go in the interval */
    double *pads;          /* m: what turning, rounding and an early contact add to that */
    struct bounds *boxes;
    struct tree tree;
};

/* Leaves a failure set in the inquiry's arena. */
void nearness_create(struct nearness *nearness, struct inquiry *inquiry);
/* Marks the interval from the present frame, whose forces have been evaluated. */
void nearness_mark(struct nearness *nearness, struct inquiry *inquiry);

/* m/s: more than the body's speed can have been in that interval. */
double nearness_top_speed(const struct inquiry *inquiry, uint32_t body);

#endif
