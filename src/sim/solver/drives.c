#include "sim/solver/drives.h"

#include <assert.h>

#include "sim/joints/swing_twist.h"
#include "sim/solver/direct.h"

void drive_ends_now(const struct solver_island *island, const struct island_joint *joint,
                    struct drive_end *ends)
{
    for (int i = 0; i < drive_end_count(joint); i++) {
        uint32_t node = joint->drive_node[i];
        ends[i] = (struct drive_end){vec_zero(), island->bodies.items[node].orientation,
                                     island_velocity(island, node)};
    }
}

static double span_rate(const struct drive_span *span, const struct drive_end *ends)
{
    return joint_row_rate(&span->row, span->apart, ends[0].velocity, ends[1].velocity);
}

/* `before` is the coordinate at the step's start. */
static struct drive_span span_of(const struct solver_island *island, const struct joint *joint,
                                 const uint32_t *node, int axis, const struct drive_end *ends,
                                 double before, double seconds)
{
    dvec3 apart = vec_add(island_apart(island, node), vec_sub(ends[0].shift, ends[1].shift));
    struct joint_pose pose = joint_pose_from(
        joint, island->model, apart, (dquat[]){ends[0].orientation, ends[1].orientation}, before);
    struct drive_span span = {.node = node, .apart = apart, .arm = pose.arm[0]};
    if (joint->type == &ball_joint) {
        span.row = drive_ball_row(joint, ends[0].orientation, axis);
        return span;
    }
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    span.row = rows.coordinate;
    if (joint->type->is_angular)
        span.row.error +=
            2 * PI * round((before + seconds * span_rate(&span, ends) - span.row.error) / (2 * PI));
    return span;
}

double drive_row_rate(const struct drive_row *row, const struct drive_end *ends)
{
    return span_rate(&row->spans[0], ends) +
           (row->span_count > 1 ? span_rate(&row->spans[1], ends + 2) : 0);
}

__attribute__((noinline)) struct drive_row drive_row_at(const struct solver_island *island,
                                                        const struct island_joint *joint, int axis,
                                                        const struct drive_end *ends,
                                                        double seconds)
{
    const struct joint *kind = joint->view.joint;
    const struct gear *gear = joint_as_gear(kind);
    assert(!gear || (joint->coupled[0] && joint->coupled[1]));
    struct drive_row row = {.span_count = gear ? 2 : 1, .has_value = kind->type != &ball_joint};
    for (size_t i = 0; i < (size_t)row.span_count; i++)
        row.spans[i] = span_of(
            island, gear ? joint->coupled[i] : kind, &joint->drive_node[2 * i], axis, &ends[2 * i],
            gear ? joint->cache->drive.coupled[i] : joint->result.measure.coordinate.error,
            seconds);
    row.value = row.spans[0].row.error;
    if (gear) {
        struct joint_row *leader = &row.spans[1].row;
        leader->linear = vec_scale(leader->linear, -gear->ratio);
        leader->turn = vec_scale(leader->turn, -gear->ratio);
        row.value -= gear->ratio * leader->error;
    }
    row.rate = drive_row_rate(&row, ends);
    return row;
}

/* The row at the present pose, where `ends` are. A hinge's or a slider's has been measured. */
static inline void find_present_row(const struct solver_island *island,
                                    const struct island_joint *joint, int axis,
                                    const struct drive_end *ends, struct drive_row *row)
{
    if (joint->coupled[0] || joint->view.joint->type == &ball_joint) {
        *row = drive_row_at(island, joint, axis, ends, 0);
        return;
    }
    const struct joint_pose *pose = &joint->view.pose;
    row->spans[0] = (struct drive_span){joint->result.measure.coordinate, joint->drive_node,
                                        pose->apart, pose->arm[0]};
    row->span_count = 1;
    row->value = joint->result.measure.coordinate.error;
    row->rate = span_rate(row->spans, ends);
    row->has_value = true;
}

double drive_lever(const struct island_joint *joint)
{
    const struct joint *kind = joint->coupled[0] ? joint->coupled[0] : joint->view.joint;
    return kind->type->is_angular ? kind->size : 1;
}

double drive_width(const struct island_joint *joint)
{
    const struct joint *kind = joint->coupled[0] ? joint->coupled[0] : joint->view.joint;
    return accuracy_width(kind->type->is_angular ? 1 : kind->thickness);
}

static double span_mobility(const struct solver_island *island, const struct drive_span *span)
{
    double mobility = 0;
    for (int side = 0; side < 2; side++) {
        const struct island_body *body = &island->bodies.items[span->node[side]];
        struct spatial axis = drive_span_axis(span, side);
        if (!island_is_anchor(island, span->node[side]))
            mobility += spatial_dot(axis, body_response(body->dynamics, body->orientation, axis));
    }
    return mobility;
}

