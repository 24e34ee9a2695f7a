#include "io/plot/frame/captions.h"

#include "io/plot/colour_bar.h"
#include "io/plot/frame/glyphs.h"
#include "io/plot/ticks.h"

enum { MARGIN = 14, HEADING_HEIGHT = 18, TICK_LENGTH = 4 };

static const struct lettering centred = {9, 0.5};

static double foot_of(const struct canvas *canvas)
{
    return canvas->height - MARGIN;
}

struct inset picture_inset(double width, double height, bool flat, bool has_colour_bar)
{
    int right = (int)width - (has_colour_bar ? COLOUR_BAR_ROOM : flat ? MARGIN : 0);
    int bottom = (int)height - 64;
    return flat ? (struct inset){62, 36, right - 62, bottom - 36}
                : (struct inset){0, 32, right, bottom - 32};
}

void draw_heading(struct canvas *canvas, const char *title, double time, int digits)
{
    char clock[64];
    if (time < 1e7 && digits <= 9)
        format_into(clock, sizeof clock, "t = %.*f s", digits, time);
    else
        format_into(clock, sizeof clock, "t = %.4e s", time);
    canvas_set_colour(canvas, COLOUR_INK);
    double width = canvas_text(canvas, canvas->width - MARGIN, HEADING_HEIGHT, clock,
                               (struct lettering){11, 1});
    /* A long title shrinks before it loses its end. */
    struct lettering lettering = {11, .bold = true};
    double room = canvas->width - 3 * MARGIN - width;
    lettering.size *=
        scalar_clamp(room / (canvas_text_width(canvas, title, lettering) + 2), 0.7, 1);
    lettering.room = room;
    canvas_text(canvas, MARGIN, HEADING_HEIGHT, title, lettering);
}

void draw_losses(struct canvas *canvas, size_t count)
{
    if (count == 0)
        return;
    char text[80];
    format_into(text, sizeof text, "%zu %s diverged, and cannot be drawn", count,
                count == 1 ? "body has" : "bodies have");
    canvas_set_colour(canvas, COLOUR_ERROR);
    canvas_text(canvas, canvas->width / 2.0, HEADING_HEIGHT + 30, text,
                (struct lettering){10, 0.5});
}

/* Returns where the next entry starts. */
static double draw_entry(struct canvas *canvas, double x, enum glyph glyph, struct colour colour,
                         const char *label, double room)
{
    bool is_line = glyph == GLYPH_SPRING || glyph == GLYPH_ROD || glyph == GLYPH_RAY;
    double width = is_line ? 20 : 8, y = foot_of(canvas);
    if (x + width + 4 + canvas_text_width(canvas, label, (struct lettering){9, .room = room}) >
        canvas->width)
        return x;
    if (is_line) {
        pen_stroke(canvas_pen(canvas), glyph, colour, (vec3){(float)x, (float)y},
                   (vec3){(float)(x + width), (float)y}, 1);
    } else if (glyph == GLYPH_SENSOR || glyph == GLYPH_LIQUID) {
        canvas_set_colour(canvas, colour_mix(colour, COLOUR_PAPER, 0.6));
        cairo_rectangle(canvas->cairo, x, y - 4, width, 8);
        cairo_fill(canvas->cairo);
    } else {
        draw_mark(canvas, (struct glyph_mark){glyph, vec(x + 4, y, 0), colour, vec(0, 0.6, 0)}, 1,
                  1);
    }
    canvas_set_colour(canvas, COLOUR_INK);
    x += width + 4;
    return x + canvas_text(canvas, x, y, label, (struct lettering){9, .room = room}) + 11;
}

