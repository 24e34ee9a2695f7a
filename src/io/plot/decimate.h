/* Thinning a curve without changing its picture.
 *
 * Of the points that follow each other within one column of pixels, the first, the lowest, the
 * highest and the last are kept: the M4 method of Jugel, Jerzak, Hackenbroich and Markl (2014). */
#ifndef OHAOSIM_IO_PLOT_DECIMATE_H
#define OHAOSIM_IO_PLOT_DECIMATE_H

#include <stddef.h>

struct point {
    double x, y;
};

/* In place and in order; returns how many are left. A point with a NaN is a gap in the curve, and
 * one stays for each gap. */
size_t decimate(struct point *points, size_t count, double column_width);

#endif
