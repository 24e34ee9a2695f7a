/* Choosing a few colours to stand for many. Colours are 0xRRGGBB; higher bits are ignored.
 *
 * Show it pixels, let it choose, and then look pixels up. A colour always gets the same index, so
 * what stands still in a film does not flicker. */
#ifndef OHAOSIM_IO_PLOT_QUANTISER_H
#define OHAOSIM_IO_PLOT_QUANTISER_H

#include <stdint.h>

#include "sim/base/arena.h"

enum { MAX_QUANTISED = 255 };

struct quantiser {
    struct colour_bin *bins;
    uint8_t colours[MAX_QUANTISED][3]; /* red, green and blue */
    int count;
};

/* The arena owns its memory. False when that ran out. */
bool quantiser_create(struct quantiser *quantiser, struct arena *arena);
void quantiser_count(struct quantiser *quantiser, const uint32_t *pixels, size_t count);
bool quantiser_choose(struct quantiser *quantiser, struct arena *arena);
uint8_t quantiser_index(struct quantiser *quantiser, uint32_t pixel);

#endif
