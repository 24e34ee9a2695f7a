/* What there is to draw at one moment of a run, in the world's coordinates. */
#ifndef OHAOSIM_IO_PLOT_FRAME_SKETCH_H
#define OHAOSIM_IO_PLOT_FRAME_SKETCH_H

#include "io/plot/canvas.h"
#include "sim/query/query_bvh.h"
#include "sim/world/world.h"

/* What events have last done to something. */
enum switching { NEVER_SWITCHED, SWITCHED_ON, SWITCHED_OFF };

static inline bool switched_is_on(enum switching last, bool at_first)
{
    return last == NEVER_SWITCHED ? at_first : last == SWITCHED_ON;
}

struct moment {
    const struct model *model;
    const struct state *state;
    double time;
    const bool *shown;                    /* by body: its place is known, and it is not disabled */
    const enum switching *sources, *rays; /* by ledger source, and by ray */
    const struct touch *touches;
    size_t touch_count;
};

enum role { ROLE_MOVING, ROLE_SCENERY, ROLE_SENSOR, ROLE_LIQUID };

struct solid {
    const struct shape *shape;
    struct pose frame; /* of its body or sensor */
    struct colour colour;
    enum role role;
    uint32_t body;
};

/* What lies where normal . x <= offset. */
struct half_space {
    dvec3 normal;
    double offset;
    struct colour colour;
    enum role role;
};

struct soft_figure {
    const struct soft_body *soft;
    const dvec3 *positions;
    struct colour colour;
};

/* The kinds of line and mark. Those before SIGN_ARM are explained in the legend. */
enum sign {
    SIGN_SPRING,
    SIGN_ROD,
    SIGN_JOINT,
    SIGN_ANCHOR,
    SIGN_RAY,
    SIGN_CONTACT,
    SIGN_SENSOR,
    SIGN_LIQUID,
    SIGN_ARM,
    SIGN_PATH,
    SIGN_HIT,
    SIGN_BODY,
    SIGN_COUNT
};

struct sign_line {
    enum sign sign;
    dvec3 from, to;
    struct colour colour;
};

struct sign_mark {
    enum sign sign;
    dvec3 point;
    struct colour colour;
    dvec3 normal;  /* of a contact */
    double radius; /* of a body, which is marked only if it is too small to see */
};

/* Zeroed, it is empty. It must not move. Free its arena. */
struct sketch {
    struct arena arena;
    ARRAY_OF(struct solid) solids;
    ARRAY_OF(struct half_space) half_spaces;
    ARRAY_OF(struct soft_figure) softs;
    ARRAY_OF(struct sign_line) strokes;
    ARRAY_OF(struct sign_mark) marks;
    size_t counts[SIGN_COUNT];
    struct sphere *round_seas; /* by force */
};

/* In place of what it held. It points into the moment's state. A failure is left in its arena. */
void sketch_moment(struct sketch *sketch, const struct moment *moment);
void sketch_add_stroke(struct sketch *sketch, struct sign_line stroke);

/* The last colour of the palette is too like scenery. */
enum { MOVER_COLOURS = PALETTE_SIZE - 1 };

/* Whether it can ever leave its place. */
bool body_moves(const struct model *model, uint32_t body);
/* Of the nth body that moves. Soft bodies are counted first. */
struct colour mover_colour(size_t place);
struct colour sign_colour(enum sign sign);

#endif
