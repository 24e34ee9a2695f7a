/* The little of HDF5 that result files need.
 *
 * A failure stays set, and the calls that follow do no harm, so a writer checks once. Objects are
 * named by their full paths. */
#ifndef OHAOSIM_IO_RESULT_H5_H
#define OHAOSIM_IO_RESULT_H5_H

#include "io/result/scales.h"

struct h5 {
    hid_t file;
    hid_t text_type;
    bool failed;
    int error; /* errno at the first failure */
    bool compress;
    struct scales scales;
    const struct string_table *strings; /* of all that tables will append, or NULL */
    char corrupt[256]; /* the dataset that failed its checksum, if that was the first failure */
};

/* In memory a REAL or SINGLE is a double, an INTEGER an int64_t, a HASH a uint64_t, a BYTE a
 * uint8_t and a TEXT a const char *. */
enum h5_type { H5_REAL, H5_SINGLE, H5_INTEGER, H5_HASH, H5_BYTE, H5_TEXT };

enum { H5_MAX_AXES = 3 };

/* Each axis is the name of a dimension scale in the same group. xyz, xyz2 and wxyz make themselves.
 */
struct h5_dataset {
    const char *path;
    enum h5_type type;
    const char *units;
    const char *axes[H5_MAX_AXES];
};

/* Passes on what an HDF5 call returned, having noted a failure. */
hid_t h5_check(struct h5 *h5, hid_t result);
void h5_fail_for_memory(struct h5 *h5);
hid_t h5_memory_type(const struct h5 *h5, enum h5_type type);

/* Nothing in the file depends on when or where it was written. */
void h5_create(struct h5 *h5, const char *path);
/* Also a file whose writer was killed. */
void h5_open(struct h5 *h5, const char *path);
/* For a file that is read or written once, in order: a larger cache of its texts would only cost
 * memory. */
void h5_limit_cache(struct h5 *h5);
/* Once every object has been made: a kill at any later write leaves the file readable. */
void h5_start_swmr(struct h5 *h5);
/* Closes whatever is open in it too. */
void h5_close(struct h5 *h5);

void h5_add_group(struct h5 *h5, const char *path);
/* Creates or overwrites a scalar attribute of the root. */
void h5_set_attribute(struct h5 *h5, const char *name, enum h5_type type, const void *value);
/* A dimension scale with these values. */
void h5_add_axis(struct h5 *h5, struct h5_dataset axis, size_t length, const void *values);
/* Makes the scale at the first path serve under the second too. */
void h5_share_axis(struct h5 *h5, const char *path, const char *new_path);
/* A dataset of fixed size. */
void h5_add(struct h5 *h5, struct h5_dataset dataset, const void *values);
/* An open dataset that starts empty, and grows along its first axis in chunks of so many rows. With
 * no axes it is such an axis itself. */
hid_t h5_add_growing(struct h5 *h5, struct h5_dataset dataset, size_t chunk_rows);
/* All of an open dataset. */
void h5_write(struct h5 *h5, hid_t dataset, enum h5_type type, const void *values);
void h5_overwrite(struct h5 *h5, const char *path, enum h5_type type, const void *values);
/* Overwrites a count, and puts that in the file at once. */
void h5_commit(struct h5 *h5, const char *path, int64_t count);
void h5_append(struct h5 *h5, const char *path, enum h5_type type, size_t rows, const void *values);

/* Whether its writer is still at work, or was killed. */
bool h5_is_unclosed(const struct h5 *h5);
/* H5Dread, which notes a failure and its cause. */
bool h5_read(struct h5 *h5, hid_t dataset, enum h5_type type, hid_t in_memory, hid_t in_file,
             void *values);
/* The lengths of a dataset's axes, and 1 beyond its rank. Returns the rank. */
int h5_shape(struct h5 *h5, hid_t dataset, hsize_t shape[H5_MAX_AXES]);
/* Selects rows in the dataset, and gives a space for them in memory. Close both. */
void h5_select_rows(struct h5 *h5, hid_t dataset, size_t first, size_t rows, hid_t *in_file,
                    hid_t *in_memory);

#endif
