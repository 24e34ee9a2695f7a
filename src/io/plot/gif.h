/* A looping GIF, written a picture at a time by way of FILE.part.
 *
 * Open it, show it some of the pictures so that it can choose its colours, add them all in order,
 * and close it. The canvases have no path, and are of one size. A function that returns false has
 * reported a problem. */
#ifndef OHAOSIM_IO_PLOT_GIF_H
#define OHAOSIM_IO_PLOT_GIF_H

#include "io/files/part_file.h"
#include "io/plot/canvas.h"
#include "io/plot/quantiser.h"

/* A delay is 16 bits of centiseconds, and browsers play one below 2 as 10. */
#define GIF_MAX_FPS 50.0
#define GIF_MIN_FPS (1 / 655.0)

/* It must not move. */
struct gif {
    struct problems *problems;
    struct arena arena;
    struct part_file file;
    bool has_file;
    struct GifFileType *encoder;
    struct text bytes; /* that are not yet written */
    struct quantiser quantiser;
    double fps;
    size_t count; /* of the pictures so far */
    int width, height;
    uint8_t *shown, *next; /* indices of colours, by row and column */
};

bool path_names_gif(const char *path);

/* Close it whatever this returns. */
bool gif_open(struct gif *gif, const char *path, double fps, struct problems *problems);
void gif_sample(struct gif *gif, const struct canvas *canvas);
bool gif_add(struct gif *gif, const struct canvas *canvas);
/* Unless it is whole and there has been no problem, an earlier file stays as it was. */
bool gif_close(struct gif *gif, bool is_whole);

#endif
