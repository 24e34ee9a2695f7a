/* Reading a run file, or the part that a killed run left.
 *
 * The reader's arena owns all that it returns. After a problem, which is reported once, each
 * function returns NULL. */
#ifndef OHAOSIM_IO_RESULT_RUN_READER_H
#define OHAOSIM_IO_RESULT_RUN_READER_H

#include "io/base/problems.h"
#include "io/result/h5.h"

/* A group under /soft. */
struct soft_group {
    const char *name;
    size_t count;                             /* of particles */
    const double *masses;                     /* kg, by particle */
    const char *position, *velocity, *volume; /* paths */
    size_t torn;                              /* springs; set by run_sum_tears */
};

struct run_reader {
    struct h5 h5;
    struct arena arena;
    const char *path;
    struct problems *problems;
    bool failed;

    const char *version, *stop_reason;
    double dt;
    size_t frame_count; /* that were committed */
    size_t body_count, source_count;
    const char **body_names, **source_names;
    size_t soft_count;
    struct soft_group *softs; /* in the order of their paths */
};

/* Close it whatever this returns. */
bool run_reader_open(struct run_reader *reader, const char *path, struct problems *problems);
/* The first step of that, which serves a sweep's file too. */
bool run_reader_open_hdf5(struct run_reader *reader, const char *path, struct problems *problems);
void run_reader_close(struct run_reader *reader);
/* Refuses a part with no committed frame. */
bool run_reader_needs_frames(struct run_reader *reader);
/* Reports that this part of the file is damaged, or that memory ran out. Returns NULL. */
void *run_reader_fail(struct run_reader *reader, const char *what);

/* A whole dataset. `count` is how many values it must have, or if that is SIZE_MAX, is set. */
void *run_read(struct run_reader *reader, const char *path, enum h5_type type, size_t *count);
/* One frame's values, of which there must be `count`. */
void *run_read_frame(struct run_reader *reader, const char *path, enum h5_type type, size_t frame,
                     size_t count);
/* The numbers of every committed frame, `width` to each, into the caller's memory. */
bool run_read_frames(struct run_reader *reader, const char *path, size_t width, double *values);
/* For a dataset that an earlier version did not write. */
bool run_has_dataset(struct run_reader *reader, const char *path);
const char *run_read_text(struct run_reader *reader, const char *path);
/* A scalar attribute of the root. Its absence is not reported. */
bool run_read_attribute(struct run_reader *reader, const char *name, enum h5_type type,
                        void *value);
/* The names of a group's members, in alphabetical order. */
struct list run_list_group(struct run_reader *reader, const char *path);
/* Of an open dataset; empty if it has none. */
const char *run_read_units(struct run_reader *reader, hid_t dataset);

#endif
