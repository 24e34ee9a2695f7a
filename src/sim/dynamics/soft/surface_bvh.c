/* The surface of one soft body: its BVH, the corners and edges that each element owns, and a test
 * of whether it encloses a point. */
#include <assert.h>
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* Two facets lie side by side within these bounds. The last two are fractions of their distance at
 * rest. */
static const double min_smooth_cosine = 0.5, min_smooth_distance = 0.8, max_smooth_move = 0.4;

static uint32_t edge_count(const struct soft_element *element)
{
    return element->count == 3 ? 3 : element->count - 1;
}

struct edge_claim {
    uint64_t edge, owner;
};

static int compare_claims(const void *a, const void *b)
{
    const struct edge_claim *left = a, *right = b;
    int order = compare_uint64(&left->edge, &right->edge);
    return order ? order : compare_uint64(&left->owner, &right->owner);
}

/* Each corner and edge belongs to the first element that has it, so that no pair is found twice. */
static void assign_owners(struct surface_bvh *surface_bvh, const struct soft_body *soft,
                          struct arena *scratch)
{
    bool *taken = ARENA_NEW(scratch, bool, soft->count);
    struct edge_claim *claims =
        ARENA_NEW(scratch, struct edge_claim, 3 * (size_t)soft->element_count);
    size_t count = 0;
    if (scratch->failed)
        return;
    for (uint32_t i = 0; i < soft->element_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        for (uint32_t corner = 0; corner < element->count; corner++) {
            uint32_t particle = element->corners[corner];
            if (!taken[particle] && !soft->particles[particle].internal) {
                taken[particle] = true;
                surface_bvh->owned[i] |= 1 << corner;
                surface_bvh->points[surface_bvh->point_count++] = particle;
            }
            if (corner < edge_count(element))
                claims[count++] = (struct edge_claim){
                    body_pair_key(particle, element->corners[(corner + 1) % element->count]),
                    (uint64_t)i * 3 + corner};
        }
    }
    qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || claims[i].edge != claims[i - 1].edge)
            surface_bvh->owned[claims[i].owner / 3] |= 1 << (EDGE_BIT + claims[i].owner % 3);
}

void surface_bvh_create(struct stepper *stepper, struct surface_bvh *surface_bvh,
                        const struct soft_body *soft)
{
    struct arena *arena = &stepper->arena;
    bvh_allocate(&surface_bvh->tree, arena, soft->element_count);
    surface_bvh->boxes = ARENA_NEW(arena, struct bounds, soft->element_count);
    surface_bvh->owned = ARENA_NEW(arena, uint8_t, soft->element_count);
    surface_bvh->points = ARENA_NEW(arena, uint32_t, soft->count);
    if (soft->self_collision && soft->mesh->grid.dimensions == 2 && soft->enclosing_count == 0)
        surface_bvh->facets = ARENA_NEW(arena, struct facet, soft->element_count);
    if (arena->failed)
        return;
    arena_reset(&stepper->scratch);
    assign_owners(surface_bvh, soft, &stepper->scratch);
    for (uint32_t i = 0; i < soft->element_count; i++) {
        surface_bvh->boxes[i] = bounds_empty();
        for (uint32_t corner = 0; corner < soft->elements[i].count; corner++) {
            dvec3 rest = soft->particles[soft->elements[i].corners[corner]].rest;
            struct bounds box = bounds_between(rest, rest);
            bounds_merge(&surface_bvh->boxes[i], &box);
        }
    }
    bvh_build(&surface_bvh->tree, surface_bvh->boxes);
}

static struct facet facet_of(const struct soft_solver *solver, const struct soft_instance *instance,
                             const struct soft_element *element)
{
    struct facet facet = {0};
    struct soft_simplex triangle = {3};
    for (int i = 0; i < 3; i++) {
        uint32_t corner = element->corners[i];
        triangle.corners[i] = particle_position(solver, instance->first + corner);
        facet.rest_center =
            vec_add_scaled(facet.rest_center, instance->soft->particles[corner].rest, 1.0 / 3);
        facet.center = vec_add_scaled(facet.center, triangle.corners[i], 1.0 / 3);
        facet.velocity = vec_add_scaled(
            facet.velocity, *particle_velocity(solver, instance->first + corner), 1.0 / 3);
    }
    facet.normal = vec_normalize(simplex_outward(&triangle));
    return facet;
}

