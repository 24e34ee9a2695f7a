#include "io/plot/frame/signs.h"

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

struct nib canvas_nib(struct canvas *canvas)
{
    return (struct nib){draw_on_canvas, canvas, 1};
}

double crowd_scale(size_t crowd)
{
    return scalar_clamp(pow(30 / (double)(crowd + 1), 0.3), 0.3, 1);
}

static void point_along(const vec3 from, const vec3 to, float share, vec3 point)
{
    for (int axis = 0; axis < 3; axis++)
        point[axis] = from[axis] + (to[axis] - from[axis]) * share;
}

static void coil(struct nib nib, struct colour colour, const vec3 from, const vec3 to, float width)
{
    float x = to[0] - from[0], y = to[1] - from[1], length = hypotf(x, y);
    int bends = length > 60 * nib.density ? 16 : 6;
    float swing = fminf(0.14F, 7 * width / length);
    vec3 last = {from[0], from[1], from[2]}, next;
    for (int i = 0; i <= bends + 1; i++) {
        float share = fminf(fmaxf(((float)i - 0.5F) / (float)bends, 0), 1);
        float side = i == 0 || i > bends ? 0 : i % 2 ? swing : -swing;
        point_along(from, to, 0.15F + 0.7F * share, next);
        next[0] -= side * y, next[1] += side * x;
        nib.draw(nib.target, last, next, width, colour);
        glm_vec3_copy(next, last);
    }
    nib.draw(nib.target, last, to, width, colour);
}

/* A ray may be of any length, so its dashes stop well beyond the picture. */
static void dashes(struct nib nib, struct colour colour, const vec3 from, const vec3 to,
                   float width)
{
    enum { MOST_DASHES = 400 };
    float period = 7 * nib.density / hypotf(to[0] - from[0], to[1] - from[1]);
    for (int i = 0; i < MOST_DASHES && (float)i * period < 1; i++) {
        vec3 start, end;
        point_along(from, to, (float)i * period, start);
        point_along(from, to, fminf(((float)i + 0.6F) * period, 1), end);
        nib.draw(nib.target, start, end, width, colour);
    }
}

void nib_stroke(struct nib nib, enum sign sign, struct colour colour, const vec3 from,
                const vec3 to, size_t crowd)
{
    float width = nib.density * (sign == SIGN_PATH ? 0.8F : 1.1F * (float)crowd_scale(crowd));
    if (from[0] == to[0] && from[1] == to[1])
        return;
    if (sign == SIGN_SPRING)
        coil(nib, colour, from, to, width);
    else if (sign == SIGN_RAY)
        dashes(nib, colour, from, to, width);
    else
        nib.draw(nib.target, from, to, width, colour);
}

void nib_strokes(struct nib nib, const struct camera *camera, const struct sketch *sketch)
{
    ARRAY_EACH(const struct sign_line, stroke, sketch->strokes) {
        vec3 from, to;
        camera_project(camera, stroke->from, from);
        camera_project(camera, stroke->to, to);
        nib_stroke(nib, stroke->sign, stroke->colour, from, to, sketch->counts[stroke->sign]);
    }
}

void draw_mark(struct canvas *canvas, struct sign_mark mark, size_t crowd, double opacity)
{
    enum sign sign = mark.sign;
    dvec3 place = mark.point;
    cairo_t *cairo = canvas->cairo;
    double scale = crowd_scale(crowd);
    double radius = scale * (sign == SIGN_BODY ? 3.5 : sign == SIGN_JOINT ? 2.8 : 2.1);
    cairo_set_source_rgba(cairo, mark.colour.red, mark.colour.green, mark.colour.blue, opacity);
    cairo_set_line_width(cairo, scale);
    if (sign == SIGN_CONTACT) {
        cairo_move_to(cairo, place.x, place.y);
        cairo_rel_line_to(cairo, 10 * scale * mark.normal.x, -10 * scale * mark.normal.y);
        cairo_stroke(cairo);
    }
    cairo_new_path(cairo);
    if (sign == SIGN_ANCHOR)
        cairo_rectangle(cairo, place.x - radius, place.y - radius, 2 * radius, 2 * radius);
    else
        cairo_arc(cairo, place.x, place.y, radius, 0, 2 * PI);
    if (sign != SIGN_JOINT) {
        cairo_fill(cairo);
        return;
    }
    cairo_save(cairo);
    cairo_set_source_rgba(cairo, 1, 1, 1, opacity);
    cairo_fill_preserve(cairo);
    cairo_restore(cairo);
    cairo_stroke(cairo);
}
