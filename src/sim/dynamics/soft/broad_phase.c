/* The broad phase of soft bodies. It searches three kinds of BVH: the rigid bodies' own, one over
 * the soft bodies, and one over each soft body's elements.
 *
 * A search sweeps everything along its present velocity up to a time horizon, with a margin. Its
 * pairs stay valid until that time, or until something leaves its predicted path by more than the
 * margin. */
#include <assert.h>
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* In particle spacings: the farthest that a search sweeps any particle. */
static const double max_sweep = 2;

void soft_broad_phase_create(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    struct arena *arena = &solver->stepper->arena;
    contacts->surface_bvhs = ARENA_NEW(arena, struct surface_bvh, solver->instance_count);
    contacts->bodies = ARENA_NEW(arena, struct bounds, solver->instance_count);
    contacts->boxes = ARENA_NEW(arena, struct bounds, solver->particles.count);
    contacts->predictions = ARENA_NEW(arena, struct predicted_path, solver->particles.count);
    contacts->enclosed_by = ARENA_NEW(arena, uint32_t, solver->particles.count);
    bvh_allocate(&contacts->tree, arena, solver->instance_count);
    for (uint32_t i = 0; !arena->failed && i < solver->instance_count; i++)
        surface_bvh_create(solver->stepper, &contacts->surface_bvhs[i], solver->instances[i].soft);
}

static bool leaves_path(struct predicted_path prediction, double seconds, dvec3 position,
                        dvec3 velocity, double h, double margin)
{
    dvec3 off = vec_sub(vec_add_scaled(position, velocity, h),
                        vec_add_scaled(prediction.position, prediction.velocity, seconds + h));
    return vec_length_squared(off) > margin * margin;
}

static double seconds_since_search(const struct soft_solver *solver)
{
    return (solver->stage - solver->contacts.searched_stage) * solver->timing.h;
}

bool soft_broad_phase_has_expired(const struct soft_solver *solver)
{
    return solver->stage == 0 ||
           (solver->stage < solver->substeps &&
            seconds_since_search(solver) > solver->contacts.horizon - solver->timing.h / 2);
}

bool soft_broad_phase_is_stale(const struct soft_solver *solver)
{
    const struct soft_contacts *contacts = &solver->contacts;
    double h = solver->timing.h, seconds = seconds_since_search(solver);
    if (solver->stage == solver->substeps)
        return false;
    EACH_INSTANCE(instance, solver) {
        double margin = soft_search_margin(instance->soft);
        for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
            if (leaves_path(contacts->predictions[i], seconds, particle_position(solver, i),
                            *particle_velocity(solver, i), h, margin))
                return true;
    }
    ARRAY_EACH(const struct proxy_prediction, prediction, contacts->proxy_predictions) {
        const struct rigid_proxy *proxy = rigid_proxy_of(&solver->proxies, prediction->body);
        if (leaves_path(prediction->path, seconds, proxy->position, proxy->velocity.linear, h,
                        prediction->margin) ||
            vec_length(proxy->velocity.angular) * contacts->horizon > prediction->turn)
            return true;
    }
    return false;
}

static double choose_horizon(const struct soft_solver *solver)
{
    double fastest = 0; /* in spacings a second, squared */
    EACH_INSTANCE(instance, solver) {
        double max_square = 0;
        for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
            max_square = scalar_max(max_square, vec_length_squared(*particle_velocity(solver, i)));
        fastest = scalar_max(fastest, max_square / scalar_square(instance->soft->spacing));
    }
    double h = solver->timing.h, left = (solver->substeps - solver->stage) * h;
    return scalar_max(h, fastest > 0 ? scalar_min(left, max_sweep / sqrt(fastest)) : left);
}

static struct bounds swept_bounds(const struct soft_solver *solver, dvec3 low, dvec3 high,
                                  dvec3 velocity, double padding)
{
    dvec3 origin = solver->stepper->model->colliders.origin;
    dvec3 shift = vec_scale(velocity, solver->contacts.horizon);
    return bounds_between(
        vec_sub(vec_add(vec_sub(low, origin), vec_min(shift, vec_zero())), vec_all(padding)),
        vec_add(vec_add(vec_sub(high, origin), vec_max(shift, vec_zero())), vec_all(padding)));
}

