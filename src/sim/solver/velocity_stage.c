/* The velocity stage of the direct method: no point that is touching goes on closing. Its impulses
 * have no term for the positions. */
#include "sim/solver/direct.h"

/* The speed at which a point would open from a unit impulse on it. */
static double lightness_at(const struct system *system, dvec3 arm, dvec3 normal)
{
    double lightness = 0;
    for (int side = 0; side < 2; side++) {
        if (system->ends[side].node == NO_INDEX)
            continue;
        dvec3 moment = vec_cross(side ? vec_add(arm, system->apart) : arm, normal);
        struct spatial weighed =
            mobility_weigh(&system->bodies.items[system->ends[side].node].mobility,
                           (struct spatial){normal, moment});
        lightness += spatial_dot(weighed, weighed);
    }
    return lightness;
}

/* What closes much faster than its load explains has only just arrived, and is the next step's
 * impact. With no restitution, a patch that bears any load may as well stop it now. */
static bool is_closed(const struct solver_island *island, const struct contact *contact,
                      const struct contact_manifold *manifold, const struct contact_point *point,
                      double excess)
{
    if (point->normal_force == 0 && point->gap > UNMOVED * contact->size)
        return false;
    double load = manifolds_load(manifold, 1);
    return excess <= 0 || (load > 0 && contact->restitution == 0) ||
           excess <=
               2 * load * island->h * lightness_at(&island->system, point->arm, manifold->normal);
}

/* An anchor's work is booked at its mean velocity over the step, as in the position stage. */
static void set_ends(struct solver_island *island, const uint32_t node[2])
{
    struct system *system = &island->system;
    direct_set_ends(island, node);
    struct body_ref a = system->ends[0], b = system->ends[1];
    system_set_ends(system, (struct body_ref){a.node, island_velocity(island, node[0])},
                    (struct body_ref){b.node, island_velocity(island, node[1])}, system->apart);
    system_mid_velocity_anchors(system, a.velocity, b.velocity);
}

static void add_joint(struct solver_island *island, struct island_joint *joint)
{
    const struct joint_view *view = island_joint_view(joint);
    struct joint_cache *cache = joint->cache;
    set_ends(island, joint->node);
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        if (row->role != ROW_LIMIT || cache->forces[i] > 0 ||
            row->error <= JOINT_TIGHT * joint_row_scale(view, i))
            joint_add_row(&island->system, view, i, cache, &joint->result.booked,
                          row->role == ROW_MOTOR ? -cache->motor_speed : 0, island->h / 2);
    }
}

static void add_contact(struct solver_island *island, const struct island_contact *edge,
                        struct speeds speeds)
{
    struct system *system = &island->system;
    struct contact *contact = edge->contact;
    set_ends(island, edge->node);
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

static enum solution solve_rows(struct solver_island *island, struct speeds speeds)
{
    struct system *system = &island->system;
    system_clear_rows(system);
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        if (edge->contact->live)
            add_contact(island, edge, speeds);
    ARRAY_EACH(struct island_joint, joint, island->joints)
        add_joint(island, joint);
    struct effort effort = direct_effort(island, speeds);
    enum solution solution = system_solve_bounded(system, effort);
    island->unsolved |= direct_is_unsolved(island, solution, speeds);
    if (solution >= ROWS_MISSED)
        system_drop_bias(system, effort, true);
    return solution;
}

/* Gives new points to the contacts whose loads have outrun theirs. True if there were any. */
static bool follow_loads(struct solver_island *island)
{
    bool any = false;
    system_keep_forces(&island->system, island->h / 2);
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        struct contact *contact = edge->contact;
        if (!contact->live ||
            !manifolds_need_new_points(island_manifolds(island, contact), contact->manifold_count,
                                       UNMOVED * contact->size))
            continue;
        struct relative_pose now = island_pose(island, edge->node);
        contact_refresh(island->store, contact, &now);
        island->system.work += work_of_collision;
        any = true;
    }
    return any;
}

void direct_velocity_stage(struct solver_island *island, struct direct_workspace *workspace,
                           bool may_rest)
{
    struct system *system = &island->system;
    if (!direct_begin_system(island))
        return;
    struct speeds speeds = direct_speeds(island);
    enum solution solution = solve_rows(island, speeds);
    for (int i = 1; i < MAX_NEWTON_STEPS && solution == ROWS_MET &&
                    !system_is_over_budget(system) && follow_loads(island);
         i++)
        solution = solve_rows(island, speeds);
    bool at_rest = may_rest && equilibrium_approach(island);
    system_keep_sound_forces(system, island->h / 2, solution);
    system_keep_outcome(system, slip_tolerances * speeds.tolerance);
    direct_deliver(island, workspace, AFTER_KICK);
    if (at_rest)
        equilibrium_enter(island);
}
