/* Keeping a few frames of a run, for its baseline. */
#ifndef OHAOSIM_IO_REGRESSION_SAMPLER_H
#define OHAOSIM_IO_REGRESSION_SAMPLER_H

#include "io/regression/trajectory.h"
#include "io/scene/scene.h"
#include "sim/world/world.h"

struct sampler {
    struct trajectory frames; /* free its recording's arena; the names are the scene's */
    uint32_t *bodies;         /* by track */
    const struct trajectory *pattern;
    int64_t stride; /* ticks */
};

/* It keeps the ticks that the pattern has, or without one about twenty, evenly spaced; and the
 * last. Each of the two is false when memory ran out. */
bool sampler_begin(struct sampler *sampler, const struct scene *scene,
                   const struct trajectory *pattern);
/* At tick 0, and after every tick. */
bool sampler_observe(struct sampler *sampler, const struct world *world);

#endif