/* A body that has diverged gets empty bounds, as it would be near everything and its tick is about
 * to be undone. */
static void bound_particles(struct soft_solver *solver, uint32_t index)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct soft_instance *instance = &solver->instances[index];
    const struct soft_body *soft = instance->soft;
    double margin = soft_search_margin(soft), size = 0;
    bool enabled = false;
    contacts->bodies[index] = bounds_empty();
    contacts->surface_bvhs[index].fitted = false;
    for (uint32_t i = 0, particle = instance->first; i < soft->count; i++, particle++) {
        struct predicted_path now = {particle_position(solver, particle),
                                     *particle_velocity(solver, particle)};
        contacts->predictions[particle] = now;
        contacts->boxes[particle] = swept_bounds(solver, now.position, now.position, now.velocity,
                                                 soft->particles[i].radius + margin);
        bounds_merge(&contacts->bodies[index], &contacts->boxes[particle]);
        contacts->enclosed_by[particle] = NO_INDEX;
        size += vec_norm1(now.position) + vec_norm1(now.velocity);
        enabled |= solver->stepper->state.status[soft->first + i] != STATUS_DISABLED;
    }
    if (!enabled || !isfinite(size))
        contacts->bodies[index] = bounds_empty();
}

static struct soft_feature corner_of(const struct surface_element *piece, uint32_t i)
{
    return (struct soft_feature){1, {piece->feature.corners[i]}};
}

static struct soft_feature edge_of(const struct surface_element *piece, uint32_t i)
{
    return (struct soft_feature){
        2, {piece->feature.corners[i], piece->feature.corners[(i + 1) % piece->feature.count]}};
}

/* The motion that a proxy must keep until the horizon, for the search to stay valid. */
static struct proxy_prediction predict_proxy(struct soft_solver *solver,
                                             const struct rigid_proxy *proxy,
                                             const struct soft_body *soft)
{
    double spin = vec_length(proxy->velocity.angular), margin = soft_search_margin(soft);
    double reach = solver->stepper->model->dynamics[proxy->body].gyration;
    struct proxy_prediction prediction = {
        proxy->body,
        {proxy->position, proxy->velocity.linear},
        margin,
        1.5 * spin * solver->contacts.horizon +
            (reach > 0 ? scalar_min(margin / reach, 0.2) / 2 : 0)};
    if (proxy->movable)
        ARRAY_APPEND(&solver->stepper->arena, solver->contacts.proxy_predictions, prediction);
    else
        prediction.margin = 0;
    return prediction;
}

static void search_plane(struct soft_solver *solver, const struct soft_instance *instance,
                         const struct placed_geometry *plane,
                         const struct proxy_prediction *prediction, uint32_t collider)
{
    const struct soft_contacts *contacts = &solver->contacts;
    const struct surface_bvh *surface_bvh = &contacts->surface_bvhs[instance->soft->index];
    dvec3 normal = mat_apply(plane->rotation, plane->geometry->plane.normal);
    double margin = soft_search_margin(instance->soft);
    for (const uint32_t *point = surface_bvh->points;
         point < surface_bvh->points + surface_bvh->point_count; point++) {
        const struct predicted_path *path = &contacts->predictions[instance->first + *point];
        dvec3 offset = vec_sub(path->position, plane->position);
        double closing = vec_dot(vec_sub(prediction->path.velocity, path->velocity), normal);
        double gap = vec_dot(offset, normal) - plane->geometry->plane.offset -
                     instance->soft->particles[*point].radius;
        if (gap <= margin + scalar_max(closing, 0) * contacts->horizon +
                       prediction->turn * vec_norm1(offset))
            pair_with_collider(solver, (struct soft_feature){1, {instance->first + *point}},
                               collider);
    }
}

