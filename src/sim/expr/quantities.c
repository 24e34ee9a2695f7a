/* What an expression can read of a running world. */
#include <string.h>

#include "sim/expr/live_totals.h"
#include "sim/expr/node.h"
#include "sim/geometry/shapes/shape.h"
#include "sim/joints/rows.h"
#include "sim/model/angles.h"
#include "sim/model/inertia.h"
#include "sim/model/rigid_fit.h"
#include "sim/model/torn_mesh.h"

static dvec3 number(double value)
{
    return vec(value, 0, 0);
}

enum {
    TIME,
    TICK,
    DT,
    KINETIC,
    POTENTIAL,
    TOTAL,
    RESIDUAL,
    CONTACT_COUNT,
    MAX_DEPTH,
    MAX_GAP,
    MOMENTUM,
    ANGULAR_MOMENTUM
};

static dvec3 read_world(const struct expr_context *context, uint32_t index, int detail)
{
    (void)index;
    const struct totals *totals = &context->state->totals;
    switch (detail) {
    case TIME:
        return number(context->time);
    case TICK:
        return number((double)context->state->tick);
    case DT:
        return number(context->model->settings.dt);
    case RESIDUAL:
        return number(totals->residual);
    case CONTACT_COUNT:
        return number((double)totals->contact_count);
    case MAX_DEPTH:
        return number(totals->max_depth);
    default:
        return number(totals->max_joint_gap);
    }
}

static dvec3 read_total(const struct expr_context *context, uint32_t index, int detail)
{
    (void)index;
    struct totals totals = expr_totals(context);
    switch (detail) {
    case KINETIC:
        return number(totals.kinetic);
    case POTENTIAL:
        return number(totals.potential);
    case TOTAL:
        return number(totals.kinetic + totals.potential);
    case MOMENTUM:
        return totals.momentum;
    default:
        return totals.angular_momentum;
    }
}

const struct quantity world_quantities[] = {
    {"t", false, READS_TIME, read_world, TIME},
    {"tick", false, READS_RECORDS, read_world, TICK},
    {"dt", false, READS_MODEL, read_world, DT},
    {"energy.kinetic", false, READS_TOTALS, read_total, KINETIC},
    {"energy.potential", false, READS_TOTALS, read_total, POTENTIAL},
    {"energy.total", false, READS_TOTALS, read_total, TOTAL},
    {"energy.residual", false, READS_RECORDS, read_world, RESIDUAL},
    {"contacts.count", false, READS_RECORDS, read_world, CONTACT_COUNT},
    {"contacts.max_depth", false, READS_RECORDS, read_world, MAX_DEPTH},
    {"joints.max_gap", false, READS_RECORDS, read_world, MAX_GAP},
    {"momentum", true, READS_TOTALS, read_total, MOMENTUM},
    {"angular_momentum", true, READS_TOTALS, read_total, ANGULAR_MOMENTUM},
    {0},
};

enum { POSITION, VELOCITY, ANGULAR_VELOCITY, SPIN, SPEED, MASS, KINETIC_ENERGY, VOLUME, LOWEST };

static dvec3 read_body(const struct expr_context *context, uint32_t body, int detail)
{
    const struct kinematics *bodies = context->bodies;
    const struct dynamics *dynamics = &context->model->dynamics[body];
    double mass = context->it_is_whole && body == context->it
                      ? model_owner(context->model, body)->mass
                      : dynamics->mass;
    dvec3 velocity = bodies->velocity[body], spin = bodies->angular_velocity[body];
    switch (detail) {
    case POSITION:
        return kinematics_origin(bodies, context->model, body);
    case VELOCITY:
        return velocity;
    case ANGULAR_VELOCITY:
        return spin;
    case SPIN:
        return quat_unrotate(bodies->orientation[body], spin);
    case SPEED:
        return number(vec_length(velocity));
    case MASS:
        return number(mass);
    default:
        return number((mass * vec_length_squared(velocity) +
                       vec_dot(spin, inertia_apply(dynamics, bodies->orientation[body], spin))) /
                      2);
    }
}

static dvec3 read_orientation(const struct expr_context *context, uint32_t body, int component)
{
    return number(context->bodies->orientation[body].at[component]);
}

static dvec3 read_angle(const struct expr_context *context, uint32_t body, int detail)
{
    (void)detail;
    return number(
        angles_read(context->state, context->bodies, context->model, context->time, body));
}

static dvec3 read_axis(const struct expr_context *context, uint32_t body, int axis)
{
    return quat_rotate(context->bodies->orientation[body], vec_axis(axis));
}

static dvec3 read_inertia(const struct expr_context *context, uint32_t body, int element)
{
    return number(model_body(context->model, body)->solid.inertia.row[element / 3].at[element % 3]);
}

