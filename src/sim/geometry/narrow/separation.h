/* The distance or penetration depth of any two convex geometries. Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SEPARATION_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SEPARATION_H

#include "sim/geometry/narrow/pair.h"

/* False if the gap is more than the margin. A face that is as good as any direction gives its own
 * normal, b's before a's. */
bool separation_find(const struct geometry_pair *pair, struct separation *separation);

#endif
