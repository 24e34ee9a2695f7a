/* Reading the table /tears of a result. Only a scene in which something can tear has one. */
#ifndef OHAOSIM_IO_RESULT_TEAR_READER_H
#define OHAOSIM_IO_RESULT_TEAR_READER_H

#include "io/report/report.h"
#include "io/result/cursor.h"

struct tear_reader {
    struct cursor columns[5];
};

struct tear_row {
    const char *body; /* good until the next row is read */
    int64_t spring;
    double time, energy; /* s, J */
};

/* False if the file has no such table; it then reads as empty. Close it whatever this returns. */
bool tear_reader_open(struct tear_reader *tears, struct run_reader *reader);
void tear_reader_close(struct tear_reader *tears);

/* False past the last row of this tick, and after a problem, which is left set in the reader. */
bool tear_reader_row(struct tear_reader *tears, size_t index, int64_t tick, struct tear_row *row);

/* Sums the tears up to the last committed frame, and counts each soft group's in its `torn`. False
 * if the file has no such table. */
bool run_sum_tears(struct run_reader *reader, struct tear_totals *totals);

#endif
