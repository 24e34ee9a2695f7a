/* Solving a tree of joints and the bounded rows that act on it, by a primal-dual active set.
 *
 * Each pass solves the locks and the active rows as equations. An impulse that leaves its bounds is
 * clamped and becomes inactive, and an inactive row that is violated becomes active. Friction is
 * active, and so sticks, while its normal row is. */
#include "sim/math/lanes.h"
#include "sim/solver/tree.h"

/* A row's `trial` holds one of these. */
enum { INACTIVE, ACTIVE, JUST_CLAMPED };

static struct spatial axis_of(const struct constraint_row *row, int side)
{
    return (struct spatial){row->linear, row->turn[side]};
}

/* Sums the system's impulses on the nodes. */
static void apply_rows(struct forest *forest, const struct system *system)
{
    ARRAY_EACH(struct forest_node, node, forest->nodes)
        node->impulse = (struct six){0};
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        const struct constraint_row *rows = &system->rows.items[block->first];
        for (const struct constraint_row *row = rows; row < rows + block->size; row++) {
            for (int side = 0; row->impulse != 0 && side < 2; side++) {
                if (block->node[side] == NO_INDEX)
                    continue;
                struct six axis = six_from_spatial(axis_of(row, side));
                six_add_scaled(&forest->nodes.items[block->node[side]].impulse, &axis,
                               side ? -row->impulse : row->impulse);
            }
        }
    }
}

/* Sets the rates of the system's rows, and returns their largest residual, if friction sticks. A
 * compliant row's rate includes its compliance, and is not scaled by its rigidity. */
static double measure_rows(const struct forest *forest, struct system *system)
{
    double worst = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        struct constraint_row *rows = &system->rows.items[block->first];
        for (struct constraint_row *row = rows; row < rows + block->size; row++) {
            row->rate = row->free_rate + block->compliance * (row->impulse - block->preload);
            for (int side = 0; side < 2; side++)
                if (block->node[side] != NO_INDEX)
                    row->rate += (side ? -1 : 1) *
                                 spatial_dot(axis_of(row, side),
                                             spatial_from_six(
                                                 &forest->nodes.items[block->node[side]].change));
            double residual = row->rate;
            if (block->size > 1)
                residual = block_radius(system, block) > 0 ? residual : 0;
            else
                residual = scalar_clamp(block->compliance > 0 ? block_rigidity(block) * residual
                                                              : residual,
                                        (row->impulse - block->high) * block->weight,
                                        (row->impulse - block->low) * block->weight);
            if (isnan(residual))
                return residual;
            worst = scalar_max(worst, fabs(residual));
        }
    }
    return worst;
}

/* Normal rows precede the friction that they bound. */
static void clamp_rows(struct system *system)
{
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        struct constraint_row *rows = &system->rows.items[block->first];
        if (block->size == 1) {
            double clamped = scalar_clamp(rows->impulse, block->low, block->high);
            rows->trial = clamped != rows->impulse ? JUST_CLAMPED : INACTIVE;
            rows->impulse = clamped;
        } else if (!(block_radius(system, block) > 0)) {
            for (uint32_t i = 0; i < block->size; i++)
                rows[i].impulse = 0;
        }
    }
}

/* Whether all friction is within its bound. */
static bool friction_holds(const struct system *system, double tolerance)
{
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (block->size == 1)
            continue;
        double square = 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            square += scalar_square(system->rows.items[i].impulse);
        if ((sqrt(square) - block_radius(system, block)) * block->weight > tolerance)
            return false;
    }
    return true;
}

/* Before the first solve the rates are those of a guess, and are no reason to leave a bound. */
static bool is_active(const struct system *system, const struct constraint_block *block,
                      bool trusts_rates)
{
    const struct constraint_row *row = &system->rows.items[block->first];
    if (block->size > 1)
        return block->normal_count > 0 && system->rows.items[block->first_normal].trial == ACTIVE;
    if (row->trial == JUST_CLAMPED || !(block->low < block->high))
        return false;
    return (row->impulse > block->low || (trusts_rates && row->rate < 0)) &&
           (row->impulse < block->high || (trusts_rates && row->rate > 0));
}

