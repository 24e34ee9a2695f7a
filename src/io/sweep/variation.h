/* One key of a sweep, and the values that it takes.
 *
 * The scene's inputs own the memory. A function that returns false or NULL has reported a problem.
 */
#ifndef OHAOSIM_IO_SWEEP_VARIATION_H
#define OHAOSIM_IO_SWEEP_VARIATION_H

#include "io/scene/loader.h"
#include "io/sweep/address.h"

enum distribution { DISTRIBUTION_LIST, DISTRIBUTION_LINEAR, DISTRIBUTION_LOG, DISTRIBUTION_NORMAL };

struct variation {
    struct node *key, *values;
    struct address address;
    enum distribution distribution;
    int64_t count;  /* of values; 0 if they are continuous */
    double ends[2]; /* or the mean and the standard deviation */
    size_t width;   /* 1 for numbers, 3 for vectors, 0 for anything else */
    dvec3 *listed;  /* a list's numbers or vectors */
    /* By item of a list: with each file as its path; and NULL, or why one could not be read. */
    const struct node **labels;
    const struct problem **read_errors;
    bool is_column;    /* of the plan's table, so it goes in step with the others */
    bool is_dependent; /* its numbers are worked out for each run, from other varied keys */
};

/* One of its values. */
struct pick {
    dvec3 numbers;
    const struct node *node; /* of a list, as it is written */
    int64_t index;           /* among the values, if they are counted */
    double share;            /* or else of their distribution */
};

/* A loader for values, which sees the params of a scene that is loaded. Free its scratch. */
bool variation_loader(struct loader *loader, struct scene *scene);
/* Fills in the rest from the key and the values. */
bool variation_read(struct loader *loader, struct variation *variation);

struct pick variation_at(const struct variation *variation, int64_t index);
/* The value that this share of them, from 0 to 1, come before. */
struct pick variation_quantile(const struct variation *variation, double share);

/* Works the pick's numbers out afresh, from the loader's params. */
bool variation_evaluate(struct loader *loader, const struct variation *variation,
                        struct pick *pick);

/* A copy of a tree that may be loaded. It leaves a failure set in the arena. */
struct node *tree_copy(struct arena *arena, const struct node *node);
/* The value that goes into a scene. */
struct node *pick_node(struct inputs *inputs, const struct variation *variation, struct pick pick);
/* The scene with the key set to that. */
struct node *variation_assign(struct inputs *inputs, struct node *scene,
                              const struct variation *variation, struct pick pick);

/* As --set takes it. */
void text_add_numbers(struct text *text, const double *numbers, size_t width);

#endif
