#include "io/plot/frame/stage.h"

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

void stage_begin(struct stage *stage, const struct settings *settings, struct viewpoint view)
{
    bool flat = settings_are_flat(settings);
    *stage = (struct stage){
        .extent = extent_empty(), .up = flat ? vec_axis(1) : settings_up(settings), .flat = flat};
    camera_aim(&stage->eye, flat ? (struct viewpoint){0, 0} : view, stage->up);
}

static void include(struct stage *stage, dvec3 point)
{
    if (stage->focused)
        return;
    point.z = stage->flat ? 0 : point.z;
    extent_include(&stage->extent, point);
    camera_include(&stage->eye, point);
}

static void include_extent(struct stage *stage, struct extent extent)
{
    for (int corner = 0; corner < 8; corner++)
        include(stage, extent_corner(extent, corner));
}

void stage_focus(struct stage *stage, dvec3 center, double size)
{
    include_extent(stage, extent_grown((struct extent){center, center}, size / 2));
    stage->focused = true;
}

/* Points whose hull is nearly the solid's. They last until the next call. */
static struct point_array solid_points(struct stage *stage, const struct solid *solid)
{
    struct tessellation mesh;
    if (stage->scratch.failed)
        return (struct point_array){0};
    arena_reset(&stage->scratch);
    if (!tessellate(solid->shape, (struct tessellation_detail){12}, &stage->scratch, &mesh))
        return (struct point_array){0};
    dvec3 *points = ARENA_NEW(&stage->scratch, dvec3, mesh.vertex_count);
    for (uint32_t i = 0; points && i < mesh.vertex_count; i++)
        points[i] =
            vec_add(solid->frame.position, quat_rotate(solid->frame.orientation, mesh.points[i]));
    return (struct point_array){points, points ? mesh.vertex_count : 0};
}

void stage_see(struct stage *stage, const struct sketch *sketch)
{
    ARRAY_EACH(const struct solid, solid, sketch->solids) {
        if (solid->role != ROLE_MOVING)
            continue;
        struct point_array points = solid_points(stage, solid);
        for (uint32_t i = 0; i < points.count; i++)
            include(stage, points.items[i]);
    }
    ARRAY_EACH(const struct soft_figure, figure, sketch->softs)
        for (uint32_t i = 0; i < figure->soft->count; i++) {
            struct extent point = {figure->positions[i], figure->positions[i]};
            include_extent(stage, extent_grown(point, figure->soft->particles[i].radius));
        }
    ARRAY_EACH(const struct sign_line, stroke, sketch->strokes) {
        include(stage, stroke->from);
        if (stroke->sign != SIGN_RAY)
            include(stage, stroke->to);
    }
    ARRAY_EACH(const struct sign_mark, mark, sketch->marks)
        include(stage, mark->point);
}

static void include_scenery(struct stage *stage, const struct sketch *sketch)
{
    bool bare = !stage->eye.has_origin || extent_diagonal(stage->extent) == 0;
    double diagonal = bare ? 0 : extent_diagonal(stage->extent);
    struct extent far = extent_grown(stage->extent, scenery_reach * diagonal);
    struct extent near = extent_grown(stage->extent, diagonal / 4);
    ARRAY_EACH(const struct solid, solid, sketch->solids) {
        if (solid->role == ROLE_MOVING)
            continue;
        struct point_array points = solid_points(stage, solid);
        bool whole = true;
        for (uint32_t i = 0; !bare && i < points.count; i++)
            whole &= extent_holds(far, points.items[i]);
        for (uint32_t i = 0; i < points.count; i++)
            include(stage, whole ? points.items[i] : extent_clamp(near, points.items[i]));
    }
}

void stage_set(struct stage *stage, const struct sketch *sketch)
{
    dvec3 center =
        stage->eye.has_origin ? vec_midpoint(stage->extent.low, stage->extent.high) : vec_zero();
    ARRAY_EACH(const struct half_space, half, sketch->half_spaces)
        include(stage,
                vec_add_scaled(center, half->normal, half->offset - vec_dot(half->normal, center)));
    include_scenery(stage, sketch);
    if (!stage->eye.has_origin || extent_diagonal(stage->extent) == 0)
        include_extent(stage, extent_grown((struct extent){center, center}, 0.5));
    if (stage->flat)
        return;
    struct extent before = stage->extent;
    ARRAY_EACH(const struct half_space, half, sketch->half_spaces) {
        struct tile tile = stage_tile(stage, sketch, half);
        for (int i = 0; i < tile.count; i++)
            include(stage, tile.corners[i]);
        stage->extent = before;
    }
}

bool stage_prefers_view(const struct stage *stage, const struct sketch *sketch,
                        struct viewpoint *view)
{
    dvec3 size = vec_sub(stage->extent.high, stage->extent.low);
    double thin = 0.02 * vec_length(size);
    if (fabs(vec_dot(size, vec_cross(vec_axis(0), stage->up))) < thin)
        *view = (struct viewpoint){0, sketch->half_spaces.count ? 15 : 0};
    else if (vec_dot(size, stage->up) < thin && !sketch->half_spaces.count && !sketch->softs.count)
        *view = (struct viewpoint){0, 90};
    else
        return false;
    return !stage->flat;
}

void tile_cut(struct tile *tile, dvec3 normal, double offset)
{
    if (tile->count == MOST_TILE_CORNERS)
        return;
    struct tile whole = *tile;
    tile->count = 0;
    for (int i = 0; i < whole.count && tile->count < MOST_TILE_CORNERS - 1; i++) {
        dvec3 from = whole.corners[i], to = whole.corners[(i + 1) % whole.count];
        double start = vec_dot(normal, from) - offset, end = vec_dot(normal, to) - offset;
        if (start >= 0)
            tile->corners[tile->count++] = from;
        if ((start >= 0) != (end >= 0))
            tile->corners[tile->count++] =
                vec_add_scaled(from, vec_sub(to, from), start / (start - end));
    }
}

struct tile stage_tile(const struct stage *stage, const struct sketch *sketch,
                       const struct half_space *half)
{
    dvec3 normal = half->normal;
    dvec3 lead = fabs(normal.x) < 0.9 ? vec_axis(0) : stage->up;
    struct tile tile = {.count = 4, .axes = {vec_normalize(vec_reject(lead, normal))}};
    tile.axes[1] = vec_cross(normal, tile.axes[0]);
    struct extent along = extent_empty();
    for (int corner = 0; corner < 8; corner++) {
        dvec3 point = extent_corner(stage->extent, corner);
        extent_include(&along, vec(vec_dot(tile.axes[0], point), vec_dot(tile.axes[1], point), 0));
    }
    double diagonal = extent_diagonal(stage->extent);
    double border = diagonal * (sketch->half_spaces.count > 1 ? 0.05
                                : sketch->solids.count > 2    ? 0.1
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
    ARRAY_EACH(const struct half_space, other, sketch->half_spaces)
        if (other != half && other->role == ROLE_SCENERY)
            tile_cut(&tile, other->normal, other->offset - 1e-6 * diagonal);
    return tile;
}
