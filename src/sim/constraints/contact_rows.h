/* The rows of a contact: a unilateral normal row and a circular friction cone for each point, and
 * three rows of rolling friction for each manifold. The rows belong to the system. */
#ifndef OHAOSIM_SIM_CONSTRAINTS_CONTACT_ROWS_H
#define OHAOSIM_SIM_CONSTRAINTS_CONTACT_ROWS_H

#include "sim/collision/contact.h"
#include "sim/constraints/system.h"

/* The linearisation of one point. */
struct point_terms {
    bool active;
    dvec3 normal, arm; /* the direction of its impulse, and where that acts */
    double bias;       /* m/s, added to its normal velocity */
    dvec3 slip_bias;
};

struct row_terms {
    double seconds;         /* converts the manifold's forces to impulses, and back */
    struct spatial from[2]; /* the velocities that decide whether a fresh point slides */
    double min_slip;        /* m/s: it slides if it is faster than this */
    dvec3 *impulse;         /* accumulates the impulses, unless it is NULL */
};

/* Call system_set_pair first. The blocks point into the manifold, to store their results there. */
void contact_add_rows(struct system *system, const struct contact *contact,
                      struct contact_manifold *manifold, const struct point_terms *points,
                      const struct row_terms *terms);

#endif
