#include "sim/collision/broad_phase.h"

#include <assert.h>

/* A new fat box is padded by `padding` times its collider's inner radius, and extended ahead by
 * `displacements_ahead` more steps of motion. */
static const double padding = 0.1, displacements_ahead = 2;

void broad_phase_create(struct broad_phase *broad_phase, struct arena *arena,
                        const struct model *model)
{
    uint32_t count = model->colliders.count;
    broad_phase->boxes = ARENA_NEW(arena, struct bounds, count);
    broad_phase->exact = ARENA_NEW(arena, struct aabb, count);
    broad_phase->spheres = ARENA_NEW(arena, struct bounding_sphere, count);
    broad_phase->moved = ARENA_NEW(arena, bool, count);
    bvh_allocate(&broad_phase->tree, arena, count);
    for (uint32_t i = 0; !arena->failed && i < count; i++) {
        broad_phase->exact[i] = (struct aabb){vec_all(INFINITY), vec_all(-INFINITY)};
        broad_phase->boxes[i] = bounds_empty();
    }
    broad_phase->moves = count;
}

static struct placed_geometry place(const struct broad_phase_view *view,
                                    const struct collider *collider)
{
    const struct kinematics *bodies = &view->state->bodies;
    return collider_place(collider, bodies->position[collider->body],
                          bodies->orientation[collider->body]);
}

static bool is_ordered(dvec3 low, dvec3 high)
{
    return low.x <= high.x && low.y <= high.y && low.z <= high.z;
}

static void extend_box(dvec3 *low, dvec3 *high, dvec3 shift, double margin)
{
    *low = vec_sub(vec_add(*low, vec_min(shift, vec_zero())), vec_all(margin));
    *high = vec_add(vec_add(*high, vec_max(shift, vec_zero())), vec_all(margin));
}

static struct bounding_sphere extend_sphere(struct bounding_sphere sphere, dvec3 shift,
                                            double margin)
{
    return (struct bounding_sphere){vec_add_scaled(sphere.center, shift, 0.5),
                                    sphere.radius + vec_length(shift) / 2 + margin};
}

static bool are_within(dvec3 a, dvec3 b, double distance)
{
    return distance >= 0 && vec_length_squared(vec_sub(a, b)) <= distance * distance;
}

bool broad_phase_fit(struct broad_phase *broad_phase, const struct broad_phase_view *view,
                     uint32_t index)
{
    assert(index < view->model->colliders.count);
    const struct collider *collider = &view->model->colliders.items[index];
    const struct displacement *displacement = &view->displacements[collider->body];
    if (collider->geometry->kind == GEOMETRY_PLANE)
        return !vec_is_zero(displacement->shift) || displacement->angle > 0;

    struct placed_geometry placed = place(view, collider);
    dvec3 low, high;
    placed_aabb(&placed, &low, &high);
    double swing = scalar_min(displacement->angle, 2) * collider->sweep;
    extend_box(&low, &high, displacement->shift, swing + displacement->slack);
    struct aabb *box = &broad_phase->exact[index];
    struct bounding_sphere *fat = &broad_phase->spheres[index];
    struct bounding_sphere sphere = extend_sphere(
        (struct bounding_sphere){placed.position, collider->geometry->outer_radius},
        displacement->shift,
        scalar_min(displacement->angle, 2) * vec_norm1(collider->offset) + displacement->slack);
    if (is_ordered(box->low, low) && is_ordered(high, box->high) &&
        are_within(sphere.center, fat->center, fat->radius - sphere.radius))
        return false;

    /* Capped at four radii: a fast body would leave even a longer box at once. */
    double size = collider->geometry->inner_radius, step = vec_length(displacement->shift);
    double ahead = step > 0 ? scalar_min(displacements_ahead, 4 * size / step) : 0;
    if (view->state->type[collider->body] != BODY_STATIC) {
        extend_box(&low, &high, vec_scale(displacement->shift, ahead), padding * size);
        sphere = extend_sphere(sphere, vec_scale(displacement->shift, ahead), padding * size);
    }
    *fat = sphere;
    *box = (struct aabb){low, high};
    dvec3 origin = view->model->colliders.origin;
    broad_phase->boxes[index] = bounds_between(vec_sub(low, origin), vec_sub(high, origin));
    return true;
}

