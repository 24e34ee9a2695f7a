/* The position stage of the direct method: its impulses act along the normals of the step's start,
 * and leave no gap below zero at its end.
 *
 * The gaps are those of the true shapes at the end poses. Material points would lift a rolling
 * ball, and a normal from the start would trip a box on the next tile's edge. The end poses depend
 * on the impulses, so the rows are linearised again until the two agree. */
#include <string.h>

#include "sim/solver/ballistic.h"
#include "sim/solver/direct.h"

struct stage {
    struct solver_island *island;
    struct direct_workspace *workspace;
    double h, seconds; /* of the step, and for which these impulses stand */
    struct speeds speeds;
    double rounding; /* m/s: of the gaps; 0 while none is measured anew */
};

static struct prediction predict(struct spatial velocity, double h)
{
    dvec3 turn = vec_scale(velocity.angular, h);
    return (struct prediction){velocity, {vec_scale(velocity.linear, h), turn, vec_length(turn)}};
}

/* Returns the largest change in a body's velocity. */
static double predict_anew(struct stage *stage)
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
        *prediction = predict(velocity, stage->h);
    }
    return change;
}

/* With the orientation and the spin at the end. */
static const struct prediction *predict_turn(const struct stage *stage, uint32_t node)
{
    const struct solver_island *island = stage->island;
    struct prediction *prediction = &stage->workspace->predictions.items[node];
    if (prediction->turned)
        return prediction;
    prediction->turned = true;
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

static void note_rounding(struct stage *stage, double length)
{
    double extent = vec_norm1(stage->island->system.apart) + length;
    stage->rounding = scalar_max(stage->rounding, 16 * DBL_EPSILON * extent / stage->h);
}

/* A violation that the step starts with is kept, and left to depenetration. */
static void add_joint(struct stage *stage, struct island_joint *joint)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    const struct joint_view *view = island_joint_view(joint);
    const struct prediction *a = predict_turn(stage, joint->node[0]),
                            *b = predict_turn(stage, joint->node[1]);
    direct_set_ends(island, joint->node);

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
struct approach {
    const struct island_contact *edge;
    struct trial *trial;
    const struct prediction *ends[2];
    struct relative_pose end;
    double travel;
    struct row_terms terms;
};

/* The patch that this one was at the step's start, if that was touching. */
static const struct contact_manifold *trace_manifold(const struct stage *stage,
                                                     const struct contact *contact,
                                                     const struct contact_manifold *manifold)
{
    const struct contact_manifold *start = manifold_facing(
        island_manifolds(stage->island, contact), contact->manifold_count, manifold->normal);
    bool touched =
        start && !contact->impacted &&
        (manifolds_load(start, 1) > 0 || manifolds_least_gap(start, 1) <= UNMOVED * contact->size);
    return touched ? start : NULL;
}

/* Unless several are level. */
static const struct contact_point *lowest_point(const struct contact *contact,
                                                const struct contact_manifold *manifold)
{
    const struct contact_point *found = NULL;
    double least = manifolds_least_gap(manifold, 1);
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        if (point->gap > least + TOUCHING * contact->size)
            continue;
        if (found)
            return NULL;
        found = point;
    }
    return found;
}

/* Whether a point of contact has rolled so far along a cylinder's rim. It outruns the material. */
static bool has_rolled(const struct stage *stage, const struct approach *approach, dvec3 way)
{
    const struct solver_island *island = stage->island;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider =
            &island->model->colliders.items[approach->edge->contact->collider[side]];
        if (collider->geometry->kind != GEOMETRY_CYLINDER)
            continue;
        dquat axes = quat_mul(island->bodies.items[approach->edge->node[side]].orientation,
                              collider->rotation);
        if (fabs(quat_unrotate(axes, way).y) <= approach->travel &&
            vec_length(way) < collider->geometry->radius)
            return true;
    }
    return false;
}

static dvec3 trace_arm(const struct stage *stage, const struct approach *approach,
                       const struct contact_manifold *start,
                       const struct contact_manifold *manifold, const struct contact_point *point)
{
    const struct contact *contact = approach->edge->contact;
    const struct contact_point *lowest = lowest_point(contact, start);
    if (lowest && has_rolled(stage, approach, vec_sub(point->arm, lowest->arm)) &&
        point == lowest_point(contact, manifold))
        return lowest->arm;
    dvec3 arm = manifold_nearest_point(start, point->arm)->arm;
    bool same =
        manifold_nearest_point(manifold, arm) == point &&
        vec_length(vec_sub(arm, point->arm)) <= 2 * approach->travel + UNMOVED * contact->size;
    return same ? arm
                : vec_sub(point->arm, vec_cross(approach->ends[0]->displacement.turn, point->arm));
}

