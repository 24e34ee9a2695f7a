/* The model: everything about a scene that does not change while it runs.
 *
 * The loader fills it through the key tables and calls model_finish. From then on it is constant,
 * and any number of worlds may share it. Its arena owns all that it points to. */
#ifndef OHAOSIM_SIM_MODEL_MODEL_H
#define OHAOSIM_SIM_MODEL_MODEL_H

#include "sim/base/names.h"
#include "sim/keys/finding.h"
#include "sim/keys/settings.h"
#include "sim/model/body.h"
#include "sim/model/colliders.h"
#include "sim/model/fault_hooks.h"
#include "sim/model/layers.h"
#include "sim/model/soft_body.h"

/* Ledger columns that every run has. The scene's own sources follow them. */
enum builtin_source {
    SOURCE_GRAVITY,
    SOURCE_DAMPING,
    SOURCE_LOCKS,
    SOURCE_SPEED_LIMIT,
    SOURCE_CONTACT,
    SOURCE_FRICTION,
    SOURCE_EVENTS,
    SOURCE_SLEEP,
    BUILTIN_SOURCE_COUNT
};

struct joint_index {
    uint32_t *first, *joints; /* by body, and one more: the joints that it is an end of */
    bool any_balanced, any_motor, any_actuator, any_effort;
    bool may_drive; /* a joint has a drive, or an event could give it one that keeps state */
};

static inline uint32_t joint_count_of(const struct joint_index *index, uint32_t body)
{
    return index->first[body + 1] - index->first[body];
}

enum model_change {
    CHANGES_MASS = 1,
    CHANGES_SURFACE = 2,
    CHANGES_DAMPING = 4,
    CHANGES_LAYERS = 8,
    CHANGES_SENSES = 16, /* the poses of sensors and rays */
};

#define SHARED_NAME (NO_INDEX - 1)
/* In place of a body: `it`. */
#define INDEX_OF_IT (NO_INDEX - 1)

struct model {
    struct arena arena;

    /* The scene's entries, in the scene's order. */
    struct settings settings;
    struct material_library materials;
    struct list bodies, soft_bodies;
    struct list placements, forces, joints, events, metrics, expectations;
    struct list sensors, rays;
    struct list tables, definitions, states; /* see expr/control.h */
    struct tuples no_collide;
    struct stop_rule *stop_when;
    struct diagnostics_settings diagnostics;

    struct name_index body_names;
    struct name_index soft_names;  /* into `soft_bodies`; their particles are in `body_names` */
    struct name_index joint_names; /* to an index, or SHARED_NAME */
    struct name_index tag_names, set_names; /* into `tagged` and `sets`; see targets.h */
    struct name_index sensor_names, ray_names;
    struct name_index table_names, definition_names, state_names, metric_names;
    uint32_t *metric_order;    /* the indices of the metrics, each after those that it uses */
    uint32_t long_definitions; /* see expr/definitions.c */
    unsigned state_reads;      /* the expr_reads of all the states' rates */
    struct list tagged, sets;
    struct glob_index *labels;     /* the names and tags; NULL until the first glob */
    struct name_index folded_tags; /* each tag in lower case, to the first that is spelt so */
    const char *tag_twins[2];      /* the first two tags that differ only by case, or NULL */
    struct layers layers;
    struct name_index aggregates;   /* by their text: their slots in an aggregate_cache */
    struct name_index source_names; /* into `sources` */
    struct list sources;            /* the name of each ledger column */
    struct note notes[FINDING_COUNT];
    uint32_t particle_count;  /* of the soft bodies that have been read */
    bool watches_contacts;    /* something reads or records each touch */
    bool sums_contact_forces; /* an expression may read them */
    bool logs_impacts;        /* a measurement looks inside the tick */

    /* What events change of the model itself, each world in its own copy: see events/own_model.h.
     */
    unsigned changes;             /* enum model_change */
    const struct model *original; /* of such a copy; otherwise NULL */

    /* A program drives its worlds through world/edit.h. They then have the source `external`, and
     * do not stop at the scene's duration. */
    bool interactive;
    uint32_t external_source, external_entry; /* in `sources`, and in `acting` */

    /* From model_finish_bodies. */
    uint32_t rigid_count, body_count; /* the particles lie between the two */
    uint32_t *owners;                 /* by particle: its soft body */
    uint32_t pin_source;              /* if there are soft bodies */
    struct dynamics *dynamics;
    bool caps_speeds;