/* The moments of the island's mass about a point, and the sum of its rotors' inertias. */
struct mass_moments {
    dvec3 origin, first;
    double mass, second, armature;
    double leverage; /* the greatest ratio of a gear, either way; or 0 */
};

static struct mass_moments moments_of(const struct solver_island *island)
{
    struct mass_moments moments = {island->bodies.items->position};
    EACH_BODY(body, island) {
        dvec3 offset = vec_sub(body->position, moments.origin);
        double mass = body_inertial_mass(body->dynamics);
        moments.mass += mass;
        moments.first = vec_add_scaled(moments.first, offset, mass);
        moments.second += mass * vec_length_squared(offset);
        moments.second += body->dynamics->rotates ? vec_norm1(body->dynamics->moments) / 2 : 0;
    }
    ARRAY_EACH(const struct island_joint, joint, island->joints) {
        const struct gear *gear = joint_as_gear(joint->view.joint);
        moments.armature += joint->view.joint->armature;
        moments.leverage = !gear || gear->ratio == 0
                               ? moments.leverage
                               : scalar_max(moments.leverage,
                                            scalar_max(fabs(gear->ratio), 1 / fabs(gear->ratio)));
    }
    return moments;
}

/* As if the joint moved the whole island: by its polar moment, if it is a hinge. */
static double inertia_bound(const struct solver_island *island, const struct island_joint *joint,
                            const struct mass_moments *moments)
{
    dvec3 point =
        vec_sub(vec_add(island->bodies.items[joint->node[0]].position, joint->view.pose.arm[0]),
                moments->origin);
    double polar = moments->second - 2 * vec_dot(point, moments->first) +
                   moments->mass * vec_length_squared(point);
    double inertia = joint->view.joint->type->is_angular ? scalar_max(polar, 0) : moments->mass;
    if (moments->leverage > 0)
        inertia = scalar_max(polar, moments->mass);
    return (inertia + moments->armature) * scalar_square(scalar_max(moments->leverage, 1));
}

void drives_begin_step(struct solver_island *island)
{
    struct mass_moments moments = moments_of(island);
    EACH_DRIVE(joint, island) {
        const struct joint *kind = joint->view.joint;
        struct drive_cache *cache = &joint->cache->drive;
        struct drive_end ends[4];
        drive_ends_now(island, joint, ends);
        cache->inertia = inertia_bound(island, joint, &moments);
        cache->added_damping = 0;
        if (kind->actuator)
            drive_damp_spring(
                kind->actuator, cache,
                drive_numerical_damping(kind->actuator, cache->inertia, island->model->settings.dt),
                island->h);
        cache->inelastic = island->velocity_reset;
        for (int i = 0; i < drive_axis_count(kind); i++) {
            struct drive_row row;
            find_present_row(island, joint, i, ends, &row);
            cache->axes[i].start_rate = row.rate;
            cache->axes[i].mobility = span_mobility(island, row.spans);
            for (int part = 0; part < PART_COUNT; part++)
                if (!drive_has_part(kind, part))
                    cache->axes[i].forces[part] = 0;
        }
    }
}

void drives_follow_gears(const struct solver_island *island)
{
    EACH_DRIVE(joint, island) {
        if (!joint->coupled[0])
            continue;
        struct drive_end ends[4];
        drive_ends_now(island, joint, ends);
        struct drive_row row = drive_row_at(island, joint, 0, ends, island->h);
        for (int i = 0; i < 2; i++)
            joint->cache->drive.coupled[i] = row.spans[i].row.error;
    }
}

struct island_joint *drives_leader(const struct solver_island *island)
{
    struct island_joint *leader = NULL;
    EACH_DRIVE(joint, island)
        if (joint->cache->drive.work > (leader ? leader->cache->drive.work : 0))
            leader = joint;
    return leader;
}

/* The force that it had already is taken to be balanced by a load. */
double drives_leap_steps(const struct solver_island *island, double seconds)
{
    struct mass_moments moments = moments_of(island);
    double steps = 0;
    EACH_DRIVE(joint, island) {
        const struct joint *kind = joint->view.joint;
        const struct drive_cache *cache = &joint->cache->drive;
        if (!kind->actuator || !(kind->actuator->stiffness > 0))
            continue;
        double stiffness = kind->actuator->stiffness,
               inertia = inertia_bound(island, joint, &moments);
        double damping =
            kind->viscosity + (kind->actuator->damping > 0 ? kind->actuator->damping : 0);
        double force = fabs(stiffness * (cache->histories[INPUT_POSITION].held -
                                         joint->result.measure.coordinate.error) -
                            cache->axes->forces[PART_ACTUATOR]);
        double move =
            force / (2 * inertia / scalar_square(seconds) + damping / seconds + stiffness);
        if (is_given(kind->actuator->max_effort))
            move = scalar_min(move, kind->actuator->max_effort * scalar_square(seconds) / inertia);
        steps =
            scalar_max(steps, move / (max_servo_move * (kind->type->is_angular ? 1 : kind->size)));
    }
    return scalar_min(steps, MAX_CONTACT_STEPS);
}

