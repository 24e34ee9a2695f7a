/* Sleep: an island that has been at rest for half a second is stopped, and no longer solved.
 *
 * Its forces are still evaluated, so that a change in them wakes it. The ledger's source `sleep`
 * supplies the reaction that its contacts did. The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SLEEP_H
#define OHAOSIM_SIM_DYNAMICS_SLEEP_H

#include "sim/math/interval.h"
#include "sim/model/state.h"

struct stepper;

struct sleep {
    uint32_t count; /* of bodies that are asleep */
    /* By body. */
    double *still;           /* s: how long it has been at rest */
    struct spatial *drift;   /* its displacement in that time, if it is sub-stepped */
    struct spatial *load;    /* the net load when it fell asleep */
    struct soft_sleep *soft; /* NULL without both sleep and soft bodies */
};

/* Leaves a failure set in the stepper's arena. */
void sleep_create(struct stepper *stepper);
/* Also resets the timer of a body that is awake. A particle wakes its whole soft body. */
void sleep_wake(struct stepper *stepper, uint32_t body);
/* Wakes each body whose load has changed, or that was touching one that is disturbed. */
void sleep_wake_changed(struct stepper *stepper);
/* Cancels the velocity that a kick gave to the sleeping bodies. */
void sleep_hold(struct stepper *stepper, enum kick_order order);
/* After a step: advances the timers, and puts to sleep the bodies whose time has come. */
void sleep_update(struct stepper *stepper);

/* Whether the timer of the body, or of a particle's soft body, has run out. */
bool sleep_has_come(const struct stepper *stepper, uint32_t body);
/* What its timer is to read after the present step. */
double sleep_next_timer(const struct stepper *stepper, uint32_t body, bool still);
/* Adds the step to a rigid body's displacement since its timer started. True if that is within the
 * solver's accuracy of `size`. */
bool sleep_stays_in_place(struct stepper *stepper, uint32_t body, double size);

#endif
