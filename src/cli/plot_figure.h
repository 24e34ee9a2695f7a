/* The options of `ohaosim plot` that make a figure of a picture. */
#ifndef OHAOSIM_CLI_PLOT_FIGURE_H
#define OHAOSIM_CLI_PLOT_FIGURE_H

#include "cli/base/command.h"
#include "io/plot/ticks.h"

#define TAKES_FIGURE                                                                               \
    TAKES(TITLE), TAKES(XLABEL), TAKES(YLABEL), TAKES(XLIM), TAKES(YLIM), TAKES(SIZE),             \
        TAKES(POINTS), TAKES(OVERLAY)

struct figure_options;

/* Each is false after a problem, and leaves its result alone if the text is NULL. */
bool read_limits(struct limits *limits, const char *option, const char *text,
                 struct problems *problems);
/* In points. */
bool read_size(double *width, double *height, const char *text, struct problems *problems);

/* The arena owns its lists. */
bool read_figure(struct figure_options *figure, struct arena *arena,
                 const struct arguments *arguments, struct problems *problems);

#endif