    /* From model_finish: the forces, the built-in ones too, in the order of summation. */
    struct list acting;
    struct colliders colliders;
    struct joint_index joint_index;
    bool any_ballast;
    struct fault_hooks fault_hooks;
    struct list timed_events, conditional_events; /* the first by time */
};

/* False when memory ran out, as for every function here that has no `setup`. */
bool model_init(struct model *model);

/* For the hooks of key tables to work on the model as it now stands. */
struct setup model_setup(struct model *model);
/* The same as a pointer, which lasts until the end of the caller's block. */
#define MODEL_SETUP(model) ((struct setup[]){model_setup(model)})

/* Names that no body or param may take. */
extern const char *const reserved_names[]; /* ends at NULL */
bool name_is_reserved(const char *name);

/* Gives a body that is about to be appended its index, name and tags. */
bool model_add_body(struct setup *setup, struct body *body);

/* Refuses a name for a new body or soft body that is reserved or taken. */
bool model_check_name(struct setup *setup, const char *name);

/* A body, or a particle as "sheet[12]". On false, setup_fail has said why there is none. */
bool model_find_body(struct setup *setup, const char *name, uint32_t *body);
/* A body, or a soft body as its first particle. */
bool model_find_whole_body(struct setup *setup, const char *name, uint32_t *body);

/* The ledger column of this name, which is added if it is new. `key` is where the name stood. */
bool model_add_source(struct setup *setup, const char *key, const char *name, uint32_t *source);

/* Before its expressions are compiled, so that they can name the source. */
bool model_make_interactive(struct setup *setup);

bool model_finish_bodies(struct model *model);
void model_free(struct model *model);

/* A copy of a finished model, into which more expressions can be compiled while worlds share the
 * original. It owns only what they add. Free it with model_free, before the original. */
struct model model_overlay(const struct model *model);

static inline const struct body *model_body(const struct model *model, uint32_t index)
{
    return model->bodies.items[index];
}

static inline const struct soft_body *model_soft(const struct model *model, uint32_t index)
{
    return model->soft_bodies.items[index];
}

/* NULL for a rigid body, and for NO_INDEX. */
static inline const struct soft_body *model_owner(const struct model *model, uint32_t body)
{
    return body >= model->rigid_count && body < model->body_count
               ? model_soft(model, model->owners[body - model->rigid_count])
               : NULL;
}

/* The body itself, or for a particle the keys of its soft body. */
static inline const struct body *model_whole_body(const struct model *model, uint32_t body)
{
    const struct soft_body *owner = model_owner(model, body);
    return owner ? &owner->body : model_body(model, body);
}

/* Where a soft body may stand in place of a body, this is added to its index. */
#define FIRST_SOFT_INDEX (UINT32_C(1) << 31)

static inline bool index_is_soft(uint32_t index)
{
    return index >= FIRST_SOFT_INDEX && index < SHARED_NAME;
}

/* Such an index for the soft body of this name, or NO_INDEX. */
static inline uint32_t model_find_soft(const struct model *model, const char *name, size_t length)
{
    uint32_t index = names_find_span(&model->soft_names, name, length);
    return index == NO_INDEX ? NO_INDEX : FIRST_SOFT_INDEX + index;
}

/* The same for a particle's soft body. Any other body is its own whole. */
static inline uint32_t model_whole(const struct model *model, uint32_t body)
{
    const struct soft_body *soft = model_owner(model, body);
    return soft ? FIRST_SOFT_INDEX + soft->index : body;
}

/* The body itself, or a soft body's first particle. */
static inline uint32_t model_first_body(const struct model *model, uint32_t index)
{
    return index_is_soft(index) ? model_soft(model, index - FIRST_SOFT_INDEX)->first : index;
}

/* How many bodies the index stands for, from that one on. */
static inline uint32_t model_count_bodies(const struct model *model, uint32_t index)
{
    return index_is_soft(index) ? model_soft(model, index - FIRST_SOFT_INDEX)->count : 1;
}

static inline const char *model_name(const struct model *model, uint32_t index)
{
    if (index == INDEX_OF_IT)
        return "it";
    return index_is_soft(index) ? model_soft(model, index - FIRST_SOFT_INDEX)->body.name
                                : model_body(model, index)->name;
}

static inline const char *model_source_name(const struct model *model, uint32_t source)
{
    return model->sources.items[source];
}

static inline bool model_is_external(const struct model *model, size_t entry)
{
    return model->interactive && entry == model->external_entry;
}

/* Whether a quirk alters the copy of the bodies that is recorded, and that forces see. */
static inline bool model_reads_back(const struct model *model)
{
    return model->fault_hooks.read_back != NULL;
}

#endif