static struct drive_step whole_step(const struct solver_island *island)
{
    return (struct drive_step){island->h, 0, 1};
}

double drives_kick(const struct solver_island *island)
{
    double kick = 0, seconds = island_stage_seconds(island);
    EACH_DRIVE(joint, island) {
        const struct drive_cache *cache = &joint->cache->drive;
        if (!joint->view.joint->actuator)
            continue;
        struct drive_law law =
            drive_law_of(joint->view.joint, cache, 0, PART_ACTUATOR, STAGE_POSITION,
                         whole_step(island), joint->result.measure.coordinate.error, seconds);
        double rate = scalar_min(fabs(law.force) / (cache->inertia + law.gain * seconds),
                                 law.bound / cache->inertia);
        kick = scalar_max(kick, rate * seconds * drive_lever(joint));
    }
    return kick;
}

/* As in the velocity stage's other rows, an anchor's work is booked at its mean velocity. */
static void set_pair(struct solver_island *island, const struct drive_span *span, bool at_end)
{
    struct system *system = &island->system;
    direct_set_pair(island, span->node);
    if (!at_end)
        return;
    struct body_ref a = system->ends[0], b = system->ends[1];
    system_set_pair(system, (struct body_ref){a.node, island_velocity(island, span->node[0])},
                    (struct body_ref){b.node, island_velocity(island, span->node[1])}, span->apart);
    system_set_anchor_mid_velocities(system, a.velocity, b.velocity);
}

/* A block on the system's present pair. The impulse is warm started, and stored, unless `seconds`
 * is 0. */
static void add_block(struct system *system, struct island_joint *joint, int axis,
                      enum drive_part part, const struct drive_row *row, int span,
                      struct drive_law law, double bias, double seconds)
{
    const struct joint *kind = joint->view.joint;
    struct drive_cache *cache = &joint->cache->drive;
    double *force = &cache->axes[axis].forces[part], scale = seconds > 0 ? seconds : 1;
    struct constraint_block *block = system_add_block(system, kind->source);
    block->joint = &joint->result.booked;
    block->point = row->spans[span].arm;
    block->of_drive = true;
    block->drives = part != PART_ROTOR && row->span_count == 1;
    block->is_effort = part == PART_ACTUATOR || (row->span_count == 2 && span == 0);
    block->pairing = row->span_count == 1 ? UNPAIRED : span ? PAIR_SECOND : PAIR_FIRST;
    block->dissipates = !block->drives && (cache->inelastic || joint->cache->inelastic_stop);
    block->force_out = seconds > 0 ? force : NULL;
    block->rotor_rate = part == PART_ROTOR ? &cache->axes[axis].rotor_rate : NULL;
    block->rotor_start = cache->axes[axis].rotor_rate;
    block->high = law.bound * scale;
    block->low = -block->high;
    block->preload = law.force * scale;
    block->compliance = 1 / (law.gain * scale);
    if (!isfinite(block->compliance)) {
        block->low = block->high = scalar_clamp(block->preload, block->low, block->high);
        block->compliance = 0;
    }
    system_add_row(system, row->spans[span].row.linear, row->spans[span].row.turn,
                   span ? 0 : bias - law.rate,
                   scalar_clamp(*force * seconds, block->low, block->high));
}

/* What must be added to J v to give the mean rate over the step. */
static double mean_rate_bias(const struct solver_island *island, const struct island_joint *joint,
                             int axis, const struct drive_row *start, const struct drive_end *ends)
{
    const struct joint *kind = joint->view.joint;
    double rate = drive_row_rate(start, ends);
    if (kind->type == &hinge_joint) {
        dquat relative = quat_mul(quat_conjugate(quat_mul(ends[1].orientation, kind->frame[1])),
                                  quat_mul(ends[0].orientation, kind->frame[0]));
        return (twist_angle(relative, start->value + island->h * rate) - start->value) / island->h -
               rate;
    }
    struct drive_row end = drive_row_at(island, joint, axis, ends, island->h);
    return start->has_value ? (end.value - start->value) / island->h - rate : (end.rate - rate) / 2;
}

