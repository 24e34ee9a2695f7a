/* Writing a sweep's table a row at a time, in bounded memory.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_SWEEP_WRITER_H
#define OHAOSIM_IO_SWEEP_WRITER_H

#include "io/files/part_file.h"
#include "io/result/table.h"
#include "io/sweep/layout.h"

/* It must not move. */
struct sweep_writer {
    const struct sweep_layout *layout;
    struct part_file *part;
    struct h5 h5;
    struct table table;
    struct arena arena, texts; /* the second holds those of the buffered rows */
    size_t text_bytes;

    bool is_journal;
    struct text entry; /* a journal's buffered rows, which the table only counts */
    double seconds;    /* of work in a journal's rows; the caller keeps it up */
};

/* For a finished table, which cannot be read until it is closed. Close it whatever this returns. */
bool sweep_writer_open(struct sweep_writer *writer, const struct sweep_layout *layout,
                       struct part_file *part);
/* The same for a part, which can be read while it grows, and after a kill: see journal.h. */
bool sweep_writer_open_journal(struct sweep_writer *writer, const struct sweep_layout *layout,
                               struct part_file *part);
bool sweep_writer_add(struct sweep_writer *writer, const struct sweep_row *row);
/* Writes the rows so far. Where the file's bytes lie depends on when this is called. */
bool sweep_writer_commit(struct sweep_writer *writer);
/* Commits first. */
bool sweep_writer_close(struct sweep_writer *writer);

#endif
