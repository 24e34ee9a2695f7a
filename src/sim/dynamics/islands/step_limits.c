#include "sim/dynamics/islands/step_limits.h"

#include <assert.h>

#include "sim/joints/pin.h"
#include "sim/solver/ballistic.h"

static const struct island_body *body_at(const struct solver_island *island, uint32_t node)
{
    return &island->bodies.items[node];
}

/* The greatest acceleration that the loads give any body. */
static double max_load_acceleration(const struct solver_island *island)
{
    double acceleration = 0;
    EACH_BODY(body, island)
        acceleration = scalar_max(acceleration,
                                  vec_norm1(body->load.linear) / body_solver_mass(body->dynamics));
    return acceleration;
}

struct survey_scales {
    double seconds;
    double rest_speed;
    double turn, travel; /* the most in a step: in radians, and in sizes */
};

static void note_spin(struct motion_survey *survey, dvec3 spin, struct survey_scales scales)
{
    if (vec_length_squared(spin) > scalar_square(survey->step_rate * scales.turn))
        survey->step_rate = vec_length(spin) / scales.turn;
}

static double momentum_along(const struct solver_island *island, uint32_t node, dvec3 direction)
{
    const struct island_body *body = body_at(island, node);
    return island_is_anchor(island, node)
               ? 0
               : body_solver_mass(body->dynamics) * vec_dot(body->velocity.linear, direction);
}

/* The striker is the body that has more momentum. */
static void note_impact(const struct solver_island *island, const uint32_t node[2], dvec3 normal,
                        struct motion_survey *survey)
{
    double momenta[] = {momentum_along(island, node[0], normal),
                        momentum_along(island, node[1], normal)};
    int side = fabs(momenta[1]) > fabs(momenta[0]);
    if (scalar_square(momenta[side]) <= vec_length_squared(survey->impact_momentum))
        return;
    const struct island_body *striker = body_at(island, node[side]),
                             *target = body_at(island, node[!side]);
    survey->impact_momentum = vec_scale(normal, momenta[side]);
    survey->impact_is_heavy =
        !island_is_anchor(island, node[!side]) &&
        body_solver_mass(striker->dynamics) >= heavy_ratio * body_solver_mass(target->dynamics) &&
        vec_norm1(target->velocity.linear) < vec_norm1(striker->velocity.linear) / heavy_ratio;
}

/* Whether an anchor's contact normal opposes the momentum, to within 60 degrees. */
static bool is_backed(const struct solver_island *island, dvec3 momentum)
{
    dvec3 direction = vec_normalize(momentum);
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        int side = island_is_anchor(island, edge->node[1]);
        if (edge->contact->manifold_count && island_is_anchor(island, edge->node[side]) &&
            vec_dot(island_manifolds(island, edge->contact)->normal, direction) * (side ? -2 : 2) >
                1)
            return true;
    }
    return false;
}

/* A soft row yields by about a h^2, where a is its force over the mass and h is the sub-step. */
static double substeps_for_load(const struct solver_island *island,
                                const struct island_contact *edge, double load)
{
    double acceleration = 0;
    for (int side = 0; side < 2; side++)
        if (!island_is_anchor(island, edge->node[side]))
            acceleration += load / body_inertial_mass(body_at(island, edge->node[side])->dynamics);
    double yield = overlap_target * island_accuracy(island) * accuracy_width(edge->contact->size);
    return island->model->settings.dt * sqrt(acceleration / yield);
}

static void survey_contact(const struct solver_island *island, const struct island_contact *edge,
                           struct survey_scales scales, struct motion_survey *survey)
{
    const struct contact *contact = edge->contact;
    struct spatial a = island_step_velocity(island, edge->node[0]),
                   b = island_step_velocity(island, edge->node[1]);
    dvec3 apart = island_apart(island, edge->node);
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    dvec3 shift = relative_velocity(a, b, vec_zero(), apart), turn = vec_sub(a.angular, b.angular);
    double load = 0, speed = 0, impact_depth = 0;
    bool near = false;
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        for (const struct contact_point *point = manifold->points;
             point < manifold->points + manifold->count; point++) {
            dvec3 velocity = vec_add(shift, vec_cross(turn, point->arm));
            double closing = -vec_dot(velocity, manifold->normal) * scales.seconds;
            bool counts =
                (point->normal_force != 0) | (point->gap - closing <= loaded_gap * contact->size);
            near |= counts;
            load += point->normal_force;
            speed = scalar_max(speed, counts * vec_norm1(velocity));
            impact_depth = scalar_max(impact_depth, closing - scalar_max(point->gap, 0));
        }
    }
    if (!near)
        return;

    const struct collider *colliders = island->model->colliders.items;
    for (int side = 0; side < 2; side++)
        if (colliders[contact->collider[side]].sweep > 0)
            note_spin(survey, (side ? b : a).angular, scales);
    enum geometry_kind kind = colliders[contact->collider[1]].geometry->kind;
    if (kind != GEOMETRY_PLANE && speed > survey->step_rate * scales.travel * contact->size)
        survey->step_rate = speed / (scales.travel * contact->size);
    double turning = vec_norm1(turn) * contact->size;
    bool moving = speed + turning > scales.rest_speed;
    survey->at_rest &= !moving;
    if (!contact->substepped && !moving)
        survey->substeps = scalar_max(survey->substeps, substeps_for_load(island, edge, load));
    if (load > 0 || contact->restitution == 0) {
        survey->contacts++;
        survey->moving_contacts +=
            turning + vec_norm1(vec_reject(shift, manifolds->normal)) > scales.rest_speed;
    }
    if (load == 0 && impact_depth > impact_allowance * island_accuracy(island) * contact->size)
        note_impact(island, edge->node, manifolds->normal, survey);
}

