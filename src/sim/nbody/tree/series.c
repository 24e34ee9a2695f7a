/* A kernel: see lanes.h. Cells a and b, with moments A and B and centres R = a - b apart, have the
 * binding energy
 *
 *     W = sum over |n| + |m| <= ORDER of A[n] (-1)^|m| B[m] D[n + m],
 *
 * where D[k] is the kth derivative of 1 / sqrt(R^2 + e^2). The forces are the exact gradient of W.
 * Moving a point changes its cell's moments, which gives Dehnen's field; but it also moves the
 * cell's centre, which leaves the terms of the highest order with D[n + m + 1]. That remainder is
 * shared out by mass. Since W does not change when both cells move or turn together, momentum and
 * angular momentum are kept to rounding. */
#include "sim/nbody/tree/series.h"

/* McMurchie and Davidson's recurrence. With g[j] = (d / (r dr))^j of 1 / r, the derivatives of g[j]
 * up to degree `top` follow from those of g[j + 1] up to one less, and overwrite them. It runs at
 * unit distance, so that no high power of r arises. */
static void kernel_derivatives(const struct gravity_tree *tree, const double4 apart[3],
                               double4 D[FORCE_TERMS])
{
    double4 inverse =
        1 / double4_sqrt(offsets_squared(apart) + scalar_square(tree->settings.softening));
    double4 direction[3] = {apart[0] * inverse, apart[1] * inverse, apart[2] * inverse};
    double g[ORDER + 2] = {1};
    EACH_UNROLLED(j, 1, ORDER + 2)
        g[j] = g[j - 1] * (1 - 2 * j);
    EACH_UNROLLED(top, 0, ORDER + 2) {
        EACH_UNROLLED(from_last, 1, FORCE_TERMS) {
            int k = FORCE_TERMS - from_last;
            if (term_degree(k) > top)
                continue;
            int axis = term_axis(k), lower = term_lowered(k, axis),
                power = term_powers[lower][axis];
            D[k] = direction[axis] * D[lower];
            if (power > 0)
                D[k] += (double)power * D[term_lowered(lower, axis)];
        }
        D[0] = double4_all(g[ORDER + 1 - top]);
    }
    double4 scale[ORDER + 2] = {inverse};
    EACH_UNROLLED(n, 1, ORDER + 2)
        scale[n] = scale[n - 1] * inverse;
    EACH_UNROLLED(k, 0, FORCE_TERMS)
        D[k] *= scale[term_degree(k)];
}

static inline void transpose(double4 to[LANES], double4 a, double4 b, double4 c, double4 d)
{
    double4 even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6),
            odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    double4 even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6),
            odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
    to[0] = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
    to[1] = __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
    to[2] = __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
    to[3] = __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
}

/* One cell of each pair, in a lane of its own. */
struct cell_lanes {
    struct multipole *of[LANES];
    double4 moments[PADDED_TERMS], field[PADDED_TERMS];
};

static void cell_lanes_load(struct cell_lanes *lanes, const struct gravity_tree *tree,
                            const struct cell *const cells[LANES])
{
    struct multipole **of = lanes->of;
    for (int lane = 0; lane < LANES; lane++)
        of[lane] = multipole_of(tree, cells[lane]);
    for (int n = 0; n < PADDED_TERMS; n += LANES)
        transpose(lanes->moments + n, double4_load(of[0]->moments + n),
                  double4_load(of[1]->moments + n), double4_load(of[2]->moments + n),
                  double4_load(of[3]->moments + n));
    EACH_UNROLLED(n, TERMS, PADDED_TERMS)
        lanes->field[n] = double4_all(0);
}

static void cell_lanes_store(const struct cell_lanes *lanes, int count)
{
    for (int n = 0; n < PADDED_TERMS; n += LANES) {
        double4 rows[LANES];
        transpose(rows, lanes->field[n], lanes->field[n + 1], lanes->field[n + 2],
                  lanes->field[n + 3]);
        for (int lane = 0; lane < count; lane++)
            double4_add_to(lanes->of[lane]->field + n, rows[lane]);
    }
}

/* Changes the sign of the terms of odd degree. */
static void reflect(double4 multipole[TERMS])
{
    EACH_UNROLLED(n, 0, TERMS)
        if (term_degree(n) % 2)
            multipole[n] = -multipole[n];
}

