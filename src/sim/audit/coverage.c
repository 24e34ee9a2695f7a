#include "sim/audit/coverage.h"

#include "sim/model/inertia.h"

static bool has_collider(const struct model *model, uint32_t body)
{
    return model->colliders.first[body] < model->colliders.first[body + 1];
}

/* Contacts apply to a body that may have come near another. Of one with no track, that is not
 * known. */
static bool may_have_touched(const struct audit_context *context, uint32_t body)
{
    const struct audited_body *audited = &context->bodies[body];
    const uint32_t *first = context->model->colliders.first;
    if (!has_collider(context->model, body) ||
        first[body + 1] - first[body] == first[context->model->body_count])
        return false;
    return audited->track == NO_INDEX || audited->obstructed[OBSTACLE_CONTACT] ||
           audited->obstructed[OBSTACLE_CROWD] || audited->obstructed[OBSTACLE_UNSEEN] ||
           audited->obstructed[OBSTACLE_SOFT];
}

static struct coverage cover_body(const struct audit_context *context, uint32_t body)
{
    const struct model *model = context->model;
    const struct dynamics *dynamics = &model->dynamics[body];
    struct coverage coverage = {
        body,
        {[ASPECT_TRANSLATION] = !vec_is_zero(free_axes(dynamics, false)),
         [ASPECT_ROTATION] = dynamics->rotates && !vec_is_zero(free_axes(dynamics, true)),
         [ASPECT_CONTACTS] = may_have_touched(context, body),
         [ASPECT_JOINTS] = model->joints.count && joint_count_of(&model->joint_index, body)}};
    if (context->bodies[body].track == NO_INDEX)
        return coverage;
    for (size_t frame = 1; frame <= context->audit->body_samples; frame++) {
        unsigned marks = context->checked[audit_context_cell(context, frame, body)];
        coverage.used += marks != 0;
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            coverage.checked[aspect] += marks >> aspect & 1;
            coverage.applies[aspect] |= marks >> aspect & 1;
        }
    }
    return coverage;
}

/* Whether forces can move it at some time. */
static bool is_dynamic(const struct audit_context *context, uint32_t body)
{
    const struct body *declared = model_body(context->model, body);
    const struct dynamics *dynamics = &context->model->dynamics[body];
    bool is_held = vec_is_zero(free_axes(dynamics, false)) &&
                   (!dynamics->rotates || vec_is_zero(free_axes(dynamics, true)));
    return body_is_movable(declared) && !is_held && dynamics->time_scale > 0 &&
           ((declared->enabled && declared->type == BODY_DYNAMIC) ||
            context->bodies[body].scripted);
}

static const char *explain_neglect(const struct audit_context *context, uint32_t body)
{
    static const char *const reasons[OBSTACLE_COUNT] = {
        [OBSTACLE_ABSENT] = "it is not in three frames in a row",
        [OBSTACLE_UNSEEN] = "a body that the recording lacks may touch it or pull it",
        [OBSTACLE_ORIENTATION] = "the recording lacks an orientation that its motion depends on",
        [OBSTACLE_SOFT] = "a soft body may act on it",
        [OBSTACLE_JOINT] = "the recording does not show what its joints do",
        [OBSTACLE_CONTACT] = "the recording does not show what its contacts do",
        [OBSTACLE_CROWD] = "it is among too many others",
        [OBSTACLE_CONDITION] = "an event's condition cannot be followed in the recording",
        [OBSTACLE_READS_RESULTS] = "a force on it reads what only a run can give",
        [OBSTACLE_SLAM] = "it slams into a liquid throughout",
        [OBSTACLE_SPEED_LIMIT] = "it is at its speed limit throughout",
        [OBSTACLE_IDLE] = "it is asleep or disabled throughout",
        [OBSTACLE_EVENT] = "every frame is next to an event"};
    const struct audited_body *audited = &context->bodies[body];
    if (audited->track == NO_INDEX)
        return "it is not in the recording";
    if (context->audit->body_samples == 0)
        return "the recording has fewer than three frames";
    int commonest = 0;
    for (int obstacle = 1; obstacle < OBSTACLE_COUNT; obstacle++)
        if (audited->obstructed[obstacle] > audited->obstructed[commonest])
            commonest = obstacle;
    return audited->obstructed[commonest] && reasons[commonest]
               ? reasons[commonest]
               : "no frame would have shown a fault";
}

static void report_neglect(struct audit_context *context, uint32_t body, const char *reason)
{
    struct finding *finding =
        audit_context_raise(context, FINDING_NOTHING_AUDITED, 0, NO_INDEX, body);
    if (finding)
        FINDING_SAY(finding->message, "Nothing about \"%s\" was checked: %s.",
                    model_name(context->model, body), reason);
}

/* By rigid body: whether an error names it, which shows that something about it was checked. */
static const bool *find_faulty(struct audit_context *context)
{
    bool *faulty = ARENA_NEW(&context->arena, bool, context->model->rigid_count);
    ARRAY_EACH(const struct audit_finding, found, context->audit->findings) {
        const struct named_indices *bodies = &found->finding.bodies;
        for (size_t i = 0; faulty && found->severity == SEVERITY_ERROR && i < bodies->count; i++)
            if (bodies->items[i] < context->model->rigid_count)
                faulty[bodies->items[i]] = true;
    }
    return faulty;
}

bool coverage_measure(struct audit_context *context)
{
    struct audit *audit = context->audit;
    const bool *faulty = find_faulty(context);
    if (!faulty)
        return false;
    size_t frames = context->recording->frame_count;
    audit->body_samples = frames > 2 ? frames - 2 : 0;
    audit->samples_used = 0;
    for (uint32_t body = 0; body < context->model->rigid_count; body++) {
        if (!is_dynamic(context, body))
            continue;
        struct coverage coverage = cover_body(context, body);
        ARRAY_APPEND(&audit->arena, audit->coverage, coverage);
        audit->samples_used += coverage.used;
    }
    /* A body that is missing comes first, since it is often why the others could not be checked. */
    for (int tracked = 0; tracked < 2; tracked++)
        ARRAY_EACH(const struct coverage, coverage, audit->coverage)
            if (coverage->used == 0 && !faulty[coverage->body] &&
                (context->bodies[coverage->body].track != NO_INDEX) == tracked)
                report_neglect(context, coverage->body, explain_neglect(context, coverage->body));
    /* No recording would do for a soft body, so it fails only an audit that checked nothing. */
    for (uint32_t i = 0; i < context->model->soft_bodies.count; i++) {
        struct coverage coverage = {FIRST_SOFT_INDEX + i, {[ASPECT_TRANSLATION] = true}};
        ARRAY_APPEND(&audit->arena, audit->coverage, coverage);
        if (audit->samples_used == 0)
            report_neglect(context, coverage.body, "soft bodies are not audited");
    }
    audit->samples = audit->body_samples * audit->coverage.count;
    return !audit->arena.failed;
}
