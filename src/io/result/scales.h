/* The dimension scales of a file that is being written.
 *
 * H5DSattach_scale opens both datasets, and rewrites an attribute of each, for every axis. Here
 * each of those attributes is written once, as the HDF5 Dimension Scale Specification lays it out.
 */
#ifndef OHAOSIM_IO_RESULT_SCALES_H
#define OHAOSIM_IO_RESULT_SCALES_H

#include <hdf5.h>

#include "sim/base/names.h"

/* An element of REFERENCE_LIST. */
struct scale_user {
    hobj_ref_t dataset;
    int dimension;
};

struct scale {
    const char *path; /* the first that it had */
    hobj_ref_t reference;
    hsize_t length; /* when it was made */
    ARRAY_OF(struct scale_user) users;
};

/* Zeroed, it is empty. A function that returns a negative number or NULL has failed. */
struct scales {
    struct arena arena;
    struct name_index places; /* of each of their paths, in the list */
    struct list list;
};

/* Makes a scale of a dataset. */
herr_t scales_add(struct scales *scales, hid_t dataset, const char *path, hsize_t length);
struct scale *scales_find(const struct scales *scales, const char *path);
/* Gives a scale one more path, by a hard link. */
herr_t scales_link(struct scales *scales, hid_t file, const char *path, const char *new_path);
/* Gives a dataset one for each axis. */
herr_t scales_attach(struct scales *scales, hid_t dataset, struct scale *const *axes, int rank);
/* Tells each scale of the datasets that use it, and forgets them all. */
herr_t scales_finish(struct scales *scales, hid_t file);

#endif
