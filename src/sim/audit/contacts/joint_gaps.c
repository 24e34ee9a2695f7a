/* `joint-gap`: joints whose ends come apart, turn out of line or pass their limits. */
#include "sim/audit/contacts/survey.h"
#include "sim/joints/rows.h"

/* How far a joint is out of place. */
struct strain {
    double gap, turn; /* m, rad */
    double share;     /* the gap over the joint's size, or the turn if that is more */
};

struct watched_joint {
    double angle;   /* its coordinate, unwrapped */
    double excused; /* the share that is left of a strain that the scene or an event made */
    bool held;      /* at the last frame */
    bool may_have_broken;
    struct strain worst;
    size_t frame; /* of the worst */
};

static bool hides_rotation(const struct survey *survey, uint32_t body)
{
    return body != NO_INDEX && survey_hides_rotation(survey, body);
}

static struct strain strain_of_rows(const struct joint_rows *rows)
{
    struct strain strain = {0};
    for (const struct joint_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        double violation = fabs(joint_row_violation(row));
        if (vec_is_zero(row->linear))
            strain.turn = scalar_max(strain.turn, violation);
        else
            strain.gap = sqrt(scalar_square(strain.gap) + scalar_square(violation));
    }
    return strain;
}

/* The least gap of a pin, however the ends whose rotation is hidden have turned: each one's point
 * is somewhere on a sphere about its centre. */
static double least_pin_gap(const struct joint_pose *pose, const bool hidden[2])
{
    double radii[2];
    dvec3 between = pose->apart;
    for (int side = 0; side < 2; side++) {
        radii[side] = hidden[side] ? vec_length(pose->arm[side]) : 0;
        if (!hidden[side])
            between = vec_add_scaled(between, pose->arm[side], side ? -1 : 1);
    }
    double distance = vec_length(between);
    return scalar_max(
        0, scalar_max(distance - radii[0] - radii[1], fabs(radii[0] - radii[1]) - distance));
}

/* At the world's present poses. False if the recording cannot show it. */
static bool measure(const struct survey *survey, const struct joint *joint,
                    struct watched_joint *watched, struct strain *strain)
{
    const struct audit_context *context = survey->context;
    struct joint_pose pose =
        joint_pose_in(joint, context->model, &context->world->state->bodies, watched->angle);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    watched->angle = rows.coordinate.error;
    bool hidden[] = {hides_rotation(survey, joint->a), hides_rotation(survey, joint->b)};
    bool arms_known = (!hidden[0] || vec_length(pose.arm[0]) < 1e-9 * joint->size) &&
                      (!hidden[1] || vec_length(pose.arm[1]) < 1e-9 * joint->size);
    if ((!hidden[0] && !hidden[1]) || (rows.tie == TIE_LINE && arms_known))
        *strain = strain_of_rows(&rows);
    else if (rows.tie == TIE_PIN)
        *strain = (struct strain){least_pin_gap(&pose, hidden)};
    else if (joint->type->is_linear && rows.tie == TIE_NONE && arms_known && !hidden[1])
        *strain = (struct strain){strain_of_rows(&rows).gap};
    else
        return false;
    strain->share = scalar_max(strain->gap / joint->size, strain->turn);
    return true;
}

/* m: what rounding explains, and a step's doubt about the clock of an end that the scene moves. */
static double gap_error(const struct survey *survey, size_t frame, uint32_t body)
{
    const struct audit_context *context = survey->context;
    if (body == NO_INDEX)
        return 0;
    if (context->bodies[body].track != NO_INDEX)
        return 4 * audit_context_rounding(context, survey_at(survey, frame, body)->pose.center);
    return vec_length(context->world->state->bodies.velocity[body]) * context->model->settings.dt;
}

static bool is_watchable(const struct survey *survey, const struct joint *joint)
{
    return !joint_as_gear(joint) && !joint_has_particle(joint, survey->context->model);
}

