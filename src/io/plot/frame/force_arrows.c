#include "io/plot/frame/force_arrows.h"

#include "io/plot/frame/glyphs.h"
#include "io/plot/frame/viewport.h"

#define LONGEST 2.5 /* times the typical greatest force */

void force_scale_include(struct force_scale *scale, const struct touch *touches, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++)
        if (vec_is_finite(touches[i].force))
            greatest = fmax(greatest, vec_length(touches[i].force));
    if (!(greatest > 0) || isinf(greatest))
        return;
    scale->log_sum += scalar_log(greatest);
    scale->frames++;
    scale->most_contacts = count > scale->most_contacts ? count : scale->most_contacts;
}

/* The geometric mean over the frames: on the scale of the hardest impact, a weight would not show.
 */
static double typical_force(const struct force_scale *scale)
{
    return scalar_exp(scale->log_sum / (double)scale->frames);
}

static double typical_length(const struct force_scale *scale)
{
    return scale->length * glyph_scale(scale->most_contacts);
}

double force_scale_key(const struct force_scale *scale)
{
    return scale->frames ? round_length(typical_force(scale) * (1 + 1e-9)) : 0;
}

/* Edged in white, to show on any colour. One that is cut short has a hollow head. */
static void draw_arrow(struct canvas *canvas, dvec3 from, dvec3 way, double size, bool is_cut)
{
    cairo_t *cairo = canvas->cairo;
    double length = vec_length(way), head = fmin(6 * size, 0.6 * length), shaft = head / 9;
    if (!(length > 0.5))
        return;
    const double outline[][2] = {
        {0, shaft},  {length - head, shaft},        {length - head, 0.42 * head},
        {length, 0}, {length - head, -0.42 * head}, {length - head, -shaft},
        {0, -shaft}};
    cairo_save(cairo);
    cairo_transform(cairo, &(cairo_matrix_t){way.x / length, way.y / length, -way.y / length,
                                             way.x / length, from.x, from.y});
    for (size_t i = 0; i < COUNT_OF(outline); i++)
        cairo_line_to(cairo, outline[i][0], outline[i][1]);
    cairo_close_path(cairo);
    canvas_set_colour(canvas, COLOUR_PAPER);
    cairo_set_line_width(cairo, shaft);
    cairo_stroke_preserve(cairo);
    canvas_set_colour(canvas, glyph_colour(GLYPH_CONTACT));
    cairo_fill(cairo);
    if (is_cut) {
        canvas_set_colour(canvas, COLOUR_PAPER);
        cairo_move_to(cairo, length - 0.86 * head, 0.22 * head);
        cairo_line_to(cairo, length - 0.33 * head, 0);
        cairo_line_to(cairo, length - 0.86 * head, -0.22 * head);
        cairo_fill(cairo);
    }
    cairo_restore(cairo);
}

void draw_force_arrows(struct canvas *canvas, const struct force_scale *scale,
                       const struct camera *camera, const struct model *model,
                       const struct touch *touches, size_t count)
{
    double typical = scale->frames ? typical_force(scale) : 1;
    for (size_t i = 0; i < count; i++) {
        const struct touch *touch = &touches[i];
        vec3 at;
        camera_project(camera, touch->point, at);
        if (!(fabsf(at[0]) < 2 * canvas->width && fabsf(at[1]) < 2 * canvas->height))
            continue;
        double force = vec_length(touch->force), shown = fmin(force, LONGEST * typical);
        dvec3 way = vec_scale(camera_turn(camera, vec_scale(touch->force, 1 / force)),
                              typical_length(scale) * shown / typical);
        for (int side = 0; side < 2; side++)
            if (touch->body[side] >= model->rigid_count || body_moves(model, touch->body[side]))
                draw_arrow(canvas, vec(at[0], at[1], 0),
                           vec_scale(vec(way.x, -way.y, 0), side ? -1 : 1),
                           glyph_scale(scale->most_contacts), shown < force);
    }
}

double draw_force_key(struct canvas *canvas, const struct force_scale *scale, double x, double y)
{
    char label[48] = "no contact force";
    if (scale->frames) {
        double force = force_scale_key(scale);
        double length = typical_length(scale) * force / typical_force(scale);
        draw_arrow(canvas, vec(x, y, 0), vec(length, 0, 0), 1, false);
        format_into(label, sizeof label, "%g N", force);
        x += length + 4;
    }
    canvas_set_colour(canvas, COLOUR_INK);
    return x + canvas_text(canvas, x, y, label, (struct lettering){9});
}
