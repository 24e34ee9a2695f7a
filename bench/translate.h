/* From a model to what a peer is given, and from its motions back. */
#ifndef OHAOSIM_BENCH_TRANSLATE_H
#define OHAOSIM_BENCH_TRANSLATE_H

#include "peer.h"
#include "sim/model/model.h"

/* As in struct peer_scene. */
struct translation {
    int substeps;
    const char *mjcf;
};

/* The name of something in the model that a peer would not be given or judged on, or NULL. */
const char *translate_obstacle(const struct model *model, struct translation how);

/* For a model with no obstacle, in whose arena the arrays are put. False when memory ran out. */
bool translate_model(struct model *model, struct translation how, struct peer_scene *scene);

struct placement translate_motion(const struct model *model, uint32_t body,
                                  const struct peer_motion *motion);

#endif
