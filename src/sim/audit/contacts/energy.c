/* The balance of energy. For each group of bodies that touch or are linked,
 *
 *     kinetic + potential energy - the work of fields - the positive work of other forces
 *
 * may fall, but not rise. It starts afresh after anything whose work is unknown. */
#include "sim/audit/contacts/injection.h"
#include "sim/base/union_find.h"
#include "sim/forces/pair.h"
#include "sim/joints/rows.h"
#include "sim/model/inertia.h"

/* Intervals. An impact hides energy from the interval that holds it, and a correction of position
 * feigns some. So a balance starts from the highest of this many, and a gain must last as long. */
enum { WINDOW = 3 };

/* A body's declared loads at a frame, but for those that a potential stands for. */
struct loading {
    struct spatial field, other; /* conservative, and not */
    double gross;                /* N: the sum of the sizes of all its forces */
};

/* One group's terms in one interval, in J. */
struct terms {
    double kinetic, field_work, other_work;
    double error; /* of the balance in this interval alone */
    double drift; /* of the work, which adds up */
    double floor; /* the least energy that a gain is compared with */
    bool unknown;
};

struct group {
    double potentials[2];  /* by the parity of the frame */
    bool unknown[2];       /* the same: some work cannot be told */
    double motor_power[2]; /* W, the same */
    struct terms terms;
    double hidden_spin; /* J: the energy at the start of rotation that is not recorded */
    bool hides_spin;

    /* Since the balance started. */
    size_t count;
    double work, supply, start, lows[WINDOW];
    struct energy_gain present, worst;
};

struct balance {
    struct survey *survey;
    uint32_t *roots;             /* by rigid body: the one that has its group */
    struct group *groups;        /* by rigid body */
    struct loading *loadings[2]; /* by the parity of the frame, then by rigid body */
};

static bool is_dynamic(const struct model *model, uint32_t body)
{
    return body < model->rigid_count && body_is_movable(model_body(model, body));
}

static struct group *group_of(const struct balance *balance, uint32_t body)
{
    return &balance->groups[balance->roots[body]];
}

static const struct pair *as_pair(const struct force *force)
{
    return key_table_extends(&force->type->table, &pair_table) ? (const struct pair *)force : NULL;
}

static void unite(struct balance *balance, uint32_t a, uint32_t b)
{
    const struct model *model = balance->survey->context->model;
    if (is_dynamic(model, a) && is_dynamic(model, b))
        balance->roots[union_find_root(balance->roots, a)] = union_find_root(balance->roots, b);
}

static void form_groups(struct balance *balance)
{
    const struct survey *survey = balance->survey;
    const struct model *model = survey->context->model;
    uint32_t first = NO_INDEX;
    for (uint32_t body = model->rigid_count; body-- > 0;) {
        balance->roots[body] = body;
        first = is_dynamic(model, body) ? body : first;
    }
    ARRAY_EACH(const struct meeting, meeting, survey->meetings)
        if (meeting->opens)
            unite(balance, meeting_body(survey, meeting, 0), meeting_body(survey, meeting, 1));
    for (size_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = model->joints.items[i];
        unite(balance, joint->a, joint->b);
    }
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        if (as_pair(force))
            unite(balance, as_pair(force)->a, as_pair(force)->b);
        for (uint32_t body = 0; force->type->mutual && body < model->rigid_count; body++)
            unite(balance, first, body);
    }
    for (uint32_t body = 0; body < model->rigid_count; body++)
        balance->roots[body] = union_find_root(balance->roots, body);
}

/* Orientations cannot show a spin of more than half a turn a frame. */
static bool hides_spin(const struct survey *survey, uint32_t body)
{
    const struct audit_context *context = survey->context;
    dvec3 spin = body_start(model_body(context->model, body)).velocity.angular;
    return survey_hides_rotation(survey, body) ||
           vec_length(spin) * audit_context_duration(context, 0) > 2;
}

