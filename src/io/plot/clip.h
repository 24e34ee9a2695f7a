/* Cutting a curve to a rectangle. cairo's own clip is not enough, since its coordinates overflow
 * when the limits of an axis leave a point far outside. */
#ifndef OHAOSIM_IO_PLOT_CLIP_H
#define OHAOSIM_IO_PLOT_CLIP_H

#include "io/plot/decimate.h"

/* `kept` has room for three times the count. A point with a NaN is a gap, there too. Returns how
 * many it holds. */
size_t clip_curve(const struct point *points, size_t count, struct point low, struct point high,
                  struct point *kept);

#endif
