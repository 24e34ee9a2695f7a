#include "io/plot/frame/section.h"

#include "io/mesh/tessellate.h"
#include "io/plot/frame/glyphs.h"

struct drawing {
    struct canvas *canvas;
    struct viewport *viewport;
    double line_width;
};

/* Cairo's coordinates have 24 bits before the point. */
static void line_to(const struct drawing *drawing, dvec3 point)
{
    vec3 at;
    camera_project(&drawing->viewport->eye, point, at);
    cairo_line_to(drawing->canvas->cairo, scalar_clamp(at[0], -1e6, 1e6),
                  scalar_clamp(at[1], -1e6, 1e6));
}

static struct colour rim_of(struct colour colour)
{
    return colour_mix(colour, COLOUR_INK, 0.55);
}

static void fill_path(const struct drawing *drawing, struct colour colour, enum role role)
{
    cairo_t *cairo = drawing->canvas->cairo;
    bool clear = role == ROLE_SENSOR || role == ROLE_LIQUID;
    cairo_close_path(cairo);
    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, clear ? 0.25 : 1);
    cairo_fill_preserve(cairo);
    canvas_set_colour(drawing->canvas, clear ? colour : rim_of(colour));
    cairo_set_line_width(cairo, drawing->line_width);
    cairo_stroke(cairo);
}

static void draw_half_space(const struct drawing *drawing, struct extent window,
                            const struct half_space *half)
{
    dvec3 margin = vec_scale(vec_sub(window.high, window.low), 0.1);
    window = (struct extent){vec_sub(window.low, margin), vec_add(window.high, margin)};
    struct tile tile = {.count = 4};
    for (int i = 0; i < 4; i++)
        tile.corners[i] = extent_corner(window, i ^ i >> 1);
    tile_cut(&tile, vec_negate(half->normal), -half->offset);
    for (int i = 0; i < tile.count; i++)
        line_to(drawing, tile.corners[i]);
    fill_path(drawing, half->colour, half->role);
}

static void draw_solid(const struct drawing *drawing, const struct solid *solid)
{
    struct viewport *viewport = drawing->viewport;
    const struct shape *shape = solid->shape;
    double points = viewport->eye.scale * shape->geometry.radius;
    struct tessellation_detail detail = {(uint32_t)scalar_clamp(10 * sqrt(points), 12, 1024)};
    if (viewport->scratch.failed)
        return;
    arena_reset(&viewport->scratch);
    for (uint32_t piece = 0; piece == 0 || piece < shape->outlines.count; piece++) {
        struct point_array outline = tessellate_outline(shape, piece, detail, &viewport->scratch);
        if (!outline.items)
            return;
        for (uint32_t i = 0; i < outline.count; i++)
            line_to(drawing, vec_add(solid->frame.position,
                                     quat_rotate(solid->frame.orientation, outline.items[i])));
        fill_path(drawing, solid->colour, solid->role);
    }
    if (solid->role != ROLE_MOVING || shape->geometry.kind != GEOMETRY_BALL)
        return;
    /* A spoke shows how it has turned. */
    struct pose pose = shape_pose(shape, solid->frame);
    line_to(drawing, pose.position);
    line_to(drawing, vec_add_scaled(pose.position, quat_rotate(pose.orientation, vec_axis(0)),
                                    shape->geometry.radius));
    cairo_stroke(drawing->canvas->cairo);
}

static void add_segment(const struct drawing *drawing, const struct soft_figure *figure, uint32_t a,
                        uint32_t b)
{
    cairo_new_sub_path(drawing->canvas->cairo);
    line_to(drawing, figure->positions[a]);
    line_to(drawing, figure->positions[b]);
}

/* The area is a fan of signed triangles, so that the order of the segments does not matter. */
static void draw_soft(const struct drawing *drawing, const struct soft_figure *figure)
{
    cairo_t *cairo = drawing->canvas->cairo;
    const struct soft_body *soft = figure->soft;
    for (uint32_t i = 0; i < soft->enclosing_count; i++) {
        add_segment(drawing, figure, soft->elements[i].corners[0], soft->elements[i].corners[1]);
        line_to(drawing, figure->positions[0]);
        cairo_close_path(cairo);
    }
    canvas_set_colour(drawing->canvas, figure->colours
                                           ? COLOUR_GRID
                                           : colour_mix(figure->colour, COLOUR_PAPER, 0.55));
    cairo_fill(cairo);

    cairo_set_line_width(cairo, figure->colours ? 1.2 : 0.5);
    for (uint32_t i = 0; i < soft->spring_count; i++) {
        canvas_set_colour(drawing->canvas, soft_figure_colour(figure, soft->springs[i].ends, 2));
        add_segment(drawing, figure, soft->springs[i].ends[0], soft->springs[i].ends[1]);
        if (figure->colours)
            cairo_stroke(cairo);
    }
    cairo_stroke(cairo);

    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    for (uint32_t i = 0; i < soft->element_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        double radius = soft->particles[element->corners[0]].radius;
        canvas_set_colour(drawing->canvas,
                          soft_figure_colour(figure, element->corners, element->count));
        add_segment(drawing, figure, element->corners[0], element->corners[element->count - 1]);
        cairo_set_line_width(cairo, fmax(2 * radius * drawing->viewport->eye.scale, 1.5));
        cairo_stroke(cairo);
    }
}

void draw_section(struct canvas *canvas, struct viewport *viewport, struct extent window,
                  const struct draw_list *draw_list)
{
    static const enum role layers[] = {ROLE_LIQUID, ROLE_SCENERY, ROLE_MOVING, ROLE_SENSOR};
    struct drawing drawing = {canvas, viewport, draw_list->solids.count > 200 ? 0.3 : 0.7};
    cairo_new_path(canvas->cairo);
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        ARRAY_EACH(const struct half_space, half, draw_list->half_spaces)
            if (half->role == layers[i])
                draw_half_space(&drawing, window, half);
        ARRAY_EACH(const struct solid, solid, draw_list->solids)
            if (solid->role == layers[i])
                draw_solid(&drawing, solid);
        ARRAY_EACH(const struct soft_figure, figure, draw_list->softs)
            if (layers[i] == ROLE_MOVING)
                draw_soft(&drawing, figure);
    }
    pen_strokes(canvas_pen(canvas), &viewport->eye, draw_list);
}
