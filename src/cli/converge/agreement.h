/* How long the trajectories of two levels stay together. */
#ifndef OHAOSIM_CLI_CONVERGE_AGREEMENT_H
#define OHAOSIM_CLI_CONVERGE_AGREEMENT_H

#include "cli/converge/level.h"

/* A gap is the farthest that a body is from itself in the other run, as a share of the diagonal of
 * the box that the motion fills; or its angle from itself in radians, if that is more. The scene's
 * `states` count too, each as a share of its largest size. */
struct agreement {
    double until; /* s: the last frame before the gap passes the tolerance */
    bool to_the_end;
    double widest_gap;
};

/* Neither level is coarser than the scene. */
struct agreement agreement_of(const struct level *coarse, const struct level *fine, double within);

#endif
