#include "sim/solver/depenetration.h"

#include <assert.h>
#include <stdatomic.h>

#include "sim/solver/selection.h"
#include "sim/solver/solve.h"

/* Soft rows overlap under any load, so in a sub-stepped island only an initial overlap counts. An
 * overlap that is bouncing fast enough will clear itself. */
static bool is_too_deep(const struct solver_island *island, const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    if (!contact->live || contact->overlap_gap > -graze_depth / 10 * contact->size)
        return false;
    if (contact->initial_overlap || island->substepped)
        return contact->initial_overlap;
    const struct contact_manifold *manifold = island_manifolds(island, contact);
    dvec3 velocity = relative_velocity(island_step_velocity(island, edge->node[0]),
                                       island_step_velocity(island, edge->node[1]),
                                       manifold->points->arm, island_apart(island, edge->node));
    return contact->restitution == 0 ||
           fabs(vec_dot(velocity, manifold->normal)) * island->h < -contact->overlap_gap / 4;
}

static bool is_too_open(const struct solver_island *island, const struct island_joint *joint)
{
    return (!island->substepped || joint->cache->initial_strain) &&
           joint_strain(joint->view.joint, &joint->result.measure) > JOINT_SLOP;
}

struct violation_search {
    const struct solver_island *island;
    atomic_bool found;
};

/* The items are the contacts, and then the joints. */
static void seek_violation(void *context, struct work_range span)
{
    struct violation_search *search = context;
    const struct solver_island *island = search->island;
    size_t contacts = island->contacts.count;
    for (size_t i = span.first; i < span.end; i++)
        if (i < contacts ? is_too_deep(island, &island->contacts.items[i])
                         : is_too_open(island, &island->joints.items[i - contacts]))
            atomic_store_explicit(&search->found, true, memory_order_relaxed);
}

bool island_needs_depenetration(const struct solver_island *island)
{
    struct violation_search search = {island};
    parallel_parts(island->machine.threads, island->contacts.count + island->joints.count,
                   seek_violation, &search);
    return search.found;
}

static struct island_body *body_at(const struct solver_island *island, uint32_t node)
{
    return &island->bodies.items[node];
}

/* The system holds the bodies whose ring is not 0. */
static bool begin_system(struct solver_island *island)
{
    system_clear(&island->system);
    for (uint32_t node = 0; node < island->bodies.count; node++) {
        struct island_body *body = body_at(island, node);
        body->ring = island_is_anchor(island, node) ? 0 : body->ring;
        body->place = body->ring ? (uint32_t)island->system.bodies.count : NO_INDEX;
        body->displacement = (struct displacement){0};
        if (body->ring)
            system_add_body(&island->system, node, body->dynamics, body->position,
                            body->orientation, (struct spatial){0});
    }
    return !island->arena.failed;
}

/* The rows' rates are displacements here, as if the step took one second. */
static void set_pair(struct solver_island *island, const uint32_t node[2])
{
    system_set_pair(&island->system, (struct body_ref){body_at(island, node[0])->place},
                    (struct body_ref){body_at(island, node[1])->place}, island_apart(island, node));
}

static void add_contact(struct solver_island *island, const struct island_contact *edge,
                        double min_gap)
{
    set_pair(island, edge->node);
    const struct contact_manifold *manifolds = island_manifolds(island, edge->contact);
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + edge->contact->manifold_count; manifold++) {
        for (int i = 0; i < manifold->count; i++) {
            system_add_block(&island->system, SOURCE_CONTACT)->high = INFINITY;
            system_add_row(&island->system, manifold->normal,
                           vec_cross(manifold->points[i].arm, manifold->normal),
                           manifold->points[i].gap - min_gap, 0);
        }
    }
}

/* Its rows keep the fraction `kept` of their violations. */
static void add_joint(struct solver_island *island, struct island_joint *joint, double kept)
{
    const struct joint_view *view = island_joint_view(joint);
    set_pair(island, joint->node);
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        if (row->role != ROW_MOTOR)
            joint_add_row(&island->system, view, i, joint->cache, &joint->result.booked,
                          row->error - kept * joint_row_violation(row), 0);
    }
}

static struct account move_body(struct island_body *body, struct spatial move)
{
    struct spatial velocity = body->velocity;
    dquat orientation = quat_integrate(body->orientation, move.angular);
    velocity.angular = quat_rotate(orientation, quat_unrotate(body->orientation, velocity.angular));
    velocity.angular = vec_mul(velocity.angular, free_axes(body->dynamics, true));
    body->displacement = (struct displacement){move.linear, move.angular, vec_length(move.angular)};
    return island_displace(body, move, orientation, velocity);
}

