/* Saves and restores the stepper's part of a snapshot. Arrays that grow on restoring do so in the
 * stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_ARCHIVE_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_ARCHIVE_H

#include "sim/base/archive.h"
#include "sim/dynamics/stepper.h"

/* Between two ticks. */
void stepper_archive(struct stepper *stepper, struct archive *archive);
/* Only what a step changes, except the forces. Constraints must be possible in the scene. */
void stepper_archive_motion(struct stepper *stepper, struct archive *archive);

#endif
