/* The rows of the position stage. Their impulses act along the normals of the step's start, and
 * leave no gap below zero at its end.
 *
 * The gaps are those of the true shapes at the predicted end poses. Gaps between material points
 * would lift a rolling ball, and a normal from the start would trip a box on a tile's edge. */
#include <assert.h>

#include "sim/joints/swing_twist.h"
#include "sim/solver/ballistic.h"
#include "sim/solver/position_stage.h"

static void note_rounding(struct position_stage *stage, double length)
{
    double extent = vec_norm1(stage->island->system.apart) + length;
    stage->rounding = scalar_max(stage->rounding, 16 * DBL_EPSILON * extent / stage->h);
}

/* Whether a limit on an angle bears no load, and is farther than its ends can turn in the step. */
static bool is_out_of_reach(const struct joint_row *row, double force, double turn)
{
    return force == 0 && row->error > 2 * turn * scalar_max(vec_norm1(row->turn), 1);
}

/* Finds the errors of a hinge's or a ball's locks without their Jacobians. False for other joints,
 * and if a limit may be reached. */
static bool find_lock_errors(const struct island_joint *joint, const struct joint_pose *pose,
                             double turn, double *errors)
{
    const struct joint *kind = joint->view.joint;
    const struct joint_rows *rows = &joint->view.rows;
    if ((kind->type != &hinge_joint && kind->type != &ball_joint) || kind->idle)
        return false;
    for (int i = rows->tie_rows; i < rows->count; i++)
        if (rows->rows[i].role == ROW_LIMIT &&
            !is_out_of_reach(&rows->rows[i], joint->cache->forces[i], turn))
            return false;
    for (int i = 0; i < 3; i++)
        errors[i] = pose->gap.at[i];
    return kind->type == &ball_joint || kind->flat || swing_errors(pose, &errors[3]);
}

/* The bias is c(q') / h - J v, for the predicted q' and v; a tree has that v in its nodes' offsets.
 * A violation that the step starts with is kept, and left to depenetration. */
__attribute__((flatten)) static void add_joint(struct position_stage *stage,
                                               struct island_joint *joint)
{
    struct solver_island *island = stage->island;
    struct system *system = &island->system;
    const struct joint_view *view = island_joint_view(joint);
    const struct prediction *a = prediction_with_orientation(stage, joint->node[0]),
                            *b = prediction_with_orientation(stage, joint->node[1]);
    dvec3 apart = island_apart(island, joint->node);
    struct joint_pose pose;
    vec_store(&system->apart, apart);
    joint_find_pose(view->joint, island->model,
                    vec_add(apart, vec_sub(a->displacement.shift, b->displacement.shift)),
                    (dquat[]){a->orientation, b->orientation}, view->rows.coordinate.error, &pose);
    double errors[MAX_JOINT_ROWS] = {0};
    bool has_limits =
        !stage->tree ||
        !find_lock_errors(joint, &pose, a->displacement.angle + b->displacement.angle, errors);
    if (has_limits) {
        struct joint_rows end;
        pose.near_angle +=
            stage->h * joint_row_rate(&view->rows.coordinate, apart, a->velocity, b->velocity);
        joint_find_rows(view->joint, &pose, &end);
        assert(end.count == view->rows.count);
        for (int i = 0; i < end.count; i++)
            errors[i] = end.rows[i].error;
    }

