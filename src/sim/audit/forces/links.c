#include "sim/audit/forces/links.h"

#include "sim/audit/forces/equations.h"
#include "sim/joints/rows.h"

/* Mean velocities reach over enough frames that rounding adds less than this, within limits. */
static const double quiet_speed = 4e-3; /* m/s */
static const double max_reach = 0.06;   /* s */
enum { MAX_REACH_FRAMES = 24 };

/* Engines' limits are soft, and act this early: in radians, or as a share of the joint's size. */
static const double early_limit = 0.02;

void links_create(struct links *links, struct audit_context *context, const struct probes *probes)
{
    links->bodies = ARENA_NEW(&context->arena, struct linked_body, context->model->body_count);
    links->has_moved = ARENA_NEW(&context->arena, bool, context->model->joints.count);
    links->probes = probes;
}

bool links_lacks_rotation(const struct audit_context *context, uint32_t body)
{
    return body != NO_INDEX && audit_context_lacks_rotation(context, body) &&
           !equation_shows_rotation(context, body);
}

static void measure_twist(struct linked_body *linked, const struct audit_context *context,
                          uint32_t body, int side)
{
    const struct local_motion *motion = &context->motions[body];
    double rounding = 4 * audit_context_rounding(context, motion->center), seconds = 0;
    struct spatial move = {0};
    for (size_t i = 0; i < MAX_REACH_FRAMES && (side || i < context->frame); i++) {
        size_t interval = side ? context->frame + i : context->frame - 1 - i;
        if (!track_has(context, interval, body) || !track_has(context, interval + 1, body))
            break;
        double span = audit_context_duration(context, interval);
        move = spatial_add_scaled(move, track_mean_velocity(context, interval, body), span);
        seconds += span;
        if (rounding < quiet_speed * seconds || seconds + span > max_reach)
            break;
    }
    if (seconds == 0)
        return;
    linked->twists[side] = spatial_scale(move, 1 / seconds);
    linked->noise = scalar_max(linked->noise, rounding / seconds);
    linked->spin_noise = scalar_max(linked->spin_noise, 8 * context->turn_rounding / seconds);
    if (context->bodies[body].has_spin &&
        (!context->bodies[body].oriented || vec_length(motion->velocity.angular) * seconds > 1))
        linked->twists[side].angular = vec_add_scaled(
            motion->velocity.angular, motion->acceleration.angular, (side - 0.5) * seconds);
}

struct linked_body *links_body(struct links *links, const struct audit_context *context,
                               uint32_t body)
{
    struct linked_body *linked = &links->bodies[body];
    if (linked->frame == context->frame + 1)
        return linked;
    struct spatial now = stepper_velocity(context->world->stepper, body);
    *linked = (struct linked_body){context->frame + 1, {now, now}};
    for (int side = 0; side < 2 && context->motions[body].known; side++)
        measure_twist(linked, context, body, side);
    return linked;
}

void links_obscure(struct links *links, const struct audit_context *context,
                   const uint32_t bodies[2])
{
    for (int side = 0; side < 2; side++)
        if (bodies[side] != NO_INDEX)
            links_body(links, context, bodies[side])->is_obscure = true;
}

static struct joint_pose find_rows(const struct audit_context *context, uint32_t index,
                                   struct joint_rows *rows)
{
    const struct state *state = context->world->state;
    struct joint_pose pose = joint_pose_in(state->joints[index], context->model, &state->bodies,
                                           state->joint_states[index].value);
    joint_find_rows(state->joints[index], &pose, rows);
    return pose;
}

void links_follow_joints(struct audit_context *context)
{
    struct state *state = context->world->state;
    for (uint32_t i = 0; i < context->model->joints.count; i++) {
        struct joint_rows rows;
        if (state->joints[i]->type->is_angular && joint_holds(state, i)) {
            find_rows(context, i, &rows);
            if (isfinite(rows.coordinate.error))
                state->joint_states[i].value = rows.coordinate.error;
        }
    }
}

