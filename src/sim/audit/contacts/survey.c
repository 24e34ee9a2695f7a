#include "sim/audit/contacts/survey.h"

#include "sim/joints/rows.h"

void survey_visit(struct audit_context *context, size_t frame)
{
    if (frame + 1 < context->recording->frame_count) {
        replay_visit(context, frame);
        return;
    }
    context->frame = frame;
    for (uint32_t body = 0; body < context->model->body_count; body++)
        context->motions[body] = track_motion(context, frame, body);
    replay_pose(context, 0, 0);
}

static bool has_obstacle(const struct survey *survey, size_t interval, uint32_t body, unsigned set)
{
    return audit_context_obstacles(survey->context, interval, body) & set;
}

bool survey_is_scripted(const struct survey *survey, size_t interval, uint32_t body)
{
    return has_obstacle(survey, interval, body, 1U << OBSTACLE_EVENT | 1U << OBSTACLE_CONDITION);
}

bool survey_is_disturbed(const struct survey *survey, size_t interval, uint32_t body)
{
    return survey_is_scripted(survey, interval, body) ||
           has_obstacle(survey, interval, body,
                        1U << OBSTACLE_UNSEEN | 1U << OBSTACLE_SOFT | 1U << OBSTACLE_SLAM |
                            1U << OBSTACLE_SPEED_LIMIT);
}

bool survey_hides_rotation(const struct survey *survey, uint32_t body)
{
    const struct audit_context *context = survey->context;
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct body *declared = model_body(context->model, body);
    if (context->bodies[body].track == NO_INDEX || context->bodies[body].oriented)
        return false;
    if (declared->type == BODY_KINEMATIC)
        return context->bodies[body].rotates_from != SIZE_MAX;
    return dynamics->rotates && (dynamics->held & LOCKS_ANGULAR) != LOCKS_ANGULAR;
}

struct spatial survey_velocity(const struct survey *survey, size_t from, size_t to, uint32_t body)
{
    const struct sighting *first = survey_at(survey, from, body),
                          *last = survey_at(survey, to, body);
    if (first == last || !first->known || !last->known)
        return (struct spatial){0};
    struct spatial move = {vec_sub(last->pose.center, first->pose.center),
                           quat_difference(first->pose.orientation, last->pose.orientation)};
    return spatial_scale(move, 1 / (survey->context->time[to] - survey->context->time[from]));
}

static struct sighting sight(const struct survey *survey, uint32_t body)
{
    const struct audit_context *context = survey->context;
    const struct state *state = context->world->state;
    bool is_tracked = context->motions[body].known;
    bool hides_center = survey_hides_rotation(survey, body) && !context->request.at_centers &&
                        vec_norm1(context->model->dynamics[body].center) >
                            1e-9 * context->model->dynamics[body].gyration;
    return (struct sighting){
        .pose = {state->bodies.position[body], state->bodies.orientation[body]},
        .meeting = NO_INDEX,
        .known = state->status[body] != STATUS_DISABLED && !hides_center &&
                 (is_tracked || !replay_is_untracked(context, body)),
        .free = state_is_free(state, body)};
}

static void sight_frame(struct survey *survey, size_t frame)
{
    struct audit_context *context = survey->context;
    const struct state *state = context->world->state;
    survey_visit(context, frame);
    for (uint32_t body = 0; body < context->model->rigid_count; body++)
        if (frame == 0 || survey->movers[body] != NO_INDEX)
            *survey_at(survey, frame, body) = sight(survey, body);
    for (uint32_t i = 0; i < context->model->joints.count; i++) {
        uint32_t ends[] = {state->joints[i]->a, state->joints[i]->b};
        for (int side = 0; side < 2; side++)
            if (ends[side] < context->model->rigid_count && joint_holds(state, i))
                survey_at(survey, frame, ends[side])->jointed = true;
    }
}

/* A dynamic body that the recording lacks is fixed too: it is unknown throughout. */
static bool may_change(const struct audit_context *context, uint32_t body)
{
    const struct audited_body *audited = &context->bodies[body];
    return audited->track != NO_INDEX || audited->scripted ||
           model_body(context->model, body)->type == BODY_KINEMATIC;
}

static bool take_sightings(struct survey *survey)
{
    struct audit_context *context = survey->context;
    uint32_t count = context->model->rigid_count;
    survey->movers = ARENA_NEW(&context->arena, uint32_t, count);
    survey->fixed = ARENA_NEW(&context->arena, struct sighting, count);
    survey->tunnelled = ARENA_NEW(&context->arena, bool, count);
    if (context->arena.failed)
        return false;
    for (uint32_t body = 0; body < count; body++)
        survey->movers[body] = may_change(context, body) ? survey->mover_count++ : NO_INDEX;
    survey->sightings = ARENA_NEW(&context->arena, struct sighting,
                                  context->recording->frame_count * survey->mover_count);
    if (!survey->sightings || !replay_restart(context))
        return false;
    for (size_t frame = 0; frame < context->recording->frame_count; frame++)
        sight_frame(survey, frame);
    return true;
}

bool survey_run(struct audit_context *context)
{
    if (context->recording->frame_count < 2)
        return true;
    struct survey *survey = ARENA_NEW(&context->arena, struct survey, 1);
    if (!survey)
        return false;
    survey->context = context;
    return take_sightings(survey) && meetings_find(survey) && overlaps_check(survey) &&
           restitution_check(survey) && creep_check(survey) && joint_gaps_check(survey) &&
           energy_check(survey) && !context->arena.failed && !world_out_of_memory(context->world);
}
