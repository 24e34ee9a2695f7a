/* Filling in a system's blocks and rows, for code that has made room for several at once. */
#ifndef OHAOSIM_SIM_CONSTRAINTS_ROW_SETUP_H
#define OHAOSIM_SIM_CONSTRAINTS_ROW_SETUP_H

#include "sim/constraints/system.h"

/* Makes it an empty block on the present pair of bodies, whose rows start at `first`. */
static inline void block_begin(const struct system *system, struct constraint_block *block,
                               uint32_t first, uint32_t source)
{
    static const struct constraint_block blank;
    *block = blank;
    block->first = first;
    block->source = source;
    for (int end = 0; end < 2; end++)
        block->node[end] = system->ends[end].node;
}

/* Sets one body's part of the row's Jacobian, and returns its part of J M^-1 J^T. */
static inline double row_set_jacobian(const struct system *system, struct constraint_row *row,
                                      int side, struct spatial axis)
{
    const struct body_ref *end = &system->ends[side];
    row->free_rate += spatial_dot(axis, end->velocity);
    if (end->node == NO_INDEX) {
        row->anchor_rate += spatial_dot(axis, system->anchor_mid_velocity[side]);
        return 0;
    }
    struct spatial scaled = solver_body_weigh(&system->bodies.items[end->node], axis);
    row->scaled[side] = (struct six){{scaled.linear.x, scaled.linear.y, scaled.linear.z,
                                      scaled.angular.x, scaled.angular.y, scaled.angular.z}};
    return spatial_dot(scaled, scaled);
}

/* Fills in the block's next row: see system_add_row. */
static inline void block_add_row(const struct system *system, struct constraint_block *block,
                                 struct constraint_row *restrict row, dvec3 linear, dvec3 turn,
                                 double bias, double guess)
{
    row->linear = linear;
    row->turn[0] = turn;
    row->impulse = guess;
    row->free_rate = bias;
    row->anchor_rate = 0;

    double weight = row_set_jacobian(system, row, 0, (struct spatial){linear, turn});
    if (!system->grounded) {
        row->turn[1] = vec_add(turn, vec_cross(system->apart, linear));
        weight += row_set_jacobian(system, row, 1,
                                   spatial_scale((struct spatial){linear, row->turn[1]}, -1));
    }
    block->weight = scalar_max(block->weight, weight);
    block->size++;
}

#endif
