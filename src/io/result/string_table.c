#include "io/result/string_table.h"

#include <string.h>

void string_table_add(struct string_table *table, const char *text)
{
    if (text && names_find(&table->places, text) == NO_INDEX &&
        names_set(&table->places, table->arena, text, (uint32_t)table->texts.count))
        list_append(&table->texts, table->arena, (void *)text);
}

/* The dataset has no name, and goes when it is closed. What it put in the heap stays. */
void string_table_store(struct string_table *table, struct h5 *h5)
{
    hsize_t count = table->texts.count, bytes = 0, origin = 0;
    table->ids = ARENA_NEW(table->arena, struct heap_id, count);
    if (table->arena->failed || h5->failed || count == 0)
        return;
    hid_t space = H5Screate_simple(1, &count, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    h5_check(h5, H5Pset_chunk(creation, 1, &count));
    h5_check(h5, H5Pset_obj_track_times(creation, false));
    hid_t dataset = H5Dcreate_anon(h5->file, h5->text_type, space, creation, H5P_DEFAULT);
    h5_write(h5, dataset, H5_TEXT, table->texts.items);
    h5_check(h5, H5Dget_chunk_storage_size(dataset, &origin, &bytes));
    h5_check(h5, bytes == count * sizeof *table->ids
                     ? H5Dread_chunk(dataset, H5P_DEFAULT, &origin, &(uint32_t){0}, table->ids)
                     : -1);
    H5Dclose(dataset);
    H5Pclose(creation);
    H5Sclose(space);
}

void string_table_append(const struct string_table *table, struct h5 *h5, const char *path,
                         struct text_chunk chunk, size_t rows, const char *const *texts)
{
    if (h5->failed)
        return;
    hid_t dataset = h5_check(h5, H5Dopen2(h5->file, path, H5P_DEFAULT));
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    hsize_t first = shape[0], end = first + rows;
    h5_check(h5, H5Dset_extent(dataset, &end));
    for (hsize_t row = first; row < end && !h5->failed; row++) {
        hsize_t start = row - row % chunk.rows;
        uint32_t place = names_find(&table->places, texts[row - first]);
        if (h5_check(h5, place == NO_INDEX ? -1 : 0) < 0)
            break;
        if (row == start)
            memset(chunk.cells, 0, chunk.rows * sizeof *chunk.cells);
        chunk.cells[row - start] = table->ids[place];
        if (row + 1 == end || row + 1 == start + chunk.rows)
            h5_check(h5, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &start,
                                        chunk.rows * sizeof *chunk.cells, chunk.cells));
    }
    h5_check(h5, H5Dclose(dataset));
}
