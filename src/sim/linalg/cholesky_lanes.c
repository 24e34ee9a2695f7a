/* The numerical factorisation, as a kernel: see lanes.h. */
#include "sim/linalg/block_row.h"

void LANES_NAME(block_add_outers)(struct six_by_six *block, const struct outer_term *terms,
                                  int count, int left, int right)
{
    struct block_row sums[BODY_DOFS];
    rows_load(sums, block);
    for (const struct outer_term *term = terms; term < terms + count; term++)
        rows_add_multiples(sums, row_scale(row_load(&term->part[right]), term->weight),
                           &term->part[left]);
    rows_store(block, sums);
}

/* Leaves L in the lower triangle, with its diagonal inverted. Only rounding can take a pivot below
 * the least eigenvalue. */
static void factor_block(struct six_by_six *block, double min_pivot)
{
    for (int i = 0; i < BODY_DOFS; i++) {
        double *row = block->row[i].at;
        for (int j = 0; j <= i; j++) {
            double rest = row[j];
            for (int k = 0; k < j; k++)
                rest -= row[k] * block->row[j].at[k];
            row[j] = j < i ? rest * block->row[j].at[j] : 1 / sqrt(scalar_max(min_pivot, rest));
        }
    }
}

/* Replaces a block B by the transpose of B L^-T. */
static void solve_triangular(struct six_by_six *block, const struct six_by_six *factor)
{
    struct block_row columns[BODY_DOFS];
    const struct six *row = block->row;
    for (int k = 0; k < BODY_DOFS; k++) {
        struct block_row column = {{row[0].at[k], row[1].at[k], row[2].at[k], row[3].at[k]},
                                   {row[4].at[k], row[5].at[k]}};
        for (int earlier = 0; earlier < k; earlier++) {
            column.head -= columns[earlier].head * factor->row[k].at[earlier];
            column.tail -= columns[earlier].tail * factor->row[k].at[earlier];
        }
        columns[k] = row_scale(column, factor->row[k].at[k]);
    }
    rows_store(block, columns);
}

/* block += left^T right */
static inline void add_product(struct six_by_six *block, const struct six_by_six *left,
                               const struct six_by_six *right)
{
    struct block_row sums[BODY_DOFS];
    rows_load(sums, block);
#pragma GCC unroll 6
    for (int k = 0; k < BODY_DOFS; k++)
        rows_add_multiples(sums, row_load(&right->row[k]), &left->row[k]);
    rows_store(block, sums);
}

/* The Schur-complement update of the column of one entry's node. Fill-in guarantees that the
 * target column has a block for each later entry. */
static void update_column(struct cholesky *matrix, size_t entry, size_t end)
{
    const struct factor_entry *entries = matrix->entries.items;
    struct six_by_six *below = matrix->below.items, negated;
    for (int k = 0; k < BODY_DOFS; k++)
        row_store(&negated.row[k], row_scale(row_load(&below[entry].row[k]), -1));
    add_product(&matrix->diagonal.items[entries[entry].node], &below[entry], &negated);
    size_t target = matrix->nodes.items[entries[entry].node].first_entry;
    for (size_t later = entry + 1; later < end; later++) {
        while (entries[target].rank != entries[later].rank)
            target++;
        add_product(&below[target], &below[later], &negated);
    }
}

void LANES_NAME(cholesky_factor)(struct cholesky *matrix)
{
    ARRAY_EACH(const uint32_t, index, matrix->order) {
        const struct graph_node *node = &matrix->nodes.items[*index];
        size_t first = node->first_entry, end = first + node->entry_count;
        factor_block(&matrix->diagonal.items[*index], matrix->min_pivot);
        for (size_t entry = first; entry < end; entry++)
            solve_triangular(&matrix->below.items[entry], &matrix->diagonal.items[*index]);
        for (size_t entry = first; entry < end; entry++)
            update_column(matrix, entry, end);
    }
}