static double closing_at_start(const struct stage *stage, const struct approach *approach,
                               dvec3 arm, dvec3 normal)
{
    const struct spatial *from = approach->terms.from;
    return -vec_dot(relative_velocity(from[0], from[1], arm, stage->island->system.apart), normal);
}

/* A bounce that the search for impacts just missed is left for the next step to find. */
static bool will_bounce(const struct stage *stage, const struct approach *approach,
                        const struct point_terms *point)
{
    const struct island_contact *edge = approach->edge;
    return edge->contact->restitution > 0 && !edge->contact->impacted &&
           closing_at_start(stage, approach, point->arm, point->normal) >
               2 * ballistic_min_impact_speed(stage->island, edge->contact, edge->node,
                                              point->normal);
}

/* The gaps are known for the present prediction, and taken to vary from there as the rows say.
 * Friction stops the mean of the slip at the two ends of the step, so that a pivot does not creep.
 * The whole patch takes one correction for that, or its points could not all stick. A patch that is
 * new, or a mesh's next facet, stops what closes on it even where no impact was found. */
static void linearise_at_the_end(const struct stage *stage, const struct approach *approach,
                                 const struct contact_manifold *manifold,
                                 struct point_terms *points)
{
    struct contact *contact = approach->edge->contact;
    bool faceted = stage->island->model->colliders.items[contact->collider[1]].geometry->kind ==
                   GEOMETRY_SURFACE;
    const struct prediction *a = approach->ends[0], *b = approach->ends[1];
    const struct contact_manifold *start = trace_manifold(stage, contact, manifold);
    dvec3 slip_bias = vec_zero();
    for (int i = 0; i < manifold->count; i++) {
        const struct contact_point *point = &manifold->points[i];
        struct point_terms *terms = &points[i];
        if (start) {
            terms->normal = start->normal;
            terms->arm = trace_arm(stage, approach, start, manifold, point);
        }
        dvec3 velocity =
            relative_velocity(a->velocity, b->velocity, terms->arm, stage->island->system.apart);
        dvec3 later = relative_velocity((struct spatial){a->velocity.linear, a->spin},
                                        (struct spatial){b->velocity.linear, b->spin}, point->arm,
                                        approach->end.apart);
        terms->bias -= vec_dot(velocity, terms->normal);
        terms->wanted =
            point->gap < max_direct_fall * contact->size &&
            ((start && point->normal_force > 0) || !will_bounce(stage, approach, terms));
        contact->arrests |= terms->wanted && (!start || faceted) && contact->restitution < 1 &&
                            closing_at_start(stage, approach, point->arm, manifold->normal) >
                                approach->terms.min_slip;
        if (start && point->normal_force > 0)
            slip_bias = vec_add_scaled(slip_bias, vec_sub(later, velocity),
                                       point->normal_force / (2 * manifolds_load(manifold, 1)));
    }
    for (int i = 0; i < manifold->count; i++)
        points[i].slip_bias = slip_bias;
}

/* After a small change of the prediction, the patches are moved and not made anew. A manifold that
 * picked other points each time would keep the iteration from settling. */
static void look_ahead(struct stage *stage, struct approach *approach)
{
    struct solver_island *island = stage->island;
    const struct contact *contact = approach->edge->contact;
    struct trial *trial = approach->trial;
    struct contact_manifold *manifolds = &stage->workspace->manifolds.items[trial->first_manifold];
    struct displacement since[2];
    for (int side = 0; side < 2; side++) {
        approach->end.orientation[side] =
            predict_turn(stage, approach->edge->node[side])->orientation;
        const struct displacement *displacement = &approach->ends[side]->displacement;
        dvec3 turn = vec_sub(displacement->turn, trial->seen[side].angular);
        since[side] = (struct displacement){vec_sub(displacement->shift, trial->seen[side].linear),
                                            turn, vec_norm1(turn)};
        trial->seen[side] = (struct spatial){displacement->shift, displacement->turn};
    }
    approach->end.apart =
        vec_add(island->system.apart, vec_sub(approach->ends[0]->displacement.shift,
                                              approach->ends[1]->displacement.shift));
    trial->travel +=
        contact_travel(contact, island->model, island->system.apart, &since[0], &since[1]);
    if (trial->ahead && trial->travel <= graze_depth * contact->size &&
        !manifolds_need_new_points(manifolds, trial->manifold_count, UNMOVED * contact->size)) {
        manifolds_move(manifolds, trial->manifold_count, approach->end.apart,
                       (struct spatial){since[0].shift, since[0].turn},
                       (struct spatial){since[1].shift, since[1].turn});
        return;
    }

    trial->ahead = true;
    trial->travel = 0;
    trial->passing = contact->passing;
    trial->manifold_count =
        contact_collide(contact, island->model, &approach->end, contact_margin(contact),
                        &trial->passing, manifolds, trial->manifold_count);
    note_rounding(stage, island->model->colliders.items[contact->collider[0]].reach);
    island->system.work += work_of_collision;
}

