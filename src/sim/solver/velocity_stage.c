/* The velocity stage of the direct method: impulses that make J v = 0 for joints, and J v >= 0 for
 * the points that touch. The rows have no position bias. */
#include <assert.h>

#include "sim/solver/direct.h"
#include "sim/solver/drives.h"

/* J M^-1 J^T, for a point's normal row. */
static double inverse_effective_mass(const struct system *system, dvec3 arm, dvec3 normal)
{
    double inverse_mass = 0;
    for (int side = 0; side < 2; side++) {
        if (system->ends[side].node == NO_INDEX)
            continue;
        dvec3 moment = vec_cross(side ? vec_add(arm, system->apart) : arm, normal);
        struct spatial weighed = solver_body_weigh(&system->bodies.items[system->ends[side].node],
                                                   (struct spatial){normal, moment});
        inverse_mass += spatial_dot(weighed, weighed);
    }
    return inverse_mass;
}

/* Whether a point gets a row. One that closes much faster than its load explains has only just
 * arrived, and is left as the next step's impact, unless its manifold is loaded and has no
 * restitution. */
static bool is_closed(const struct solver_island *island, const struct contact *contact,
                      const struct contact_manifold *manifold, const struct contact_point *point,
                      double excess)
{
    if (point->normal_force == 0 && point->gap > CONTACT_SLOP * contact->size)
        return false;
    double load = manifolds_normal_force(manifold, 1);
    return excess <= 0 || (load > 0 && contact->restitution == 0) ||
           excess <= 2 * load * island->h *
                         inverse_effective_mass(&island->system, point->arm, manifold->normal);
}

/* An anchor's work is booked at its mean velocity over the step, as in the position stage. */
static void set_pair(struct solver_island *island, const uint32_t node[2])
{
    struct system *system = &island->system;
    direct_set_pair(island, node);
    struct body_ref a = system->ends[0], b = system->ends[1];
    system_set_pair(system, (struct body_ref){a.node, island_velocity(island, node[0])},
                    (struct body_ref){b.node, island_velocity(island, node[1])}, system->apart);
    system_set_anchor_mid_velocities(system, a.velocity, b.velocity);
}

/* The part of a row's rate that is due to an anchor. */
static double anchor_rate(const struct solver_island *island, const struct island_joint *joint,
                          const struct joint_row *row)
{
    int side = island_is_anchor(island, joint->node[1]);
    if (!island_is_anchor(island, joint->node[side]))
        return 0;
    struct spatial ends[2] = {0};
    ends[side] = island_velocity(island, joint->node[side]);
    return joint_row_rate(row, island_apart(island, joint->node), ends[0], ends[1]);
}

/* The locks go into the tree, if there is one. */
static void add_joint(struct solver_island *island, struct island_joint *joint,
                      const struct joint_tree *tree)
{
    const struct joint_view *view = island_joint_view(joint);
    struct joint_cache *cache = joint->cache;
    struct forest_row *lock =
        tree ? tree_locks(tree, (size_t)(joint - island->joints.items)) : NULL;
    bool has_pair = false;
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        if (lock && row->role == ROW_LOCK) {
            lock++->bias = anchor_rate(island, joint, row);
        } else if (row->role != ROW_LIMIT || cache->forces[i] > 0 ||
                   row->error <= JOINT_SLOP * joint_row_scale(view, i)) {
            if (!has_pair)
                set_pair(island, joint->node);
            has_pair = true;
            joint_add_row(&island->system, view, i, cache, &joint->result.booked,
                          row->role == ROW_MOTOR ? -cache->motor_speed : 0, island->h / 2);
        }
    }
    if (view->joint->has_drive)
        drive_add_blocks(island, joint, NULL);
}