/* A joint about the present frame. */
struct joint_sample {
    uint32_t index;
    const struct joint *joint;
    struct joint_pose pose;
    struct joint_rows rows;
    struct linked_body ends[2];
};

static struct spatial load_of(const struct joint_row *row)
{
    return (struct spatial){row->linear, row->turn};
}

static double rate_of(const struct joint_sample *view, const struct joint_row *row, int side)
{
    return joint_row_rate(row, view->pose.apart, view->ends[0].twists[side],
                          view->ends[1].twists[side]);
}

static double turn_rate_of(const struct joint_sample *view)
{
    const struct joint *joint = view->joint;
    dvec3 parting = vec_zero();
    double rate = 0;
    for (int end = 0; end < 2; end++) {
        struct spatial twist = spatial_scale(
            spatial_add_scaled(view->ends[end].twists[0], view->ends[end].twists[1], 1), 0.5);
        dvec3 sweep = vec_cross(twist.angular, view->pose.arm[end]);
        parting = vec_sub(vec_add(twist.linear, sweep), parting);
        rate = scalar_max(rate, vec_length(sweep) /
                                    (vec_length(view->pose.arm[end]) + 0.05 * joint->size));
        if (joint->type == &hinge_joint)
            rate = scalar_max(rate,
                              vec_length(vec_cross(twist.angular, pose_axis(&view->pose, end, 0))));
        else if (joint->type == &slider_joint || joint->type == &fixed_joint)
            rate = scalar_max(rate, vec_length(twist.angular));
    }
    double length = vec_length(view->pose.gap);
    return joint->type == &distance_joint && length > 0
               ? scalar_max(rate, vec_length(parting) / length)
               : rate;
}

/* What acts along the one coordinate of a hinge or a slider. */
static void add_drive(struct link *link, struct links *links, const struct audit_context *context,
                      const struct joint_sample *view)
{
    const struct joint *joint = view->joint;
    const struct joint_row *row = &view->rows.coordinate;
    if (joint->motor || joint->actuator) {
        link_add_row(link, load_of(row));
        link->is_driven = true;
        return;
    }
    double before = rate_of(view, row, 0), after = rate_of(view, row, 1);
    double rate = (before + after) / 2, change = fabs(after - before);
    double noise = joint->type->is_angular
                       ? view->ends[0].spin_noise + view->ends[1].spin_noise + 5e-3
                       : view->ends[0].noise + view->ends[1].noise + 1e-3;
    bool is_still = fabs(rate) + change / 2 < noise, is_steady = fabs(rate) > 1.5 * change + noise;
    links->has_moved[view->index] |= is_steady;
    /* Friction that the scene does not declare may be what has stopped it. */
    if (joint->friction > 0 ? !is_steady : is_still && links->has_moved[view->index]) {
        link->sticks = is_still;
        link->first_grip_row = link->row_count;
        link->grip = (struct term){TERM_JOINT_FRICTION, view->index};
        link->static_friction = joint->friction;
        link_add_row(link, load_of(row));
        return;
    }
    double lag = change / (fabs(rate) + noise) * links->stencil.step / links->stencil.mean;
    link->resistances[link->resistance_count++] =
        (struct resistance){{TERM_JOINT_DAMPING, view->index},
                            spatial_scale(load_of(row), -rate),
                            joint->viscosity,
                            0.01 + lag};
    link->resistances[link->resistance_count++] = (struct resistance){
        {TERM_JOINT_FRICTION, view->index},
        spatial_scale(load_of(row), -scalar_clamp(rate / (change / 2 + noise), -1, 1)),
        joint->friction,
        0.02};
    struct spatial far =
        joint->b == NO_INDEX ? (struct spatial){0} : context->motions[joint->b].acceleration;
    double acceleration =
        joint_row_rate(row, view->pose.apart, context->motions[joint->a].acceleration, far);
    link->known_load = spatial_scale(load_of(row), -joint->armature * acceleration);
}

/* Only a force through the centre of mass can be followed without the body's rotation. */
static bool needs_rotation(const struct joint_sample *view, int end)
{
    return (view->joint->type != &distance_joint && view->joint->type != &ball_joint) ||
           vec_length(view->pose.arm[end]) > 1e-6 * view->joint->size;
}