static void add_contact(struct stage *stage, const struct island_contact *edge, struct trial *trial)
{
    struct solver_island *island = stage->island;
    struct contact *contact = edge->contact;
    const struct prediction *predictions = stage->workspace->predictions.items;
    direct_set_ends(island, edge->node);
    struct approach approach = {edge,
                                trial,
                                {&predictions[edge->node[0]], &predictions[edge->node[1]]},
                                .terms = direct_row_terms(island, edge, stage->speeds)};
    approach.travel =
        contact_travel(contact, island->model, island->system.apart,
                       &approach.ends[0]->displacement, &approach.ends[1]->displacement);
    struct contact_manifold *manifolds = &stage->workspace->manifolds.items[trial->first_manifold];
    if (trial->ahead ||
        (!contact->spent &&
         (contact->impacted || contact->travel + approach.travel > UNMOVED * contact->size ||
          manifolds_need_new_points(manifolds, trial->manifold_count, UNMOVED * contact->size))))
        look_ahead(stage, &approach);

    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + trial->manifold_count; manifold++) {
        struct point_terms points[MAX_POINTS];
        for (int i = 0; i < manifold->count; i++)
            points[i] =
                (struct point_terms){true, manifold->normal, manifold->points[i].arm,
                                     (manifold->points[i].gap - contact->penetration) / stage->h};
        if (trial->ahead)
            linearise_at_the_end(stage, &approach, manifold, points);
        contact_add_rows(&island->system, contact, manifold, points, &approach.terms);
    }
}

/* A contact dissipates in this step if it slides, or if it stops an approach that does not bounce
 * in full. Adds what its last forces would give its bodies, which is the first guess. */
static void begin_contact(const struct stage *stage, const struct island_contact *edge,
                          const struct contact_manifold *manifolds)
{
    struct solver_island *island = stage->island;
    struct contact *contact = edge->contact;
    direct_set_ends(island, edge->node);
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
        contact->restitution < 1 && manifolds_load(manifolds, contact->manifold_count) == 0;
    system_add_impulse(&island->system, spatial_scale(force, stage->seconds));
}

/* The same for a joint, which dissipates where it meets a limit or is jolted. */
static void begin_joint(const struct stage *stage, struct island_joint *joint)
{
    struct solver_island *island = stage->island;
    const struct joint_view *view = island_joint_view(joint);
    struct joint_cache *cache = joint->cache;
    struct spatial force = {0}, from[2];
    direct_set_ends(island, joint->node);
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

static bool begin_trials(const struct stage *stage)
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
        workspace->trials.items[i] = (struct trial){(uint32_t)first, contact->manifold_count};
        memcpy(&workspace->manifolds.items[first], island_manifolds(island, contact),
               contact->manifold_count * sizeof(struct contact_manifold));
        begin_contact(stage, edge, &workspace->manifolds.items[first]);
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        begin_joint(stage, joint);
    return true;
}

/* While the corrections change smoothly the next can be extrapolated, which saves a solve. A new
 * torque would spin a small body wildly until its joint has answered, and that is no guess. */
