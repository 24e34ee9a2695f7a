/* A kernel: see lanes.h. Moments pass up the tree and fields down it. Moving a polynomial's origin
 * loses nothing, so neither pass adds any error but rounding. */
#include "sim/nbody/tree/series.h"

/* offset^n / n! */
static void list_powers(const double4 offset[3], double4 powers[TERMS])
{
    powers[0] = double4_all(1);
    EACH_UNROLLED(n, 1, TERMS) {
        int axis = term_axis(n);
        powers[n] = powers[term_lowered(n, axis)] * (offset[axis] * (1.0 / term_powers[n][axis]));
    }
}

/* The same for a cell's two children, in the first two lanes. */
static void list_child_powers(const struct cell *cell, double4 powers[TERMS])
{
    double4 offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = (double4){cell[1].center.at[axis] - cell->center.at[axis],
                                 cell[cell->second].center.at[axis] - cell->center.at[axis]};
    list_powers(offset, powers);
}

/* And for four of a leaf's points, of which padding is put at the centre. */
static void list_point_powers(const struct gravity_tree *tree, const struct cell *leaf,
                              size_t first, double4 powers[TERMS])
{
    double4 offset[3];
    offsets_load(offset, &tree->points, first, leaf->center);
    for (size_t lane = leaf->first + leaf->count - first; lane < LANES; lane++)
        offset[0][lane] = offset[1][lane] = offset[2][lane] = 0;
    list_powers(offset, powers);
}

static dvec3 position_of(const struct points *points, size_t i)
{
    return vec(points->position[0][i], points->position[1][i], points->position[2][i]);
}

/* Returns its mass. */
static double measure_cell(const struct gravity_tree *tree, struct cell *cell)
{
    const struct points *points = &tree->points;
    size_t end = cell->first + cell->count;
    dvec3 origin = position_of(points, cell->first), moment = vec_zero();
    double mass = 0, farthest = 0;
    if (cell->second) {
        const struct cell *children[] = {cell + 1, cell + cell->second};
        for (int i = 0; i < 2; i++) {
            double part = multipole_of(tree, children[i])->moments[0];
            moment = vec_add_scaled(moment, vec_sub(children[i]->center, origin), part);
            mass += part;
            if (isinf(children[i]->radius))
                farthest = INFINITY;
        }
    } else {
        for (size_t i = cell->first; i < end; i++) {
            moment =
                vec_add_scaled(moment, vec_sub(position_of(points, i), origin), points->mass[i]);
            mass += points->mass[i];
        }
    }
    cell->center = vec_add_scaled(origin, moment, 1 / mass);
    for (size_t i = cell->first; i < end; i++)
        farthest =
            scalar_max(farthest, vec_length_squared(vec_sub(position_of(points, i), cell->center)));
    bool fits = vec_is_finite(cell->center) && farthest < SERIES_LONGEST * SERIES_LONGEST;
    cell->radius = fits ? sqrt(farthest) : INFINITY;
    cell->mass_eighth_root = sqrt(sqrt(sqrt(mass)));
    return mass;
}

static void moments_from_points(const struct gravity_tree *tree, const struct cell *leaf)
{
    double4 powers[TERMS], sums[TERMS] = {0};
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i += LANES) {
        list_point_powers(tree, leaf, i, powers);
        for (int n = 1; n < TERMS; n++)
            sums[n] += double4_load(tree->points.mass + i) * powers[n];
    }
    for (int n = 1; n < TERMS; n++)
        multipole_of(tree, leaf)->moments[n] = double4_sum(sums[n]);
}

static void moments_from_children(const struct gravity_tree *tree, const struct cell *cell)
{
    struct multipole *multipole = multipole_of(tree, cell);
    double4 powers[TERMS];
    list_child_powers(cell, powers);
    for (int n = 0; n < TERMS; n++) {
        double first = multipole[1].moments[n], second = multipole[cell->second].moments[n];
        for (int m = n == 0; m < TERMS_BELOW(ORDER + 1 - term_degree(n)); m++)
            multipole->moments[term_product(n, m)] += first * powers[m][0] + second * powers[m][1];
    }
}

void LANES_NAME(series_upward_pass)(const struct gravity_tree *tree, struct cell *root)
{
    for (size_t i = cells_for(root->count); i-- > 0;) {
        struct cell *cell = root + i;
        *multipole_of(tree, cell) = (struct multipole){.moments = {measure_cell(tree, cell)}};
        if (isinf(cell->radius))
            continue;
        if (cell->second)
            moments_from_children(tree, cell);
        else
            moments_from_points(tree, cell);
    }
}

/* A field's nth derivative, at the offsets whose powers these are. */
static double4 derivative_at(const double *field, int n, const double4 powers[TERMS])
{
    double4 sum = {0};
    for (int m = 0; m < TERMS_BELOW(ORDER + 1 - term_degree(n)); m++)
        sum += field[term_product(n, m)] * powers[m];
    return sum;
}

static void field_to_children(const struct gravity_tree *tree, const struct cell *cell)
{
    struct multipole *multipole = multipole_of(tree, cell);
    double4 powers[TERMS];
    list_child_powers(cell, powers);
    for (int n = 1; n < TERMS; n++) {
        double4 derivative = derivative_at(multipole->field, n, powers);
        multipole[1].field[n] += derivative[0];
        multipole[cell->second].field[n] += derivative[1];
    }
}

static void field_to_points(const struct gravity_tree *tree, const struct cell *leaf)
{
    const double *field = multipole_of(tree, leaf)->field;
    double4 powers[TERMS];
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i += LANES) {
        list_point_powers(tree, leaf, i, powers);
        for (int axis = 0; axis < 3; axis++)
            double4_add_to(tree->points.force[axis] + i,
                           double4_load(tree->points.mass + i) *
                               derivative_at(field, FIRST_AXIS_TERM + axis, powers));
    }
}

void LANES_NAME(series_downward_pass)(const struct gravity_tree *tree, const struct cell *root)
{
    for (const struct cell *cell = root; cell < root + cells_for(root->count); cell++) {
        if (isinf(cell->radius))
            continue;
        tree->points.potential[cell->first] -= multipole_of(tree, cell)->field[0];
        if (cell->second)
            field_to_children(tree, cell);
        else
            field_to_points(tree, cell);
    }
}
