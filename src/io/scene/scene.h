/* Loading a scene: from a YAML or JSON file to a model that is ready to run. */
#ifndef OHAOSIM_IO_SCENE_SCENE_H
#define OHAOSIM_IO_SCENE_SCENE_H

#include "io/base/node.h"
#include "io/scene/output.h"
#include "io/scene/tolerance.h"
#include "sim/expr/expr.h"
#include "sim/model/model.h"

enum { SCENE_VERSION = 1 };

struct param {
    const struct node *key, *node;
    enum { PARAM_UNREAD, PARAM_OPEN, PARAM_KNOWN, PARAM_BROKEN } progress;
    struct variable value;
};

/* Writes the last frame of a run file as the list that `initial_state` takes, or reports a problem.
 * The loader is handed one, so that it does not itself depend on HDF5. */
typedef void last_frame_reader(const char *path, struct json *json, struct problems *problems);

struct scene {
    struct model model;
    struct output_settings output;
    struct tolerance baseline;

    int64_t version;
    const char *schema, *description;
    struct list params, presets;
    uint64_t quirks;

    struct inputs inputs;
    struct node *tree; /* with includes merged, overrides applied and files inlined */
    last_frame_reader *read_last_frame; /* the request's */
};

extern const struct key_table scene_table;

struct scene_request {
    const char *path; /* "-" for standard input; only a name for messages if there is text */
    const char *text; /* YAML or JSON in UTF-8, in place of a file; or NULL */
    const char *const *assignments; /* KEY=VALUE */
    size_t assignment_count;
    const char *folder; /* that paths in the text are relative to; NULL for the working directory */
    bool is_stored;     /* it comes from a result and has run, so review.c's checks are skipped */
    bool is_interactive;                /* see struct model */
    last_frame_reader *read_last_frame; /* with NULL, `initial_state: FILE` is refused */

    /* In place of the path, text and assignments: gives a tree that the scene may change, or NULL
     * after a problem. */
    struct node *(*make_tree)(struct inputs *inputs, const void *context);
    const void *context;
};

/* NULL after problems. The scene keeps no pointer into the request. Any number of threads may load
 * scenes at once, in any locale. */
struct scene *scene_load(struct scene_request request, struct problems *problems);
void scene_free(struct scene *scene);

/* For an expression about its runs, which may use its params. Compiling adds to the model, which
 * is the scene's own or an overlay of it. */
struct expr_scope scene_scope(const struct scene *scene, struct model *model);

/* The scene with every default, preset and repeat spelt out. It runs to the same bits. */
void scene_write_resolved(struct json *json, const char *key, const struct scene *scene);

/* Gives the keys of each body's mass properties and surface the values that follow from its shapes
 * and materials, so that a reader of the resolved scene need not work them out. */
void scene_spell_out_bodies(struct scene *scene);

/* Whether it leaves its length to the default. */
bool scene_is_open_ended(const struct scene *scene);

/* The JSON Schema of scenes. */
void scene_write_schema(struct json *json);

#endif
