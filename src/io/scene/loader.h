/* The state of reading a tree into a model, shared by the files that do it:
 *
 *     scene.c      the sections, in order         decode.c   entries, through their key tables
 *     expand.c     lists, `repeat` and `table`    values.c   numbers, vectors and orientations
 *     variables.c  params and counters            formulas.c what is evaluated during the run
 *     arrays.c     points, tuples and grids       files.c    the same from files
 *     names.c      names, and {EXPR} in them      review.c   checks that need the whole scene
 *     events.c     the short forms of an event    lookup_tables.c  the files of `tables`
 *
 * A function that returns bool or a pointer has reported a problem when it gives false or NULL. */
#ifndef OHAOSIM_IO_SCENE_LOADER_H
#define OHAOSIM_IO_SCENE_LOADER_H

#include "io/base/units.h"
#include "io/scene/scene.h"
#include "sim/expr/expr.h"

/* The keys and indices from the top of the scene to a value. It names the value in messages, and
 * seeds its random draws. */
struct key_path {
    const struct key_path *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;
    uint64_t identity; /* of an item, which does not depend on its neighbours */
};

/* A repeat's counter, or a table's row. */
struct local {
    const struct local *outer;
    const char *name;
    double value;
    const struct node *row;
};

/* Of a table's column whose header gives one. */
struct column_unit {
    const struct node *name;
    struct dimension dimension;
};

struct loader {
    struct scene *scene;
    struct model *model;
    struct inputs *inputs;
    struct problems *problems;
    struct arena scratch; /* for expressions that are evaluated at once */
    struct memo memo;     /* in the model's arena */

    const struct local *locals;
    struct list column_units;
    struct name_index param_names;
    unsigned param_depth;
    bool flat; /* the world is 2D */
    bool seeded;
    uint64_t seed;
    uint64_t size;             /* of the scene so far, in nodes */
    size_t copies_after_error; /* made since the first problem */
    double particles;          /* counted so far */
    double *census;            /* see struct setup */
    bool stopped;              /* the scene is too large to read on */

    const struct node *overrides;
    bool *overrides_used;
    /* Those whose paths have the same second word, which starts an entry's name, are chained. */
    struct name_index first_override;
    uint32_t *next_override;

    /* Formulas may name any body or source, so they are compiled when all are known. */
    struct list formulas, links;
    bool reads_expectations, reads_measurements;
    bool has_targets;                 /* the event that is being read, so `it` is a body */
    const struct definition *awaited; /* by the formula that last failed to compile */

    bool is_stored; /* in a result: it has run already, so review.c's checks are skipped */
    bool is_interactive;
    struct list reviews;
    struct arena review_arena;
};

struct key_path_text {
    char text[200];
};

static inline bool loader_has_stopped(const struct loader *loader)
{
    return loader->stopped || problems_are_final(loader->problems);
}

static inline struct key_path key_path_to(const struct key_path *parent, const char *key)
{
    return (struct key_path){.parent = parent, .key = key};
}

static inline struct key_path key_path_to_item(const struct key_path *parent, size_t index)
{
    return (struct key_path){.parent = parent, .index = index, .identity = index};
}

/* Such as forces[0].region */
struct key_path_text key_path_describe(const struct key_path *key_path);
uint64_t key_path_stream(const struct loader *loader, const struct key_path *key_path);

