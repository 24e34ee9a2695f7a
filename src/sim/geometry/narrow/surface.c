/* A convex geometry against a triangle mesh, triangle by triangle.
 *
 * A triangle pushes along its own normal, on the points that lie over it. Its edges and corners
 * push only along normals of the whole surface, so that nothing catches on an internal edge. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/mesh_pair.h"
#include "sim/geometry/narrow/mesh_view.h"
#include "sim/geometry/narrow/routines.h"
#include "sim/geometry/narrow/separation.h"
#include "sim/geometry/narrow/triangle.h"
#include "sim/geometry/narrow/triangle_culling.h"

enum {
    MAX_GROUPS = 24,
    DEEPEST_KEPT = MAX_STATIC_MANIFOLDS - 2, /* the other places go first to new directions */
    MAX_UNFENCED = 2,                        /* triangles: a fence costs about as much as these */
};

/* Normals closer than this are one. It covers a flat mesh that was stored in single precision. */
#define SAME_NORMAL 1e-6
/* A penetration below this fraction of the pair's size is accepted without the test in
 * is_pierced. */
#define SHALLOW_DEPTH 1e-6

/* A face that lies along an active edge to within this slope touches all of it, not only the
 * nearest triangle. */
#define ALONG_EDGE_SLOPE 0.01

/* In the surface's axes, about the convex geometry's origin. */
struct surface_search {
    struct mesh_view mesh;
    struct geometry_pair pair;
    dvec3 center;      /* inside a: each triangle pushes toward the side that this is on */
    bool moves_center; /* to near each triangle, for a dynamic mesh, which may be the smaller */
    int group_count;
    struct candidates groups[MAX_GROUPS];
};

static const struct manifold_point *deepest_of(const struct candidates *candidates)
{
    const struct manifold_point *deepest = candidates->points;
    for (int i = 1; i < candidates->count; i++)
        if (candidates->points[i].gap < deepest->gap)
            deepest = &candidates->points[i];
    return deepest;
}

/* Whether points behind a triangle got there through it. The body may instead reach round an edge,
 * or rest on a ledge with its far end just below the top. Then another triangle is nearer, and is
 * not merely the far side of a thin wall. */
static bool is_pierced(const struct surface_search *search, const struct geometry_pair *pair,
                       const struct manifold_point *deepest)
{
    if (deepest->gap > -SHALLOW_DEPTH * pair->size)
        return true;
    struct geometry_pair touching = *pair;
    touching.margin = 0;
    struct separation separation;
    return !mesh_is_within(&search->mesh, deepest->position, -0.999 * deepest->gap,
                           search->center) &&
           separation_find(&touching, &separation);
}

static bool is_true_normal(const struct surface_search *search,
                           const struct mesh_triangle *triangle, unsigned active_edges, dvec3 up,
                           dvec3 normal)
{
    if (vec_is_zero(vec_cross(normal, up)))
        return vec_dot(normal, up) > 0;
    dvec3 face = core_feature(search->pair.a, vec_negate(normal)).face_normal;
    double lean = vec_is_zero(vec_add(face, normal)) ? ALONG_EDGE_SLOPE : LEVEL_SLOPE;
    return triangle_owns_normal(&search->mesh, triangle, active_edges, normal, lean);
}

/* Whether a support face that is aligned with a triangle is level, or rises, in a direction along
 * it. */
static bool stays_up(const struct support_face *face, dvec3 up, dvec3 outward)
{
    if (face->count > 2)
        return vec_dot(face->normal, up) <= -ALIGNED_COSINE &&
               vec_dot(face->normal, outward) >= -LEVEL_SLOPE;
    dvec3 along = vec_normalize(vec_sub(face->corners[1], face->corners[0]));
    double rise = vec_dot(along, up) * sign_of(vec_dot(along, outward));
    return rise >= -LEVEL_SLOPE && rise <= ALIGNED_SINE;
}

/* Adds where the underside crosses active edges. Where it dips beyond one, the edge pushes instead,
 * along another normal. */
