#include "sim/audit/measurable.h"

#include <string.h>

#include "sim/expr/inspect.h"
#include "sim/joints/rows.h"

struct inquiry {
    const struct audit_context *context;
    /* What the expression reads of rotation. A sum, such as an energy, needs it only of a body that
     * may have turned. */
    bool reads_orientation, reads_spin, sums_orientation, sums_spin;
    struct shortfall shortfall;
};

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static bool is_of_a_run(const char *name, unsigned reads)
{
    return (reads & (READS_RECORDS | READS_LEDGER | READS_INTEGRALS)) && strcmp(name, "tick") != 0;
}

static bool is_orientation(const char *name, unsigned reads)
{
    return starts_with(name, "orientation.") || starts_with(name, "axis_") ||
           strcmp(name, "spin") == 0 || strcmp(name, "angle") == 0 ||
           (strcmp(name, "rate") == 0 && (reads & READS_JOINTS));
}

static bool is_spin(const char *name, unsigned reads)
{
    (void)reads;
    return strcmp(name, "angular_velocity") == 0 || strcmp(name, "spin") == 0;
}

static bool depends_on_orientation(const char *name, unsigned reads)
{
    return (reads & (READS_JOINTS | READS_SENSES)) || strcmp(name, "energy.potential") == 0;
}

static bool depends_on_spin(const char *name, unsigned reads)
{
    (void)reads;
    return strstr(name, "kinetic") || strcmp(name, "energy.total") == 0 ||
           strcmp(name, "angular_momentum") == 0;
}

static bool is_in_every_frame(const struct audit_context *context, uint32_t body)
{
    for (size_t frame = 0; frame < context->recording->frame_count; frame++)
        if (!track_has(context, frame, body))
            return false;
    return true;
}

/* Orientations cannot show a spin of half a turn a frame. */
static bool hides_spin(const struct audit_context *context, uint32_t body)
{
    size_t last = context->recording->frame_count - 1;
    double spin = vec_length(body_start(model_body(context->model, body)).velocity.angular);
    return !context->bodies[body].oriented ||
           spin * (context->time[last] - context->time[0]) > 2 * (double)last;
}

/* What the recording lacks of a body that it has a track for, or NULL. */
static const char *find_lack(const struct inquiry *inquiry, uint32_t body)
{
    const struct audit_context *context = inquiry->context;
    const struct audited_body *audited = &context->bodies[body];
    const struct dynamics *dynamics = &context->model->dynamics[body];
    if (!is_in_every_frame(context, body))
        return "some frames";
    if (!dynamics->rotates)
        return NULL;
    bool turns = audited->rotates_from != SIZE_MAX;
    bool is_offset = vec_norm1(dynamics->center) > 1e-9 * dynamics->gyration;
    bool sums = inquiry->sums_orientation || (inquiry->sums_spin && !dynamics->isotropic) ||
                (is_offset && (context->request.at_centers || !context->recording->velocity));
    if (!audited->oriented && (inquiry->reads_orientation || (turns && sums)))
        return "the orientation";
    if (!audited->has_spin && (inquiry->reads_spin || (turns && inquiry->sums_spin)) &&
        hides_spin(context, body))
        return "the spin";
    return NULL;
}

static void check_body(struct inquiry *inquiry, uint32_t index)
{
    const struct audit_context *context = inquiry->context;
    char *reason = inquiry->shortfall.reason;
    if (index == NO_INDEX || reason[0])
        return;
    uint32_t body = model_first_body(context->model, index);
    const struct audited_body *audited = &context->bodies[body];
    const struct body *declared = model_body(context->model, body);
    const char *lack = NULL;
    if (audited->track != NO_INDEX)
        lack = find_lack(inquiry, body);
    else if (replay_is_untracked(context, body) || (audited->scripted && body_is_movable(declared)))
        lack = "the motion";
    if (lack)
        format_into(reason, sizeof inquiry->shortfall.reason, "the recording lacks %s of \"%s\"",
                    lack, model_name(context->model, index));
}

static void check_need(void *owner, enum expr_need need, uint32_t index)
{
    struct inquiry *inquiry = owner;
    if (need == NEED_BODY) {
        check_body(inquiry, index);
    } else if (need == NEED_JOINT_COORDINATE) {
        const struct joint *joint = inquiry->context->model->joints.items[index];
        check_body(inquiry, joint->a);
        check_body(inquiry, joint->b);
    }
}

struct shortfall measurable_check(const struct audit_context *context,
                                  const struct formula *formula)
{
    const struct expr *expr = formula->expr;
    struct inquiry inquiry = {context};
    const char *of_run = expr ? expr_find_quantity(expr, is_of_a_run) : NULL;
    if (of_run)
        format_into(inquiry.shortfall.reason, sizeof inquiry.shortfall.reason,
                    "only a run gives \"%s\", which is not in the bodies' motion", of_run);
    if (!expr || of_run)
        return inquiry.shortfall;
    inquiry.reads_orientation = expr_find_quantity(expr, is_orientation);
    inquiry.reads_spin = expr_find_quantity(expr, is_spin);
    inquiry.sums_orientation = expr_find_quantity(expr, depends_on_orientation);
    inquiry.sums_spin = expr_find_quantity(expr, depends_on_spin);
    expr_visit_needs(expr, check_need, &inquiry);
    if (expr_reads(expr) & (READS_TOTALS | READS_SENSES))
        for (uint32_t body = 0; body < context->model->body_count; body++)
            check_body(&inquiry, body);
    return inquiry.shortfall;
}
