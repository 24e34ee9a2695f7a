#include "sim/constraints/system.h"

#include <assert.h>

#include "sim/constraints/row_setup.h"

void system_clear(struct system *system)
{
    system->bodies.count = 0;
    system->ballasted = false;
    system_clear_rows(system);
}

void system_clear_rows(struct system *system)
{
    system->rows.count = system->blocks.count = 0;
}

void system_add_body(struct system *system, uint32_t owner, const struct dynamics *dynamics,
                     dvec3 center, dquat orientation, struct spatial velocity)
{
    system->ballasted |= body_has_ballast(dynamics);
    ARRAY_APPEND(system->arena, system->bodies,
                 ((struct solver_body){owner, dynamics, center, orientation, velocity,
                                       inertia_mobility(dynamics, orientation)}));
}

struct constraint_block *system_add_block(struct system *system, uint32_t source)
{
    size_t count = system->blocks.count;
    bool fits = ARRAY_RESIZE(system->arena, system->blocks, count + 1);
    struct constraint_block *block = fits ? &system->blocks.items[count] : &system->spare_block;
    block_begin(system, block, (uint32_t)system->rows.count, source);
    return block;
}

__attribute__((flatten)) void system_add_row(struct system *system, dvec3 linear, dvec3 turn,
                                             double bias, double guess)
{
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->rows, system->rows.count + 1)) {
        system_clear_rows(system);
        return;
    }
    struct constraint_row *row = &system->rows.items[system->rows.count - 1];
    struct constraint_block *block = &system->blocks.items[system->blocks.count - 1];
    assert(block->size < 3 && block->first + block->size + 1 == system->rows.count);
    block_add_row(system, block, row, linear, turn, bias, guess);
}

void system_couple_pair(struct system *system)
{
    if (system->arena->failed ||
        system->blocks.items[system->blocks.count - 1].pairing != PAIR_SECOND)
        return;
    struct constraint_block *pair = &system->blocks.items[system->blocks.count - 2];
    const struct constraint_row *rows = &system->rows.items[pair->first];
    double apart = pair[0].weight + pair[1].weight, weight = apart;
    for (int i = 0; i < 4; i++)
        if (pair[0].node[i / 2] != NO_INDEX && pair[0].node[i / 2] == pair[1].node[i % 2])
            weight += 2 * six_dot(&rows[0].scaled[i / 2], &rows[1].scaled[i % 2]);
    pair[0].weight = pair[1].weight = weight > 64 * DBL_EPSILON * apart ? weight : 0;
}

/* The block's impulse on one of its bodies, about that body's centre. */
static inline struct spatial block_impulse(const struct system *system,
                                           const struct constraint_block *block, int side)
{
    struct spatial sum = {0};
    const struct constraint_row *rows = &system->rows.items[block->first];
    for (const struct constraint_row *row = rows; row < rows + block->size; row++)
        if (row->impulse != 0)
            sum = spatial_add_scaled(sum, (struct spatial){row->linear, row->turn[side]},
                                     side ? -row->impulse : row->impulse);
    return sum;
}

void system_add_impulse(struct system *system, struct spatial impulse)
{
    for (int side = 0; side < 2; side++) {
        if (system->ends[side].node != NO_INDEX) {
            struct spatial *sum = &system->bodies.items[system->ends[side].node].impulse;
            *sum = spatial_add_scaled(*sum, impulse, side ? -1 : 1);
        }
        impulse.angular = vec_add(impulse.angular, vec_cross(system->apart, impulse.linear));
    }
}

void solver_body_apply_impulse(struct solver_body *body)
{
    struct spatial impulse = body_has_ballast(body->dynamics)
                                 ? spatial_add_scaled(body->impulse, body->relief, 1)
                                 : body->impulse;
    body->change = body_response(body->dynamics, body->orientation, impulse);
}

__attribute__((flatten)) void system_apply_impulses(struct system *system)
{
    struct solver_body *bodies = system->bodies.items;
    ARRAY_EACH(struct solver_body, body, system->bodies)
        body->impulse = (struct spatial){0};
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        for (int side = 0; side < 2; side++)
            if (block->node[side] != NO_INDEX)
                bodies[block->node[side]].impulse = spatial_add_scaled(
                    bodies[block->node[side]].impulse, block_impulse(system, block, side), 1);
    ARRAY_EACH(struct solver_body, body, system->bodies)
        solver_body_apply_impulse(body);
}

struct spatial solver_body_velocity(const struct solver_body *body)
{
    return spatial_add_scaled(body->velocity, body->change, body->dynamics->time_scale);
}

__attribute__((flatten)) void system_store_forces(const struct system *system, double seconds)
{
    assert(!(seconds < 0));
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        const struct constraint_row *first = &system->rows.items[block->first];
        if (block->force_out)
            *block->force_out = first->impulse / seconds;
        if (block->vector_out) {
            struct spatial impulse = block_impulse(system, block, 0);
            *block->vector_out = vec_scale(
                vec_is_zero(first->linear) ? impulse.angular : impulse.linear, 1 / seconds);
        }
    }
}

void system_store_outcome(struct system *system, double min_slip)
{
    ARRAY_EACH(struct constraint_block, block, system->blocks) {
        const struct constraint_row *rows = &system->rows.items[block->first];
        if (block->sliding_out) {
            *block->sliding_out = fabs(rows[0].rate) + fabs(rows[1].rate) > min_slip;
            block->dissipates |= *block->sliding_out;
        }
        if (block->impulse_out)
            *block->impulse_out =
                vec_add(*block->impulse_out, block_impulse(system, block, 0).linear);
    }
}

struct block_delivery system_delivery(const struct system *system,
                                      const struct constraint_block *block,
                                      const struct spatial *mid_velocity)
{
    struct block_delivery delivery = {.impulse = block_impulse(system, block, 0)};
    for (int side = 0; side < 2; side++) {
        if (block->node[side] == NO_INDEX)
            continue;
        const struct solver_body *body = &system->bodies.items[block->node[side]];
        struct spatial impulse = side ? block_impulse(system, block, 1) : delivery.impulse;
        double work = spatial_dot(impulse, mid_velocity[block->node[side]]);
        account_add(&delivery.account, body->center, impulse.linear,
                    body->dynamics->rotates ? impulse.angular : vec_zero());
        delivery.account.work += work;
        delivery.relative_work += work * body->dynamics->time_scale;
    }
    const struct constraint_row *rows = &system->rows.items[block->first];
    for (const struct constraint_row *row = rows; row < rows + block->size; row++)
        delivery.relative_work += row->impulse * row->anchor_rate;
    return delivery;
}
