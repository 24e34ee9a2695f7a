/* Which runs a sweep has: the scene's `sweep` block, and the command line's changes to it.
 *
 * Run i is replicate i % replicates of point i / replicates. Each row of a table has the whole grid
 * of the other keys. The scene owns a plan's memory. Once read, a plan is constant, and any number
 * of threads may share it. */
#ifndef OHAOSIM_IO_SWEEP_PLAN_H
#define OHAOSIM_IO_SWEEP_PLAN_H

#include "io/scene/sweep_settings.h"
#include "io/sweep/variation.h"

#define LIMIT_RUNS 1000000000

struct sweep_plan {
    struct sweep_settings settings;

    struct variation *variations; /* in the order of their keys */
    size_t variation_count;
    size_t *order;      /* their indices, each after those that its values depend on */
    int64_t table_rows; /* 0 if no variation is a column */
    int64_t runs;

    const struct scene *scene; /* as it is before anything is varied */
    struct node *tree;         /* the scene's, without its `sweep` */
    const char *text;          /* the scene as JSON, with the `sweep` that is in force */
    bool seed_is_fixed;        /* no varied key can change world.seed */
};

/* A key that the request sets is no longer varied. Each of `varied` is KEY=VALUES, and adds a key
 * or replaces its values. False after problems. */
bool plan_read(struct sweep_plan *plan, struct scene *scene, struct scene_request request,
               struct list varied);

/* One pick for each variation. */
void plan_pick(const struct sweep_plan *plan, int64_t run, struct pick *picks);
/* The scene with those values, and a seed that many higher. It works out the dependent picks.
 * NULL after problems. */
struct scene *plan_load(const struct sweep_plan *plan, struct pick *picks, int64_t replicate,
                        struct problems *problems);
/* Given picks that load: whether the scene then reads the whole of this variation's value. */
bool plan_reads(const struct sweep_plan *plan, const struct pick *picks, size_t variation);

#endif
