/* From each body's equations to its gains. */
#include "sim/audit/forces/extras.h"

enum { MIN_EQUATIONS = 3 };

static const double coarsest_check = 1; /* m/s^2 */

static const char *const obstacle_reasons[OBSTACLE_COUNT] = {
    [OBSTACLE_ABSENT] = "the recording has too few successive frames of the body",
    [OBSTACLE_UNSEEN] = "a body that is not in the recording may touch or pull it",
    [OBSTACLE_SOFT] = "a soft body may touch it",
    [OBSTACLE_ORIENTATION] = "its centre of mass is off its origin, and no orientation is recorded",
    [OBSTACLE_JOINT] = "a joint holds the body, or its motion through the joint is not recorded",
    [OBSTACLE_CONTACT] = "contacts hold the body, or change too often for these frames",
    [OBSTACLE_CROWD] = "the body is near too many others for these frames",
    [OBSTACLE_CONDITION] = "the recording does not show when a conditional event acts",
    [OBSTACLE_READS_RESULTS] = "a force on the body reads contacts or the ledger",
    [OBSTACLE_SLAM] = "the body is nearly always entering a fluid, which slams it",
    [OBSTACLE_SPEED_LIMIT] = "the body is at its speed limit",
    [OBSTACLE_IDLE] = "the body is asleep or disabled",
    [OBSTACLE_EVENT] = "events leave too few frames between them",
};

static enum ruling classify_estimate(struct estimate excess, double tolerance)
{
    if (estimate_excludes_zero(excess, tolerance))
        return RULING_FAULTY;
    bool is_narrow = excess.high - excess.low <= 2 * scalar_max(tolerance, 0.1);
    bool looks_wrong = fabs(excess.value) > tolerance && estimate_excludes_zero(excess, 0);
    return is_narrow && !looks_wrong ? RULING_AS_DECLARED : RULING_UNDECIDED;
}

static struct finding *raise_for(struct audit_context *context, enum finding_code code,
                                 uint32_t body)
{
    return audit_context_raise(context, code, context->bodies[body].first_frame, NO_INDEX, body);
}

/* Collinear sources have no identifiable gains, but their sum may still be wrong. Each one that
 * could account for that alone is a suspect. */
static bool report_suspects(struct audit_context *context, uint32_t body,
                            const struct least_squares *fit, const struct regression_result *whole,
                            uint64_t undecided)
{
    const struct audited_body *audited = &context->bodies[body];
    struct named_indices sources = {0};
    struct text suspects = {0};
    uint64_t fitted = whole->columns & ~undecided, gains = selection_gains(audited);
    for (int column = COLUMN_TERMS; column < fit->width; column++) {
        struct term term = audited->terms.items[column - COLUMN_TERMS];
        if (!(undecided & column_bit(column)) || term.kind != TERM_SOURCE)
            continue;
        struct regression_result alone =
            least_squares_solve(fit, (fitted & gains) | column_bit(column), fitted & ~gains);
        if (alone.unexplained > 2 * whole->unexplained ||
            !estimate_excludes_zero(alone.coefficients[column], context->request.tolerance))
            continue;
        finding_name(&sources, term.index);
        text_format(&suspects, "%s\"%s\" had a gain of %.3g", suspects.length ? ", or " : "",
                    model_source_name(context->model, term.index),
                    1 + alone.coefficients[column].value);
    }
    bool any = suspects.length > 0;
    struct finding *finding = any ? raise_for(context, FINDING_FORCE_MISMATCH, body) : NULL;
    if (finding) {
        finding->sources = sources;
        FINDING_SAY(finding->message,
                    "The sources on \"%s\" do not add up to what is declared, and the recording "
                    "cannot tell them apart. It moves as if %s.",
                    audit_context_body_name(context, body), text_string(&suspects));
    }
    context->arena.failed |= suspects.failed;
    text_free(&suspects);
    return any;
}

static void report_misfit(struct audit_context *context, uint32_t body, enum channel channel,
                          const struct least_squares *fit)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    bool linear = channel == CHANNEL_LINEAR;
    struct finding *finding = raise_for(context, FINDING_UNDECLARED_FORCE, body);
    if (!finding)
        return;
    finding->measured[0] =
        (struct figure){linear ? "force" : "torque",
                        fit->worst_misfit * dynamics->mass * (linear ? 1 : dynamics->gyration)};
    FINDING_SAY(finding->message,
                "In %.0f%% of its samples, \"%s\" takes a %s of up to %.3g %s that no gain, "
                "damping or constant force explains.",
                100.0 * (double)fit->misfits / (double)fit->count,
                audit_context_body_name(context, body), finding->measured[0].name,
                finding->measured[0].value, linear ? "N" : "N m");
    FINDING_SAY(finding->fix,
                "Compare each force's law with the scene's, and not only its strength; "
                "and look for a force or a collision that the scene leaves out.");
}

/* A source has one gain: a faulty one if either channel gives that, and otherwise the one with the
 * narrower range. */
static void merge_estimate(struct estimate *gain, enum ruling *gain_ruling, struct estimate excess,
                           enum ruling ruling)
{
    bool is_narrower = gain->high == gain->low || excess.high - excess.low < gain->high - gain->low;
    if (ruling > *gain_ruling || (ruling == *gain_ruling && is_narrower)) {
        *gain = (struct estimate){1 + excess.value, 1 + excess.low, 1 + excess.high};
        *gain_ruling = ruling;
    }
}

