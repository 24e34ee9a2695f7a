#include "io/sweep/writer.h"

#include <string.h>

#include "io/result/provenance.h"
#include "io/sweep/journal.h"

enum {
    MAX_BLOCK_ROWS = 1024,
    METADATA_BYTES = 48 << 10,
    BYTES_PER_FIELD = 4 << 10,
    BYTES_PER_PATH = 256,
    HEAP_ENTRY = 48
};

/* xarray looks for an axis in the dataset's own group, so these repeat /run. */
static const char *const group_axes[] = {"/parameters/run", "/metrics/run"};

static bool is_sound(struct sweep_writer *writer)
{
    if (writer->part->problems->count)
        return false;
    if (writer->arena.failed || writer->texts.failed || writer->entry.failed)
        return problem_of_memory(writer->part->problems);
    return !writer->h5.failed || part_file_fail(writer->part, writer->h5.error);
}

static void add_header(struct sweep_writer *writer)
{
    const struct sweep_layout *layout = writer->layout;
    struct h5 *h5 = &writer->h5;
    h5_set_attribute(h5, "format", H5_TEXT, &(const char *){SWEEP_FORMAT});
    h5_set_attribute(
        h5, "format_version", H5_INTEGER,
        &(int64_t){writer->is_journal ? JOURNAL_FORMAT_VERSION : SWEEP_FORMAT_VERSION});
    h5_set_attribute(h5, "ohaosim_version", H5_TEXT, &layout->version);
    h5_set_attribute(h5, "digest", H5_HASH, &layout->digest);
    h5_set_attribute(h5, "runs", H5_INTEGER, &layout->runs);
    h5_set_attribute(h5, "shard", H5_INTEGER, &layout->shard);
    h5_set_attribute(h5, "shard_count", H5_INTEGER, &layout->shard_count);
    h5_add(h5, (struct h5_dataset){"/scene", H5_TEXT}, &layout->scene);
    h5_set_attribute(h5, "tolerates_failures", H5_INTEGER, &(int64_t){layout->tolerates_failures});
    if (layout->inputs)
        provenance_write(h5, layout->inputs);

    size_t count = layout->field_count - FIRST_PARAMETER;
    const char **paths = ARENA_NEW(&writer->arena, const char *, count);
    for (size_t i = 0; paths && i < count; i++)
        paths[i] = layout->fields[FIRST_PARAMETER + i].path;
    if (paths)
        h5_add_axis(h5, (struct h5_dataset){"/column", H5_TEXT}, count, paths);
}

static void add_columns(struct sweep_writer *writer)
{
    const struct sweep_layout *layout = writer->layout;
    struct h5 *h5 = &writer->h5;
    int64_t rows = layout_row_count(layout);
    h5_add_group(h5, "/parameters");
    h5_add_group(h5, "/metrics");
    table_create(&writer->table, h5, &writer->arena, "/committed_runs",
                 layout_rows_to_buffer(layout, rows < MAX_BLOCK_ROWS ? rows : MAX_BLOCK_ROWS));
    for (size_t i = 0; i < COUNT_OF(group_axes); i++)
        table_add_column(&writer->table, (struct h5_dataset){group_axes[i], H5_INTEGER});
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct sweep_field *field = &layout->fields[i];
        if (field->scale) {
            const char *units = strcmp(strrchr(field->scale, '.'), ".time") == 0 ? "s" : "";
            h5_add_axis(h5, (struct h5_dataset){field->scale, H5_REAL, units}, field->width,
                        field->samples);
        }
        table_add_column(&writer->table, (struct h5_dataset){field->path,
                                                             field->type,
                                                             field->units,
                                                             {i ? "run" : NULL, field->axis}});
    }
}