/* A triangle's own test covers its edges. */
static void search_collider(struct soft_solver *solver, const struct soft_instance *instance,
                            uint32_t index)
{
    const struct collider *collider = &solver->stepper->model->colliders.items[index];
    struct rigid_proxy *proxy = rigid_proxies_add(solver, collider->body);
    if (!proxy)
        return;
    proxy->soft_mass = scalar_max(proxy->soft_mass, instance->soft->mass);
    struct proxy_prediction prediction = predict_proxy(solver, proxy, instance->soft);
    struct placed_geometry placed = collider_place(collider, proxy->position, proxy->orientation);
    if (collider->geometry->kind == GEOMETRY_PLANE) {
        search_plane(solver, instance, &placed, &prediction, index);
        return;
    }
    dvec3 low, high;
    placed_aabb(&placed, &low, &high);
    struct bounds box =
        swept_bounds(solver, low, high, proxy->velocity.linear,
                     prediction.margin + scalar_min(prediction.turn, 2) * collider->sweep);
    for (struct bvh_walk walk = bvh_walk(surface_bvh_refit(solver, instance), box);
         bvh_next(&walk);) {
        struct surface_element piece = surface_bvh_element(solver, instance, walk.item);
        if (piece.feature.count > 1 && !piece.torn)
            pair_with_collider(solver, piece.feature, index);
        for (uint32_t i = 0; i < piece.feature.count; i++)
            if ((piece.owned >> i & 1) &&
                bounds_overlap(&solver->contacts.boxes[piece.feature.corners[i]], &box))
                pair_with_collider(solver, corner_of(&piece, i), index);
    }
}

/* Lists a tree's items in a box, in an order that does not depend on the tree's shape. */
static void find_sorted(struct soft_solver *solver, const struct bvh *tree, struct bounds box)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->found.count = 0;
    for (struct bvh_walk walk = bvh_walk(tree, box); bvh_next(&walk);)
        ARRAY_APPEND(&solver->stepper->arena, contacts->found, walk.item);
    if (contacts->found.count > 1)
        qsort(contacts->found.items, contacts->found.count, sizeof(uint64_t), compare_uint64);
}

/* Planes come last, so that Gauss-Seidel satisfies the contacts with the ground best. */
static void search_rigid(struct soft_solver *solver, const struct soft_instance *instance)
{
    const struct stepper *stepper = solver->stepper;
    const struct colliders *colliders = &stepper->model->colliders;
    struct soft_contacts *contacts = &solver->contacts;
    find_sorted(solver, &stepper->contacts.broad_phase.tree,
                contacts->bodies[instance->soft->index]);
    for (uint32_t i = 0; i < colliders->plane_count; i++)
        ARRAY_APPEND(&solver->stepper->arena, contacts->found, colliders->planes[i]);
    ARRAY_EACH(const uint64_t, index, contacts->found) {
        uint32_t body = colliders->items[*index].body;
        if (stepper->state.status[body] < STATUS_DISABLED &&
            bodies_may_collide(stepper->model, instance->soft->first, body))
            search_collider(solver, instance, (uint32_t)*index);
    }
}

/* A particle inside another closed body is paired with that body's nearest element, which pushes it
 * out. */
static void search_enclosed(struct soft_solver *solver, const struct soft_instance *instance,
                            const struct soft_instance *host)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct surface_bvh *surface_bvh = &contacts->surface_bvhs[instance->soft->index];
    for (uint32_t i = 0; host->soft->enclosing_count && i < surface_bvh->point_count; i++) {
        uint32_t particle = instance->first + surface_bvh->points[i];
        dvec3 point = particle_position(solver, particle);
        if (!bounds_overlap(&contacts->boxes[particle], &contacts->bodies[host->soft->index]) ||
            !surface_bvh_encloses(solver, host, point))
            continue;
        struct soft_feature nearest = surface_bvh_element(solver, host, 0).feature;
        double min_square = INFINITY;
        for (uint32_t index = 0; index < host->soft->enclosing_count; index++) {
            struct soft_feature element = surface_bvh_element(solver, host, index).feature;
            struct soft_simplex simplex = feature_simplex(solver, &element);
            double square = vec_length_squared(
                vec_sub(simplex_point(&simplex, closest_to_point(&simplex, point)), point));
            nearest = square < min_square ? element : nearest;
            min_square = scalar_min(min_square, square);
        }
        contacts->enclosed_by[particle] = host->soft->index;
        pair_features(solver, (struct soft_feature){1, {particle}}, nearest, true);
    }
}

