#include "io/plot/frame/film.h"

#include "io/plot/frame/captions.h"
#include "io/plot/frame/section.h"
#include "io/plot/frame/signs.h"

enum { PICTURE_MARGIN = 16, SURVEYED_BODIES = 100000, GLASS_SAMPLES = 5, MOST_FAINT_MARKS = 500 };

static bool has_memory(const struct film *film, struct problems *problems)
{
    return (!film->stage.scratch.failed && !film->renderer.arena.failed &&
            !film->renderer.scratch.failed) ||
           problem_of_memory(problems);
}

/* The ith of `count` times that span the shot. */
static bool sketch_sample(struct film *film, const struct shot *shot, size_t i, size_t count)
{
    double share = count > 1 ? (double)i / (double)(count - 1) : 0;
    return footage_sketch(film->footage, shot->from + share * (shot->to - shot->from));
}

static bool survey(struct film *film, const struct shot *shot, struct viewpoint view, bool focused)
{
    const struct playback *playback = &film->footage->playback;
    const struct sketch *sketch = &film->footage->sketch;
    size_t count =
        (size_t)scalar_clamp(SURVEYED_BODIES / (playback->model->body_count + 1.0), 16, 500);
    if (count > playback->frame_count)
        count = playback->frame_count;
    if (shot->to == shot->from)
        count = 1;
    arena_free(&film->stage.scratch);
    stage_begin(&film->stage, &playback->model->settings, view);
    if (focused)
        stage_focus(&film->stage, shot->focus, shot->focus_size);
    for (size_t i = 0; i < count; i++) {
        if (!sketch_sample(film, shot, i, count))
            return false;
        stage_see(&film->stage, sketch);
        for (int sign = 0; sign < SIGN_COUNT; sign++)
            film->signs[sign] += sketch->counts[sign];
    }
    stage_set(&film->stage, sketch);
    return has_memory(film, playback->reader.problems);
}

bool film_prepare(struct film *film, struct footage *footage, const struct shot *shot,
                  struct problems *problems)
{
    const struct model *model = footage->playback.model;
    *film = (struct film){footage, shot->title};
    struct viewpoint view = shot->view;
    if ((shot->paths && !footage_trace_paths(footage)) || !survey(film, shot, view, false))
        return false;
    bool turned = shot->may_turn && stage_prefers_view(&film->stage, &footage->sketch, &view);
    bool focused = shot->focus_size > 0;
    if ((turned || focused) && !survey(film, shot, view, focused))
        return false;
    struct inset box = picture_inset(film->stage.flat);
    camera_fit(&film->stage.eye, box.width, box.height, focused ? 0 : PICTURE_MARGIN);
    if (film->stage.flat ||
        !renderer_create(&film->renderer, &film->stage, box.width, box.height, model->body_count))
        return has_memory(film, problems);
    size_t count = shot->to > shot->from ? GLASS_SAMPLES : 1;
    for (size_t i = 0; i < count; i++) {
        if (!sketch_sample(film, shot, i, count))
            return false;
        renderer_find_glass(&film->renderer, &footage->sketch);
    }
    return has_memory(film, problems);
}

void film_free(struct film *film)
{
    renderer_free(&film->renderer);
    arena_free(&film->stage.scratch);
}

/* What the eye sees of a 2D world. */
static struct extent window_of(const struct camera *eye, struct inset box)
{
    vec3 origin;
    camera_project(eye, eye->origin, origin);
    dvec3 corner = vec_add_scaled(eye->origin, vec(-origin[0], origin[1], 0), 1 / eye->scale);
    return (struct extent){vec_add_scaled(corner, vec_axis(1), -box.height / eye->scale),
                           vec_add_scaled(corner, vec_axis(0), box.width / eye->scale)};
}

/* The mean of a square of the raster's pixels. */
static uint32_t blended(const struct raster *raster, size_t column, size_t row)
{
    enum { COUNT = SUPERSAMPLING * SUPERSAMPLING };
    uint32_t red_and_blue = 0, green = 0;
    for (size_t y = row; y < row + SUPERSAMPLING; y++)
        for (size_t x = column; x < column + SUPERSAMPLING; x++) {
            red_and_blue += raster->colours[y * (size_t)raster->width + x] & 0xff00ff;
            green += raster->colours[y * (size_t)raster->width + x] & 0xff00;
        }
    return (red_and_blue / COUNT & 0xff00ff) | (green / COUNT & 0xff00);
}