static void convolve(double4 *restrict field, const double4 moments[TERMS],
                     const double4 D[FORCE_TERMS])
{
    EACH_UNROLLED(n, 0, TERMS) {
        field[n] = moments[0] * D[n];
        EACH_UNROLLED(m, 1, TERMS)
            if (terms_fit(n, m))
                field[n] += moments[m] * D[term_product(n, m)];
    }
}

/* Adds the force that comes of moving the centres. b's moments are reflected. */
static void add_remainder(const double4 D[FORCE_TERMS], struct cell_lanes *a, struct cell_lanes *b)
{
    double4 product[TERMS];
    EACH_UNROLLED(k, TERMS_BELOW(ORDER), TERMS)
        product[k] = double4_all(0);
    EACH_UNROLLED(n, 0, TERMS)
        EACH_UNROLLED(m, 0, TERMS)
            if (term_degree(n) + term_degree(m) == ORDER)
                product[term_product(n, m)] += a->moments[n] * b->moments[m];
    double4 per_a = 1 / a->moments[0], per_b = 1 / b->moments[0];
    EACH_UNROLLED(n, FIRST_AXIS_TERM, FIRST_AXIS_TERM + 3) {
        double4 force = {0};
        EACH_UNROLLED(k, TERMS_BELOW(ORDER), TERMS)
            force += product[k] * D[term_product(n, k)];
        a->field[n] += force * per_a;
        b->field[n] -= force * per_b;
    }
}

void LANES_NAME(series_interact_cells)(const struct gravity_tree *tree, struct cell_pairs pairs)
{
    for (int lane = pairs.count; lane < LANES; lane++) {
        pairs.a[lane] = pairs.a[0];
        pairs.b[lane] = pairs.b[0];
    }
    double4 apart[3], D[FORCE_TERMS], binding = {0};
    EACH_UNROLLED(axis, 0, 3)
        for (int lane = 0; lane < LANES; lane++)
            apart[axis][lane] = pairs.a[lane]->center.at[axis] - pairs.b[lane]->center.at[axis];
    kernel_derivatives(tree, apart, D);

    struct cell_lanes a, b;
    cell_lanes_load(&a, tree, pairs.a);
    cell_lanes_load(&b, tree, pairs.b);
    reflect(b.moments);
    convolve(a.field, b.moments, D);
    convolve(b.field, a.moments, D);
    EACH_UNROLLED(n, 0, TERMS)
        binding += a.moments[n] * a.field[n];
    reflect(b.field);
    add_remainder(D, &a, &b);
    a.field[0] = binding;
    b.field[0] = double4_all(0);
    cell_lanes_store(&a, pairs.count);
    cell_lanes_store(&b, pairs.count);
}

/* Here b is a point, whose only moment is its mass. */
void LANES_NAME(series_interact_points)(const struct gravity_tree *tree, const struct cell *cell,
                                        const struct cell *leaf)
{
    const struct points *points = &tree->points;
    struct multipole *multipole = multipole_of(tree, cell);
    double4 field[TERMS] = {0};
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i += LANES) {
        double4 apart[3], D[FORCE_TERMS], mass = double4_load(points->mass + i), binding = {0};
        offsets_load(apart, points, i, cell->center);
        EACH_UNROLLED(axis, 0, 3)
            apart[axis] = -apart[axis];
        kernel_derivatives(tree, apart, D);
        EACH_UNROLLED(n, 0, TERMS)
            binding += multipole->moments[n] * D[n];
        field[0] += mass * binding;
        EACH_UNROLLED(n, 1, TERMS)
            field[n] += mass * D[n];
        EACH_UNROLLED(axis, 0, 3) {
            double4 pull = {0}, remainder = {0};
            EACH_UNROLLED(n, 0, TERMS_BELOW(ORDER))
                pull += multipole->moments[n] * D[term_product(n, FIRST_AXIS_TERM + axis)];
            EACH_UNROLLED(n, TERMS_BELOW(ORDER), TERMS)
                remainder += multipole->moments[n] * D[term_product(n, FIRST_AXIS_TERM + axis)];
            double4_add_to(points->force[axis] + i, -mass * (pull + remainder));
            field[FIRST_AXIS_TERM + axis] += mass * (remainder / multipole->moments[0]);
        }
    }
    EACH_UNROLLED(n, 0, TERMS)
        multipole->field[n] += double4_sum(field[n]);
}