/* Depenetration and the sub-steps leave a gear slightly out of phase. Closing that at once would
 * jolt it, so it slips back by a small fraction of its motion. */
static double phase_bias(const struct solver_island *island, const struct island_joint *joint,
                         const struct drive_row *row, const struct drive_end *now)
{
    double most = gear_recovery * island_accuracy(island) * fabs(span_rate(row->spans, now));
    return scalar_clamp((row->value - joint->cache->drive.held_at) / island->h, -most, most);
}

__attribute__((flatten)) double drive_add_blocks(struct solver_island *island,
                                                 struct island_joint *joint,
                                                 const struct drive_end *ends)
{
    const struct joint *kind = joint->view.joint;
    double seconds = island_stage_seconds(island), extent = 0;
    bool has_pair = false;
    struct drive_end now[4];
    drive_ends_now(island, joint, now);
    for (int axis = 0; axis < drive_axis_count(kind); axis++) {
        struct drive_row row;
        find_present_row(island, joint, axis, now, &row);
        double bias = ends ? mean_rate_bias(island, joint, axis, &row, ends) : 0;
        if (ends && joint->coupled[0])
            bias += phase_bias(island, joint, &row, now);
        extent = (fabs(row.spans[0].row.error) + fabs(row.value)) * drive_lever(joint);
        for (int part = 0; part < PART_COUNT; part++) {
            if (!drive_has_part(kind, part))
                continue;
            struct drive_law law = drive_law_of(kind, &joint->cache->drive, axis, part,
                                                ends ? STAGE_POSITION : STAGE_VELOCITY,
                                                whole_step(island), row.value, seconds);
            for (int span = 0; span < row.span_count; span++) {
                if (!has_pair || row.span_count > 1)
                    set_pair(island, &row.spans[span], !ends);
                has_pair = true;
                add_block(&island->system, joint, axis, part, &row, span, law, bias, seconds);
            }
            if (row.span_count > 1)
                system_couple_pair(&island->system);
        }
    }
    return extent;
}

void drive_warm_start(struct solver_island *island, struct island_joint *joint)
{
    struct drive_end now[4];
    drive_ends_now(island, joint, now);
    for (int axis = 0; axis < drive_axis_count(joint->view.joint); axis++) {
        struct drive_row row;
        find_present_row(island, joint, axis, now, &row);
        double impulse = 0;
        for (int part = 0; part < PART_COUNT; part++)
            impulse += joint->cache->drive.axes[axis].forces[part] * island_stage_seconds(island);
        for (int span = 0; span < row.span_count; span++) {
            set_pair(island, &row.spans[span], false);
            system_add_impulse(&island->system,
                               spatial_scale(drive_span_axis(&row.spans[span], 0), impulse));
        }
    }
}

void drive_finish_position(const struct solver_island *island, struct island_joint *joint,
                           const struct drive_end *ends)
{
    struct drive_cache *cache = &joint->cache->drive;
    if (joint->coupled[0])
        return;
    struct drive_end now[4];
    double rates[MAX_DRIVE_AXES], coordinate = joint->result.measure.coordinate.error;
    drive_ends_now(island, joint, now);
    for (int axis = 0; axis < drive_axis_count(joint->view.joint); axis++) {
        struct drive_row row;
        find_present_row(island, joint, axis, now, &row);
        rates[axis] = drive_row_rate(&row, ends) + mean_rate_bias(island, joint, axis, &row, ends);
        cache->held_at = coordinate + rates[axis] * island->h;
    }
    drive_note_rates(joint->view.joint, cache, rates, whole_step(island), coordinate);
}

void drive_add_impact_blocks(struct solver_island *island, struct island_joint *joint,
                             const struct drive_end *ends, const uint32_t *places, double time)
{
    const struct joint *kind = joint->view.joint;
    enum drive_part part = joint->coupled[0] ? PART_HOLD : PART_ROTOR;
    struct drive_law law = {0, joint->coupled[0] ? INFINITY : kind->armature, 0, INFINITY};
    for (int axis = 0; drive_has_part(kind, part) && axis < drive_axis_count(kind); axis++) {
        struct drive_row row = drive_row_at(island, joint, axis, ends, time);
        for (size_t span = 0; span < (size_t)row.span_count; span++) {
            system_set_pair(&island->system,
                            (struct body_ref){places[2 * span], ends[2 * span].velocity},
                            (struct body_ref){places[2 * span + 1], ends[2 * span + 1].velocity},
                            row.spans[span].apart);
            add_block(&island->system, joint, axis, part, &row, (int)span, law, -row.rate, 0);
        }
        system_couple_pair(&island->system);
    }
}
