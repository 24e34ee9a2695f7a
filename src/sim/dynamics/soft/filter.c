/* Which features that are near each other may touch, and with what surface. */
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

double soft_leeway(const struct soft_body *soft)
{
    return 0.15 * soft->spacing;
}

static const struct soft_particle *described(const struct soft_solver *solver, uint32_t particle)
{
    const struct soft_member *member = particle_member(solver, particle);
    return &member->soft->particles[particle - member->first];
}

/* What the corners of a feature have in common. */
struct traits {
    const struct soft_body *soft;
    double radius;
    bool lazy, disabled, movable;
};

static struct traits traits_of(const struct soft_solver *solver, const struct feature *feature)
{
    struct traits traits = {particle_member(solver, feature->corners[0])->soft};
    for (const uint32_t *corner = feature->corners; corner < feature->corners + feature->count;
         corner++) {
        traits.radius += described(solver, *corner)->radius / feature->count;
        traits.lazy |= described(solver, *corner)->lazy;
        traits.disabled |=
            solver->stepper->state.status[particle_body(solver, *corner)] == STATUS_DISABLED;
        traits.movable |= solver->particles.mobility[*corner] > 0;
    }
    return traits;
}

uint32_t pair_body(const struct soft_solver *solver, const struct neighbours *pair, int side)
{
    if (side == 1 && pair->collider != NO_INDEX)
        return solver->stepper->model->colliders.items[pair->collider].body;
    return particle_body(solver, pair->features[side].corners[0]);
}

uint64_t pair_lazy_key(const struct soft_solver *solver, const struct neighbours *pair)
{
    uint32_t other = pair_body(solver, pair, 1);
    const struct soft_body *soft = model_owner(solver->stepper->model, other);
    return (uint64_t)pair->features[0].corners[0] << 32 | (soft ? soft->first : other);
}

static void list(struct soft_solver *solver, struct neighbours pair, const struct material *a,
                 const struct material *b)
{
    struct soft_contacts *contacts = &solver->contacts;
    struct material mix = materials_combine(a, b, &solver->stepper->model->settings.combine);
    pair.friction = mix.friction;
    pair.static_friction = mix.static_friction;
    if (pair.lazy && contacts->ignored.count) {
        uint64_t key = pair_lazy_key(solver, &pair);
        pair.ignored = bsearch(&key, contacts->ignored.items, contacts->ignored.count, sizeof key,
                               compare_uint64);
    }
    ARRAY_APPEND(&solver->stepper->arena, contacts->pairs, pair);
}

static bool is_tied(const struct soft_solver *solver, const struct feature *feature, uint32_t body)
{
    for (uint32_t i = 0; solver->chains.joints.count && i < feature->count; i++)
        if (joints_exempt(solver->stepper->model, &solver->stepper->state,
                          particle_body(solver, feature->corners[i]), body))
            return true;
    return false;
}

/* An edge or a triangle with a lazy corner would go on holding what that corner has let through. */
void pair_with_collider(struct soft_solver *solver, struct feature feature, uint32_t index)
{
    const struct collider *collider = &solver->stepper->model->colliders.items[index];
    struct traits traits = traits_of(solver, &feature);
    if (traits.disabled || (traits.lazy && feature.count > 1) ||
        (!traits.movable && !state_is_free(&solver->stepper->state, collider->body)) ||
        is_tied(solver, &feature, collider->body))
        return;
    double inner = collider->geometry->inner_radius;
    list(solver,
         (struct neighbours){.features = {feature},
                             .collider = index,
                             .thickness = traits.radius,
                             .size = scalar_min(traits.soft->spacing,
                                                inner > 0 ? 2 * (inner + traits.radius) : INFINITY),
                             .lazy = traits.lazy},
         &traits.soft->surface, collider->material);
}

