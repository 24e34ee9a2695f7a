/* The few kinds of collision geometry. Each type of shape reduces itself to one of them, in its own
 * frame, so that the collision code knows no type of shape. The arrays that a geometry points to
 * belong to the model's arena, and shapes may share them. */
#ifndef OHAOSIM_SIM_GEOMETRY_GEOMETRY_H
#define OHAOSIM_SIM_GEOMETRY_GEOMETRY_H

#include "sim/geometry/bvh.h"
#include "sim/math/mat.h"

/* A face in the plane normal . x = offset. Its corners run anticlockwise, seen from outside. */
struct polytope_face {
    dvec3 normal;
    double offset;
    uint32_t first, count; /* in `corners` */
};

/* It runs from vertices[0] to vertices[1] in faces[0], and back in faces[1]. */
struct polytope_edge {
    uint32_t vertices[2], faces[2];
};

/* A corner of a convex part of a polygon, and the side that runs from it to the next. */
struct outline_corner {
    dvec3 point;
    dvec3 normal;        /* of the side, outward */
    dvec3 before, after; /* its neighbours in the whole polygon, which runs anticlockwise */
    /* m: how far the incoming and outgoing sides, extended past it, stay inside the polygon. */
    double max_extension[2];
    bool seam; /* the side is inside the polygon, against another part */
};

/* A convex solid. No two of its faces are coplanar. */
struct polytope {
    uint32_t vertex_count, face_count, edge_count;
    const dvec3 *vertices;
    const struct polytope_face *faces;
    const struct polytope_edge *edges;
    const uint32_t *corners; /* indices of vertices */
    const struct outline_corner
        *outline;                       /* of a prism in 2D, which has vertex_count / 2; or NULL */
    const struct polytope_index *index; /* of a hull; or NULL */
};

/* Its edge i runs from corner i to corner i + 1. */
struct triangle {
    uint32_t corners[3];
    uint32_t opposite[3]; /* the opposite vertex of the one neighbour on each edge, or NO_INDEX */
};

/* A triangle mesh with no degenerate triangle. It collides from both sides, unless there is solid
 * behind it: then the triangles run anticlockwise, seen from outside. */
struct surface {
    uint32_t vertex_count, triangle_count;
    const dvec3 *vertices;
    const struct triangle *triangles;
    struct bvh tree; /* of the triangles */
    bool closed;     /* it encloses a solid, from which its triangles face away */
    bool solid_behind;
    int up_axis; /* with solid behind: the axis along which it is single-valued */
    /* By triangle: how far the unit normals of those that share a vertex with it may be from its
     * own. It is more than 1 at a boundary. May be NULL. */
    const float *normal_spreads;
};

/* Those before GEOMETRY_PLANE are finite and convex. Capsules and cylinders lie along Y. */
enum geometry_kind {
    GEOMETRY_BALL,
    GEOMETRY_CAPSULE,
    GEOMETRY_BOX,
    GEOMETRY_POLYTOPE,
    GEOMETRY_CYLINDER,
    GEOMETRY_ELLIPSOID,
    GEOMETRY_PLANE,
    GEOMETRY_SURFACE,
    GEOMETRY_KIND_COUNT
};

struct geometry {
    enum geometry_kind kind;
    double radius; /* of a ball, capsule or cylinder */
    union {
        double half_length; /* of a capsule's segment, or of a cylinder */
        dvec3 half_extents; /* of a box, or the radii of an ellipsoid */
        const struct polytope *polytope;
        const struct surface *surface;
        struct {
            dvec3 normal;
            double offset;
        } plane;
    };
    /* The radii of an inscribed ball, and of a bounding ball about the origin. Both are infinite
     * for a plane. For a surface the first is half its typical thickness, or 0 unless it can be
     * dynamic. */
    double inner_radius, outer_radius;
    /* The vertices and edges of a surface, a box or a polytope, if it may meet a dynamic mesh. */
    const struct feature_mesh *features;
    /* It is in a 2D world, where only its section in the XY plane counts, for the two radii too. A
     * box or a polytope is then deeper than it is wide, so that Z is never the nearest way out. The
     * inner ball of a part of a polygon need only fit the whole polygon. */
    bool flat;
};

static inline struct geometry geometry_of_box(dvec3 half)
{
    return (struct geometry){GEOMETRY_BOX, .half_extents = half,
                             .inner_radius = scalar_min(half.x, scalar_min(half.y, half.z)),
                             .outer_radius = vec_length(half)};
}

static inline struct geometry geometry_of_rect(double half_x, double half_y)
{
    double reach = sqrt(half_x * half_x + half_y * half_y);
    return (struct geometry){GEOMETRY_BOX, .half_extents = vec(half_x, half_y, 2 * reach),
                             .inner_radius = scalar_min(half_x, half_y), .outer_radius = reach,
                             .flat = true};
}

static inline bool geometry_is_convex(const struct geometry *geometry)
{
    return geometry->kind < GEOMETRY_PLANE;
}

static inline bool geometry_is_dynamic_mesh(const struct geometry *geometry)
{
    return geometry->kind == GEOMETRY_SURFACE && geometry->inner_radius > 0;
}

/* A geometry with the position and rotation of its frame. */
struct placed_geometry {
    const struct geometry *geometry;
    dvec3 position;
    dmat3 rotation;
};

struct mass_properties {
    double mass;
    dvec3 center;
    dmat3 inertia; /* about the centre */
};

/* Closed loops in the XY plane, each anticlockwise. */
struct outlines {
    const struct point_array *items;
    uint32_t count;
};

/* A convex piece of a shape, about a point in the shape's frame. */
struct convex_part {
    struct geometry geometry;
    dvec3 center;
};

#endif