/* A failure passes from the image to the canvas. */
static void paint_raster(cairo_t *cairo, const struct raster *raster)
{
    int width = raster->width / SUPERSAMPLING, height = raster->height / SUPERSAMPLING;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
    size_t stride = (size_t)cairo_image_surface_get_stride(image) / sizeof *pixels;
    for (size_t row = 0; pixels && row < (size_t)height; row++)
        for (size_t column = 0; column < (size_t)width; column++)
            pixels[row * stride + column] =
                blended(raster, column * SUPERSAMPLING, row * SUPERSAMPLING);
    cairo_surface_mark_dirty(image);
    cairo_save(cairo);
    cairo_scale(cairo, 1.0 / PIXELS_PER_POINT, 1.0 / PIXELS_PER_POINT);
    cairo_set_source_surface(cairo, image, 0, 0);
    cairo_paint(cairo);
    cairo_restore(cairo);
    cairo_surface_destroy(image);
}

/* Marks are mostly inside bodies, so they go over the picture; faintly, if they are far behind. */
static void draw_marks(const struct film *film, struct canvas *canvas)
{
    const struct sketch *sketch = &film->footage->sketch;
    const struct camera *eye = &film->stage.eye;
    double least_seen = 2 * crowd_scale(sketch->counts[SIGN_BODY]) / eye->scale;
    ARRAY_EACH(const struct sign_mark, mark, sketch->marks) {
        vec3 at;
        camera_project(eye, mark->point, at);
        if (!(fabsf(at[0]) < 2 * PAGE_WIDTH && fabsf(at[1]) < 2 * PAGE_HEIGHT) ||
            mark->radius >= least_seen)
            continue;
        size_t crowd = sketch->counts[mark->sign];
        bool hidden = !film->stage.flat && renderer_hider(&film->renderer, mark->point,
                                                          16 * crowd_scale(crowd) / eye->scale);
        struct sign_mark placed = {mark->sign, vec(at[0], at[1], 0), mark->colour,
                                   camera_turn(eye, mark->normal)};
        if (!hidden || crowd <= MOST_FAINT_MARKS)
            draw_mark(canvas, placed, crowd, hidden ? 0.35 : 1);
    }
}

static void draw_picture(struct film *film, struct canvas *canvas)
{
    struct stage *stage = &film->stage;
    const struct sketch *sketch = &film->footage->sketch;
    struct inset box = picture_inset(stage->flat);
    cairo_save(canvas->cairo);
    cairo_translate(canvas->cairo, box.left, box.top);
    cairo_rectangle(canvas->cairo, 0, 0, box.width, box.height);
    cairo_clip(canvas->cairo);
    if (stage->flat) {
        draw_section(canvas, stage, window_of(&stage->eye, box), sketch);
    } else {
        render(&film->renderer, sketch);
        paint_raster(canvas->cairo, &film->renderer.picture);
    }
    draw_marks(film, canvas);
    cairo_restore(canvas->cairo);
    if (stage->flat)
        draw_axes(canvas, window_of(&stage->eye, box));
    else
        draw_scale(canvas, &stage->eye);
}

bool film_draw(struct film *film, double time, const char *path, struct problems *problems)
{
    const struct playback *playback = &film->footage->playback;
    struct canvas canvas;
    if (!footage_sketch(film->footage, time) ||
        !canvas_open(&canvas, path, PAGE_WIDTH, PAGE_HEIGHT, problems))
        return false;
    draw_picture(film, &canvas);
    /* Enough decimals to tell one tick from the next. */
    int digits = (int)fmax(ceil(-log10(playback->model->settings.dt) - 1e-9), 0);
    draw_heading(&canvas, film->title, playback->time, digits);
    draw_losses(&canvas, film->footage->lost);
    for (int sign = 0; sign < SIGN_COUNT; sign++)
        film->signs[sign] += film->footage->sketch.counts[sign];
    draw_legend(&canvas, playback->model, film->signs);
    has_memory(film, problems);
    return canvas_close(&canvas, problems);
}
