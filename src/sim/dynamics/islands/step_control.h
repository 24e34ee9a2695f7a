/* Carrying one island through a step of the world, which this folder calls a tick.
 *
 * The method and the steps are chosen from the island's own motion, measured error and counted
 * work, and never from a clock. A step whose error is too large is repeated more finely. If the
 * direct method does not finish within its budget, the sub-stepped method takes over. All memory is
 * the workspace's. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_CONTROL_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_CONTROL_H

#include "sim/dynamics/islands/workspace.h"

/* Takes the loaded island to the end of the tick, except for the world's closing kick. It leaves
 * each body's mean velocity in `base`, and its expected change of velocity at the close in
 * `kick`. */
struct island_outcome island_advance(const struct stepper *stepper,
                                     struct island_workspace *workspace);
/* The last velocity stage of a direct island, after that kick. Adds to the outcome. */
void island_close(const struct stepper *stepper, struct island_workspace *workspace,
                  struct island_outcome *outcome);

#endif
