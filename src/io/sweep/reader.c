#include "io/sweep/reader.h"

#include <string.h>

#include "io/result/provenance.h"
#include "io/sweep/plan.h"

enum { MAX_BLOCK_ROWS = 1024 };

static bool says_sweep(struct run_reader *file)
{
    const char *format = NULL;
    return !file->h5.failed && run_read_attribute(file, "format", H5_TEXT, &format) &&
           strcmp(format, SWEEP_FORMAT) == 0;
}

bool path_holds_sweep(const char *path)
{
    struct run_reader file = {0};
    h5_open(&file.h5, path);
    bool is_sweep = says_sweep(&file);
    run_reader_close(&file);
    return is_sweep;
}

static bool fail_damaged(struct sweep_reader *reader, const char *what)
{
    struct run_reader *file = &reader->file;
    file->arena.failed |=
        reader->texts.failed || reader->row.failed || reader->journal.entry.failed;
    run_reader_fail(file, what);
    return false;
}

static bool read_header(struct sweep_reader *reader)
{
    struct run_reader *file = &reader->file;
    struct sweep_layout *layout = &reader->layout;
    int64_t version = 0, tolerates = 0;
    reader->has_journal = run_has_dataset(file, JOURNAL_PATH);
    if (run_read_attribute(file, "format_version", H5_INTEGER, &version) &&
        version > (reader->has_journal ? JOURNAL_FORMAT_VERSION : SWEEP_FORMAT_VERSION))
        return problem_at(file->problems, NOWHERE,
                          "\"%s\" has format version %lld, and this ohaosim reads up to %d; "
                          "upgrade it",
                          file->path, (long long)version, SWEEP_FORMAT_VERSION);
    layout->scene = run_read_text(file, "/scene");
    const int64_t *committed = run_read(file, "/committed_runs", H5_INTEGER, &(size_t){1});
    reader->committed = committed ? *committed : -1;
    const int64_t *work =
        reader->has_journal ? run_read(file, "/work", H5_INTEGER, &(size_t){1}) : NULL;
    reader->seconds = work ? (double)*work : 0;
    run_read_attribute(file, "tolerates_failures", H5_INTEGER, &tolerates);
    layout->tolerates_failures = tolerates;
    return (run_read_attribute(file, "ohaosim_version", H5_TEXT, &layout->version) &&
            run_read_attribute(file, "digest", H5_HASH, &layout->digest) &&
            run_read_attribute(file, "runs", H5_INTEGER, &layout->runs) &&
            run_read_attribute(file, "shard", H5_INTEGER, &layout->shard) &&
            run_read_attribute(file, "shard_count", H5_INTEGER, &layout->shard_count) &&
            layout->runs > 0 && layout->runs <= LIMIT_RUNS && layout->shard >= 0 &&
            layout->shard < layout->shard_count && layout->shard_count <= LIMIT_RUNS &&
            reader->committed >= 0 && reader->committed <= layout_row_count(layout)) ||
           fail_damaged(reader, "header");
}

static bool read_field(struct sweep_reader *reader, const char *path)
{
    static const char *const groups[] = {"/parameters/", "/metrics/"};
    struct run_reader *file = &reader->file;
    bool is_metric = strncmp(path, groups[1], strlen(groups[1])) == 0;
    if (!is_metric && (strncmp(path, groups[0], strlen(groups[0])) != 0 ||
                       reader->layout.first_metric < reader->layout.field_count))
        return fail_damaged(reader, "/column");
    struct sweep_field *field = layout_add(&reader->layout, &file->arena, groups[is_metric],
                                           path + strlen(groups[is_metric]));
    hsize_t shape[H5_MAX_AXES];
    hid_t dataset = H5Dopen2(file->h5.file, path, H5P_DEFAULT), type = H5Dget_type(dataset);
    int rank = h5_shape(&file->h5, dataset, shape);
    if (!is_metric && H5Tget_class(type) == H5T_STRING)
        field->type = H5_TEXT;
    field->units = run_read_units(file, dataset);
    H5Tclose(type);
    H5Dclose(dataset);

    if (rank == 2 && is_metric) {
        field_make_series(field, &file->arena, "time", 0);
        if (H5Lexists(file->h5.file, field->scale, H5P_DEFAULT) <= 0)
            field_make_series(field, &file->arena, "sample", 0);
        field->width = SIZE_MAX;
        field->samples = run_read(file, field->scale, H5_REAL, &field->width);
    } else if (rank == 2 && field->type == H5_REAL) {
        field->width = 3;
        field->axis = "xyz";
    }
    return (!file->failed && !file->h5.failed && !file->arena.failed) || fail_damaged(reader, path);
}

