/* The position stage of the direct method: finds the impulses that make the constraints hold at the
 * end of the step. The end poses depend on the impulses, so the rows are relinearised until the two
 * agree. */
#include <string.h>

#include "sim/solver/ballistic.h"
#include "sim/solver/direct.h"

struct position_stage {
    struct solver_island *island;
    struct direct_workspace *workspace;
    double h, seconds; /* the step, and the time that these impulses stand for */
    struct speed_scales speeds;
    double rounding; /* m/s: the rounding of the gaps, over h; 0 while none is recomputed */
};

static struct prediction prediction_of(struct spatial velocity, double h)
{
    dvec3 turn = vec_scale(velocity.angular, h);
    return (struct prediction){velocity, {vec_scale(velocity.linear, h), turn, vec_length(turn)}};
}

/* Predicts from the system's latest solution. Returns the largest change in a body's velocity. */
static double prediction_update(struct position_stage *stage)
{
    const struct system *system = &stage->island->system;
    double change = 0;
    for (size_t node = 0; node < system->bodies.count; node++) {
        const struct solver_body *body = &system->bodies.items[node];
        struct prediction *prediction = &stage->workspace->predictions.items[node];
        struct spatial velocity = solver_body_velocity(body);
        change =
            scalar_max(change, body_speed(body->dynamics,
                                          spatial_add_scaled(velocity, prediction->velocity, -1)));
        *prediction = prediction_of(velocity, stage->h);
    }
    return change;
}

/* A body's prediction, with its orientation and spin at the end of the step. */
static const struct prediction *prediction_with_orientation(const struct position_stage *stage,
                                                            uint32_t node)
{
    const struct solver_island *island = stage->island;
    struct prediction *prediction = &stage->workspace->predictions.items[node];
    if (prediction->has_orientation)
        return prediction;
    prediction->has_orientation = true;
    prediction->spin = prediction->velocity.angular;
    if (island_is_anchor(island, node)) {
        prediction->orientation = island->anchors.items[node - island->body_count].orientation;
    } else {
        const struct island_body *body = &island->bodies.items[node];
        prediction->orientation = body->orientation;
        drift_rotation(body->dynamics, &prediction->orientation, &prediction->spin, stage->h);
    }
    return prediction;
}

static void note_rounding(struct position_stage *stage, double length)
{
    double extent = vec_norm1(stage->island->system.apart) + length;
    stage->rounding = scalar_max(stage->rounding, 16 * DBL_EPSILON * extent / stage->h);
}

/* The bias is c(q') / h - J v, for the predicted q' and v. A violation that the step starts with is
 * kept, and left to depenetration. */
static void add_joint(struct position_stage *stage, struct island_joint *joint)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    const struct joint_view *view = island_joint_view(joint);
    const struct prediction *a = prediction_with_orientation(stage, joint->node[0]),
                            *b = prediction_with_orientation(stage, joint->node[1]);
    direct_set_pair(island, joint->node);

    double turn =
        stage->h * joint_row_rate(&view->rows.coordinate, system->apart, a->velocity, b->velocity);
    struct joint_pose pose = joint_pose_from(
        view->joint, island->model,
        vec_add(system->apart, vec_sub(a->displacement.shift, b->displacement.shift)),
        (dquat[]){a->orientation, b->orientation}, view->rows.coordinate.error + turn);
    struct joint_rows end;
    joint_find_rows(view->joint, &pose, &end);
    bool strained = joint_strain(view->joint, &joint->result.measure) > JOINT_TIGHT;
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        double kept = strained ? joint_row_violation(row) : 0;
        double bias = (end.rows[i].error - kept) / stage->h -
                      joint_row_rate(row, system->apart, a->velocity, b->velocity);
        joint_add_row(system, view, i, joint->cache, &joint->result.booked,
                      row->role == ROW_MOTOR ? -joint->cache->motor_speed : bias, stage->seconds);
    }
    note_rounding(stage, view->joint->size);
    system->work += work_of_collision;
}

/* One contact, while its rows are made. */
struct contact_linearisation {
    const struct island_contact *edge;
    struct trial_contact *trial;
    const struct prediction *ends[2];
    struct relative_pose end;
    double travel;
    struct row_terms terms;
};

/* The matching manifold at the step's start, or NULL unless that was touching. */
static const struct contact_manifold *manifold_at_start(const struct position_stage *stage,
                                                        const struct contact *contact,
                                                        const struct contact_manifold *manifold)
{
    const struct contact_manifold *start = manifold_matching(
        island_manifolds(stage->island, contact), contact->manifold_count, manifold->normal);
    bool touched = start && !contact->impacted &&
                   (manifolds_normal_force(start, 1) > 0 ||
                    manifolds_least_gap(start, 1) <= UNMOVED * contact->size);
    return touched ? start : NULL;
}