/* Returns whether its ends are in relative motion. */
static bool survey_joint(const struct solver_island *island, const struct island_joint *joint,
                         struct survey_scales scales, struct motion_survey *survey)
{
    struct spatial a = island_step_velocity(island, joint->node[0]),
                   b = island_step_velocity(island, joint->node[1]);
    note_spin(survey, a.angular, scales);
    note_spin(survey, b.angular, scales);
    const struct joint_pose *pose = &joint->view.pose;
    return vec_norm1(relative_velocity(a, b, pose->arm[0], pose->apart)) +
               vec_norm1(vec_sub(a.angular, b.angular)) * joint->view.joint->size >
           scales.rest_speed;
}

/* An anchor's acceleration is taken as constant in a step, so it may move only a little under
 * it. */
static double anchor_step_rate(const struct solver_island *island)
{
    double square = 0;
    for (size_t i = 0; island->driven && i < island->contacts.count; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        for (int side = 0; edge->contact->manifold_count && side < 2; side++)
            if (island_is_anchor(island, edge->node[side]))
                square = scalar_max(square, island_anchor_acceleration(island, edge->node[side]) /
                                                (max_surface_travel * edge->contact->size));
    }
    return sqrt(square);
}

/* Whether the tick's predicted displacements show that one step is enough for it. */
static bool is_calm(const struct solver_island *island, const struct contact *contact,
                    struct survey_scales scales)
{
    const struct displacement *expected = island->store->displacements;
    return contact->substepped & (2 * contact->approach < scales.travel * contact->size) &
           (expected[contact->body[0]].angle < scales.turn) &
           (expected[contact->body[1]].angle < scales.turn);
}

struct survey_job {
    const struct solver_island *island;
    struct survey_scales scales;
    bool skips_calm;
    struct survey_part {
        struct motion_survey motion;
        int fast, all; /* of the contacts that touch */
    } parts[MAX_PARTS];
};

static void survey_contact_part(void *context, struct work_range span)
{
    struct survey_job *job = context;
    const struct solver_island *island = job->island;
    struct survey_part part = {{.at_rest = true}};
    double step_rate = 0;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        bool touches = edge->contact->manifold_count;
        part.all += touches;
        if (!touches | (job->skips_calm && !part.motion.at_rest &&
                        is_calm(island, edge->contact, job->scales)))
            continue;
        part.motion.step_rate = 0;
        survey_contact(island, edge, job->scales, &part.motion);
        step_rate = scalar_max(step_rate, part.motion.step_rate);
        part.fast += part.motion.step_rate * job->scales.seconds > 1;
    }
    part.motion.step_rate = step_rate;
    job->parts[span.block] = part;
}

static void survey_joint_part(void *context, struct work_range span)
{
    struct survey_job *job = context;
    struct motion_survey survey = {0};
    for (size_t i = span.first; i < span.end; i++)
        survey.moving_joints +=
            survey_joint(job->island, &job->island->joints.items[i], job->scales, &survey);
    survey.at_rest = survey.moving_joints == 0;
    job->parts[span.block].motion = survey;
}

static void survey_merge(struct motion_survey *survey, const struct motion_survey *more)
{
    survey->contacts += more->contacts;
    survey->moving_contacts += more->moving_contacts;
    survey->moving_joints += more->moving_joints;
    survey->at_rest &= more->at_rest;
    survey->step_rate = scalar_max(survey->step_rate, more->step_rate);
    survey->substeps = scalar_max(survey->substeps, more->substeps);
    if (vec_length_squared(more->impact_momentum) > vec_length_squared(survey->impact_momentum)) {
        survey->impact_momentum = more->impact_momentum;
        survey->impact_is_heavy = more->impact_is_heavy;
    }
}

