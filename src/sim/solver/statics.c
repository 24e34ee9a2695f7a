#include "sim/solver/statics.h"

#include "sim/solver/direct.h"
#include "sim/solver/solve.h"

/* A smaller island is factorised, which shares a load evenly among all its redundant contacts. */
enum { MIN_STACK_BODIES = 256, BODIES_PER_BLOCK = 4 };

/* The least cosine between a contact's normal and the load that it bears. */
static const double min_bearing = 1e-6;

/* One thread's system, which holds a single body. */
struct body_solver {
    struct arena arena;
    struct system system;
    bool failed;
};

/* An end of a contact is twice its index, plus its side. */
struct takedown {
    struct solver_island *island;
    double slack;                   /* m: the widest gap that bears a load */
    uint8_t *upper;                 /* by contact: the side that rests on the other */
    uint32_t *first_end, *next_end; /* by body and by end: lists of the contacts that may bear */
    uint32_t *burdens;              /* by body: those of its burdens that are not yet known */
    uint32_t *order;                /* the bodies, layer by layer from the top */
    size_t layer;                   /* where the present one starts in `order` */
    struct body_solver *solvers;    /* by thread */
};

bool statics_applies(const struct solver_island *island)
{
    return island->body_count >= MIN_STACK_BODIES && !island->joints.count && !island->driven &&
           !island->whole_kick;
}

static bool is_closed(const struct takedown *takedown, const struct contact *contact, double gap)
{
    return gap - contact->overlap_gap <= takedown->slack;
}

static bool rests_on(const struct solver_island *island, const struct island_contact *edge,
                     int side)
{
    if (island_is_anchor(island, edge->node[side]))
        return false;
    dvec3 load = island->bodies.items[edge->node[side]].kick.linear;
    const struct contact_manifold *manifolds = island_manifolds(island, edge->contact);
    for (int i = 0; i < edge->contact->manifold_count; i++)
        if (vec_dot(manifolds[i].normal, load) * (side ? 1 : -1) > min_bearing * vec_length(load))
            return true;
    return false;
}

static void list_bearing_contacts(const struct takedown *takedown)
{
    const struct solver_island *island = takedown->island;
    for (uint32_t node = 0; node < island->bodies.count; node++)
        takedown->first_end[node] = NO_INDEX;
    for (uint32_t i = 0; i < island->contacts.count; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        if (!edge->contact->live || !is_closed(takedown, edge->contact, edge->contact->min_gap))
            continue;
        uint8_t upper = takedown->upper[i] = !rests_on(island, edge, 0);
        if (!rests_on(island, edge, upper))
            continue;
        takedown->burdens[edge->node[!upper]]++;
        for (uint32_t side = 0; side < 2; side++) {
            takedown->next_end[2 * i + side] = takedown->first_end[edge->node[side]];
            takedown->first_end[edge->node[side]] = 2 * i + side;
        }
    }
}

static bool is_upper(const struct takedown *takedown, uint32_t end)
{
    return takedown->upper[end / 2] == end % 2;
}

/* The force of a contact on the body at this end, about its centre. */
static struct spatial force_on(const struct solver_island *island, uint32_t end)
{
    const struct island_contact *edge = &island->contacts.items[end / 2];
    const struct contact_manifold *manifolds = island_manifolds(island, edge->contact);
    dvec3 offset = end % 2 ? island_apart(island, edge->node) : vec_zero();
    struct spatial sum = {0};
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + edge->contact->manifold_count; manifold++) {
        sum.angular = vec_add(sum.angular, manifold->rolling);
        for (const struct contact_point *point = manifold->points;
             point < manifold->points + manifold->count; point++) {
            dvec3 force = vec_add_scaled(point->friction, manifold->normal, point->normal_force);
            sum.linear = vec_add(sum.linear, force);
            sum.angular = vec_add(sum.angular, vec_cross(vec_add(point->arm, offset), force));
        }
    }
    return spatial_scale(sum, end % 2 ? -1 : 1);
}

/* What its load and its burdens would give it in the stage, by the world's clock. */
static struct spatial unsupported_velocity(const struct takedown *takedown, uint32_t node)
{
    const struct solver_island *island = takedown->island;
    const struct island_body *body = &island->bodies.items[node];
    struct spatial burden = {0};
    for (uint32_t end = takedown->first_end[node]; end != NO_INDEX; end = takedown->next_end[end])
        if (!is_upper(takedown, end))
            burden =
                spatial_add_scaled(burden, force_on(island, end), island_stage_seconds(island));
    return spatial_add_scaled(island_velocity(island, node),
                              body_response(body->dynamics, body->orientation, burden),
                              body->dynamics->time_scale);
}

