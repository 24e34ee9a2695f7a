/* The part of space to which a field is confined. */
#ifndef OHAOSIM_SIM_FORCES_REGION_H
#define OHAOSIM_SIM_FORCES_REGION_H

#include "sim/forces/force.h"
#include "sim/geometry/fluid/pool.h"

struct region {
    const struct region_type *type;
    dvec3 position;
    dquat orientation;
    uint32_t body; /* that it rides on, or NO_INDEX */
    double radius;
    dvec3 size, half_extents;
    dquat rotation; /* the orientation, normalised */
    bool flat;      /* in a 2D world, where a box has no front or back */
};

extern const struct key_family region_family;

/* The boundary counts as inside. */
bool region_contains(const struct region *region, const struct force_view *view, dvec3 point);

/* Clips a pool to the region, by adding up to six bounds. */
void region_confine(const struct region *region, const struct force_view *view,
                    struct fluid_pool *pool);

#endif
