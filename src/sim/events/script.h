/* Carrying out a scene's events. */
#ifndef OHAOSIM_SIM_EVENTS_SCRIPT_H
#define OHAOSIM_SIM_EVENTS_SCRIPT_H

#include "sim/events/event.h"
#include "sim/events/log.h"
#include "sim/model/state.h"

struct stepper;

struct given_impulse {
    const struct event *event;
    dvec3 impulse; /* that its body received */
};

struct script {
    struct stepper *stepper;
    struct event_log *log;
    size_t next_timed;
    uint64_t turns,
        *last_turn;         /* how many events have acted; by event, the count when it last did */
    bool *held;             /* by conditional event: its condition, when it was last tested */
    struct spatial *parked; /* by body: the velocities that it takes up when it is enabled */
    ARRAY_OF(const struct event *) due;
    ARRAY_OF(struct given_impulse) impulses; /* by the events that were last due */
};

/* These leave a failure set in the stepper's arena. */
void script_create(struct script *script, struct stepper *stepper, struct event_log *log);
/* Does what is due before the step from the present tick. True if anything was. */
bool script_run(struct script *script);
/* Does again, to a world at tick 0, what `last_turn` says was done to forces and joints. */
void script_repeat_changes(struct script *script);

#endif
