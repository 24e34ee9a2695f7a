/* Carrying out a scene's events, and the list of what happened in a tick. */
#ifndef OHAOSIM_SIM_EVENTS_SCRIPT_H
#define OHAOSIM_SIM_EVENTS_SCRIPT_H

#include "sim/model/state.h"

struct world;

/* The model owns the texts. */
struct happening {
    int64_t tick;
    const char *kind, *a, *b;
};

struct script {
    size_t next_timed;
    uint64_t turns,
        *last_turn;       /* how many events have acted; by event, the count when it last did */
    bool *held;           /* by conditional event: its condition, when it was last tested */
    struct screw *parked; /* by body: the velocities that it takes up when it is enabled */
    ARRAY_OF(const struct event *) due;
    ARRAY_OF(struct happening) happenings; /* in the last step */
};

/* These leave a failure set in the world's arena. */
void script_create(struct world *world);
/* Does what is due before the step from the present tick. True if anything was. */
bool script_run(struct world *world);
void script_note(struct world *world, const char *kind, const char *a, const char *b);

/* Does again, to a world at tick 0, what `last_turn` says was done to forces and joints. */
void script_repeat_changes(struct world *world);

#endif
