#include "sim/geometry/narrow/narrow.h"

#include "sim/geometry/narrow/routines.h"

/* By the lesser kind, then the greater. */
static collide_routine *const direct_routines[FORM_PLANE][FORM_PLANE] = {
    [FORM_BALL] = {[FORM_BALL] = collide_ball_ball,
                   [FORM_CAPSULE] = collide_ball_capsule,
                   [FORM_BOX] = collide_ball_box,
                   [FORM_CYLINDER] = collide_ball_cylinder},
    [FORM_CAPSULE] = {[FORM_CAPSULE] = collide_capsule_capsule, [FORM_BOX] = collide_capsule_box},
    [FORM_BOX] = {[FORM_BOX] = collide_box_box},
};

int narrow_collide(const struct placed *a, const struct placed *b, double margin,
                   struct manifold *manifolds)
{
    return narrow_collide_loaded(a, b, margin, NULL, manifolds);
}

int narrow_collide_loaded(const struct placed *a, const struct placed *b, double margin,
                          const struct pressures *pressures, struct manifold *manifolds)
{
    enum form_kind first = a->form->kind, second = b->form->kind;
    bool flat = a->form->flat || b->form->flat;
    if (second == FORM_PLANE)
        return flat ? collide_flat(a, b, margin, manifolds)
                    : collide_convex_plane(a, b, margin, pressures, manifolds);
    if (second == FORM_SURFACE)
        return collide_convex_surface(a, b, margin, pressures, manifolds);

    /* With room for rounding, so that a gap of just the margin is judged by the routine. */
    double reach = a->form->outer_radius + b->form->outer_radius + margin;
    if (vec_length_squared(vec_sub(a->position, b->position)) > reach * reach * (1 + 1e-12))
        return 0;
    if (flat)
        return collide_flat(a, b, margin, manifolds);
    if (direct_routines[first][second])
        return direct_routines[first][second](a, b, margin, manifolds);
    if (!direct_routines[second][first])
        return collide_convex_convex(a, b, margin, pressures, manifolds);
    int count = direct_routines[second][first](b, a, margin, manifolds);
    if (count)
        manifold_flip(manifolds);
    return count;
}
