/* The rows of a sweep that is under way.
 *
 * In single-writer mode HDF5 cannot add a text of variable length, and a chunk that is rewritten
 * fails its checksum if a reader or a kill comes in the middle. So a part leaves its columns empty,
 * and keeps its rows, as they lie in memory, in one dataset of bytes. Each commit adds an entry:
 * the size of its rows, the rows, and zeros to the end of a chunk. No chunk is written twice. */
#ifndef OHAOSIM_IO_SWEEP_JOURNAL_H
#define OHAOSIM_IO_SWEEP_JOURNAL_H

#include "io/sweep/layout.h"

#define JOURNAL_PATH "/journal"
/* Of a file that has one. A finished table keeps SWEEP_FORMAT_VERSION. */
enum { JOURNAL_FORMAT_VERSION = 2 };

/* These leave a failure set in the file or the entry. */
void journal_create(struct h5 *h5);
void journal_add_row(struct text *entry, const struct sweep_layout *layout,
                     const struct sweep_row *row);
/* Puts the entry in the file, and empties it. */
void journal_append(struct h5 *h5, struct text *entry);

/* Zeroed, it is at the first row. Free its entry. */
struct journal_cursor {
    struct text entry;
    size_t offset;  /* of the next entry, in the journal */
    size_t at, end; /* of the rows that are left, in this one */
};

/* Good until the next call. NULL if there is no whole row, or the entry has `failed`. */
const struct sweep_row *journal_next(struct journal_cursor *cursor, struct h5 *h5,
                                     const struct sweep_layout *layout);

#endif
