/* The second pass: at each frame, joins the bodies into groups by their links, and adds each
 * group's equations to its bodies' regressions. A body in free flight is a group of its own. */
#include <string.h>

#include "sim/audit/forces/projection.h"
#include "sim/model/inertia.h"

/* A body's place among the groups at the present frame. */
struct placing {
    bool is_usable;
    bool is_asleep;
    uint32_t parent;     /* toward its group's root */
    uint32_t next, node; /* the next member, from the root on; and its index among them */
    uint32_t first_link; /* of those that it owns */
};

struct gathering {
    struct probes probes;
    struct links links;
    struct group group;
    struct placing *placings;      /* by body */
    ARRAY_OF(uint32_t) next_links; /* by link: the next of the same owner */
};

static struct least_squares_limits limits_of(struct audit_context *context)
{
    return (struct least_squares_limits){&context->arena, context->recording->frame_count / 12,
                                         context->request.tolerance};
}

static void flush_channel(struct audit_context *context, uint32_t body, int channel)
{
    if (context->bodies[body].fits[channel])
        least_squares_flush(context->bodies[body].fits[channel], limits_of(context));
}

static void flush(struct audit_context *context, uint32_t body)
{
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        flush_channel(context, body, channel);
}

/* The first interval has no predecessor, so its mean velocity is compared with the initial
 * velocity. */
static void check_first_interval(struct audit_context *context, const struct probes *probes,
                                 uint32_t body)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    dvec3 start = vec_scale(body_start(model_body(context->model, body)).velocity.linear,
                            dynamics->time_scale);
    if (audit_context_obstacles(context, 0, body) ||
        (!track_velocity(context, 0, body, &start) && context->time[0] != 0))
        return;
    double span = audit_context_duration(context, 0);
    double slack =
        4 * audit_context_rounding(context, context->motions[body].center) / (span * span);
    for (uint32_t i = probes->samples[body].first_load; i != NO_INDEX;
         i = probes->loads.items[i].next)
        slack += vec_length(probes->loads.items[i].load.linear) / body_solver_mass(dynamics);
    dvec3 change = vec_sub(track_mean_velocity(context, 0, body).linear, start);
    anomalies_check_lift(
        context, body, vec_scale(change, 1 / (span * scalar_square(dynamics->time_scale))), slack);
}

static void gather_first_interval(struct audit_context *context, struct probes *probes)
{
    replay_visit(context, 0);
    if (context->time[0] == 0)
        kinematics_copy(&context->world->state->bodies, &context->world->stepper->initial.bodies);
    probe_here(context, probes);
    for (uint32_t body = 0; body < context->model->body_count; body++)
        check_first_interval(context, probes, body);
}

static unsigned obstacles_about(const struct audit_context *context, uint32_t body)
{
    return audit_context_obstacles(context, context->frame - 1, body) |
           audit_context_obstacles(context, context->frame, body);
}

static bool has_only_balls(const struct audit_context *context, uint32_t body)
{
    const struct colliders *colliders = &context->model->colliders;
    for (uint32_t i = colliders->first[body]; i < colliders->first[body + 1]; i++)
        if (!collider_is_ball(&colliders->items[i]))
            return false;
    return true;
}

static struct placing place(struct gathering *gathering, const struct audit_context *context,
                            uint32_t body)
{
    const unsigned linking = 1U << OBSTACLE_JOINT | 1U << OBSTACLE_CONTACT,
                   idle = 1U << OBSTACLE_IDLE;
    unsigned obstacles = obstacles_about(context, body);
    struct placing placing = {obstacles == 0, (obstacles & idle) != 0, body, NO_INDEX, 0, NO_INDEX};
    if (!(obstacles & linking) || (obstacles & ~(linking | idle)) ||
        !stepper_can_push(context->world->stepper, body) ||
        context->model->dynamics[body].time_scale != 1)
        return placing;
    const struct linked_body *linked = links_body(&gathering->links, context, body);
    placing.is_usable =
        !linked->is_obscure &&
        (!(obstacles & 1U << OBSTACLE_CONTACT) || linked->is_seated ||
         !audit_context_lacks_rotation(context, body) || has_only_balls(context, body));
    return placing;
}

