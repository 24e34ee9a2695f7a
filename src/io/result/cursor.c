#include "io/result/cursor.h"

#include <string.h>

static size_t row_bytes(const struct cursor *cursor)
{
    return cursor->width * (cursor->type == H5_BYTE   ? 1
                            : cursor->type == H5_TEXT ? sizeof(char *)
                                                      : sizeof(double));
}

static void keep_texts(struct cursor *cursor, size_t count)
{
    char **texts = (char **)cursor->buffer;
    arena_reset(&cursor->texts);
    for (size_t i = 0; i < count; i++) {
        char *text = texts[i];
        texts[i] = arena_copy_text(&cursor->texts, text ? text : "", text ? strlen(text) : 0);
        H5free_memory(text);
    }
    cursor->reader->arena.failed |= cursor->texts.failed;
}

static bool read_block(struct cursor *cursor, size_t first)
{
    struct run_reader *reader = cursor->reader;
    struct h5 *h5 = &reader->h5;
    size_t rows = cursor->rows - first < cursor->block ? cursor->rows - first : cursor->block;
    if (!cursor->buffer)
        cursor->buffer = arena_allocate(&reader->arena, cursor->block, row_bytes(cursor));
    hid_t dataset = H5Dopen2(h5->file, cursor->path, H5P_DEFAULT), in_file = 0, in_memory = 0;
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    h5_select_rows(h5, dataset, first, rows, &in_file, &in_memory);
    bool read = cursor->buffer && !h5->failed && shape[0] >= cursor->rows &&
                (double)shape[1] * (double)shape[2] == (double)cursor->width &&
                h5_read(h5, dataset, cursor->type, in_memory, in_file, cursor->buffer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Dclose(dataset);
    if (read && cursor->type == H5_TEXT)
        keep_texts(cursor, rows * cursor->width);
    cursor->first = first;
    cursor->held = rows;
    return read && !reader->arena.failed;
}

const void *cursor_row(struct cursor *cursor, size_t row)
{
    if (cursor->reader->failed)
        return NULL;
    bool is_held = row >= cursor->first && row - cursor->first < cursor->held;
    if (!is_held && (row >= cursor->rows || !read_block(cursor, row - row % cursor->block)))
        return run_reader_fail(cursor->reader, cursor->path);
    return cursor->buffer + (row - cursor->first) * row_bytes(cursor);
}

void cursor_close(struct cursor *cursor)
{
    arena_free(&cursor->texts);
}