/* Moves the bodies by the system's solution, scaled so that none goes beyond `max_move`: a thin
 * wedge could ask for any distance. Returns the energy that they gained. */
static double move_bodies(struct solver_island *island, double max_move)
{
    struct system *system = &island->system;
    system_apply_impulses(system);
    double farthest = 0;
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        farthest = scalar_max(farthest, body_speed(body->dynamics, body->change));
    double share = scalar_min(max_move / farthest, 1);
    struct account gained = {0};
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        struct account gain =
            move_body(body_at(island, body->owner),
                      spatial_scale(body->change, share * body->dynamics->time_scale));
        account_merge(&gained, &gain);
    }

    double energy = gained.work;
    gained.work = 0;
    bool anchored = false;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        anchored |= block->node[0] == NO_INDEX || block->node[1] == NO_INDEX;
    if (!anchored)
        island_project_momenta(island, gained);
    else if (island->contacts.count)
        account_merge(&island->delta.contact, &gained);
    else
        account_merge(&island->joints.items->result.booked.account, &gained);
    return energy;
}

static bool has_ring(const struct solver_island *island, const uint32_t node[2], uint32_t max_ring)
{
    return body_at(island, node[0])->ring - 1 < max_ring ||
           body_at(island, node[1])->ring - 1 < max_ring;
}

struct moved_bodies {
    const struct solver_island *island;
    bool is_initial;
};

static void update_moved_contacts(void *context, struct work_range span)
{
    const struct solver_island *island = ((const struct moved_bodies *)context)->island;
    bool is_initial = ((const struct moved_bodies *)context)->is_initial;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        if (!has_ring(island, edge->node, NO_INDEX))
            continue;
        struct contact *contact = edge->contact;
        struct relative_pose pose = island_pose(island, edge->node);
        double overlap_gap = contact->overlap_gap;
        contact->impacted |= is_initial || !island->substepped;
        contact_update(island->store, contact, &pose, &body_at(island, edge->node[0])->displacement,
                       &body_at(island, edge->node[1])->displacement);
        contact->initial_overlap |=
            is_initial && contact->overlap_gap < overlap_gap - graze_depth * contact->size;
    }
}

/* Reducing an initial violation may create others, which are then marked as initial too. */
static void update_moved(struct solver_island *island, bool is_initial)
{
    parallel_parts(island->machine.threads, island->contacts.count, update_moved_contacts,
                   &(struct moved_bodies){island, is_initial});
    ARRAY_EACH(struct island_joint, joint, island->joints) {
        if (!has_ring(island, joint->node, NO_INDEX))
            continue;
        double error = island_joint_error(joint);
        island_measure_joint(island, joint, joint->result.measure.coordinate.error);
        joint->cache->initial_strain |=
            is_initial && island_joint_error(joint) > error + graze_depth;
    }
}

bool island_depenetrate(struct solver_island *island)
{
    if (!island_needs_depenetration(island))
        return false;
    EACH_BODY(body, island)
        body->ring = 1;
    if (!begin_system(island))
        return false;
    double correction = 0, constraints = (double)island->joints.count;
    bool is_initial = false;
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        const struct contact *contact = edge->contact;
        if (!contact->live)
            continue;
        double lift = is_too_deep(island, edge)
                          ? scalar_min(max_correction * contact->size, -contact->overlap_gap)
                          : 0;
        add_contact(island, edge, contact->overlap_gap + lift);
        correction = scalar_max(correction, lift);
        is_initial |= contact->initial_overlap;
        constraints++;
    }
    ARRAY_EACH(struct island_joint, joint, island->joints) {
        double strain = joint_strain(joint->view.joint, &joint->result.measure);
        double share = is_too_open(island, joint)
                           ? scalar_clamp(max_correction / strain, max_correction, 1)
                           : 0;
        add_joint(island, joint, 1 - share);
        is_initial |= joint->cache->initial_strain;
        correction = scalar_max(correction, share * strain * joint->view.joint->size);
    }
    /* A body that is wedged has nowhere to go, and is left as it is. */
    struct system *system = &island->system;
    bool exactly =
        !island->substepped || (island->joints.count && island->body_count <= EXACT_REPAIR_BODIES);
    if (exactly ? !system_solve(system, 1e-6 * correction) && system->error > 0.3 * correction
                : !system_gauss_seidel(system, MAX_SUBSTEPS))
        return false;
    double gained = move_bodies(island, 4 * correction * constraints);
    island->delta.displaced += is_initial ? fabs(gained) : 0;
    update_moved(island, is_initial);
    return true;
}

