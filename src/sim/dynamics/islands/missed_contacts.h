/* Islands are formed from where their bodies are expected to go, and a blow can send one elsewhere.
 * So before their results are taken, the paths that they found are checked against everything else.
 */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_MISSED_CONTACTS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_MISSED_CONTACTS_H

#include <stdbool.h>

struct stepper;

/* Links each contact that should have been solved and was not, and discards the results of the
 * islands that it touches. Returns whether there was any. The islands are left up to date. */
bool contacts_link_missed(struct stepper *stepper);

#endif
