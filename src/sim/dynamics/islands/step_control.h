/* Carrying one island through a step of the world, which this file calls its tick.
 *
 * The method and the steps are chosen from the island's own motion, measured error and counted
 * work, and never from a clock. A step that fails the measure is done again, finer. Where the
 * direct method does not finish within its budget, sub-steps take over. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_CONTROL_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_CONTROL_H

#include "sim/dynamics/islands/workspace.h"

/* Takes the loaded island to the end of the tick, but for the world's closing kick. Returns how
 * that went, and leaves each body's mean velocity as its base and the guess at the close as its
 * kick. */
struct island_outcome island_advance(const struct stepper *stepper,
                                     struct island_workspace *workspace);
/* The last velocity stage of a direct island, after that kick. Adds to the outcome. */
void island_close(const struct stepper *stepper, struct island_workspace *workspace,
                  struct island_outcome *outcome);

#endif
