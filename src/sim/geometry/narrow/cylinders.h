/* The separation of two cylinders, with no search. Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_CYLINDERS_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_CYLINDERS_H

#include "sim/geometry/narrow/pair.h"

/* A gap that is beyond the margin may be only a lower bound. Fails for a deep overlap, and for a
 * few poses in which two rims nearly share a tangent. */
bool cylinders_separation(const struct geometry_pair *pair, struct separation *separation);

#endif
