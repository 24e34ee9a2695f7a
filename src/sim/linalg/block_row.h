/* A row of six in vector lanes, as a double4 and a double2, for the kernels: see lanes.h. */
#ifndef OHAOSIM_SIM_LINALG_BLOCK_ROW_H
#define OHAOSIM_SIM_LINALG_BLOCK_ROW_H

#include "sim/linalg/cholesky.h"
#include "sim/math/lanes.h"

typedef double double2 __attribute__((vector_size(16)));

struct block_row {
    double4 head;
    double2 tail;
};

static inline struct block_row row_load(const struct six *from)
{
    return (struct block_row){double4_load(from->at), {from->at[4], from->at[5]}};
}

static inline void row_store(struct six *to, struct block_row row)
{
    double4_store(to->at, row.head);
    memcpy(&to->at[4], &row.tail, sizeof row.tail);
}

/* sum += scale * term, for each of six sums with a scale of its own. */
static inline void rows_add_multiples(struct block_row *sums, struct block_row term,
                                      const struct six *scales)
{
#pragma GCC unroll 6
    for (int i = 0; i < BODY_DOFS; i++) {
        sums[i].head += term.head * scales->at[i];
        sums[i].tail += term.tail * scales->at[i];
    }
}

static inline void rows_load(struct block_row *rows, const struct six_by_six *block)
{
#pragma GCC unroll 6
    for (int i = 0; i < BODY_DOFS; i++)
        rows[i] = row_load(&block->row[i]);
}

static inline void rows_store(struct six_by_six *block, const struct block_row *rows)
{
#pragma GCC unroll 6
    for (int i = 0; i < BODY_DOFS; i++)
        row_store(&block->row[i], rows[i]);
}

static inline struct block_row row_scale(struct block_row row, double scale)
{
    return (struct block_row){row.head * scale, row.tail * scale};
}

static inline struct block_row row_add(struct block_row a, struct block_row b)
{
    return (struct block_row){a.head + b.head, a.tail + b.tail};
}

/* Lane by lane. */
static inline struct block_row row_mul(struct block_row a, struct block_row b)
{
    return (struct block_row){a.head * b.head, a.tail * b.tail};
}

static inline double row_sum(struct block_row row)
{
    double2 low = {row.head[0], row.head[1]}, high = {row.head[2], row.head[3]};
    double2 sum = (low + row.tail) + high;
    return sum[0] + sum[1];
}

#endif
