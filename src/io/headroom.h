/* HDF5 and Pango may crash when an allocation fails, and do not say that one did. So the memory
 * that they need is looked for before they start, and again when they fail. */
#ifndef OHAOSIM_IO_HEADROOM_H
#define OHAOSIM_IO_HEADROOM_H

#include <stdbool.h>
#include <stddef.h>

enum { HEADROOM_HDF5 = 8 << 20, HEADROOM_PANGO = 128 << 20 };

/* Whether the process could take so many more bytes now. */
bool has_headroom(size_t bytes);

#endif
