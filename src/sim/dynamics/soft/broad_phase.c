/* The broad phase of soft bodies: the rigid bodies' own tree, a tree of the soft bodies, and a tree
 * of each one's elements, whose shape is that of its rest pose. */
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* In spacings: a search looks no farther ahead along any particle's path than this. */
static const double longest_sweep = 2;

void nearby_create(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    struct arena *arena = &solver->stepper->arena;
    contacts->surface_bvhs = ARENA_NEW(arena, struct surface_bvh, solver->member_count);
    contacts->bodies = ARENA_NEW(arena, struct bounds, solver->member_count);
    contacts->boxes = ARENA_NEW(arena, struct bounds, solver->particles.count);
    contacts->prospects = ARENA_NEW(arena, struct prospect, solver->particles.count);
    contacts->burials = ARENA_NEW(arena, uint32_t, solver->particles.count);
    bvh_allocate(&contacts->tree, arena, solver->member_count);
    for (uint32_t i = 0; !arena->failed && i < solver->member_count; i++)
        surface_bvh_create(solver->stepper, &contacts->surface_bvhs[i], solver->members[i].soft);
}

static bool strays(struct prospect prospect, double seconds, dvec3 position, dvec3 velocity,
                   double h, double leeway)
{
    dvec3 off = vec_sub(vec_add_scaled(position, velocity, h),
                        vec_add_scaled(prospect.position, prospect.velocity, seconds + h));
    return vec_length_squared(off) > leeway * leeway;
}

bool nearby_is_stale(const struct soft_solver *solver)
{
    const struct soft_contacts *contacts = &solver->contacts;
    double h = solver->beat.h, seconds = (solver->stage - contacts->searched_stage) * h;
    if (solver->stage == 0 || seconds > contacts->horizon - h / 2)
        return solver->stage < solver->substeps || solver->stage == 0;
    EACH_MEMBER(member, solver) {
        double leeway = soft_leeway(member->soft);
        for (uint32_t i = member->first; i < member->first + member->soft->count; i++)
            if (strays(contacts->prospects[i], seconds, particle_position(solver, i),
                       *particle_velocity(solver, i), h, leeway))
                return true;
    }
    ARRAY_EACH(const struct rigid_proxy_prospect, prospect, contacts->rigid_proxy_prospects) {
        const struct rigid_proxy *proxy = rigid_proxy_of(&solver->proxies, prospect->body);
        if (strays(prospect->path, seconds, proxy->position, proxy->velocity.linear, h,
                   prospect->leeway) ||
            vec_length(proxy->velocity.angular) * contacts->horizon > prospect->turn)
            return true;
    }
    return false;
}

static double find_horizon(const struct soft_solver *solver)
{
    double fastest = 0; /* in spacings a second, squared */
    EACH_MEMBER(member, solver) {
        double most = 0;
        for (uint32_t i = member->first; i < member->first + member->soft->count; i++)
            most = scalar_max(most, vec_length_squared(*particle_velocity(solver, i)));
        fastest = scalar_max(fastest, most / scalar_square(member->soft->spacing));
    }
    double h = solver->beat.h, left = (solver->substeps - solver->stage) * h;
    return scalar_max(h, fastest > 0 ? scalar_min(left, longest_sweep / sqrt(fastest)) : left);
}

static struct bounds swept(const struct soft_solver *solver, dvec3 low, dvec3 high, dvec3 velocity,
                           double all_round)
{
    dvec3 origin = solver->stepper->model->colliders.origin;
    dvec3 shift = vec_scale(velocity, solver->contacts.horizon);
    return bounds_between(
        vec_sub(vec_add(vec_sub(low, origin), vec_min(shift, vec_zero())), vec_all(all_round)),
        vec_add(vec_add(vec_sub(high, origin), vec_max(shift, vec_zero())), vec_all(all_round)));
}

/* One that has run away would be near everything, and its tick is about to be undone. */
static void box_particles(struct soft_solver *solver, uint32_t index)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct soft_member *member = &solver->members[index];
    const struct soft_body *soft = member->soft;
    double leeway = soft_leeway(soft), size = 0;
    bool enabled = false;
    contacts->bodies[index] = bounds_empty();
    contacts->surface_bvhs[index].fitted = false;
    for (uint32_t i = 0, particle = member->first; i < soft->count; i++, particle++) {
        struct prospect now = {particle_position(solver, particle),
                               *particle_velocity(solver, particle)};
        contacts->prospects[particle] = now;
        contacts->boxes[particle] = swept(solver, now.position, now.position, now.velocity,
                                          soft->particles[i].radius + leeway);
        bounds_merge(&contacts->bodies[index], &contacts->boxes[particle]);
        contacts->burials[particle] = NO_INDEX;
        size += vec_norm1(now.position) + vec_norm1(now.velocity);
        enabled |= solver->stepper->state.status[soft->first + i] != STATUS_DISABLED;
    }
    if (!enabled || !isfinite(size))
        contacts->bodies[index] = bounds_empty();
}