static uint32_t root_of(struct placing *placings, uint32_t body)
{
    while (placings[body].parent != body)
        body = placings[body].parent = placings[placings[body].parent].parent;
    return body;
}

static bool is_usable(const struct gathering *gathering, uint32_t body)
{
    return body != NO_INDEX && gathering->placings[body].is_usable;
}

/* A body that is not usable joins no group: to its neighbours it is a support like any other. */
static void find_groups(struct gathering *gathering, struct audit_context *context)
{
    struct placing *placings = gathering->placings;
    uint32_t body_count = context->model->body_count;
    for (uint32_t body = 0; body < body_count; body++)
        placings[body] = place(gathering, context, body);
    if (!ARRAY_RESIZE(&context->arena, gathering->next_links, gathering->links.all.count))
        return;
    for (uint32_t i = 0; i < gathering->links.all.count; i++) {
        const uint32_t *bodies = gathering->links.all.items[i].bodies;
        uint32_t owner = bodies[!is_usable(gathering, bodies[0])];
        if (!is_usable(gathering, owner))
            continue;
        gathering->next_links.items[i] = placings[owner].first_link;
        placings[owner].first_link = i;
        if (is_usable(gathering, bodies[1]))
            placings[root_of(placings, bodies[1])].parent = root_of(placings, owner);
    }
    for (uint32_t body = body_count; body-- > 0;) {
        uint32_t root = root_of(placings, body);
        if (root != body) {
            placings[body].next = placings[root].next;
            placings[root].next = body;
        }
    }
}

static bool collect_group(struct gathering *gathering, struct audit_context *context, uint32_t root)
{
    struct group *group = &gathering->group;
    struct placing *placings = gathering->placings;
    group->members.count = group->bonds.count = 0;
    group->terms.count = 0;
    for (uint32_t body = root; body != NO_INDEX; body = placings[body].next) {
        placings[body].node = (uint32_t)group->members.count;
        if (!ARRAY_RESIZE(&context->arena, group->members, group->members.count + 1))
            return false;
        struct member *member = &group->members.items[placings[body].node];
        member->body = body;
        equations_form(member, context, &gathering->probes, gathering->links.stencil,
                       &group->terms);
    }
    for (uint32_t body = root; body != NO_INDEX; body = placings[body].next) {
        for (uint32_t i = placings[body].first_link; i != NO_INDEX;
             i = gathering->next_links.items[i]) {
            if (!ARRAY_RESIZE(&context->arena, group->bonds, group->bonds.count + 1))
                return false;
            struct bond *bond = &group->bonds.items[group->bonds.count - 1];
            bond->link = &gathering->links.all.items[i];
            for (int end = 0; end < 2; end++) {
                uint32_t linked = bond->link->bodies[end];
                bond->nodes[end] = is_usable(gathering, linked) ? placings[linked].node : NO_INDEX;
            }
        }
    }
    return true;
}

/* A lone ball whose spin is not recorded must be rolling while the friction on it is well within
 * the cone, and then its spin follows from its path. */
static void assume_rolling(struct gathering *gathering, const struct audit_context *context)
{
    struct group *group = &gathering->group;
    struct member *member = group->members.items;
    const struct link *link = group->bonds.items[0].link;
    const struct dynamics *dynamics = &context->model->dynamics[member->body];
    if (group->members.count > 1 || group->bonds.count > 1 || link->turn_rate > 0 ||
        !dynamics->isotropic || !dynamics->rotates || dynamics->locks ||
        !links_body(&gathering->links, context, member->body)->may_roll)
        return;
    const struct equation *linear = &member->rows[CHANNEL_LINEAR];
    dvec3 reaction = linear->columns[COLUMN_EXCESS], normal = link->normal;
    double friction =
        colliders_combine(context->model, &context->model->colliders.items[link->grip.index],
                          &context->model->colliders.items[link->grip.other])
            .friction;
    if (vec_length(vec_reject(reaction, normal)) + 2 * linear->bounds.noise >
        0.8 * friction * vec_dot(reaction, normal))
        return;
    double radius = vec_length(link->rows[link->first_grip_row].angular);
    double share = dynamics->moments.x / (body_solver_mass(dynamics) * dynamics->gyration * radius);
    struct equation *angular = &member->rows[CHANNEL_ANGULAR];
    member->observed[CHANNEL_ANGULAR] =
        vec_scale(vec_cross(normal, member->observed[CHANNEL_LINEAR]), share);
    angular->columns[COLUMN_EXCESS] =
        vec_add(angular->columns[COLUMN_EXCESS], member->observed[CHANNEL_ANGULAR]);
    angular->columns[COLUMN_SPIN_DAMPING] =
        vec_scale(vec_cross(normal, linear->columns[COLUMN_DAMPING]), share);
    member->is_fitted[CHANNEL_ANGULAR] = true;
}

