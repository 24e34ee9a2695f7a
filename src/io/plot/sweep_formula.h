/* A column of a sweep that is computed from the others, such as angle/deg. */
#ifndef OHAOSIM_IO_PLOT_SWEEP_FORMULA_H
#define OHAOSIM_IO_PLOT_SWEEP_FORMULA_H

#include "io/plot/sweep_columns.h"

/* The column of this name, or else the expression's value for each run: a series, if it reads one.
 * NULL after a problem, which names the option. */
const struct sweep_column *sweep_column_for(const struct sweep_columns *table, struct chart *chart,
                                            const char *option, const char *text,
                                            struct problems *problems);

#endif