/* A few fast contacts among many may take steps of twice their limit, since what they get wrong is
 * repaired where it arises. */
static void survey_contacts(struct survey_job *job, struct motion_survey *survey)
{
    size_t parts = parallel_parts(job->island->machine.threads, job->island->contacts.count,
                                  survey_contact_part, job);
    double fast = 0, all = 0;
    for (const struct survey_part *part = job->parts; part < job->parts + parts; part++) {
        survey_merge(survey, &part->motion);
        fast += part->fast;
        all += part->all;
    }
    if (fast < max_fast_share * all)
        survey->step_rate /= 2;
}

static struct motion_survey survey_island(const struct solver_island *island, double seconds,
                                          bool skips_calm)
{
    double root = sqrt(island_accuracy(island));
    const struct survey_scales scales = {
        seconds, rest_speed * max_load_acceleration(island) * island->model->settings.dt,
        scalar_min(max_substep_turn * root, 1), max_substep_travel * root};
    struct motion_survey survey = {.at_rest = true};
    struct survey_job job;
    job.island = island;
    job.scales = scales;
    job.skips_calm = skips_calm;
    survey_contacts(&job, &survey);
    size_t parts =
        parallel_parts(island->machine.threads, island->joints.count, survey_joint_part, &job);
    for (size_t part = 0; part < parts; part++)
        survey_merge(&survey, &job.parts[part].motion);
    survey.step_rate = scalar_max(survey.step_rate, anchor_step_rate(island));
    survey.impact_is_backed =
        !vec_is_zero(survey.impact_momentum) && is_backed(island, survey.impact_momentum);
    return survey;
}

struct motion_survey island_survey_motion(const struct solver_island *island, double seconds)
{
    return survey_island(island, seconds, false);
}

struct motion_survey island_survey_pile(const struct solver_island *island)
{
    double lightest = INFINITY, heaviest = 0;
    EACH_BODY(body, island) {
        lightest = scalar_min(lightest, body_solver_mass(body->dynamics));
        heaviest = scalar_max(heaviest, body_solver_mass(body->dynamics));
    }
    return survey_island(island, island->tick, heaviest < heavy_ratio * lightest);
}

/* Geometric stiffness: a link of length L under tension T has a transverse stiffness T / L. RATTLE
 * integrates that explicitly, so a step must be short against the vibration, whose squared
 * frequency this returns. A body that hangs on one joint alone swings about it as a whole. */
static double vibration_squared(const struct solver_island *island, const struct island_joint *edge,
                                double tension)
{
    const struct joint *joint = edge->view.joint;
    const struct joint_index *index = &island->model->joint_index;
    double compliance = 0;
    for (int side = 0; side < 2; side++) {
        if (island_is_anchor(island, edge->node[side]))
            continue;
        const struct island_body *end = body_at(island, edge->node[side]);
        const struct dynamics *body = end->dynamics;
        double arm = vec_length(edge->view.pose.arm[side]);
        double inertia = body_solver_mass(body) * scalar_square(body->gyration);
        if (joint_count_of(index, end->index) == 1 && joint->type != &distance_joint)
            inertia += body_inertial_mass(body) * arm * arm;
        compliance = scalar_max(compliance, (arm > 0 && body->rotates ? arm / inertia : 0) +
                                                (joint->type == &distance_joint
                                                     ? 1 / (body_inertial_mass(body) * joint->size)
                                                     : 0));
    }
    return 4 * tension * compliance;
}

/* The same, for the centripetal tension of the joint's present motion. */
static double centripetal_vibration_squared(const struct solver_island *island,
                                            const struct island_joint *edge)
{
    const struct joint_view *view = &edge->view;
    struct spatial ends[] = {island_step_velocity(island, edge->node[0]),
                             island_step_velocity(island, edge->node[1])};
    double max_square = 0;
    if (view->joint->type == &distance_joint)
        max_square = vec_length_squared(
            vec_cross(vec_sub(ends[0].linear, ends[1].linear), vec_normalize(view->pose.gap)));
    for (int side = 0; side < 2; side++)
        if (!island_is_anchor(island, edge->node[side]))
            max_square =
                scalar_max(max_square,
                           vec_length_squared(vec_cross(ends[side].angular, view->pose.arm[side])));
    return 4 * max_square / scalar_square(view->joint->size);
}

/* The squared step rate at which the contact's bodies keep to max_direct_fall and
 * max_direct_turn. */