/* The point with the least gap, or NULL if several are level. */
static const struct contact_point *lowest_point(const struct contact *contact,
                                                const struct contact_manifold *manifold)
{
    const struct contact_point *found = NULL;
    double min_gap = manifolds_least_gap(manifold, 1);
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        if (point->gap > min_gap + GAP_TOLERANCE * contact->size)
            continue;
        if (found)
            return NULL;
        found = point;
    }
    return found;
}

/* Whether rolling on a cylinder's rim explains this offset of the contact point, which then moves
 * faster than the material. */
static bool has_rolled(const struct position_stage *stage, const struct contact_linearisation *pair,
                       dvec3 offset)
{
    const struct solver_island *island = stage->island;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider =
            &island->model->colliders.items[pair->edge->contact->collider[side]];
        if (collider->geometry->kind != GEOMETRY_CYLINDER)
            continue;
        dquat axes =
            quat_mul(island->bodies.items[pair->edge->node[side]].orientation, collider->rotation);
        if (fabs(quat_unrotate(axes, offset).y) <= pair->travel &&
            vec_length(offset) < collider->geometry->radius)
            return true;
    }
    return false;
}

static dvec3 arm_at_start(const struct position_stage *stage,
                          const struct contact_linearisation *pair,
                          const struct contact_manifold *start,
                          const struct contact_manifold *manifold,
                          const struct contact_point *point)
{
    const struct contact *contact = pair->edge->contact;
    const struct contact_point *lowest = lowest_point(contact, start);
    if (lowest && has_rolled(stage, pair, vec_sub(point->arm, lowest->arm)) &&
        point == lowest_point(contact, manifold))
        return lowest->arm;
    dvec3 arm = manifold_nearest_point(start, point->arm)->arm;
    bool same = manifold_nearest_point(manifold, arm) == point &&
                vec_length(vec_sub(arm, point->arm)) <= 2 * pair->travel + UNMOVED * contact->size;
    return same ? arm
                : vec_sub(point->arm, vec_cross(pair->ends[0]->displacement.turn, point->arm));
}

static double closing_at_start(const struct position_stage *stage,
                               const struct contact_linearisation *pair, dvec3 arm, dvec3 normal)
{
    const struct spatial *from = pair->terms.from;
    return -vec_dot(relative_velocity(from[0], from[1], arm, stage->island->system.apart), normal);
}

/* A bounce that the search for impacts just missed gets no row, so that the next step finds it. */
static bool will_bounce(const struct position_stage *stage,
                        const struct contact_linearisation *pair, const struct point_terms *point)
{
    const struct island_contact *edge = pair->edge;
    return edge->contact->restitution > 0 && !edge->contact->impacted &&
           closing_at_start(stage, pair, point->arm, point->normal) >
               2 * ballistic_min_impact_speed(stage->island, edge->contact, edge->node,
                                              point->normal);
}

/* The gaps are known at the predicted poses, and are linearised about those.
 *
 * Friction acts on the mean of the slips at the two ends of the step, so that a pivot does not
 * creep. The whole manifold takes one such bias, or its points could not all stick. A new manifold,
 * or a mesh's next facet, stops an approach inelastically even where no impact was found. */
static void linearise_at_end(const struct position_stage *stage,
                             const struct contact_linearisation *pair,
                             const struct contact_manifold *manifold, struct point_terms *points)
{
    struct contact *contact = pair->edge->contact;
    bool faceted = stage->island->model->colliders.items[contact->collider[1]].geometry->kind ==
                   GEOMETRY_SURFACE;
    const struct prediction *a = pair->ends[0], *b = pair->ends[1];
    const struct contact_manifold *start = manifold_at_start(stage, contact, manifold);
    dvec3 slip_bias = vec_zero();
    for (int i = 0; i < manifold->count; i++) {
        const struct contact_point *point = &manifold->points[i];
        struct point_terms *terms = &points[i];
        if (start) {
            terms->normal = start->normal;
            terms->arm = arm_at_start(stage, pair, start, manifold, point);
        }
        dvec3 velocity =
            relative_velocity(a->velocity, b->velocity, terms->arm, stage->island->system.apart);
        dvec3 later = relative_velocity((struct spatial){a->velocity.linear, a->spin},
                                        (struct spatial){b->velocity.linear, b->spin}, point->arm,
                                        pair->end.apart);
        terms->bias -= vec_dot(velocity, terms->normal);
        terms->active = point->gap < max_direct_fall * contact->size &&
                        ((start && point->normal_force > 0) || !will_bounce(stage, pair, terms));
        contact->arrests |=
            terms->active && (!start || faceted) && contact->restitution < 1 &&
            closing_at_start(stage, pair, point->arm, manifold->normal) > pair->terms.min_slip;
        if (start && point->normal_force > 0)
            slip_bias =
                vec_add_scaled(slip_bias, vec_sub(later, velocity),
                               point->normal_force / (2 * manifolds_normal_force(manifold, 1)));
    }
    for (int i = 0; i < manifold->count; i++)
        points[i].slip_bias = slip_bias;
}

