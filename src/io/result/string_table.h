/* Appending texts in single-writer mode.
 *
 * A cell of a text dataset points into the file's global heap, which HDF5 cannot add to safely
 * while others read. So every text that may be needed goes into the heap beforehand, and the cells
 * are later written as raw chunks. The datasets are ordinary ones of variable-length strings. */
#ifndef OHAOSIM_IO_RESULT_STRING_TABLE_H
#define OHAOSIM_IO_RESULT_STRING_TABLE_H

#include "io/result/h5.h"
#include "sim/base/names.h"

/* A cell as it is in the file: a length, the address of a heap, and an index in that. */
struct heap_id {
    unsigned char bytes[4 + 8 + 4];
};

/* Zeroed but for the arena, it is empty. The texts must outlive it. */
struct string_table {
    struct arena *arena;
    struct name_index places;
    struct list texts;
    struct heap_id *ids;
};

/* NULL, and one that it has already, are ignored. */
void string_table_add(struct string_table *table, const char *text);
/* Puts them all in the file's heap. */
void string_table_store(struct string_table *table, struct h5 *h5);

/* A copy of a dataset's last chunk, which is written again as it fills. */
struct text_chunk {
    struct heap_id *cells;
    size_t rows;
};

/* As h5_append, for a dataset of one axis. Each text must be in the table. */
void string_table_append(const struct string_table *table, struct h5 *h5, const char *path,
                         struct text_chunk chunk, size_t rows, const char *const *texts);

#endif
