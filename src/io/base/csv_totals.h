/* Telling whether the last row of a table is a spreadsheet's totals, as the rows go by. */
#ifndef OHAOSIM_IO_BASE_CSV_TOTALS_H
#define OHAOSIM_IO_BASE_CSV_TOTALS_H

#include "io/base/csv.h"

/* Zeroed, it has seen no row. */
struct csv_totals {
    struct column_sum *columns; /* in the reader's arena */
    size_t column_count, row_count;
    bool labelled; /* the latest row says "total" or "sum" */
};

/* Takes in the reader's present row. False after a problem. */
bool csv_totals_add_row(struct csv_totals *totals, struct csv *csv);

/* Whether the latest row sums three or more rows in every column of numbers, two of which are not
 * all zero; or is labelled as a total, and sums any one column. */
bool csv_totals_in_last_row(const struct csv_totals *totals);

#endif
