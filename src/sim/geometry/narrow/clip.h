/* Clips the features of two geometries along a contact normal, to find the points of the manifold.
 * Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_CLIP_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_CLIP_H

#include "sim/geometry/narrow/reduction.h"
#include "sim/geometry/narrow/support_face.h"

/* Adds the corners of the overlap of two support faces, projected along the normal, each with its
 * own gap. One of them must be a face that is nearly perpendicular to the normal. */
void clip_faces(const struct support_face *a, const struct support_face *b,
                struct candidates *candidates);

/* Adds only those corners of a that lie over the face b. */
void clip_corners(const struct support_face *a, const struct support_face *b,
                  struct candidates *candidates);

/* Adds the ends of the overlap of two segments, if they are aligned with each other and nearly
 * perpendicular to the normal. */
void clip_segments(const struct rounded_segment *a, const struct rounded_segment *b,
                   struct candidates *candidates);

/* Adds the nearest point, unless one as near is there, and reduces them all. */
int manifold_finish(struct candidates *candidates, const struct separation *separation,
                    struct manifold *manifold);

/* Starts the candidates of any two convex geometries, and adds all of those points. */
void clip_from_separation(const struct geometry_pair *pair, const struct separation *separation,
                          struct candidates *candidates);

/* The same, reduced. */
int manifold_from_separation(const struct geometry_pair *pair, const struct separation *separation,
                             struct manifold *manifold);

/* Where two segments come closest, as a fraction of the first. */
double segments_closest_fraction(const struct rounded_segment *a, const struct rounded_segment *b);

/* The point of a segment that is nearest to another point. */
static inline dvec3 segment_closest_point(const struct rounded_segment *line, dvec3 point)
{
    double fraction =
        vec_dot(vec_sub(point, line->from), line->along) / vec_length_squared(line->along);
    return vec_add_scaled(line->from, line->along, scalar_clamp(fraction, 0, 1));
}

#endif
