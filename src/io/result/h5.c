#include "io/result/h5.h"

#include <errno.h>
#include <string.h>

#include "io/result/truncation.h"
#include "sim/base/text.h"

/* With 32 frames or more, this suits reading both by frame and by body. */
enum { CHUNK_WIDTH = 256, FIXED_CHUNK_ROWS = 1 << 15 };
/* What a writer is changing at the moment fails its checksum, and is read again. */
enum { LIVE_READ_ATTEMPTS = 20 };

hid_t h5_check(struct h5 *h5, hid_t result)
{
    if (result < 0 && !h5->failed) {
        h5->failed = true;
        h5->error = errno;
    }
    return result;
}

void h5_fail_for_memory(struct h5 *h5)
{
    h5->error = h5->failed ? h5->error : ENOMEM;
    h5->failed = true;
}

hid_t h5_memory_type(const struct h5 *h5, enum h5_type type)
{
    const hid_t types[] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE, H5T_NATIVE_INT64,
                           H5T_NATIVE_UINT64, H5T_NATIVE_UINT8,  h5->text_type};
    return types[type];
}

static hid_t file_type(const struct h5 *h5, enum h5_type type)
{
    const hid_t types[] = {H5T_IEEE_F64LE, H5T_IEEE_F32LE, H5T_STD_I64LE,
                           H5T_STD_U64LE,  H5T_STD_U8LE,   h5->text_type};
    return types[type];
}