static void add_contact(struct solver_island *island, const struct island_contact *edge,
                        struct speed_scales speeds)
{
    struct system *system = &island->system;
    struct contact *contact = edge->contact;
    set_pair(island, edge->node);
    struct row_terms terms = direct_row_terms(island, edge, speeds);
    struct contact_manifold *manifolds = island_manifolds(island, contact);
    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        struct point_terms points[MAX_POINTS];
        for (int i = 0; i < manifold->count; i++) {
            const struct contact_point *point = &manifold->points[i];
            dvec3 velocity = relative_velocity(system->ends[0].velocity, system->ends[1].velocity,
                                               point->arm, system->apart);
            double closing = -vec_dot(velocity, manifold->normal);
            points[i] = (struct point_terms){
                is_closed(island, contact, manifold, point, closing - 2 * speeds.kick),
                manifold->normal, point->arm};
        }
        contact_add_rows(system, contact, manifold, points, &terms);
    }
}

static void add_rows(struct solver_island *island, struct speed_scales speeds,
                     const struct joint_tree *tree)
{
    system_clear_rows(&island->system);
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        if (edge->contact->live)
            add_contact(island, edge, speeds);
    ARRAY_EACH(struct island_joint, joint, island->joints)
        add_joint(island, joint, tree);
}

static enum solve_status solve_rows(struct solver_island *island, struct speed_scales speeds)
{
    struct system *system = &island->system;
    add_rows(island, speeds, NULL);
    struct solve_options options = direct_solve_options(island, speeds);
    enum solve_status status = system_solve_bounded(system, options);
    island->unsolved |= direct_is_unsolved(island, status, speeds);
    if (status >= ROWS_MISSED)
        system_drop_bias(system, options, true);
    return status;
}

/* Chooses new points where the centre of pressure nears the edge of the old. True if it did. */
static bool reselect_points(struct solver_island *island)
{
    bool any = false;
    system_store_forces(&island->system, island->h / 2);
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        struct contact *contact = edge->contact;
        if (!contact->live ||
            !manifolds_need_new_points(island_manifolds(island, contact), contact->manifold_count,
                                       CONTACT_SLOP * contact->size))
            continue;
        struct relative_pose now = island_pose(island, edge->node);
        contact_refresh(island->store, contact, &now);
        island->system.work += work_of_collision;
        any = true;
    }
    return any;
}

/* False if the general solver is needed, as it is to bring the island to rest. */
static bool solve_tree(struct solver_island *island, struct joint_tree *tree,
                       struct speed_scales speeds, bool may_rest)
{
    struct system *system = &island->system;
    if (!tree_begin(tree, island, island->h / 2))
        return false;
    for (uint32_t node = 0; node < island->body_count; node++)
        tree_set_offset(tree, node, system->bodies.items[node].velocity);
    add_rows(island, speeds, tree);
    struct solve_options options = direct_solve_options(island, speeds);
    if (!tree_solve(tree, island, speeds.tolerance) ||
        (options.driven && system_gains_energy(system, options)) ||
        (may_rest && equilibrium_is_near(island)) || reselect_points(island))
        return false;
    tree_finish(tree, island, island->h / 2);
    return true;
}

/* Returns whether the island has come to rest. */
static bool solve_system(struct solver_island *island, struct speed_scales speeds, bool may_rest)
{
    struct system *system = &island->system;
    enum solve_status status = solve_rows(island, speeds);
    for (int i = 1; i < MAX_NEWTON_STEPS && status == ROWS_MET && !system_is_over_budget(system) &&
                    reselect_points(island);
         i++)
        status = solve_rows(island, speeds);
    bool at_rest = may_rest && equilibrium_is_reached(island);
    system_store_warm_start(system, island->h / 2, status);
    return at_rest;
}

void direct_velocity_stage(struct solver_island *island, struct direct_workspace *workspace,
                           bool may_rest)
{
    assert(!island->substepped && !island->whole_kick);
    struct system *system = &island->system;
    if (!direct_begin_system(island))
        return;
    struct speed_scales speeds = direct_speed_scales(island);
    bool at_rest = !solve_tree(island, &workspace->tree, speeds, may_rest) &&
                   solve_system(island, speeds, may_rest);
    system_store_outcome(system, slip_tolerances * speeds.tolerance);
    direct_apply_impulses(island, workspace, AFTER_KICK);
    if (at_rest)
        equilibrium_enter(island);
}
