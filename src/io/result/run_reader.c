#include "io/result/run_reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/result/run_writer.h"
#include "sim/base/limits.h"

void *run_reader_fail(struct run_reader *reader, const char *what)
{
    if (!reader->failed && (reader->arena.failed || reader->h5.error == ENOMEM))
        problem_of_memory(reader->problems);
    else if (!reader->failed && reader->h5.corrupt[0])
        problem_at(reader->problems, NOWHERE, "\"%s\" is damaged: its %s fails its checksum",
                   reader->path, reader->h5.corrupt);
    else if (!reader->failed)
        problem_at(reader->problems, NOWHERE, "\"%s\" is damaged: its %s is missing or malformed",
                   reader->path, what);
    reader->failed = true;
    return NULL;
}

/* Moves strings from the library's memory to the arena. */
static void keep_texts(struct run_reader *reader, char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *text = texts[i];
        texts[i] = arena_copy_text(&reader->arena, text ? text : "", text ? strlen(text) : 0);
        H5free_memory(text);
    }
}

static void *read_values(struct run_reader *reader, const char *path, enum h5_type type,
                         const size_t *frame, size_t *count)
{
    struct h5 *h5 = &reader->h5;
    if (reader->failed)
        return NULL;
    hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT), in_file = 0, in_memory = 0;
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    double held = (frame ? 1 : (double)shape[0]) * (double)shape[1] * (double)shape[2];
    if (*count == SIZE_MAX && held <= LIMIT_ENTRIES)
        *count = (size_t)held;

    void *values = NULL;
    if (!h5->failed && held == (double)*count && (!frame || *frame < shape[0])) {
        hid_t memory_type = h5_memory_type(h5, type);
        values = arena_allocate(&reader->arena, *count, H5Tget_size(memory_type));
        h5_select_rows(h5, dataset, frame ? *frame : 0, frame ? 1 : shape[0], &in_file, &in_memory);
        if (values && h5_read(h5, dataset, type, in_memory, in_file, values) && type == H5_TEXT)
            keep_texts(reader, values, *count);
        H5Sclose(in_memory);
        H5Sclose(in_file);
    }
    H5Dclose(dataset);
    return values && !h5->failed && !reader->arena.failed ? values : run_reader_fail(reader, path);
}

/* A run overwrites its outcome as it closes the file, and HDF5 writes a string's heap reference
 * before the string. So in a file that was never closed, the outcome is taken to be as it was at
 * the start. */
void *run_read(struct run_reader *reader, const char *path, enum h5_type type, size_t *count)
{
    bool is_outcome = strcmp(path, "/findings") == 0 || strcmp(path, "/expectations") == 0;
    if (reader->failed || type != H5_TEXT || !is_outcome || !h5_is_unclosed(&reader->h5))
        return read_values(reader, path, type, NULL, count);
    *count = 1;
    void *text = arena_copy(&reader->arena, &(const char *){"[]"}, 1, sizeof(const char *));
    return text ? text : run_reader_fail(reader, path);
}

void *run_read_frame(struct run_reader *reader, const char *path, enum h5_type type, size_t frame,
                     size_t count)
{
    return read_values(reader, path, type, &frame, &count);
}

bool run_read_frames(struct run_reader *reader, const char *path, size_t width, double *values)
{
    struct h5 *h5 = &reader->h5;
    if (reader->failed)
        return false;
    hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT), in_file = 0, in_memory = 0;
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    bool fits = !h5->failed && shape[0] >= reader->frame_count &&
                (double)shape[1] * (double)shape[2] == (double)width;
    if (fits) {
        h5_select_rows(h5, dataset, 0, reader->frame_count, &in_file, &in_memory);
        h5_read(h5, dataset, H5_REAL, in_memory, in_file, values);
        H5Sclose(in_memory);
        H5Sclose(in_file);
    }
    H5Dclose(dataset);
    return (fits && !h5->failed) || run_reader_fail(reader, path);
}

bool run_has_dataset(struct run_reader *reader, const char *path)
{
    return !reader->failed && H5Lexists(reader->h5.file, path, H5P_DEFAULT) > 0;
}

const char *run_read_text(struct run_reader *reader, const char *path)
{
    const char **text = run_read(reader, path, H5_TEXT, &(size_t){1});
    return text ? *text : NULL;
}

