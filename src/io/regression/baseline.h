/* A baseline: what a scene did, as JSON that reads well in a review. docs/regression.md gives the
 * format. A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_REGRESSION_BASELINE_H
#define OHAOSIM_IO_REGRESSION_BASELINE_H

#include "io/base/node.h"
#include "io/regression/comparison.h"
#include "sim/world/world.h"

#define BASELINE_FORMAT "ohaosim-baseline"
enum { BASELINE_VERSION = 1 };

struct baseline {
    struct inputs inputs; /* owns the nodes and the text */
    struct trajectory frames;
    const char *version, *state_hash;
    const struct node *findings; /* a list of codes */
    const struct node *metrics;  /* a mapping to numbers, and to lists of them */
};

/* Of a finished world. It makes the folders that the path needs. */
bool baseline_write(const char *path, const struct world *world, const struct trajectory *frames,
                    struct problems *problems);

/* Fills a zeroed baseline. Free it whatever this returns. */
bool baseline_read(struct baseline *baseline, const char *path, struct problems *problems);
void baseline_free(struct baseline *baseline);
/* One of its numbers. Null, which stands for any that is not finite, is infinite. */
double baseline_number(const struct node *node);

/* Adds a failure for each way in which a finished world and its frames depart from the baseline. */
void baseline_check(const struct baseline *baseline, const struct world *world,
                    const struct trajectory *frames, struct tolerance tolerance,
                    struct failures *failures);

#endif
