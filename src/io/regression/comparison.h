/* Comparing two trajectories: bodies of the same name, in frames of the same time. */
#ifndef OHAOSIM_IO_REGRESSION_COMPARISON_H
#define OHAOSIM_IO_REGRESSION_COMPARISON_H

#include "io/regression/failures.h"
#include "io/regression/trajectory.h"
#include "io/scene/tolerance.h"

/* How far apart one quantity of one body is: a distance, or for orientations an angle. */
struct gap {
    double size; /* infinite if only one side has a finite value */
    enum quantity quantity;
    size_t frame[2], track[2];
};

struct comparison {
    const struct trajectory *sides[2];
    struct tolerance tolerances[QUANTITY_COUNT];

    size_t frame_count, body_count; /* that both have */
    bool end_together;
    bool compared[QUANTITY_COUNT], exceeded[QUANTITY_COUNT];
    struct gap largest[QUANTITY_COUNT]; /* tolerated or not */
    bool parted;
    struct gap first; /* the largest of the first quantity to part, in the first such frame */
};

/* Fills in the second part. Adds a failure for the first parting, then for bodies that one side
 * lacks, and for frames that cannot be matched. */
void comparison_run(struct comparison *comparison, struct failures *failures);

/* Whether no quantity has a tolerance. */
bool comparison_is_exact(const struct comparison *comparison);

/* Its time, body, quantity and size. */
struct failure comparison_locate(const struct comparison *comparison, struct gap gap);

struct tick_text {
    char text[64];
};

/* Such as "tick 120 (t = 0.5 s)". */
struct tick_text describe_tick(int64_t tick, double time);

#endif