/* A source that reaches the body only through others has no gain on it. */
static void take_estimate(const struct audited_body *audited, struct gain *gains, struct term term,
                          enum channel channel, struct estimate excess, enum ruling ruling)
{
    for (struct gain *gain = gains; gain < gains + audited->source_count; gain++) {
        if (gain->source != term.index)
            continue;
        if (term.kind == TERM_DAMPER) {
            merge_estimate(&gain->damper, &gain->damper_ruling, excess, ruling);
            continue;
        }
        merge_estimate(&gain->estimate, &gain->ruling, excess, ruling);
        gain->rulings[channel] = ruling;
        if (ruling == RULING_UNDECIDED)
            gain->reason =
                estimate_excludes_zero(excess, 0)
                    ? "its gain is not 1, but may be within the tolerance"
                    : "it is too weak, too like another source, or too fast for these frames";
    }
}

/* What the body's two channels have shown so far. */
struct decision {
    struct gain gains[MAX_SOURCES];
    uint64_t extras; /* the columns that were reported */
    bool is_explained;
    bool has_misfit[CHANNEL_COUNT];
};

static void decide_channel(struct audit_context *context, struct extras_reported *reported,
                           uint32_t body, enum channel channel, struct decision *decision)
{
    const struct audited_body *audited = &context->bodies[body];
    const struct least_squares *fit = audited->fits[channel];
    if (!fit || fit->count < MIN_EQUATIONS)
        return;
    struct regression_result solution = selection_solve(context, body, fit);
    uint64_t gains = solution.columns & selection_gains(audited), undecided = 0;
    uint64_t extras = solution.columns & ~gains;
    extras_report(context, reported, body, &solution, extras & ~decision->extras);
    decision->extras |= extras;
    bool explained = extras != 0;
    for (int column = COLUMN_TERMS; column < fit->width; column++) {
        if (!(gains & column_bit(column)))
            continue;
        struct estimate excess = solution.coefficients[column];
        enum ruling ruling = classify_estimate(excess, context->request.tolerance);
        take_estimate(audited, decision->gains, audited->terms.items[column - COLUMN_TERMS],
                      channel, excess, ruling);
        undecided |= ruling == RULING_UNDECIDED ? column_bit(column) : 0;
        explained |= ruling == RULING_FAULTY;
    }
    if (channel == CHANNEL_LINEAR || !decision->is_explained)
        explained |= report_suspects(context, body, fit, &solution, undecided);
    decision->is_explained |= explained;
    decision->has_misfit[channel] =
        !explained && fit->misfits >= MIN_EQUATIONS && 10 * fit->misfits > fit->count;
}

/* Why a source that is in none of the body's equations is not. */
static const char *reason_undecided(const struct audited_body *audited)
{
    const struct least_squares *fit = audited->fits[CHANNEL_LINEAR];
    if (audited->track == NO_INDEX)
        return "the body is not in the recording";
    if (fit && fit->count >= MIN_EQUATIONS)
        return "it does nothing that the recording shows";
    int commonest = OBSTACLE_ABSENT;
    for (int obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        if (audited->obstructed[obstacle] > audited->obstructed[commonest])
            commonest = obstacle;
    return obstacle_reasons[commonest];
}

/* Whether the fit could have missed both a source that is dropped or doubled, whichever it is,
 * and any constant acceleration up to `coarsest_check`. */
static bool is_blind(const struct audited_body *audited, const struct least_squares *fit)
{
    if (fit->count < MIN_EQUATIONS)
        return true;
    uint64_t gains = selection_gains(audited), constant = (uint64_t)7 << COLUMN_CONSTANT;
    for (int column = COLUMN_CONSTANT; column < fit->width; column++) {
        if (!((gains | constant) & column_bit(column)))
            continue;
        struct regression_result alone = least_squares_solve(fit, 0, column_bit(column));
        struct estimate excess = alone.coefficients[column];
        if (alone.columns &&
            excess.high - excess.low < (column < COLUMN_TERMS ? 2 * coarsest_check : 1))
            return false;
    }
    return true;
}

/* Only the whole fit tells whether the frames of a flight could have shown a fault. */
static void uncheck_blind_flight(struct audit_context *context, uint32_t body,
                                 const struct decision *decision)
{
    const struct audited_body *audited = &context->bodies[body];
    const struct least_squares *fit = audited->fits[CHANNEL_LINEAR];
    if (!fit || decision->is_explained || decision->has_misfit[CHANNEL_LINEAR] ||
        !is_blind(audited, fit))
        return;
    for (size_t frame = 1; frame + 1 < context->recording->frame_count; frame++)
        if (!audit_context_obstacles(context, frame - 1, body) &&
            !audit_context_obstacles(context, frame, body))
            context->checked[audit_context_cell(context, frame, body)] &=
                (uint8_t) ~(1U << ASPECT_TRANSLATION);
}

bool gains_estimate(struct audit_context *context)
{
    struct audit *audit = context->audit;
    struct extras_reported reported = extras_begin(context);
    for (uint32_t body = 0; !context->arena.failed && body < context->model->rigid_count; body++) {
        const struct audited_body *audited = &context->bodies[body];
        struct decision decision = {0};
        struct gain *gains = decision.gains;
        for (uint32_t slot = 0; slot < audited->source_count; slot++)
            gains[slot] =
                (struct gain){audited->sources[slot], body, .reason = reason_undecided(audited)};
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            decide_channel(context, &reported, body, channel, &decision);
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            if (decision.has_misfit[channel])
                report_misfit(context, body, channel, audited->fits[channel]);
        uncheck_blind_flight(context, body, &decision);
        extras_report_hold(context, &reported, body);
        for (uint32_t slot = 0; slot < audited->source_count; slot++)
            ARRAY_APPEND(&audit->arena, audit->gains, gains[slot]);
    }
    exchanges_check(context);
    return !audit->arena.failed && !context->arena.failed;
}
