#include "sim/collision/broad_phase.h"

/* A new box has room for this share of its collider's size, and for this many more strides. */
static const double padding = 0.1, strides_ahead = 2;

void broad_create(struct broad *broad, struct arena *arena, const struct model *model)
{
    uint32_t count = model->colliders.count;
    broad->boxes = ARENA_NEW(arena, struct bounds, count);
    broad->exact = ARENA_NEW(arena, struct aabb, count);
    broad->moved = ARENA_NEW(arena, bool, count);
    tree_allocate(&broad->tree, arena, count);
    for (uint32_t i = 0; !arena->failed && i < count; i++) {
        broad->exact[i] = (struct aabb){vec_all(INFINITY), vec_all(-INFINITY)};
        broad->boxes[i] = bounds_empty();
    }
    broad->moves = count;
}

static struct placed place(const struct scenery *scenery, const struct collider *collider)
{
    const struct kinematics *bodies = &scenery->state->bodies;
    return collider_place(collider, bodies->position[collider->body],
                          bodies->orientation[collider->body]);
}

static bool is_ordered(dvec3 low, dvec3 high)
{
    return low.x <= high.x && low.y <= high.y && low.z <= high.z;
}

static void stretch(dvec3 *low, dvec3 *high, dvec3 shift, double all_round)
{
    *low = vec_sub(vec_add(*low, vec_min(shift, vec_zero())), vec_all(all_round));
    *high = vec_add(vec_add(*high, vec_max(shift, vec_zero())), vec_all(all_round));
}

bool broad_fit(struct broad *broad, const struct scenery *scenery, uint32_t index)
{
    const struct collider *collider = &scenery->model->colliders.items[index];
    const struct stride *stride = &scenery->strides[collider->body];
    if (collider->form->kind == FORM_PLANE)
        return !vec_is_zero(stride->shift) || stride->angle > 0;

    struct placed placed = place(scenery, collider);
    dvec3 low, high;
    placed_extent(&placed, &low, &high);
    double swing = scalar_min(stride->angle, 2) * collider->sweep;
    stretch(&low, &high, stride->shift, swing + stride->slack);
    struct aabb *box = &broad->exact[index];
    if (is_ordered(box->low, low) && is_ordered(high, box->high))
        return false;

    /* Far ahead of a bullet there is nothing to gain. */
    double size = collider->form->inner_radius, step = vec_length(stride->shift);
    double ahead = step > 0 ? scalar_min(strides_ahead, 4 * size / step) : 0;
    if (scenery->state->type[collider->body] != BODY_STATIC)
        stretch(&low, &high, vec_scale(stride->shift, ahead), padding * size);
    *box = (struct aabb){low, high};
    dvec3 origin = scenery->model->colliders.origin;
    broad->boxes[index] = bounds_between(vec_sub(low, origin), vec_sub(high, origin));
    return true;
}

void broad_file(struct broad *broad, const uint32_t *colliders, size_t count)
{
    size_t all = broad->tree.item_count;
    broad->moves += count;
    if (broad->moves >= all && (count > 1 || count == all || broad->moves >= 4 * all)) {
        tree_build(&broad->tree, broad->boxes);
        broad->moves = 0;
        return;
    }
    for (size_t i = 0; i < count; i++)
        tree_move(&broad->tree, colliders[i], &broad->boxes[colliders[i]]);
}

static bool reaches_plane(const struct broad *broad, const struct scenery *scenery, uint32_t index,
                          const struct collider *plane)
{
    struct placed placed = place(scenery, plane);
    dvec3 normal = mat_apply(placed.rotation, plane->form->plane.normal);
    dvec3 low = broad->exact[index].low, high = broad->exact[index].high;
    dvec3 middle = vec_sub(vec_midpoint(low, high), placed.position);
    dvec3 half = vec_scale(vec_sub(high, low), 0.5);
    const struct stride *stride = &scenery->strides[plane->body];
    double lever = vec_size(middle) + vec_size(half) + vec_size(plane->offset);
    return vec_dot(normal, middle) - vec_dot(vec_abs(normal), half) - plane->form->plane.offset <=
           scalar_max(0, vec_dot(stride->shift, normal)) + stride->angle * lever;
}

bool broad_are_near(const struct broad *broad, const struct scenery *scenery, uint32_t collider,
                    uint32_t other)
{
    const struct collider *colliders = scenery->model->colliders.items;
    const struct aabb *a = &broad->exact[collider], *b = &broad->exact[other];
    if (is_ordered(a->low, b->high) && is_ordered(b->low, a->high))
        return true;
    if (colliders[collider].form->kind == FORM_PLANE)
        return form_is_convex(colliders[other].form) &&
               reaches_plane(broad, scenery, other, &colliders[collider]);
    return colliders[other].form->kind == FORM_PLANE && form_is_convex(colliders[collider].form) &&
           reaches_plane(broad, scenery, collider, &colliders[other]);
}

struct broad_search broad_search(const struct broad *broad, const struct scenery *scenery,
                                 uint32_t collider)
{
    return (struct broad_search){.broad = broad,
                                 .scenery = scenery,
                                 .collider = collider,
                                 .walk = tree_walk(&broad->tree, broad->boxes[collider])};
}

bool broad_search_next(struct broad_search *search)
{
    if (tree_next(&search->walk)) {
        search->found = search->walk.item;
        return true;
    }
    const struct colliders *colliders = &search->scenery->model->colliders;
    bool is_plane = colliders->items[search->collider].form->kind == FORM_PLANE;
    while (search->tried < (is_plane ? colliders->count : colliders->plane_count)) {
        search->found = is_plane ? search->tried : colliders->planes[search->tried];
        search->tried++;
        if (broad_are_near(search->broad, search->scenery, search->collider, search->found))
            return true;
    }
    return false;
}
