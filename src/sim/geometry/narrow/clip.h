/* From a normal to the points that span a contact. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_CLIP_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_CLIP_H

#include "sim/geometry/narrow/reduction.h"
#include "sim/geometry/narrow/support_face.h"

/* Adds the corners of what two patches share, seen along the normal, each with its own gap. One of
 * them must be a face that lies across the normal. */
void clip_faces(const struct support_face *a, const struct support_face *b,
                struct candidates *candidates);

/* Adds only those corners of a that lie over the face b. */
void clip_corners(const struct support_face *a, const struct support_face *b,
                  struct candidates *candidates);

/* Adds the ends of what two lines share, if they lie together across the normal. */
void clip_lines(const struct line *a, const struct line *b, struct candidates *candidates);

/* Adds the nearest point, unless one as near is there, and reduces them all. */
int manifold_finish(struct candidates *candidates, const struct separation *separation,
                    struct manifold *manifold);

/* Starts the candidates of any two convex forms, and adds all of those points. */
void clip_around(const struct geometry_pair *pair, const struct separation *separation,
                 struct candidates *candidates);

/* The same, reduced. */
int manifold_around(const struct geometry_pair *pair, const struct separation *separation,
                    struct manifold *manifold);

/* Where two segments come nearest, as a share of the first. */
double segments_nearest(const struct line *a, const struct line *b);

/* The point of a segment that is nearest to another point. */
static inline dvec3 line_nearest(const struct line *line, dvec3 point)
{
    double share =
        vec_dot(vec_sub(point, line->from), line->along) / vec_length_squared(line->along);
    return vec_add_scaled(line->from, line->along, scalar_clamp(share, 0, 1));
}

#endif