/* The reactions count among the accelerations that part a recorded velocity from the path's. */
static void check_anomalies(struct audit_context *context, const struct member *member,
                            bool is_held)
{
    const struct dynamics *dynamics = &context->model->dynamics[member->body];
    const struct equation *linear = &member->rows[CHANNEL_LINEAR];
    const struct equation_bounds *turning = &member->rows[CHANNEL_ANGULAR].bounds;
    double slack = linear->bounds.gross + linear->bounds.error + linear->bounds.noise;
    if (dynamics->rotates)
        anomalies_check_spin(context, member->body,
                             turning->gross * dynamics->gyration * body_solver_mass(dynamics) /
                                 scalar_min(dynamics->moments.x,
                                            scalar_min(dynamics->moments.y, dynamics->moments.z)),
                             is_held);
    if (is_held)
        return;
    anomalies_check_velocity(context, member->body, slack);
    anomalies_check_lift(context, member->body, linear->columns[COLUMN_EXCESS], slack);
}

/* -1 if the body has no room for another. */
static int column_of(struct audit_context *context, struct audited_body *audited, struct term term)
{
    for (size_t i = 0; i < audited->terms.count; i++)
        if (terms_are_equal(audited->terms.items[i], term))
            return COLUMN_TERMS + (int)i;
    return audited->terms.count < MAX_TERMS && ARRAY_APPEND(&context->arena, audited->terms, term)
               ? COLUMN_TERMS + (int)audited->terms.count - 1
               : -1;
}

/* Moves the group's terms to the body's own columns. */
static void fit_row(struct audit_context *context, const struct term_list *terms, uint32_t body,
                    int channel, struct equation *row)
{
    struct audited_body *audited = &context->bodies[body];
    dvec3 loads[MAX_TERMS];
    int count = row->width - COLUMN_TERMS;
    memcpy(loads, &row->columns[COLUMN_TERMS], (size_t)count * sizeof(dvec3));
    row->width = COLUMN_TERMS;
    for (int i = 0; i < count; i++) {
        int column = vec_is_zero(loads[i]) ? -1 : column_of(context, audited, terms->items[i]);
        equation_widen(row, column + 1);
        if (column >= 0)
            row->columns[column] = loads[i];
    }
    if (!audited->fits[CHANNEL_LINEAR] && !audited->fits[CHANNEL_ANGULAR])
        audited->first_frame = context->frame - 1;
    if (!audited->fits[channel])
        audited->fits[channel] = ARENA_NEW(&context->arena, struct least_squares, 1);
    if (audited->fits[channel])
        least_squares_add(audited->fits[channel], row, limits_of(context));
}

static bool is_empty(const struct equation *row)
{
    for (int i = 0; i < row->width; i++)
        if (!vec_is_zero(row->columns[i]))
            return false;
    return true;
}

static void keep_residual(struct audit_context *context, const struct member *member)
{
    double sizes[CHANNEL_COUNT];
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        sizes[channel] = member->is_checked[channel]
                             ? vec_length(member->rows[channel].columns[COLUMN_EXCESS])
                             : NAN;
    struct residual residual = {context->frame, member->body, sizes[CHANNEL_LINEAR],
                                sizes[CHANNEL_ANGULAR] /
                                    context->model->dynamics[member->body].gyration};
    ARRAY_APPEND(&context->audit->arena, context->audit->residuals, residual);
}