const char *run_read_units(struct run_reader *reader, hid_t dataset)
{
    char *units = NULL;
    hid_t attribute = H5Aopen(dataset, "units", H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        h5_check(&reader->h5, H5Aread(attribute, reader->h5.text_type, &units));
    const char *kept = units ? arena_copy_text(&reader->arena, units, strlen(units)) : "";
    H5free_memory(units);
    H5Sclose(space);
    H5Aclose(attribute);
    return kept;
}

struct listing {
    struct arena *arena;
    struct list names;
};

static herr_t list_member(hid_t group, const char *name, const H5L_info_t *link, void *owner)
{
    (void)group, (void)link;
    struct listing *listing = owner;
    char *copy = arena_copy_text(listing->arena, name, strlen(name));
    return copy && list_append(&listing->names, listing->arena, copy) ? 0 : -1;
}

struct list run_list_group(struct run_reader *reader, const char *path)
{
    struct listing listing = {.arena = &reader->arena};
    if (H5Literate_by_name(reader->h5.file, path, H5_INDEX_NAME, H5_ITER_INC, NULL, list_member,
                           &listing, H5P_DEFAULT) < 0)
        run_reader_fail(reader, path);
    return listing.names;
}

bool run_read_attribute(struct run_reader *reader, const char *name, enum h5_type type, void *value)
{
    hid_t attribute = H5Aopen(reader->h5.file, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    bool read = H5Sget_simple_extent_npoints(space) == 1 &&
                H5Aread(attribute, h5_memory_type(&reader->h5, type), value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    if (read && type == H5_TEXT)
        keep_texts(reader, value, 1);
    return read && !reader->arena.failed;
}

static bool check_format(struct run_reader *reader)
{
    const char *format = NULL;
    int64_t version = 0;
    if (!run_read_attribute(reader, "format", H5_TEXT, &format) ||
        strcmp(format, RUN_FORMAT) != 0 ||
        !run_read_attribute(reader, "format_version", H5_INTEGER, &version))
        return problem_at(reader->problems, NOWHERE,
                          "\"%s\" is an HDF5 file, but not the result of an ohaosim run",
                          reader->path);
    return version <= RUN_FORMAT_VERSION ||
           problem_at(reader->problems, NOWHERE,
                      "\"%s\" has format version %lld, and this ohaosim reads up to %d; upgrade it",
                      reader->path, (long long)version, RUN_FORMAT_VERSION);
}

static const char *soft_path(struct run_reader *reader, const char *group, const char *name)
{
    size_t size = sizeof "/soft//" + strlen(group) + strlen(name);
    char *path = ARENA_NEW(&reader->arena, char, size);
    if (!path) {
        run_reader_fail(reader, "/soft");
        return "";
    }
    format_into(path, size, "/soft/%s/%s", group, name);
    return path;
}

static void read_soft_groups(struct run_reader *reader)
{
    if (reader->failed || H5Lexists(reader->h5.file, "/soft", H5P_DEFAULT) <= 0)
        return;
    struct list groups = run_list_group(reader, "/soft");
    reader->softs = ARENA_NEW(&reader->arena, struct soft_group, groups.count);
    if (!reader->softs)
        run_reader_fail(reader, "/soft");
    for (size_t i = 0; reader->softs && i < groups.count; i++) {
        const char *group = groups.items[i];
        struct soft_group soft = {.name = run_read_text(reader, soft_path(reader, group, "name")),
                                  .count = SIZE_MAX};
        soft.masses = run_read(reader, soft_path(reader, group, "mass"), H5_REAL, &soft.count);
        soft.position = soft_path(reader, group, "position");
        soft.velocity = soft_path(reader, group, "velocity");
        soft.volume = soft_path(reader, group, "volume");
        if (!reader->failed)
            reader->softs[reader->soft_count++] = soft;
    }
}

/* This count sizes allocations, so it is checked against the frames in the file. */
static void read_frame_count(struct run_reader *reader)
{
    const int64_t *frames = run_read(reader, "/committed_frames", H5_INTEGER, &(size_t){1});
    if (!frames)
        return;
    hsize_t shape[H5_MAX_AXES];
    hid_t times = H5Dopen2(reader->h5.file, "/time", H5P_DEFAULT);
    int rank = h5_shape(&reader->h5, times, shape);
    H5Dclose(times);
    if (rank == 1 && *frames >= 0 && (hsize_t)*frames <= shape[0])
        reader->frame_count = (size_t)*frames;
    else
        run_reader_fail(reader, rank == 1 ? "/committed_frames" : "/time");
}

bool run_reader_open_hdf5(struct run_reader *reader, const char *path, struct problems *problems)
{
    *reader = (struct run_reader){
        .path = path, .problems = problems, .body_count = SIZE_MAX, .source_count = SIZE_MAX};
    int error = access(path, R_OK) == 0 ? 0 : errno;
    h5_open(&reader->h5, path);
    reader->failed = true;
    if (error) {
        problem_at(problems, NOWHERE, "cannot read \"%s\": %s", path, strerror(error));
        problems->of_system |= error == EACCES;
    } else if (reader->h5.error == ENOMEM) {
        problem_of_memory(problems);
    } else if (reader->h5.failed) {
        problem_at(problems, NOWHERE, "\"%s\" is not an HDF5 file, or is cut short", path);
    } else {
        reader->failed = false;
    }
    return !reader->failed;
}

bool run_reader_open(struct run_reader *reader, const char *path, struct problems *problems)
{
    reader->failed = !run_reader_open_hdf5(reader, path, problems) || !check_format(reader);
    reader->stop_reason = stop_reason_names[STOP_RUNNING];
    if (!run_read_attribute(reader, "ohaosim_version", H5_TEXT, &reader->version) ||
        (!h5_is_unclosed(&reader->h5) &&
         !run_read_attribute(reader, "stop_reason", H5_TEXT, &reader->stop_reason)) ||
        !run_read_attribute(reader, "dt", H5_REAL, &reader->dt))
        run_reader_fail(reader, "header");
    read_frame_count(reader);
    reader->body_names = run_read(reader, "/bodies/name", H5_TEXT, &reader->body_count);
    reader->source_names = run_read(reader, "/ledger/source", H5_TEXT, &reader->source_count);
    read_soft_groups(reader);
    return !reader->failed;
}

bool run_reader_needs_frames(struct run_reader *reader)
{
    return reader->frame_count > 0 ||
           problem_at(reader->problems, NOWHERE,
                      "\"%s\" has no frame: its run has not yet committed one", reader->path);
}

void run_reader_close(struct run_reader *reader)
{
    h5_close(&reader->h5);
    arena_free(&reader->arena);
}