static void watch(const struct survey *survey, uint32_t index, struct watched_joint *watched)
{
    struct audit_context *context = survey->context;
    const struct joint *joint = context->world->state->joints[index];
    size_t frame = context->frame, interval = frame - (frame > 0);
    uint32_t ends[] = {joint->a, joint->b};
    bool held = watched->held, scripted = false;
    watched->held = joint_holds(context->world->state, index);
    if (!watched->held || !is_watchable(survey, joint) || watched->may_have_broken)
        return;
    for (int side = 0; side < 2 && ends[side] != NO_INDEX; side++) {
        if (!survey_at(survey, frame, ends[side])->known)
            return;
        scripted |= survey_is_scripted(survey, interval, ends[side]);
    }
    struct strain strain;
    if (!measure(survey, joint, watched, &strain))
        return;
    watched->excused =
        scripted || !held ? strain.share : scalar_min(watched->excused, strain.share);
    double error =
        (gap_error(survey, frame, ends[0]) + gap_error(survey, frame, ends[1])) / joint->size;
    if ((isfinite(joint->break_force) || isfinite(joint->break_torque)) &&
        strain.share > ordinary_error) {
        *watched = (struct watched_joint){.may_have_broken = true};
        return;
    }
    if (strain.share - error - watched->excused > least_error &&
        strain.share > watched->worst.share) {
        watched->worst = strain;
        watched->frame = frame;
    }
    for (int side = 0; side < 2 && ends[side] != NO_INDEX && !scripted; side++)
        audit_context_checked(context, frame, ends[side], ASPECT_JOINTS);
}

static void report(struct audit_context *context, const struct joint *joint,
                   const struct watched_joint *watched)
{
    struct finding *finding =
        audit_context_raise(context, FINDING_JOINT_GAP, watched->frame, joint->source, joint->a);
    if (!finding)
        return;
    struct strain strain = watched->worst;
    const char *body = audit_context_body_name(context, joint->a);
    double time = context->time[watched->frame];
    finding_name(&finding->bodies, joint->b);
    finding->measured[0] = (struct figure){"gap", strain.gap};
    finding->measured[1] = (struct figure){"angle", strain.turn};
    finding->measured[2] = (struct figure){"size", joint->size};
    finding->measured[3] = (struct figure){"share", strain.share};
    if (strain.turn == strain.share)
        FINDING_SAY(
            finding->message,
            "At t = %.6g s, the joint \"%s\" on \"%s\" is %.3g rad out of line, or past its "
            "limit.",
            time, joint->name, body, strain.turn);
    else
        FINDING_SAY(finding->message,
                    "At t = %.6g s, the joint \"%s\" on \"%s\" is %.3g m out of place, which is "
                    "%.1f%% of its size of %.3g m.",
                    time, joint->name, body, strain.gap, 100 * strain.share, joint->size);
    FINDING_SAY(finding->fix, "Shorten the engine's step, stiffen its joints or give it more "
                              "iterations. Check that its anchors and axes are the scene's.");
    if (strain.share <= ordinary_error)
        audit_context_lower(context, SEVERITY_NOTE);
}

bool joint_gaps_check(struct survey *survey)
{
    struct audit_context *context = survey->context;
    size_t count = context->model->joints.count;
    if (count == 0)
        return true;
    struct watched_joint *watched = ARENA_NEW(&context->arena, struct watched_joint, count);
    if (!watched || !replay_restart(context))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const struct joint *joint = context->model->joints.items[i];
        struct strain strain;
        watched[i].angle = given_or(joint->start, 0);
        watched[i].held = joint_holds(context->world->state, i);
        if (is_watchable(survey, joint) && measure(survey, joint, &watched[i], &strain))
            watched[i].excused = strain.share;
    }
    for (size_t frame = 0; frame < context->recording->frame_count; frame++) {
        survey_visit(context, frame);
        for (uint32_t i = 0; i < count; i++)
            watch(survey, i, &watched[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        if (watched[i].worst.share > 0)
            report(context, context->model->joints.items[i], &watched[i]);
    return true;
}
