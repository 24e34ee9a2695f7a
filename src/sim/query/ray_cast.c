/* Casting each ray at the bodies as they are. */
#include <stdlib.h>

#include "sim/base/parallel.h"
#include "sim/query/line.h"
#include "sim/query/names.h"
#include "sim/query/ray.h"

enum { RAYS_PER_BLOCK = 256 };

struct cast {
    struct query_bvh *bvh;
    const struct state *state;
    const struct kinematics *bodies;
    const struct ray *ray;
    struct sightline line;
    struct bounds start; /* around the origin */
};

/* What one landmark is to a ray. */
struct sighting {
    struct piercing entry;
    bool holds_origin;
};

static struct sighting from_chord(struct chord chord)
{
    return (struct sighting){chord.entry.distance >= 0 ? chord.entry : (struct piercing){INFINITY},
                             chord_holds_origin(chord)};
}

/* A closed mesh that is not dynamic collides as a shell, so a ray in it sees its walls. */
static struct sighting meet_surface(const struct cast *cast, const struct shape *shape,
                                    struct sightline line, double reach)
{
    const struct surface *surface = shape->geometry.surface;
    struct piercing entry = line_to_surface(line, surface, reach);
    if (vec_dot(entry.normal, line.unit) > 0)
        entry.normal = vec_sub(vec_zero(), entry.normal);
    return (struct sighting){entry, (surface->solid_behind || cast->ray->hit_from_inside) &&
                                        surface_holds(shape, line.origin)};
}

static struct sighting meet_shape(const struct cast *cast, const struct bvh_primitive *primitive,
                                  double reach)
{
    const struct shape *shape = primitive->shape;
    struct pose pose =
        shape_pose(shape, body_frame(cast->bvh->model, cast->bodies, primitive->body));
    struct sightline line = {pose_local(pose, cast->line.origin),
                             quat_unrotate(pose.orientation, cast->line.unit)};
    struct sighting found = shape->geometry.kind == GEOMETRY_SURFACE
                                ? meet_surface(cast, shape, line, reach)
                                : from_chord(line_through_geometry(line, &shape->geometry));
    found.entry.normal = quat_rotate(pose.orientation, found.entry.normal);
    return found;
}

static struct sighting meet_soft(const struct cast *cast, const struct soft_body *soft,
                                 double reach)
{
    const struct kinematics *bodies = cast->bodies;
    const struct bvh *tree = query_bvh_soft_bvh(cast->bvh, soft, bodies);
    struct sighting nearest = {{INFINITY}};
    nearest.holds_origin = tree->node_count && bounds_overlap(&tree->nodes->bounds, &cast->start) &&
                           soft_encloses(soft, bodies, cast->line.origin);
    uint32_t element = NO_INDEX;
    struct line_walk walk;
    for (line_walk_start(&walk, tree, cast->line, reach);
         !nearest.holds_origin && line_walk_next(&walk);) {
        struct rounded rounded = element_rounded(soft, &soft->elements[walk.item], bodies);
        struct sighting found = from_chord(line_through_rounded(cast->line, &rounded));
        double distance = found.entry.distance;
        if (found.holds_origin || distance < nearest.entry.distance ||
            (distance == nearest.entry.distance && walk.item < element)) {
            nearest = found;
            element = walk.item;
            walk.reach = scalar_min(walk.reach, distance);
        }
    }
    return nearest;
}

/* A ray that starts in one part of a body must not hit the seam with the next. */
static bool starts_in_a_part(const struct cast *cast, const struct bvh_primitive *part)
{
    const struct query_bvh *bvh = cast->bvh;
    uint32_t body = part->body;
    /* From just behind, so that an origin on the seam itself is inside. */
    struct cast behind = *cast;
    double rounding =
        1e-12 * (vec_norm1(cast->line.origin) + fmin(part->shape->geometry.outer_radius, 1));
    behind.line.origin = vec_add_scaled(cast->line.origin, cast->line.unit, -rounding);
    for (struct bvh_walk walk = bvh_walk(&bvh->tree, cast->start); bvh_next(&walk);)
        if (bvh->primitives.items[walk.item].body == body &&
            meet_shape(&behind, &bvh->primitives.items[walk.item], 0).holds_origin)
            return true;
    return false;
}

static struct piercing meet(const struct cast *cast, const struct bvh_primitive *primitive,
                            double reach)
{
    const struct model *model = cast->bvh->model;
    const struct soft_body *soft = model_owner(model, primitive->body);
    const struct piercing miss = {INFINITY};
    if (bvh_primitive_is_point(primitive) ||
        primitive->body == whole_body(model, cast->ray->body) ||
        cast->state->status[primitive->body] == STATUS_DISABLED ||
        !(cast->ray->accepted_bits & primitive->layer_bits))
        return miss;
    struct sighting found =
        soft ? meet_soft(cast, soft, reach) : meet_shape(cast, primitive, reach);
    if (found.holds_origin || (found.entry.distance <= reach && primitive->has_siblings &&
                               starts_in_a_part(cast, primitive)))
        return cast->ray->hit_from_inside
                   ? (struct piercing){0, vec_sub(vec_zero(), cast->line.unit)}
                   : miss;
    return found.entry;
}