/* Of one active row, or of several in parallel. */
struct row_law {
    double compliance, rate;
};

/* The forest's row starts with no impulse, and its bias keeps the rate that the solve removes. */
static void place_row(struct joint_tree *tree, const struct constraint_block *block,
                      const struct constraint_row *row, int leaf_side, uint32_t place,
                      struct row_law law)
{
    struct forest_row *copy = &tree->forest.rows.items[place];
    /* A row may store no moment for an anchor, which nothing moves. */
    tree_set_row(tree, copy, leaf_side, row->linear, row->turn[0],
                 row->turn[block->node[1] != NO_INDEX], law.compliance);
    copy->impulse = 0;
    copy->rate = copy->bias = law.rate;
}

/* Whether the next block is an active one of the same axis of the same drive, and both are soft
 * enough to divide by their compliances. */
static bool is_parallel(const struct system *system, const struct constraint_block *block,
                        bool trusts_rates)
{
    const struct constraint_block *next = block + 1;
    const struct constraint_row *rows = &system->rows.items[block->first];
    return next < system->blocks.items + system->blocks.count && next->joint == block->joint &&
           scalar_min(block->compliance, next->compliance) > dense_compliance * block->weight &&
           holds_bits(rows[0].turn[0].at, rows[1].turn[0]) && is_active(system, next, trusts_rates);
}

/* A drive's actuator, damper and rotor act as springs in parallel, and take one row between them.
 * Returns the last block that it took, or NULL. */
static const struct constraint_block *add_to_link(struct joint_tree *tree, struct system *system,
                                                  const struct constraint_block *block,
                                                  struct tree_link *link, bool trusts_rates)
{
    const struct forest_group *group = &tree->forest.groups.items[link->group];
    uint32_t place = group->lasting + link->active++;
    if (place >= MAX_GROUP_ROWS)
        return NULL;
    tree->factored &= place < group->count;
    place += group->first;
    struct row_law law = {block->compliance, system->rows.items[block->first].rate};
    for (;; block++) {
        tree->active.items[tree->active.count++] =
            (struct active_row){block->first, place, block->compliance};
        if (!is_parallel(system, block, trusts_rates))
            break;
        double share = law.compliance / (law.compliance + block[1].compliance);
        law.rate += share * (system->rows.items[block[1].first].rate - law.rate);
        law.compliance = share * block[1].compliance;
    }
    place_row(tree, block, &system->rows.items[block->first], link->leaf_side, place, law);
    return block;
}

/* Where the next contact's group and rows go. */
struct forest_end {
    uint32_t group, row;
};

/* A contact between two of the bodies would close a loop. */
static bool add_contact(struct joint_tree *tree, struct system *system,
                        const struct constraint_block *block, struct forest_end *end)
{
    struct forest *forest = &tree->forest;
    int leaf_side = block->node[0] != NO_INDEX;
    if (block->node[leaf_side] != NO_INDEX)
        return false;
    struct forest_group group = {
        {(uint32_t)system->bodies.count, block->node[!leaf_side]}, end->row, block->size};
    tree->factored = tree->factored && end->group < forest->groups.count &&
                     forest->groups.items[end->group].node[1] == group.node[1] &&
                     forest->groups.items[end->group].count == group.count;
    end->row += block->size;
    if (!tree->factored && (!ARRAY_RESIZE(system->arena, forest->groups, end->group + 1) ||
                            !ARRAY_RESIZE(system->arena, forest->rows, end->row)))
        return false;
    forest->groups.items[end->group++] = group;
    /* The regularisation makes redundant points share a load evenly. */
    double compliance = dense_compliance * block->weight / block_load_fraction(system, block);
    for (uint32_t i = 0; i < block->size; i++) {
        const struct constraint_row *row = &system->rows.items[block->first + i];
        place_row(tree, block, row, leaf_side, group.first + i,
                  (struct row_law){compliance, row->rate});
        tree->active.items[tree->active.count++] =
            (struct active_row){block->first + i, group.first + i, compliance};
    }
    return true;
}

