/* An ordinary HDF5 file from what is committed in a part, which other programs refuse to open.
 *
 * A run is copied by what the file holds and not by what its scene would write today, so a part of
 * an earlier version keeps its layout. */
#include <hdf5_hl.h>
#include <string.h>
#include <sys/stat.h>

#include "io/export/export.h"
#include "io/result/run_writer.h"
#include "io/result/table.h"
#include "io/sweep/reader.h"
#include "io/sweep/writer.h"

enum { MAX_DEPTH = 3, SPARE_BYTES = 64 << 10 };

/* A growing dataset belongs to the first whose counter is in its group, or above it. */
static const char *const counters[] = {"/events/committed_rows", "/contacts/committed_rows",
                                       "/hits/committed_rows",   "/tears/committed_rows",
                                       "/committed_frames",      NULL};

struct recovered_entry {
    struct h5_dataset dataset;
    size_t chunk_rows; /* 0 if it does not grow */
    bool is_scale, compressed;
    const char *first_path; /* of a scale that has been met under another */
};

struct copy {
    struct run_reader reader; /* whose arena owns the rest */
    struct h5 h5;
    struct list entries;
    struct name_index scales; /* their places among those, by their addresses in the file */
    struct table tables[COUNT_OF(counters) - 1];
    int64_t rows[COUNT_OF(counters) - 1];
};

static enum h5_type type_of(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset);
    size_t size = H5Tget_size(type);
    enum h5_type found = H5Tget_sign(type) == H5T_SGN_NONE ? H5_HASH : H5_INTEGER;
    if (H5Tget_class(type) == H5T_STRING)
        found = H5_TEXT;
    else if (H5Tget_class(type) == H5T_FLOAT)
        found = size == sizeof(float) ? H5_SINGLE : H5_REAL;
    else if (size == 1)
        found = H5_BYTE;
    H5Tclose(type);
    return found;
}

struct axis_name {
    struct arena *arena;
    char *text;
};

static herr_t note_axis(hid_t dataset, unsigned axis, hid_t scale, void *owner)
{
    (void)dataset, (void)axis;
    struct axis_name *name = owner;
    ssize_t length = H5DSget_scale_name(scale, NULL, 0);
    name->text = length > 0 ? ARENA_NEW(name->arena, char, (size_t)length + 1) : NULL;
    return name->text && H5DSget_scale_name(scale, name->text, (size_t)length + 1) > 0 ? 1 : -1;
}

/* It has no more than H5_MAX_AXES. */
static bool can_grow(hid_t dataset)
{
    hsize_t most[H5_MAX_AXES] = {0};
    hid_t space = H5Dget_space(dataset);
    H5Sget_simple_extent_dims(space, NULL, most);
    H5Sclose(space);
    return most[0] == H5S_UNLIMITED;
}

static void note_scale(struct copy *copy, hid_t dataset, struct recovered_entry *entry)
{
    enum { ADDRESS_BYTES = 24 };
    struct arena *arena = &copy->reader.arena;
    hobj_ref_t reference = 0;
    char *address = ARENA_NEW(arena, char, ADDRESS_BYTES);
    if (!address || h5_check(&copy->reader.h5,
                             H5Rcreate(&reference, dataset, ".", H5R_OBJECT, H5I_INVALID_HID)) < 0)
        return;
    format_into(address, ADDRESS_BYTES, "%llx", (unsigned long long)reference);
    uint32_t place = names_find(&copy->scales, address);
    if (place == NO_INDEX)
        names_set(&copy->scales, arena, address, (uint32_t)copy->entries.count);
    else
        entry->first_path =
            ((const struct recovered_entry *)copy->entries.items[place])->dataset.path;
}

