/* Truncated files. HDF5 notices truncation only in a file that was closed, and is too short.
 * Otherwise it reads zeros. */
#ifndef OHAOSIM_IO_RESULT_TRUNCATION_H
#define OHAOSIM_IO_RESULT_TRUNCATION_H

#include "io/result/h5.h"

/* Whether the file ends, or turns to zeros, inside a heap of texts. HDF5 1.10 would parse that for
 * ever, so ask before it opens the file. */
bool truncated_inside_heap(const char *path);
/* Whether any dataset of the open file is unreadable, or has values beyond its end. */
bool truncated_before_values(hid_t file, const char *path);

#endif
