/* Any convex form against another, or against a plane. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/routines.h"
#include "sim/geometry/narrow/separation.h"

int collide_convex_convex(const struct placed *a, const struct placed *b, double margin,
                          const struct pressures *pressures, struct manifold *manifolds)
{
    struct form_pair pair = form_pair(a, b, margin);
    pair.pressures = pressures;
    struct separation separation;
    return separation_find(&pair, &separation) && manifold_around(&pair, &separation, manifolds);
}

int collide_convex_plane(const struct placed *a, const struct placed *b, double margin,
                         const struct pressures *pressures, struct manifold *manifolds)
{
    dvec3 up = mat_apply(b->rotation, b->form->plane.normal), down = vec_negate(up);
    double level = b->form->plane.offset + vec_dot(up, b->position);
    double height = vec_dot(up, a->position) - level;
    if (height - a->form->outer_radius > margin)
        return 0;
    if (a->form->kind == FORM_BALL) {
        dvec3 lowest = vec_add_scaled(a->position, down, a->form->radius);
        return manifold_of_point((struct separation){up, height - a->form->radius, lowest},
                                 manifolds);
    }

    struct summit summit = core_summit(a, down);
    if (vec_dot(up, summit.point) - level - form_skin(a->form) > margin)
        return 0;
    struct patch patch;
    patch_toward(a, down, &summit, &patch);
    struct form_pair pair = form_pair(a, b, margin);
    pair.pressures = pressures;
    struct candidates candidates;
    candidates_start(&candidates, &pair, up);
    patch_follow_load(&patch, &candidates);
    for (int i = 0; i < patch.count; i++)
        candidates_add(&candidates, vec_add_scaled(patch.corners[i], down, patch.skin),
                       vec_dot(up, patch.corners[i]) - level - patch.skin);
    return candidates_reduce(&candidates, manifolds);
}
