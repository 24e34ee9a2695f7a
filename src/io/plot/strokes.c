#include "io/plot/clip.h"
#include "io/plot/drawing.h"

#define LINE_WIDTH 1.3
#define GRAIN (0.5 / PIXELS_PER_POINT) /* finer detail is not seen */

struct point view_place(const struct view *view, double x, double y)
{
    const struct box *box = &view->box;
    return (struct point){
        scale_shows(&view->x, x) ? box->left + box->width * scale_share(&view->x, x) : NAN,
        scale_shows(&view->y, y) ? box->top + box->height * (1 - scale_share(&view->y, y)) : NAN};
}

static bool is_gap(struct point point)
{
    return isnan(point.x) || isnan(point.y);
}

static bool is_inside(const struct box *box, struct point at)
{
    const double slack = 1e-6;
    return fabs(at.x - box->left - box->width / 2) <= box->width / 2 + slack &&
           fabs(at.y - box->top - box->height / 2) <= box->height / 2 + slack;
}

/* The nearest point of the box; its lower edge for a y that is not a number. */
static struct point clamped(const struct box *box, struct point at)
{
    return (struct point){fmax(fmin(at.x, box->left + box->width), box->left),
                          fmax(fmin(at.y, box->top + box->height), box->top)};
}

static struct colour shade_colour(const struct view *view, double value)
{
    return scale_shows(&view->shade, value) ? palette_ramp(scale_share(&view->shade, value))
                                            : COLOUR_GRID;
}

static void set_dash(cairo_t *cairo, size_t dash, double offset)
{
    static const double patterns[DASH_COUNT][4] = {
        {0}, {5, 2.5, 5, 2.5}, {1.3, 1.8, 1.3, 1.8}, {6, 2, 1.3, 2}, {11, 3, 11, 3}};
    cairo_set_dash(cairo, patterns[dash % DASH_COUNT], dash % DASH_COUNT ? 4 : 0, offset);
}

static void draw_dot(cairo_t *cairo, struct point at, double radius)
{
    cairo_arc(cairo, at.x, at.y, radius, 0, 2 * M_PI);
    cairo_fill(cairo);
}

/* A circle, square, triangle, diamond or upturned triangle, in the present colour. */
static void draw_marker(cairo_t *cairo, struct pen pen, struct point at, double radius)
{
    static const struct {
        int corners;
        double first, reach; /* the angle of a corner; and its distance, for a like area */
    } shapes[DASH_COUNT] = {
        {0}, {4, M_PI_4, 1.25}, {3, -M_PI_2, 1.45}, {4, 0, 1.25}, {3, M_PI_2, 1.45}};
    size_t shape = pen.dash % DASH_COUNT;
    if (!shapes[shape].corners)
        cairo_arc(cairo, at.x, at.y, radius, 0, 2 * M_PI);
    for (int i = 0; i < shapes[shape].corners; i++) {
        double angle = shapes[shape].first + 2 * M_PI * i / shapes[shape].corners;
        double reach = radius * shapes[shape].reach;
        cairo_line_to(cairo, at.x + reach * cos(angle), at.y + reach * sin(angle));
    }
    cairo_close_path(cairo);
    cairo_set_line_width(cairo, radius / 3);
    if (pen.hollow)
        cairo_stroke(cairo);
    else
        cairo_fill(cairo);
}

/* Edged in white, to show on any colour. */
static void draw_cross(struct canvas *canvas, struct point at, struct colour colour)
{
    const double arm = 2.6;
    for (int side = -1; side <= 1; side += 2) {
        cairo_move_to(canvas->cairo, at.x - arm, at.y - side * arm);
        cairo_line_to(canvas->cairo, at.x + arm, at.y + side * arm);
    }
    canvas_set_colour(canvas, COLOUR_PAPER);
    cairo_set_line_width(canvas->cairo, 2.4);
    cairo_stroke_preserve(canvas->cairo);
    canvas_set_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, 1.2);
    cairo_stroke(canvas->cairo);
}

