/* Solving a system. Each of these counts its work there, and stops when the budget is spent. */
#ifndef OHAOSIM_SIM_SOLVER_SOLVE_H
#define OHAOSIM_SIM_SOLVER_SOLVE_H

#include "sim/constraints/system.h"
#include "sim/solver/tuning.h"

/* Until no row's rate is wrong by more than the tolerance. False if it stopped before that, leaving
 * the best that it found. */
bool system_solve(struct system *system, double tolerance);
/* For blocks of one row, with no guess: so many sweeps toward the solution. False when memory ran
 * out. */
bool system_relax(struct system *system, int sweeps);

/* Sets the rates and the error, which it returns: the most by which a block misses its law. */
double system_measure(struct system *system);
/* From a measured system. False, with the system as it was, unless it is small, has friction, and
 * converges in a few steps. */
bool system_solve_densely(struct system *system, double tolerance);

/* From a measured system, of any size. It leaves the best that it found, measured. */
bool system_solve_sparsely(struct system *system, double tolerance);

#endif