static void take_member(struct gathering *gathering, struct audit_context *context,
                        struct member *member)
{
    static const enum aspect aspects[] = {ASPECT_TRANSLATION, ASPECT_ROTATION};
    const struct recording *recorded = context->request.recording;
    bool is_checked = member->is_checked[CHANNEL_LINEAR] || member->is_checked[CHANNEL_ANGULAR];
    context->audit->samples_used += is_checked;
    if (is_checked && context->request.keep_residuals)
        keep_residual(context, member);
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (member->is_checked[channel] &&
            (channel == CHANNEL_LINEAR || recorded->orientation || recorded->angular_velocity))
            audit_context_checked(context, context->frame, member->body, aspects[channel]);
        struct equation *row = &member->rows[channel];
        if (member->is_fitted[channel] && !gathering->placings[member->body].is_asleep &&
            (context->bodies[member->body].fits[channel] || !is_empty(row)))
            fit_row(context, &gathering->group.terms, member->body, channel, row);
        else
            flush_channel(context, member->body, channel);
    }
}

static void gather_group(struct gathering *gathering, struct audit_context *context, uint32_t root)
{
    struct group *group = &gathering->group;
    if (!collect_group(gathering, context, root))
        return;
    bool is_held = group->bonds.count > 0, is_projected = true;
    ARRAY_EACH(const struct member, member, group->members)
        check_anomalies(context, member, obstacles_about(context, member->body) != 0);
    if (is_held) {
        assume_rolling(gathering, context);
        is_projected = group_project(group, context, &gathering->links);
        if (is_projected)
            holds_check(group, context);
    }
    ARRAY_EACH(struct member, member, group->members) {
        if (is_projected)
            take_member(gathering, context, member);
        else
            flush(context, member->body);
    }
}

static void gather_frame(struct gathering *gathering, struct audit_context *context, size_t frame)
{
    struct stencil stencil = stencil_at(context, frame);
    replay_visit(context, frame);
    links_follow_joints(context);
    probe_forces(context, &gathering->probes, stencil);
    replay_pose(context, 0, 0);
    links_find(&gathering->links, context, stencil);
    find_groups(gathering, context);
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        context->audit->samples +=
            context->motions[body].known && state_is_free(context->world->state, body);
        if (!is_usable(gathering, body))
            flush(context, body);
        else if (gathering->placings[body].parent == body)
            gather_group(gathering, context, body);
    }
}

/* Quaternions that were made from angles do not show how those were rounded. */
static double measure_turn_rounding(const struct audit_context *context)
{
    const struct recording *recording = context->recording;
    struct rounding own = {0};
    if (recording->orientation)
        own = recording_rounding_of((const double *)recording->orientation,
                                    4 * recording->frame_count * recording->track_count);
    if (own.absolute > 0)
        return own.absolute + FLT_EPSILON;
    return own.relative > 1e-12 ? own.relative + FLT_EPSILON
                                : audit_context_rounding(context, vec_all(1));
}

bool equations_gather(struct audit_context *context)
{
    struct arena *arena = &context->arena;
    uint32_t body_count = context->model->body_count;
    const struct recording *recorded = context->recording;
    struct gathering *gathering = ARENA_NEW(arena, struct gathering, 1);
    if (!gathering || !replay_restart(context))
        return false;
    gathering->probes.samples = ARENA_NEW(arena, struct load_sample, body_count);
    gathering->placings = ARENA_NEW(arena, struct placing, body_count);
    context->turn_rounding = measure_turn_rounding(context);
    context->turn_rounding += pivots_orient(context);
    for (uint32_t body = 0; body < body_count; body++)
        context->bodies[body].jitter = track_jitter(context, body);
    links_create(&gathering->links, context, &gathering->probes);
    if (!arena->failed && context->recording->frame_count > 1)
        gather_first_interval(context, &gathering->probes);
    for (size_t frame = 1; !arena->failed && frame + 1 < context->recording->frame_count; frame++)
        gather_frame(gathering, context, frame);
    for (uint32_t body = 0; body < body_count; body++) {
        flush(context, body);
        context->bodies[body].oriented &= recorded->orientation != NULL;
    }
    context->recording = recorded;
    return !arena->failed && !world_out_of_memory(context->world);
}
