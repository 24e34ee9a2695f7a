/* The files that writing one output may change or remove: itself, its part files and its
 * checkpoint.
 *
 * A command checks each output against its inputs and its other outputs before it writes anything.
 * Another spelling, a symbolic link or a hard link is the same file. */
#ifndef OHAOSIM_IO_FILES_WRITE_SET_H
#define OHAOSIM_IO_FILES_WRITE_SET_H

#include "io/base/source.h"

/* Whether writing the output may touch the file at this path. Neither need exist yet. */
bool write_set_covers(const char *output, const char *path);
/* Whether the two cannot both be written. */
bool write_sets_overlap(const char *output, const char *other);

/* Each reports an output that would destroy an input, and then returns false. */
bool check_output_against_inputs(const char *output, const struct inputs *inputs,
                                 struct problems *problems);
bool check_output_against_file(const char *output, const char *input, struct problems *problems);
/* For a writer that leaves FILE.part as it is, so that this may be the input. */
bool check_output_beside_part(const char *output, const char *input, struct problems *problems);

#endif