static void note_hidden_spin(struct balance *balance, uint32_t body)
{
    const struct model *model = balance->survey->context->model;
    struct group *group = group_of(balance, body);
    if (!hides_spin(balance->survey, body))
        return;
    struct body_start start = body_start(model_body(model, body));
    dvec3 spin = start.velocity.angular;
    group->hides_spin = true;
    group->hidden_spin +=
        vec_dot(spin, inertia_apply(&model->dynamics[body], start.orientation, spin)) / 2;
}

/* Whether a body that is not dynamic may do work about this frame, or is not seen. */
static bool may_drive(const struct survey *survey, size_t frame, uint32_t body)
{
    if (body == NO_INDEX || body >= survey->context->model->rigid_count)
        return body != NO_INDEX;
    const struct sighting *sighting = survey_at(survey, frame, body);
    if (sighting->free || !sighting->known)
        return !sighting->known;
    size_t count = survey->context->recording->frame_count;
    for (size_t i = frame - (frame > 0); i <= frame && i + 1 < count; i++) {
        struct spatial velocity = survey_velocity(survey, i, i + 1, body);
        if (!vec_is_zero(velocity.linear) || vec_norm1(velocity.angular) > 1e-9)
            return true;
    }
    return survey_hides_rotation(survey, body);
}

static void mark_unknown(const struct balance *balance, uint32_t body)
{
    const struct audit_context *context = balance->survey->context;
    if (is_dynamic(context->model, body))
        group_of(balance, body)->unknown[context->frame % 2] = true;
}

static void mark_link(const struct balance *balance, uint32_t a, uint32_t b, bool is_driven)
{
    const struct survey *survey = balance->survey;
    size_t frame = survey->context->frame;
    if (is_driven || may_drive(survey, frame, a) || may_drive(survey, frame, b)) {
        mark_unknown(balance, a);
        mark_unknown(balance, b);
    }
}

static void take_output(const struct balance *balance, const struct force_output *output)
{
    const struct survey *survey = balance->survey;
    const struct audit_context *context = survey->context;
    const struct force *force = output->force;
    size_t parity = context->frame % 2;
    bool has_potential = (as_pair(force) || force->of_joint || force->type->mutual) &&
                         !force->confined && !output->potential_is_idle;
    bool is_unknown =
        force->type->inertial || force->type->kind == FORCE_GUSTY ||
        (!force->of_joint && force->reads & (READS_RESULTS | READS_JOINTS | READS_INTEGRALS));
    struct group *holder = NULL;
    if (as_pair(force) && output->duty > 0)
        mark_link(balance, as_pair(force)->a, as_pair(force)->b, false);
    for (const struct load *load = output->loads; load < output->loads + output->count; load++) {
        is_unknown |= has_potential && may_drive(survey, context->frame, load->body);
        if (!is_dynamic(context->model, load->body))
            continue;
        struct loading *loading = &balance->loadings[parity][load->body];
        struct spatial *sum =
            load->conservative && !force->confined ? &loading->field : &loading->other;
        holder = group_of(balance, load->body);
        loading->gross += vec_length(load->force);
        if (!has_potential || !load->conservative)
            *sum =
                spatial_add_scaled(*sum, (struct spatial){load->force, load->torque}, output->duty);
        if (is_unknown ||
            (hides_spin(survey, load->body) &&
             vec_norm1(load->torque) >
                 1e-9 * context->model->dynamics[load->body].gyration * vec_norm1(load->force)))
            mark_unknown(balance, load->body);
    }
    if (holder && has_potential) {
        holder->potentials[parity] += output->potential;
        holder->unknown[parity] |= is_unknown;
    }
}

/* A motor whose effort is bounded is credited with the most that it could do. */
static void take_joint(const struct balance *balance, const struct joint *joint)
{
    const struct survey *survey = balance->survey;
    const struct model *model = survey->context->model;
    const struct kinematics *bodies = &survey->context->world->state->bodies;
    uint32_t moved = is_dynamic(model, joint->a) ? joint->a : joint->b;
    bool is_bounded = joint->motor && isfinite(joint->motor->max_effort) &&
                      is_dynamic(model, moved) && !group_of(balance, moved)->hides_spin;
    mark_link(balance, joint->a, joint->b,
              (joint->motor && !is_bounded) || joint->actuator || joint->armature > 0 ||
                  is_given(joint->balance));
    if (!is_bounded)
        return;
    struct joint_pose pose = joint_pose_in(joint, model, bodies, 0);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    double rate = joint_row_rate(
        &rows.coordinate, pose.apart, kinematics_velocity(bodies, joint->a),
        joint->b == NO_INDEX ? (struct spatial){0} : kinematics_velocity(bodies, joint->b));
    group_of(balance, moved)->motor_power[survey->context->frame % 2] +=
        joint->motor->max_effort * fabs(rate);
}