    if (!stage->tree || has_limits || view->joint->motor)
        direct_set_pair(island, joint->node);
    struct forest_row *lock =
        stage->tree ? tree_locks(stage->tree, (size_t)(joint - island->joints.items)) : NULL;
    bool strained = joint_strain(view->joint, &joint->result.measure) > JOINT_SLOP;
    double per_second = 1 / stage->h;
    for (int i = 0; i < view->rows.count; i++) {
        const struct joint_row *row = &view->rows.rows[i];
        double bias = (errors[i] - (strained ? joint_row_violation(row) : 0)) * per_second;
        if (lock && row->role == ROW_LOCK)
            lock++->bias = bias;
        else if (has_limits || row->role == ROW_MOTOR)
            joint_add_row(system, view, i, joint->cache, &joint->result.booked,
                          row->role == ROW_MOTOR
                              ? -joint->cache->motor_speed
                              : bias - joint_row_rate(row, apart, a->velocity, b->velocity),
                          stage->seconds);
    }
    note_rounding(stage, view->joint->size);
    system->work += work_of_collision;
    if (!view->joint->has_drive)
        return;
    struct drive_end ends[4];
    prediction_of_drive(stage, joint, ends);
    note_rounding(stage, drive_add_blocks(island, joint, ends));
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
                                                        const struct contact_linearisation *pair,
                                                        const struct contact_manifold *manifold)
{
    const struct contact *contact = pair->edge->contact;
    double per_radius = contact_per_radius(contact, stage->island->model);
    const struct contact_manifold *start = manifold_matching(
        island_manifolds(stage->island, contact), contact->manifold_count, manifold, per_radius);
    bool touched = start && !contact->impacted &&
                   (manifolds_normal_force(start, 1) > 0 ||
                    manifolds_min_gap(start, 1) <= CONTACT_SLOP * contact->size) &&
                   (per_radius == 0 || manifolds_distance(start, manifold) <=
                                           2 * pair->travel + CONTACT_SLOP * contact->size);
    return touched ? start : NULL;
}

/* The point with the least gap, or NULL if several are level. */
static const struct contact_point *lowest_point(const struct contact *contact,
                                                const struct contact_manifold *manifold)
{
    const struct contact_point *found = NULL;
    double min_gap = manifolds_min_gap(manifold, 1);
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

/* Whether rolling on a cylinder's rim or on an ellipsoid explains this offset of the contact point,
 * which then moves faster than the material. An ellipsoid's radius of curvature is at most its
 * outer radius squared over its inner. */
static bool has_rolled(const struct position_stage *stage, const struct contact_linearisation *pair,
                       dvec3 offset)
{
    const struct solver_island *island = stage->island;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider =
            &island->model->colliders.items[pair->edge->contact->collider[side]];
        if (collider->geometry->kind == GEOMETRY_ELLIPSOID &&
            vec_length(offset) <=
                2 * pair->travel *
                    (1 + collider->geometry->outer_radius / collider->geometry->inner_radius))
            return true;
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
    bool same =
        manifold_nearest_point(manifold, arm) == point &&
        vec_length(vec_sub(arm, point->arm)) <= 2 * pair->travel + CONTACT_SLOP * contact->size;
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
    bool faceted = contact_max_manifolds(contact, stage->island->model) > 1;
    const struct prediction *a = pair->ends[0], *b = pair->ends[1];
    const struct contact_manifold *start = manifold_at_start(stage, pair, manifold);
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
        contact->inelastic_stop |=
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
        !manifolds_need_new_points(manifolds, trial->manifold_count,
                                   CONTACT_SLOP * contact->size)) {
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
    island->system.work += island_work_of_collision(island, contact);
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
         (contact->impacted || contact->travel + pair.travel > CONTACT_SLOP * contact->size ||
          manifolds_need_new_points(manifolds, trial->manifold_count,
                                    CONTACT_SLOP * contact->size))))
        update_trial(stage, &pair);

    for (struct contact_manifold *manifold = manifolds;
         manifold < manifolds + trial->manifold_count; manifold++) {
        struct point_terms points[MAX_POINTS];
        for (int i = 0; i < manifold->count; i++)
            points[i] =
                (struct point_terms){true, manifold->normal, manifold->points[i].arm,
                                     (manifold->points[i].gap - contact->overlap_gap) / stage->h};
        if (trial->at_end)
            linearise_at_end(stage, &pair, manifold, points);
        contact_add_rows(&island->system, contact, manifold, points, &pair.terms);
    }
}

void position_stage_add_rows(struct position_stage *stage)
{
    struct solver_island *island = stage->island;
    system_clear_rows(&island->system);
    for (uint32_t node = 0; stage->tree && node < island->body_count; node++)
        tree_set_offset(stage->tree, node,
                        spatial_add_scaled(island->system.bodies.items[node].velocity,
                                           stage->workspace->predictions.items[node].velocity, -1));
    for (size_t i = 0; i < island->contacts.count; i++)
        if (island->contacts.items[i].contact->live)
            add_contact(stage, &island->contacts.items[i], &stage->workspace->trials.items[i]);
    ARRAY_EACH(struct island_joint, joint, island->joints)
        add_joint(stage, joint);
    island->system.work += 3 * (double)island->system.rows.count;
}