/* Puts a constraint's bodies in this ring, unless they have one. Returns how many it added. */
static uint32_t join_ring(const struct solver_island *island, const uint32_t node[2], uint32_t ring)
{
    uint32_t count = 0;
    for (int side = 0; side < 2; side++) {
        if (!island_is_anchor(island, node[side]) && body_at(island, node[side])->ring == 0) {
            body_at(island, node[side])->ring = ring;
            count++;
        }
    }
    return count;
}

static bool exceeds(const struct solver_island *island, const struct island_contact *edge,
                    const void *overlap)
{
    (void)island;
    return edge->contact->manifold_count && contact_error(edge->contact) > *(const double *)overlap;
}

static void select_exceeding(void *selection, struct work_range span)
{
    selection_apply(selection, span, exceeds);
}

/* Puts the bodies of each constraint that exceeds the bound in ring 1. Returns the largest such
 * violation, in metres. */
static double mark_violations(struct solver_island *island, struct solver_error bound)
{
    double greatest = 0;
    ARRAY_EACH(struct island_body, body, island->bodies)
        body->ring = 0;
    island_select_contacts(island, select_exceeding, &bound.overlap);
    ARRAY_EACH(const uint32_t, index, island->selected) {
        const struct island_contact *edge = &island->contacts.items[*index];
        join_ring(island, edge->node, 1);
        greatest = scalar_max(greatest, -edge->contact->overlap_gap);
    }
    ARRAY_EACH(const struct island_joint, joint, island->joints) {
        if (island_joint_error(joint) > bound.share) {
            join_ring(island, joint->node, 1);
            greatest = scalar_max(greatest, island_joint_error(joint) * joint->view.joint->size);
        }
    }
    return greatest;
}

/* The contacts of the bodies up to this ring, whose gaps are within reach. */
struct neighbourhood {
    uint32_t ring;
    double reach;
};

static bool is_near(const struct solver_island *island, const struct island_contact *edge,
                    const void *context)
{
    const struct neighbourhood *near = context;
    return has_ring(island, edge->node, near->ring) && edge->contact->min_gap < near->reach;
}

static void select_near(void *selection, struct work_range span)
{
    selection_apply(selection, span, is_near);
}

/* One step of breadth-first search: makes the next ring, and returns its size. */
static uint32_t add_ring(struct solver_island *island, uint32_t ring, double reach)
{
    uint32_t count = 0;
    island_select_contacts(island, select_near, &(struct neighbourhood){ring, reach});
    ARRAY_EACH(const uint32_t, index, island->selected)
        count += join_ring(island, island->contacts.items[*index].node, ring + 1);
    ARRAY_EACH(const struct island_joint, joint, island->joints)
        if (has_ring(island, joint->node, ring))
            count += join_ring(island, joint->node, ring + 1);
    return count;
}

double island_repair(struct solver_island *island, struct solver_error bound, bool exactly)
{
    assert(island->substepped);
    double violation = mark_violations(island, bound);
    uint32_t rings = 0;
    for (uint32_t count = 0;
         violation > 0 && (exactly ? count < EXACT_REPAIR_BODIES : rings < REPAIR_RINGS);) {
        uint32_t more = add_ring(island, ++rings, violation);
        count = more ? count + more : NO_INDEX;
    }
    if (violation == 0 || !begin_system(island))
        return 0;
    island_select_contacts(island, select_near, &(struct neighbourhood){rings, violation});
    ARRAY_EACH(const uint32_t, index, island->selected) {
        const struct island_contact *edge = &island->contacts.items[*index];
        const struct contact *contact = edge->contact;
        add_contact(island, edge,
                    contact->initial_overlap ? contact->overlap_gap
                                             : -bound.overlap / 2 * accuracy_width(contact->size));
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        if (has_ring(island, joint->node, rings))
            add_joint(island, joint, scalar_min(bound.share / 2 / island_joint_error(joint), 1));
    /* Where rows lose rank, impulses can grow until their rounding hides a residual. */
    if (exactly ? !system_solve(&island->system, violation / 100) ||
                      island->system.error > violation / 10
                : !system_gauss_seidel(&island->system, REPAIR_SWEEPS))
        return 0;
    double energy = move_bodies(island, 4 * violation);
    ARRAY_EACH(const struct solver_body, moved, island->system.bodies) {
        struct island_body *body = body_at(island, moved->owner);
        body_path_include(&body->path, vec_sub(body->position, body->origin));
    }
    update_moved(island, false);
    return energy;
}
