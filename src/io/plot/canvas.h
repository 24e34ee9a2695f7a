/* A picture on its way to a PNG, SVG or PDF file, and the colours and text that all pictures share.
 *
 * Lengths are in points, from the top left corner. The picture is made in memory, so an earlier
 * file survives any failure. */
#ifndef OHAOSIM_IO_PLOT_CANVAS_H
#define OHAOSIM_IO_PLOT_CANVAS_H

#include <cairo.h>

#include "io/base/problems.h"

enum { PIXELS_PER_POINT = 2 }; /* of a PNG */

/* It must not move. */
struct canvas {
    cairo_t *cairo;
    double width, height;
    const char *path;
    struct text bytes;
    struct typesetter *typesetter;
};

/* Whether the extension is one that can be drawn. Reports it if not. */
bool canvas_check_path(const char *path, struct problems *problems);
/* Starts white. With no path it is an image as for a PNG, to be read and then discarded. False
 * after a problem, with nothing to close. */
bool canvas_open(struct canvas *canvas, const char *path, double width, double height,
                 struct problems *problems);
/* Writes the file, unless there has been a problem. False if it did not. */
bool canvas_close(struct canvas *canvas, struct problems *problems);
/* Closes it, and writes nothing. */
void canvas_discard(struct canvas *canvas);

/* sRGB, from 0 to 1. */
struct colour {
    double red, green, blue;
};

#define COLOUR_PAPER ((struct colour){1, 1, 1})
#define COLOUR_INK ((struct colour){0.1, 0.1, 0.1})
#define COLOUR_MUTED ((struct colour){0.42, 0.42, 0.42})
#define COLOUR_GRID ((struct colour){0.91, 0.91, 0.91})
#define COLOUR_ERROR ((struct colour){0.70, 0.09, 0.17})
#define COLOUR_WARNING ((struct colour){0.60, 0.40, 0})

enum { PALETTE_SIZE = 7 };

/* Colours for things that have no order. They repeat after PALETTE_SIZE. */
struct colour palette_colour(size_t index);
/* For an amount from 0 to 1: from dark to light, so that it reads in grey too. */
struct colour palette_ramp(double share);
struct colour colour_mix(struct colour from, struct colour to, double share);
void canvas_set_colour(struct canvas *canvas, struct colour colour);

struct lettering {
    double size;
    double align; /* the share of the text that lies before the point: 0, 0.5 or 1 */
    bool bold;
    bool upwards; /* turned to read from the bottom up */
    double room;  /* a wider text ends in an ellipsis; 0 for no limit */
};

/* One line of UTF-8 in the present colour, its middle at the height y. Returns its width. */
double canvas_text(struct canvas *canvas, double x, double y, const char *text,
                   struct lettering lettering);
double canvas_text_width(struct canvas *canvas, const char *text, struct lettering lettering);

#endif
