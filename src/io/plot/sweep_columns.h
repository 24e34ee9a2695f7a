/* A sweep's table in memory, as columns of numbers. A chart's arena owns it. */
#ifndef OHAOSIM_IO_PLOT_SWEEP_COLUMNS_H
#define OHAOSIM_IO_PLOT_SWEEP_COLUMNS_H

#include "io/plot/chart.h"

enum column_role { COLUMN_BOOKKEEPING, COLUMN_PARAMETER, COLUMN_METRIC };

/* A vector is three of these, KEY.x and so on. A text is an index into the axis's categories. */
struct sweep_column {
    enum column_role role;
    struct axis axis;
    double *values; /* `width` to a run */
    size_t width;
    const double *samples; /* of a series: its times, or indices; else NULL */
    bool is_timed;

    double *levels; /* the distinct finite values, in order; none for a series */
    size_t level_count;
    bool had_wild_values;
    bool follows; /* it is a component of the vector before it, and says nothing more */
    const struct sweep_column *stands_for; /* the column that it is a one-to-one function of */
};

/* A param of the scene, as it is written there. */
struct sweep_param {
    const char *name, *text;
};

struct sweep_columns {
    struct list columns, params;
    size_t runs;
    int64_t planned_runs;
    const double *status;
    bool is_grid;
    const char *description; /* may be NULL */
};

/* A failed run may have blown up. Unless `keeps_wild`, a value of one that would flatten all the
 * others becomes NaN. False after a problem. */
bool sweep_columns_read(struct sweep_columns *table, struct chart *chart, const char *path,
                        bool keeps_wild, struct problems *problems);
/* NULL if there is none. */
const struct sweep_column *sweep_columns_find(const struct sweep_columns *table, const char *name);
/* Appends their names, with commas between. */
void sweep_columns_list(const struct sweep_columns *table, struct text *names);
/* Sets the levels, and the axis that suits them. A failure stays set in the arena. */
void column_find_levels(struct sweep_column *column, size_t runs, struct arena *arena);
/* The index of a run's value among the levels, or their count if it is not finite. */
size_t column_level(const struct sweep_column *column, size_t run);

#endif
