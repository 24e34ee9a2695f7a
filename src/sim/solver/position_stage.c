/* The position stage of the direct method: finds the impulses that make the constraints hold at the
 * end of the step. The end poses depend on the impulses, so the rows are relinearised until the two
 * agree. */
#include "sim/solver/position_stage.h"

#include <assert.h>
#include <string.h>

/* Adds the impulse of the contact's stored forces to its bodies, as the warm start. Also marks the
 * contact as dissipating in this step if it slides, or stops an approach with restitution below
 * 1. */
static void warm_start_contact(const struct position_stage *stage,
                               const struct island_contact *edge,
                               const struct contact_manifold *manifolds)
{
    struct solver_island *island = stage->island;
    struct contact *contact = edge->contact;
    direct_set_pair(island, edge->node);
    struct row_terms terms = direct_row_terms(island, edge, stage->speeds);
    struct spatial force = {0};
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        force.angular = vec_add(force.angular, manifold->rolling);
        for (const struct contact_point *point = manifold->points;
             point < manifold->points + manifold->count; point++) {
            dvec3 each = vec_add_scaled(point->friction, manifold->normal, point->normal_force);
            force =
                spatial_add_scaled(force, (struct spatial){each, vec_cross(point->arm, each)}, 1);
            dvec3 velocity =
                relative_velocity(terms.from[0], terms.from[1], point->arm, island->system.apart);
            double closing = -vec_dot(velocity, manifold->normal);
            contact->slips |= point->sliding && point->normal_force > 0;
            contact->inelastic_stop |= contact->restitution < 1 && closing > terms.min_slip &&
                                       point->gap < (closing + stage->speeds.kick) * 2 * stage->h;
        }
    }
    contact->inelastic_stop |=
        contact->restitution < 1 && manifolds_normal_force(manifolds, contact->manifold_count) == 0;
    system_add_impulse(&island->system, spatial_scale(force, stage->seconds));
}

/* The same for a joint, which dissipates where it reaches a limit, or where a velocity that was set
 * violates it. */
static void warm_start_joint(const struct position_stage *stage, struct island_joint *joint)
{
    struct solver_island *island = stage->island;
    const struct joint_view *view = island_joint_view(joint);
    struct joint_cache *cache = joint->cache;
    struct spatial force = {0}, from[2];
    direct_set_pair(island, joint->node);
    cache->inelastic_stop = false;
    for (int side = 0; side < 2; side++) {
        const struct island_body *body = &island->bodies.items[joint->node[side]];
        from[side] =
            spatial_scale(body->cache ? body->base : body->velocity, body->dynamics->time_scale);
    }
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        force =
            spatial_add_scaled(force, (struct spatial){row->linear, row->turn}, cache->forces[i]);
        if (row->role != ROW_LIMIT && !island->velocity_reset)
            continue;
        double rate = joint_row_rate(row, view->pose.apart, from[0], from[1]);
        if (row->role == ROW_LIMIT)
            cache->inelastic_stop |=
                rate < 0 && cache->forces[i] == 0 && row->error < -2 * rate * stage->h;
        else if (row->role == ROW_LOCK && island->velocity_reset)
            cache->inelastic_stop |= fabs(rate) > slip_tolerances * stage->speeds.tolerance;
    }
    system_add_impulse(&island->system, spatial_scale(force, stage->seconds));
}

static bool begin_trials(const struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    struct direct_workspace *workspace = stage->workspace;
    workspace->manifolds.count = 0;
    if (!ARRAY_RESIZE(&island->arena, workspace->trials, island->contacts.count) ||
        !ARRAY_RESIZE(&island->arena, workspace->predictions, island->bodies.count))
        return false;
    for (size_t i = 0; i < island->contacts.count; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        struct contact *contact = edge->contact;
        if (!contact->live)
            continue;
        if (!contact->impacted && contact->travel > CONTACT_SLOP * contact->size) {
            struct relative_pose now = island_pose(island, edge->node);
            contact_refresh(island->store, contact, &now);
        }
        size_t first = workspace->manifolds.count;
        if (!ARRAY_RESIZE(&island->arena, workspace->manifolds,
                          first + (size_t)contact_max_manifolds(contact, island->model)))
            return false;
        workspace->trials.items[i] =
            (struct trial_contact){(uint32_t)first, contact->manifold_count};
        memcpy(&workspace->manifolds.items[first], island_manifolds(island, contact),
               contact->manifold_count * sizeof(struct contact_manifold));
        warm_start_contact(stage, edge, &workspace->manifolds.items[first]);
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        warm_start_joint(stage, joint);
    EACH_DRIVE(joint, island)
        drive_warm_start(island, joint);
    return true;
}

static void store_trial(const struct position_stage *stage, struct contact *contact,
                        const struct trial_contact *trial, bool converged)
{
    struct contact_manifold *manifolds = contact_claim_manifolds(stage->island->store, contact);
    contact->manifold_count = (uint8_t)trial->manifold_count;
    memcpy(manifolds, &stage->workspace->manifolds.items[trial->first_manifold],
           contact->manifold_count * sizeof *manifolds);
    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++)
        for (int point = 0; point < manifold->count; point++)
            manifold->points[point].fresh = manifold->points[point].normal_force == 0;
    if (!trial->at_end)
        return;
    contact->at_step_end = converged;
    contact->passing = trial->passing;
    contact->travel = trial->travel;
    contact->clearance = converged && !trial->passing ? contact_margin(contact) : -INFINITY;
    contact->min_gap = manifolds_min_gap(manifolds, contact->manifold_count);
}