static void note_dataset(struct copy *copy, const char *path, hid_t dataset)
{
    struct run_reader *reader = &copy->reader;
    struct recovered_entry entry = {{path, type_of(dataset), run_read_units(reader, dataset)},
                                    .is_scale = H5DSis_scale(dataset) > 0};
    if (entry.is_scale)
        note_scale(copy, dataset, &entry);
    hsize_t shape[H5_MAX_AXES], chunk[H5_MAX_AXES];
    int rank = h5_shape(&reader->h5, dataset, shape);
    for (int axis = 0; !entry.is_scale && axis < rank; axis++) {
        struct axis_name name = {&reader->arena};
        if (H5DSiterate_scales(dataset, (unsigned)axis, NULL, note_axis, &name) <= 0)
            run_reader_fail(reader, path);
        entry.dataset.axes[axis] = name.text;
    }
    hid_t creation = H5Dget_create_plist(dataset);
    if (rank > 0 && can_grow(dataset) && H5Pget_chunk(creation, H5_MAX_AXES, chunk) > 0)
        entry.chunk_rows = chunk[0];
    entry.compressed =
        H5Pget_filter_by_id2(creation, H5Z_FILTER_DEFLATE, NULL, NULL, NULL, 0, NULL, NULL) >= 0;
    H5Pclose(creation);
    if (reader->h5.failed ||
        !list_append(&copy->entries, &reader->arena,
                     arena_copy(&reader->arena, &entry, 1, sizeof entry)) ||
        reader->arena.failed)
        run_reader_fail(reader, path);
}

/* Makes the groups, and lists the datasets. The root is "". */
static void walk(struct copy *copy, const char *group, int depth)
{
    struct run_reader *reader = &copy->reader;
    struct list names = run_list_group(reader, depth ? group : "/");
    for (size_t i = 0; i < names.count && !reader->failed; i++) {
        size_t size = strlen(group) + strlen(names.items[i]) + 2;
        char *path = ARENA_NEW(&reader->arena, char, size);
        if (!path) {
            run_reader_fail(reader, group);
            return;
        }
        format_into(path, size, "%s/%s", group, (const char *)names.items[i]);
        hid_t object = H5Oopen(reader->h5.file, path, H5P_DEFAULT);
        if (H5Iget_type(object) == H5I_GROUP && depth < MAX_DEPTH) {
            h5_add_group(&copy->h5, path);
            walk(copy, path, depth + 1);
        } else if (choice_find(counters, path) == ABSENT_CHOICE) {
            note_dataset(copy, path, object);
        }
        H5Oclose(object);
    }
}

static void add_column(struct copy *copy, const struct recovered_entry *entry)
{
    size_t index = 0;
    while (strncmp(entry->dataset.path, counters[index],
                   (size_t)(strrchr(counters[index], '/') + 1 - counters[index])) != 0)
        index++;
    struct table *table = &copy->tables[index];
    if (!table->h5) {
        table_create(table, &copy->h5, &copy->reader.arena, counters[index], entry->chunk_rows);
        table->written = copy->rows[index];
    }
    copy->h5.compress = entry->compressed;
    table_add_column(table, entry->dataset);
}

static void add_fixed(struct copy *copy, const struct recovered_entry *entry)
{
    size_t count = SIZE_MAX;
    const void *values = run_read(&copy->reader, entry->dataset.path, entry->dataset.type, &count);
    if (values && entry->is_scale)
        h5_add_axis(&copy->h5, entry->dataset, count, values);
    else if (values)
        h5_add(&copy->h5, entry->dataset, values);
}

/* A part may be growing, and a dataset's extent is as it was when it was first opened. So all the
 * counts are read before that. */
static void read_counts(struct copy *copy)
{
    for (size_t i = 0; i < COUNT_OF(copy->rows); i++) {
        const int64_t *rows = run_has_dataset(&copy->reader, counters[i])
                                  ? run_read(&copy->reader, counters[i], H5_INTEGER, &(size_t){1})
                                  : NULL;
        copy->rows[i] = rows ? *rows : 0;
    }
    copy->rows[COUNT_OF(copy->rows) - 1] = (int64_t)copy->reader.frame_count;
}