static void take_frame(struct balance *balance, size_t frame)
{
    const struct survey *survey = balance->survey;
    struct audit_context *context = survey->context;
    struct accumulator *accumulator = &context->world->stepper->accumulator;
    const struct state *state = context->world->state;
    survey_visit(context, frame);
    accumulator_evaluate(accumulator, &state->bodies, context->time[frame]);
    for (uint32_t body = 0; body < context->model->rigid_count; body++) {
        balance->loadings[frame % 2][body] = (struct loading){0};
        balance->groups[body].potentials[frame % 2] = 0;
        balance->groups[body].motor_power[frame % 2] = 0;
        balance->groups[body].unknown[frame % 2] = false;
        balance->groups[body].terms = (struct terms){0};
    }
    for (size_t entry = 0; entry < accumulator->count; entry++)
        take_output(balance, accumulator_output(accumulator, entry));
    for (uint32_t i = 0; i < context->model->joints.count; i++)
        if (joint_holds(state, i))
            take_joint(balance, state->joints[i]);
    for (uint32_t body = 0; body < context->model->rigid_count; body++)
        for (const struct meeting *meeting = meeting_first_of(survey, frame, body); meeting;
             meeting = meeting_next_of(survey, meeting, body))
            mark_link(balance, meeting_body(survey, meeting, 0), meeting_body(survey, meeting, 1),
                      meeting->eased);
}

/* J: a bound on the error of the trapezoidal rule, for a force that turns or changes in size. */
static double quadrature_error(dvec3 from, dvec3 to, dvec3 move)
{
    double change = vec_length(vec_sub(to, from));
    return change > 0 ? vec_length(move) * change * change / (vec_length(from) + vec_length(to)) / 3
                      : 0;
}

/* Adds a body's part in the interval that ends at the present frame. */
static void add_body(const struct balance *balance, uint32_t body)
{
    const struct survey *survey = balance->survey;
    const struct audit_context *context = survey->context;
    const struct dynamics *dynamics = &context->world->stepper->model->dynamics[body];
    size_t frame = context->frame;
    const struct sighting *from = survey_at(survey, frame - 1, body),
                          *to = survey_at(survey, frame, body);
    struct terms *terms = &group_of(balance, body)->terms;
    if (!to->free && !from->free)
        return;
    terms->unknown |= !from->known || !to->known || from->free != to->free ||
                      dynamics->time_scale != 1 || survey_is_disturbed(survey, frame - 1, body);

    double span = audit_context_duration(context, frame - 1);
    struct spatial velocity = survey_velocity(survey, frame - 1, frame, body);
    if (hides_spin(survey, body))
        velocity.angular = vec_zero();
    struct spatial momentum = body_momentum(dynamics, to->pose.orientation, velocity);
    struct spatial move = spatial_scale(velocity, span);
    const struct loading *before = &balance->loadings[(frame - 1) % 2][body],
                         *after = &balance->loadings[frame % 2][body];
    terms->kinetic += spatial_dot(momentum, velocity) / 2;
    terms->field_work += spatial_dot(spatial_add_scaled(before->field, after->field, 1), move) / 2;
    terms->other_work += spatial_dot(spatial_add_scaled(before->other, after->other, 1), move) / 2;
    terms->drift += quadrature_error(before->field.linear, after->field.linear, move.linear);

    /* A chord's speed is off by rounding, and by the square of the velocity's change along it. */
    double rounding = 2 * audit_context_rounding(context, to->pose.center);
    double noise = 2 * rounding / span, mass = dynamics->mass;
    struct spatial acceleration = context->motions[body].acceleration;
    struct spatial pushed = spatial_scale(context->world->stepper->accumulator.net[body], span);
    bool is_held = to->jointed || to->meeting != NO_INDEX;
    terms->error +=
        2 * mass * noise * (vec_length(velocity.linear) + noise) + after->gross * rounding +
        noise * vec_length(momentum.angular) +
        spatial_dot(pushed, body_response(dynamics, to->pose.orientation, pushed)) / 4 +
        vec_dot(momentum.angular, velocity.angular) * vec_length_squared(move.angular) / 8 +
        (to->jointed ? mass * vec_length_squared(acceleration.linear) * span * span / 8 : 0);
    /* A body at rest has no energy to compare with. Lifting it by its own size stands in. */
    terms->floor += after->gross * 3 * dynamics->gyration * (is_held ? 1 : 1e-3);
}

