#include "io/plot/frame/render.h"

#include <cglm/affine.h>

#include "io/mesh/tessellate.h"
#include "io/plot/frame/glyphs.h"

enum { DENSITY = PIXELS_PER_POINT * SUPERSAMPLING, SHADOW_PIXELS = 1536 };

/* One surface on its way to the picture, or to the shadows. */
struct brush {
    struct renderer *renderer;
    bool casting;
    struct raster_paint paint;
};

static uint32_t packed(struct colour colour)
{
    return (uint32_t)(colour.red * 255) << 16 | (uint32_t)(colour.green * 255) << 8 |
           (uint32_t)(colour.blue * 255);
}

/* The light is the sun, a headlight and an ambient term. The shadow map is sampled slightly off the
 * surface, to avoid self-shadowing. */
static struct raster_corner corner_at(const struct brush *brush, dvec3 point, dvec3 normal)
{
    const struct camera *eye = &brush->renderer->eye, *sun = &brush->renderer->sun;
    struct raster_corner corner = {0};
    camera_project(brush->casting ? sun : eye, point, corner.at);
    if (brush->casting)
        return corner;
    camera_project(sun, vec_add_scaled(point, normal, 2 / sun->scale), corner.from_sun);
    corner.from_sun[2] += 1;
    corner.ambient = (float)(0.60 + 0.17 * fabs(vec_dot(normal, camera_backward(eye))) +
                             0.08 * vec_dot(normal, brush->renderer->viewport->up));
    corner.sun = (float)(0.30 * fmax(vec_dot(normal, camera_backward(sun)), 0));
    return corner;
}

static void fill(const struct brush *brush, const struct raster_corner corners[3])
{
    raster_triangle(brush->casting ? &brush->renderer->shadows : &brush->renderer->picture, corners,
                    &brush->paint);
}

/* Seen from either side. */
static void fill_sheet(const struct brush *brush, const dvec3 points[3], const dvec3 normals[3])
{
    dvec3 span = vec_cross(vec_sub(points[1], points[0]), vec_sub(points[2], points[0]));
    double side = vec_dot(span, camera_backward(&brush->renderer->eye)) < 0 ? -1 : 1;
    struct raster_corner corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = corner_at(brush, points[k], vec_scale(normals[k], side));
    fill(brush, corners);
}

static dvec3 widen(const vec3 v)
{
    return vec(v[0], v[1], v[2]);
}

/* Y points down in a picture, so what faces the eye runs clockwise by the usual sign. */
static bool faces_camera(const struct raster_corner c[3])
{
    return (c[1].at[0] - c[0].at[0]) * (c[2].at[1] - c[0].at[1]) <
           (c[2].at[0] - c[0].at[0]) * (c[1].at[1] - c[0].at[1]);
}

/* Alternate quarters of a ball are paler, to show how it has turned. */
static bool is_pale_quarter(const struct tessellation *mesh, const uint32_t corners[3])
{
    dvec3 sum = vec_zero();
    for (int k = 0; k < 3; k++)
        sum = vec_add(sum, widen(mesh->normals[corners[k]]));
    return sum.x * sum.y > 0;
}

static void draw_shape(struct brush brush, const struct shape *shape, struct pose frame,
                       const struct colour *quarters)
{
    struct arena *scratch = &brush.renderer->scratch;
    const struct geometry *form = &shape->geometry;
    double pixels = brush.renderer->eye.scale *
                    (form->kind == GEOMETRY_ELLIPSOID ? form->outer_radius : form->radius);
    struct tessellation_detail detail = {(uint32_t)scalar_clamp(4 * sqrt(pixels), 8, 128)};
    struct tessellation mesh;
    if (scratch->failed)
        return;
    arena_reset(scratch);
    if (!tessellate(shape, detail, scratch, &mesh))
        return;
    dvec3(*placed)[2] = arena_allocate(scratch, mesh.vertex_count, sizeof *placed);
    struct raster_corner *lit = ARENA_NEW(scratch, struct raster_corner, mesh.vertex_count);
    if (!placed || !lit)
        return;
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        placed[i][0] = vec_add(frame.position, quat_rotate(frame.orientation, mesh.points[i]));
        placed[i][1] = quat_rotate(frame.orientation, widen(mesh.normals[i]));
        lit[i] = corner_at(&brush, placed[i][0], placed[i][1]);
    }
    uint32_t colours[2] = {brush.paint.colour, quarters ? packed(*quarters) : 0};
    for (uint32_t i = 0; i < mesh.triangle_count; i++) {
        const uint32_t *of = mesh.triangles[i];
        struct raster_corner corners[3] = {lit[of[0]], lit[of[1]], lit[of[2]]};
        brush.paint.colour = colours[quarters && is_pale_quarter(&mesh, of)];
        if (!faces_camera(corners)) {
            if (mesh.closed && brush.paint.opacity == 1)
                continue;
            for (int k = 0; k < 3; k++)
                corners[k] = corner_at(&brush, placed[of[k]][0], vec_negate(placed[of[k]][1]));
        }
        fill(&brush, corners);
    }
}