static void predict_from_kept_forces(const struct stage *stage)
{
    struct solver_island *island = stage->island;
    struct prediction *predictions = stage->workspace->predictions.items;
    for (uint32_t node = 0; node < island->body_count; node++) {
        struct solver_body *body = &island->system.bodies.items[node];
        struct body_cache *cache = island->bodies.items[node].cache;
        solver_body_respond(body);
        struct spatial velocity = solver_body_velocity(body),
                       trend = spatial_add_scaled(cache->correction, cache->earlier_correction, -1);
        bool smooth =
            2 * body_speed(body->dynamics, trend) < body_speed(body->dynamics, cache->correction);
        struct spatial expected = spatial_add_scaled(cache->correction, trend, 1);
        struct spatial guess = smooth ? spatial_add_scaled(velocity, expected, 1) : velocity;
        struct spatial base =
            spatial_scale(island->bodies.items[node].base, body->dynamics->time_scale);
        bool wild = vec_norm1(vec_sub(guess.angular, base.angular)) * stage->h > max_direct_turn;
        predictions[node] = predict(wild ? base : guess, stage->h);
        cache->earlier_correction = cache->correction;
        cache->correction = spatial_scale(velocity, -1);
    }
    for (uint32_t node = island->body_count; node < island->bodies.count; node++)
        predictions[node] = predict(island_step_velocity(island, node), stage->h);
}

static void note_corrections(const struct solver_island *island)
{
    ARRAY_EACH(const struct solver_body, body, island->system.bodies) {
        const struct island_body *owner = &island->bodies.items[body->owner];
        struct body_cache *cache = owner->cache;
        cache->correction = spatial_add_scaled(cache->correction, solver_body_velocity(body), 1);
        island_note_reaction(owner, body->change, island_stage_seconds(island));
    }
}

static void keep_trial(const struct stage *stage, struct contact *contact,
                       const struct trial *trial, bool settled)
{
    struct contact_manifold *manifolds = contact_claim_manifolds(stage->island->store, contact);
    contact->manifold_count = (uint8_t)trial->manifold_count;
    memcpy(manifolds, &stage->workspace->manifolds.items[trial->first_manifold],
           contact->manifold_count * sizeof *manifolds);
    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++)
        for (int point = 0; point < manifold->count; point++)
            manifold->points[point].fresh = manifold->points[point].normal_force == 0;
    if (!trial->ahead)
        return;
    contact->arrived = settled;
    contact->passing = trial->passing;
    contact->travel = trial->travel;
    contact->clearance = settled && !trial->passing ? contact_margin(contact) : -INFINITY;
    contact->min_gap = manifolds_least_gap(manifolds, contact->manifold_count);
}

static void add_rows(struct stage *stage)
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
static bool relinearise(struct stage *stage)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    struct effort effort = direct_effort(island, stage->speeds);
    double last_change = INFINITY;
    for (int count = 1, stalls = 0;; count++) {
        add_rows(stage);
        enum solution solution = system_solve_bounded(system, effort);
        island->infeasible = solution == ROWS_INFEASIBLE;
        island->unsolved = direct_is_unsolved(island, solution, stage->speeds);
        bool solved = solution == ROWS_MET;
        double change = predict_anew(stage);
        bool settled = change <= 10 * stage->speeds.tolerance + stage->rounding;
        stalls += !solved || !(change < last_change);
        bool last = count == MAX_NEWTON_STEPS || stalls == RELINEARISATION_STALLS ||
                    system_is_over_budget(system);
        bool dropped =
            (settled || last || !solved) && system_drop_bias(system, effort, solved && !last);
        system_keep_sound_forces(system, stage->seconds, solution);
        if (settled || last || dropped)
            return settled && !dropped;
        last_change = change;
    }
}

/* Loops of joints can hold a stress that no load calls for, and a solve keeps what it starts with.
 * One that a singular pose has left would buckle the links. */
static void shed_self_stress(struct solver_island *island)
{
    if (!island_has_loops(island))
        return;
    ARRAY_EACH(struct island_joint, joint, island->joints)
        for (int i = 0; i < joint->view.rows.count; i++)
            if (joint->view.rows.rows[i].role == ROW_LOCK)
                joint->cache->forces[i] *= kept_stress;
}

void direct_position_stage(struct solver_island *island, struct direct_workspace *workspace)
{
    struct stage stage = {island, workspace, island->h, island_stage_seconds(island),
                          direct_speeds(island)};
    if (!direct_begin_system(island) || !begin_trials(&stage))
        return;
    predict_from_kept_forces(&stage);
    shed_self_stress(island);
    bool settled = relinearise(&stage);
    system_keep_outcome(&island->system, slip_tolerances * stage.speeds.tolerance);
    for (size_t i = 0; i < island->contacts.count; i++)
        if (island->contacts.items[i].contact->live)
            keep_trial(&stage, island->contacts.items[i].contact, &workspace->trials.items[i],
                       settled);
    note_corrections(island);
    direct_deliver(island, workspace, island->whole_kick ? WITH_KICK : BEFORE_KICK);
}
