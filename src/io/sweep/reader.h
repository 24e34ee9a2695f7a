/* Reading a sweep's table a row at a time: a whole file, a shard, or the part that a kill left. */
#ifndef OHAOSIM_IO_SWEEP_READER_H
#define OHAOSIM_IO_SWEEP_READER_H

#include "io/result/run_reader.h"
#include "io/sweep/journal.h"

/* It must not move. */
struct sweep_reader {
    struct run_reader file; /* whose arena owns the layout */
    struct sweep_layout layout;
    int64_t committed; /* rows */
    double seconds;    /* of work in them, if it is a part; or 0 */
    struct inputs inputs;

    int64_t next;
    bool has_journal;
    struct journal_cursor journal;
    size_t block;
    void **blocks; /* by field */
    struct arena texts;
    struct text row;
};

/* Whether it is an HDF5 file that says it is a sweep. */
bool path_holds_sweep(const char *path);

/* False after a problem. Close it whatever this returns. */
bool sweep_reader_open(struct sweep_reader *reader, const char *path, struct problems *problems);
/* Good until the next call. NULL after the last, or a problem. */
const struct sweep_row *sweep_reader_next(struct sweep_reader *reader);
void sweep_reader_close(struct sweep_reader *reader);

#endif