static void add_overhangs(const struct mesh_triangle *triangle, unsigned active_edges,
                          const struct support_face *underside, const struct support_face *face,
                          struct candidates *candidates)
{
    struct candidates shared;
    candidates_start(&shared, candidates->pair, candidates->normal);
    clip_faces(underside, face, &shared);
    for (int edge = 0; edge < 3; edge++) {
        dvec3 from = triangle->corners[edge], to = triangle->corners[(edge + 1) % 3];
        dvec3 outward = vec_normalize(vec_cross(vec_sub(to, from), triangle->normal));
        if (!(active_edges >> edge & 1) || !stays_up(underside, shared.normal, outward))
            continue;
        for (int i = 0; i < shared.count; i++)
            if (vec_dot(vec_sub(shared.points[i].position, from), outward) >=
                -shared.pair->tolerance)
                candidates_add(candidates, shared.points[i].position, shared.points[i].gap);
    }
}

/* Beneath a concave edge or vertex is a wedge that projects onto no triangle. Every triangle that
 * meets there pushes on a corner that has penetrated the wedge. */
static void add_wedge_corners(const struct surface_search *search,
                              const struct mesh_triangle *triangle, unsigned active_edges,
                              const struct support_face *underside, struct candidates *candidates)
{
    dvec3 up = candidates->normal;
    for (int i = 0; i < underside->count; i++) {
        dvec3 point = vec_add_scaled(underside->corners[i], up, -underside->convex_radius);
        double gap = vec_dot(vec_sub(point, triangle->corners[0]), up);
        if (gap < 0 &&
            triangle_covers_concave_edge(&search->mesh, triangle, active_edges, up, point))
            candidates_add(candidates, point, gap);
    }
}

/* The points are left unreduced, since which of them matter depends on the other triangles. */
static bool collide_triangle(const struct surface_search *search,
                             const struct mesh_triangle *triangle, double spread,
                             struct candidates *found)
{
    const struct placed_geometry *a = search->pair.a;
    double side = sign_of(vec_dot(vec_sub(search->center, triangle->corners[0]), triangle->normal));
    dvec3 up = vec_scale(triangle->normal, side), down = vec_negate(up);
    struct support_feature lowest = core_feature(a, down);
    double gap = vec_dot(vec_sub(lowest.point, triangle->corners[0]), up) -
                 geometry_convex_radius(a->geometry);
    if (gap > search->pair.margin)
        return false;
    unsigned active_edges = triangle_active_edges(&search->mesh, triangle, up);
    bool may_push_by_edge = active_edges && triangle_may_have_true_normal(&search->pair, triangle,
                                                                          up, spread, lowest.point);
    struct support_face underside, face;
    support_face_toward(a, down, &lowest, &underside);
    if (!may_push_by_edge && gap >= 0 &&
        triangle_is_beside(triangle, &underside, search->pair.tolerance))
        return false;

    struct triangle_geometry thin;
    triangle_geometry_init(triangle->corners, triangle->normal, &thin);
    struct geometry_pair pair = geometry_pair(a, &thin.placed, search->pair.margin);
    pair.pressures = search->pair.pressures;
    pair.guess = up;
    if (may_push_by_edge) {
        struct separation separation;
        if (!separation_find(&pair, &separation))
            return false;
        if (is_true_normal(search, triangle, active_edges, up, separation.normal)) {
            clip_from_separation(&pair, &separation, found);
            found->pair = &search->pair;
            return found->count > 0;
        }
    }

    support_face_toward(&thin.placed, up,
                        &(struct support_feature){.face_normal = up, .face = side < 0}, &face);
    candidates_start(found, &pair, up);
    support_face_follow_load(&underside, found);
    clip_corners(&underside, &face, found);
    add_wedge_corners(search, triangle, active_edges, &underside, found);
    if (active_edges && underside.count > 1)
        add_overhangs(triangle, active_edges, &underside, &face, found);
    found->pair = &search->pair;
    return found->count > 0 && is_pierced(search, &pair, deepest_of(found));
}

/* The group that takes a triangle's points: one with their normal, a new one, or the shallowest if
 * they are deeper than it. Otherwise NULL. */