/* Returns the file access properties. The part file has a lock of its own. */
static hid_t begin(struct h5 *h5)
{
    H5dont_atexit(); /* after a full disk, the library's own clean-up can crash */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    *h5 = (struct h5){.file = H5I_INVALID_HID, .text_type = H5Tcopy(H5T_C_S1)};
    h5_check(h5, H5Tset_size(h5->text_type, H5T_VARIABLE));
    h5_check(h5, H5Tset_cset(h5->text_type, H5T_CSET_UTF8));
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    h5_check(h5, H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
    h5_check(h5, H5Pset_file_locking(access, false, true));
    return access;
}

static hid_t timeless_properties(struct h5 *h5, hid_t class)
{
    hid_t properties = H5Pcreate(class);
    h5_check(h5, H5Pset_obj_track_times(properties, false));
    return properties;
}

void h5_create(struct h5 *h5, const char *path)
{
    hid_t access = begin(h5), creation = timeless_properties(h5, H5P_FILE_CREATE);
    h5_check(h5, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    /* Whole chunks are written at once, so a chunk cache would only copy them. */
    h5_check(h5, H5Pset_cache(access, 0, 0, 0, 1));
    if (!h5->failed)
        h5->file = h5_check(h5, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
    H5Pclose(creation);
    H5Pclose(access);
}

/* The file may still be growing. Looking it over leaves extents in the cache that would be older
 * than the count of frames, so it is then opened afresh. */
static void open_unclosed(struct h5 *h5, const char *path, hid_t access)
{
    unsigned flags = H5F_ACC_RDONLY | H5F_ACC_SWMR_READ;
    H5Pset_metadata_read_attempts(access, LIVE_READ_ATTEMPTS);
    hid_t file = h5_check(h5, H5Fopen(path, flags, access));
    h5->failed = h5->failed || truncated_before_values(file, path);
    H5Fclose(file);
    if (!h5->failed)
        h5->file = h5_check(h5, H5Fopen(path, flags, access));
}

void h5_open(struct h5 *h5, const char *path)
{
    hid_t access = begin(h5);
    h5->failed |= truncated_inside_heap(path);
    if (!h5->failed)
        h5->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (h5->file < 0 && !h5->failed)
        open_unclosed(h5, path, access);
    H5Pclose(access);
}

void h5_limit_cache(struct h5 *h5)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    h5_check(h5, H5Fget_mdc_config(h5->file, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = 128 << 10;
    h5_check(h5, H5Fset_mdc_config(h5->file, &cache));
}

static void finish_scales(struct h5 *h5)
{
    h5_check(h5, scales_finish(&h5->scales, h5->failed ? H5I_INVALID_HID : h5->file));
}

void h5_start_swmr(struct h5 *h5)
{
    finish_scales(h5);
    h5_check(h5, H5Fstart_swmr_write(h5->file));
}

void h5_close(struct h5 *h5)
{
    finish_scales(h5);
    if (h5->file >= 0)
        h5_check(h5, H5Fclose(h5->file));
    H5Tclose(h5->text_type);
    h5->file = H5I_INVALID_HID;
}

void h5_add_group(struct h5 *h5, const char *path)
{
    hid_t creation = timeless_properties(h5, H5P_GROUP_CREATE);
    H5Gclose(h5_check(h5, H5Gcreate2(h5->file, path, H5P_DEFAULT, creation, H5P_DEFAULT)));
    H5Pclose(creation);
}

static void set_attribute(struct h5 *h5, hid_t object, const char *name, enum h5_type type,
                          const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT)
                                                  : H5Acreate2(object, name, file_type(h5, type),
                                                               space, H5P_DEFAULT, H5P_DEFAULT);
    h5_check(h5, H5Awrite(attribute, h5_memory_type(h5, type), value));
    H5Aclose(attribute);
    H5Sclose(space);
}

void h5_set_attribute(struct h5 *h5, const char *name, enum h5_type type, const void *value)
{
    set_attribute(h5, h5->file, name, type, value);
}

int h5_shape(struct h5 *h5, hid_t dataset, hsize_t shape[H5_MAX_AXES])
{
    for (int axis = 0; axis < H5_MAX_AXES; axis++)
        shape[axis] = 1;
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    h5_check(h5, rank <= H5_MAX_AXES ? H5Sget_simple_extent_dims(space, shape, NULL) : -1);
    H5Sclose(space);
    return h5->failed ? 0 : rank;
}

void h5_share_axis(struct h5 *h5, const char *path, const char *new_path)
{
    if (!h5->failed)
        h5_check(h5, scales_link(&h5->scales, h5->file, path, new_path));
}

/* Of components. The groups under one member of the root share the first that was made. */
static void add_component_axis(struct h5 *h5, const char *path)
{
    static const char *const components[] = {"w", "x", "y", "z"};
    const char *name = strrchr(path, '/');
    for (size_t i = h5->scales.list.count; i-- > 0;) {
        const char *made = ((const struct scale *)h5->scales.list.items[i])->path;
        if (strcmp(strrchr(made, '/'), name) == 0 &&
            strncmp(made, path, strcspn(path + 1, "/") + 2) == 0) {
            h5_share_axis(h5, made, path);
            return;
        }
    }
    size_t length = name[1] == 'w' ? 4 : 3;
    h5_add_axis(h5, (struct h5_dataset){path, H5_TEXT}, length, components + 4 - length);
}

/* The scale of this name that stands beside the path. */
static struct scale *find_axis(struct h5 *h5, const char *path, const char *name)
{
    struct text full = {0};
    text_format(&full, "%.*s/%s", (int)(strrchr(path, '/') - path), path, name);
    if (full.failed)
        h5_fail_for_memory(h5);
    else if (!scales_find(&h5->scales, text_string(&full)))
        add_component_axis(h5, text_string(&full));
    struct scale *scale = scales_find(&h5->scales, text_string(&full));
    h5_check(h5, scale ? 0 : -1);
    text_free(&full);
    return scale;
}

static void set_chunks(struct h5 *h5, hid_t creation, int rank, const hsize_t *shape, size_t rows)
{
    hsize_t chunk[H5_MAX_AXES] = {rows};
    for (int axis = 1; axis < rank; axis++) {
        hsize_t pieces = (shape[axis] + CHUNK_WIDTH - 1) / CHUNK_WIDTH;
        chunk[axis] = pieces ? (shape[axis] + pieces - 1) / pieces : 1;
    }
    h5_check(h5, H5Pset_chunk(creation, rank, chunk));
}

/* Every number has a checksum. A filter needs chunks, which a scalar cannot have, so that is kept
 * in its header, which has a checksum of its own. */
static void set_layout(struct h5 *h5, hid_t creation, enum h5_type type, int rank,
                       const hsize_t *shape, size_t chunk_rows)
{
    hsize_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= shape[axis];
    bool numeric = type != H5_TEXT;
    if (numeric && rank == 0)
        h5_check(h5, H5Pset_layout(creation, H5D_COMPACT));
    if (!chunk_rows && (!numeric || rank == 0 || count == 0))
        return;
    hsize_t pieces = (shape[0] + FIXED_CHUNK_ROWS - 1) / FIXED_CHUNK_ROWS;
    set_chunks(h5, creation, rank, shape,
               chunk_rows ? chunk_rows : (shape[0] + pieces - 1) / pieces);
    if (numeric && chunk_rows && h5->compress) {
        h5_check(h5, H5Pset_shuffle(creation));
        h5_check(h5, H5Pset_deflate(creation, 4));
    }
    if (numeric)
        h5_check(h5, H5Pset_fletcher32(creation));
}

/* With no axes it is a scalar, or a scale if it has a `length`. It grows if it has `chunk_rows`. */
static hid_t create(struct h5 *h5, struct h5_dataset dataset, const size_t *length,
                    size_t chunk_rows)
{
    if (h5->failed)
        return H5I_INVALID_HID;
    struct scale *scales[H5_MAX_AXES];
    hsize_t shape[H5_MAX_AXES] = {length ? *length : 0}, most[H5_MAX_AXES];
    int axes = 0;
    for (; axes < H5_MAX_AXES && dataset.axes[axes]; axes++) {
        scales[axes] = find_axis(h5, dataset.path, dataset.axes[axes]);
        if (!scales[axes])
            return H5I_INVALID_HID;
        shape[axes] = scales[axes]->length;
    }
    int rank = axes ? axes : length != NULL;
    /* A chunk may not be longer than a fixed axis, and an axis may be empty. */
    for (int axis = 0; axis < rank; axis++)
        most[axis] = chunk_rows && shape[axis] == 0 ? H5S_UNLIMITED : shape[axis];

    hid_t space = rank ? H5Screate_simple(rank, shape, most) : H5Screate(H5S_SCALAR);
    hid_t creation = timeless_properties(h5, H5P_DATASET_CREATE), link = H5Pcreate(H5P_LINK_CREATE);
    h5_check(h5, H5Pset_char_encoding(link, H5T_CSET_UTF8));
    set_layout(h5, creation, dataset.type, rank, shape, chunk_rows);
    hid_t id = h5_check(h5, H5Dcreate2(h5->file, dataset.path, file_type(h5, dataset.type), space,
                                       link, creation, H5P_DEFAULT));
    H5Pclose(link);
    H5Pclose(creation);
    H5Sclose(space);

    set_attribute(h5, id, "units", H5_TEXT, dataset.units ? &dataset.units : &(const char *){""});
    if (axes > 0)
        h5_check(h5, scales_attach(&h5->scales, id, scales, axes));
    else if (rank > 0)
        h5_check(h5, scales_add(&h5->scales, id, dataset.path, shape[0]));
    return id;
}

/* Texts are converted in a buffer that HDF5 clears at each call: a megabyte, unless it is told. */
static void write_values(struct h5 *h5, hid_t dataset, enum h5_type type, hid_t in_memory,
                         hid_t in_file, const void *values)
{
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (type == H5_TEXT)
        h5_check(h5, H5Pset_buffer(transfer, 16 << 10, NULL, NULL));
    h5_check(h5, H5Dwrite(dataset, h5_memory_type(h5, type), in_memory, in_file, transfer, values));
    H5Pclose(transfer);
}

void h5_write(struct h5 *h5, hid_t dataset, enum h5_type type, const void *values)
{
    write_values(h5, dataset, type, H5S_ALL, H5S_ALL, values);
}

static void write_and_close(struct h5 *h5, hid_t dataset, enum h5_type type, const void *values)
{
    h5_write(h5, dataset, type, values);
    h5_check(h5, H5Dclose(dataset));
}

void h5_add_axis(struct h5 *h5, struct h5_dataset axis, size_t length, const void *values)
{
    write_and_close(h5, create(h5, axis, &length, 0), axis.type, values);
}

void h5_add(struct h5 *h5, struct h5_dataset dataset, const void *values)
{
    write_and_close(h5, create(h5, dataset, NULL, 0), dataset.type, values);
}

hid_t h5_add_growing(struct h5 *h5, struct h5_dataset dataset, size_t chunk_rows)
{
    return create(h5, dataset, &(size_t){0}, chunk_rows);
}

void h5_overwrite(struct h5 *h5, const char *path, enum h5_type type, const void *values)
{
    write_and_close(h5, H5Dopen2(h5->file, path, H5P_DEFAULT), type, values);
}

void h5_commit(struct h5 *h5, const char *path, int64_t count)
{
    hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT);
    h5_write(h5, dataset, H5_INTEGER, &count);
    h5_check(h5, H5Dflush(dataset));
    h5_check(h5, H5Dclose(dataset));
}

bool h5_is_unclosed(const struct h5 *h5)
{
    unsigned intent = 0;
    return H5Fget_intent(h5->file, &intent) >= 0 && (intent & H5F_ACC_SWMR_READ);
}

static herr_t note_filter_error(unsigned depth, const H5E_error2_t *error, void *owner)
{
    (void)depth;
    *(bool *)owner |= error->maj_num == H5E_PLINE;
    return 0;
}

bool h5_read(struct h5 *h5, hid_t dataset, enum h5_type type, hid_t in_memory, hid_t in_file,
             void *values)
{
    hid_t memory_type = h5_memory_type(h5, type);
    for (int attempt = 1;
         H5Dread(dataset, memory_type, in_memory, in_file, H5P_DEFAULT, values) < 0; attempt++) {
        bool in_filter = false;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_filter_error, &in_filter);
        if (in_filter && attempt < LIVE_READ_ATTEMPTS && h5_is_unclosed(h5))
            continue;
        if (in_filter && !h5->failed)
            H5Iget_name(dataset, h5->corrupt, sizeof h5->corrupt);
        h5_check(h5, -1);
        return false;
    }
    return true;
}

void h5_select_rows(struct h5 *h5, hid_t dataset, size_t first, size_t rows, hid_t *in_file,
                    hid_t *in_memory)
{
    hsize_t shape[H5_MAX_AXES], start[H5_MAX_AXES] = {first};
    int rank = h5_shape(h5, dataset, shape);
    shape[0] = rows;
    *in_file = H5Dget_space(dataset);
    *in_memory = H5Screate_simple(rank, shape, NULL);
    if (rank > 0)
        h5_check(h5, H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, start, NULL, shape, NULL));
}

static void append(struct h5 *h5, hid_t dataset, enum h5_type type, size_t rows, const void *values)
{
    hsize_t shape[H5_MAX_AXES];
    h5_shape(h5, dataset, shape);
    if (h5->failed)
        return;
    shape[0] += rows;
    h5_check(h5, H5Dset_extent(dataset, shape));
    hid_t in_file = 0, in_memory = 0;
    h5_select_rows(h5, dataset, shape[0] - rows, rows, &in_file, &in_memory);
    write_values(h5, dataset, type, in_memory, in_file, values);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

void h5_append(struct h5 *h5, const char *path, enum h5_type type, size_t rows, const void *values)
{
    if (h5->failed)
        return;
    hid_t dataset = h5_check(h5, H5Dopen2(h5->file, path, H5P_DEFAULT));
    append(h5, dataset, type, rows, values);
    h5_check(h5, H5Dclose(dataset));
}
