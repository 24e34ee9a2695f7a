#include "io/plot/frame/animation.h"

#include "io/plot/colour_bar.h"
#include "io/plot/frame/glyphs.h"
#include "io/plot/frame/section.h"

enum { PICTURE_MARGIN = 16, SURVEYED_BODIES = 100000, GLASS_SAMPLES = 5, MAX_FAINT_MARKS = 500 };

static bool has_memory(const struct animation *animation, struct problems *problems)
{
    return (!animation->viewport.scratch.failed && !animation->renderer.arena.failed &&
            !animation->renderer.scratch.failed) ||
           problem_of_memory(problems);
}

/* The ith of `count` times that span the framing. */
static bool seek_sample(struct animation *animation, const struct framing *framing, size_t i,
                        size_t count)
{
    double share = count > 1 ? (double)i / (double)(count - 1) : 0;
    return frame_source_seek(animation->frame_source,
                             framing->from + share * (framing->to - framing->from));
}

static bool fit_viewport(struct animation *animation, const struct framing *framing,
                         struct viewpoint view, bool focused)
{
    const struct playback *playback = &animation->frame_source->playback;
    const struct draw_list *draw_list = &animation->frame_source->draw_list;
    size_t count =
        (size_t)scalar_clamp(SURVEYED_BODIES / (playback->model->body_count + 1.0), 16, 500);
    if (count > playback->frame_count)
        count = playback->frame_count;
    if (framing->to == framing->from)
        count = 1;
    arena_free(&animation->viewport.scratch);
    viewport_begin(&animation->viewport, &playback->model->settings, view);
    if (focused)
        viewport_focus(&animation->viewport, framing->focus, framing->focus_size);
    for (size_t i = 0; i < count; i++) {
        if (!seek_sample(animation, framing, i, count))
            return false;
        viewport_include(&animation->viewport, draw_list);
        for (int glyph = 0; glyph < GLYPH_COUNT; glyph++)
            animation->glyphs[glyph] += draw_list->counts[glyph];
    }
    viewport_finish(&animation->viewport, draw_list);
    return has_memory(animation, playback->reader.problems);
}

/* From every picture, so that one scale of colours and one of forces serve them all. */
static bool fit_scales(struct animation *animation, const struct framing *framing)
{
    struct frame_source *frame_source = animation->frame_source;
    struct playback *playback = &frame_source->playback;
    struct colouring colouring = {0};
    if (framing->colour && !colouring_begin(&colouring, playback, framing->colour))
        return false;
    frame_source->hides_contacts = framing->forces;
    animation->force_scale.length = fmin(framing->width, framing->height) / 9;
    for (size_t i = 0; (framing->colour || framing->forces) && i < framing_count(framing); i++) {
        if (!frame_source_seek(frame_source, framing_time(framing, i)))
            return false;
        if (framing->colour)
            colouring_include(&colouring, playback, frame_source->shown);
        force_scale_include(&animation->force_scale, playback->touches.items,
                            playback->touches.count);
    }
    colouring_finish(&colouring, framing->colour_limits);
    frame_source->colouring = colouring;
    return true;
}

bool animation_prepare(struct animation *animation, struct frame_source *frame_source,
                       const struct framing *framing, struct problems *problems)
{
    const struct model *model = frame_source->playback.model;
    *animation = (struct animation){frame_source, framing};
    struct viewpoint view = framing->view;
    if (!fit_scales(animation, framing) ||
        (framing->paths && !frame_source_trace_paths(frame_source)) ||
        !fit_viewport(animation, framing, view, false))
        return false;
    bool turned = framing->may_turn &&
                  viewport_prefers_view(&animation->viewport, &frame_source->draw_list, &view);
    bool focused = framing->focus_size > 0;
    if ((turned || focused) && !fit_viewport(animation, framing, view, focused))
        return false;
    struct inset box = animation->box = picture_inset(
        framing->width, framing->height, animation->viewport.flat, framing->colour != NULL);
    double margin = fmin(PICTURE_MARGIN, fmin(box.width, box.height) / 16);
    camera_fit(&animation->viewport.eye, box.width, box.height, focused ? 0 : margin);
    if (animation->viewport.flat || !renderer_create(&animation->renderer, &animation->viewport,
                                                     box.width, box.height, model->body_count))
        return has_memory(animation, problems);
    size_t count = framing->to > framing->from ? GLASS_SAMPLES : 1;
    for (size_t i = 0; i < count; i++) {
        if (!seek_sample(animation, framing, i, count))
            return false;
        renderer_find_occluders(&animation->renderer, &frame_source->draw_list);
    }
    return has_memory(animation, problems);
}

