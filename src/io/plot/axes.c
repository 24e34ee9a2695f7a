#include "io/plot/colour_bar.h"
#include "io/plot/drawing.h"

#define TICK_LENGTH 3.0
#define MAX_LABEL_WIDTH 44.0 /* beside an upright axis */

static void take_in(struct axis_scale *scale, double value)
{
    if (scale_shows(scale, value)) {
        scale->low = fmin(scale->low, value);
        scale->high = fmax(scale->high, value);
    }
}

/* Below the limits, within them or above: -1, 0 or 1. */
static int side_of(struct limits limits, double value)
{
    return (limits.has_high && value > limits.high) - (limits.has_low && value < limits.low);
}

/* Whether the point lies within the limits of x, or ends a line that enters them. */
static bool is_in_window(const struct series *series, size_t i, struct limits window)
{
    int side = side_of(window, series->x[i]);
    if (side == 0 || series->pen.stroke == STROKE_DOTS || series->pen.stroke == STROKE_CROSSES)
        return side == 0;
    return (i > 0 && side_of(window, series->x[i - 1]) != side) ||
           (i + 1 < series->count && side_of(window, series->x[i + 1]) != side);
}

static void take_in_series(struct view *view, const struct series *series, struct limits window)
{
    enum stroke stroke = series->pen.stroke;
    bool cells = stroke == STROKE_CELLS;
    for (size_t i = 0; i < series->count + cells; i++)
        take_in(&view->x, series->x[i]);
    for (size_t i = 0; i < (cells ? series->rows + 1 : series->count); i++)
        if (cells || (scale_shows(&view->x, series->x[i]) && is_in_window(series, i, window)))
            take_in(&view->y, series->y[i]);
    size_t shades = cells                   ? series->count * series->rows
                    : stroke == STROKE_DOTS ? series->count
                                            : 1;
    for (size_t i = 0; series->shades && i < shades; i++)
        take_in(&view->shade, series->shades[i]);
}

static void widen_to(struct axis_scale *scale, double width)
{
    double margin = (width - (scale->high - scale->low)) / 2;
    scale->low -= margin;
    scale->high += margin;
}

static struct axis_scale padded(struct axis_scale scale, const struct axis *axis, double share)
{
    return axis->categories.count ? (struct axis_scale){-0.5, (double)axis->categories.count - 0.5}
                                  : scale_limited(scale_padded(scale, share), axis->limits);
}

static bool is_limited(const struct axis *axis)
{
    return axis->limits.has_low || axis->limits.has_high;
}

/* An axis grows to fill the box, unless it has limits: then the box shrinks to it. */
static void equalise(struct axis_scale *scale, const struct axis *axis, double per_point,
                     double *start, double *length)
{
    if (!is_limited(axis)) {
        widen_to(scale, per_point * *length);
        return;
    }
    double needed = fmax((scale->high - scale->low) / per_point, 1);
    *start += (*length - needed) / 2;
    *length = needed;
}

static struct view fit_view(const struct panel *panel, struct box box, bool *is_empty)
{
    struct view view = {box,
                        {INFINITY, -INFINITY, panel->x.log},
                        {INFINITY, -INFINITY, panel->y.log},
                        {INFINITY, -INFINITY, panel->shade.log},
                        is_limited(&panel->x) || is_limited(&panel->y)};
    bool has_cells = false, has_bars = false;
    for (size_t i = 0; i < panel->series.count; i++) {
        const struct series *series = panel->series.items[i];
        take_in_series(&view, series, panel->x.limits);
        has_bars |= series->pen.stroke == STROKE_AREA;
        has_cells |= series->pen.stroke == STROKE_CELLS;
    }
    *is_empty = view.y.low > view.y.high;
    bool stands_on_zero = has_bars && view.y.low == 0 && !panel->y.limits.has_low;
    view.x = padded(view.x, &panel->x, has_cells ? 0 : panel->equal_scales ? 0.05 : 0.025);
    view.y = padded(view.y, &panel->y, has_cells ? 0 : 0.06);
    if (stands_on_zero && view.y.high > 0)
        view.y.low = 0;
    view.shade = padded(view.shade, &panel->shade, 0);
    if (panel->equal_scales && !view.x.log && !view.y.log) {
        double per_point =
            fmax((view.x.high - view.x.low) / box.width, (view.y.high - view.y.low) / box.height);
        equalise(&view.x, &panel->x, per_point, &view.box.left, &view.box.width);
        equalise(&view.y, &panel->y, per_point, &view.box.top, &view.box.height);
    }
    return view;
}

