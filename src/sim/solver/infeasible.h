/* Systems whose rows contradict each other, or nearly: a motor that has run into something, a body
 * under a kinematic press, a linkage at a dead point. Meeting the rows would take impulses or
 * speeds without bound, so they are given bounds and fall short. */
#ifndef OHAOSIM_SIM_SOLVER_INFEASIBLE_H
#define OHAOSIM_SIM_SOLVER_INFEASIBLE_H

#include "sim/solver/solve.h"

struct effort {
    double tolerance;
    double share;  /* of the tick, for which the impulses stand */
    bool driven;   /* a motor or a moving anchor may be at work */
    double gentle; /* 1/s: a speed of this times the system's extent is no gain worth the name */
};

/* From best to worst. */
enum solution {
    ROWS_MET,
    ROWS_NEARLY_MET, /* within the speed of slipping */
    ROWS_MISSED,
    ROWS_INFEASIBLE, /* they were given bounds, and have yielded */
};

/* system_solve and system_respond, with rows that yield if it is jammed. */
enum solution system_solve_bounded(struct system *system, struct effort effort);

/* system_keep_forces. Redundant rows that disagree strain against each other, which moves nothing,
 * so no later solve would undo it. After a miss, the joints' rigid rows therefore keep nothing. */
void system_keep_sound_forces(const struct system *system, double seconds, enum solution solution);

/* For a system that has responded. If it has gained far more energy than its drives can explain,
 * solves it again with no bias toward positions or a bounce, and returns true. What the drives give
 * through leverage is believed only of a `trusted` solution. */
bool system_drop_bias(struct system *system, struct effort effort, bool trusted);

#endif
