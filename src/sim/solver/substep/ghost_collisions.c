/* Avoiding ghost collisions.
 *
 * A row stops a point from crossing a plane, which extends beyond the true shape. So the side of a
 * flush tile looks like a wall, although a body that slid on would not overlap it. Before a contact
 * closes, its shapes are therefore tested a little farther along their motion. */
#include <assert.h>

#include "sim/solver/ballistic.h"
#include "sim/solver/substep/substep.h"

/* The relative displacement that takes the first point to arrive to `depth`. It is zero if none
 * arrives before `soonest`, which it updates, or if the angle is so shallow that stopping it does
 * no harm. */
static dvec3 probe_of(const struct solver_island *island, const struct island_contact *edge,
                      const struct contact_manifold *manifold, double depth, double *soonest)
{
    struct spatial a = island_step_velocity(island, edge->node[0]),
                   b = island_step_velocity(island, edge->node[1]);
    dvec3 apart = island_apart(island, edge->node), probe = vec_zero();
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        dvec3 velocity = relative_velocity(a, b, point->arm, apart);
        double closing = -vec_dot(velocity, manifold->normal), gap = scalar_max(point->gap, 0);
        if (closing * island->h > depth / 32 && gap < closing * *soonest &&
            vec_length(velocity) * depth < closing * edge->contact->size) {
            *soonest = gap / closing;
            probe = vec_scale(velocity, (gap + depth) / closing);
        }
    }
    return probe;
}

/* If the probe finds no real overlap, takes the manifolds from the probed pose. False if no further
 * probe is needed. */
static bool probe_once(const struct solver_island *island, const struct island_contact *edge)
{
    struct contact *contact = edge->contact;
    struct contact_manifold *manifolds = island_manifolds(island, contact);
    double depth =
        overlap_target * impact_allowance * island_accuracy(island) * accuracy_width(contact->size);
    double soonest = 2 * island->h;
    dvec3 probe = vec_zero();
    for (int i = 0; i < contact->manifold_count; i++) {
        dvec3 sooner = probe_of(island, edge, &manifolds[i], depth, &soonest);
        probe = vec_is_zero(sooner) ? probe : sooner;
    }
    if (vec_is_zero(probe))
        return false;
    struct relative_pose later = island_pose(island, edge->node);
    later.apart = vec_add(later.apart, probe);
    struct contact_manifold found[MAX_MANIFOLDS];
    found[0] = (struct contact_manifold){manifolds->normal};
    bool passing = contact->passing;
    int count = contact_collide(contact, island->model, &later, contact_margin(contact), &passing,
                                found, 1);
    if (manifolds_min_gap(found, count) < contact->overlap_gap - 0.75 * depth)
        return false;

    contact->manifold_count = (uint8_t)count;
    contact->impacted = true; /* its manifolds are no longer those of the start */
    if (count == 0)
        return false;
    memcpy(manifolds, found, (size_t)count * sizeof *found);
    manifolds_move(manifolds, count, later.apart, (struct spatial){vec_negate(probe)},
                   (struct spatial){0});
    /* A ledge no higher than the soft rows' overlap is ridden over without a jolt. */
    for (struct contact_manifold *manifold = manifolds; manifold < manifolds + count; manifold++)
        for (int i = 0; i < manifold->count; i++)
            manifold->points[i].gap = scalar_max(manifold->points[i].gap, 0);
    return true;
}

/* The search for impacts found no more for this contact in the step, so a row could only stop a
 * near miss, and with no restitution. */
static bool is_left_to_impacts(const struct solver_island *island,
                               const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    if (contact->restitution == 0 || contact->impacts_exhausted ||
        system_is_over_budget(&island->system))
        return false;
    struct spatial a = island_step_velocity(island, edge->node[0]),
                   b = island_step_velocity(island, edge->node[1]);
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        double min_speed =
            ballistic_min_impact_speed(island, contact, edge->node, manifold->normal);
        for (int i = 0; i < manifold->count; i++) {
            double opening =
                vec_dot(manifold->normal, relative_velocity(a, b, manifold->points[i].arm,
                                                            island_apart(island, edge->node)));
            if (fabs(opening) <= 2 * min_speed &&
                manifold->points[i].gap <= 2 * min_speed * island->h)
                return false;
        }
    }
    return true;
}

/* A plane has no edge, and a mesh gives only the normals of its whole surface. So the pair needs a
 * convex shape, and another or a dynamic mesh. */
static bool may_be_tile(const struct model *model, const struct contact *contact)
{
    const struct geometry *a = model->colliders.items[contact->collider[0]].geometry,
                          *b = model->colliders.items[contact->collider[1]].geometry;
    return geometry_is_convex(b) || (geometry_is_convex(a) && geometry_is_dynamic_mesh(b));
}

static void probe_contacts(void *context, struct work_range span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        const struct contact *contact = edge->contact;
        if (!contact->live || !contact->manifold_count ||
            (contact->min_gap <= 0 && contact_normal_force(island->store, contact) > 0))
            continue;
        if (is_left_to_impacts(island, edge))
            edge->contact->live = false;
        else if (!contact->impacted && !contact->initial_overlap &&
                 may_be_tile(island->model, contact))
            for (int probe = 0; probe < MAX_GHOST_PROBES && probe_once(island, edge); probe++)
                continue;
    }
}

void substep_avoid_ghost_collisions(struct solver_island *island)
{
    assert(island->substepped);
    parallel_parts(island->machine.threads, island->contacts.count, probe_contacts, island);
}