static struct ticks axis_ticks(const struct axis *axis, struct axis_scale scale, double parts)
{
    if (!axis->categories.count)
        return ticks_choose(scale, (int)parts, axis->whole_numbers);
    struct ticks ticks = {0};
    for (size_t i = 0; i < axis->categories.count; i += (axis->categories.count + 11) / 12) {
        struct tick *tick = &ticks.items[ticks.count++];
        tick->value = (double)i;
        format_into(tick->label, sizeof tick->label, "%s", (const char *)axis->categories.items[i]);
    }
    return ticks;
}

static void draw_rule(struct canvas *canvas, struct point from, struct point to,
                      struct colour colour)
{
    canvas_set_colour(canvas, colour);
    cairo_move_to(canvas->cairo, from.x, from.y);
    cairo_line_to(canvas->cairo, to.x, to.y);
    cairo_stroke(canvas->cairo);
}

/* A long title shrinks before it loses its end, where the units are. */
static void draw_title(struct canvas *canvas, struct point at, const char *title, bool upwards,
                       double room)
{
    struct lettering lettering = {BODY_TEXT, 0.5, .upwards = upwards};
    lettering.size *= fmax(fmin(room / (canvas_text_width(canvas, title, lettering) + 2), 1), 0.7);
    lettering.room = room;
    canvas_set_colour(canvas, COLOUR_INK);
    canvas_text(canvas, at.x, at.y, title, lettering);
}

static void draw_x_axis(struct canvas *canvas, const struct axis *axis, const struct view *view)
{
    struct box box = view->box;
    struct ticks ticks = axis_ticks(axis, view->x, fmin(box.width / 34, 9));
    double bottom = box.top + box.height;
    double room = axis->categories.count ? box.width / (double)ticks.count - 3 : 0;
    for (size_t i = 0; i < ticks.count; i++) {
        double x = box.left + box.width * scale_share(&view->x, ticks.items[i].value);
        draw_rule(canvas, (struct point){x, box.top}, (struct point){x, bottom}, COLOUR_GRID);
        draw_rule(canvas, (struct point){x, bottom}, (struct point){x, bottom + TICK_LENGTH},
                  COLOUR_INK);
        canvas_text(canvas, x, bottom + 11, ticks.items[i].label,
                    (struct lettering){SMALL_TEXT, 0.5, .room = room});
    }
    char title[512];
    ticks_title(&ticks, axis->name, axis->units, title, sizeof title);
    draw_title(canvas, (struct point){box.left + box.width / 2, bottom + 26}, title, false,
               box.width + 30);
}

/* On the box's left, with a grid, if the side is -1; on its right if that is 1. */
static void draw_upright_axis(struct canvas *canvas, const struct axis *axis,
                              struct axis_scale scale, struct box box, int side)
{
    struct ticks ticks = axis_ticks(axis, scale, fmin(box.height / 24, 8));
    double edge = side < 0 ? box.left : box.left + box.width, widest = 0;
    for (size_t i = 0; i < ticks.count; i++) {
        double y = box.top + box.height * (1 - scale_share(&scale, ticks.items[i].value));
        if (side < 0)
            draw_rule(canvas, (struct point){edge, y}, (struct point){edge + box.width, y},
                      COLOUR_GRID);
        draw_rule(canvas, (struct point){edge, y}, (struct point){edge + side * TICK_LENGTH, y},
                  COLOUR_INK);
        struct lettering lettering = {SMALL_TEXT, side < 0, .room = MAX_LABEL_WIDTH};
        widest =
            fmax(widest, canvas_text(canvas, edge + side * 5, y, ticks.items[i].label, lettering));
    }
    char title[512];
    ticks_title(&ticks, axis->name, axis->units, title, sizeof title);
    draw_title(canvas, (struct point){edge + side * (widest + 15), box.top + box.height / 2}, title,
               true, box.height + 36);
}

static void draw_outline(struct canvas *canvas, struct box box, struct colour colour, double width)
{
    canvas_set_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, width);
    cairo_rectangle(canvas->cairo, box.left, box.top, box.width, box.height);
    cairo_stroke(canvas->cairo);
}

static void draw_colour_bar(struct canvas *canvas, const struct axis *axis, struct axis_scale scale,
                            struct box beside)
{
    enum { STOPS = 8 };
    struct box bar = {beside.left + beside.width + 10, beside.top, 10, beside.height};
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, bar.top + bar.height, 0, bar.top);
    for (int i = 0; i <= STOPS; i++) {
        double share = (double)i / STOPS;
        struct colour colour = palette_ramp(share);
        cairo_pattern_add_color_stop_rgb(ramp, share, colour.red, colour.green, colour.blue);
    }
    cairo_set_source(canvas->cairo, ramp);
    cairo_pattern_destroy(ramp);
    cairo_rectangle(canvas->cairo, bar.left, bar.top, bar.width, bar.height);
    cairo_fill(canvas->cairo);
    draw_outline(canvas, bar, COLOUR_INK, 0.6);
    draw_upright_axis(canvas, axis, scale, bar, 1);
}