static void draw_line(void *target, const vec3 from, const vec3 to, float width,
                      struct colour colour)
{
    raster_line(target, from, to, width, &(struct raster_paint){packed(colour), .opacity = 1});
}

static void draw_faint_line(struct renderer *renderer, dvec3 from, dvec3 to, float opacity)
{
    vec3 start, end;
    camera_project(&renderer->eye, from, start);
    camera_project(&renderer->eye, to, end);
    raster_line(&renderer->picture, start, end, 0.5F * DENSITY,
                &(struct raster_paint){.opacity = opacity});
}

/* A segment or a lone particle, as thick as it touches, but never too thin to see. */
static void draw_strand(const struct brush *brush, const struct soft_figure *figure,
                        const struct soft_element *element)
{
    uint32_t a = element->corners[0], b = element->corners[element->count - 1];
    dvec3 way = vec_sub(figure->positions[b], figure->positions[a]);
    double radius = fmax(figure->soft->particles[a].radius, DENSITY / brush->renderer->eye.scale);
    struct shape strand = {
        .rotation = quat_identity(),
        .geometry = {GEOMETRY_CAPSULE, radius, .half_length = vec_length(way) / 2}};
    struct pose frame = {vec_add_scaled(figure->positions[a], way, 0.5),
                         vec_is_zero(way) ? quat_identity()
                                          : quat_between(vec_axis(1), vec_normalize(way))};
    draw_shape(*brush, &strand, frame, NULL);
}

static dvec3 element_span(const struct soft_figure *figure, const struct soft_element *element)
{
    dvec3 first = figure->positions[element->corners[0]];
    return vec_cross(vec_sub(figure->positions[element->corners[1]], first),
                     vec_sub(figure->positions[element->corners[2]], first));
}

/* Smooth, but for creases. */
static void draw_soft(struct brush *brush, const struct soft_figure *figure)
{
    const struct soft_body *soft = figure->soft;
    dvec3 *sums = ARENA_NEW(&brush->renderer->scratch, dvec3, soft->count);
    if (!sums)
        return;
    const struct soft_element *element = NULL, *end = soft->elements + soft->element_count;
    for (element = soft->elements; element < end && element->count == 3; element++)
        for (int k = 0; k < 3; k++)
            sums[element->corners[k]] =
                vec_add(sums[element->corners[k]], element_span(figure, element));
    for (element = soft->elements; element < end && element->count == 3; element++) {
        dvec3 points[3], normals[3], own = vec_normalize(element_span(figure, element));
        for (int k = 0; k < 3; k++) {
            dvec3 mean = vec_normalize(sums[element->corners[k]]);
            points[k] = figure->positions[element->corners[k]];
            normals[k] = vec_dot(mean, own) > 0.8 ? mean : own;
        }
        brush->paint.colour = packed(soft_figure_colour(figure, element->corners, element->count));
        fill_sheet(brush, points, normals);
    }
    for (; element < end; element++) {
        brush->paint.colour = packed(soft_figure_colour(figure, element->corners, element->count));
        draw_strand(brush, figure, element);
    }
}

