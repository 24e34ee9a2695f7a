/* Any convex geometry against another, or against a plane. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/routines.h"
#include "sim/geometry/narrow/separation.h"

int collide_convex_convex(const struct placed_geometry *a, const struct placed_geometry *b,
                          double margin, const struct pressures *pressures,
                          struct manifold *manifolds)
{
    struct geometry_pair pair = geometry_pair(a, b, margin);
    pair.pressures = pressures;
    if (pressures)
        pair.guess = pressures->last_normal;
    struct separation separation;
    return separation_find(&pair, &separation) &&
           manifold_from_separation(&pair, &separation, manifolds);
}

int collide_convex_plane(const struct placed_geometry *a, const struct placed_geometry *b,
                         double margin, const struct pressures *pressures,
                         struct manifold *manifolds)
{
    dvec3 up = mat_apply(b->rotation, b->geometry->plane.normal), down = vec_negate(up);
    double level = b->geometry->plane.offset + vec_dot(up, b->position);
    double height = vec_dot(up, a->position) - level;
    if (height - a->geometry->outer_radius > margin)
        return 0;
    if (a->geometry->kind == GEOMETRY_BALL) {
        dvec3 lowest = vec_add_scaled(a->position, down, a->geometry->radius);
        return manifold_of_point((struct separation){up, height - a->geometry->radius, lowest},
                                 manifolds);
    }

    struct support_feature feature = core_feature(a, down);
    if (vec_dot(up, feature.point) - level - geometry_convex_radius(a->geometry) > margin)
        return 0;
    struct support_face face;
    support_face_toward(a, down, &feature, &face);
    struct geometry_pair pair = geometry_pair(a, b, margin);
    pair.pressures = pressures;
    struct candidates candidates;
    candidates_start(&candidates, &pair, up);
    support_face_follow_load(&face, &candidates);
    for (int i = 0; i < face.count; i++)
        candidates_add(&candidates, vec_add_scaled(face.corners[i], down, face.convex_radius),
                       vec_dot(up, face.corners[i]) - level - face.convex_radius);
    return candidates_reduce(&candidates, manifolds);
}