static bool read_fields(struct sweep_reader *reader)
{
    struct sweep_layout *layout = &reader->layout;
    struct arena *arena = &reader->file.arena;
    size_t count = SIZE_MAX;
    const char **paths = run_read(&reader->file, "/column", H5_TEXT, &count);
    if (!paths || !layout_start(layout, arena, count))
        return fail_damaged(reader, "/column");
    for (size_t i = 0; i < count; i++)
        if (!read_field(reader, paths[i]))
            return false;
    reader->block = layout_rows_to_buffer(layout, MAX_BLOCK_ROWS);
    reader->blocks = ARENA_NEW(arena, void *, layout->field_count);
    for (size_t i = 0; reader->blocks && i < layout->field_count; i++)
        reader->blocks[i] = ARENA_NEW(arena, double, reader->block * layout->fields[i].width);
    return !arena->failed || fail_damaged(reader, "/column");
}

/* So that a copy of the table names the same files. */
static bool read_inputs(struct sweep_reader *reader, const char *path, struct problems *problems)
{
    struct provenance provenance = provenance_read(path);
    struct inputs *inputs = &reader->inputs;
    inputs->arena = provenance.arena;
    struct source *sources = ARENA_NEW(&inputs->arena, struct source, provenance.count);
    for (size_t i = 0; sources && i < provenance.count; i++) {
        sources[i] = (struct source){provenance.files[i], "",
                                     .is_file = i > 0 || strcmp(provenance.files[i], "-") != 0};
        list_append(&inputs->sources, &inputs->arena, &sources[i]);
    }
    reader->layout.inputs = provenance.count ? inputs : NULL;
    return !inputs->arena.failed || problem_of_memory(problems);
}

bool sweep_reader_open(struct sweep_reader *reader, const char *path, struct problems *problems)
{
    *reader = (struct sweep_reader){.file.h5 = {H5I_INVALID_HID, H5I_INVALID_HID}};
    if (!read_inputs(reader, path, problems) ||
        !run_reader_open_hdf5(&reader->file, path, problems))
        return false;
    if (!says_sweep(&reader->file))
        return problem_at(problems, NOWHERE,
                          "\"%s\" is an HDF5 file, but not the result of an ohaosim sweep", path);
    h5_limit_cache(&reader->file.h5);
    return read_header(reader) && read_fields(reader);
}

static bool read_block(struct sweep_reader *reader, const struct sweep_field *field, void *block)
{
    struct h5 *h5 = &reader->file.h5;
    size_t left = (size_t)(reader->committed - reader->next);
    size_t rows = left < reader->block ? left : reader->block;
    hid_t dataset = H5Dopen2(h5->file, field->path, H5P_DEFAULT), in_file = 0, in_memory = 0;
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    h5_select_rows(h5, dataset, (size_t)reader->next, rows, &in_file, &in_memory);
    bool read = !h5->failed && shape[1] == field->width && shape[2] == 1 &&
                h5_read(h5, dataset, field->type, in_memory, in_file, block);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Dclose(dataset);
    char **texts = block;
    for (size_t i = 0; read && field->type == H5_TEXT && i < rows; i++) {
        char *text = texts[i];
        texts[i] = arena_copy_text(&reader->texts, text ? text : "", text ? strlen(text) : 0);
        H5free_memory(text);
    }
    return (read && !reader->texts.failed) || fail_damaged(reader, field->path);
}

static const struct sweep_row *gather_row(struct sweep_reader *reader)
{
    const struct sweep_layout *layout = &reader->layout;
    size_t at = (size_t)reader->next % reader->block;
    if (at == 0)
        arena_reset(&reader->texts);
    text_truncate(&reader->row, 0);
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct sweep_field *field = &layout->fields[i];
        size_t size = field->width * sizeof(double);
        if (at == 0 && !read_block(reader, field, reader->blocks[i]))
            return NULL;
        if (field->type == H5_TEXT)
            row_add_text(&reader->row, ((const char **)reader->blocks[i])[at]);
        else
            text_append(&reader->row, (const char *)reader->blocks[i] + at * size, size);
    }
    return reader->row.failed ? NULL : (const struct sweep_row *)reader->row.bytes;
}

const struct sweep_row *sweep_reader_next(struct sweep_reader *reader)
{
    const struct sweep_layout *layout = &reader->layout;
    if (reader->file.failed || reader->next == reader->committed)
        return NULL;
    const struct sweep_row *row = reader->has_journal
                                      ? journal_next(&reader->journal, &reader->file.h5, layout)
                                      : gather_row(reader);
    if (row && row->run == layout_first_run(layout, layout->shard) + reader->next++)
        return row;
    fail_damaged(reader, reader->has_journal ? JOURNAL_PATH : "/run");
    return NULL;
}

void sweep_reader_close(struct sweep_reader *reader)
{
    run_reader_close(&reader->file);
    arena_free(&reader->texts);
    arena_free(&reader->inputs.arena);
    text_free(&reader->row);
    text_free(&reader->journal.entry);
}
