/* The restitution of one impact: the ratio of the speeds along the normal, at the point of contact,
 * each extrapolated to the impact from the path on its own side. */
#ifndef OHAOSIM_SIM_AUDIT_CONTACTS_IMPACTS_H
#define OHAOSIM_SIM_AUDIT_CONTACTS_IMPACTS_H

#include "sim/audit/contacts/survey.h"

struct impact {
    const struct meeting *meeting; /* at the last frame before it */
    size_t last_frame;             /* the first after it */
    double speed;                  /* m/s, of approach */
    struct estimate restitution;
};

/* Whether the pair, which has been apart, may touch before the next frame. */
bool impact_is_due(const struct survey *survey, const struct meeting *meeting);
/* For the first such meeting. False if the recording does not show the impact cleanly. */
bool impact_measure(const struct survey *survey, const struct meeting *meeting,
                    struct impact *impact);

#endif