static void draw_soft_edges(struct renderer *renderer, const struct soft_figure *figure)
{
    const struct soft_body *soft = figure->soft;
    if (soft->spacing * renderer->eye.scale < 5 * DENSITY)
        return;
    for (uint32_t i = 0; i < soft->element_count && soft->elements[i].count == 3; i++)
        for (int k = 0; k < 3; k++)
            draw_faint_line(renderer, figure->positions[soft->elements[i].corners[k]],
                            figure->positions[soft->elements[i].corners[(k + 1) % 3]], 0.08F);
}

static void draw_tile(const struct brush *brush, const struct tile *tile, dvec3 normal)
{
    for (int i = 2; i < tile->count; i++)
        fill_sheet(brush, (dvec3[]){tile->corners[0], tile->corners[i - 1], tile->corners[i]},
                   (dvec3[]){normal, normal, normal});
}

/* Lines at round coordinates. */
static void draw_grid(struct renderer *renderer, const struct tile *tile)
{
    enum { MAX_LINES = 64 };
    double step = round_length(extent_diagonal(renderer->viewport->extent) / 8);
    for (int axis = 0; axis < 2; axis++) {
        double low = INFINITY;
        for (int i = 0; i < tile->count; i++)
            low = fmin(low, vec_dot(tile->axes[axis], tile->corners[i]));
        for (int line = 1; line < MAX_LINES; line++) {
            double level = (floor(low / step) + line) * step;
            dvec3 ends[2];
            int found = 0;
            for (int i = 0; i < tile->count && found < 2; i++) {
                dvec3 from = tile->corners[i], to = tile->corners[(i + 1) % tile->count];
                double start = vec_dot(tile->axes[axis], from) - level;
                double end = vec_dot(tile->axes[axis], to) - level;
                if ((start < 0) != (end < 0))
                    ends[found++] = vec_add_scaled(from, vec_sub(to, from), start / (start - end));
            }
            if (found == 2)
                draw_faint_line(renderer, ends[0], ends[1], 0.13F);
        }
    }
}

static bool is_clear(const struct renderer *renderer, const struct solid *solid)
{
    return solid->role == ROLE_SENSOR || solid->role == ROLE_LIQUID ||
           renderer->transparent[solid->body];
}

/* A solid half-space is left out when the eye is inside it: so are the near walls of a bin. */
static bool is_in_view(const struct renderer *renderer, const struct half_space *half)
{
    return half->role == ROLE_SCENERY && vec_dot(half->normal, camera_backward(&renderer->eye)) > 0;
}

static void draw_opaque(struct renderer *renderer, const struct draw_list *draw_list, bool casting)
{
    struct brush brush = {renderer, casting, {.opacity = 1, .shadows = &renderer->shadows}};
    ARRAY_EACH(const struct solid, solid, draw_list->solids) {
        struct colour pale = colour_mix(solid->colour, COLOUR_PAPER, 0.25);
        bool quartered = solid->role == ROLE_MOVING && !solid->is_plain &&
                         solid->shape->geometry.kind == GEOMETRY_BALL;
        brush.paint.colour = packed(solid->colour), brush.paint.owner++;
        if (!is_clear(renderer, solid))
            draw_shape(brush, solid->shape, solid->frame, quartered ? &pale : NULL);
    }
    ARRAY_EACH(const struct soft_figure, figure, draw_list->softs) {
        brush.paint.owner++;
        draw_soft(&brush, figure);
    }
    ARRAY_EACH(const struct half_space, half, draw_list->half_spaces) {
        struct tile tile = viewport_tile(renderer->viewport, draw_list, half);
        brush.paint.colour = packed(half->colour), brush.paint.owner++;
        if (!casting && is_in_view(renderer, half))
            draw_tile(&brush, &tile, half->normal);
    }
}

static void draw_clear(struct renderer *renderer, const struct draw_list *draw_list)
{
    struct brush brush = {renderer};
    ARRAY_EACH(const struct solid, solid, draw_list->solids) {
        struct colour tint = solid->role == ROLE_SCENERY ? COLOUR_MUTED : solid->colour;
        brush.paint = (struct raster_paint){packed(tint),
                                            .opacity = solid->role == ROLE_SCENERY ? 0.07F : 0.17F};
        if (is_clear(renderer, solid))
            draw_shape(brush, solid->shape, solid->frame, NULL);
    }
    ARRAY_EACH(const struct half_space, half, draw_list->half_spaces) {
        struct tile tile = viewport_tile(renderer->viewport, draw_list, half);
        brush.paint = (struct raster_paint){packed(half->colour), .opacity = 0.33F};
        if (half->role != ROLE_SCENERY)
            draw_tile(&brush, &tile, half->normal);
        if (half->role == ROLE_LIQUID || is_in_view(renderer, half))
            draw_grid(renderer, &tile);
    }
}