void broad_phase_update_tree(struct broad_phase *broad_phase, const uint32_t *colliders,
                             size_t count)
{
    size_t all = broad_phase->tree.item_count;
    broad_phase->moves += count;
    if (broad_phase->moves >= all && (count > 1 || count == all || broad_phase->moves >= 4 * all)) {
        bvh_build(&broad_phase->tree, broad_phase->boxes);
        broad_phase->moves = 0;
        return;
    }
    for (size_t i = 0; i < count; i++)
        bvh_move(&broad_phase->tree, colliders[i], &broad_phase->boxes[colliders[i]]);
}

static bool reaches_plane(const struct broad_phase *broad_phase,
                          const struct broad_phase_view *view, uint32_t index,
                          const struct collider *plane)
{
    struct placed_geometry placed = place(view, plane);
    dvec3 normal = mat_apply(placed.rotation, plane->geometry->plane.normal);
    dvec3 low = broad_phase->exact[index].low, high = broad_phase->exact[index].high;
    dvec3 middle = vec_sub(vec_midpoint(low, high), placed.position);
    dvec3 half = vec_scale(vec_sub(high, low), 0.5);
    const struct displacement *displacement = &view->displacements[plane->body];
    double lever = vec_norm1(middle) + vec_norm1(half) + vec_norm1(plane->offset);
    return vec_dot(normal, middle) - vec_dot(vec_abs(normal), half) -
               plane->geometry->plane.offset <=
           scalar_max(0, vec_dot(displacement->shift, normal)) + displacement->angle * lever;
}

bool broad_phase_are_near(const struct broad_phase *broad_phase,
                          const struct broad_phase_view *view, uint32_t collider, uint32_t other)
{
    const struct collider *colliders = view->model->colliders.items;
    const struct aabb *a = &broad_phase->exact[collider], *b = &broad_phase->exact[other];
    const struct bounding_sphere *spheres = broad_phase->spheres;
    if (is_ordered(a->low, b->high) && is_ordered(b->low, a->high))
        return are_within(spheres[collider].center, spheres[other].center,
                          spheres[collider].radius + spheres[other].radius);
    if (colliders[collider].geometry->kind == GEOMETRY_PLANE)
        return collider_can_move(&colliders[other]) &&
               reaches_plane(broad_phase, view, other, &colliders[collider]);
    return colliders[other].geometry->kind == GEOMETRY_PLANE &&
           collider_can_move(&colliders[collider]) &&
           reaches_plane(broad_phase, view, collider, &colliders[other]);
}

struct broad_phase_search broad_phase_search(const struct broad_phase *broad_phase,
                                             const struct broad_phase_view *view, uint32_t collider)
{
    assert(collider < view->model->colliders.count);
    return (struct broad_phase_search){
        .broad_phase = broad_phase,
        .view = view,
        .collider = collider,
        .walk = bvh_walk(&broad_phase->tree, broad_phase->boxes[collider])};
}

bool broad_phase_search_next(struct broad_phase_search *search)
{
    if (bvh_next(&search->walk)) {
        search->found = search->walk.item;
        return true;
    }
    const struct colliders *colliders = &search->view->model->colliders;
    bool is_plane = colliders->items[search->collider].geometry->kind == GEOMETRY_PLANE;
    while (search->tried < (is_plane ? colliders->count : colliders->plane_count)) {
        search->found = is_plane ? search->tried : colliders->planes[search->tried];
        search->tried++;
        if (broad_phase_are_near(search->broad_phase, search->view, search->collider,
                                 search->found))
            return true;
    }
    return false;
}
