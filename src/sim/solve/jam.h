/* Systems whose rows contradict each other, or nearly: a motor that has run into something, a body
 * under a kinematic press, a linkage at a dead point. Meeting the rows would take impulses or
 * speeds without bound, so they are given bounds and fall short. */
#ifndef OHAOSIM_SIM_SOLVE_JAM_H
#define OHAOSIM_SIM_SOLVE_JAM_H

#include "sim/solve/system.h"

struct effort {
    double tolerance;
    double share; /* of the tick, for which the impulses stand */
    bool driven;  /* a motor or a moving anchor may be at work */
};

/* system_solve and system_respond, with rows that yield if it is jammed. False unless every row was
 * met as it was given. */
bool jam_solve(struct system *system, struct effort effort);

/* For a system that has responded. If its aims at positions have given it far more energy than it
 * had, solves it again for the velocities alone, and returns true. */
bool jam_calm(struct system *system, struct effort effort);

#endif