/* The joints' blocks are in the order of the joints. */
static bool choose_active_set(struct joint_tree *tree, struct solver_island *island,
                              bool trusts_rates)
{
    struct system *system = &island->system;
    struct forest *forest = &tree->forest;
    struct forest_end end = {(uint32_t)tree->links.count, tree->link_rows};
    size_t joint = 0;
    if (!ARRAY_RESIZE(system->arena, tree->active, system->rows.count))
        return false;
    tree->active.count = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (!is_active(system, block, trusts_rates))
            continue;
        system->rows.items[block->first].trial = ACTIVE;
        while (block->joint && block->joint != &island->joints.items[joint].result.booked)
            joint++;
        if (block->joint)
            block = add_to_link(tree, system, block, &tree->links.items[joint], trusts_rates);
        if (!block || (!block->joint && !add_contact(tree, system, block, &end)))
            return false;
    }
    ARRAY_EACH(struct tree_link, link, tree->links) {
        struct forest_group *group = &forest->groups.items[link->group];
        tree->factored &= group->count == group->lasting + link->active;
        group->count = group->lasting + link->active;
        link->active = 0;
    }
    tree->factored &= forest->groups.count == end.group;
    forest->groups.count = end.group;
    forest->rows.count = end.row;
    return true;
}

static bool take_pass(struct joint_tree *tree, struct solver_island *island, bool trusts_rates)
{
    struct forest *forest = &tree->forest;
    if (!choose_active_set(tree, island, trusts_rates)) {
        tree->factored = false;
        return false;
    }
    tree->factored = tree->factored || LANES_SELECT(forest_factor, island->machine.avx2)(forest);
    if (!tree->factored)
        return false;
    LANES_SELECT(forest_solve, island->machine.avx2)(forest);
    ARRAY_EACH(const struct active_row, active, tree->active) {
        struct constraint_row *row = &island->system.rows.items[active->in_system];
        const struct forest_row *solved = &forest->rows.items[active->in_forest];
        row->impulse += active->compliance > 0
                            ? (solved->bias - row->rate + solved->compliance * solved->impulse) /
                                  active->compliance
                            : solved->impulse;
    }
    return true;
}

static void store_bodies(const struct forest *forest, struct system *system)
{
    const struct forest_node *node = forest->nodes.items;
    ARRAY_EACH(struct solver_body, body, system->bodies) {
        body->impulse = spatial_from_six(&node->impulse);
        body->change =
            spatial_scale(spatial_from_six(&node++->change), 1 / body->dynamics->time_scale);
    }
}

/* Friction that slid or was rolling is likely to go on. A row that moves nothing is not worth a
 * rule of its own. */
static bool may_stick(const struct system *system)
{
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (!(block->weight > 0) || block->normal_count > 1 ||
            (block->size > 1 && block_radius(system, block) > 0 &&
             (!block->sliding_out || *block->sliding_out)))
            return false;
    return true;
}

__attribute__((flatten)) bool tree_solve(struct joint_tree *tree, struct solver_island *island,
                                         double tolerance)
{
    struct system *system = &island->system;
    struct forest *forest = &tree->forest;
    if (island->arena.failed || !may_stick(system))
        return false;
    for (int pass = 0;; pass++) {
        clamp_rows(system);
        apply_rows(forest, system);
        double locks = LANES_SELECT(forest_evaluate, island->machine.avx2)(forest),
               others = measure_rows(forest, system);
        system->work += 2 * (double)(tree->link_rows + system->rows.count);
        if (locks <= tolerance && others <= tolerance) {
            system->error = scalar_max(locks, others);
            store_bodies(forest, system);
            return friction_holds(system, tolerance);
        }
        if (pass == MAX_TREE_PASSES || !take_pass(tree, island, pass > 0))
            return false;
    }
}
