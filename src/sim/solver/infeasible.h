/* Infeasible systems, whose rows contradict each other or nearly do: a blocked motor, a body under
 * a kinematic press, a linkage at a dead point. Satisfying the rows would take unbounded impulses
 * or speeds, so the impulses are bounded and the rows yield. All memory is the system's. */
#ifndef OHAOSIM_SIM_SOLVER_INFEASIBLE_H
#define OHAOSIM_SIM_SOLVER_INFEASIBLE_H

#include "sim/solver/solve.h"

struct solve_options {
    double tolerance;       /* m/s */
    double share;           /* the fraction of the tick that the impulses stand for */
    bool driven;            /* a motor or a moving anchor may be at work */
    double negligible_rate; /* 1/s: speeds below this times the system's radius are ignored */
};

/* From best to worst. */
enum solve_status {
    ROWS_MET,
    ROWS_NEARLY_MET, /* the residual is below the speed that counts as slipping */
    ROWS_MISSED,
    ROWS_INFEASIBLE, /* they were given bounds, and have yielded */
};

/* system_solve and system_apply_impulses, with rows that yield if the system is infeasible. */
enum solve_status system_solve_bounded(struct system *system, struct solve_options options);

/* Like system_store_forces. Redundant rows that disagree build up a self-stress, which moves
 * nothing, so no later solve would remove it. So after a failed solve the joints' bilateral rows
 * store zero. */
void system_store_warm_start(const struct system *system, double seconds, enum solve_status status);

/* Call after system_apply_impulses. Whether the system has gained far more energy than its drives
 * explain, whatever their leverage. */
bool system_gains_energy(const struct system *system, struct solve_options options);

/* Call after system_apply_impulses. If the system has gained far more energy than its drives
 * explain, solves it again with no position or restitution bias, and returns true. Only a `trusted`
 * solution may gain energy through a drive's leverage. */
bool system_drop_bias(struct system *system, struct solve_options options, bool trusted);

#endif
