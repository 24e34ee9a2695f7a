/* Sleep. An island that has been still for a while is stopped, and no longer solved.
 *
 * Its forces go on acting, so that a change in them is seen, and the source `sleep` holds it
 * against them in place of its contacts. */
#ifndef OHAOSIM_SIM_DYNAMICS_SLEEP_H
#define OHAOSIM_SIM_DYNAMICS_SLEEP_H

#include "sim/math/interval.h"
#include "sim/model/state.h"

struct stepper;

struct sleep {
    uint32_t count; /* of bodies that are asleep */
    /* By body. */
    double *still;         /* s, for which it has been */
    struct spatial *drift; /* how it has moved in that time, if it is sub-stepped */
    struct spatial *load;  /* that it fell asleep under */
};

/* Leaves a failure set in the stepper's arena. */
void sleep_create(struct stepper *stepper);
/* Also restarts the wait of a body that is awake. */
void sleep_wake(struct stepper *stepper, uint32_t body);
/* Wakes each body whose load has changed, or that was touching one that is disturbed. */
void sleep_notice_changes(struct stepper *stepper);
/* Takes back what a kick gave the sleepers. */
void sleep_hold(struct stepper *stepper, enum kick_order order);
/* After a step. */
void sleep_settle(struct stepper *stepper);

#endif
