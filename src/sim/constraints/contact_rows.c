#include "sim/constraints/contact_rows.h"

#include <assert.h>

#include "sim/constraints/row_setup.h"

/* Where the next block and the next row of a manifold go. */
struct cursor {
    const struct system *system;
    struct constraint_block *block;
    uint32_t row;
};

static struct constraint_block *next_block(struct cursor *cursor, uint32_t source)
{
    block_begin(cursor->system, cursor->block, cursor->row, source);
    return cursor->block++;
}

static void next_row(struct cursor *cursor, dvec3 linear, dvec3 turn, double bias, double guess)
{
    block_add_row(cursor->system, cursor->block - 1, &cursor->system->rows.items[cursor->row++],
                  linear, turn, bias, guess);
}

static void add_normal(struct cursor *cursor, const struct contact *contact,
                       struct contact_point *point, const struct point_terms *target,
                       const struct row_terms *terms)
{
    struct constraint_block *block = next_block(cursor, SOURCE_CONTACT);
    block->high = INFINITY;
    block->dissipates = contact->inelastic_stop;
    block->force_out = &point->normal_force;
    block->impulse_out = terms->impulse;
    next_row(cursor, target->normal, vec_cross(target->arm, target->normal), target->bias,
             point->normal_force * terms->seconds);
}

static struct constraint_block *add_friction(struct cursor *cursor, const struct contact *contact,
                                             struct contact_point *point,
                                             const struct point_terms *target,
                                             const dvec3 tangents[2], const struct row_terms *terms)
{
    bool sliding = point->sliding;
    if (point->fresh) {
        dvec3 velocity =
            relative_velocity(terms->from[0], terms->from[1], target->arm, cursor->system->apart);
        sliding = vec_norm1(vec_reject(velocity, target->normal)) > terms->min_slip;
    }
    struct constraint_block *block = next_block(cursor, SOURCE_FRICTION);
    block->coefficient = sliding ? contact->friction : contact->static_friction;
    block->sliding_coefficient = contact->friction;
    block->dissipates = contact->inelastic_stop || contact->slips;
    block->vector_out = &point->friction;
    block->sliding_out = &point->sliding;
    block->impulse_out = terms->impulse;
    for (int i = 0; i < 2; i++)
        next_row(cursor, tangents[i], vec_cross(target->arm, tangents[i]),
                 vec_dot(target->slip_bias, tangents[i]),
                 vec_dot(point->friction, tangents[i]) * terms->seconds);
    return block;
}

static void add_rolling_friction(struct system *system, const struct contact *contact,
                                 struct contact_manifold *manifold, uint32_t first_normal,
                                 uint32_t normal_count, double seconds)
{
    struct constraint_block *block = system_add_block(system, SOURCE_FRICTION);
    block->first_normal = first_normal;
    block->normal_count = normal_count;
    block->coefficient = block->sliding_coefficient = contact->rolling_friction;
    block->dissipates = true;
    block->vector_out = &manifold->rolling;
    for (int axis = 0; axis < 3; axis++)
        system_add_row(system, vec_zero(), vec_axis(axis), 0, manifold->rolling.at[axis] * seconds);
}

/* Lists the active points, clears the forces of the others, and returns how many are listed. */
static uint32_t list_active(struct contact_manifold *manifold, const struct point_terms *points,
                            int *active)
{
    uint32_t count = 0;
    for (int i = 0; i < manifold->count; i++) {
        if (points[i].active) {
            active[count++] = i;
        } else {
            manifold->points[i].normal_force = 0;
            manifold->points[i].friction = vec_zero();
        }
    }
    return count;
}

__attribute__((flatten)) void contact_add_rows(struct system *system, const struct contact *contact,
                                               struct contact_manifold *manifold,
                                               const struct point_terms *points,
                                               const struct row_terms *terms)
{
    assert(manifold->count <= MAX_POINTS && !(terms->seconds < 0));
    manifold->twist = 0;
    int active[MAX_POINTS];
    uint32_t count = list_active(manifold, points, active), first = (uint32_t)system->rows.count;
    if (count == 0)
        return;
    size_t cones = contact->static_friction > 0 ? count : 0, first_block = system->blocks.count;
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->blocks, first_block + count + cones) ||
        !ARRAY_RESIZE(system->arena, system->rows, first + count + 2 * cones)) {
        system_clear_rows(system);
        return;
    }

    struct cursor cursor = {system, &system->blocks.items[first_block], first};
    for (uint32_t i = 0; i < count; i++)
        add_normal(&cursor, contact, &manifold->points[active[i]], &points[active[i]], terms);
    dvec3 normal = vec_zero(), tangents[2] = {0};
    for (uint32_t i = 0; i < cones; i++) {
        const struct point_terms *target = &points[active[i]];
        if (!vec_is_zero(vec_sub(target->normal, normal))) {
            normal = target->normal;
            tangents[0] = vec_perpendicular(normal);
            tangents[1] = vec_cross(normal, tangents[0]);
        }
        struct constraint_block *block =
            add_friction(&cursor, contact, &manifold->points[active[i]], target, tangents, terms);
        block->first_normal = first + i;
        block->normal_count = 1;
        block->first_peer = first;
        block->peer_count = count;
    }
    if (contact->rolling_friction != 0)
        add_rolling_friction(system, contact, manifold, first, count, terms->seconds);
}
