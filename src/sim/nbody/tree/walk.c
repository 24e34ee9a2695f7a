#include "sim/nbody/tree/walk.h"

#include "sim/nbody/tree/series.h"

static const double max_weighting = 3;

struct walk {
    const struct gravity_tree *tree;
    struct cell_pairs waiting; /* until they fill the lanes */
};

/* The errors of many like pulls average out, but not that of one pull that outweighs the rest. So
 * a cell counts as wider when it faces a much heavier one. */
static double width_facing(const struct cell *cell, const struct cell *other)
{
    return cell->radius * scalar_min(scalar_max(other->heft / cell->heft, 1), max_weighting);
}

/* Two cells' offsets seldom line up, so the narrower counts by half. But the series converges only
 * while the cells do not touch, whatever theta is. */
static double joint_width(double a, double b, double theta)
{
    return scalar_max(scalar_max(a, b) + scalar_min(a, b) / 2, theta * (a + b));
}

/* Softening smooths the field as distance does, and widens the series' reach as much. */
static bool is_far(const struct tree_settings *settings, double width, double distance_squared)
{
    double reach = distance_squared + scalar_square(settings->softening);
    return scalar_square(width + SERIES_SHORTEST) < scalar_square(settings->theta) * reach;
}

static bool points_are_far(const struct gravity_tree *tree, const struct cell *leaf,
                           const struct cell *cell, double width)
{
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i += LANES) {
        double4 offset[3];
        offsets_load(offset, &tree->points, i, cell->center);
        double4 square = offsets_squared(offset);
        double least =
            scalar_min(scalar_min(square[0], square[1]), scalar_min(square[2], square[3]));
        if (!is_far(&tree->settings, width, least))
            return false;
    }
    return true;
}

static void join(struct walk *walk, const struct cell *a, const struct cell *b)
{
    struct cell_pairs *waiting = &walk->waiting;
    waiting->a[waiting->count] = a;
    waiting->b[waiting->count] = b;
    if (++waiting->count == LANES) {
        LANES_NAME(series_join_cells)(walk->tree, *waiting);
        waiting->count = 0;
    }
}

static void walk_between(struct walk *walk, const struct cell *a, const struct cell *b)
{
    const struct gravity_tree *tree = walk->tree;
    double width_a = width_facing(a, b), width_b = width_facing(b, a);
    if (is_far(&tree->settings, joint_width(width_a, width_b, tree->settings.theta),
               vec_length_squared(vec_sub(a->center, b->center)))) {
        join(walk, a, b);
        return;
    }
    if (!a->second && !b->second) {
        runs_meet(tree->points, a->first, b->first, LEAF, tree->settings.softening);
        return;
    }
    /* The wider cell is opened. If it is a leaf, its points may each be far from the other cell. */
    bool opens_a = a->second && (!b->second || width_a > width_b);
    const struct cell *opened = opens_a ? a : b, *other = opens_a ? b : a;
    double width = opens_a ? width_a : width_b, other_width = opens_a ? width_b : width_a;
    if (other_width > width && points_are_far(tree, other, opened, width)) {
        LANES_NAME(series_join_points)(tree, opened, other);
        return;
    }
    walk_between(walk, other, opened + 1);
    walk_between(walk, other, opened + opened->second);
}

void LANES_NAME(walk_branches)(const struct gravity_tree *tree, const struct cell *a,
                               const struct cell *b)
{
    struct walk walk = {.tree = tree};
    if (a != b) {
        walk_between(&walk, a, b);
    } else {
        for (const struct cell *cell = a; cell < a + cells_for(a->count); cell++) {
            if (cell->second)
                walk_between(&walk, cell + 1, cell + cell->second);
            else
                runs_meet(tree->points, cell->first, cell->first, LEAF, tree->settings.softening);
        }
    }
    if (walk.waiting.count)
        LANES_NAME(series_join_cells)(tree, walk.waiting);
}
