/* Telling whether the last row of a table is a spreadsheet's totals, as the rows go by. */
#ifndef OHAOSIM_IO_BASE_CSV_TOTALS_H
#define OHAOSIM_IO_BASE_CSV_TOTALS_H

#include "io/base/csv.h"

/* Zeroed, it has seen no row. */
struct totals {
    struct column_sum *columns; /* in the reader's arena */
    size_t column_count, row_count;
    bool labelled; /* the latest row says "total" or "sum" */
};

/* Takes in the reader's present row. False after a problem. */
bool totals_add_row(struct totals *totals, struct csv *csv);

/* Whether the latest row sums three or more rows in every column of numbers, two of which are not
 * all zero; or is labelled as a total, and sums any one column. */
bool totals_in_last_row(const struct totals *totals);

#endif
