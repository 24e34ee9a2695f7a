/* The report on a tick's contacts: their count and depth and, if the scene watches contacts, each
 * touching point with its force. The list is in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_TOUCHES_H
#define OHAOSIM_SIM_DYNAMICS_TOUCHES_H

#include "sim/dynamics/stepper.h"

/* These leave a failure set in the stepper's arena. */

/* The touch's point is measured from `center`, and its normal and force are on body[0]. */
void touches_add(struct stepper *stepper, const uint32_t body[2], dvec3 center, struct touch touch);
/* Whether an impulse between two bodies is more than rounding, such as what is left of a ball's
 * speed when it has passed all of it on. */
bool touches_push(const struct stepper *stepper, const uint32_t body[2], double impulse);
void touches_note_impact(struct stepper *stepper, const struct impact_record *record);
/* After a step that is only part of a tick, in which a body may fall asleep or wake: gives the
 * contacts that slept through it the impulse of the forces that they keep. */
void touches_note_sleepers(struct stepper *stepper);
/* After totals_measure, whose count and depth it adds to. */
void touches_measure(struct stepper *stepper);

#endif
