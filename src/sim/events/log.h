/* The list of what happened in a tick: events that acted, joints that broke, and bodies that
 * entered or left a sensor. */
#ifndef OHAOSIM_SIM_EVENTS_LOG_H
#define OHAOSIM_SIM_EVENTS_LOG_H

#include "sim/base/arena.h"

#include <stdint.h>

/* The model owns the texts. */
struct log_entry {
    int64_t tick;
    const char *kind, *a, *b;
};

struct event_log {
    struct arena *arena; /* in which a failure is left set */
    ARRAY_OF(struct log_entry) entries;
};

/* A name may be NULL. */
static inline void event_log_add(struct event_log *log, int64_t tick, const char *kind,
                                 const char *a, const char *b)
{
    ARRAY_APPEND(log->arena, log->entries,
                 ((struct log_entry){tick, kind, a ? a : "", b ? b : ""}));
}

#endif