static dvec3 read_index(const struct expr_context *context, uint32_t body, int detail)
{
    (void)context;
    (void)detail;
    return number(body);
}

static dvec3 read_radius(const struct expr_context *context, uint32_t body, int detail)
{
    (void)detail;
    const struct soft_body *soft = model_owner(context->model, body);
    if (soft)
        return number(soft->particles[body - soft->first].radius);
    const struct list *shapes = &model_body(context->model, body)->shapes;
    double reach = 0;
    for (size_t i = 0; i < shapes->count; i++) {
        const struct shape *shape = shapes->items[i];
        const struct key *key = key_table_find(&shape->type->table, "radius");
        if (shapes->count == 1 && key && key->type == KEY_NUMBER)
            return number(*(const double *)((const char *)shape + key->offset));
        reach = shape->geometry.kind == GEOMETRY_PLANE
                    ? INFINITY
                    : scalar_max(reach, vec_length(shape->position) + shape->geometry.outer_radius);
    }
    return number(reach);
}

/* The particles of a soft body sleep together, but for those that are disabled. */
static dvec3 read_asleep(const struct expr_context *context, uint32_t index, int detail)
{
    (void)detail;
    const struct model *model = context->model;
    uint32_t count = index_is_soft(index) ? model_soft(model, index - FIRST_SOFT_INDEX)->count : 1;
    const uint8_t *status = &context->state->status[model_first_body(model, index)];
    return number(memchr(status, STATUS_ASLEEP, count) != NULL);
}

/* distance() relies on `position` being first. */
const struct quantity body_quantities[] = {
    {"position", true, READS_POSE, read_body, POSITION},
    {"velocity", true, READS_VELOCITY, read_body, VELOCITY},
    {"angular_velocity", true, READS_VELOCITY, read_body, ANGULAR_VELOCITY},
    {"spin", true, READS_POSE | READS_VELOCITY, read_body, SPIN},
    {"speed", false, READS_VELOCITY, read_body, SPEED},
    {"mass", false, READS_MODEL, read_body, MASS},
    {"kinetic_energy", false, READS_POSE | READS_VELOCITY, read_body, KINETIC_ENERGY},
    {"orientation.w", false, READS_POSE, read_orientation, 0},
    {"orientation.x", false, READS_POSE, read_orientation, 1},
    {"orientation.y", false, READS_POSE, read_orientation, 2},
    {"orientation.z", false, READS_POSE, read_orientation, 3},
    {"angle", false, READS_POSE, read_angle, 0},
    {"axis_x", true, READS_POSE, read_axis, 0},
    {"axis_y", true, READS_POSE, read_axis, 1},
    {"axis_z", true, READS_POSE, read_axis, 2},
    {"inertia.xx", false, READS_MODEL, read_inertia, 0},
    {"inertia.xy", false, READS_MODEL, read_inertia, 1},
    {"inertia.xz", false, READS_MODEL, read_inertia, 2},
    {"inertia.yx", false, READS_MODEL, read_inertia, 3},
    {"inertia.yy", false, READS_MODEL, read_inertia, 4},
    {"inertia.yz", false, READS_MODEL, read_inertia, 5},
    {"inertia.zx", false, READS_MODEL, read_inertia, 6},
    {"inertia.zy", false, READS_MODEL, read_inertia, 7},
    {"inertia.zz", false, READS_MODEL, read_inertia, 8},
    {"index", false, READS_MODEL, read_index},
    {"radius", false, READS_MODEL, read_radius},
    {"asleep", false, READS_RECORDS, read_asleep},
    {0},
};

static dvec3 read_fit(const struct expr_context *context, uint32_t index, int detail)
{
    const struct model *model = context->model;
    struct rigid_fit fit =
        soft_rigid_fit(model_soft(model, index - FIRST_SOFT_INDEX), model, context->bodies);
    switch (detail) {
    case POSITION:
        return fit.center;
    case VELOCITY:
        return fit.velocity;
    case ANGULAR_VELOCITY:
        return rigid_fit_spin(&fit);
    default:
        return number(vec_length(fit.velocity));
    }
}

static dvec3 read_soft(const struct expr_context *context, uint32_t index, int detail)
{
    const struct model *model = context->model;
    const struct soft_body *soft = model_soft(model, index - FIRST_SOFT_INDEX);
    const struct kinematics *bodies = context->bodies;
    if (detail == MASS)
        return number(soft->mass);
    if (detail == VOLUME)
        return number(
            soft_enclosed_volume(soft, &context->state->tears, bodies->position + soft->first));
    dvec3 up = settings_up(&model->settings);
    double lowest = INFINITY, energy = 0;
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++) {
        lowest = expr_min(lowest, vec_dot(bodies->position[i], up));
        energy += model->dynamics[i].mass * vec_length_squared(bodies->velocity[i]) / 2;
    }
    return number(detail == LOWEST ? lowest : energy);
}