static bool view_joint(struct joint_sample *view, struct links *links,
                       const struct audit_context *context, uint32_t index)
{
    const struct joint *joint = context->world->state->joints[index];
    const uint32_t bodies[] = {joint->a, joint->b};
    *view = (struct joint_sample){index, joint};
    view->pose = find_rows(context, index, &view->rows);
    for (int end = 0; end < 2 && bodies[end] != NO_INDEX; end++) {
        view->ends[end] = *links_body(links, context, bodies[end]);
        bool is_turned = joint->type != &slider_joint && joint->type != &fixed_joint;
        if (joint_has_particle(joint, context->model) ||
            replay_is_untracked(context, bodies[end]) ||
            (audit_context_lacks_rotation(context, bodies[end]) && needs_rotation(view, end) &&
             (is_turned || joint->b != NO_INDEX))) {
            links_obscure(links, context, bodies);
            return false;
        }
    }
    return true;
}

static void add_joint(struct links *links, struct audit_context *context, uint32_t index)
{
    struct joint_sample view;
    if (!view_joint(&view, links, context, index))
        return;
    const struct joint *joint = view.joint;
    struct link link = {{joint->a, joint->b}, view.pose.apart, .turn_rate = turn_rate_of(&view)};
    double span = scalar_max(links->stencil.before, links->stencil.after);
    for (const struct joint_row *row = view.rows.rows; row < view.rows.rows + view.rows.count;
         row++) {
        double unit = vec_is_zero(row->linear) ? 1 : joint->size;
        if (row->role == ROW_LIMIT) {
            double travel =
                span * scalar_max(fabs(rate_of(&view, row, 0)), fabs(rate_of(&view, row, 1)));
            if (row->error > early_limit * unit + 3 * travel)
                continue;
            if (travel > early_limit * unit / 4)
                links_obscure(links, context, link.bodies);
        } else if (row->role == ROW_LOCK) {
            link.doubt = scalar_max(link.doubt, fabs(row->error) / unit);
        }
        link_add_row(&link, load_of(row));
    }
    if (joint->type == &hinge_joint || joint->type == &slider_joint)
        add_drive(&link, links, context, &view);
    ARRAY_APPEND(&context->arena, links->all, link);
}

/* A gear may exert any effort on the two joints that it couples. */
static void add_gear(struct links *links, struct audit_context *context, const struct gear *gear)
{
    for (int side = 0; side < 2; side++) {
        struct joint_sample view;
        if (!view_joint(&view, links, context, gear->coupled[side]))
            continue;
        struct link link = {{view.joint->a, view.joint->b}, view.pose.apart, .is_driven = true};
        link_add_row(&link, load_of(&view.rows.coordinate));
        ARRAY_APPEND(&context->arena, links->all, link);
    }
}

/* Takes each pair that is near in either of the frame's intervals once. Both lists are sorted. */
static void add_contacts(struct links *links, struct audit_context *context)
{
    const uint64_t *pairs = context->near_pairs.items;
    const size_t *first = &context->first_near_pair[context->frame - 1];
    for (size_t i = first[0], j = first[1]; i < first[1] || j < first[2];) {
        uint64_t pair =
            j == first[2] || (i < first[1] && pairs[i] < pairs[j]) ? pairs[i] : pairs[j];
        i += i < first[1] && pairs[i] == pair;
        j += j < first[2] && pairs[j] == pair;
        patches_add(links, context, (uint32_t)(pair >> 32), (uint32_t)pair);
    }
}

void links_find(struct links *links, struct audit_context *context, struct stencil stencil)
{
    const struct state *state = context->world->state;
    links->all.count = 0;
    links->stencil = stencil;
    for (uint32_t i = 0; i < context->model->joints.count; i++) {
        const struct gear *gear = joint_as_gear(state->joints[i]);
        if (!joint_holds(state, i))
            continue;
        if (gear)
            add_gear(links, context, gear);
        else
            add_joint(links, context, i);
    }
    add_contacts(links, context);
}