static struct candidates *group_for(struct surface_search *search, const struct candidates *found)
{
    struct candidates *shallowest = search->groups;
    double gap = found->min_gap;
    for (int i = 0; i < search->group_count; i++) {
        struct candidates *group = &search->groups[i];
        if (vec_norm1(vec_sub(group->normal, found->normal)) < SAME_NORMAL) {
            if (gap < group->min_gap - search->pair.tolerance)
                group->normal = found->normal;
            return group;
        }
        if (group->min_gap > shallowest->min_gap)
            shallowest = group;
    }
    if (search->group_count < MAX_GROUPS)
        shallowest = &search->groups[search->group_count++];
    else if (shallowest->min_gap <= gap)
        return NULL;
    candidates_start(shallowest, &search->pair, found->normal);
    shallowest->scattered = true;
    return shallowest;
}

/* The point nearest to this one that is as deep inside a round geometry as its centre is. */
static dvec3 nearest_inner_point(const struct placed_geometry *placed, dvec3 point)
{
    const struct geometry *geometry = placed->geometry;
    dvec3 local = placed_local(placed, point), limits = vec_zero();
    double inner = geometry->inner_radius, height = 0;
    if (geometry->kind == GEOMETRY_ELLIPSOID) {
        limits = vec_sub(geometry->half_extents, vec_all(inner));
    } else if (geometry->kind == GEOMETRY_CYLINDER) {
        limits = vec(geometry->radius - inner, 0, geometry->radius - inner);
        height = geometry->half_length - inner;
    } else if (geometry->kind == GEOMETRY_CAPSULE) {
        height = geometry->half_length;
    }
    dvec3 unit = vec_zero();
    for (int axis = 0; axis < 3; axis++)
        unit.at[axis] = limits.at[axis] > 0 ? local.at[axis] / limits.at[axis] : 0;
    dvec3 inside = vec_scale(vec_mul(unit, limits), 1 / scalar_max(vec_length(unit), 1));
    inside.y += scalar_clamp(local.y, -height, height);
    return placed_point(placed, inside);
}

/* By alternating projections. */
static void move_center(struct surface_search *search, const struct mesh_triangle *triangle)
{
    search->center = nearest_inner_point(search->pair.a, triangle->corners[0]);
    for (int i = 0; i < 2; i++)
        search->center =
            nearest_inner_point(search->pair.a, triangle_closest_point(triangle, search->center));
}

static void gather_candidates(struct surface_search *search)
{
    dvec3 low, high, margin = vec_all(scalar_max(search->pair.margin, 0));
    placed_aabb(search->pair.a, &low, &high);
    const float *spreads = search->mesh.surface->normal_spreads;
    struct fence fence;
    uint32_t visited = 0;
    for (struct bvh_walk walk =
             mesh_walk(&search->mesh, vec_sub(low, margin), vec_add(high, margin));
         bvh_next(&walk);) {
        if (visited > MAX_UNFENCED && fence_excludes(&fence, &search->mesh, walk.item))
            continue;
        struct mesh_triangle triangle = mesh_triangle_at(&search->mesh, walk.item);
        if (visited++ == MAX_UNFENCED)
            fence_build(&fence, &search->pair, &triangle);
        double spread = (spreads ? spreads[walk.item] : 2) + ALONG_EDGE_SLOPE;
        if (triangle_is_out_of_reach(&search->pair, &triangle, spread))
            continue;
        struct candidates found;
        if (search->moves_center)
            move_center(search, &triangle);
        if (!collide_triangle(search, &triangle, spread, &found))
            continue;
        /* An occluded triangle, such as the back of the wall beneath a ledge, must not push. */
        const struct manifold_point *deepest = deepest_of(&found);
        dvec3 touched = triangle_closest_point(
            &triangle, vec_add_scaled(deepest->position, found.normal, -deepest->gap));
        if (triangle_is_occluded(&search->mesh, &triangle, touched, search->center))
            continue;
        struct candidates *group = group_for(search, &found);
        if (!group)
            continue;
        group->round |= found.round;
        for (int i = 0; i < found.count; i++)
            candidates_add(group, found.points[i].position, found.points[i].gap);
    }
}

static bool is_new_direction(dvec3 normal, const struct manifold *manifolds, int count)
{
    for (int i = 0; i < count; i++)
        if (vec_dot(normal, manifolds[i].normal) > ALIGNED_COSINE)
            return false;
    return true;
}

