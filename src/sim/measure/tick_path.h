/* The state at any moment of the last tick, rebuilt from the tick's two ends and its impacts. It
 * changes nothing in the run. The stepper's arena owns it, and records a failure.
 *
 * Only what the watched expressions read is rebuilt. Here a pair is touching at the instant of an
 * impact, and through each tick of a lasting contact. */
#ifndef OHAOSIM_SIM_MEASURE_TICK_PATH_H
#define OHAOSIM_SIM_MEASURE_TICK_PATH_H

#include "sim/dynamics/stepper.h"
#include "sim/measure/lasting_contacts.h"

/* An impact takes no time, but has these parts. */
enum impact_phase {
    IMPACT_APPROACH, /* the pairs that collide are apart */
    IMPACT_TOUCH,    /* they touch, and the velocities are still those before */
    IMPACT_LEAVE,    /* the velocities are those after, and only lasting contacts touch */
    IMPACT_PHASES
};

struct watched_body {
    uint32_t index;
    struct spatial acceleration;            /* at the tick's start; NaN if constraints act on it */
    const struct impact_entry *last, *next; /* its jumps on either side of the moment, or NULL */
};

struct tick_path {
    struct stepper *stepper;
    unsigned reads;
    ARRAY_OF(struct watched_body) bodies;
    uint32_t *places; /* by body: its place in `bodies`, or NO_INDEX */
    bool *may_touch;  /* by body: touching() names it */

    ARRAY_OF(struct impact_entry) entries; /* those of these bodies, in order of time */
    struct lasting_contacts contacts;
    bool touching_changed; /* at the tick's start */
    double start_energy;   /* J */

    /* The moment. */
    size_t passed; /* of the entries */
    struct pair_set touching;
    struct state state; /* a view, of the stepper's arrays and the next three */
    struct kinematics motion;
    struct account *accounts;
    struct ray_hit *ray_hits;
};

/* NULL when memory ran out. */
struct tick_path *tick_path_create(struct stepper *stepper);
void tick_path_watch(struct tick_path *path, const struct expr *expr);

/* Just before each tick, and after it. The second is for tick 0 too. */
void tick_path_begin(struct tick_path *path);
void tick_path_end(struct tick_path *path);

/* Between ticks. */
struct expr_context tick_path_now(struct tick_path *path);

/* Goes back to before the tick's first impact. */
void tick_path_rewind(struct tick_path *path);

static inline bool tick_path_has_impact(const struct tick_path *path)
{
    return path->passed < path->entries.count;
}

/* As a share of the tick. */
static inline double tick_path_next_impact(const struct tick_path *path)
{
    return path->entries.items[path->passed].time;
}

/* Of the next impact, each phase in turn. The last passes it. */
void tick_path_enter(struct tick_path *path, enum impact_phase phase);

/* At a share of the tick between the last impact and the next. What only a whole tick produces is
 * that of the tick before, unless `with_results` or the tick is over. It lasts until the next call.
 */
struct expr_context tick_path_at(struct tick_path *path, double share, bool with_results);

#endif
