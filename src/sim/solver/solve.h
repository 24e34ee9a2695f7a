/* Solving a system. Each solver adds to the system's `work`, stops when its budget is spent, and
 * takes scratch memory from its arena. */
#ifndef OHAOSIM_SIM_SOLVER_SOLVE_H
#define OHAOSIM_SIM_SOLVER_SOLVE_H

#include "sim/constraints/system.h"
#include "sim/solver/tuning.h"

/* Iterates until the residual is within the tolerance, in m/s. False if it stopped before that,
 * leaving the best impulses that it found. */
bool system_solve(struct system *system, double tolerance);
/* Projected Gauss-Seidel, for blocks of one row whose impulses start at zero. False when memory ran
 * out. */
bool system_gauss_seidel(struct system *system, int sweeps);

/* Sets each row's rate, and the system's `error`, which it returns: the largest residual of a
 * block. */
double system_residual(struct system *system);
/* Call system_residual first. Returns false, with the system unchanged, unless it is small, has
 * friction, and converges in a few steps. */
bool system_solve_alart_curnier(struct system *system, double tolerance);

/* The same for a system of any size. It leaves the best impulses that it found, and their
 * residual. */
bool system_solve_multipliers(struct system *system, double tolerance);

#endif