/* The scales go first, since they give the others their shapes. */
static void lay_out(struct copy *copy)
{
    struct run_reader *reader = &copy->reader;
    int64_t version = RUN_FORMAT_VERSION;
    run_read_attribute(reader, "format_version", H5_INTEGER, &version);
    h5_set_attribute(&copy->h5, "format", H5_TEXT, &(const char *){RUN_FORMAT});
    h5_set_attribute(&copy->h5, "format_version", H5_INTEGER, &version);
    h5_set_attribute(&copy->h5, "ohaosim_version", H5_TEXT, &reader->version);
    h5_set_attribute(&copy->h5, "dt", H5_REAL, &reader->dt);
    h5_set_attribute(&copy->h5, "stop_reason", H5_TEXT, &reader->stop_reason);
    read_counts(copy);
    walk(copy, "", 0);
    for (int scales = 1; scales >= 0; scales--) {
        for (size_t i = 0; i < copy->entries.count && !reader->failed && !copy->h5.failed; i++) {
            const struct recovered_entry *entry = copy->entries.items[i];
            if (entry->is_scale == scales && entry->first_path)
                h5_share_axis(&copy->h5, entry->first_path, entry->dataset.path);
            else if (entry->is_scale == scales)
                (entry->chunk_rows ? add_column : add_fixed)(copy, entry);
        }
    }
}

/* HDF5 does not recover from a failed write, so the room is claimed before it tries. */
static bool copy_run(struct export_job *job, void *source, struct part_file *part)
{
    struct copy *copy = source;
    struct run_reader *reader = &copy->reader;
    struct stat input = {0};
    (void)stat(job->input, &input);
    if (!part_file_reserve(part, (size_t)input.st_size + SPARE_BYTES))
        return false;
    h5_create(&copy->h5, part->part_path);
    lay_out(copy);
    size_t count = COUNT_OF(copy->tables);
    for (size_t i = 0; i < count && !reader->arena.failed && export_proceeds(job, 0); i++)
        if (copy->tables[i].h5)
            table_copy(&copy->tables[i], &reader->h5);
    h5_close(&copy->h5);
    if (reader->arena.failed || reader->h5.failed)
        run_reader_fail(reader, "data");
    else if (copy->h5.failed && !reader->failed)
        part_file_fail(part, copy->h5.error);
    job->count = reader->frame_count;
    return export_proceeds(job, 1);
}

static bool copy_sweep(struct export_job *job, void *source, struct part_file *part)
{
    struct sweep_reader *reader = source;
    struct sweep_writer writer;
    sweep_writer_open(&writer, &reader->layout, part);
    const struct sweep_row *row = NULL;
    while ((row = sweep_reader_next(reader)) &&
           export_proceeds(job, (double)job->count / (double)reader->committed) &&
           sweep_writer_add(&writer, row))
        job->count++;
    return sweep_writer_close(&writer) && job->count == (size_t)reader->committed;
}

/* The output's own part may be the input, or what another run left. It is locked, which keeps its
 * run from going on meanwhile, and left as it is, so that the run can still be resumed. */
static bool write_beside_part(struct export_job *job, void *source,
                              bool (*fill)(struct export_job *job, void *source,
                                           struct part_file *part))
{
    struct part_file claim, successor;
    if (!part_file_open(&claim, job->output, job->problems))
        return false;
    bool written = part_file_open_successor(&claim, &successor);
    if (written) {
        char *own_path = successor.path;
        successor.path = claim.path;
        claim.path = own_path;
        written = fill(job, source, &successor);
        written &= part_file_close(&successor, written ? PART_PUBLISH : PART_REMOVE);
    }
    return part_file_close(&claim, part_file_is_left_over(&claim) ? PART_KEEP : PART_REMOVE) &&
           written;
}

bool export_run_h5(struct export_job *job)
{
    struct copy copy = {0};
    bool written = run_reader_open(&copy.reader, job->input, job->problems) &&
                   run_reader_needs_frames(&copy.reader) && write_beside_part(job, &copy, copy_run);
    run_reader_close(&copy.reader);
    return written;
}

bool export_sweep_h5(struct export_job *job)
{
    struct sweep_reader reader;
    bool written = sweep_reader_open(&reader, job->input, job->problems) &&
                   write_beside_part(job, &reader, copy_sweep);
    sweep_reader_close(&reader);
    return written;
}