static int choose_manifolds(struct surface_search *search, struct manifold *manifolds)
{
    int count = 0;
    while (count < MAX_STATIC_MANIFOLDS) {
        bool too_many = count >= DEEPEST_KEPT && search->group_count > MAX_STATIC_MANIFOLDS;
        struct candidates *best = NULL;
        bool best_is_new = false;
        for (int i = 0; i < search->group_count; i++) {
            struct candidates *group = &search->groups[i];
            if (group->count == 0)
                continue;
            bool is_new = too_many && is_new_direction(group->normal, manifolds, count);
            if (!best || (is_new == best_is_new ? group->min_gap < best->min_gap : is_new)) {
                best = group;
                best_is_new = is_new;
            }
        }
        if (!best)
            break;
        count += candidates_reduce(best, &manifolds[count]);
        best->count = 0;
    }
    return count;
}

static dvec3 inner_point(const struct placed_geometry *placed)
{
    if (placed->geometry->kind != GEOMETRY_POLYTOPE)
        return placed->position;
    const struct polytope *polytope = placed->geometry->polytope;
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < polytope->vertex_count; i++)
        sum = vec_add(sum, polytope->vertices[i]);
    return placed_point(placed, vec_scale(sum, 1.0 / polytope->vertex_count));
}

/* Whether the body's centre is under a heightfield, or in the solid of a dynamic mesh that it may
 * have been put into. It then finds the plane of a triangle to push it out by. */
static bool is_buried(const struct surface_search *search, const struct geometry *geometry,
                      struct separation *way_out)
{
    struct mesh_triangle above;
    if (geometry->surface->solid_behind) {
        if (!mesh_is_above(&search->mesh, search->center, geometry->surface->up_axis, &above))
            return false;
        *way_out = (struct separation){above.normal, 0, above.corners[0]};
        return true;
    }
    const struct pressures *pressures = search->pair.pressures;
    if (!geometry_is_dynamic_mesh(geometry) || !geometry->features || !pressures ||
        pressures->tracked ||
        !mesh_find_exit(geometry->features, vec_add(search->center, search->mesh.origin),
                        search->pair.tolerance, way_out))
        return false;
    way_out->point = vec_add_scaled(search->center, way_out->normal, -way_out->gap);
    return true;
}

static int collide_from_below(const struct surface_search *search, struct separation way_out,
                              struct manifold *manifold)
{
    struct geometry plane = {GEOMETRY_PLANE,
                             .plane = {way_out.normal, vec_dot(way_out.normal, way_out.point)}};
    struct placed_geometry ground = {&plane, vec_zero(), mat_scalar(1)};
    return collide_convex_plane(search->pair.a, &ground, search->pair.margin,
                                search->pair.pressures, manifold);
}

int collide_convex_surface(const struct placed_geometry *a, const struct placed_geometry *b,
                           double margin, const struct pressures *pressures,
                           struct manifold *manifolds)
{
    struct placed_geometry local = {a->geometry, vec_zero(),
                                    mat_mul(mat_transpose(b->rotation), a->rotation)};
    struct surface_search search;
    search.pair = geometry_pair(a, b, margin);
    search.pair.a = &local;
    search.mesh = (struct mesh_view){b->geometry->surface, placed_local(b, a->position),
                                     search.pair.tolerance};
    search.center = inner_point(&local);
    search.moves_center = geometry_is_dynamic_mesh(b->geometry) &&
                          a->geometry->kind != GEOMETRY_BALL && a->geometry->kind != GEOMETRY_BOX &&
                          a->geometry->kind != GEOMETRY_POLYTOPE;
    search.group_count = 0;
    struct placed_geometry frame = {.position = a->position, .rotation = b->rotation};
    struct pressures local_pressures;
    if (pressures) {
        local_pressures = *pressures;
        pressures_to_frame(&local_pressures, &frame);
        search.pair.pressures = &local_pressures;
    }

    int count;
    struct separation way_out;
    if (is_buried(&search, b->geometry, &way_out)) {
        count = collide_from_below(&search, way_out, manifolds);
    } else {
        gather_candidates(&search);
        count = choose_manifolds(&search, manifolds);
    }
    manifolds_from_frame(manifolds, count, &frame);
    return count;
}
