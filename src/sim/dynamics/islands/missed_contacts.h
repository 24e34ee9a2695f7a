/* Islands are formed from their bodies' expected displacements, and an impact can send a body
 * elsewhere. So before the islands' results are accepted, their actual paths are checked against
 * all other bodies. All memory is the stepper's. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_MISSED_CONTACTS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_MISSED_CONTACTS_H

#include <stdbool.h>

struct stepper;

/* Links each contact that should have been solved and was not, and discards the results of the
 * islands that it touches. Returns whether there was any. The islands are left up to date. */
bool contacts_link_missed(struct stepper *stepper);

#endif
