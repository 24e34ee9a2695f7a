/* Momentum projection: keeps an island's momenta equal to what its anchors and loads have given. */
#include "sim/solver/island.h"

struct composite_body {
    double mass;
    dvec3 center;
    dmat3 inertia; /* about the centre of mass */
};

static struct composite_body composite_of(const struct solver_island *island)
{
    dvec3 origin = island->bodies.items->position, moment = vec_zero();
    struct composite_body whole = {0};
    EACH_BODY(body, island) {
        dvec3 lever = vec_sub(body->position, origin);
        whole.mass += body->dynamics->mass;
        moment = vec_add_scaled(moment, lever, body->dynamics->mass);
        whole.inertia = mat_add(whole.inertia, inertia_tensor(body->dynamics, body->orientation));
        whole.inertia =
            mat_add_scaled(whole.inertia, mat_point_inertia(lever), body->dynamics->mass);
    }
    whole.center = vec_add_scaled(origin, moment, 1 / whole.mass);
    whole.inertia = mat_add_scaled(whole.inertia, mat_point_inertia(moment), -1 / whole.mass);
    /* Collinear point masses have a singular inertia, and no momentum about their line. */
    double trace = whole.inertia.row[0].x + whole.inertia.row[1].y + whole.inertia.row[2].z;
    whole.inertia = mat_add(whole.inertia, mat_scalar(1e-12 * trace));
    return whole;
}

void island_project_momenta(struct solver_island *island, struct account spurious)
{
    struct composite_body whole = composite_of(island);
    dvec3 velocity = vec_scale(spurious.impulse, -1 / whole.mass);
    dvec3 spin =
        mat_apply(mat_inverse(whole.inertia),
                  vec_sub(vec_cross(whole.center, spurious.impulse), spurious.angular_impulse));
    for (int axis = 0; axis < 3; axis++)
        velocity.at[axis] *= !(island->locks >> axis & 1);
    if (island->locks || !vec_is_finite(spin))
        spin = vec_zero();

    EACH_BODY(body, island) {
        const struct dynamics *dynamics = body->dynamics;
        struct spatial change = {
            vec_add(velocity, vec_cross(spin, vec_sub(body->position, whole.center))),
            dynamics->rotates ? spin : vec_zero()};
        if (dynamics->held)
            change = (struct spatial){vec_mul(change.linear, free_axes(dynamics, false)),
                                      vec_mul(change.angular, free_axes(dynamics, true))};
        body->velocity = spatial_add_scaled(body->velocity, change, 1);
        if (island->locks)
            account_add(&spurious, body->position, vec_scale(change.linear, dynamics->mass),
                        vec_zero());
    }
    spurious.work = 0;
    if (island->locks)
        account_merge(&island->delta.locks, &spurious);
}
