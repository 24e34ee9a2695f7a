#include "sim/query/swept_overlap.h"

#include "sim/geometry/narrow/gjk.h"

enum { MAX_ADVANCES = 64 };
/* Gaps below this share of the smaller piece's size are closed. */
static const double closed_share = 1e-9;

/* Something convex, in the frame of what it may touch: a form, or else the hull of its corners. */
struct piece {
    const struct geometry *geometry;
    dquat orientation[2];
    uint32_t count;
    dvec3 corners[2][3]; /* a form's one corner is its origin */
    double radius;       /* around the corners */
    double swing;        /* m: how far turning can advance its surface */
};

/* A triangle, a segment or a point that the narrow phase can take. It must not be moved. */
struct facet {
    dvec3 vertices[3];
    struct polytope polytope;
    struct geometry geometry;
};

static bool turns(dquat from, dquat to)
{
    return from.w != to.w || !vec_is_zero(vec_sub(quat_vector(from), quat_vector(to)));
}

static dquat orientation_between(dquat from, dquat to, double time)
{
    if (time == 0 || time == 1 || !turns(from, to))
        return time == 0 ? from : to;
    return quat_turn(from, vec_scale(quat_difference(from, to), time));
}

struct pose pose_between(struct pose from, struct pose to, double time)
{
    return (struct pose){point_between(from.position, to.position, time),
                         orientation_between(from.orientation, to.orientation, time)};
}

static double swing_of(const struct geometry *geometry, dquat from, dquat to)
{
    double lever = geometry->outer_radius - geometry_convex_radius(geometry);
    return lever > 0 && turns(from, to) ? lever * vec_length(quat_difference(from, to)) : 0;
}

static struct placed facet_place(struct facet *facet, const dvec3 *corners, uint32_t count)
{
    double size = 0;
    for (uint32_t i = 0; i < count; i++) {
        facet->vertices[i] = vec_sub(corners[i], corners[0]);
        size = scalar_max(size, vec_length(facet->vertices[i]));
    }
    facet->polytope = (struct polytope){.vertex_count = count, .vertices = facet->vertices};
    facet->geometry =
        (struct geometry){GEOMETRY_POLYTOPE, .polytope = &facet->polytope, .outer_radius = size};
    return (struct placed){&facet->geometry, corners[0], mat_scalar(1)};
}

static struct placed piece_place(const struct piece *piece, double time, struct facet *facet)
{
    dvec3 corners[3] = {0};
    for (uint32_t i = 0; i < piece->count; i++)
        corners[i] = point_between(piece->corners[0][i], piece->corners[1][i], time);
    if (!piece->geometry)
        return facet_place(facet, corners, piece->count);
    dquat orientation = orientation_between(piece->orientation[0], piece->orientation[1], time);
    return (struct placed){piece->geometry, corners[0], mat_from_quat(orientation)};
}

/* False if they touch. A plane is in its own frame. */
static bool is_apart(const struct piece *piece, const struct placed *still, double time,
                     struct separation *apart)
{
    struct facet facet;
    struct placed placed = piece_place(piece, time, &facet);
    struct geometry_pair pair = geometry_pair(&placed, still, 0);
    if (still->geometry->kind == GEOMETRY_PLANE) {
        apart->normal = still->geometry->plane.normal;
        apart->gap = vec_dot(apart->normal, core_support(&placed, vec_negate(apart->normal))) -
                     still->geometry->plane.offset;
    } else if (gjk(&pair, INFINITY, &(struct simplex){0}, apart) == GJK_OVERLAP) {
        return false;
    }
    apart->gap -= pair_convex_radii(&pair) + piece->radius;
    return apart->gap > closed_share * pair.size + 4 * pair.tie;
}

/* The touch that is nearest one end of the move, or NaN. */
static double touch_from(const struct piece *piece, const struct placed *still, int end)
{
    double time = end;
    for (int i = 0; i < MAX_ADVANCES && time >= 0 && time <= 1; i++) {
        struct separation apart = {0};
        if (!is_apart(piece, still, time, &apart))
            return time;
        double closing = -INFINITY;
        for (uint32_t c = 0; c < piece->count; c++)
            closing = scalar_max(closing, vec_dot(apart.normal, vec_sub(piece->corners[end][c],
                                                                        piece->corners[!end][c])));
        closing += piece->swing;
        if (!(closing > 0))
            break;
        time += (end ? -apart.gap : apart.gap) / closing;
    }
    return NAN;
}

static void add_stay(struct stays *stays, double first, double last)
{
    if (isnan(first) && isnan(last))
        return;
    struct stay stay = {fmin(first, last), fmax(first, last)};
    stays->unbroken |= stay.from == 0 && stay.to == 1;
    ARRAY_APPEND(stays->arena, stays->list, stay);
}

static void pass_convex(struct stays *stays, const struct piece *piece, const struct placed *still)
{
    add_stay(stays, touch_from(piece, still, 0), touch_from(piece, still, 1));
}

static struct bounds piece_bounds(const struct piece *piece)
{
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (uint32_t i = 0; i < 2 * piece->count; i++) {
        low = vec_min(low, piece->corners[i % 2][i / 2]);
        high = vec_max(high, piece->corners[i % 2][i / 2]);
    }
    dvec3 reach = vec_all(piece->geometry ? piece->geometry->outer_radius : piece->radius);
    return bounds_between(vec_sub(low, reach), vec_add(high, reach));
}

