/* A convex form against a surface, triangle by triangle.
 *
 * A triangle pushes along its own normal, on the points that lie over it. Its edges and corners
 * push only along directions that are normals of the whole surface, so that seams do not exist. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/mesh.h"
#include "sim/geometry/narrow/routines.h"
#include "sim/geometry/narrow/separation.h"
#include "sim/geometry/narrow/triangle.h"

enum {

    MAX_GROUPS = 24,
    DEEPEST_KEPT = MAX_MANIFOLDS - 2, /* the other places go first to new directions */
};

/* Normals closer than this are one. It covers a flat mesh that was stored in single precision. */
#define SAME_NORMAL 1e-6
/* An overlap of less than this share of the size is taken on trust. */
#define SHALLOW 1e-6

/* A face that lies along a ridge to within this slope touches all of it, not only the nearest tile.
 */
#define ALONG_RIDGE 0.01

/* In the surface's axes, about the convex form's origin. */
struct search {
    struct mesh_view mesh;
    struct geometry_pair pair;
    dvec3 centre; /* inside the form: the side of a triangle that it is on is the one that pushes */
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

/* Whether points behind a tile came there through it. The form may instead reach round an edge, or
 * rest on a ledge with its far end a hair below the top: then another tile is nearer, and is not
 * just the far side of a thin wall. */
static bool is_pierced(const struct search *search, const struct geometry_pair *pair,
                       const struct manifold_point *deepest)
{
    if (deepest->gap > -SHALLOW * pair->size)
        return true;
    struct geometry_pair touching = *pair;
    touching.margin = 0;
    struct separation separation;
    return !mesh_is_within(&search->mesh, deepest->position, -0.999 * deepest->gap,
                           search->centre) &&
           separation_find(&touching, &separation);
}

static bool is_true_normal(const struct search *search, const struct tile *tile, unsigned ridges,
                           dvec3 up, dvec3 normal)
{
    if (vec_is_zero(vec_cross(normal, up)))
        return vec_dot(normal, up) > 0;
    dvec3 face = core_feature(search->pair.a, vec_negate(normal)).face_normal;
    double lean = vec_is_zero(vec_add(face, normal)) ? ALONG_RIDGE : LEVEL;
    return tile_owns_normal(&search->mesh, tile, ridges, normal, lean);
}

/* Whether a patch that lies together with a tile is level, or rises, in a direction along it. */
static bool stays_up(const struct support_face *face, dvec3 up, dvec3 outward)
{
    if (face->count > 2)
        return vec_dot(face->normal, up) <= -TOGETHER_COSINE &&
               vec_dot(face->normal, outward) >= -LEVEL;
    dvec3 along = vec_normalize(vec_sub(face->corners[1], face->corners[0]));
    double rise = vec_dot(along, up) * sign_of(vec_dot(along, outward));
    return rise >= -LEVEL && rise <= TOGETHER_SINE;
}

/* Adds where the underside passes over ridges. Where it dips beyond one, it is the ridge that
 * pushes, and along another normal. */
static void add_overhangs(const struct tile *tile, unsigned ridges,
                          const struct support_face *underside, const struct support_face *face,
                          struct candidates *candidates)
{
    struct candidates shared;
    candidates_start(&shared, candidates->pair, candidates->normal);
    clip_faces(underside, face, &shared);
    for (int edge = 0; edge < 3; edge++) {
        dvec3 from = tile->corners[edge], to = tile->corners[(edge + 1) % 3];
        dvec3 outward = vec_normalize(vec_cross(vec_sub(to, from), tile->normal));
        if (!(ridges >> edge & 1) || !stays_up(underside, shared.normal, outward))
            continue;
        for (int i = 0; i < shared.count; i++)
            if (vec_dot(vec_sub(shared.points[i].position, from), outward) >= -shared.pair->tie)
                candidates_add(candidates, shared.points[i].position, shared.points[i].gap);
    }
}

/* Beneath a valley or a pit is a wedge that lies behind no tile squarely. Every tile that meets
 * there pushes on a corner that has sunk into it. */
static void add_sunken_corners(const struct search *search, const struct tile *tile,
                               unsigned ridges, const struct support_face *underside,
                               struct candidates *candidates)
{
    dvec3 up = candidates->normal;
    for (int i = 0; i < underside->count; i++) {
        dvec3 point = vec_add_scaled(underside->corners[i], up, -underside->convex_radius);
        double gap = vec_dot(vec_sub(point, tile->corners[0]), up);
        if (gap < 0 && tile_has_under_valley(&search->mesh, tile, ridges, up, point))
            candidates_add(candidates, point, gap);
    }
}

/* The points are left unreduced, since which of them matter depends on the other tiles. */
static bool collide_tile(const struct search *search, const struct tile *tile,
                         struct candidates *found)
{
    const struct placed *a = search->pair.a;
    double side = sign_of(vec_dot(vec_sub(search->centre, tile->corners[0]), tile->normal));
    dvec3 up = vec_scale(tile->normal, side), down = vec_negate(up);
    struct support_feature lowest = core_feature(a, down);
    if (vec_dot(vec_sub(lowest.point, tile->corners[0]), up) - geometry_convex_radius(a->geometry) >
        search->pair.margin)
        return false;

    struct plate plate;
    plate_of(tile->corners, tile->normal, &plate);
    struct geometry_pair pair = geometry_pair(a, &plate.placed, search->pair.margin);
    pair.pressures = search->pair.pressures;
    unsigned ridges = tile_ridges(&search->mesh, tile, up);
    if (ridges) {
        struct separation separation;
        if (!separation_find(&pair, &separation))
            return false;
        if (is_true_normal(search, tile, ridges, up, separation.normal)) {
            clip_around(&pair, &separation, found);
            found->pair = &search->pair;
            return found->count > 0;
        }
    }

