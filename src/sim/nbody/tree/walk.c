#include "sim/nbody/tree/walk.h"

#include "sim/nbody/tree/series.h"

static const double max_weighting = 3;

struct dual_tree_walk {
    const struct gravity_tree *tree;
    struct cell_pairs queue; /* until they fill the lanes */
};

/* The errors of many similar interactions average out, but that of one dominant interaction does
 * not. So the radius is scaled by (other mass / own mass)^(1/8), clamped to between 1 and
 * max_weighting. */
static double weighted_radius(const struct cell *cell, const struct cell *other)
{
    return cell->radius *
           scalar_min(scalar_max(other->mass_eighth_root / cell->mass_eighth_root, 1),
                      max_weighting);
}

/* The size in the opening criterion. The offsets within two cells are seldom collinear, so the
 * smaller radius counts by half. The second term keeps the two spheres disjoint for any theta,
 * which the series needs in order to converge. */
static double combined_width(double a, double b, double theta)
{
    return scalar_max(scalar_max(a, b) + scalar_min(a, b) / 2, theta * (a + b));
}

/* The opening criterion, width < theta sqrt(r^2 + e^2). Plummer softening e extends the series'
 * radius of convergence as distance does. */
static bool is_well_separated(const struct tree_settings *settings, double width,
                              double distance_squared)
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
        double nearest =
            scalar_min(scalar_min(square[0], square[1]), scalar_min(square[2], square[3]));
        if (!is_well_separated(&tree->settings, width, nearest))
            return false;
    }
    return true;
}

static void queue_interaction(struct dual_tree_walk *walk, const struct cell *a,
                              const struct cell *b)
{
    struct cell_pairs *queue = &walk->queue;
    queue->a[queue->count] = a;
    queue->b[queue->count] = b;
    if (++queue->count == LANES) {
        LANES_NAME(series_interact_cells)(walk->tree, *queue);
        queue->count = 0;
    }
}

static void walk_between(struct dual_tree_walk *walk, const struct cell *a, const struct cell *b)
{
    const struct gravity_tree *tree = walk->tree;
    double width_a = weighted_radius(a, b), width_b = weighted_radius(b, a);
    if (is_well_separated(&tree->settings, combined_width(width_a, width_b, tree->settings.theta),
                          vec_length_squared(vec_sub(a->center, b->center)))) {
        queue_interaction(walk, a, b);
        return;
    }
    if (!a->second && !b->second) {
        runs_interact(tree->points, a->first, b->first, LEAF, tree->settings.softening);
        return;
    }
    /* The wider cell is opened. If it is a leaf, its points may each be far from the other cell. */
    bool opens_a = a->second && (!b->second || width_a > width_b);
    const struct cell *opened = opens_a ? a : b, *other = opens_a ? b : a;
    double width = opens_a ? width_a : width_b, other_width = opens_a ? width_b : width_a;
    if (other_width > width && points_are_far(tree, other, opened, width)) {
        LANES_NAME(series_interact_points)(tree, opened, other);
        return;
    }
    walk_between(walk, other, opened + 1);
    walk_between(walk, other, opened + opened->second);
}

void LANES_NAME(walk_branches)(const struct gravity_tree *tree, const struct cell *a,
                               const struct cell *b)
{
    struct dual_tree_walk walk = {.tree = tree};
    if (a != b) {
        walk_between(&walk, a, b);
    } else {
        for (const struct cell *cell = a; cell < a + cells_for(a->count); cell++) {
            if (cell->second)
                walk_between(&walk, cell + 1, cell + cell->second);
            else
                runs_interact(tree->points, cell->first, cell->first, LEAF,
                              tree->settings.softening);
        }
    }
    if (walk.queue.count)
        LANES_NAME(series_interact_cells)(tree, walk.queue);
}
