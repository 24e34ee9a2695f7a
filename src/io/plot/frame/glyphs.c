#include "io/plot/frame/glyphs.h"

#include <cglm/vec3.h>

static void draw_on_canvas(void *target, const vec3 from, const vec3 to, float width,
                           struct colour colour)
{
    struct canvas *canvas = target;
    canvas_set_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, width);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_ROUND);
    cairo_move_to(canvas->cairo, from[0], from[1]);
    cairo_line_to(canvas->cairo, to[0], to[1]);
    cairo_stroke(canvas->cairo);
}

struct glyph_pen canvas_pen(struct canvas *canvas)
{
    return (struct glyph_pen){draw_on_canvas, canvas, 1};
}

double glyph_scale(size_t glyph_count)
{
    return scalar_clamp(pow(30 / (double)(glyph_count + 1), 0.3), 0.3, 1);
}

static void point_along(const vec3 from, const vec3 to, float share, vec3 point)
{
    for (int axis = 0; axis < 3; axis++)
        point[axis] = from[axis] + (to[axis] - from[axis]) * share;
}

static void coil(struct glyph_pen pen, struct colour colour, const vec3 from, const vec3 to,
                 float width)
{
    float x = to[0] - from[0], y = to[1] - from[1], length = hypotf(x, y);
    int bends = length > 60 * pen.density ? 16 : 6;
    float swing = fminf(0.14F, 7 * width / length);
    vec3 last = {from[0], from[1], from[2]}, next;
    for (int i = 0; i <= bends + 1; i++) {
        float share = fminf(fmaxf(((float)i - 0.5F) / (float)bends, 0), 1);
        float side = i == 0 || i > bends ? 0 : i % 2 ? swing : -swing;
        point_along(from, to, 0.15F + 0.7F * share, next);
        next[0] -= side * y, next[1] += side * x;
        pen.draw(pen.target, last, next, width, colour);
        glm_vec3_copy(next, last);
    }
    pen.draw(pen.target, last, to, width, colour);
}

/* A ray may be of any length, so its dashes stop well beyond the picture. */
static void dashes(struct glyph_pen pen, struct colour colour, const vec3 from, const vec3 to,
                   float width)
{
    enum { MAX_DASHES = 400 };
    float period = 7 * pen.density / hypotf(to[0] - from[0], to[1] - from[1]);
    for (int i = 0; i < MAX_DASHES && (float)i * period < 1; i++) {
        vec3 start, end;
        point_along(from, to, (float)i * period, start);
        point_along(from, to, fminf(((float)i + 0.6F) * period, 1), end);
        pen.draw(pen.target, start, end, width, colour);
    }
}

void pen_stroke(struct glyph_pen pen, enum glyph glyph, struct colour colour, const vec3 from,
                const vec3 to, size_t glyph_count)
{
    float width =
        pen.density * (glyph == GLYPH_PATH ? 0.8F : 1.1F * (float)glyph_scale(glyph_count));
    if (from[0] == to[0] && from[1] == to[1])
        return;
    if (glyph == GLYPH_SPRING)
        coil(pen, colour, from, to, width);
    else if (glyph == GLYPH_RAY)
        dashes(pen, colour, from, to, width);
    else
        pen.draw(pen.target, from, to, width, colour);
}

void pen_strokes(struct glyph_pen pen, const struct camera *camera,
                 const struct draw_list *draw_list)
{
    ARRAY_EACH(const struct glyph_line, stroke, draw_list->strokes) {
        vec3 from, to;
        camera_project(camera, stroke->from, from);
        camera_project(camera, stroke->to, to);
        pen_stroke(pen, stroke->glyph, stroke->colour, from, to, draw_list->counts[stroke->glyph]);
    }
}

void draw_mark(struct canvas *canvas, struct glyph_mark mark, size_t glyph_count, double opacity)
{
    enum glyph glyph = mark.glyph;
    dvec3 place = mark.point;
    cairo_t *cairo = canvas->cairo;
    double scale = glyph_scale(glyph_count);
    double radius = scale * (glyph == GLYPH_BODY ? 3.5 : glyph == GLYPH_JOINT ? 2.8 : 2.1);
    cairo_set_source_rgba(cairo, mark.colour.red, mark.colour.green, mark.colour.blue, opacity);
    cairo_set_line_width(cairo, scale);
    if (glyph == GLYPH_CONTACT) {
        cairo_move_to(cairo, place.x, place.y);
        cairo_rel_line_to(cairo, 10 * scale * mark.normal.x, -10 * scale * mark.normal.y);
        cairo_stroke(cairo);
    }
    cairo_new_path(cairo);
    if (glyph == GLYPH_ANCHOR)
        cairo_rectangle(cairo, place.x - radius, place.y - radius, 2 * radius, 2 * radius);
    else
        cairo_arc(cairo, place.x, place.y, radius, 0, 2 * PI);
    if (glyph != GLYPH_JOINT) {
        cairo_fill(cairo);
        return;
    }
    cairo_save(cairo);
    cairo_set_source_rgba(cairo, 1, 1, 1, opacity);
    cairo_fill_preserve(cairo);
    cairo_restore(cairo);
    cairo_stroke(cairo);
}