void draw_legend(struct canvas *canvas, const struct model *model, const size_t counts[GLYPH_COUNT],
                 const struct force_scale *forces)
{
    static const char *const labels[GLYPH_ARM] = {
        [GLYPH_SPRING] = "spring",      [GLYPH_ROD] = "rod or rope", [GLYPH_JOINT] = "joint",
        [GLYPH_ANCHOR] = "fixed point", [GLYPH_RAY] = "ray",         [GLYPH_CONTACT] = "contact",
        [GLYPH_SENSOR] = "sensor",      [GLYPH_LIQUID] = "liquid"};
    double x = forces ? draw_force_key(canvas, forces, MARGIN, foot_of(canvas)) + 11 : MARGIN;
    for (enum glyph glyph = 0; glyph < GLYPH_ARM; glyph++)
        if (counts[glyph])
            x = draw_entry(canvas, x, glyph, glyph_colour(glyph), labels[glyph], 0);
    if (!model)
        return;

    const char *names[MOVER_COLOURS + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < model->soft_bodies.count && count <= MOVER_COLOURS; i++)
        names[count++] = model_soft(model, i)->body.name;
    for (uint32_t i = 0; i < model->rigid_count && count <= MOVER_COLOURS; i++)
        if (body_moves(model, i))
            names[count++] = model_body(model, i)->name;
    for (size_t i = 0; count <= MOVER_COLOURS && i < count; i++) {
        double room = (canvas->width - x) / (double)(count - i) - 23;
        if (room < 20)
            return;
        x = draw_entry(canvas, x, GLYPH_BODY, mover_colour(i), names[i], room);
    }
}

static void rule(struct canvas *canvas, double x, double y, double right, double down)
{
    cairo_set_line_width(canvas->cairo, 0.8);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_SQUARE);
    cairo_move_to(canvas->cairo, x, y);
    cairo_rel_line_to(canvas->cairo, right, down);
    cairo_stroke(canvas->cairo);
}

void draw_scale(struct canvas *canvas, const struct camera *camera)
{
    double metres = round_length(fmin(130, canvas->width / 3) / camera->scale),
           length = metres * camera->scale;
    double right = canvas->width - MARGIN, y = foot_of(canvas) - 18;
    char label[32];
    format_into(label, sizeof label, "%g m", metres);
    canvas_set_colour(canvas, COLOUR_INK);
    rule(canvas, right, y, -length, 0);
    rule(canvas, right, y - 3, 0, 6);
    rule(canvas, right - length, y - 3, 0, 6);
    canvas_text(canvas, right - length / 2, y - 8, label, centred);

    double x = MARGIN + 20;
    y -= 4;
    for (int axis = 0; axis < 3; axis++) {
        dvec3 way = camera_turn(camera, vec_axis(axis));
        double seen = hypot(way.x, way.y), reach = 16 + 6 / seen;
        if (seen < 0.1)
            continue;
        rule(canvas, x, y, 16 * way.x, -16 * way.y);
        canvas_text(canvas, x + reach * way.x, y - reach * way.y - 1,
                    (const char *[]){"x", "y", "z"}[axis], centred);
    }
}

void draw_axes(struct canvas *canvas, struct inset box, struct extent window)
{
    double bottom = box.top + box.height;
    char title[128];
    canvas_set_colour(canvas, COLOUR_INK);
    cairo_set_line_width(canvas->cairo, 0.8);
    cairo_rectangle(canvas->cairo, box.left, box.top, box.width, box.height);
    cairo_stroke(canvas->cairo);

    struct axis_scale scale = {window.low.x, window.high.x};
    struct ticks ticks = ticks_choose(scale, box.width / 55 > 4 ? box.width / 55 : 4, false);
    for (size_t i = 0; i < ticks.count; i++) {
        double x = box.left + box.width * scale_share(&scale, ticks.items[i].value);
        rule(canvas, x, bottom, 0, TICK_LENGTH);
        canvas_text(canvas, x, bottom + 12, ticks.items[i].label, centred);
    }
    ticks_title(&ticks, "x", "m", title, sizeof title);
    canvas_text(canvas, box.left + box.width / 2.0, bottom + 27, title,
                (struct lettering){10, 0.5});

    scale = (struct axis_scale){window.low.y, window.high.y};
    ticks = ticks_choose(scale, box.height / 50 > 4 ? box.height / 50 : 4, false);
    for (size_t i = 0; i < ticks.count; i++) {
        double y = bottom - box.height * scale_share(&scale, ticks.items[i].value);
        rule(canvas, box.left, y, -TICK_LENGTH, 0);
        canvas_text(canvas, box.left - 7, y, ticks.items[i].label, (struct lettering){9, 1});
    }
    ticks_title(&ticks, "y", "m", title, sizeof title);
    canvas_text(canvas, MARGIN + 4, box.top + box.height / 2.0, title,
                (struct lettering){10, 0.5, .upwards = true});
}
