/* A line of text in any script: Pango finds a font for each character, joins letters and orders
 * right-to-left words. */
#ifndef OHAOSIM_IO_PLOT_TYPESETTER_H
#define OHAOSIM_IO_PLOT_TYPESETTER_H

#include <cairo.h>

#include "io/base/problems.h"

struct typesetter;

/* NULL after a problem. */
struct typesetter *typesetter_create(cairo_t *cairo, struct problems *problems);
void typesetter_destroy(struct typesetter *typesetter);

/* Lays the text out, shortened to `room` unless that is 0. Returns its width. */
double typesetter_set(struct typesetter *typesetter, const char *text, double size, bool bold,
                      double room);
/* Draws what was last laid out, from this point of its baseline. */
void typesetter_show(struct typesetter *typesetter, double x, double y);

#endif
