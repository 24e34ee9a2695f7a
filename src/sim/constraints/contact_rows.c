#include "sim/constraints/contact_rows.h"

#include <assert.h>

static void add_friction(struct system *system, const struct contact *contact,
                         struct contact_point *point, const struct point_terms *target,
                         struct constraint_block *block, const struct row_terms *terms)
{
    bool sliding = point->sliding;
    if (point->fresh) {
        dvec3 velocity =
            relative_velocity(terms->from[0], terms->from[1], target->arm, system->apart);
        sliding = vec_norm1(vec_reject(velocity, target->normal)) > terms->min_slip;
    }
    block->coefficient = sliding ? contact->friction : contact->static_friction;
    block->sliding_coefficient = contact->friction;
    block->dissipates = contact->inelastic_stop || contact->slips;
    block->vector_out = &point->friction;
    block->sliding_out = &point->sliding;
    block->impulse_out = terms->impulse;

    dvec3 tangent = vec_perpendicular(target->normal);
    for (int i = 0; i < 2; i++) {
        system_add_row(system, tangent, vec_cross(target->arm, tangent),
                       vec_dot(target->slip_bias, tangent),
                       vec_dot(point->friction, tangent) * terms->seconds);
        tangent = vec_cross(target->normal, tangent);
    }
}

void contact_add_rows(struct system *system, const struct contact *contact,
                      struct contact_manifold *manifold, const struct point_terms *points,
                      const struct row_terms *terms)
{
    assert(manifold->count <= MAX_POINTS && !(terms->seconds < 0));
    uint32_t first_normal = (uint32_t)system->rows.count, normal_count = 0;
    manifold->twist = 0;
    for (int i = 0; i < manifold->count; i++) {
        struct contact_point *point = &manifold->points[i];
        if (!points[i].active) {
            point->normal_force = 0;
            point->friction = vec_zero();
            continue;
        }
        struct constraint_block *block = system_add_block(system, SOURCE_CONTACT);
        block->high = INFINITY;
        block->dissipates = contact->inelastic_stop;
        block->force_out = &point->normal_force;
        block->impulse_out = terms->impulse;
        system_add_row(system, points[i].normal, vec_cross(points[i].arm, points[i].normal),
                       points[i].bias, point->normal_force * terms->seconds);
        normal_count++;
    }
    uint32_t normal_row = first_normal;
    for (int i = 0; contact->static_friction > 0 && i < manifold->count; i++) {
        if (!points[i].active)
            continue;
        struct constraint_block *block = system_add_block(system, SOURCE_FRICTION);
        block->first_normal = normal_row++;
        block->normal_count = 1;
        block->first_peer = first_normal;
        block->peer_count = normal_count;
        add_friction(system, contact, &manifold->points[i], &points[i], block, terms);
    }

    if (normal_count == 0 || contact->rolling_friction == 0)
        return;
    struct constraint_block *block = system_add_block(system, SOURCE_FRICTION);
    block->first_normal = first_normal;
    block->normal_count = normal_count;
    block->coefficient = block->sliding_coefficient = contact->rolling_friction;
    block->dissipates = true;
    block->vector_out = &manifold->rolling;
    for (int axis = 0; axis < 3; axis++)
        system_add_row(system, vec_zero(), vec_axis(axis), 0,
                       manifold->rolling.at[axis] * terms->seconds);
}