static bool start_file(struct sweep_writer *writer)
{
    const struct sweep_layout *layout = writer->layout;
    struct part_file *part = writer->part;
    size_t bytes = METADATA_BYTES + strlen(layout->scene);
    bytes += layout->inputs ? BYTES_PER_PATH * layout->inputs->sources.count : 0;
    for (size_t i = 0; i < layout->field_count; i++)
        bytes += BYTES_PER_FIELD + layout->fields[i].width * sizeof(double);
    h5_create(&writer->h5, part->part_path);
    h5_limit_cache(&writer->h5);
    if (!part_file_reserve(part, bytes))
        return false;
    add_header(writer);
    add_columns(writer);
    return is_sound(writer);
}

bool sweep_writer_open(struct sweep_writer *writer, const struct sweep_layout *layout,
                       struct part_file *part)
{
    *writer = (struct sweep_writer){.layout = layout, .part = part};
    return start_file(writer);
}

/* Every object is created before the file goes into HDF5's single-writer mode. */
bool sweep_writer_open_journal(struct sweep_writer *writer, const struct sweep_layout *layout,
                               struct part_file *part)
{
    *writer = (struct sweep_writer){.layout = layout, .part = part, .is_journal = true};
    if (!start_file(writer))
        return false;
    journal_create(&writer->h5);
    h5_add(&writer->h5, (struct h5_dataset){"/work", H5_INTEGER, "s"}, &(int64_t){0});
    h5_start_swmr(&writer->h5);
    return is_sound(writer);
}

/* The count goes last, so that it is never ahead of the rows. */
static void flush_journal(struct sweep_writer *writer)
{
    struct table *table = &writer->table;
    journal_append(&writer->h5, &writer->entry);
    if (writer->h5.failed || writer->entry.failed)
        return;
    table->written += (int64_t)table->buffered;
    table->buffered = 0;
    h5_commit(&writer->h5, "/work", (int64_t)writer->seconds);
    h5_commit(&writer->h5, table->counter, table->written);
}

/* HDF5 does not recover from a failed write, so the room is claimed before it tries. */
bool sweep_writer_commit(struct sweep_writer *writer)
{
    struct table *table = &writer->table;
    size_t bytes = writer->is_journal ? 2 * writer->entry.length
                                      : 2 * (table->block * table->row_bytes + writer->text_bytes) +
                                            BYTES_PER_FIELD * writer->layout->field_count;
    if (is_sound(writer) && table->buffered &&
        part_file_reserve(writer->part, bytes + METADATA_BYTES)) {
        if (writer->is_journal)
            flush_journal(writer);
        else
            table_flush(table);
    }
    if (!is_sound(writer))
        return false;
    arena_reset(&writer->texts);
    writer->text_bytes = 0;
    return true;
}

static void fill_cells(struct sweep_writer *writer, const struct sweep_row *row)
{
    struct table *table = &writer->table;
    for (size_t i = 0; i < COUNT_OF(group_axes); i++)
        *(int64_t *)table_cell(table, i) = row->run;
    const void *cell = row;
    for (size_t i = 0; i < writer->layout->field_count; i++) {
        const struct sweep_field *field = &writer->layout->fields[i];
        void *place = table_cell(table, COUNT_OF(group_axes) + i);
        if (field->type == H5_TEXT) {
            *(const char **)place = arena_copy_text(&writer->texts, cell, strlen(cell));
            writer->text_bytes += strlen(cell) + HEAP_ENTRY;
        } else {
            memcpy(place, cell, field->width * sizeof(double));
        }
        cell = cell_after(field, cell);
    }
}

bool sweep_writer_add(struct sweep_writer *writer, const struct sweep_row *row)
{
    if (writer->is_journal)
        journal_add_row(&writer->entry, writer->layout, row);
    else
        fill_cells(writer, row);
    return ++writer->table.buffered < writer->table.block || sweep_writer_commit(writer);
}

bool sweep_writer_close(struct sweep_writer *writer)
{
    sweep_writer_commit(writer);
    h5_close(&writer->h5);
    bool sound = is_sound(writer);
    text_free(&writer->entry);
    arena_free(&writer->texts);
    arena_free(&writer->arena);
    return sound;
}
