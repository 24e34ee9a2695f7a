/* Writing the cells of a CSV file, so that a spreadsheet reads text as text. */
#ifndef OHAOSIM_IO_BASE_CSV_WRITER_H
#define OHAOSIM_IO_BASE_CSV_WRITER_H

#include "sim/base/text.h"

/* Appends a cell. Text that a spreadsheet would take for a formula gets an apostrophe in front. */
void csv_add_text(struct text *line, const char *text);
/* To the last bit; or nan, inf or -inf. */
void csv_add_number(struct text *line, double number);
/* The text of a cell that has been read, without such an apostrophe. */
const char *csv_plain_text(const char *cell);

#endif
