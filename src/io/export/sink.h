/* An output that is written piece by piece, and takes its name only when it is whole.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_EXPORT_SINK_H
#define OHAOSIM_IO_EXPORT_SINK_H

#include "io/files/part_file.h"

struct sink {
    struct text text; /* append to this, and call sink_drain now and then */
    struct part_file file;
    bool is_stream; /* standard output, which has no part */
    struct problems *problems;
};

/* The path "-" is standard output. After a failure there is nothing to close. */
bool sink_open(struct sink *sink, const char *path, struct problems *problems);
/* Writes the text out if there is much of it. */
bool sink_drain(struct sink *sink);
/* For a file that is not written in order, in place of the text. */
bool sink_write_at(struct sink *sink, uint64_t offset, const void *bytes, size_t length);
/* Puts all of a file on the disk, so that closing it is one rename. */
bool sink_settle(struct sink *sink);
/* Publishes it if it is `whole`, and otherwise removes it. Returns whether it was published. */
bool sink_close(struct sink *sink, bool whole);

#endif