bool loader_fail(struct loader *loader, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* "expected WANTED for key path, but found ..." */
bool loader_expected(struct loader *loader, const struct node *node,
                     const struct key_path *key_path, const char *wanted);

/* Reports what setup_fail has said, at its key if the mapping has that. */
bool loader_fail_setup(struct loader *loader, const struct node *node, const struct setup *setup);

/* Fails if the mapping has one of these keys, which end at a NULL, in another case. */
bool loader_check_case(struct loader *loader, const struct node *map, const char *const *keys);

/* The pointer, having reported that memory ran out if it is NULL. */
void *loader_check(struct loader *loader, void *pointer);
bool loader_append(struct loader *loader, struct list *list, struct arena *arena, void *item);
const char *loader_keep_text(struct loader *loader, const char *text);

/* decode.c */
bool decode_check_keys(struct loader *loader, const struct node *map, const struct key_table *table,
                       const struct key_path *key_path, bool typed);
bool decode_key(struct loader *loader, const struct node *map, const struct key *key, void *entry,
                const struct key_path *parent);

/* Reads an entry of the key's table or family into *entry, which is set even after a problem if
 * enough of the entry could be read. `name` is that of a KEY_NAMED entry, or NULL. */
bool decode_entry(struct loader *loader, const struct node *node, const struct key *key,
                  const struct key_path *key_path, const char *name, void **entry);

/* expand.c: appends to the list. */
bool decode_list(struct loader *loader, struct node *node, const struct key *key,
                 const struct key_path *key_path, struct list *list);

/* Checks every list of the scene against the limits, before any entry is made. */
void check_list_limits(struct loader *loader);
/* The same for the soft bodies' particles, once the world is read. */
void check_particle_limit(struct loader *loader);

/* table.c: if the entry's `table` names a file, a list with a map for each row takes its place. */
bool inline_table(struct loader *loader, const struct node *entry, struct node *node);
/* Reads the CSV file at the scalar as a list of maps. A cell that is in an unknown unit is followed
 * by that unit, so that it is no number. */
const struct node *read_table_rows(struct loader *loader, const struct node *path);
/* Refuses a column that is the whole of a value, or of a component, in a unit of another kind. */
bool check_column_units(struct loader *loader, const struct key *key, const struct node *value);

/* lookup_tables.c: the columns and rows of each file take the place of its path. The node may be
 * NULL. */
bool inline_lookup_tables(struct loader *loader, struct node *tables);

/* events.c: the event in its long form, with `targets` and `it` for a tag or a glob. */
const struct node *event_long_form(struct loader *loader, const struct node *event);

/* review.c: the second runs each entry's `review`, once the model is finished. */
bool loader_review_later(struct loader *loader, const struct key_table *table, const void *entry,
                         const struct node *map);
void loader_review(struct loader *loader);

/* initial_state.c: the node may be NULL. */
bool inline_initial_state(struct loader *loader, struct node *node);
/* The placements of every body in the result that the scalar names, as JSON. */
const struct source *read_last_frame(struct loader *loader, const struct node *node);

/* values.c */
bool read_number(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 double *number);
bool read_integer(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  int64_t *integer);
bool read_bool(struct loader *loader, const struct node *node, const struct key_path *key_path,
               bool *value);
bool read_numbers(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  double *numbers, size_t count, const char *wanted);
bool read_vector(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 dvec3 *vector);
/* In 2D, a vector along Z or one number; otherwise any vector. */
bool read_axial_vector(struct loader *loader, const struct node *node,
                       const struct key_path *key_path, dvec3 *vector);
/* In 2D, two lengths get `depth` for a third. */
bool read_lengths(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  double depth, dvec3 *lengths);
/* In 2D, fails unless the vector lies in the plane, or if `axial`, along Z. */
bool check_plane(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 bool axial, dvec3 vector);
bool read_variable(struct loader *loader, const struct node *node, const struct key_path *key_path,
                   struct variable *variable);
/* Three numbers, or the two level ones, with `up` for the third. */
bool read_level_vector(struct loader *loader, const struct node *node,
                       const struct key_path *key_path, double up, dvec3 *vector);
bool read_range(struct loader *loader, const struct node *node, const struct key_path *key_path,
                struct range *range);
bool read_inertia(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  dmat3 *inertia);
bool read_orientation(struct loader *loader, const struct node *node,
                      const struct key_path *key_path, dquat *orientation);
bool check_list_length(struct loader *loader, const struct node *node,
                       const struct key_path *key_path, size_t count, const char *wanted);
/* False, with no problem reported, unless it is within a rounding error of an integer. */
bool round_to_integer(double number, int64_t *integer);
bool has_unbalanced_brackets(const char *text);

/* The nodes that an orientation's form is made of. `vector` may point to `spare`. */
struct orientation_nodes {
    enum orientation_notation notation;
    const struct node *number, *vector;
    struct node spare, *parts[3];
};

bool split_orientation(struct loader *loader, const struct node *node,
                       const struct key_path *key_path, struct orientation_nodes *nodes);

/* names.c */
bool read_name(struct loader *loader, const struct node *node, const struct key_path *key_path,
               const char **name);
bool read_names(struct loader *loader, const struct node *node, const struct key_path *key_path,
                struct names *names);

/* arrays.c */
bool read_points(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 struct point_array *points);
bool read_tuples(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 uint32_t width, struct tuples *tuples);
bool read_indices(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  bool or_all, struct indices *indices);
/* A list, a vector or one number. */
bool read_number_list(struct loader *loader, const struct node *node,
                      const struct key_path *key_path, struct numbers *numbers);
bool read_grid(struct loader *loader, const struct node *node, const struct key_path *key_path,
               struct grid *grid);
bool read_body_pairs(struct loader *loader, const struct node *node, const struct key *key,
                     const struct key_path *key_path, struct tuples *pairs);

/* files.c: fills the field of a KEY_MESH_FILE, KEY_GRID_FILE or KEY_SOFT_FILE. */
bool read_file(struct loader *loader, struct node *node, const struct key *key,
               const struct key_path *key_path, void *field);

/* variables.c */
bool params_declare(struct loader *loader, const struct node *node);
bool params_evaluate(struct loader *loader);

/* The text in the column of this name, if some enclosing table has one and it is no number. */
const char *local_text(const struct loader *loader, const char *name, size_t length);
/* The header of that column, or NULL. */
const struct node *local_column(const struct loader *loader, const char *name);

/* Whether it is a param, or a counter or column of an enclosing entry. */
bool loader_knows_name(const struct loader *loader, const char *name);

/* Whether a value may differ between the copies of its entry: it names a counter or a column, or
 * draws a number. */
bool loader_varies(const struct loader *loader, const struct node *node);

/* Compiles text that starts `offset` bytes into a scalar. The scope's lookups are filled in. */
const struct expr *loader_compile(struct loader *loader, const struct node *node, const char *text,
                                  size_t offset, struct expr_scope scope);

/* Whether any expression in the node needs more than params and counters. */
bool loader_reads_run(struct loader *loader, const struct node *node);

/* Whether the node is null, or spells an infinity of this sign. */
bool loader_is_no_limit(const struct loader *loader, const struct node *node, int sign);

/* A finite number or vector that is known before the run. */
bool loader_evaluate(struct loader *loader, const struct node *node, const char *text,
                     size_t offset, const struct key_path *key_path, struct variable *result);

/* formulas.c */
bool read_formula(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  bool binds_it, struct formula *formula);
/* Of a KEY_FORMULA, or of a key whose `formula_offset` leads to `field`. */
bool read_key_formula(struct loader *loader, const struct node *node,
                      const struct key_path *key_path, const struct key *key, void *field);
bool read_vector_formula(struct loader *loader, const struct node *node,
                         const struct key_path *key_path, const struct key *key,
                         struct vector_formula *formula);
bool read_orientation_formula(struct loader *loader, const struct node *node,
                              const struct key_path *key_path, struct orientation_formula *formula);
bool loader_link_later(struct loader *loader, void (*link)(void *entry), void *entry);
void loader_compile_formulas(struct loader *loader);

#endif
