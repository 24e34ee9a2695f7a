/* The broad phase of soft bodies: the rigid bodies' own tree, a tree of the soft bodies, and a tree
 * of each one's elements, whose shape is that of its rest pose. */
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* In spacings: a search looks no farther ahead along any particle's path than this. */
static const double longest_sweep = 2;

void nearby_create(struct soft_solver *solver)
{
    struct brushes *brushes = &solver->brushes;
    struct arena *arena = &solver->stepper->arena;
    brushes->hides = ARENA_NEW(arena, struct hide, solver->member_count);
    brushes->bodies = ARENA_NEW(arena, struct bounds, solver->member_count);
    brushes->boxes = ARENA_NEW(arena, struct bounds, solver->particles.count);
    brushes->prospects = ARENA_NEW(arena, struct prospect, solver->particles.count);
    brushes->burials = ARENA_NEW(arena, uint32_t, solver->particles.count);
    tree_allocate(&brushes->tree, arena, solver->member_count);
    for (uint32_t i = 0; !arena->failed && i < solver->member_count; i++)
        hide_create(solver->stepper, &brushes->hides[i], solver->members[i].soft);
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
    const struct brushes *brushes = &solver->brushes;
    double h = solver->beat.h, seconds = (solver->stage - brushes->searched_stage) * h;
    if (solver->stage == 0 || seconds > brushes->horizon - h / 2)
        return solver->stage < solver->substeps || solver->stage == 0;
    EACH_MEMBER(member, solver) {
        double leeway = soft_leeway(member->soft);
        for (uint32_t i = member->first; i < member->first + member->soft->count; i++)
            if (strays(brushes->prospects[i], seconds, particle_position(solver, i),
                       *particle_velocity(solver, i), h, leeway))
                return true;
    }
    ARRAY_EACH(const struct guest_prospect, prospect, brushes->guest_prospects) {
        const struct guest *guest = guest_of(&solver->guests, prospect->body);
        if (strays(prospect->path, seconds, guest->position, guest->velocity.linear, h,
                   prospect->leeway) ||
            vec_length(guest->velocity.angular) * brushes->horizon > prospect->turn)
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
    dvec3 shift = vec_scale(velocity, solver->brushes.horizon);
    return bounds_between(
        vec_sub(vec_add(vec_sub(low, origin), vec_min(shift, vec_zero())), vec_all(all_round)),
        vec_add(vec_add(vec_sub(high, origin), vec_max(shift, vec_zero())), vec_all(all_round)));
}

/* One that has run away would be near everything, and its tick is about to be undone. */
static void box_particles(struct soft_solver *solver, uint32_t index)
{
    struct brushes *brushes = &solver->brushes;
    const struct soft_member *member = &solver->members[index];
    const struct soft_body *soft = member->soft;
    double leeway = soft_leeway(soft), size = 0;
    bool enabled = false;
    brushes->bodies[index] = bounds_empty();
    brushes->hides[index].fitted = false;
    for (uint32_t i = 0, particle = member->first; i < soft->count; i++, particle++) {
        struct prospect now = {particle_position(solver, particle),
                               *particle_velocity(solver, particle)};
        brushes->prospects[particle] = now;
        brushes->boxes[particle] = swept(solver, now.position, now.position, now.velocity,
                                         soft->particles[i].radius + leeway);
        bounds_merge(&brushes->bodies[index], &brushes->boxes[particle]);
        brushes->burials[particle] = NO_INDEX;
        size += vec_size(now.position) + vec_size(now.velocity);
        enabled |= solver->stepper->state.status[soft->first + i] != STATUS_DISABLED;
    }
    if (!enabled || !isfinite(size))
        brushes->bodies[index] = bounds_empty();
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
static struct guest_prospect expect_guest(struct soft_solver *solver, const struct guest *guest,
                                          const struct soft_body *soft)
{
    double spin = vec_length(guest->velocity.angular), leeway = soft_leeway(soft);
    double reach = solver->stepper->model->dynamics[guest->body].gyration;
    struct guest_prospect prospect = {guest->body,
                                      {guest->position, guest->velocity.linear},
                                      leeway,
                                      1.5 * spin * solver->brushes.horizon +
                                          (reach > 0 ? scalar_min(leeway / reach, 0.2) / 2 : 0)};
    if (guest->movable)
        ARRAY_APPEND(&solver->stepper->arena, solver->brushes.guest_prospects, prospect);
    else
        prospect.leeway = 0;
    return prospect;
}

static void seek_plane(struct soft_solver *solver, const struct soft_member *member,
                       const struct placed *plane, const struct guest_prospect *prospect,
                       uint32_t collider)
{
    const struct brushes *brushes = &solver->brushes;
    const struct hide *hide = &brushes->hides[member->soft->index];
    dvec3 normal = mat_apply(plane->rotation, plane->form->plane.normal);
    double leeway = soft_leeway(member->soft);
    for (const uint32_t *point = hide->points; point < hide->points + hide->point_count; point++) {
        const struct prospect *path = &brushes->prospects[member->first + *point];
        dvec3 offset = vec_sub(path->position, plane->position);
        double closing = vec_dot(vec_sub(prospect->path.velocity, path->velocity), normal);
        double gap = vec_dot(offset, normal) - plane->form->plane.offset -
                     member->soft->particles[*point].radius;
        if (gap <=
            leeway + scalar_max(closing, 0) * brushes->horizon + prospect->turn * vec_size(offset))
            pair_with_collider(solver, (struct feature){1, {member->first + *point}}, collider);
    }
}

/* A triangle's own test covers its edges. */
static void seek_collider(struct soft_solver *solver, const struct soft_member *member,
                          uint32_t index)
{
    const struct collider *collider = &solver->stepper->model->colliders.items[index];
    struct guest *guest = guests_admit(solver, collider->body);
    if (!guest)
        return;
    guest->soft_mass = scalar_max(guest->soft_mass, member->soft->mass);
    struct guest_prospect prospect = expect_guest(solver, guest, member->soft);
    struct placed placed = collider_place(collider, guest->position, guest->orientation);
    if (collider->form->kind == FORM_PLANE) {
        seek_plane(solver, member, &placed, &prospect, index);
        return;
    }
    dvec3 low, high;
    placed_extent(&placed, &low, &high);
    struct bounds box = swept(solver, low, high, guest->velocity.linear,
                              prospect.leeway + scalar_min(prospect.turn, 2) * collider->sweep);
    for (struct tree_walk walk = tree_walk(hide_tree(solver, member), box); tree_next(&walk);) {
        struct piece piece = hide_piece(solver, member, walk.item);
        if (piece.whole.count > 1)
            pair_with_collider(solver, piece.whole, index);
        for (uint32_t i = 0; i < piece.whole.count; i++)
            if ((piece.owned >> i & 1) &&
                bounds_overlap(&solver->brushes.boxes[piece.whole.corners[i]], &box))
                pair_with_collider(solver, corner_of(&piece, i), index);
    }
}

/* Lists a tree's items in a box, in an order that does not depend on the tree's shape. */
static void find_sorted(struct soft_solver *solver, const struct tree *tree, struct bounds box)
{
    struct brushes *brushes = &solver->brushes;
    brushes->found.count = 0;
    for (struct tree_walk walk = tree_walk(tree, box); tree_next(&walk);)
        ARRAY_APPEND(&solver->stepper->arena, brushes->found, walk.item);
    if (brushes->found.count > 1)
        qsort(brushes->found.items, brushes->found.count, sizeof(uint64_t), compare_keys);
}

/* Planes come last, so that the ground has the last word. */
static void seek_rigid(struct soft_solver *solver, const struct soft_member *member)
{
    const struct stepper *stepper = solver->stepper;
    const struct colliders *colliders = &stepper->model->colliders;
    struct brushes *brushes = &solver->brushes;
    find_sorted(solver, &stepper->contacts.broad.tree, brushes->bodies[member->soft->index]);
    for (uint32_t i = 0; i < colliders->plane_count; i++)
        ARRAY_APPEND(&solver->stepper->arena, brushes->found, colliders->planes[i]);
    ARRAY_EACH(const uint64_t, index, brushes->found) {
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
    struct brushes *brushes = &solver->brushes;
    const struct hide *hide = &brushes->hides[member->soft->index];
    for (uint32_t i = 0; host->soft->enclosing_count && i < hide->point_count; i++) {
        uint32_t particle = member->first + hide->points[i];
        dvec3 point = particle_position(solver, particle);
        if (!bounds_overlap(&brushes->boxes[particle], &brushes->bodies[host->soft->index]) ||
            !hide_encloses(solver, host, point))
            continue;
        struct feature nearest = hide_piece(solver, host, 0).whole;
        double least = INFINITY;
        for (uint32_t index = 0; index < host->soft->enclosing_count; index++) {
            struct feature element = hide_piece(solver, host, index).whole;
            struct simplex simplex = feature_simplex(solver, &element);
            double square = vec_length_squared(
                vec_sub(simplex_point(&simplex, nearest_to_point(&simplex, point)), point));
            nearest = square < least ? element : nearest;
            least = scalar_min(least, square);
        }
        brushes->burials[particle] = host->soft->index;
        pair_features(solver, (struct feature){1, {particle}}, nearest, true);
    }
}

static void pair_corners(struct soft_solver *solver, const struct piece *piece,
                         const struct piece *other, const struct bounds *box)
{
    for (uint32_t i = 0; i < piece->whole.count; i++)
        if ((piece->owned >> i & 1) &&
            bounds_overlap(&solver->brushes.boxes[piece->whole.corners[i]], box))
            pair_features(solver, corner_of(piece, i), other->whole, false);
}

static void seek_soft(struct soft_solver *solver, const struct soft_member *first,
                      const struct soft_member *second)
{
    const struct brushes *brushes = &solver->brushes;
    const struct bounds *boxes[] = {brushes->hides[first->soft->index].boxes,
                                    brushes->hides[second->soft->index].boxes};
    const struct tree *others = hide_tree(solver, second);
    bool spatial = solver->stepper->model->settings.dimensions == 3;
    for (struct tree_walk walk =
             tree_walk(hide_tree(solver, first), brushes->bodies[second->soft->index]);
         tree_next(&walk);) {
        struct piece piece = hide_piece(solver, first, walk.item);
        for (struct tree_walk inner = tree_walk(others, boxes[0][walk.item]); tree_next(&inner);) {
            if (first == second && inner.item <= walk.item)
                continue;
            struct piece other = hide_piece(solver, second, inner.item);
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
    struct brushes *brushes = &solver->brushes;
    const struct soft_body *soft = member->soft;
    if (soft->self_collision)
        seek_soft(solver, member, member);
    find_sorted(solver, &brushes->tree, brushes->bodies[soft->index]);
    ARRAY_EACH(const uint64_t, index, brushes->found) {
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
    struct brushes *brushes = &solver->brushes;
    brushes->pairs.count = brushes->guest_prospects.count = 0;
    brushes->searched_stage = solver->stage;
    brushes->horizon = find_horizon(solver);
    for (uint32_t i = 0; i < solver->member_count; i++)
        box_particles(solver, i);
    tree_build(&brushes->tree, brushes->bodies);
    for (int rigid = 0; rigid < 2; rigid++)
        for (uint32_t i = 0; i < solver->member_count; i++)
            if (bounds_overlap(&brushes->bodies[i], &brushes->bodies[i]))
                (rigid ? seek_rigid : seek_soft_neighbours)(solver, &solver->members[i]);
}
