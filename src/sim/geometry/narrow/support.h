/* The farthest parts of a convex form along a direction.
 *
 * A form is a core with a skin of even thickness. The core of a ball is a point and that of a
 * capsule is a segment; the other forms have no skin. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_H

#include "sim/geometry/narrow/pair.h"

static inline double form_skin(const struct form *form)
{
    return form->kind <= FORM_CAPSULE ? form->radius : 0;
}

static inline double pair_skins(const struct form_pair *pair)
{
    return form_skin(pair->a->form) + form_skin(pair->b->form);
}

/* The direction may have any length. */
dvec3 core_support(const struct placed *placed, dvec3 direction);

/* How far a lies beyond b along a unit vector. The true gap is the greatest of these. */
double gap_along(const struct form_pair *pair, dvec3 normal);

/* A core's farthest point, with the edge and the face there that fall away least. */
struct summit {
    dvec3 point;
    dvec3 edge;        /* from the point to the other end; zero for a ball */
    dvec3 face_normal; /* zero for a ball or a capsule */
    uint32_t face;     /* of a polytope; the axis of a box */
};

struct summit core_summit(const struct placed *placed, dvec3 direction);

#endif
