/* When two moving shapes overlap. Times are fractions of a move, from 0 to 1.
 *
 * Seen from the one, the other goes straight and turns steadily. The first and the last touch of
 * each convex pair are found by conservative advancement (Mirtich 1996), from either end. */
#ifndef OHAOSIM_SIM_QUERY_SWEPT_OVERLAP_H
#define OHAOSIM_SIM_QUERY_SWEPT_OVERLAP_H

#include "sim/query/line.h"

struct pose {
    dvec3 position;
    dquat orientation;
};

/* Of something that is at `inner` in the frame `outer`. */
static inline struct pose pose_within(struct pose outer, struct pose inner)
{
    return (struct pose){vec_add(outer.position, quat_rotate(outer.orientation, inner.position)),
                         quat_mul(outer.orientation, inner.orientation)};
}

static inline dvec3 pose_local(struct pose pose, dvec3 point)
{
    return quat_unrotate(pose.orientation, vec_sub(point, pose.position));
}

/* These two give the very bits of either end. */
static inline dvec3 point_between(dvec3 from, dvec3 to, double time)
{
    return time == 1 ? to : vec_add_scaled(from, vec_sub(to, from), time);
}

struct pose pose_between(struct pose from, struct pose to, double time);

/* A shape, with its own frame at the two ends of a move. */
struct mover {
    const struct shape *shape;
    struct pose at[2];
};

struct stay {
    double from, to;
};

struct stays {
    struct arena *arena;
    ARRAY_OF(struct stay) list; /* in no order, and they may overlap */
    bool unbroken;              /* one spans the whole move, so that no more are sought */
};

/* These two add the times of touching. A mesh touches with its triangles alone. */
void swept_overlap_of_shapes(struct stays *stays, const struct mover *a, const struct mover *b);
void swept_overlap_of_rounded(struct stays *stays, const struct mover *mover,
                              const struct rounded ends[2]);

/* Some point of the shape. */
dvec3 mover_point(const struct mover *mover, double time);
/* As surface_holds, which is all that is left to ask where nothing touches. */
bool mover_encloses(const struct mover *mover, dvec3 point, double time);
/* Grows a box to hold the whole move. */
void mover_widen(const struct mover *mover, dvec3 *low, dvec3 *high);

#endif
