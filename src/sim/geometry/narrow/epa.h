/* The least depth of two cores that overlap, by the expanding polytope algorithm (van den Bergen,
 * 2001): a hull of differences grows about the origin until its nearest face can go no farther. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_EPA_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_EPA_H

#include "sim/geometry/narrow/gjk.h"

/* From the simplex that gjk() left. Should the hull fill up first, the depth is still one that
 * parts the cores, but may not be the least. */
struct separation epa(const struct geometry_pair *pair, struct simplex *simplex);

#endif