static int compare_nearness(const void *a, const void *b)
{
    const struct ray_hit *left = &((const struct listed_hit *)a)->hit,
                         *right = &((const struct listed_hit *)b)->hit;
    if (left->distance != right->distance)
        return left->distance < right->distance ? -1 : 1;
    return (left->primitive > right->primitive) - (left->primitive < right->primitive);
}

static int compare_bodies(const void *a, const void *b)
{
    uint32_t left = ((const struct listed_hit *)a)->hit.body,
             right = ((const struct listed_hit *)b)->hit.body;
    return left == right ? compare_nearness(a, b) : left < right ? -1 : 1;
}

/* Keeps each body's nearest hit, of those from `first` on, and puts them in order. */
static void tidy_hits(struct hit_list *list, size_t first)
{
    size_t count = list->hits.count - first, kept = 1;
    if (count < 2)
        return;
    struct listed_hit *hits = list->hits.items + first;
    qsort(hits, count, sizeof *hits, compare_bodies);
    for (size_t i = 1; i < count; i++)
        if (hits[i].hit.body != hits[kept - 1].hit.body)
            hits[kept++] = hits[i];
    qsort(hits, kept, sizeof *hits, compare_nearness);
    list->hits.count = first + kept;
}

static struct ray_hit cast_ray(struct query_bvh *bvh, const struct state *state,
                               const struct kinematics *bodies, uint32_t index,
                               struct hit_list *list)
{
    const struct ray *ray = model_ray(bvh->model, index);
    struct pose frame = body_frame(bvh->model, bodies, ray->body);
    struct sightline line = {vec_add(frame.position, quat_rotate(frame.orientation, ray->origin)),
                             quat_rotate(frame.orientation, ray->unit)};
    struct cast cast = {bvh, state, bodies, ray, line, bounds_between(line.origin, line.origin)};
    struct ray_hit nearest = {NO_INDEX, NO_INDEX, state->ray_hits[index].enabled, ray->length,
                              vec_add_scaled(line.origin, line.unit, ray->length)};
    if (!nearest.enabled || (ray->body != NO_INDEX && state->status[ray->body] == STATUS_DISABLED))
        return nearest;

    struct line_walk walk;
    for (line_walk_start(&walk, &bvh->tree, line, ray->length); line_walk_next(&walk);) {
        const struct bvh_primitive *primitive = &bvh->primitives.items[walk.item];
        struct piercing entry = meet(&cast, primitive, walk.reach);
        if (entry.distance > walk.reach)
            continue;
        struct ray_hit hit = {primitive->body,
                              walk.item,
                              true,
                              fabs(entry.distance),
                              vec_add_scaled(line.origin, line.unit, entry.distance),
                              entry.normal};
        if (hit.distance < nearest.distance ||
            (hit.distance == nearest.distance && hit.primitive < nearest.primitive))
            nearest = hit;
        if (list)
            ARRAY_APPEND(list->arena, list->hits, ((struct listed_hit){index, hit}));
        else
            walk.reach = nearest.distance;
    }
    return nearest;
}

struct ray_hit ray_cast(struct query_bvh *bvh, const struct state *state,
                        const struct kinematics *bodies, uint32_t ray)
{
    return cast_ray(bvh, state, bodies, ray, NULL);
}

struct casting {
    struct query_bvh *bvh;
    struct state *state;
};

static void cast_for_nearest(void *context, struct work_range span)
{
    const struct casting *casting = context;
    struct state *state = casting->state;
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++)
        if (!model_ray(casting->bvh->model, i)->all_hits)
            state->ray_hits[i] = ray_cast(casting->bvh, state, &state->bodies, i);
}

void rays_cast(struct query_bvh *bvh, struct state *state, int threads, struct hit_list *list)
{
    const struct model *model = bvh->model;
    /* Threads cannot fit a soft body's tree as they come to it. */
    bool shared = threads > 1 && model->rays.count > RAYS_PER_BLOCK;
    for (uint32_t i = 0; shared && i < model->soft_bodies.count; i++)
        query_bvh_soft_bvh(bvh, model_soft(model, i), &state->bodies);
    parallel_blocks(threads, model->rays.count, RAYS_PER_BLOCK, cast_for_nearest,
                    &(struct casting){bvh, state});

    list->hits.count = 0;
    for (uint32_t i = 0; i < model->rays.count; i++) {
        size_t first = list->hits.count;
        if (model_ray(model, i)->all_hits)
            state->ray_hits[i] = cast_ray(bvh, state, &state->bodies, i, list);
        tidy_hits(list, first);
    }
}
