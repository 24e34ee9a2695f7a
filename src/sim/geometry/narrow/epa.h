/* The penetration depth of two cores, by the expanding polytope algorithm (van den Bergen, 2001): a
 * polytope inside the Minkowski difference grows until its face nearest the origin is on the
 * boundary. It lives on the stack. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_EPA_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_EPA_H

#include "sim/geometry/narrow/gjk.h"

/* From the simplex that gjk() left. If the polytope fills up first, the depth still separates the
 * cores, but may not be the minimum. */
struct separation epa(const struct geometry_pair *pair, struct gjk_simplex *simplex);

#endif
