/* Telling a near pass from a touch, for bodies that were stepped with no contact between them.
 *
 * A free body's path over a step is Hermite's cubic. Of any other, only a ball around its start is
 * known. Each pair is followed by conservative advancement, so nothing is too thin or too fast. The
 * pairs come from a broad phase of their own, which leaves the contacts of other groups untouched.
 */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_NEAR_PASS_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_NEAR_PASS_H

#include "sim/dynamics/stepping/groups.h"

/* These add any touch to the plan, and spoil it. They leave a failure set in the stepper's arena.
 */

/* After a pass with contacts: its bodies against those of the passes before. */
void near_pass_check_groups(struct stepper *stepper, struct plan *plan);

/* Before a free pass. */
void near_pass_begin_trial(struct stepper *stepper, struct plan *plan);
/* After each of its steps, which began at `from`. False if a trial is on, and has failed. */
bool near_pass_check_step(struct stepper *stepper, const struct kinematics *from,
                          struct interval step);

#endif
