/* Removing overlaps, and the gaps of joints, by moving the bodies, since an impulse that did it
 * would leave them flying apart. The move is the least that does, weighed by mass, so it keeps the
 * centre of mass.
 *
 * A crowd's contacts are soft, and overlap under any load. There only what the scene or an event
 * put inside each other is eased, and only for a while: after that it is wedged, and is pushed. */
#ifndef OHAOSIM_SIM_SOLVE_OVERLAP_H
#define OHAOSIM_SIM_SOLVE_OVERLAP_H

#include "sim/world.h"

/* The share of a contact's size that a crowd's soft rows push out with no speed to speak of. */
#define SHALLOW 1e-3

/* Moves bodies a little in each step, and changes no momentum. True if it did. */
bool overlaps_ease(struct world *world);
/* Once the contacts of the moved bodies are found again: the overlaps that this made are eased
 * next. */
void overlaps_pass_on(struct world *world);

/* For a crowd's contact, whose rows then hold it at the depth that it has. */
static inline bool overlap_is_eased(const struct world *world, const struct contact *contact)
{
    return world->constraints.crowd.easing > 0 && contact->born_deep &&
           contact->sunk < -SHALLOW * contact->size;
}

#endif