    struct support_face underside, face;
    support_face_toward(a, down, &lowest, &underside);
    support_face_toward(&plate.placed, up,
                        &(struct support_feature){.face_normal = up, .face = side < 0}, &face);
    candidates_start(found, &pair, up);
    support_face_follow_load(&underside, found);
    clip_corners(&underside, &face, found);
    add_sunken_corners(search, tile, ridges, &underside, found);
    if (ridges && underside.count > 1)
        add_overhangs(tile, ridges, &underside, &face, found);
    found->pair = &search->pair;
    return found->count > 0 && is_pierced(search, &pair, deepest_of(found));
}

/* The group that takes a tile's points: one with their normal, a new one, or one that they are
 * deeper than. */
static struct candidates *group_for(struct search *search, const struct candidates *found)
{
    struct candidates *shallowest = search->groups;
    double gap = found->min_gap;
    for (int i = 0; i < search->group_count; i++) {
        struct candidates *group = &search->groups[i];
        if (vec_norm1(vec_sub(group->normal, found->normal)) < SAME_NORMAL) {
            if (gap < group->min_gap - search->pair.tie)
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

static void gather(struct search *search)
{
    dvec3 low, high, margin = vec_all(scalar_max(search->pair.margin, 0));
    placed_extent(search->pair.a, &low, &high);
    for (struct bvh_walk walk =
             mesh_walk(&search->mesh, vec_sub(low, margin), vec_add(high, margin));
         bvh_next(&walk);) {
        struct tile tile = mesh_tile(&search->mesh, walk.item);
        struct candidates found;
        if (!collide_tile(search, &tile, &found))
            continue;
        /* Such as the back of the wall beneath a ledge that the form slides toward. */
        const struct manifold_point *deepest = deepest_of(&found);
        dvec3 touched =
            tile_nearest(&tile, vec_add_scaled(deepest->position, found.normal, -deepest->gap));
        if (tile_is_hidden(&search->mesh, &tile, touched, search->centre))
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
        if (vec_dot(normal, manifolds[i].normal) > TOGETHER_COSINE)
            return false;
    return true;
}

static int choose_manifolds(struct search *search, struct manifold *manifolds)
{
    int count = 0;
    while (count < MAX_MANIFOLDS) {
        bool crowded = count >= DEEPEST_KEPT && search->group_count > MAX_MANIFOLDS;
        struct candidates *best = NULL;
        bool best_is_new = false;
        for (int i = 0; i < search->group_count; i++) {
            struct candidates *group = &search->groups[i];
            if (group->count == 0)
                continue;
            bool is_new = crowded && is_new_direction(group->normal, manifolds, count);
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

static dvec3 inner_point(const struct placed *placed)
{
    if (placed->geometry->kind != GEOMETRY_POLYTOPE)
        return placed->position;
    const struct polytope *polytope = placed->geometry->polytope;
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < polytope->vertex_count; i++)
        sum = vec_add(sum, polytope->vertices[i]);
    return placed_point(placed, vec_scale(sum, 1.0 / polytope->vertex_count));
}

/* A form whose centre has sunk into solid ground is lifted by the plane of the tile above it. */
static int lift(const struct search *search, const struct tile *tile, struct manifold *manifold)
{
    struct geometry plane = {GEOMETRY_PLANE,
                             .plane = {tile->normal, vec_dot(tile->normal, tile->corners[0])}};
    struct placed ground = {&plane, vec_zero(), mat_scalar(1)};
    return collide_convex_plane(search->pair.a, &ground, search->pair.margin,
                                search->pair.pressures, manifold);
}

/* Into the axes of the search. */
static void turn_pressures(const struct placed *a, const struct placed *b,
                           struct pressures *pressures)
{
    struct placed frame = {.position = a->position, .rotation = b->rotation};
    for (int i = 0; i < pressures->count; i++) {
        struct pressure *each = &pressures->items[i];
        *each = (struct pressure){mat_apply_transposed(b->rotation, each->normal),
                                  placed_local(&frame, each->centre)};
    }
    pressures->gravity = mat_apply_transposed(b->rotation, pressures->gravity);
    for (int i = 0; i < 2; i++)
        pressures->mass_centres[i] = placed_local(&frame, pressures->mass_centres[i]);
}

int collide_convex_surface(const struct placed *a, const struct placed *b, double margin,
                           const struct pressures *pressures, struct manifold *manifolds)
{
    struct placed local = {a->geometry, vec_zero(),
                           mat_mul(mat_transpose(b->rotation), a->rotation)};
    struct search search;
    search.pair = geometry_pair(a, b, margin);
    search.pair.a = &local;
    search.mesh =
        (struct mesh_view){b->geometry->surface, placed_local(b, a->position), search.pair.tie};
    search.centre = inner_point(&local);
    search.group_count = 0;
    struct pressures turned;
    if (pressures) {
        turned = *pressures;
        turn_pressures(a, b, &turned);
        search.pair.pressures = &turned;
    }

    int count;
    struct tile above;
    if (b->geometry->surface->solid_behind &&
        mesh_is_above(&search.mesh, search.centre, b->geometry->surface->up_axis, &above)) {
        count = lift(&search, &above, manifolds);
    } else {
        gather(&search);
        count = choose_manifolds(&search, manifolds);
    }
    for (struct manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
        manifold->normal = mat_apply(b->rotation, manifold->normal);
        for (int i = 0; i < manifold->count; i++)
            manifold->points[i].position =
                vec_add(a->position, mat_apply(b->rotation, manifold->points[i].position));
    }
    return count;
}