/* Updates the trial manifolds to the predicted poses. After a small change they are only moved to
 * first order: a narrow phase that picked other points each time would keep the iteration from
 * converging. */
static void update_trial(struct position_stage *stage, struct contact_linearisation *pair)
{
    struct solver_island *island = stage->island;
    const struct contact *contact = pair->edge->contact;
    struct trial_contact *trial = pair->trial;
    struct contact_manifold *manifolds = &stage->workspace->manifolds.items[trial->first_manifold];
    struct displacement since[2];
    for (int side = 0; side < 2; side++) {
        pair->end.orientation[side] =
            prediction_with_orientation(stage, pair->edge->node[side])->orientation;
        const struct displacement *displacement = &pair->ends[side]->displacement;
        dvec3 turn = vec_sub(displacement->turn, trial->displacement[side].angular);
        since[side] = (struct displacement){
            vec_sub(displacement->shift, trial->displacement[side].linear), turn, vec_norm1(turn)};
        trial->displacement[side] = (struct spatial){displacement->shift, displacement->turn};
    }
    pair->end.apart = vec_add(island->system.apart, vec_sub(pair->ends[0]->displacement.shift,
                                                            pair->ends[1]->displacement.shift));
    trial->travel +=
        contact_travel(contact, island->model, island->system.apart, &since[0], &since[1]);
    if (trial->at_end && trial->travel <= graze_depth * contact->size &&
        !manifolds_need_new_points(manifolds, trial->manifold_count, UNMOVED * contact->size)) {
        manifolds_move(manifolds, trial->manifold_count, pair->end.apart,
                       (struct spatial){since[0].shift, since[0].turn},
                       (struct spatial){since[1].shift, since[1].turn});
        return;
    }

    trial->at_end = true;
    trial->travel = 0;
    trial->passing = contact->passing;
    trial->manifold_count =
        contact_collide(contact, island->model, &pair->end, contact_margin(contact),
                        &trial->passing, manifolds, trial->manifold_count);
    note_rounding(stage, island->model->colliders.items[contact->collider[0]].reach);
    island->system.work += work_of_collision;
}

static void add_contact(struct position_stage *stage, const struct island_contact *edge,
                        struct trial_contact *trial)
{
    struct solver_island *island = stage->island;
    struct contact *contact = edge->contact;
    const struct prediction *predictions = stage->workspace->predictions.items;
    direct_set_pair(island, edge->node);
    struct contact_linearisation pair = {edge,
                                         trial,
                                         {&predictions[edge->node[0]], &predictions[edge->node[1]]},
                                         .terms = direct_row_terms(island, edge, stage->speeds)};
    pair.travel = contact_travel(contact, island->model, island->system.apart,
                                 &pair.ends[0]->displacement, &pair.ends[1]->displacement);
    struct contact_manifold *manifolds = &stage->workspace->manifolds.items[trial->first_manifold];
    if (trial->at_end ||
        (!contact->impacts_exhausted &&
         (contact->impacted || contact->travel + pair.travel > UNMOVED * contact->size ||
          manifolds_need_new_points(manifolds, trial->manifold_count, UNMOVED * contact->size))))
        update_trial(stage, &pair);

    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + trial->manifold_count; manifold++) {
        struct point_terms points[MAX_POINTS];
        for (int i = 0; i < manifold->count; i++)
            points[i] =
                (struct point_terms){true, manifold->normal, manifold->points[i].arm,
                                     (manifold->points[i].gap - contact->penetration) / stage->h};
        if (trial->at_end)
            linearise_at_end(stage, &pair, manifold, points);
        contact_add_rows(&island->system, contact, manifold, points, &pair.terms);
    }
}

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
            contact->arrests |= contact->restitution < 1 && closing > terms.min_slip &&
                                point->gap < (closing + stage->speeds.kick) * 2 * stage->h;
        }
    }
    contact->arrests |=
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
    cache->arrests = false;
    for (int side = 0; side < 2; side++) {
        const struct island_body *body = &island->bodies.items[joint->node[side]];
        from[side] =
            spatial_scale(body->cache ? body->base : body->velocity, body->dynamics->time_scale);
    }
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        force =
            spatial_add_scaled(force, (struct spatial){row->linear, row->turn}, cache->forces[i]);
        double rate = joint_row_rate(row, view->pose.apart, from[0], from[1]);
        if (row->role == ROW_LIMIT)
            cache->arrests |=
                rate < 0 && cache->forces[i] == 0 && row->error < -2 * rate * stage->h;
        else if (row->role == ROW_LOCK && island->velocity_reset)
            cache->arrests |= fabs(rate) > slip_tolerances * stage->speeds.tolerance;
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
        if (!contact->impacted && contact->travel > UNMOVED * contact->size) {
            struct relative_pose now = island_pose(island, edge->node);
            contact_refresh(island->store, contact, &now);
        }
        size_t first = workspace->manifolds.count;
        if (!ARRAY_RESIZE(&island->arena, workspace->manifolds,
                          first + (size_t)contact_most_manifolds(contact, island->model)))
            return false;
        workspace->trials.items[i] =
            (struct trial_contact){(uint32_t)first, contact->manifold_count};
        memcpy(&workspace->manifolds.items[first], island_manifolds(island, contact),
               contact->manifold_count * sizeof(struct contact_manifold));
        warm_start_contact(stage, edge, &workspace->manifolds.items[first]);
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        warm_start_joint(stage, joint);
    return true;
}

