/* The contact forces that hold a large stack at rest, in time linear in its size.
 *
 * A body that carries nothing passes its load to the contacts that it rests on, and then so does
 * each body whose burdens are all known. This is a load takedown, as for a building. It fails where
 * bodies lean on each other, as in an arch, or where one needs a counterweight that it was not
 * given. Those are left to the factorisation. */
#ifndef OHAOSIM_SIM_SOLVER_STATICS_H
#define OHAOSIM_SIM_SOLVER_STATICS_H

#include "sim/solver/island.h"

/* Whether the island is of the kind and size for it. */
bool statics_applies(const struct solver_island *island);
/* Call after a kick from rest. It replaces the contacts' forces, and returns whether they hold
 * every body. */
bool statics_find_forces(struct solver_island *island);

#endif
