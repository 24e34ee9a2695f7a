/* Which pairs stay in contact, as against those that only bounce. A contact lasts from the tick in
 * which it first bears a force until its bodies part. So a ball that ends a tick within a hair of
 * the floor, just before or after a bounce, does not touch it a second time. */
#ifndef OHAOSIM_SIM_MEASURE_LASTING_CONTACTS_H
#define OHAOSIM_SIM_MEASURE_LASTING_CONTACTS_H

#include "sim/dynamics/stepper.h"

struct pair_set {
    ARRAY_OF(uint64_t) keys; /* each a body_pair_key, ascending */
};

bool pair_set_has(const struct pair_set *set, uint64_t key);
/* These leave a failure set in the arena. */
void pair_set_put(struct pair_set *set, struct arena *arena, uint64_t key, bool is_in);
void pair_set_copy(struct pair_set *to, struct arena *arena, const struct pair_set *from);

/* Zeroed, it is empty. Only `at_end` matters to a later tick. */
struct lasting_contacts {
    struct pair_set at_start, at_end; /* of the last tick */
    struct pair_set earlier;          /* at the end of the tick before */
    struct pair_set struck, stopped;  /* by an impact; and by one from which it did not rebound */
};

/* After each tick, for the pairs with a body that is `wanted`. True if the tick started with other
 * pairs than the one before had ended with. */
bool lasting_contacts_update(struct lasting_contacts *contacts, struct stepper *stepper,
                             const bool *wanted);

#endif
