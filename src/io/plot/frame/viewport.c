#include "io/plot/frame/viewport.h"

#include "io/mesh/tessellate.h"

/* Scenery is shown whole if it stays within this many diagonals of what moves. */
static const double scenery_reach = 4;

static struct extent extent_empty(void)
{
    return (struct extent){vec_all(INFINITY), vec_all(-INFINITY)};
}

static void extent_include(struct extent *extent, dvec3 point)
{
    *extent = (struct extent){vec_min(extent->low, point), vec_max(extent->high, point)};
}

static struct extent extent_grown(struct extent extent, double margin)
{
    return (struct extent){vec_sub(extent.low, vec_all(margin)),
                           vec_add(extent.high, vec_all(margin))};
}

static dvec3 extent_clamp(struct extent extent, dvec3 point)
{
    return vec_min(vec_max(point, extent.low), extent.high);
}

static bool extent_holds(struct extent extent, dvec3 point)
{
    return vec_is_zero(vec_sub(extent_clamp(extent, point), point));
}

double round_length(double most)
{
    double power = pow(10, floor(log10(most)));
    return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

void viewport_begin(struct viewport *viewport, const struct settings *settings,
                    struct viewpoint view)
{
    bool flat = settings_are_flat(settings);
    *viewport = (struct viewport){
        .extent = extent_empty(), .up = flat ? vec_axis(1) : settings_up(settings), .flat = flat};
    camera_aim(&viewport->eye, flat ? (struct viewpoint){0, 0} : view, viewport->up);
}

static void include(struct viewport *viewport, dvec3 point)
{
    if (viewport->focused)
        return;
    point.z = viewport->flat ? 0 : point.z;
    extent_include(&viewport->extent, point);
    camera_include(&viewport->eye, point);
}

static void include_extent(struct viewport *viewport, struct extent extent)
{
    for (int corner = 0; corner < 8; corner++)
        include(viewport, extent_corner(extent, corner));
}

void viewport_focus(struct viewport *viewport, dvec3 center, double size)
{
    include_extent(viewport, extent_grown((struct extent){center, center}, size / 2));
    viewport->focused = true;
}

/* Points whose hull is nearly the solid's. They last until the next call. */
static struct point_array solid_points(struct viewport *viewport, const struct solid *solid)
{
    struct tessellation mesh;
    if (viewport->scratch.failed)
        return (struct point_array){0};
    arena_reset(&viewport->scratch);
    if (!tessellate(solid->shape, (struct tessellation_detail){12}, &viewport->scratch, &mesh))
        return (struct point_array){0};
    dvec3 *points = ARENA_NEW(&viewport->scratch, dvec3, mesh.vertex_count);
    for (uint32_t i = 0; points && i < mesh.vertex_count; i++)
        points[i] =
            vec_add(solid->frame.position, quat_rotate(solid->frame.orientation, mesh.points[i]));
    return (struct point_array){points, points ? mesh.vertex_count : 0};
}

void viewport_include(struct viewport *viewport, const struct draw_list *draw_list)
{
    ARRAY_EACH(const struct solid, solid, draw_list->solids) {
        if (solid->role != ROLE_MOVING)
            continue;
        struct point_array points = solid_points(viewport, solid);
        for (uint32_t i = 0; i < points.count; i++)
            include(viewport, points.items[i]);
    }
    ARRAY_EACH(const struct soft_figure, figure, draw_list->softs)
        for (uint32_t i = 0; i < figure->soft->count; i++) {
            struct extent point = {figure->positions[i], figure->positions[i]};
            include_extent(viewport, extent_grown(point, figure->soft->particles[i].radius));
        }
    ARRAY_EACH(const struct glyph_line, stroke, draw_list->strokes) {
        include(viewport, stroke->from);
        if (stroke->glyph != GLYPH_RAY)
            include(viewport, stroke->to);
    }
    ARRAY_EACH(const struct glyph_mark, mark, draw_list->marks)
        include(viewport, mark->point);
}

static void include_scenery(struct viewport *viewport, const struct draw_list *draw_list)
{
    bool bare = !viewport->eye.has_origin || extent_diagonal(viewport->extent) == 0;
    double diagonal = bare ? 0 : extent_diagonal(viewport->extent);
    struct extent far = extent_grown(viewport->extent, scenery_reach * diagonal);
    struct extent near = extent_grown(viewport->extent, diagonal / 4);
    ARRAY_EACH(const struct solid, solid, draw_list->solids) {
        if (solid->role == ROLE_MOVING)
            continue;
        struct point_array points = solid_points(viewport, solid);
        bool whole = true;
        for (uint32_t i = 0; !bare && i < points.count; i++)
            whole &= extent_holds(far, points.items[i]);
        for (uint32_t i = 0; i < points.count; i++)
            include(viewport, whole ? points.items[i] : extent_clamp(near, points.items[i]));
    }
}

void viewport_finish(struct viewport *viewport, const struct draw_list *draw_list)
{
    dvec3 center = viewport->eye.has_origin
                       ? vec_midpoint(viewport->extent.low, viewport->extent.high)
                       : vec_zero();
    ARRAY_EACH(const struct half_space, half, draw_list->half_spaces)
        include(viewport,
                vec_add_scaled(center, half->normal, half->offset - vec_dot(half->normal, center)));
    include_scenery(viewport, draw_list);
    if (!viewport->eye.has_origin || extent_diagonal(viewport->extent) == 0)
        include_extent(viewport, extent_grown((struct extent){center, center}, 0.5));
    if (viewport->flat)
        return;
    struct extent before = viewport->extent;
    ARRAY_EACH(const struct half_space, half, draw_list->half_spaces) {
        struct tile tile = viewport_tile(viewport, draw_list, half);
        for (int i = 0; i < tile.count; i++)
            include(viewport, tile.corners[i]);
        viewport->extent = before;
    }
}

bool viewport_prefers_view(const struct viewport *viewport, const struct draw_list *draw_list,
                           struct viewpoint *view)
{
    dvec3 size = vec_sub(viewport->extent.high, viewport->extent.low);
    double thin = 0.02 * vec_length(size);
    if (fabs(vec_dot(size, vec_cross(vec_axis(0), viewport->up))) < thin)
        *view = (struct viewpoint){0, draw_list->half_spaces.count ? 15 : 0};
    else if (vec_dot(size, viewport->up) < thin && !draw_list->half_spaces.count &&
             !draw_list->softs.count)
        *view = (struct viewpoint){0, 90};
    else
        return false;
    return !viewport->flat;
}

void tile_cut(struct tile *tile, dvec3 normal, double offset)
{
    if (tile->count == MAX_TILE_CORNERS)
        return;
    struct tile whole = *tile;
    tile->count = 0;
    for (int i = 0; i < whole.count && tile->count < MAX_TILE_CORNERS - 1; i++) {
        dvec3 from = whole.corners[i], to = whole.corners[(i + 1) % whole.count];
        double start = vec_dot(normal, from) - offset, end = vec_dot(normal, to) - offset;
        if (start >= 0)
            tile->corners[tile->count++] = from;
        if ((start >= 0) != (end >= 0))
            tile->corners[tile->count++] =
                vec_add_scaled(from, vec_sub(to, from), start / (start - end));
    }
}

struct tile viewport_tile(const struct viewport *viewport, const struct draw_list *draw_list,
                          const struct half_space *half)
{
    dvec3 normal = half->normal;
    dvec3 lead = fabs(normal.x) < 0.9 ? vec_axis(0) : viewport->up;
    struct tile tile = {.count = 4, .axes = {vec_normalize(vec_reject(lead, normal))}};
    tile.axes[1] = vec_cross(normal, tile.axes[0]);
    struct extent along = extent_empty();
    for (int corner = 0; corner < 8; corner++) {
        dvec3 point = extent_corner(viewport->extent, corner);
        extent_include(&along, vec(vec_dot(tile.axes[0], point), vec_dot(tile.axes[1], point), 0));
    }
    double diagonal = extent_diagonal(viewport->extent);
    double border = diagonal * (draw_list->half_spaces.count > 1 ? 0.05
                                : draw_list->solids.count > 2    ? 0.1
                                                                 : 0.25);
    for (int axis = 0; axis < 2; axis++) {
        double width = along.high.at[axis] - along.low.at[axis];
        double margin = fmax(border, (0.3 * diagonal - width) / 2);
        along.low.at[axis] -= margin, along.high.at[axis] += margin;
    }
    for (int i = 0; i < 4; i++) {
        dvec3 at = extent_corner(along, i ^ i >> 1);
        tile.corners[i] =
            vec_add_scaled(vec_add_scaled(vec_scale(normal, half->offset), tile.axes[0], at.x),
                           tile.axes[1], at.y);
    }
    ARRAY_EACH(const struct half_space, other, draw_list->half_spaces)
        if (other != half && other->role == ROLE_SCENERY)
            tile_cut(&tile, other->normal, other->offset - 1e-6 * diagonal);
    return tile;
}