/* In pieces, since cairo's time grows with the square of a path's crossings. */
static void draw_line(cairo_t *cairo, const struct point *points, size_t count, size_t dash)
{
    enum { PIECE_POINTS = 4096, PIECE_LENGTH = 1500 };
    double length = 0;
    cairo_set_line_cap(cairo, dash ? CAIRO_LINE_CAP_BUTT : CAIRO_LINE_CAP_ROUND);
    for (size_t first = 0, last = 0; first < count; first = last + (last == first)) {
        last = first;
        if (is_gap(points[first]))
            continue;
        set_dash(cairo, dash, length);
        cairo_move_to(cairo, points[first].x, points[first].y);
        double longest = length + PIECE_LENGTH;
        for (; last + 1 < count && last < first + PIECE_POINTS && length < longest &&
               !is_gap(points[last + 1]);
             last++) {
            struct point from = points[last], to = points[last + 1];
            cairo_line_to(cairo, to.x, to.y);
            length += hypot(to.x - from.x, to.y - from.y);
        }
        cairo_stroke(cairo);
        if (last == first && (first == 0 || is_gap(points[first - 1])))
            draw_dot(cairo, points[first], LINE_WIDTH);
    }
    set_dash(cairo, 0, 0);
}

static void draw_ends(struct canvas *canvas, const struct box *box, const struct point *points,
                      size_t count)
{
    while (count > 0 && is_gap(points[count - 1]))
        count--;
    if (count == 0 || is_gap(points[0]))
        return;
    if (is_inside(box, points[0])) {
        draw_dot(canvas->cairo, points[0], 2.6);
        cairo_save(canvas->cairo);
        canvas_set_colour(canvas, COLOUR_PAPER);
        draw_dot(canvas->cairo, points[0], 1.6);
        cairo_restore(canvas->cairo);
    }
    if (is_inside(box, points[count - 1]))
        draw_dot(canvas->cairo, points[count - 1], 2.6);
}

/* A dot or cross where there is one already is left out, which bounds the file's size. */
static void draw_symbols(struct canvas *canvas, const struct series *series,
                         const struct view *view, struct arena *scratch)
{
    const struct box *box = &view->box;
    double radius = series->count > 2000 ? 0.8 : series->count > 200 ? 1.6 : 2.3;
    radius *= series->shades ? 1.5 : 1;
    /* A crowd of dots shrinks with its panel, so that a small figure keeps its detail. */
    if (series->count > 200)
        radius *= fmax(fmin(box->width / 400, 1), 0.55);
    double cell = radius / 2;
    size_t columns = (size_t)(box->width / cell) + 1, rows = (size_t)(box->height / cell) + 1;
    bool *taken = ARENA_NEW(scratch, bool, columns *rows);
    bool crosses = series->pen.stroke == STROKE_CROSSES;
    for (size_t i = 0; taken && i < series->count; i++) {
        struct point at = view_place(view, series->x[i], series->y[i]);
        if (crosses && isnan(at.y))
            at.y = box->top + box->height;
        if (!is_inside(box, at))
            continue;
        size_t column = (size_t)(fmin(fmax(at.x - box->left, 0), box->width) / cell);
        size_t row = (size_t)(fmin(fmax(at.y - box->top, 0), box->height) / cell);
        if (taken[row * columns + column])
            continue;
        taken[row * columns + column] = true;
        if (series->shades)
            canvas_set_colour(
                canvas,
                shade_colour(view, series->shades[series->pen.stroke == STROKE_DOTS ? i : 0]));
        if (crosses)
            draw_cross(canvas, at, series->pen.colour);
        else
            draw_marker(canvas->cairo, series->pen, at, radius);
    }
}

