/* The total energy and momentum of a state, and whether the state is still finite. Nothing here
 * allocates. */
#ifndef OHAOSIM_SIM_DYNAMICS_TOTALS_H
#define OHAOSIM_SIM_DYNAMICS_TOTALS_H

#include "sim/dynamics/stepper.h"

/* Fills the state's totals; the forces must be those of the state. False if anything is not finite.
 */
bool totals_measure(struct stepper *stepper);

/* The first body whose state is not finite, or else the one that goes fastest. */
uint32_t state_find_runaway(const struct stepper *stepper);

/* Whether the state of any body is not finite. */
bool state_has_diverged(const struct stepper *stepper);

#endif
