/* Sobol's indices of each metric, from the rows of a Saltelli design as they go by.
 *
 * With k keys, a sample is k + 2 points in a row: A, B, and for each key, A with that key from B.
 * A point's value is the mean over its replicates. Memory does not grow with the samples. */
#ifndef OHAOSIM_IO_SWEEP_SENSITIVITY_H
#define OHAOSIM_IO_SWEEP_SENSITIVITY_H

#include "io/sweep/layout.h"

#define SENSITIVITY_CONFIDENCE 0.95

enum { INDEX_FIRST, INDEX_TOTAL, INDEX_KINDS };
extern const char *const index_names[INDEX_KINDS];

/* All are NaN if the metric does not vary, or there are fewer than two samples. */
struct sobol_index {
    double value, interval[2];
};

struct metric_sensitivity {
    const struct sweep_field *field;
    int64_t samples;                            /* in which every run gave a value */
    struct sobol_index (*indices)[INDEX_KINDS]; /* by key, once finished */

    double *points;      /* of the sample that is under way */
    double origin, unit; /* which keep the sums from cancelling and overflowing */
    double *blocks;      /* the sums over each `block_size` consecutive samples */
    int64_t block_size;
};

/* The layout must outlive it. */
struct sensitivity {
    const struct sweep_layout *layout;
    int64_t samples, replicates; /* as planned; no samples if it is no Saltelli design */
    size_t key_count, metric_count;
    struct metric_sensitivity *metrics; /* of those that are no series */
    int64_t rows_in_sample;
};

/* The arena owns the memory. These two return false when it ran out. */
bool sensitivity_start(struct sensitivity *sensitivity, const struct sweep_layout *layout,
                       struct arena *arena);
bool sensitivity_finish(struct sensitivity *sensitivity, struct arena *arena);
/* Rows come in order, from any run on. */
void sensitivity_add(struct sensitivity *sensitivity, const struct sweep_row *row);

#endif
