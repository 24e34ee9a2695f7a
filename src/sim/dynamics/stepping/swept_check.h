/* Continuous collision detection for bodies that were stepped with no contact between them: did
 * they only pass near each other, or touch?
 *
 * The path of a body in a free pass is the cubic Hermite curve over each step. Any other body is
 * known only to stay within a ball around its start. Each pair is tested by conservative
 * advancement, so nothing is too thin or too fast. The pairs come from a separate broad phase, in
 * the stepper's arena, so that the contacts of other groups are not disturbed. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_CHECK_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_CHECK_H

#include "sim/dynamics/stepping/groups.h"

/* Whether the world has two things that could touch unnoticed. */
static inline bool swept_check_is_needed(const struct stepper *stepper)
{
    return stepper->model->colliders.count > (stepper->soft ? 0U : 1U);
}

/* These add any missed touch to the plan, and invalidate it. They leave a failure set in the
 * stepper's arena. */

/* After a pass with contacts: its bodies against those of the passes before. */
void swept_check_groups(struct stepper *stepper, struct step_plan *plan);

/* Before a free pass. */
void swept_check_begin_trial(struct stepper *stepper, struct step_plan *plan);
/* After each of its steps, which began at `from`. False if a trial is on, and has failed. */
bool swept_check_step(struct stepper *stepper, const struct kinematics *from, struct interval step);

#endif
