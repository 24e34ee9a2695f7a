/* Steady state: a world in which nothing moves, and nothing depends on the time, repeats its last
 * tick until an event or a force's schedule changes something. Such a tick only adds the same
 * impulses to the ledger again. Those are kept in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEADY_STATE_H
#define OHAOSIM_SIM_DYNAMICS_STEADY_STATE_H

#include "sim/model/ledger.h"

struct stepper;

struct steady_state {
    bool reached;
    ARRAY_OF(struct account) deliveries; /* by source, in one tick */
    double gross_impulse;
};

/* After a tick that was computed in full: finds whether the next would be the same. */
void steady_state_detect(struct stepper *stepper);
/* Takes the state through one more such tick. */
void steady_state_repeat(struct stepper *stepper);

#endif
