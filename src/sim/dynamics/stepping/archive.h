/* The share of a snapshot that stepping depends on. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_ARCHIVE_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_ARCHIVE_H

#include "sim/base/archive.h"
#include "sim/dynamics/stepper.h"

/* Between two ticks. */
void stepper_archive(struct stepper *stepper, struct archive *archive);
/* The part that a step changes, the forces apart, where constraints are possible. */
void stepper_archive_motion(struct stepper *stepper, struct archive *archive);

#endif