/* The body below stands still, as an anchor does. */
static void add_support(const struct takedown *takedown, struct system *system, uint32_t end,
                        bool with_friction)
{
    const struct solver_island *island = takedown->island;
    const struct island_contact *edge = &island->contacts.items[end / 2];
    struct body_ref ends[] = {{NO_INDEX}, {NO_INDEX}};
    ends[end % 2] = (struct body_ref){0, system->bodies.items->velocity};
    system_set_pair(system, ends[0], ends[1], island_apart(island, edge->node));
    struct contact contact = *edge->contact;
    if (!with_friction)
        contact.friction = contact.static_friction = contact.rolling_friction = 0;
    struct contact_manifold *manifolds = island_manifolds(island, &contact);
    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact.manifold_count; manifold++) {
        struct point_terms points[MAX_POINTS];
        for (int i = 0; i < manifold->count; i++)
            points[i] = (struct point_terms){is_closed(takedown, &contact, manifold->points[i].gap),
                                             manifold->normal, manifold->points[i].arm};
        contact_add_rows(system, &contact, manifold, points,
                         &(struct row_terms){island_stage_seconds(island)});
    }
}

static bool support_body(const struct takedown *takedown, struct system *system, uint32_t node,
                         bool with_friction)
{
    const struct solver_island *island = takedown->island;
    const struct island_body *body = &island->bodies.items[node];
    struct spatial velocity = unsupported_velocity(takedown, node);
    system_clear(system);
    system_add_body(system, node, body->dynamics, body->position, body->orientation, velocity);
    if (system->arena->failed)
        return false;
    for (uint32_t end = takedown->first_end[node]; end != NO_INDEX; end = takedown->next_end[end])
        if (is_upper(takedown, end))
            add_support(takedown, system, end, with_friction);
    system->work = 0;
    system->budget = tick_budget_per_item;
    double rounding = rest_rounding * body_speed(body->dynamics, velocity);
    system_solve(system, rounding / 16);
    if (system->arena->failed)
        return false;
    system_apply_impulses(system);
    if (!(body_speed(body->dynamics, solver_body_velocity(system->bodies.items)) <= rounding))
        return false;
    system_store_forces(system, island_stage_seconds(island));
    return true;
}

/* Friction that a body does not need would only push on those below it. */
static void support_bodies(void *context, struct work_range span)
{
    const struct takedown *takedown = context;
    struct body_solver *solver = &takedown->solvers[span.thread];
    for (size_t i = span.first; i < span.end && !solver->failed; i++) {
        uint32_t node = takedown->order[takedown->layer + i];
        solver->failed = !support_body(takedown, &solver->system, node, false) &&
                         !support_body(takedown, &solver->system, node, true);
    }
}

/* Appends the bodies whose last unknown burden was this one. Returns the new count. */
static size_t release_supports(const struct takedown *takedown, uint32_t node, size_t count)
{
    const struct solver_island *island = takedown->island;
    for (uint32_t end = takedown->first_end[node]; end != NO_INDEX; end = takedown->next_end[end]) {
        uint32_t below = island->contacts.items[end / 2].node[!(end % 2)];
        if (is_upper(takedown, end) && --takedown->burdens[below] == 0 &&
            !island_is_anchor(island, below))
            takedown->order[count++] = below;
    }
    return count;
}

/* Kahn's topological sort. The bodies of one layer share no contact that bears a load. */
static bool take_down(struct takedown *takedown)
{
    const struct solver_island *island = takedown->island;
    size_t count = 0;
    for (uint32_t node = 0; node < island->body_count; node++)
        if (takedown->burdens[node] == 0)
            takedown->order[count++] = node;
    while (takedown->layer < count) {
        size_t end = count;
        parallel_blocks(island->machine.threads, end - takedown->layer, BODIES_PER_BLOCK,
                        support_bodies, takedown);
        for (int i = 0; i < island->machine.threads; i++)
            if (takedown->solvers[i].failed)
                return false;
        while (takedown->layer < end)
            count = release_supports(takedown, takedown->order[takedown->layer++], count);
    }
    return count == island->body_count;
}

bool statics_find_forces(struct solver_island *island)
{
    struct arena scratch = {0};
    size_t nodes = island->bodies.count, contacts = island->contacts.count;
    struct takedown takedown = {island, direct_speed_scales(island).tolerance * island->h};
    takedown.upper = ARENA_NEW(&scratch, uint8_t, contacts);
    takedown.first_end = ARENA_NEW(&scratch, uint32_t, nodes);
    takedown.next_end = ARENA_NEW(&scratch, uint32_t, 2 * contacts);
    takedown.burdens = ARENA_NEW(&scratch, uint32_t, nodes);
    takedown.order = ARENA_NEW(&scratch, uint32_t, nodes);
    takedown.solvers = ARENA_NEW(&scratch, struct body_solver, (size_t)island->machine.threads);
    bool holds = false;
    if (!scratch.failed) {
        for (int i = 0; i < island->machine.threads; i++) {
            struct system *system = &takedown.solvers[i].system;
            system->arena = system->matrix.arena = &takedown.solvers[i].arena;
            system->matrix.avx2 = island->machine.avx2;
        }
        island_clear_forces(island);
        list_bearing_contacts(&takedown);
        holds = take_down(&takedown);
        for (int i = 0; i < island->machine.threads; i++) {
            scratch.failed |= takedown.solvers[i].arena.failed;
            arena_free(&takedown.solvers[i].arena);
        }
    }
    island->arena.failed |= scratch.failed;
    arena_free(&scratch);
    return holds;
}
