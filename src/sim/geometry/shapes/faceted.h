/* The shapes that arrays describe. Each keeps its arrays as they were given, so that a resolved
 * scene goes through the same steps to the same bits. The arrays belong to the model's arena. */
#ifndef OHAOSIM_SIM_GEOMETRY_SHAPES_FACETED_H
#define OHAOSIM_SIM_GEOMETRY_SHAPES_FACETED_H

#include "sim/geometry/shapes/shape.h"
#include "sim/keys/formula.h"

extern const struct shape_type hull_shape, mesh_shape, heightfield_shape, polygon_shape;

#define SCALE_KEY(owner)                                                                           \
    KEY(KEY_VALUE, owner, scale),                                                                  \
        .fallback = 1, .help = "One factor, or one for each axis; a negative one mirrors"

/* The three factors of a `scale`, none of which may be zero. */
bool scale_factors(struct setup *setup, struct variable scale, dvec3 *factors);

#endif
