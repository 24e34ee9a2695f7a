/* Manifold reduction: from any number of candidate points that share a normal to the few that a
 * manifold keeps. The candidates live on the caller's stack. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_REDUCTION_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_REDUCTION_H

#include "sim/geometry/narrow/pair.h"

enum { MAX_CANDIDATES = 32 };

struct candidates {
    const struct geometry_pair *pair;
    dvec3 normal;
    double min_gap;
    bool round;     /* they come from a disc that lies flat, whose rim has more */
    bool scattered; /* they come from many triangles */
    int count;
    struct manifold_point points[MAX_CANDIDATES];
};

static inline void candidates_start(struct candidates *candidates, const struct geometry_pair *pair,
                                    dvec3 normal)
{
    candidates->pair = pair;
    candidates->normal = normal;
    candidates->min_gap = INFINITY;
    candidates->round = candidates->scattered = false;
    candidates->count = 0;
}

/* A region lies flat while the sine of its tilt is below this. Soft rows let it tilt less. */
#define FLAT_SINE 4e-3

struct center_of_pressure {
    enum { LOAD_UNKNOWN, LOAD_GUESSED, LOAD_SOLVED } source;
    dvec3 point;
};

/* The centre of pressure on the plane with the candidates' normal through a point. */
struct center_of_pressure candidates_center_of_pressure(const struct candidates *candidates,
                                                        dvec3 on_plane);

/* Makes room, by keeping only the few deepest, the outermost and the nearest to the load. */
void candidates_prune(struct candidates *candidates);

/* Ignores a point beyond the margin. */
static inline void candidates_add(struct candidates *candidates, dvec3 position, double gap)
{
    if (!(gap <= candidates->pair->margin))
        return;
    if (candidates->count == MAX_CANDIDATES)
        candidates_prune(candidates);
    candidates->points[candidates->count++] = (struct manifold_point){position, gap};
    candidates->min_gap = scalar_min(candidates->min_gap, gap);
}

/* Keeps the deepest point and those that span the greatest area with it, unless the centre of
 * pressure is near their outline or beyond it. Returns 0 if there are none. */
int candidates_reduce(const struct candidates *candidates, struct manifold *manifold);

#endif