void animation_free(struct animation *animation)
{
    renderer_free(&animation->renderer);
    arena_free(&animation->viewport.scratch);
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
static void draw_marks(const struct animation *animation, struct canvas *canvas)
{
    const struct draw_list *draw_list = &animation->frame_source->draw_list;
    const struct camera *eye = &animation->viewport.eye;
    double least_seen = 2 * glyph_scale(draw_list->counts[GLYPH_BODY]) / eye->scale;
    ARRAY_EACH(const struct glyph_mark, mark, draw_list->marks) {
        vec3 at;
        camera_project(eye, mark->point, at);
        if (!(fabsf(at[0]) < 2 * canvas->width && fabsf(at[1]) < 2 * canvas->height) ||
            mark->radius >= least_seen)
            continue;
        size_t glyph_count = draw_list->counts[mark->glyph];
        bool hidden = !animation->viewport.flat &&
                      renderer_occluder(&animation->renderer, mark->point,
                                        16 * glyph_scale(glyph_count) / eye->scale);
        struct glyph_mark placed = {mark->glyph, vec(at[0], at[1], 0), mark->colour,
                                    camera_turn(eye, mark->normal)};
        if (!hidden || glyph_count <= MAX_FAINT_MARKS)
            draw_mark(canvas, placed, glyph_count, hidden ? 0.35 : 1);
    }
}

static void draw_picture(struct animation *animation, struct canvas *canvas)
{
    struct viewport *viewport = &animation->viewport;
    const struct draw_list *draw_list = &animation->frame_source->draw_list;
    struct inset box = animation->box;
    const struct playback *playback = &animation->frame_source->playback;
    const struct colouring *colouring = &animation->frame_source->colouring;
    cairo_save(canvas->cairo);
    cairo_translate(canvas->cairo, box.left, box.top);
    cairo_rectangle(canvas->cairo, 0, 0, box.width, box.height);
    cairo_clip(canvas->cairo);
    if (viewport->flat) {
        draw_section(canvas, viewport, window_of(&viewport->eye, box), draw_list);
    } else {
        render(&animation->renderer, draw_list);
        paint_raster(canvas->cairo, &animation->renderer.picture);
    }
    draw_marks(animation, canvas);
    if (animation->framing->forces)
        draw_force_arrows(canvas, &animation->force_scale, &viewport->eye, playback->model,
                          playback->touches.items, playback->touches.count);
    cairo_restore(canvas->cairo);
    if (colouring->expr)
        colour_bar_draw(canvas, colouring->text, colouring->units.text, colouring->scale,
                        box.left + box.width, box.top, box.height);
    if (viewport->flat)
        draw_axes(canvas, box, window_of(&viewport->eye, box));
    else
        draw_scale(canvas, &viewport->eye);
}

bool animation_paint(struct animation *animation, double time, struct canvas *canvas,
                     const char *path, struct problems *problems)
{
    const struct playback *playback = &animation->frame_source->playback;
    const struct framing *framing = animation->framing;
    if (!frame_source_seek(animation->frame_source, time) ||
        !canvas_open(canvas, path, framing->width, framing->height, problems))
        return false;
    draw_picture(animation, canvas);
    /* Enough decimals to tell one tick from the next. */
    int digits = (int)fmax(ceil(-log10(playback->model->settings.dt) - 1e-9), 0);
    draw_heading(canvas, framing->title, playback->time, digits);
    draw_losses(canvas, animation->frame_source->lost);
    for (int glyph = 0; glyph < GLYPH_COUNT; glyph++)
        animation->glyphs[glyph] += animation->frame_source->draw_list.counts[glyph];
    draw_legend(canvas, framing->colour ? NULL : playback->model, animation->glyphs,
                framing->forces ? &animation->force_scale : NULL);
    if (has_memory(animation, problems))
        return true;
    canvas_discard(canvas);
    return false;
}

bool animation_draw(struct animation *animation, double time, const char *path,
                    struct problems *problems)
{
    struct canvas canvas;
    return animation_paint(animation, time, &canvas, path, problems) &&
           canvas_close(&canvas, problems);
}