static void pair_corners(struct soft_solver *solver, const struct surface_element *piece,
                         const struct surface_element *other, const struct bounds *box)
{
    for (uint32_t i = 0; !other->torn && i < piece->feature.count; i++)
        if ((piece->owned >> i & 1) &&
            bounds_overlap(&solver->contacts.boxes[piece->feature.corners[i]], box))
            pair_features(solver, corner_of(piece, i), other->feature, false);
}

static void search_soft(struct soft_solver *solver, const struct soft_instance *first,
                        const struct soft_instance *second)
{
    const struct soft_contacts *contacts = &solver->contacts;
    const struct bounds *boxes[] = {contacts->surface_bvhs[first->soft->index].boxes,
                                    contacts->surface_bvhs[second->soft->index].boxes};
    const struct bvh *others = surface_bvh_refit(solver, second);
    bool is_3d = solver->stepper->model->settings.dimensions == 3;
    for (struct bvh_walk walk =
             bvh_walk(surface_bvh_refit(solver, first), contacts->bodies[second->soft->index]);
         bvh_next(&walk);) {
        struct surface_element piece = surface_bvh_element(solver, first, walk.item);
        for (struct bvh_walk inner = bvh_walk(others, boxes[0][walk.item]); bvh_next(&inner);) {
            if (first == second && (inner.item <= walk.item ||
                                    surface_bvh_is_smooth(solver, first, walk.item, inner.item)))
                continue;
            struct surface_element other = surface_bvh_element(solver, second, inner.item);
            pair_corners(solver, &piece, &other, &boxes[1][inner.item]);
            if (piece.feature.count > 1 || other.feature.count > 1)
                pair_corners(solver, &other, &piece, &boxes[0][walk.item]);
            for (uint32_t i = 0; is_3d && i < 3; i++)
                for (uint32_t j = 0; (piece.owned >> (EDGE_BIT + i) & 1) && j < 3; j++)
                    if (other.owned >> (EDGE_BIT + j) & 1)
                        pair_features(solver, edge_of(&piece, i), edge_of(&other, j), false);
        }
    }
}

static void search_soft_neighbours(struct soft_solver *solver, const struct soft_instance *instance)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct soft_body *soft = instance->soft;
    if (soft->self_collision)
        search_soft(solver, instance, instance);
    find_sorted(solver, &contacts->tree, contacts->bodies[soft->index]);
    ARRAY_EACH(const uint64_t, index, contacts->found) {
        const struct soft_instance *other = &solver->instances[*index];
        if (other <= instance ||
            !bodies_may_collide(solver->stepper->model, soft->first, other->soft->first))
            continue;
        search_enclosed(solver, instance, other);
        search_enclosed(solver, other, instance);
        search_soft(solver, instance, other);
    }
}

void soft_broad_phase_search(struct soft_solver *solver)
{
    assert(solver->contacts.possible && solver->stage >= 0);
    struct soft_contacts *contacts = &solver->contacts;
    contacts->pairs.count = contacts->proxy_predictions.count = 0;
    contacts->searched_stage = solver->stage;
    contacts->horizon = choose_horizon(solver);
    contacts->any_rolling = false;
    contacts->min_size = INFINITY;
    for (uint32_t i = 0; i < solver->instance_count; i++) {
        bound_particles(solver, i);
        contacts->min_size = scalar_min(contacts->min_size, solver->instances[i].soft->spacing);
    }
    bvh_build(&contacts->tree, contacts->bodies);
    for (int rigid = 0; rigid < 2; rigid++)
        for (uint32_t i = 0; i < solver->instance_count; i++)
            if (bounds_overlap(&contacts->bodies[i], &contacts->bodies[i]))
                (rigid ? search_rigid : search_soft_neighbours)(solver, &solver->instances[i]);
}
