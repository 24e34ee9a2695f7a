/* A coefficient of contact that is not as declared. Engines differ in how they combine two
 * materials, so that is the first cause to try. */
#ifndef OHAOSIM_SIM_AUDIT_BASE_COMBINING_H
#define OHAOSIM_SIM_AUDIT_BASE_COMBINING_H

#include "sim/audit/base/context.h"

enum coefficient { COEFFICIENT_FRICTION, COEFFICIENT_RESTITUTION };

struct contact_measurement {
    enum coefficient coefficient;
    const struct collider *colliders[2];
    struct estimate estimate;
    size_t frame;         /* the first that shows it */
    const char *evidence; /* opens the message: "Over 4 impacts" */
};

/* Raises `contact-mismatch`, with its first four figures, and names the rules of combining that
 * would give the measured number. Returns it as audit_context_raise does. */
struct finding *combining_raise_mismatch(struct audit_context *context,
                                         const struct contact_measurement *measurement);

#endif
