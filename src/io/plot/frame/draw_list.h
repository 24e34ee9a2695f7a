/* What there is to draw at one moment of a run, in the world's coordinates. */
#ifndef OHAOSIM_IO_PLOT_FRAME_DRAW_LIST_H
#define OHAOSIM_IO_PLOT_FRAME_DRAW_LIST_H

#include "io/plot/canvas.h"
#include "sim/query/query_bvh.h"
#include "sim/world/world.h"

/* What events have last done to something. */
enum switching { NEVER_SWITCHED, SWITCHED_ON, SWITCHED_OFF };

static inline bool switched_is_on(enum switching last, bool at_first)
{
    return last == NEVER_SWITCHED ? at_first : last == SWITCHED_ON;
}

struct frame_state {
    const struct model *model;
    const struct state *state;
    double time;
    const bool *shown;                    /* by body: its place is known, and it is not disabled */
    const enum switching *sources, *rays; /* by ledger source, and by ray */
    const struct touch *touches;
    size_t touch_count;
    const struct colour *colours; /* by body, in place of their own; or NULL */
};

enum role { ROLE_MOVING, ROLE_SCENERY, ROLE_SENSOR, ROLE_LIQUID };

struct solid {
    const struct shape *shape;
    struct pose frame; /* of its body or sensor */
    struct colour colour;
    enum role role;
    uint32_t body;
    bool is_plain; /* its colour shows a value, so no pattern may change it */
};

/* What lies where normal . x <= offset. */
struct half_space {
    dvec3 normal;
    double offset;
    struct colour colour;
    enum role role;
};

struct soft_figure {
    const struct soft_body *soft; /* what its tears have left */
    const dvec3 *positions;
    struct colour colour;
    const struct colour *colours; /* by particle; or NULL */
};

/* Of the piece between these particles. */
struct colour soft_figure_colour(const struct soft_figure *figure, const uint32_t *particles,
                                 size_t count);

/* The kinds of line and mark. Those before GLYPH_ARM are explained in the legend. */
enum glyph {
    GLYPH_SPRING,
    GLYPH_ROD,
    GLYPH_JOINT,
    GLYPH_ANCHOR,
    GLYPH_RAY,
    GLYPH_CONTACT,
    GLYPH_SENSOR,
    GLYPH_LIQUID,
    GLYPH_ARM,
    GLYPH_PATH,
    GLYPH_HIT,
    GLYPH_BODY,
    GLYPH_COUNT
};

struct glyph_line {
    enum glyph glyph;
    dvec3 from, to;
    struct colour colour;
};

struct glyph_mark {
    enum glyph glyph;
    dvec3 point;
    struct colour colour;
    dvec3 normal;  /* of a contact */
    double radius; /* of a body, which is marked only if it is too small to see */
};

/* Zeroed, it is empty. It must not move. Free its arenas. */
struct draw_list {
    struct arena arena;
    struct arena remains; /* of torn bodies, for one moment */
    ARRAY_OF(struct solid) solids;
    ARRAY_OF(struct half_space) half_spaces;
    ARRAY_OF(struct soft_figure) softs;
    ARRAY_OF(struct glyph_line) strokes;
    ARRAY_OF(struct glyph_mark) marks;
    size_t counts[GLYPH_COUNT];
    struct sphere *round_seas; /* by force */
};

/* In place of what it held. It points into the state of `frame_state`. A failure is left in its
 * arena. */
void draw_list_fill(struct draw_list *draw_list, const struct frame_state *frame_state);
void draw_list_add_stroke(struct draw_list *draw_list, struct glyph_line stroke);

/* The last colour of the palette is too like scenery. */
enum { MOVER_COLOURS = PALETTE_SIZE - 1 };

/* Whether it can ever leave its place. */
bool body_moves(const struct model *model, uint32_t body);
/* Of the nth body that moves. Soft bodies are counted first. */
struct colour mover_colour(size_t place);
struct colour glyph_colour(enum glyph glyph);

#endif