void colour_bar_draw(struct canvas *canvas, const char *name, const char *units,
                     struct axis_scale scale, double left, double top, double height)
{
    draw_colour_bar(canvas, &(struct axis){name, units}, scale, (struct box){left, top, 0, height});
}

void badge_draw(struct canvas *canvas, const struct remark *remark, double x, double y)
{
    char number[16];
    format_into(number, sizeof number, "%d", remark->number);
    canvas_set_colour(canvas, remark->colour);
    cairo_arc(canvas->cairo, x, y, BADGE_RADIUS, 0, 2 * M_PI);
    cairo_fill(canvas->cairo);
    canvas_set_colour(canvas, COLOUR_PAPER);
    canvas_text(canvas, x, y, number, (struct lettering){7.5, 0.5, .bold = true});
}

/* A time beyond the axis, such as 0 on a logarithmic one, is marked at its edge. */
static double mark_x(const struct mark *mark, const struct view *view)
{
    double x = fmax(view_place(view, mark->x, mark->y).x, view->box.left);
    return fmin(x, view->box.left + view->box.width);
}

/* The marks are in order of time. Badges stand above the box, side by side. */
static void draw_marks(struct canvas *canvas, const struct panel *panel, const struct view *view)
{
    struct box box = view->box;
    double free_from = 0, pitch = 2 * BADGE_RADIUS + 1;
    for (size_t i = 0; i < panel->marks.count; i++) {
        const struct mark *mark = panel->marks.items[i];
        if (side_of(panel->x.limits, mark->x) || side_of(panel->y.limits, mark->y))
            continue;
        struct colour colour = mark->remark->colour;
        struct point at = {mark_x(mark, view), view_place(view, mark->x, mark->y).y};
        double last = box.left + box.width - pitch * (double)(panel->marks.count - 1 - i);
        struct point badge = {fmax(fmin(at.x, last), free_from), box.top - BADGE_RADIUS - 3};
        if (badge.x > box.left + box.width + 1)
            break;
        cairo_set_line_width(canvas->cairo, 0.8);
        draw_rule(canvas, badge, (struct point){at.x, box.top}, colour);
        cairo_set_dash(canvas->cairo, (const double[]){3, 2}, 2, 0);
        draw_rule(canvas, (struct point){at.x, box.top},
                  (struct point){at.x, isnan(at.y) ? box.top + box.height : at.y - 5}, colour);
        cairo_set_dash(canvas->cairo, NULL, 0, 0);
        if (!isnan(at.y)) {
            cairo_arc(canvas->cairo, at.x, at.y, 5, 0, 2 * M_PI);
            cairo_stroke(canvas->cairo);
        }
        badge_draw(canvas, mark->remark, badge.x, badge.y);
        free_from = badge.x + pitch;
    }
}

static const struct mark *first_alarm(const struct panel *panel)
{
    for (size_t i = 0; i < panel->marks.count; i++) {
        const struct mark *mark = panel->marks.items[i];
        if (mark->alarm)
            return mark;
    }
    return NULL;
}

void panel_draw(struct canvas *canvas, const struct panel *panel, struct box box,
                struct arena *scratch)
{
    bool is_empty = false;
    struct view view = fit_view(panel, box, &is_empty);
    box = view.box;
    const struct mark *alarm = first_alarm(panel);
    if (alarm) {
        double from = mark_x(alarm, &view);
        canvas_set_colour(canvas, colour_mix(COLOUR_PAPER, alarm->remark->colour, 0.07));
        cairo_rectangle(canvas->cairo, from, box.top, box.left + box.width - from, box.height);
        cairo_fill(canvas->cairo);
    }
    cairo_set_line_width(canvas->cairo, 0.6);
    draw_x_axis(canvas, &panel->x, &view);
    draw_upright_axis(canvas, &panel->y, view.y, box, -1);
    if (panel->shade.name)
        draw_colour_bar(canvas, &panel->shade, view.shade, box);
    for (size_t i = 0; i < panel->series.count; i++)
        series_draw(canvas, panel->series.items[i], &view, scratch);
    draw_outline(canvas, box, alarm ? alarm->remark->colour : COLOUR_INK, alarm ? 1.6 : 0.6);
    draw_marks(canvas, panel, &view);
    canvas_set_colour(canvas, COLOUR_MUTED);
    if (is_empty)
        canvas_text(canvas, box.left + box.width / 2, box.top + box.height * 0.4,
                    panel->y.log ? "no positive values" : "no values",
                    (struct lettering){BODY_TEXT, 0.5});
}