static double contact_step_rate_squared(const struct solver_island *island,
                                        const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    double square = 0;
    for (int side = 0; contact->manifold_count && side < 2; side++) {
        const struct island_body *body = body_at(island, edge->node[side]);
        bool anchor = island_is_anchor(island, edge->node[side]);
        double acceleration = anchor
                                  ? island_anchor_acceleration(island, edge->node[side])
                                  : vec_norm1(body->load.linear) / body_solver_mass(body->dynamics);
        square = scalar_max(square, acceleration / (max_direct_fall * contact->size));
        if (!anchor && contact->live &&
            island->model->colliders.items[contact->collider[side]].sweep > 0)
            square = scalar_max(square, vec_length_squared(body->velocity.angular) /
                                            scalar_square(max_direct_turn));
    }
    return square;
}

/* Doubles the steps until they reach the step rate. */
static int steps_for(double step_rate_squared, double seconds, int steps, int max_steps)
{
    assert(steps > 0);
    while (steps < max_steps && step_rate_squared * seconds * seconds > (double)steps * steps)
        steps *= 2;
    return steps;
}

struct overrun_search {
    const struct solver_island *island;
    double most[MAX_PARTS];
};

static void find_overrun(void *context, struct work_range span)
{
    struct overrun_search *search = context;
    const struct solver_island *island = search->island;
    double overrun = 0;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        const struct contact *contact = edge->contact;
        if (island->model->colliders.items[contact->collider[1]].geometry->kind != GEOMETRY_SURFACE)
            continue;
        const struct displacement *a = &body_at(island, edge->node[0])->displacement,
                                  *b = &body_at(island, edge->node[1])->displacement;
        struct relative_pose pose = island_pose(island, edge->node);
        double shift = contact_closing(island->store, contact, &pose, a, b,
                                       vec_length(vec_sub(a->shift, b->shift)));
        overrun =
            scalar_max(overrun, (shift - contact->approach) / (max_surface_travel * contact->size));
    }
    search->most[span.block] = overrun;
}

double island_overrun(const struct solver_island *island)
{
    struct overrun_search search;
    search.island = island;
    size_t parts =
        parallel_parts(island->machine.threads, island->contacts.count, find_overrun, &search);
    double overrun = 0;
    for (size_t part = 0; part < parts; part++)
        overrun = scalar_max(overrun, search.most[part]);
    return overrun;
}

int island_steps_on_surfaces(const struct solver_island *island, double seconds, int steps)
{
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        const struct contact *contact = edge->contact;
        if (contact->min_gap > max_surface_travel * contact->size ||
            island->model->colliders.items[contact->collider[1]].geometry->kind != GEOMETRY_SURFACE)
            continue;
        dvec3 velocity = relative_velocity(island_velocity(island, edge->node[0]),
                                           island_velocity(island, edge->node[1]), vec_zero(),
                                           island_apart(island, edge->node));
        steps = steps_for(vec_length_squared(velocity) /
                              scalar_square(max_surface_travel * contact->size),
                          seconds, steps, MAX_DIRECT_STEPS);
    }
    return steps;
}

int island_steps_under_tension(struct solver_island *island, double seconds, int steps)
{
    ARRAY_EACH(struct island_joint, joint, island->joints) {
        const struct joint_rows *rows = &island_joint_view(joint)->rows;
        dvec3 tension = vec_zero();
        for (int i = 0; !joint->cache->inelastic_stop && i < rows->count; i++)
            tension = vec_add_scaled(tension, rows->rows[i].linear, joint->cache->forces[i]);
        steps = steps_for(vibration_squared(island, joint, vec_length(tension)) /
                              scalar_square(max_direct_phase),
                          seconds, steps, MAX_DIRECT_STEPS);
    }
    return steps;
}

int island_direct_steps(const struct solver_island *island, const struct joint_state *joint_states,
                        double seconds)
{
    double for_contacts = 0, for_joints = 0;
    bool was_infeasible = false;
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        for_contacts = scalar_max(for_contacts, contact_step_rate_squared(island, edge));
    ARRAY_EACH(const struct island_joint, joint, island->joints) {
        double tension = vec_length(joint_states[joint->index].load.linear);
        for_joints = scalar_max(for_joints, vibration_squared(island, joint, tension));
        /* At the start and after an event, the last tick's loads say nothing of this one's. */
        if (island->velocity_reset)
            for_joints = scalar_max(for_joints, centripetal_vibration_squared(island, joint));
    }
    EACH_BODY(body, island)
        was_infeasible |= body->cache->memory.was_infeasible;
    /* Infeasible rows' loads are as large as their bounds, and are no real tension. */
    int steps = steps_for(for_joints / scalar_square(max_direct_phase), seconds, 1,
                          was_infeasible ? MAX_INFEASIBLE_STEPS : MAX_DIRECT_STEPS);
    return island_steps_on_surfaces(island, seconds,
                                    steps_for(for_contacts, seconds, steps, MAX_CONTACT_STEPS));
}
