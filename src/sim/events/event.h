/* Events as the scene describes them: something that is done at a time, or on a condition. */
#ifndef OHAOSIM_SIM_EVENTS_EVENT_H
#define OHAOSIM_SIM_EVENTS_EVENT_H

#include "sim/expr/formula.h"
#include "sim/model/targets.h"

/* Each `body` here may be a soft body: see FIRST_SOFT_INDEX. */

struct impulse_action {
    uint32_t body;
    dvec3 value, point;
};

struct radial_action {
    dvec3 center;
    double strength, radius;
    int falloff;
    const struct body_set *targets;
    const struct body_set *set; /* the targets, or every body */
    const bool *wholes;         /* see forces/spread.h */
};

struct set_action {
    uint32_t body;
    dvec3 position, velocity, angular_velocity;
    dquat orientation;
    int type;

    const char *path;
    struct variable value;
    /* From the path: every entry of this ledger source changes, at the rest of the path. */
    uint32_t source;
    const char *rest;
    bool of_joints;
    const struct expr *constant; /* the value, for a key that is a formula */
};

struct event {
    const char *name;
    double at;
    struct formula when;
    struct impulse_action *impulse;
    struct radial_action *radial_impulse;
    struct set_action *set;
    const char *enable, *disable, *pin, *unpin;

    /* Derived from the keys above. */
    const char *kind;           /* the name of the key that says what it does */
    int64_t tick;               /* of `at` */
    uint32_t place;             /* in the scene */
    uint32_t body, source, ray; /* that it switches or pins; the others are NO_INDEX */
};

extern const struct key_table event_table;

/* The name or the path of what it acts on; NULL for a radial impulse. */
const char *event_subject(const struct event *event, const struct model *model);

/* Follows the action's path, and checks its value. It changes nothing in the model. */
bool set_action_find_key(struct set_action *set, struct setup *setup);

/* Fills model->timed_events and model->conditional_events. False when memory ran out. */
bool events_order(struct model *model);

/* Where a dotted path leads in an entry: a number or a vector, perhaps inside a part of the entry.
 */
struct setting {
    const struct key *part;        /* NULL for a key of the entry itself */
    const struct key_table *table; /* that has the key */
    const struct key *key;
    int component; /* of a vector, or ABSENT_CHOICE for all of it */
};

/* False, with the reason in `setup`, if it leads to nothing that can change during a run. */
bool setting_find(const struct key_table *table, const void *entry, const char *path,
                  struct setting *setting, struct setup *setup);

#endif
