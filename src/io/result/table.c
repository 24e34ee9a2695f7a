#include "io/result/table.h"

#include <stdint.h>

/* A flush takes HDF5 time in the square of the datasets that it covers, and in proportion to all
 * that is in its cache. */
static void flush_now_and_then(struct h5 *h5, size_t columns_done)
{
    if (columns_done % 128 != 0)
        return;
    h5_limit_cache(h5);
    h5_check(h5, H5Fflush(h5->file, H5F_SCOPE_LOCAL));
}

void table_create(struct table *table, struct h5 *h5, struct arena *arena, const char *counter,
                  size_t block)
{
    *table = (struct table){.h5 = h5, .arena = arena, .counter = counter, .block = block};
    h5_add(h5, (struct h5_dataset){counter, H5_INTEGER}, &table->written);
}

void table_add_column(struct table *table, struct h5_dataset dataset)
{
    struct column *column = ARENA_NEW(table->arena, struct column, 1);
    if (!column || !list_append(&table->columns, table->arena, column))
        return;
    hid_t id = h5_add_growing(table->h5, dataset, table->block);
    column->type = dataset.type;
    column->path = dataset.path;
    hsize_t shape[H5_MAX_AXES];
    h5_shape(table->h5, id, shape);
    h5_check(table->h5, H5Dclose(id));
    flush_now_and_then(table->h5, table->columns.count);
    column->cell_bytes = shape[1] * shape[2] * H5Tget_size(h5_memory_type(table->h5, dataset.type));
    column->buffer = arena_allocate(table->arena, table->block, column->cell_bytes);
    if (dataset.type == H5_TEXT && table->h5->strings)
        column->last_chunk = ARENA_NEW(table->arena, struct heap_id, table->block);
    table->row_bytes += column->cell_bytes;
}

void table_share_times(struct table *table, const char *path, const char **first)
{
    if (*first)
        h5_share_axis(table->h5, *first, path);
    else
        table_add_column(table, (struct h5_dataset){ *first = path, H5_REAL, "s"});
}

static void append(const struct table *table, const struct column *column, size_t rows,
                   const void *values)
{
    if (column->last_chunk)
        string_table_append(table->h5->strings, table->h5, column->path,
                            (struct text_chunk){column->last_chunk, table->block}, rows, values);
    else
        h5_append(table->h5, column->path, column->type, rows, values);
}

void table_flush(struct table *table)
{
    struct h5 *h5 = table->h5;
    if (table->buffered == 0)
        return;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = table->columns.items[i];
        append(table, column, table->buffered, column->buffer);
        flush_now_and_then(h5, i + 1);
    }
    h5_check(h5, H5Fflush(h5->file, H5F_SCOPE_LOCAL));
    if (h5->failed)
        return;
    table->written += (int64_t)table->buffered;
    table->buffered = 0;
    h5_commit(h5, table->counter, table->written);
}

void table_archive(struct table *table, struct archive *archive)
{
    ARCHIVE(archive, table->written);
    ARCHIVE(archive, table->buffered);
    archive->failed |= table->written < 0 || (table->buffered && table->buffered >= table->block);
    for (size_t i = 0; !archive->failed && i < table->columns.count; i++) {
        const struct column *column = table->columns.items[i];
        if (column->type != H5_TEXT)
            archive_bytes(archive, column->buffer, table->buffered * column->cell_bytes);
        for (size_t row = 0; column->type == H5_TEXT && row < table->buffered; row++)
            archive_text(archive, table->arena, (const char **)column->buffer + row);
    }
}

bool table_is_in(const struct table *table, struct h5 *from)
{
    if (table->written == 0)
        return true;
    if (table->columns.count == 0)
        return false;
    const struct column *column = table->columns.items[0];
    hid_t dataset = H5Dopen2(from->file, column->path, H5P_DEFAULT);
    hsize_t shape[H5_MAX_AXES];
    h5_shape(from, dataset, shape);
    H5Dclose(dataset);
    return !from->failed && (hsize_t)table->written <= shape[0];
}

static void copy_rows(struct table *table, const struct column *column, struct h5 *from,
                      size_t first, size_t rows, void *buffer)
{
    hid_t dataset = H5Dopen2(from->file, column->path, H5P_DEFAULT), in_file = 0, in_memory = 0;
    hsize_t shape[H5_MAX_AXES];
    hid_t type = h5_memory_type(from, column->type);
    h5_shape(from, dataset, shape);
    h5_check(from, shape[1] * shape[2] * H5Tget_size(type) == column->cell_bytes ? 0 : -1);
    h5_select_rows(from, dataset, first, rows, &in_file, &in_memory);
    if (!from->failed && h5_read(from, dataset, column->type, in_memory, in_file, buffer)) {
        append(table, column, rows, buffer);
        for (size_t row = 0; column->type == H5_TEXT && row < rows; row++)
            H5free_memory(((char **)buffer)[row]);
    }
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Dclose(dataset);
}

void table_copy(struct table *table, struct h5 *from)
{
    if (table->written == 0)
        return;
    struct arena arena = {0};
    void *buffer = arena_allocate(&arena, table->block, table->row_bytes);
    size_t count = (size_t)table->written;
    for (size_t first = 0; buffer && first < count && !from->failed && !table->h5->failed;
         first += table->block)
        for (size_t i = 0; i < table->columns.count; i++)
            copy_rows(table, table->columns.items[i], from, first,
                      count - first < table->block ? count - first : table->block, buffer);
    table->arena->failed |= arena.failed;
    arena_free(&arena);
    if (count == 0 || from->failed)
        return;
    h5_check(table->h5, H5Fflush(table->h5->file, H5F_SCOPE_LOCAL));
    h5_commit(table->h5, table->counter, table->written);
}
