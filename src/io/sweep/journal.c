#include "io/sweep/journal.h"

#include <string.h>

enum { CHUNK_BYTES = 1024, HEADER_BYTES = sizeof(uint64_t) };

static const char zeros[CHUNK_BYTES];

void journal_create(struct h5 *h5)
{
    h5_check(h5,
             H5Dclose(h5_add_growing(h5, (struct h5_dataset){JOURNAL_PATH, H5_BYTE}, CHUNK_BYTES)));
}

void journal_add_row(struct text *entry, const struct sweep_layout *layout,
                     const struct sweep_row *row)
{
    if (entry->length == 0)
        text_append(entry, zeros, HEADER_BYTES);
    text_append(entry, (const char *)row, row_size(layout, row));
}

void journal_append(struct h5 *h5, struct text *entry)
{
    uint64_t size = entry->length - HEADER_BYTES;
    text_append(entry, zeros, (CHUNK_BYTES - entry->length % CHUNK_BYTES) % CHUNK_BYTES);
    if (entry->failed)
        return;
    memcpy(entry->bytes, &size, sizeof size);
    h5_append(h5, JOURNAL_PATH, H5_BYTE, entry->length, entry->bytes);
    h5_check(h5, H5Fflush(h5->file, H5F_SCOPE_LOCAL));
    text_truncate(entry, 0);
}

/* Adds the chunks that hold the next so many bytes to the entry. */
static bool read_chunks(struct journal_cursor *cursor, struct h5 *h5, hid_t dataset, uint64_t size)
{
    hsize_t shape[H5_MAX_AXES];
    if (h5_shape(h5, dataset, shape) != 1 || shape[0] < cursor->offset ||
        size > shape[0] - cursor->offset)
        return false;
    size_t start = cursor->entry.length;
    while (cursor->entry.length - start < size && !cursor->entry.failed)
        text_append(&cursor->entry, zeros, CHUNK_BYTES);
    size_t count = cursor->entry.length - start;
    hid_t in_file = 0, in_memory = 0;
    h5_select_rows(h5, dataset, cursor->offset, count, &in_file, &in_memory);
    bool read = !cursor->entry.failed && !h5->failed &&
                h5_read(h5, dataset, H5_BYTE, in_memory, in_file, cursor->entry.bytes + start);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    cursor->offset += count;
    return read;
}

static bool read_entry(struct journal_cursor *cursor, struct h5 *h5)
{
    enum { FIRST_BYTES = CHUNK_BYTES - HEADER_BYTES };
    hid_t dataset = H5Dopen2(h5->file, JOURNAL_PATH, H5P_DEFAULT);
    uint64_t size = 0;
    text_truncate(&cursor->entry, 0);
    bool read = read_chunks(cursor, h5, dataset, CHUNK_BYTES);
    if (read)
        memcpy(&size, cursor->entry.bytes, sizeof size);
    read = read && (size <= FIRST_BYTES || read_chunks(cursor, h5, dataset, size - FIRST_BYTES));
    H5Dclose(dataset);
    cursor->at = HEADER_BYTES;
    cursor->end = HEADER_BYTES + (read ? size : 0);
    return read;
}

/* The entry is terminated, so a text that starts in it ends in it. */
const struct sweep_row *journal_next(struct journal_cursor *cursor, struct h5 *h5,
                                     const struct sweep_layout *layout)
{
    if (cursor->at == cursor->end && !read_entry(cursor, h5))
        return NULL;
    const char *row = cursor->entry.bytes + cursor->at;
    size_t size = 0, room = cursor->end - cursor->at;
    for (size_t i = 0; i < layout->field_count; i++) {
        size += cell_size(&layout->fields[i], row + size);
        if (size > room)
            return NULL;
    }
    cursor->at += size;
    return (const struct sweep_row *)row;
}
