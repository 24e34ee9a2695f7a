/* A sweep's table as CSV: `run`, the parameters, the metrics and `status`. A vector has a column
 * for each of KEY.x, KEY.y and KEY.z, and a series for each of NAME.0, NAME.1 and so on. */
#ifndef OHAOSIM_IO_SWEEP_CSV_TABLE_H
#define OHAOSIM_IO_SWEEP_CSV_TABLE_H

#include "io/sweep/layout.h"

/* Each appends a line. */
void sweep_csv_add_header(struct text *sheet, const struct sweep_layout *layout);
void sweep_csv_add_row(struct text *sheet, const struct sweep_layout *layout,
                       const struct sweep_row *row);

#endif