/* The first prediction, from the warm start. While its corrections change smoothly the next is
 * extrapolated, which saves a solve. A new torque can spin a small body far before its joint
 * reacts, and then the velocity from before the kick is the better guess. */
static void prediction_begin(const struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    struct prediction *predictions = stage->workspace->predictions.items;
    for (uint32_t node = 0; node < island->body_count; node++) {
        struct solver_body *body = &island->system.bodies.items[node];
        struct body_cache *cache = island->bodies.items[node].cache;
        solver_body_apply_impulse(body);
        struct spatial velocity = solver_body_velocity(body),
                       trend = spatial_add_scaled(cache->correction, cache->earlier_correction, -1);
        bool smooth =
            2 * body_speed(body->dynamics, trend) < body_speed(body->dynamics, cache->correction);
        struct spatial expected = spatial_add_scaled(cache->correction, trend, 1);
        struct spatial guess = smooth ? spatial_add_scaled(velocity, expected, 1) : velocity;
        struct spatial base =
            spatial_scale(island->bodies.items[node].base, body->dynamics->time_scale);
        bool overshoots =
            vec_norm1(vec_sub(guess.angular, base.angular)) * stage->h > max_direct_turn;
        predictions[node] = prediction_of(overshoots ? base : guess, stage->h);
        cache->earlier_correction = cache->correction;
        cache->correction = spatial_scale(velocity, -1);
    }
    for (uint32_t node = island->body_count; node < island->bodies.count; node++)
        predictions[node] = prediction_of(island_step_velocity(island, node), stage->h);
}

static void prediction_store_corrections(const struct solver_island *island)
{
    ARRAY_EACH(const struct solver_body, body, island->system.bodies) {
        const struct island_body *owner = &island->bodies.items[body->owner];
        struct body_cache *cache = owner->cache;
        cache->correction = spatial_add_scaled(cache->correction, solver_body_velocity(body), 1);
        island_store_reaction(owner, body->change, island_stage_seconds(island));
    }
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
    contact->min_gap = manifolds_least_gap(manifolds, contact->manifold_count);
}

static void position_stage_add_rows(struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    system_clear_rows(&island->system);
    for (size_t i = 0; i < island->contacts.count; i++)
        if (island->contacts.items[i].contact->live)
            add_contact(stage, &island->contacts.items[i], &stage->workspace->trials.items[i]);
    ARRAY_EACH(struct island_joint, joint, island->joints)
        add_joint(stage, joint);
    island->system.work += 3 * (double)island->system.rows.count;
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
    struct position_stage stage = {island, workspace, island->h, island_stage_seconds(island),
                                   direct_speed_scales(island)};
    if (!direct_begin_system(island) || !begin_trials(&stage))
        return;
    prediction_begin(&stage);
    decay_self_stress(island);
    bool converged = relinearise(&stage);
    system_store_outcome(&island->system, slip_tolerances * stage.speeds.tolerance);
    for (size_t i = 0; i < island->contacts.count; i++)
        if (island->contacts.items[i].contact->live)
            store_trial(&stage, island->contacts.items[i].contact, &workspace->trials.items[i],
                        converged);
    prediction_store_corrections(island);
    direct_apply_impulses(island, workspace, island->whole_kick ? WITH_KICK : BEFORE_KICK);
}