static struct feature corner_of(const struct piece *piece, uint32_t i)
{
    return (struct feature){1, {piece->whole.corners[i]}};
}

static struct feature edge_of(const struct piece *piece, uint32_t i)
{
    return (struct feature){
        2, {piece->whole.corners[i], piece->whole.corners[(i + 1) % piece->whole.count]}};
}

/* The course that a guest keeps until the horizon, or else the search is stale. */
static struct rigid_proxy_prospect expect_proxy(struct soft_solver *solver,
                                                const struct rigid_proxy *proxy,
                                                const struct soft_body *soft)
{
    double spin = vec_length(proxy->velocity.angular), leeway = soft_leeway(soft);
    double reach = solver->stepper->model->dynamics[proxy->body].gyration;
    struct rigid_proxy_prospect prospect = {
        proxy->body,
        {proxy->position, proxy->velocity.linear},
        leeway,
        1.5 * spin * solver->contacts.horizon +
            (reach > 0 ? scalar_min(leeway / reach, 0.2) / 2 : 0)};
    if (proxy->movable)
        ARRAY_APPEND(&solver->stepper->arena, solver->contacts.rigid_proxy_prospects, prospect);
    else
        prospect.leeway = 0;
    return prospect;
}

static void seek_plane(struct soft_solver *solver, const struct soft_member *member,
                       const struct placed *plane, const struct rigid_proxy_prospect *prospect,
                       uint32_t collider)
{
    const struct soft_contacts *contacts = &solver->contacts;
    const struct surface_bvh *surface_bvh = &contacts->surface_bvhs[member->soft->index];
    dvec3 normal = mat_apply(plane->rotation, plane->geometry->plane.normal);
    double leeway = soft_leeway(member->soft);
    for (const uint32_t *point = surface_bvh->points;
         point < surface_bvh->points + surface_bvh->point_count; point++) {
        const struct prospect *path = &contacts->prospects[member->first + *point];
        dvec3 offset = vec_sub(path->position, plane->position);
        double closing = vec_dot(vec_sub(prospect->path.velocity, path->velocity), normal);
        double gap = vec_dot(offset, normal) - plane->geometry->plane.offset -
                     member->soft->particles[*point].radius;
        if (gap <= leeway + scalar_max(closing, 0) * contacts->horizon +
                       prospect->turn * vec_norm1(offset))
            pair_with_collider(solver, (struct feature){1, {member->first + *point}}, collider);
    }
}

