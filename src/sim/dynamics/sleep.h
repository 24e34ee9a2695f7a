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
    double *still;         /* s: how long it has been at rest */
    struct spatial *drift; /* its displacement in that time, if it is sub-stepped */
    struct spatial *load;  /* the net load when it fell asleep */
};

/* Leaves a failure set in the stepper's arena. */
void sleep_create(struct stepper *stepper);
/* Also resets the timer of a body that is awake. */
void sleep_wake(struct stepper *stepper, uint32_t body);
/* Wakes each body whose load has changed, or that was touching one that is disturbed. */
void sleep_wake_changed(struct stepper *stepper);
/* Cancels the velocity that a kick gave to the sleeping bodies. */
void sleep_hold(struct stepper *stepper, enum kick_order order);
/* After a step: advances the timers, and puts to sleep the bodies whose time has come. */
void sleep_update(struct stepper *stepper);

#endif
