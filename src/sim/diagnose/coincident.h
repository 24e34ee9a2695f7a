/* Bodies that start at one point, as when a repeated entry has no `position`. Each touches every
 * other, so their contacts would grow as the square of their number. */
#ifndef OHAOSIM_SIM_DIAGNOSE_COINCIDENT_H
#define OHAOSIM_SIM_DIAGNOSE_COINCIDENT_H

#include "sim/keys/keys.h"

struct body;

/* Of a finished model. On false, setup_fail has said why and `copy` is one of the bodies or soft
 * bodies; or memory ran out, and it is NULL. */
bool coincident_check(struct setup *setup, const struct body **copy);

#endif