/* A triangle's own test covers its edges. */
static void seek_collider(struct soft_solver *solver, const struct soft_member *member,
                          uint32_t index)
{
    const struct collider *collider = &solver->stepper->model->colliders.items[index];
    struct rigid_proxy *proxy = rigid_proxies_admit(solver, collider->body);
    if (!proxy)
        return;
    proxy->soft_mass = scalar_max(proxy->soft_mass, member->soft->mass);
    struct rigid_proxy_prospect prospect = expect_proxy(solver, proxy, member->soft);
    struct placed placed = collider_place(collider, proxy->position, proxy->orientation);
    if (collider->geometry->kind == GEOMETRY_PLANE) {
        seek_plane(solver, member, &placed, &prospect, index);
        return;
    }
    dvec3 low, high;
    placed_extent(&placed, &low, &high);
    struct bounds box = swept(solver, low, high, proxy->velocity.linear,
                              prospect.leeway + scalar_min(prospect.turn, 2) * collider->sweep);
    for (struct bvh_walk walk = bvh_walk(surface_bvh_bvh(solver, member), box); bvh_next(&walk);) {
        struct piece piece = surface_bvh_piece(solver, member, walk.item);
        if (piece.whole.count > 1)
            pair_with_collider(solver, piece.whole, index);
        for (uint32_t i = 0; i < piece.whole.count; i++)
            if ((piece.owned >> i & 1) &&
                bounds_overlap(&solver->contacts.boxes[piece.whole.corners[i]], &box))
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

/* Planes come last, so that the ground has the last word. */
static void seek_rigid(struct soft_solver *solver, const struct soft_member *member)
{
    const struct stepper *stepper = solver->stepper;
    const struct colliders *colliders = &stepper->model->colliders;
    struct soft_contacts *contacts = &solver->contacts;
    find_sorted(solver, &stepper->contacts.broad_phase.tree, contacts->bodies[member->soft->index]);
    for (uint32_t i = 0; i < colliders->plane_count; i++)
        ARRAY_APPEND(&solver->stepper->arena, contacts->found, colliders->planes[i]);
    ARRAY_EACH(const uint64_t, index, contacts->found) {
        uint32_t body = colliders->items[*index].body;
        if (stepper->state.status[body] != STATUS_DISABLED &&
            bodies_may_collide(stepper->model, member->soft->first, body))
            seek_collider(solver, member, (uint32_t)*index);
    }
}

/* A particle that has got inside a closed body is led out through the nearest element. */
static void seek_buried(struct soft_solver *solver, const struct soft_member *member,
                        const struct soft_member *host)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct surface_bvh *surface_bvh = &contacts->surface_bvhs[member->soft->index];
    for (uint32_t i = 0; host->soft->enclosing_count && i < surface_bvh->point_count; i++) {
        uint32_t particle = member->first + surface_bvh->points[i];
        dvec3 point = particle_position(solver, particle);
        if (!bounds_overlap(&contacts->boxes[particle], &contacts->bodies[host->soft->index]) ||
            !surface_bvh_encloses(solver, host, point))
            continue;
        struct feature nearest = surface_bvh_piece(solver, host, 0).whole;
        double least = INFINITY;
        for (uint32_t index = 0; index < host->soft->enclosing_count; index++) {
            struct feature element = surface_bvh_piece(solver, host, index).whole;
            struct simplex simplex = feature_simplex(solver, &element);
            double square = vec_length_squared(
                vec_sub(simplex_point(&simplex, nearest_to_point(&simplex, point)), point));
            nearest = square < least ? element : nearest;
            least = scalar_min(least, square);
        }
        contacts->burials[particle] = host->soft->index;
        pair_features(solver, (struct feature){1, {particle}}, nearest, true);
    }
}

static void pair_corners(struct soft_solver *solver, const struct piece *piece,
                         const struct piece *other, const struct bounds *box)
{
    for (uint32_t i = 0; i < piece->whole.count; i++)
        if ((piece->owned >> i & 1) &&
            bounds_overlap(&solver->contacts.boxes[piece->whole.corners[i]], box))
            pair_features(solver, corner_of(piece, i), other->whole, false);
}

static void seek_soft(struct soft_solver *solver, const struct soft_member *first,
                      const struct soft_member *second)
{
    const struct soft_contacts *contacts = &solver->contacts;
    const struct bounds *boxes[] = {contacts->surface_bvhs[first->soft->index].boxes,
                                    contacts->surface_bvhs[second->soft->index].boxes};
    const struct bvh *others = surface_bvh_bvh(solver, second);
    bool spatial = solver->stepper->model->settings.dimensions == 3;
    for (struct bvh_walk walk =
             bvh_walk(surface_bvh_bvh(solver, first), contacts->bodies[second->soft->index]);
         bvh_next(&walk);) {
        struct piece piece = surface_bvh_piece(solver, first, walk.item);
        for (struct bvh_walk inner = bvh_walk(others, boxes[0][walk.item]); bvh_next(&inner);) {
            if (first == second && inner.item <= walk.item)
                continue;
            struct piece other = surface_bvh_piece(solver, second, inner.item);
            pair_corners(solver, &piece, &other, &boxes[1][inner.item]);
            if (piece.whole.count > 1 || other.whole.count > 1)
                pair_corners(solver, &other, &piece, &boxes[0][walk.item]);
            for (uint32_t i = 0; spatial && i < 3; i++)
                for (uint32_t j = 0; (piece.owned >> (EDGE_BIT + i) & 1) && j < 3; j++)
                    if (other.owned >> (EDGE_BIT + j) & 1)
                        pair_features(solver, edge_of(&piece, i), edge_of(&other, j), false);
        }
    }
}

static void seek_soft_neighbours(struct soft_solver *solver, const struct soft_member *member)
{
    struct soft_contacts *contacts = &solver->contacts;
    const struct soft_body *soft = member->soft;
    if (soft->self_collision)
        seek_soft(solver, member, member);
    find_sorted(solver, &contacts->tree, contacts->bodies[soft->index]);
    ARRAY_EACH(const uint64_t, index, contacts->found) {
        const struct soft_member *other = &solver->members[*index];
        if (other <= member ||
            !bodies_may_collide(solver->stepper->model, soft->first, other->soft->first))
            continue;
        seek_buried(solver, member, other);
        seek_buried(solver, other, member);
        seek_soft(solver, member, other);
    }
}

void nearby_search(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->pairs.count = contacts->rigid_proxy_prospects.count = 0;
    contacts->searched_stage = solver->stage;
    contacts->horizon = find_horizon(solver);
    for (uint32_t i = 0; i < solver->member_count; i++)
        box_particles(solver, i);
    bvh_build(&contacts->tree, contacts->bodies);
    for (int rigid = 0; rigid < 2; rigid++)
        for (uint32_t i = 0; i < solver->member_count; i++)
            if (bounds_overlap(&contacts->bodies[i], &contacts->bodies[i]))
                (rigid ? seek_rigid : seek_soft_neighbours)(solver, &solver->members[i]);
}
