/* Reading one dataset of a result a row at a time, through a buffer of a bounded size. */
#ifndef OHAOSIM_IO_RESULT_CURSOR_H
#define OHAOSIM_IO_RESULT_CURSOR_H

#include "io/result/run_reader.h"

/* Set the first group of fields, and zero the rest. The reader's arena owns the buffer. */
struct cursor {
    struct run_reader *reader;
    const char *path;
    enum h5_type type;
    size_t width; /* values to a row */
    size_t rows;  /* that were committed */
    size_t block; /* rows to read at once */

    size_t first, held; /* the rows in the buffer */
    char *buffer;
    struct arena texts;
};

/* Good until the next call. NULL after a problem, which the reader reports once. */
const void *cursor_row(struct cursor *cursor, size_t row);
/* Only a cursor over texts needs this. */
void cursor_close(struct cursor *cursor);

#endif