/* Returns whether the impulses and the end poses came to agree. */
static bool relinearise(struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    struct solve_options options = direct_solve_options(island, stage->speeds);
    double last_change = INFINITY;
    for (int count = 1, stalls = 0;; count++) {
        position_stage_add_rows(stage);
        enum solve_status status = system_solve_bounded(system, options);
        island->infeasible = status == ROWS_INFEASIBLE;
        island->unsolved = direct_is_unsolved(island, status, stage->speeds);
        bool solved = status == ROWS_MET;
        double change = prediction_update(stage);
        bool converged = change <= 10 * stage->speeds.tolerance + stage->rounding;
        stalls += !solved || !(change < last_change);
        bool last = count == MAX_NEWTON_STEPS || stalls == RELINEARISATION_STALLS ||
                    system_is_over_budget(system);
        bool dropped =
            (converged || last || !solved) && system_drop_bias(system, options, solved && !last);
        system_store_warm_start(system, stage->seconds, status);
        if (converged || last || dropped)
            return converged && !dropped;
        last_change = change;
    }
}

/* The same for a tree of joints. False if the general solver is needed; it starts from the latest
 * prediction.
 *
 * The changes fall geometrically, so the last two predict the next. Contacts keep the manifolds of
 * the last prediction, which must therefore itself be within the tolerance. */
static bool relinearise_tree(struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    double last_change = INFINITY, tolerance = stage->speeds.tolerance;
    for (int count = 1; count < MAX_NEWTON_STEPS && !system_is_over_budget(system); count++) {
        position_stage_add_rows(stage);
        if (!tree_solve(stage->tree, island, tolerance))
            return false;
        double change = prediction_update(stage);
        bool converged = change <= 10 * tolerance + stage->rounding ||
                         (count > 1 && stage->workspace->manifolds.count == 0 &&
                          change * change <= tolerance * last_change);
        if (!(change < last_change) ||
            (converged && system_gains_energy(system, direct_solve_options(island, stage->speeds))))
            return false;
        system_store_forces(system, stage->seconds);
        if (converged) {
            tree_finish(stage->tree, island, stage->seconds);
            return true;
        }
        last_change = change;
    }
    return false;
}

/* Closed loops of joints can hold a self-stress, which a warm-started solve preserves. One that a
 * singular pose has left would buckle the links, so it is made to decay. */
static void decay_self_stress(struct solver_island *island)
{
    if (!island_has_loops(island))
        return;
    ARRAY_EACH(struct island_joint, joint, island->joints)
        for (int i = 0; i < joint->view.rows.count; i++)
            if (joint->view.rows.rows[i].role == ROW_LOCK)
                joint->cache->forces[i] *= self_stress_decay;
}

void direct_position_stage(struct solver_island *island, struct direct_workspace *workspace)
{
    assert(!island->substepped);
    struct position_stage stage = {island, workspace, island->h, island_stage_seconds(island),
                                   direct_speed_scales(island)};
    if (!direct_begin_system(island) || !begin_trials(&stage))
        return;
    prediction_begin(&stage);
    decay_self_stress(island);
    stage.tree = tree_begin(&workspace->tree, island, stage.seconds) ? &workspace->tree : NULL;
    bool converged = stage.tree && relinearise_tree(&stage);
    if (!converged) {
        stage.tree = NULL;
        converged = relinearise(&stage);
    }
    system_store_outcome(&island->system, slip_tolerances * stage.speeds.tolerance);
    for (size_t i = 0; i < island->contacts.count; i++)
        if (island->contacts.items[i].contact->live)
            store_trial(&stage, island->contacts.items[i].contact, &workspace->trials.items[i],
                        converged);
    EACH_DRIVE(joint, island) {
        struct drive_end ends[4];
        prediction_of_drive(&stage, joint, ends);
        drive_finish_position(island, joint, ends);
    }
    prediction_store_corrections(island);
    direct_apply_impulses(island, workspace, island->whole_kick ? WITH_KICK : BEFORE_KICK);
}
