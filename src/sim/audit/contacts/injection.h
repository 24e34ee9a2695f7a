/* `energy-injection`: what is said of a gain in energy, given what else the audit has found. */
#ifndef OHAOSIM_SIM_AUDIT_CONTACTS_INJECTION_H
#define OHAOSIM_SIM_AUDIT_CONTACTS_INJECTION_H

#include "sim/audit/contacts/survey.h"

struct energy_gain {
    double gain, scale; /* J: the least that was gained, and the energy that it is a share of */
    size_t from, frame;
};

static inline double energy_gain_share(const struct energy_gain *gain)
{
    return gain->gain > 0 ? gain->gain / gain->scale : 0;
}

/* Both arrays are by rigid body: the body that stands for its group, and there the group's gain.
 * False when memory ran out. */
bool injection_report(struct audit_context *context, const uint32_t *roots,
                      const struct energy_gain *gains);

#endif