static void close_balance(struct group *group)
{
    if (energy_gain_share(&group->present) > energy_gain_share(&group->worst))
        group->worst = group->present;
    group->present = (struct energy_gain){0};
    group->count = 0;
    group->work = group->supply = 0;
}

static void advance(const struct audit_context *context, struct group *group)
{
    const struct terms *terms = &group->terms;
    size_t frame = context->frame;
    /* Spin that is not recorded is known only at the start. */
    bool is_late = frame > 1 || context->time[0] > 4 * audit_context_duration(context, 0);
    if (terms->unknown || group->unknown[0] || group->unknown[1] ||
        (group->hides_spin && group->count == 0 && is_late)) {
        close_balance(group);
        return;
    }
    double supplied = scalar_max(terms->other_work, 0) +
                      scalar_max(group->motor_power[0], group->motor_power[1]) *
                          audit_context_duration(context, frame - 1);
    double work = terms->field_work + supplied;
    double level = terms->kinetic + (group->potentials[0] + group->potentials[1]) / 2 -
                   (group->work + work / 2);
    group->work += work + terms->drift;
    group->supply += supplied;

    struct energy_gain *present = &group->present;
    double high = level + terms->error + group->hidden_spin;
    if (group->count < WINDOW && (group->count == 0 || high > group->start))
        group->start = high;
    if (group->count == 0)
        present->from = frame - 1;
    group->lows[group->count++ % WINDOW] = level - terms->error;
    double kinetic = terms->kinetic - scalar_max(level - group->start, 0);
    present->scale = scalar_max(present->scale, scalar_max(kinetic, terms->floor));
    present->scale = scalar_max(present->scale, scalar_max(group->supply, group->hidden_spin));
    double gain = INFINITY;
    for (int i = 0; i < WINDOW; i++)
        gain = scalar_min(gain, group->lows[i] - group->start);
    if (group->count > WINDOW && gain > present->gain && present->scale > 0) {
        present->gain = gain;
        present->frame = frame;
    }
}

bool energy_check(struct survey *survey)
{
    struct audit_context *context = survey->context;
    uint32_t count = context->model->rigid_count;
    struct balance balance = {survey,
                              ARENA_NEW(&context->arena, uint32_t, count),
                              ARENA_NEW(&context->arena, struct group, count),
                              {ARENA_NEW(&context->arena, struct loading, count),
                               ARENA_NEW(&context->arena, struct loading, count)}};
    struct energy_gain *gains = ARENA_NEW(&context->arena, struct energy_gain, count);
    if (context->arena.failed || !replay_restart(context))
        return false;
    form_groups(&balance);
    for (uint32_t body = 0; body < count; body++)
        if (is_dynamic(context->model, body))
            note_hidden_spin(&balance, body);
    for (size_t frame = 0; frame < context->recording->frame_count; frame++) {
        take_frame(&balance, frame);
        for (uint32_t body = 0; frame > 0 && body < count; body++)
            if (is_dynamic(context->model, body))
                add_body(&balance, body);
        for (uint32_t body = 0; frame > 0 && body < count; body++)
            if (balance.roots[body] == body && is_dynamic(context->model, body))
                advance(context, &balance.groups[body]);
    }
    for (uint32_t body = 0; body < count; body++) {
        close_balance(&balance.groups[body]);
        gains[body] = balance.groups[body].worst;
    }
    return injection_report(context, balance.roots, gains);
}
