/* Van der Vorst's BiCGSTAB (1992), preconditioned by the incomplete factorisation that changes the
 * diagonal alone (D-ILU). On a chain that factorisation is exact. */
#include "sim/linalg/sparse.h"

#include <assert.h>
#include <string.h>

enum { MAX_ITERATIONS = 2000 };

/* A stable counting sort of indices into `terms`. A NULL `order` is the identity. */
static size_t *sort_terms(struct arena *arena, uint32_t size, const struct sparse_term *terms,
                          size_t count, const size_t *order, bool by_row)
{
    size_t *next = ARENA_NEW(arena, size_t, (size_t)size + 1),
           *sorted = ARENA_NEW(arena, size_t, count);
    if (!next || !sorted)
        return NULL;
    for (size_t i = 0; i < count; i++)
        next[(by_row ? terms[i].row : terms[i].column) + 1]++;
    for (uint32_t key = 0; key < size; key++)
        next[key + 1] += next[key];
    for (size_t i = 0; i < count; i++) {
        size_t index = order ? order[i] : i;
        sorted[next[by_row ? terms[index].row : terms[index].column]++] = index;
    }
    return sorted;
}

bool sparse_assemble(struct sparse *matrix, struct arena *arena, uint32_t size,
                     const struct sparse_term *terms, size_t count)
{
    *matrix = (struct sparse){
        .size = size,
        .diagonal = ARENA_NEW(arena, dmat3, size),
        .row_start = ARENA_NEW(arena, size_t, (size_t)size + 1),
        .upper_start = ARENA_NEW(arena, size_t, size),
        .columns = ARENA_NEW(arena, uint32_t, count),
        .blocks = ARENA_NEW(arena, dmat3, count),
    };
    const size_t *order = sort_terms(arena, size, terms, count,
                                     sort_terms(arena, size, terms, count, NULL, false), true);
    if (!order || arena->failed)
        return false;

    size_t next = 0, used = 0;
    for (uint32_t row = 0; row < size; row++) {
        matrix->diagonal[row] = mat_scalar(1);
        matrix->upper_start[row] = used;
        for (; next < count && terms[order[next]].row == row; next++) {
            const struct sparse_term *term = &terms[order[next]];
            bool on_diagonal = term->column == row;
            if (!on_diagonal &&
                (used == matrix->row_start[row] || matrix->columns[used - 1] != term->column))
                matrix->columns[used++] = term->column;
            if (term->column < row)
                matrix->upper_start[row] = used;
            dmat3 *sum = on_diagonal ? &matrix->diagonal[row] : &matrix->blocks[used - 1];
            *sum = mat_add(*sum, term->block);
        }
        matrix->row_start[row + 1] = used;
    }
    assert(next == count);
    return true;
}

/* The sum of block times x over part of a row. */
static inline dvec3 row_product(const struct sparse *matrix, size_t from, size_t to, const dvec3 *x)
{
    dvec3 sum = vec_zero();
    for (size_t i = from; i < to; i++)
        sum = vec_add(sum, mat_apply(matrix->blocks[i], x[matrix->columns[i]]));
    return sum;
}

static void multiply(const struct sparse *matrix, const dvec3 *x, dvec3 *product)
{
    for (uint32_t row = 0; row < matrix->size; row++)
        product[row] =
            vec_add(mat_apply(matrix->diagonal[row], x[row]),
                    row_product(matrix, matrix->row_start[row], matrix->row_start[row + 1], x));
}

/* Inverts each pivot D_i = A_ii - sum over j < i of A_ij D_j^-1 A_ji. Rows are visited in order, so
 * one cursor for each row finds every A_ji. */
