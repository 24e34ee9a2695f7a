/* The separation of two cores from a guess of its normal, such as the last step's. The features
 * that face each other along the guess are solved exactly, and accepted only if no others can be
 * nearer. So a guess changes the cost, and not the answer. Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_NEAREST_FEATURES_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_NEAREST_FEATURES_H

#include "sim/geometry/narrow/support.h"

/* Tries a flat face of either core against the other's support point. The point of the separation
 * is on a's core, and its gap is that of the whole shapes. */
bool faces_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                      const struct support_feature *of_b, struct separation *separation);

/* The same for their two edges, which must be straight. The separation comes with the guess as its
 * normal. */
bool edges_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                      const struct support_feature *of_b, struct separation *separation);

/* The same for a ball or a capsule, and all three edges of a triangle. */
bool triangle_edges_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                               struct separation *separation);

#endif