/* A sheet can touch itself only where it has curled (Volino and Magnenat-Thalmann, Comput. Graph.
 * Forum 13, 1994). That turns the two normals apart, or brings the centres together. */
bool surface_bvh_is_smooth(const struct soft_solver *solver, const struct soft_instance *instance,
                           uint32_t a, uint32_t b)
{
    const struct facet *facets = solver->contacts.surface_bvhs[instance->soft->index].facets;
    if (!facets || vec_dot(facets[a].normal, facets[b].normal) < min_smooth_cosine)
        return false;
    double rest = vec_length_squared(vec_sub(facets[a].rest_center, facets[b].rest_center));
    dvec3 apart = vec_sub(facets[a].center, facets[b].center),
          move =
              vec_scale(vec_sub(facets[a].velocity, facets[b].velocity), solver->contacts.horizon);
    return vec_length_squared(apart) > scalar_square(min_smooth_distance) * rest &&
           vec_length_squared(move) < scalar_square(max_smooth_move) * rest;
}

const struct bvh *surface_bvh_refit(struct soft_solver *solver,
                                    const struct soft_instance *instance)
{
    const struct soft_body *soft = instance->soft;
    struct surface_bvh *surface_bvh = &solver->contacts.surface_bvhs[soft->index];
    const struct bounds *boxes = solver->contacts.boxes + instance->first;
    for (uint32_t i = 0; !surface_bvh->fitted && i < soft->element_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        unsigned corners = instance_is_torn(solver, instance, element->corners, element->count)
                               ? surface_bvh->owned[i]
                               : ~0U;
        if (surface_bvh->facets)
            surface_bvh->facets[i] = facet_of(solver, instance, element);
        surface_bvh->boxes[i] = bounds_empty();
        for (uint32_t corner = 0; corner < element->count; corner++)
            if (corners >> corner & 1)
                bounds_merge(&surface_bvh->boxes[i], &boxes[element->corners[corner]]);
    }
    if (!surface_bvh->fitted)
        bvh_refit(&surface_bvh->tree, surface_bvh->boxes);
    surface_bvh->fitted = true;
    return &surface_bvh->tree;
}

struct surface_element surface_bvh_element(const struct soft_solver *solver,
                                           const struct soft_instance *instance, uint32_t index)
{
    assert(index < instance->soft->element_count);
    const struct soft_element *element = &instance->soft->elements[index];
    struct surface_element piece = {
        {element->count},
        solver->contacts.surface_bvhs[instance->soft->index].owned[index],
        instance_is_torn(solver, instance, element->corners, element->count)};
    if (piece.torn)
        piece.owned &= (1U << EDGE_BIT) - 1;
    for (uint32_t i = 0; i < element->count; i++)
        piece.feature.corners[i] = instance->first + element->corners[i];
    return piece;
}

/* Whether a ray from the point along +X crosses the element. A ray through a shared edge counts for
 * one element only. */
static bool is_crossed(const struct soft_simplex *element, dvec3 point)
{
    const dvec3 *at = element->corners;
    dvec3 outward = simplex_outward(element);
    if (outward.x * vec_dot(outward, vec_sub(at[0], point)) <= 0)
        return false;
    if (element->count == 2)
        return (at[0].y > point.y) != (at[1].y > point.y);
    bool within = false;
    for (int i = 0; i < 3; i++) {
        dvec3 low = vec_sub(at[i], point), high = vec_sub(at[(i + 1) % 3], point);
        double side = low.y * high.z - low.z * high.y;
        if ((low.y > 0) != (high.y > 0))
            within ^= low.y > 0 ? side < 0 : side > 0;
    }
    return within;
}

bool surface_bvh_encloses(struct soft_solver *solver, const struct soft_instance *instance,
                          dvec3 point)
{
    if (instance->soft->enclosing_count == 0 || instance->layout->burst)
        return false;
    dvec3 from = vec_sub(point, solver->stepper->model->colliders.origin);
    struct bounds ray = bounds_between(from, vec(INFINITY, from.y, from.z));
    bool inside = false;
    for (struct bvh_walk walk = bvh_walk(surface_bvh_refit(solver, instance), ray);
         bvh_next(&walk);) {
        struct soft_feature element = surface_bvh_element(solver, instance, walk.item).feature;
        struct soft_simplex simplex = feature_simplex(solver, &element);
        inside ^= walk.item < instance->soft->enclosing_count && is_crossed(&simplex, point);
    }
    return inside;
}