static void factorize(const struct sparse *matrix, size_t *cursors, dmat3 *inverse_pivots)
{
    memcpy(cursors, matrix->upper_start, matrix->size * sizeof *cursors);
    for (uint32_t row = 0; row < matrix->size; row++) {
        dmat3 pivot = matrix->diagonal[row];
        for (size_t i = matrix->row_start[row]; i < matrix->upper_start[row]; i++) {
            uint32_t earlier = matrix->columns[i];
            size_t *mirror = &cursors[earlier], end = matrix->row_start[earlier + 1];
            while (*mirror < end && matrix->columns[*mirror] < row)
                ++*mirror;
            if (*mirror < end && matrix->columns[*mirror] == row)
                pivot = mat_add_scaled(pivot,
                                       mat_mul(mat_mul(matrix->blocks[i], inverse_pivots[earlier]),
                                               matrix->blocks[*mirror]),
                                       -1);
        }
        /* An incomplete factorisation can break down where the matrix itself does not. */
        if (!(mat_determinant(pivot) > 0))
            pivot = matrix->diagonal[row];
        inverse_pivots[row] = isnormal(mat_determinant(pivot)) ? mat_inverse(pivot) : mat_scalar(1);
    }
}

/* Solves (D + L) D^-1 (D + U) y = x. */
static void precondition(const struct sparse *matrix, const dmat3 *inverse_pivots, const dvec3 *x,
                         dvec3 *y)
{
    for (uint32_t row = 0; row < matrix->size; row++)
        y[row] = mat_apply(inverse_pivots[row],
                           vec_sub(x[row], row_product(matrix, matrix->row_start[row],
                                                       matrix->upper_start[row], y)));
    for (uint32_t row = matrix->size; row-- > 0;)
        y[row] = vec_sub(
            y[row], mat_apply(inverse_pivots[row], row_product(matrix, matrix->upper_start[row],
                                                               matrix->row_start[row + 1], y)));
}

static double dot(uint32_t size, const dvec3 *a, const dvec3 *b)
{
    double sum = 0;
    for (uint32_t i = 0; i < size; i++)
        sum += vec_dot(a[i], b[i]);
    return sum;
}

static void add_scaled(uint32_t size, dvec3 *a, const dvec3 *b, double scale)
{
    for (uint32_t i = 0; i < size; i++)
        a[i] = vec_add_scaled(a[i], b[i], scale);
}

bool sparse_solve(const struct sparse *matrix, struct arena *arena, const dvec3 *rhs,
                  dvec3 *solution, double tolerance)
{
    assert(rhs != solution);
    uint32_t n = matrix->size;
    dmat3 *inverse_pivots = ARENA_NEW(arena, dmat3, n);
    size_t *cursors = ARENA_NEW(arena, size_t, n);
    dvec3 *residual = arena_copy(arena, rhs, n, sizeof *rhs),
          *direction = arena_copy(arena, rhs, n, sizeof *rhs);
    dvec3 *preconditioned = ARENA_NEW(arena, dvec3, n), *v = ARENA_NEW(arena, dvec3, n),
          *t = ARENA_NEW(arena, dvec3, n);
    if (arena->failed)
        return false;
    factorize(matrix, cursors, inverse_pivots);
    memset(solution, 0, n * sizeof *solution);

    const double start = dot(n, rhs, rhs), goal = tolerance * tolerance * start;
    double rho = start;
    for (int iteration = 0; iteration < MAX_ITERATIONS && dot(n, residual, residual) > goal;
         iteration++) {
        precondition(matrix, inverse_pivots, direction, preconditioned);
        multiply(matrix, preconditioned, v);
        double alpha = rho / dot(n, rhs, v);
        if (!isnormal(alpha))
            break;
        add_scaled(n, solution, preconditioned, alpha);
        add_scaled(n, residual, v, -alpha);

        precondition(matrix, inverse_pivots, residual, preconditioned);
        multiply(matrix, preconditioned, t);
        double omega = dot(n, t, residual) / dot(n, t, t);
        if (!isnormal(omega))
            break;
        add_scaled(n, solution, preconditioned, omega);
        add_scaled(n, residual, t, -omega);

        double next_rho = dot(n, rhs, residual), beta = next_rho / rho * (alpha / omega);
        for (uint32_t i = 0; i < n; i++)
            direction[i] =
                vec_add_scaled(residual[i], vec_add_scaled(direction[i], v[i], -omega), beta);
        rho = next_rho;
    }
    return dot(n, residual, residual) <= start / 4;
}
