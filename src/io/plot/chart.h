/* A chart as data: panels of series, with their axes, legends and remarks.
 *
 * run_chart.h and sweep_chart.h fill one, and chart_write draws it. Its arena owns all that it
 * points to. Building it needs one check, of the arena, which chart_write makes. */
#ifndef OHAOSIM_IO_PLOT_CHART_H
#define OHAOSIM_IO_PLOT_CHART_H

#include "io/base/json_writer.h"
#include "io/plot/canvas.h"
#include "io/plot/ticks.h"
#include "sim/base/arena.h"

enum stroke {
    STROKE_LINE,
    STROKE_DOTTED_LINE, /* with a dot at each point */
    STROKE_PATH,        /* with a ring where it starts and a dot where it ends */
    STROKE_DOTS,
    STROKE_CROSSES, /* on the lower edge where y is not a number */
    STROKE_AREA,    /* filled */
    STROKE_CELLS,   /* x and y are the edges of `count` by `rows` cells */
};

enum { DASH_COUNT = 5 };

struct pen {
    enum stroke stroke;
    struct colour colour;
    size_t dash; /* 0 is solid. It chooses the shape of dots too */
    bool hollow; /* dots are outlines, as for measurements */
};

struct series {
    struct pen pen;
    const double *x, *y;
    size_t count, rows;
    const double *shades; /* values on the colour bar: one for a line, else one to a dot or cell */
};

struct legend_entry {
    const char *label;
    struct pen pen;
};

struct axis {
    const char *name, *units;
    bool log, whole_numbers;
    struct list categories; /* if there are any, a value is an index into these texts */
    struct limits limits;
};

/* A finding, or any other sentence above the panels. */
struct remark {
    const char *heading, *text;
    struct colour colour;
    int number; /* on its marks; 0 if it has none */
};

/* An upright line if y is NaN, or else a point. */
struct mark {
    const struct remark *remark;
    double x, y;
    const char *alarm; /* set in the panel that shows the finding best */
};

struct panel {
    const char *title;
    struct axis x, y, shade; /* the last has a name if there is a colour bar */
    bool equal_scales;
    struct list series, legend, marks;
};

enum { MAX_PANELS = 12 };

/* Zeroed, it is empty. */
struct chart {
    struct arena arena;
    const char *title;
    struct list legend, remarks;
    struct panel panels[MAX_PANELS];
    size_t panel_count, columns;
    double width, height; /* points; 0 to suit the panels */
};

/* What the user asked for. */
struct plot_request {
    struct list files, values;
    const char *x, *by;
    bool paths, log_x, log_y, histogram;
};

/* Never NULL. */
const char *chart_text(struct chart *chart, const char *format, ...) PRINTF_LIKE(2, 3);
/* A copy with "m^2" as "m²". Never NULL. */
const char *chart_units(struct chart *chart, const char *units);
/* Appends a copy to one of the chart's lists, and returns the copy or NULL. */
void *chart_append(struct chart *chart, struct list *list, const void *item, size_t size);
#define CHART_ADD(chart, list, type, ...)                                                          \
    ((type *)chart_append(chart, &(list), &(type){__VA_ARGS__}, sizeof(type)))
/* Keeps them in order of x. */
void panel_add_mark(struct chart *chart, struct panel *panel, struct mark mark);
/* A sentence that says what the picture leaves out. */
void chart_remark(struct chart *chart, const char *text);

/* The pen for one of several things: colours first, then dashes too. */
struct pen pen_numbered(enum stroke stroke, size_t index);
/* A path without its folders. */
const char *file_name_of(const char *path);

/* The members "title", "legend", "remarks" and "panels": the picture without its points. */
void chart_describe(const struct chart *chart, struct json *json);
/* False after a problem. */
bool chart_write(struct chart *chart, const char *path, struct problems *problems);

#endif