/* Each cell extends under its later neighbours, so that no seam shows between them. */
static void draw_cells(struct canvas *canvas, const struct series *series, const struct view *view)
{
    const double overlap = 1;
    for (size_t row = 0; row < series->rows; row++)
        for (size_t column = 0; column < series->count; column++) {
            struct point from = view_place(view, series->x[column], series->y[row]);
            struct point to = view_place(view, series->x[column + 1], series->y[row + 1]);
            if (is_gap(from) || is_gap(to))
                continue;
            from = clamped(&view->box, from);
            to = clamped(&view->box, to);
            if (from.x == to.x || from.y == to.y)
                continue;
            canvas_set_colour(canvas,
                              shade_colour(view, series->shades[row * series->count + column]));
            cairo_rectangle(canvas->cairo, from.x, from.y, to.x - from.x + overlap,
                            to.y - from.y - overlap);
            cairo_fill(canvas->cairo);
        }
}

static void draw_curve(struct canvas *canvas, const struct series *series, const struct view *view,
                       struct arena *scratch)
{
    struct point *points = ARENA_NEW(scratch, struct point, series->count);
    if (!points)
        return;
    for (size_t i = 0; i < series->count; i++)
        points[i] = view_place(view, series->x[i], series->y[i]);
    const struct box *box = &view->box;
    if (series->shades)
        canvas_set_colour(canvas, shade_colour(view, series->shades[0]));
    if (series->pen.stroke == STROKE_AREA) {
        for (size_t i = 0; i < series->count; i++) {
            struct point corner = clamped(box, points[i]);
            if (!isnan(points[i].x))
                cairo_line_to(canvas->cairo, corner.x, corner.y);
        }
        cairo_fill(canvas->cairo);
        return;
    }
    struct point *seen = ARENA_NEW(scratch, struct point, view->crops ? 3 * series->count : 0);
    if (!seen)
        return;
    size_t count = decimate(points, series->count, GRAIN);
    if (view->crops)
        draw_line(canvas->cairo, seen,
                  clip_curve(points, count, (struct point){box->left, box->top},
                             (struct point){box->left + box->width, box->top + box->height}, seen),
                  series->pen.dash);
    else
        draw_line(canvas->cairo, points, count, series->pen.dash);
    if (series->pen.stroke == STROKE_PATH)
        draw_ends(canvas, box, points, count);
}

void series_draw(struct canvas *canvas, const struct series *series, const struct view *view,
                 struct arena *scratch)
{
    enum stroke stroke = series->pen.stroke;
    cairo_save(canvas->cairo);
    if (stroke == STROKE_CELLS) {
        cairo_rectangle(canvas->cairo, view->box.left, view->box.top, view->box.width,
                        view->box.height);
        cairo_clip(canvas->cairo);
        draw_cells(canvas, series, view);
    }
    canvas_set_colour(canvas, series->pen.colour);
    cairo_set_line_width(canvas->cairo, LINE_WIDTH);
    if (stroke != STROKE_CELLS && stroke != STROKE_DOTS && stroke != STROKE_CROSSES)
        draw_curve(canvas, series, view, scratch);
    if (stroke == STROKE_DOTS || stroke == STROKE_CROSSES || stroke == STROKE_DOTTED_LINE)
        draw_symbols(canvas, series, view, scratch);
    cairo_restore(canvas->cairo);
    if (!scratch->failed)
        arena_reset(scratch);
}

void pen_draw_sample(struct canvas *canvas, struct pen pen, struct point at, double width)
{
    struct point ends[] = {at, {at.x + width, at.y}}, middle = {at.x + width / 2, at.y};
    cairo_save(canvas->cairo);
    canvas_set_colour(canvas, pen.colour);
    cairo_set_line_width(canvas->cairo, 1.7);
    if (pen.stroke == STROKE_CROSSES)
        draw_cross(canvas, middle, pen.colour);
    else if (pen.stroke == STROKE_DOTS)
        draw_marker(canvas->cairo, pen, middle, 2.3);
    else
        draw_line(canvas->cairo, ends, 2, pen.dash);
    cairo_restore(canvas->cairo);
}