static double distance_between(const struct simplex simplices[2])
{
    dvec3 weights[2] = {vec(1, 0, 0)};
    if (simplices[0].count == 1)
        weights[1] = nearest_to_point(&simplices[1], simplices[0].corners[0]);
    else
        nearest_of_segments(&simplices[0], &simplices[1], weights);
    return vec_length(vec_sub(simplex_point(&simplices[0], weights[0]),
                              simplex_point(&simplices[1], weights[1])));
}

static double rest_distance(const struct soft_solver *solver, const struct feature features[2])
{
    struct simplex simplices[2];
    for (int side = 0; side < 2; side++) {
        simplices[side].count = features[side].count;
        for (uint32_t i = 0; i < features[side].count; i++)
            simplices[side].corners[i] = described(solver, features[side].corners[i])->rest;
    }
    return distance_between(simplices);
}

/* The greatest speed of a corner of one past a corner of the other. It is infinite if they share
 * one, or a corner is inside the other's body, which a pair of its own sees to. */
static double closing_speed(const struct soft_solver *solver, const struct feature features[2],
                            bool buried)
{
    const uint32_t *owners = solver->stepper->model->owners, *burials = solver->contacts.burials;
    double most = 0;
    for (uint32_t i = 0; i < features[0].count; i++) {
        for (uint32_t j = 0; j < features[1].count; j++) {
            uint32_t a = features[0].corners[i], b = features[1].corners[j];
            if (a == b || (!buried && (burials[a] == owners[b] ||
                                       (features[0].count > 1 && burials[b] == owners[a]))))
                return INFINITY;
            most = scalar_max(most, vec_length_squared(vec_sub(*particle_velocity(solver, a),
                                                               *particle_velocity(solver, b))));
        }
    }
    return sqrt(most);
}

/* Edges that have crossed into each other's bodies are to be drawn back through each other, which a
 * normal that is already known does. False for those that would only hold the two together. */
static bool untangle(struct soft_solver *solver, const struct simplex edges[2],
                     struct neighbours *pair)
{
    dvec3 weights[2];
    nearest_of_segments(&edges[0], &edges[1], weights);
    dvec3 points[] = {simplex_point(&edges[0], weights[0]), simplex_point(&edges[1], weights[1])};
    int inside = 0;
    for (int side = 0; side < 2; side++)
        inside += surface_bvh_encloses(
            solver, particle_member(solver, pair->features[!side].corners[0]), points[side]);
    if (inside == 2)
        pair->normal = vec_normalize(vec_sub(points[1], points[0]));
    return inside != 1;
}

void pair_features(struct soft_solver *solver, struct feature first, struct feature second,
                   bool buried)
{
    struct feature features[] = {first, second};
    double speed = closing_speed(solver, features, buried);
    if (isinf(speed))
        return;
    struct traits a = traits_of(solver, &first), b = traits_of(solver, &second);
    struct simplex simplices[] = {feature_simplex(solver, &first),
                                  feature_simplex(solver, &second)};
    double thickness = a.radius + b.radius;
    double reach =
        thickness + speed * solver->contacts.horizon + soft_leeway(a.soft) + soft_leeway(b.soft);
    if ((!buried && distance_between(simplices) > reach) || a.disabled || b.disabled ||
        (!a.movable && !b.movable) || (b.lazy && second.count > 1) || (a.lazy && first.count > 1))
        return;
    for (uint32_t i = 0; i < second.count; i++)
        if (is_tied(solver, &first, particle_body(solver, second.corners[i])))
            return;
    /* Thick particles overlap their neighbours even at rest. */
    if (a.soft == b.soft)
        thickness = scalar_min(thickness, rest_distance(solver, features) / 2);
    struct neighbours pair = {.features = {features[b.lazy], features[!b.lazy]},
                              .collider = NO_INDEX,
                              .thickness = thickness,
                              .size = scalar_min(a.soft->spacing, b.soft->spacing),
                              .buried = buried,
                              .lazy = a.lazy || b.lazy};
    if (thickness > 0 &&
        (first.count == 1 || a.soft == b.soft || untangle(solver, simplices, &pair)))
        list(solver, pair, &a.soft->surface, &b.soft->surface);
}