static void pass_geometry(struct stays *stays, const struct piece *piece,
                          const struct geometry *geometry)
{
    if (geometry->kind != GEOMETRY_SURFACE) {
        pass_convex(stays, piece, &(struct placed){geometry, vec_zero(), mat_scalar(1)});
        return;
    }
    const struct surface *surface = geometry->surface;
    for (struct bvh_walk walk = bvh_walk(&surface->tree, piece_bounds(piece));
         !stays->unbroken && bvh_next(&walk);) {
        dvec3 corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = surface->vertices[surface->triangles[walk.item].corners[i]];
        struct facet facet;
        struct placed triangle = facet_place(&facet, corners, 3);
        pass_convex(stays, piece, &triangle);
    }
}

static void pass_triangles(struct stays *stays, const struct surface *surface,
                           const struct pose at[2], const struct geometry *still)
{
    for (uint32_t t = 0; !stays->unbroken && t < surface->triangle_count; t++) {
        struct piece piece = {.count = 3};
        for (int i = 0; i < 6; i++) {
            dvec3 vertex = surface->vertices[surface->triangles[t].corners[i / 2]];
            piece.corners[i % 2][i / 2] =
                vec_add(at[i % 2].position, quat_rotate(at[i % 2].orientation, vertex));
        }
        pass_geometry(stays, &piece, still);
    }
}

/* Two half-spaces overlap unless they face each other squarely. */
static bool planes_overlap(const struct geometry *moving, struct pose at,
                           const struct geometry *still)
{
    dvec3 normal = quat_rotate(at.orientation, moving->plane.normal);
    return vec_norm1(vec_add(normal, still->plane.normal)) > 1e-12 ||
           moving->plane.offset + vec_dot(normal, at.position) + still->plane.offset >= 0;
}

/* The higher of two is held still. */
static int rank_of(const struct geometry *geometry)
{
    return geometry_is_convex(geometry) ? 0 : geometry->kind == GEOMETRY_SURFACE ? 1 : 2;
}

void swept_overlap_of_shapes(struct stays *stays, const struct mover *a, const struct mover *b)
{
    bool swapped = rank_of(&b->shape->geometry) > rank_of(&a->shape->geometry);
    const struct mover *still = swapped ? b : a, *moving = swapped ? a : b;
    const struct geometry *geometry = &moving->shape->geometry, *other = &still->shape->geometry;
    struct pose at[2];
    for (int end = 0; end < 2; end++)
        at[end] = (struct pose){
            pose_local(still->at[end], moving->at[end].position),
            quat_mul(quat_conjugate(still->at[end].orientation), moving->at[end].orientation)};

    if (geometry->kind == GEOMETRY_PLANE) {
        add_stay(stays, planes_overlap(geometry, at[0], other) ? 0 : NAN,
                 planes_overlap(geometry, at[1], other) ? 1 : NAN);
    } else if (geometry->kind == GEOMETRY_SURFACE) {
        pass_triangles(stays, geometry->surface, at, other);
    } else {
        struct piece piece = {geometry,
                              {at[0].orientation, at[1].orientation},
                              1,
                              {{at[0].position}, {at[1].position}},
                              .swing = swing_of(geometry, at[0].orientation, at[1].orientation)};
        pass_geometry(stays, &piece, other);
    }
}

void swept_overlap_of_rounded(struct stays *stays, const struct mover *mover,
                              const struct rounded ends[2])
{
    struct piece piece = {.count = ends->count};
    for (uint32_t i = 0; i < piece.count; i++) {
        piece.radius = scalar_max(piece.radius, ends->radii[i]);
        for (int end = 0; end < 2; end++)
            piece.corners[end][i] = pose_local(mover->at[end], ends[end].centers[i]);
    }
    pass_geometry(stays, &piece, &mover->shape->geometry);
}

dvec3 mover_point(const struct mover *mover, double time)
{
    const struct geometry *geometry = &mover->shape->geometry;
    dvec3 point = vec_zero();
    if (geometry->kind == GEOMETRY_POLYTOPE)
        point = geometry->polytope->vertices[0];
    else if (geometry->kind == GEOMETRY_SURFACE)
        point = geometry->surface->vertices[geometry->surface->triangles->corners[0]];
    else if (geometry->kind == GEOMETRY_PLANE)
        point = vec_scale(geometry->plane.normal, geometry->plane.offset);
    struct pose pose = pose_between(mover->at[0], mover->at[1], time);
    return vec_add(pose.position, quat_rotate(pose.orientation, point));
}

bool mover_encloses(const struct mover *mover, dvec3 point, double time)
{
    return surface_holds(mover->shape,
                         pose_local(pose_between(mover->at[0], mover->at[1], time), point));
}

void mover_widen(const struct mover *mover, dvec3 *low, dvec3 *high)
{
    const struct geometry *geometry = &mover->shape->geometry;
    if (geometry->kind == GEOMETRY_PLANE ||
        (geometry->kind == GEOMETRY_SURFACE && geometry->surface->solid_behind)) {
        *low = vec_all(-INFINITY);
        *high = vec_all(INFINITY);
        return;
    }
    dvec3 room = vec_all(swing_of(geometry, mover->at[0].orientation, mover->at[1].orientation) +
                         2 * closed_share * geometry->outer_radius);
    for (int end = 0; end < 2; end++) {
        struct placed placed = {geometry, mover->at[end].position,
                                mat_from_quat(mover->at[end].orientation)};
        dvec3 least, greatest;
        placed_extent(&placed, &least, &greatest);
        *low = vec_min(*low, vec_sub(least, room));
        *high = vec_max(*high, vec_add(greatest, room));
    }
}
