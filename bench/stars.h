/* A scene of point masses under their own gravity, and peers that can run one.
 *
 * Such a peer's file defines the nbody_ functions, and is linked with nbody.c, which has `main`. */
#ifndef OHAOSIM_BENCH_STARS_H
#define OHAOSIM_BENCH_STARS_H

#include "sim/model/model.h"

struct star {
    dvec3 position, velocity, acceleration;
    double mass;
};

struct stars {
    struct star *items; /* by body, at the start, in the model's arena */
    size_t count;
    double G, softening, dt;
    bool by_tree;
};

/* Leaves the accelerations zero. Returns what went wrong, or NULL. */
const char *stars_read(struct model *model, struct stars *stars);

/* The RMS of |a - exact| / |exact| over a sample of the stars, with `exact` summed over all. */
double stars_force_error(const struct stars *stars);

struct nbody;

/* Fills in the accelerations, as the engine finds them. Returns what went wrong, or NULL. */
const char *nbody_create(struct stars *stars, struct nbody **nbody);
/* Second-order ticks, on one thread. Nothing else is timed. */
void nbody_step(struct nbody *nbody, int64_t ticks);
void nbody_free(struct nbody *nbody);

#endif
