/* The impacts of a step, in order of time, from a priority queue. */
#include "sim/dynamics/islands/impacts.h"

#include <assert.h>

#include "sim/solver/selection.h"

static bool comes_first(const struct impact *a, const struct impact *b)
{
    return a->time != b->time ? a->time < b->time : a->contact < b->contact;
}

static void enqueue(struct arena *arena, struct impacts *impacts, struct impact impact)
{
    if (!ARRAY_APPEND(arena, impacts->queue, impact))
        return;
    struct impact *heap = impacts->queue.items;
    size_t at = impacts->queue.count - 1;
    for (; at > 0 && comes_first(&impact, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = impact;
}

static struct impact dequeue(struct impacts *impacts)
{
    assert(impacts->queue.count > 0);
    struct impact *heap = impacts->queue.items;
    size_t count = --impacts->queue.count, at = 0;
    struct impact first = heap[0], last = heap[count];
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &last))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

/* Builds the adjacency lists by counting sort. Filling backward turns each list's end into its
 * start. */
static bool list_incident(struct solver_island *island, struct impacts *impacts)
{
    if (!ARRAY_RESIZE(&island->arena, impacts->bodies, island->bodies.count + 1) ||
        !ARRAY_RESIZE(&island->arena, impacts->incident,
                      2 * (island->contacts.count + island->joints.count)))
        return false;
    struct impact_body *bodies = impacts->bodies.items;
    ARRAY_EACH(struct impact_body, body, impacts->bodies)
        *body = (struct impact_body){.place = NO_INDEX};
    for (size_t end = 0; end < 2 * island->contacts.count; end++)
        bodies[island->contacts.items[end / 2].node[end % 2]].first_contact++;
    for (size_t end = 0; end < 2 * island->joints.count; end++)
        bodies[island->joints.items[end / 2].node[end % 2]].first_joint++;
    uint32_t sum = 0;
    ARRAY_EACH(struct impact_body, body, impacts->bodies) {
        body->first_contact = sum += body->first_contact;
        body->first_joint = sum += body->first_joint;
    }
    for (size_t end = 2 * island->contacts.count; end-- > 0;)
        impacts->incident
            .items[--bodies[island->contacts.items[end / 2].node[end % 2]].first_contact] =
            (uint32_t)(end / 2);
    for (size_t end = 2 * island->joints.count; end-- > 0;)
        impacts->incident.items[--bodies[island->joints.items[end / 2].node[end % 2]].first_joint] =
            (uint32_t)(end / 2);
    return true;
}

static uint32_t count_of(const struct impacts *impacts, const uint32_t node[2])
{
    return impacts->bodies.items[node[0]].count + impacts->bodies.items[node[1]].count;
}

static bool is_exhausted(const struct solver_island *island, const struct impacts *impacts,
                         const uint32_t node[2])
{
    return impacts->bodies.items[node[0]].count >= MAX_IMPACTS ||
           impacts->bodies.items[node[1]].count >= MAX_IMPACTS ||
           system_is_over_budget(&island->system);
}

static double approach_of(const struct solver_island *island, const struct island_contact *edge)
{
    return island_closing(island, edge->contact, edge->node);
}

/* Soft rows can stop a contact with no restitution, unless it is fast enough to tunnel. So can
 * rigid ones for a dynamic mesh, whose facets would otherwise make a close fit rattle. Meshes that
 * start in each other have no one way out, and so no time of impact. */
static bool wants_impacts(const struct solver_island *island, const struct contact *contact)
{
    if (!contact_has_dynamic_mesh(contact, island->model))
        return !island->substepped || contact->restitution > 0 ||
               contact->approach > max_soft_approach * contact->size;
    double limit = island->substepped ? max_soft_mesh_approach : max_surface_travel;
    return !contact->initial_overlap &&
           (contact->restitution > 0 || contact->approach > limit * contact->size);
}

static void predict_impact(struct solver_island *island, struct impacts *impacts, uint32_t index,
                           struct impact_contact placed, double from, uint32_t count)
{
    double time = time_of_impact(island, placed, from);
    if (time <= island->h)
        enqueue(&island->arena, impacts, (struct impact){time, index, count});
}

static void predict_impacts_of(struct solver_island *island, struct impacts *impacts, uint32_t node,
                               double time)
{
    const struct impact_body *bodies = impacts->bodies.items;
    for (uint32_t i = bodies[node].first_contact; i < bodies[node].first_joint; i++) {
        uint32_t index = impacts->incident.items[i];
        const struct island_contact *edge = &island->contacts.items[index];
        if (ballistic_stays_clear(island, edge, time, island->h, graze_depth))
            continue;
        struct impact_contact placed = {*edge->contact, edge->node};
        placed.contact.approach = approach_of(island, edge);
        placed.contact.impacted = bodies[edge->node[edge->node[0] == node]].time == time;
        if (wants_impacts(island, &placed.contact) && !is_exhausted(island, impacts, edge->node))
            predict_impact(island, impacts, index, placed, time, count_of(impacts, edge->node));
    }
}

/* After an infeasible impact the body collides again at once, to no effect, so one counts as
 * many. */
static void note_impact(struct solver_island *island, struct impacts *impacts, uint32_t node,
                        double time, bool was_infeasible)
{
    struct island_body *body = &island->bodies.items[node];
    impacts->bodies.items[node].count += was_infeasible ? MAX_IMPACTS / 8 : 1;
    impacts->bodies.items[node].time = time;
    body->displacement =
        displacement_expected(body->dynamics, island_velocity(island, node), body->load, island->h);
}

/* A deflected body's start is fictitious, and may lie inside another body. So its manifolds are
 * computed after the last impact, and their gaps extrapolated back. Soft rows would push on such an
 * overlap, so for them the gaps are clamped. */
static void revise_contact(struct solver_island *island, const struct impacts *impacts,
                           const struct island_contact *edge)
{
    const struct impact_body *bodies = impacts->bodies.items;
    struct contact *contact = edge->contact;
    double time = scalar_max(bodies[edge->node[0]].time, bodies[edge->node[1]].time);
    struct impact_contact placed = {*contact, edge->node};
    impact_contact_place(island, &placed, time);
    contact->impacted = true;
    contact->impacts_exhausted = is_exhausted(island, impacts, edge->node);
    contact->approach = approach_of(island, edge) + CONTACT_SLOP * contact->size;
    contact_refresh(island->store, contact, &placed.pose);
    contact->overlap_gap = placed.contact.overlap_gap;
    contact->initial_overlap = placed.contact.initial_overlap;
    contact->live = contact->min_gap <= contact->approach;

    struct contact_manifold *manifolds = island_manifolds(island, contact);
    manifolds_move(manifolds, contact->manifold_count, placed.pose.apart,
                   spatial_scale(placed.velocity[0], -time),
                   spatial_scale(placed.velocity[1], -time));
    for (int i = 0; island->substepped && i < contact->manifold_count; i++)
        for (int k = 0; k < manifolds[i].count; k++)
            manifolds[i].points[k].gap =
                scalar_max(manifolds[i].points[k].gap, contact->overlap_gap);
}

static bool is_supported(const struct solver_island *island, uint32_t node)
{
    return !island_is_anchor(island, node) &&
           !spatial_is_zero(island->bodies.items[node].cache->reaction);
}

/* The time at which to end the step, just before this impact; or 0 if it need not or cannot be
 * cut. */
static double cut_before(const struct solver_island *island, const struct impacts *impacts,
                         const struct impact *impact)
{
    const struct island_contact *edge = &island->contacts.items[impact->contact];
    const struct contact *contact = edge->contact;
    bool skims =
        island->model->colliders.items[contact->collider[1]].geometry->kind == GEOMETRY_SURFACE &&
        approach_of(island, edge) > max_surface_travel * contact->size;
    double cut = scalar_min(impact->time * (1 - 0.25 / MAX_STEPS), island->h - impacts->min_part);
    return cut >= impacts->min_part && (skims || is_supported(island, edge->node[0]) ||
                                        is_supported(island, edge->node[1]))
               ? cut
               : 0;
}

static bool may_collide(const struct solver_island *island, const struct island_contact *edge,
                        const void *context)
{
    (void)context;
    return edge->contact->live && wants_impacts(island, edge->contact) &&
           impact_is_possible(island, edge);
}

static void select_colliding(void *selection, struct work_range span)
{
    selection_apply(selection, span, may_collide);
}

static void predict_first_impacts(struct solver_island *island, struct impacts *impacts)
{
    island_select_contacts(island, select_colliding, NULL);
    ARRAY_EACH(const uint32_t, index, island->selected) {
        const struct island_contact *edge = &island->contacts.items[*index];
        if (!system_is_over_budget(&island->system))
            predict_impact(island, impacts, *index,
                           (struct impact_contact){*edge->contact, edge->node}, 0, 0);
    }
}

bool impacts_solve(struct solver_island *island, struct impacts *impacts)
{
    assert(impacts->queue.count == 0);
    impacts->largest = 0;
    impacts->cut = 0;
    predict_first_impacts(island, impacts);
    if (impacts->queue.count == 0 || !list_incident(island, impacts)) {
        impacts->queue.count = 0;
        return false;
    }

    const struct system *system = &island->system;
    while (impacts->queue.count && !system_is_over_budget(system)) {
        struct impact impact = dequeue(impacts);
        if (impact.count != count_of(impacts, island->contacts.items[impact.contact].node))
            continue;
        impacts->cut = cut_before(island, impacts, &impact);
        if (impacts->cut > 0) {
            impacts->queue.count = 0;
            return false;
        }
        bool was_infeasible = !impact_solve(island, impacts, &impact);
        impacts->largest =
            system->bodies.count > impacts->largest ? system->bodies.count : impacts->largest;
        ARRAY_EACH(const struct solver_body, body, system->bodies)
            note_impact(island, impacts, body->owner, impact.time, was_infeasible);
        ARRAY_EACH(const struct solver_body, body, system->bodies)
            predict_impacts_of(island, impacts, body->owner, impact.time);
    }
    impacts->queue.count = 0;
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        if (count_of(impacts, edge->node))
            revise_contact(island, impacts, edge);
    return impacts->largest > 0;
}
