/* The sleep of soft bodies. One sleeps and wakes with its whole cluster: the bodies that the soft
 * graph and the islands connect to it. Its timer is that of its first particle.
 *
 * Only soft_sleep_create and soft_sleep_archive may be called in a world that has no soft body or
 * no sleep. The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_SLEEP_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_SLEEP_H

#include "sim/dynamics/stepper.h"

struct archive;

/* Leaves a failure set in the stepper's arena. */
void soft_sleep_create(struct stepper *stepper);
void soft_sleep_archive(struct stepper *stepper, struct archive *archive);

/* Wakes each soft body that a moving anchor or a disturbed body is near. Call it after the
 * displacements are predicted, and before the contacts are. */
void soft_sleep_wake_disturbed(struct stepper *stepper);
/* After the islands are built: wakes each cluster that has a body awake. True if any body woke. */
bool soft_sleep_wake_clusters(struct stepper *stepper);

/* After a step: advances the timers of all the bodies in clusters. */
void soft_sleep_time_clusters(struct stepper *stepper);
/* Whether that has timed a rigid body. */
bool soft_sleep_has_timed(const struct stepper *stepper, uint32_t body);
/* After that, and before any is put to sleep: a sleeping soft body goes on reporting the touches of
 * its last step. */
void soft_sleep_report_touches(struct stepper *stepper);

#endif
