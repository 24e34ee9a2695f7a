/* The rows of a contact: one that only pushes for each point, a round cone of friction about it,
 * and a ball of rolling friction for each patch. */
#ifndef OHAOSIM_SIM_CONSTRAINTS_CONTACT_ROWS_H
#define OHAOSIM_SIM_CONSTRAINTS_CONTACT_ROWS_H

#include "sim/collision/contact.h"
#include "sim/constraints/system.h"

/* What is asked of one point. */
struct point_terms {
    bool wanted;
    dvec3 normal, arm; /* along which, and where, its impulse acts */
    double bias;       /* m/s, added to the speed at which it opens */
    dvec3 slip_bias;
};

struct row_terms {
    double seconds;         /* for which the patch's forces act, as a first guess and as a result */
    struct spatial from[2]; /* the velocities that tell whether a fresh point slides, */
    double min_slip;        /* by being faster than this */
    dvec3 *impulse;         /* that the impulses are added to, or NULL */
};

/* The system's ends must be the contact's. The results are kept in the patch. */
void contact_add_rows(struct system *system, const struct contact *contact,
                      struct contact_manifold *manifold, const struct point_terms *points,
                      const struct row_terms *terms);

#endif
