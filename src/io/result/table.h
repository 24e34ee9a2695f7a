/* Datasets that grow together, a row at a time, through buffers of a bounded size. */
#ifndef OHAOSIM_IO_RESULT_TABLE_H
#define OHAOSIM_IO_RESULT_TABLE_H

#include <assert.h>

#include "io/result/string_table.h"
#include "sim/world/snapshot.h"

/* Its dataset is open only while it is written: HDF5 takes time in the square of those that are
 * open to enter single-writer mode. */
struct column {
    const char *path;
    enum h5_type type;
    size_t cell_bytes;
    char *buffer;
    struct heap_id *last_chunk; /* of texts, in a file that has a string table */
};

/* Extents can run ahead of the data when a writer is killed, so a reader trusts only the count of
 * rows at `counter`, which is written after they are. */
struct table {
    struct h5 *h5;
    struct arena *arena;
    const char *counter;
    struct list columns;
    size_t block, buffered; /* rows */
    size_t row_bytes;
    int64_t written;
};

/* These two leave a failure set in the arena or the file. */
void table_create(struct table *table, struct h5 *h5, struct arena *arena, const char *counter,
                  size_t block);
void table_add_column(struct table *table, struct h5_dataset dataset);
/* For groups that have the same times. The first path becomes a column, and is kept in `first`. The
 * others are links to that. */
void table_share_times(struct table *table, const char *path, const char **first);

/* Where a column's part of the next row goes. Count the row in `buffered` when it is filled. */
static inline void *table_cell(const struct table *table, size_t index)
{
    assert(index < table->columns.count && table->buffered < table->block);
    const struct column *column = table->columns.items[index];
    return column->buffer + table->buffered * column->cell_bytes;
}

/* Writes and commits the buffered rows. */
void table_flush(struct table *table);

/* Its counts, and the rows that are buffered. Restored, it is ready for table_copy. */
void table_archive(struct table *table, struct archive *archive);
/* Whether another file has as many rows as `written` says. */
bool table_is_in(const struct table *table, struct h5 *from);
/* Writes the first `written` rows, from the same datasets of another file, and keeps its buffers.
 */
void table_copy(struct table *table, struct h5 *from);

#endif
