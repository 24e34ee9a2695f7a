/* Looking past edges.
 *
 * A row stops a point from crossing a plane, and the true shape may end short of it. The side of a
 * flush tile is met as squarely as a wall, but going on would not sink into it. So before a contact
 * is closed, the shapes are tried a little farther along their way. */
#include "sim/solver/ballistic.h"
#include "sim/solver/substep/substep.h"

/* The relative motion that would take the first point to arrive to this depth: zero if none arrives
 * in this step or the next, or if it comes at so slight an angle that stopping it is no harm. */
static dvec3 probe_of(const struct solver_island *island, const struct island_contact *edge,
                      const struct contact_manifold *manifold, double depth)
{
    struct spatial a = island_step_velocity(island, edge->node[0]),
                   b = island_step_velocity(island, edge->node[1]);
    dvec3 apart = island_apart(island, edge->node), probe = vec_zero();
    double soonest = 2 * island->h;
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        dvec3 velocity = relative_velocity(a, b, point->arm, apart);
        double closing = -vec_dot(velocity, manifold->normal), gap = scalar_max(point->gap, 0);
        if (closing * island->h > depth / 32 && gap < closing * soonest &&
            vec_length(velocity) * depth < closing * edge->contact->size) {
            soonest = gap / closing;
            probe = vec_scale(velocity, (gap + depth) / closing);
        }
    }
    return probe;
}

/* Each look gives the patch of a place farther on. False if there is no need for another. */
static bool look_farther(const struct solver_island *island, const struct island_contact *edge)
{
    struct contact *contact = edge->contact;
    struct contact_manifold *manifold = island_manifolds(island, contact);
    double depth =
        overlap_target * impact_allowance * island_accuracy(island) * width_of(contact->size);
    dvec3 probe = probe_of(island, edge, manifold, depth);
    if (vec_is_zero(probe))
        return false;
    struct relative_pose later = island_pose(island, edge->node);
    later.apart = vec_add(later.apart, probe);
    struct contact_manifold found[MAX_MANIFOLDS];
    bool passing = contact->passing;
    int count = contact_collide(contact, island->model, &later, contact_margin(contact), &passing,
                                found, 0);
    if (manifolds_least_gap(found, count) < contact->penetration - 0.75 * depth)
        return false;

    contact->manifold_count = (uint8_t)count;
    contact->impacted = true; /* its patches are no longer those of the start */
    if (count == 0)
        return false;
    *manifold = found[0];
    manifolds_move(manifold, 1, later.apart, (struct spatial){vec_negate(probe)},
                   (struct spatial){0});
    /* A step as high as soft rows sink is ridden over, and not climbed with a jolt. */
    for (int i = 0; i < manifold->count; i++)
        manifold->points[i].gap = scalar_max(manifold->points[i].gap, 0);
    return true;
}

/* The search for impacts has found no more for it in this step, so a row could only stop a near
 * miss, and with no bounce. */
static bool is_left_to_impacts(const struct solver_island *island,
                               const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    if (contact->restitution == 0 || contact->spent || system_is_over_budget(&island->system))
        return false;
    struct spatial a = island_step_velocity(island, edge->node[0]),
                   b = island_step_velocity(island, edge->node[1]);
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        double least = ballistic_min_impact_speed(island, contact, edge->node, manifold->normal);
        for (int i = 0; i < manifold->count; i++) {
            double opening =
                vec_dot(manifold->normal, relative_velocity(a, b, manifold->points[i].arm,
                                                            island_apart(island, edge->node)));
            if (fabs(opening) <= 2 * least && manifold->points[i].gap <= 2 * least * island->h)
                return false;
        }
    }
    return true;
}

/* A plane has no edge, and a mesh's push only along normals of the whole surface. */
static void look_past_edges(void *context, struct work_range span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        const struct contact *contact = edge->contact;
        if (!contact->live || !contact->manifold_count ||
            (contact->min_gap <= 0 && contact_load(island->store, contact) > 0))
            continue;
        if (is_left_to_impacts(island, edge))
            edge->contact->live = false;
        else if (!contact->impacted && !contact->initial_overlap &&
                 geometry_is_convex(island->model->colliders.items[contact->collider[1]].geometry))
            for (int look = 0; look < MAX_EDGE_LOOKS && look_farther(island, edge); look++)
                continue;
    }
}

void substep_look_past_edges(struct solver_island *island)
{
    parallel_parts(island->machine.threads, island->contacts.count, look_past_edges, island);
}