static dvec3 read_torn(const struct expr_context *context, uint32_t index, int detail)
{
    (void)detail;
    const struct soft_body *soft = model_soft(context->model, index - FIRST_SOFT_INDEX);
    return number((double)soft_torn_count(soft, &context->state->tears));
}

/* `position` is first here too. */
const struct quantity soft_quantities[] = {
    {"position", true, READS_POSE, read_fit, POSITION},
    {"velocity", true, READS_VELOCITY, read_fit, VELOCITY},
    {"angular_velocity", true, READS_POSE | READS_VELOCITY, read_fit, ANGULAR_VELOCITY},
    {"speed", false, READS_VELOCITY, read_fit, SPEED},
    {"mass", false, READS_MODEL, read_soft, MASS},
    {"kinetic_energy", false, READS_VELOCITY, read_soft, KINETIC_ENERGY},
    {"volume", false, READS_POSE, read_soft, VOLUME},
    {"lowest", false, READS_POSE, read_soft, LOWEST},
    {"torn", false, READS_RECORDS, read_torn, 0},
    {"asleep", false, READS_RECORDS, read_asleep},
    {0},
};

enum { WORK, IMPULSE, ANGULAR_IMPULSE };

static dvec3 read_source(const struct expr_context *context, uint32_t source, int detail)
{
    const struct account *account = &context->state->ledger.accounts[source];
    if (detail == WORK)
        return number(account->work);
    return detail == IMPULSE ? account->impulse : account->angular_impulse;
}

const struct quantity source_quantities[] = {
    {"work", false, READS_LEDGER, read_source, WORK},
    {"impulse", true, READS_LEDGER, read_source, IMPULSE},
    {"angular_impulse", true, READS_LEDGER, read_source, ANGULAR_IMPULSE},
    {0},
};

/* The first three are components of the force, and the next of the torque. */
enum { FORCE = 6, TORQUE, VALUE, RATE, BROKEN, EFFORT };

static dvec3 read_joint(const struct expr_context *context, uint32_t joint, int detail)
{
    const struct joint_state *state = &context->state->joint_states[joint];
    if (detail < FORCE)
        return number((detail < 3 ? state->load.linear : state->load.angular).at[detail % 3]);
    if (detail <= TORQUE)
        return number(vec_length(detail == FORCE ? state->load.linear : state->load.angular));
    return number(detail == EFFORT ? state->effort : state->broken);
}

static dvec3 read_coordinate(const struct expr_context *context, uint32_t index, int detail)
{
    const struct joint_state *state = &context->state->joint_states[index];
    if (!context->mid_tick)
        return number(detail == VALUE ? state->value : state->rate);
    const struct joint *joint = context->state->joints[index];
    struct joint_pose pose = joint_pose_in(joint, context->model, context->bodies, state->value);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    if (detail == VALUE)
        return number(rows.coordinate.error);
    uint32_t ends[] = {joint->a, joint->b};
    struct spatial velocities[2] = {0};
    for (int side = 0; side < 2 && ends[side] != NO_INDEX; side++)
        velocities[side] = spatial_scale(kinematics_velocity(context->bodies, ends[side]),
                                         context->model->dynamics[ends[side]].time_scale);
    return number(joint_row_rate(&rows.coordinate, pose.apart, velocities[0], velocities[1]));
}

/* `force.x` must precede `force`, since the parser takes the first name that matches. */
const struct quantity joint_quantities[] = {
    {"angle", false, READS_POSE | READS_JOINTS, read_coordinate, VALUE},
    {"position", false, READS_POSE | READS_JOINTS, read_coordinate, VALUE},
    {"rate", false, READS_POSE | READS_VELOCITY | READS_JOINTS, read_coordinate, RATE},
    {"force.x", false, READS_RECORDS, read_joint, 0},
    {"force.y", false, READS_RECORDS, read_joint, 1},
    {"force.z", false, READS_RECORDS, read_joint, 2},
    {"torque.x", false, READS_RECORDS, read_joint, 3},
    {"torque.y", false, READS_RECORDS, read_joint, 4},
    {"torque.z", false, READS_RECORDS, read_joint, 5},
    {"force", false, READS_RECORDS, read_joint, FORCE},
    {"torque", false, READS_RECORDS, read_joint, TORQUE},
    {"broken", false, READS_RECORDS, read_joint, BROKEN},
    {"effort", false, READS_RECORDS, read_joint, EFFORT},
    {0},
};
