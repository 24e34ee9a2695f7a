/* The forest's factorisation and solves, as kernels: see lanes.h. */
#include "sim/linalg/block_row.h"
#include "sim/linalg/forest.h"

/* A pivot below this fraction of its row's own J W J^T is mostly rounding. */
static const double min_pivot = 1e-11;

/* Runs a statement that reads `count`. The sizes of the common joints are constants in it, so that
 * its loops unroll. */
#define WITH_COUNT(value, statement)                                                               \
    do {                                                                                           \
        const int count = (int)(value);                                                            \
        /* NOLINTBEGIN(bugprone-branch-clone) */                                                   \
        if (count == 5)                                                                            \
            statement;                                                                             \
        else if (count == 6)                                                                       \
            statement;                                                                             \
        else if (count == 3)                                                                       \
            statement;                                                                             \
        else                                                                                       \
            statement;                                                                             \
        /* NOLINTEND(bugprone-branch-clone) */                                                     \
    } while (0)
#define INLINED __attribute__((always_inline)) static inline

INLINED struct block_row symmetric_apply(const struct six_by_six *block, const struct six *vector)
{
    struct block_row pairs[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        pairs[i] = row_add(row_scale(row_load(&block->row[i]), vector->at[i]),
                           row_scale(row_load(&block->row[i + 3]), vector->at[i + 3]));
    return row_add(row_add(pairs[0], pairs[1]), pairs[2]);
}

/* J x, for the vectors of the leaf and the parent. */
INLINED double row_product(const struct forest_row *row, struct block_row leaf,
                           struct block_row parent)
{
    return row_sum(
        row_add(row_mul(row_load(&row->part[0]), leaf), row_mul(row_load(&row->part[1]), parent)));
}

INLINED struct block_row diagonal_of(const struct inverse_mass *own)
{
    return (struct block_row){{own->linear.x, own->linear.y, own->linear.z, own->angular.row[0].x},
                              {own->angular.row[1].y, own->angular.row[2].z}};
}

INLINED bool eliminate(const struct forest_node *leaf, struct forest_node *parent,
                       struct forest_row *rows, int count)
{
    struct block_row own[] = {diagonal_of(&leaf->own), diagonal_of(&parent->own)};
    bool independent = true;
#pragma GCC unroll 6
    for (int k = 0; k < count; k++) {
        struct forest_row *row = &rows[k];
        struct block_row pull = symmetric_apply(&leaf->articulated, &row->part[0]),
                         push = symmetric_apply(&parent->articulated, &row->part[1]), gain = push;
        double pivot = row_product(row, pull, push) + row->compliance, column[MAX_GROUP_ROWS];
#pragma GCC unroll 6
        for (int j = 0; j < k; j++) {
            double entry = row_product(&rows[j], pull, push);
#pragma GCC unroll 6
            for (int i = 0; i < j; i++)
                entry -= rows[j].lower[i] * column[i];
            column[j] = entry;
            row->lower[j] = entry * rows[j].inverse_pivot;
            pivot -= row->lower[j] * entry;
            gain = row_add(gain, row_scale(row_load(&rows[j].gain), -row->lower[j]));
        }
        double weight = row_product(row, row_mul(own[0], row_load(&row->part[0])),
                                    row_mul(own[1], row_load(&row->part[1])));
        bool usable = weight > 0 && pivot > min_pivot * weight;
        independent &= usable || weight == 0;
        row->inverse_pivot = usable ? 1 / pivot : 0;
        row_store(&row->gain, gain);
    }
    struct block_row block[BODY_DOFS];
    rows_load(block, &parent->articulated);
#pragma GCC unroll 6
    for (int k = 0; k < count; k++)
        rows_add_multiples(block, row_scale(row_load(&rows[k].gain), -rows[k].inverse_pivot),
                           &rows[k].gain);
    rows_store(&parent->articulated, block);
    return independent;
}

bool LANES_NAME(forest_factor)(struct forest *forest)
{
    struct forest_node *nodes = forest->nodes.items;
    ARRAY_EACH(struct forest_node, node, forest->nodes) {
        dvec3 linear = node->own.linear;
        const dvec3 *angular = node->own.angular.row;
        rows_store(&node->articulated,
                   (struct block_row[]){{{linear.x, 0, 0, 0}, {0, 0}},
                                        {{0, linear.y, 0, 0}, {0, 0}},
                                        {{0, 0, linear.z, 0}, {0, 0}},
                                        {{0, 0, 0, angular[0].x}, {angular[0].y, angular[0].z}},
                                        {{0, 0, 0, angular[1].x}, {angular[1].y, angular[1].z}},
                                        {{0, 0, 0, angular[2].x}, {angular[2].y, angular[2].z}}});
    }
    bool independent = true;
    for (size_t i = forest->groups.count; independent && i-- > 0;) {
        const struct forest_group *group = &forest->groups.items[i];
        WITH_COUNT(group->count,
                   independent = eliminate(&nodes[group->node[0]], &nodes[group->node[1]],
                                           &forest->rows.items[group->first], count));
    }
    return independent;
}

/* Leaves L^-1 of the rates in their place, and moves the parent as the group alone would. */
INLINED void substitute_inward(const struct forest_node *leaf, struct forest_node *parent,
                               struct forest_row *rows, int count)
{
    struct block_row ends[] = {row_load(&leaf->velocity), row_load(&parent->velocity)},
                     velocity = ends[1];
#pragma GCC unroll 6
    for (int k = 0; k < count; k++) {
        double rate = rows[k].rate + row_product(&rows[k], ends[0], ends[1]);
#pragma GCC unroll 6
        for (int j = 0; j < k; j++)
            rate -= rows[k].lower[j] * rows[j].rate;
        rows[k].rate = rate;
        velocity =
            row_add(velocity, row_scale(row_load(&rows[k].gain), -rows[k].inverse_pivot * rate));
    }
    row_store(&parent->velocity, velocity);
}

/* The parent's load is that of the groups that were eliminated later. */
INLINED void substitute_outward(struct forest_node *leaf, struct forest_node *parent,
                                struct forest_row *rows, int count)
{
    struct block_row later = row_load(&parent->load), loads[] = {row_load(&leaf->load), later};
#pragma GCC unroll 6
    for (int k = count - 1; k >= 0; k--) {
        double added = -rows[k].inverse_pivot *
                       (rows[k].rate + row_sum(row_mul(row_load(&rows[k].gain), later)));
#pragma GCC unroll 6
        for (int j = count - 1; j > k; j--)
            added -= rows[j].lower[k] * rows[j].rate;
        rows[k].rate = added;
        rows[k].impulse += added;
        loads[0] = row_add(loads[0], row_scale(row_load(&rows[k].part[0]), added));
        loads[1] = row_add(loads[1], row_scale(row_load(&rows[k].part[1]), added));
    }
    row_store(&leaf->load, loads[0]);
    row_store(&parent->load, loads[1]);
}

void LANES_NAME(forest_solve)(struct forest *forest)
{
    struct forest_node *nodes = forest->nodes.items;
    ARRAY_EACH(struct forest_node, node, forest->nodes) {
        row_store(&node->velocity, (struct block_row){0});
        row_store(&node->load, (struct block_row){0});
    }
    for (size_t i = forest->groups.count; i-- > 0;) {
        const struct forest_group *group = &forest->groups.items[i];
        WITH_COUNT(group->count, substitute_inward(&nodes[group->node[0]], &nodes[group->node[1]],
                                                   &forest->rows.items[group->first], count));
    }
    ARRAY_EACH(const struct forest_group, group, forest->groups)
        WITH_COUNT(group->count, substitute_outward(&nodes[group->node[0]], &nodes[group->node[1]],
                                                    &forest->rows.items[group->first], count));
}

double LANES_NAME(forest_evaluate)(struct forest *forest)
{
    struct forest_node *nodes = forest->nodes.items;
    ARRAY_EACH(const struct forest_group, group, forest->groups) {
        struct six *leaf = &nodes[group->node[0]].impulse, *parent = &nodes[group->node[1]].impulse;
        struct block_row sums[] = {row_load(leaf), row_load(parent)};
        const struct forest_row *rows = &forest->rows.items[group->first];
        for (const struct forest_row *row = rows; row < rows + group->lasting; row++) {
            sums[0] = row_add(sums[0], row_scale(row_load(&row->part[0]), row->impulse));
            sums[1] = row_add(sums[1], row_scale(row_load(&row->part[1]), row->impulse));
        }
        row_store(leaf, sums[0]);
        row_store(parent, sums[1]);
    }
    ARRAY_EACH(struct forest_node, node, forest->nodes) {
        const double *impulse = node->impulse.at;
        dvec3 linear = vec_mul(node->own.linear, vec(impulse[0], impulse[1], impulse[2])),
              angular = mat_apply(node->own.angular, vec(impulse[3], impulse[4], impulse[5]));
        struct block_row change = {{linear.x, linear.y, linear.z, angular.x},
                                   {angular.y, angular.z}};
        row_store(&node->change, change);
        row_store(&node->velocity, row_add(row_load(&node->offset), change));
    }
    double worst = 0;
    bool is_number = true;
    ARRAY_EACH(const struct forest_group, group, forest->groups) {
        struct block_row leaf = row_load(&nodes[group->node[0]].velocity),
                         parent = row_load(&nodes[group->node[1]].velocity);
        struct forest_row *rows = &forest->rows.items[group->first];
        for (struct forest_row *row = rows; row < rows + group->lasting; row++) {
            row->rate = row->bias + row_product(row, leaf, parent);
            worst = scalar_max(worst, fabs(row->rate));
            is_number &= !isnan(row->rate);
        }
    }
    return is_number ? worst : NAN;
}