void render(struct renderer *renderer, const struct draw_list *draw_list)
{
    raster_clear(&renderer->shadows);
    raster_clear(&renderer->picture);
    draw_opaque(renderer, draw_list, true);
    draw_opaque(renderer, draw_list, false);
    raster_outline(&renderer->picture, draw_list->solids.count > 500 ? 1 : SUPERSAMPLING);
    ARRAY_EACH(const struct soft_figure, figure, draw_list->softs)
        draw_soft_edges(renderer, figure);
    pen_strokes((struct glyph_pen){draw_line, &renderer->picture, DENSITY}, &renderer->eye,
                draw_list);
    draw_clear(renderer, draw_list);
}

uint32_t renderer_occluder(const struct renderer *renderer, dvec3 point, double clearance)
{
    vec3 at;
    camera_project(&renderer->eye, point, at);
    long pixel = raster_find(&renderer->picture, at);
    bool hidden = pixel >= 0 && renderer->picture.depth[pixel] >
                                    at[2] + clearance * renderer->eye.scale + 2 * DENSITY;
    return hidden ? renderer->picture.owner[pixel] : 0;
}

void renderer_find_occluders(struct renderer *renderer, const struct draw_list *draw_list)
{
    struct brush brush = {renderer, .paint.opacity = 1};
    size_t owners = 0;
    ARRAY_EACH(const struct solid, solid, draw_list->solids) {
        if (solid->role != ROLE_SCENERY || renderer->transparent[solid->body])
            continue;
        if (!owners)
            raster_clear(&renderer->picture);
        owners = brush.paint.owner = solid->body + 1;
        draw_shape(brush, solid->shape, solid->frame, NULL);
    }
    size_t *hidden = owners ? ARENA_NEW(&renderer->scratch, size_t, owners + 1) : NULL;
    if (!hidden)
        return;
    size_t total = draw_list->counts[GLYPH_BODY];
    ARRAY_EACH(const struct glyph_mark, mark, draw_list->marks)
        if (mark->glyph == GLYPH_BODY)
            hidden[renderer_occluder(renderer, mark->point, 2 * mark->radius)]++;
    for (size_t owner = 1; owner <= owners; owner++)
        renderer->transparent[owner - 1] |= 10 * hidden[owner] > total;
}

bool renderer_create(struct renderer *renderer, const struct viewport *viewport, int width,
                     int height, size_t body_count)
{
    *renderer = (struct renderer){.viewport = viewport, .eye = viewport->eye};
    mat4 enlarge;
    glm_scale_make(enlarge, (vec3){DENSITY, DENSITY, DENSITY});
    glm_mat4_mul(enlarge, renderer->eye.to_pixels, renderer->eye.to_pixels);
    renderer->eye.scale *= DENSITY;

    /* High, and over the viewer's left shoulder. */
    dvec3 back = camera_backward(&viewport->eye);
    double azimuth = atan2(back.x, vec_dot(back, vec_cross(vec_axis(0), viewport->up))) * 180 / PI;
    camera_aim(&renderer->sun, (struct viewpoint){azimuth - 55, 62}, viewport->up);
    for (int corner = 0; corner < 8; corner++)
        camera_include(&renderer->sun, extent_corner(viewport->extent, corner));
    camera_fit(&renderer->sun, SHADOW_PIXELS, SHADOW_PIXELS, 0.05 * SHADOW_PIXELS);

    renderer->transparent = ARENA_NEW(&renderer->arena, bool, body_count);
    return raster_create(&renderer->shadows, &renderer->arena, SHADOW_PIXELS, SHADOW_PIXELS,
                         false) &&
           raster_create(&renderer->picture, &renderer->arena, width * DENSITY, height * DENSITY,
                         true);
}

void renderer_free(struct renderer *renderer)
{
    arena_free(&renderer->arena);
    arena_free(&renderer->scratch);
}
