/* What a sweep's table holds, and how one of its rows lies in memory.
 *
 * A row is its cells in the order of the fields, each padded to 8 bytes, and a text terminated. It
 * holds no pointer, so it can be copied, or sent to another process. */
#ifndef OHAOSIM_IO_SWEEP_LAYOUT_H
#define OHAOSIM_IO_SWEEP_LAYOUT_H

#include <stdint.h>

#include "io/base/source.h"
#include "io/result/h5.h"

#define SWEEP_FORMAT "ohaosim-sweep"
enum { SWEEP_FORMAT_VERSION = 1 };

struct sweep_field {
    const char *path, *units;
    enum h5_type type;
    size_t width;      /* numbers to a cell; 1 for a text */
    const char *axis;  /* the name of its second, or NULL */
    const char *scale; /* that axis's path, if it is a series' */
    double *samples;   /* and its values */
};

/* The cells that every row starts with. The stop reason and the findings come next. */
struct sweep_row {
    int64_t run, seed, ticks;
    double time;
    int64_t status;
    uint64_t state_hash;
};

enum { FIELD_STOP_REASON = 6, FIELD_FINDINGS, FIRST_PARAMETER };

struct sweep_layout {
    const char *version, *scene;
    uint64_t digest; /* of all that decides the rows */
    int64_t runs;    /* in the whole sweep */
    int64_t shard, shard_count;
    const struct inputs *inputs; /* the files that it was made from; NULL if they are not known */
    bool tolerates_failures;     /* it was made with --fail-on never */

    struct sweep_field *fields; /* the fixed ones, the parameters, the metrics */
    size_t field_count, first_metric;
};

/* Makes room for so many more fields, and adds the fixed ones. False when memory ran out. */
bool layout_start(struct sweep_layout *layout, struct arena *arena, size_t room);
/* Adds a field of single numbers, in "/parameters/" or "/metrics/". These two leave a failure set
 * in the arena. */
struct sweep_field *layout_add(struct sweep_layout *layout, struct arena *arena, const char *group,
                               const char *name);
/* Gives a metric an axis: "time", or "sample" if its times differ from run to run. */
void field_make_series(struct sweep_field *field, struct arena *arena, const char *axis,
                       size_t width);
const char *field_name(const struct sweep_field *field);

/* Whether they are of one sweep, if not of one shard. */
bool layouts_match(const struct sweep_layout *a, const struct sweep_layout *b);
/* A shard has the runs from its own first to the next one's. */
int64_t layout_first_run(const struct sweep_layout *layout, int64_t shard);
int64_t layout_row_count(const struct sweep_layout *layout);
/* Of rows that fit in a few megabytes: at least 1, and at most `most`. */
size_t layout_rows_to_buffer(const struct sweep_layout *layout, int64_t most);

void row_add_text(struct text *row, const char *text);
size_t cell_size(const struct sweep_field *field, const void *cell);
const void *cell_after(const struct sweep_field *field, const void *cell);
/* For an index of `field_count`, the end of the row. */
const void *row_cell(const struct sweep_layout *layout, const struct sweep_row *row, size_t index);
size_t row_size(const struct sweep_layout *layout, const struct sweep_row *row);

#endif
