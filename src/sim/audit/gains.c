/* From each body's equations to its gains, and to what acts on it undeclared. */
#include "sim/audit/context.h"

enum {
    MIN_EQUATIONS = 3,
    SOURCE_COLUMNS = ((1U << MAX_SOURCES) - 1) << COLUMN_SOURCES,
    DAMPING = 1U << COLUMN_DAMPING,
    QUADRATIC = 1U << COLUMN_QUADRATIC,
    CONSTANT = 7U << COLUMN_CONSTANT,
};

static const char *const obstacle_reasons[OBSTACLE_COUNT] = {
    [OBSTACLE_ABSENT] = "the recording has too few successive frames of the body",
    [OBSTACLE_UNSEEN] = "a body that is not in the recording may touch or pull it",
    [OBSTACLE_SOFT] = "a soft body may touch it",
    [OBSTACLE_ORIENTATION] = "its centre of mass is off its origin, and no orientation is recorded",
    [OBSTACLE_JOINT] = "a joint holds the body",
    [OBSTACLE_CONTACT] = "the body is always in contact, or too near it for these frames",
    [OBSTACLE_CONDITION] = "the recording does not show when a conditional event acts",
    [OBSTACLE_READS_RESULTS] = "a force on the body reads contacts or the ledger",
    [OBSTACLE_SLAM] = "the body is nearly always entering a fluid, which slams it",
    [OBSTACLE_SPEED_LIMIT] = "the body is at its speed limit",
    [OBSTACLE_IDLE] = "the body is asleep or disabled",
    [OBSTACLE_EVENT] = "events leave too few frames between them",
};

static bool excludes_zero(struct estimate estimate, double tolerance)
{
    return estimate.low > tolerance || estimate.high < -tolerance;
}

static bool is_significant(const struct regression_result *solution, uint32_t columns)
{
    for (int column = COLUMN_DAMPING; column < COLUMN_SOURCES; column++)
        if ((columns >> column & 1) && excludes_zero(solution->coefficients[column], 0))
            return true;
    return false;
}

static bool are_all_significant(const struct regression_result *solution, uint32_t terms)
{
    static const uint32_t kinds[] = {DAMPING, QUADRATIC, CONSTANT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((terms & kinds[i]) && !is_significant(solution, kinds[i]))
            return false;
    return true;
}

static bool has_wrong_gain(const struct regression_result *solution, double tolerance)
{
    for (int column = COLUMN_SOURCES; column < COLUMN_COUNT; column++)
        if (excludes_zero(solution->coefficients[column], tolerance))
            return true;
    return false;
}

/* Model selection. Undeclared terms are tried, the fewest first, and accepted if each is
 * significant and together they explain three quarters of the residual. If a gain is already
 * faulty, they must explain 99% of it. */
static struct regression_result solve_simplest(const struct least_squares *fit, double tolerance)
{
    static const uint32_t choices[] = {
        DAMPING,
        QUADRATIC,
        CONSTANT,
        DAMPING | QUADRATIC,
        DAMPING | CONSTANT,
        QUADRATIC | CONSTANT,
        DAMPING | QUADRATIC | CONSTANT,
    };
    struct regression_result best = least_squares_solve(fit, SOURCE_COLUMNS);
    bool has_faulty_gain = has_wrong_gain(&best, tolerance);
    if (has_faulty_gain && best.unexplained == 0)
        return best;
    double allowed = has_faulty_gain ? best.unexplained / 100 : INFINITY;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        struct regression_result trial = least_squares_solve(fit, SOURCE_COLUMNS | choices[i]);
        bool explains = best.columns & ~SOURCE_COLUMNS ? trial.unexplained < best.unexplained / 4
                                                       : trial.unexplained <= best.unexplained / 4;
        if (explains && trial.unexplained <= allowed && are_all_significant(&trial, choices[i]))
            best = trial;
    }
    return best;
}

static enum ruling classify_estimate(struct estimate excess, double tolerance)
{
    if (excludes_zero(excess, tolerance))
        return RULING_FAULTY;
    bool is_narrow = excess.high - excess.low <= 2 * scalar_max(tolerance, 0.1);
    bool looks_wrong = fabs(excess.value) > tolerance && excludes_zero(excess, 0);
    return is_narrow && !looks_wrong ? RULING_AS_DECLARED : RULING_UNDECIDED;
}

static void describe_terms(struct finding *finding, const struct regression_result *solution,
                           enum channel channel, double mass, struct text *terms)
{
    const struct estimate *found = solution->coefficients;
    struct figure *figure = finding->measured;
    if (solution->columns & DAMPING) {
        bool linear = channel == CHANNEL_LINEAR;
        *figure = (struct figure){linear ? "linear_damping" : "angular_damping",
                                  found[COLUMN_DAMPING].value};
        text_format(terms, "%s damping of %.3g/s", linear ? "a linear" : "an angular",
                    (figure++)->value);
    }
    if (solution->columns & QUADRATIC) {
        *figure = (struct figure){"quadratic_damping", found[COLUMN_QUADRATIC].value};
        text_format(terms, "%sa quadratic damping of %.3g/m", terms->length ? " and " : "",
                    (figure++)->value);
    }
    if (solution->columns & CONSTANT) {
        dvec3 force = vec_zero();
        for (int axis = 0; axis < 3; axis++)
            if (excludes_zero(found[COLUMN_CONSTANT + axis], 0))
                force.at[axis] = mass * found[COLUMN_CONSTANT + axis].value;
        *figure = (struct figure){"force", vec_length(force)};
        text_format(terms, "%sa constant force of [%.3g, %.3g, %.3g] N",
                    terms->length ? " and " : "", force.x, force.y, force.z);
    }
}

static struct finding *raise_for(struct audit_context *context, enum finding_code code,
                                 uint32_t body)
{
    return audit_context_raise(context, code, context->bodies[body].first_frame, NO_INDEX, body);
}

static void report_undeclared(struct audit_context *context, uint32_t body, enum channel channel,
                              const struct regression_result *solution)
{
    struct finding *finding = raise_for(context, FINDING_UNDECLARED_FORCE, body);
    if (!finding)
        return;
    struct text terms = {0};
    describe_terms(finding, solution, channel, context->model->dynamics[body].mass, &terms);
    FINDING_SAY(finding->message, "\"%s\" takes %s, which the scene does not declare.",
                audit_context_body_name(context, body), text_string(&terms));
    context->arena.failed |= terms.failed;
    text_free(&terms);
}

/* Collinear sources have no identifiable gains, but their sum may still be wrong. Each one that
 * could account for that alone is a suspect. */
static bool report_suspects(struct audit_context *context, uint32_t body,
                            const struct least_squares *fit, const struct regression_result *whole,
                            uint32_t undecided)
{
    const struct audited_body *audited = &context->bodies[body];
    struct named_indices sources = {0};
    struct text suspects = {0};
    for (uint32_t slot = 0; slot < audited->source_count; slot++) {
        uint32_t column = COLUMN_SOURCES + slot;
        if (!(undecided >> column & 1))
            continue;
        struct regression_result alone =
            least_squares_solve(fit, (whole->columns & ~undecided) | 1U << column);
        if (alone.unexplained > 2 * whole->unexplained ||
            !excludes_zero(alone.coefficients[column], context->request.tolerance))
            continue;
        finding_name(&sources, audited->sources[slot]);
        text_format(&suspects, "%s\"%s\" had a gain of %.3g", suspects.length ? ", or " : "",
                    model_source_name(context->model, audited->sources[slot]),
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
                "In %.0f%% of its free flight, \"%s\" takes a %s of up to %.3g %s that no gain, "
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
static void merge_estimate(struct gain *gain, struct estimate excess, enum ruling ruling)
{
    if (ruling == RULING_UNDECIDED) {
        gain->reason =
            excludes_zero(excess, 0)
                ? "its gain is not 1, but may be within the tolerance"
                : "it is too weak, too like another source, or too fast for these frames";
    } else if (ruling > gain->ruling ||
               (ruling == gain->ruling &&
                excess.high - excess.low < gain->estimate.high - gain->estimate.low)) {
        gain->estimate = (struct estimate){1 + excess.value, 1 + excess.low, 1 + excess.high};
        gain->ruling = ruling;
    }
}

static void decide_channel(struct audit_context *context, uint32_t body, enum channel channel,
                           struct gain *gains)
{
    const struct audited_body *audited = &context->bodies[body];
    const struct least_squares *fit = audited->fits[channel];
    if (!fit || fit->count < MIN_EQUATIONS)
        return;
    struct regression_result solution = solve_simplest(fit, context->request.tolerance);
    bool explained = solution.columns & ~SOURCE_COLUMNS;
    if (explained)
        report_undeclared(context, body, channel, &solution);
    uint32_t undecided = 0;
    for (uint32_t slot = 0; slot < audited->source_count; slot++) {
        uint32_t column = COLUMN_SOURCES + slot;
        if (!(solution.columns >> column & 1))
            continue;
        enum ruling ruling =
            classify_estimate(solution.coefficients[column], context->request.tolerance);
        merge_estimate(&gains[slot], solution.coefficients[column], ruling);
        undecided |= (uint32_t)(ruling == RULING_UNDECIDED) << column;
        explained |= ruling == RULING_FAULTY;
    }
    explained |= report_suspects(context, body, fit, &solution, undecided);
    if (!explained && fit->misfits >= MIN_EQUATIONS && 10 * fit->misfits > fit->count)
        report_misfit(context, body, channel, fit);
}

/* Why a source that is in none of the body's equations is not. */
static const char *reason_undecided(const struct audited_body *audited)
{
    const struct least_squares *fit = audited->fits[CHANNEL_LINEAR];
    if (audited->track == NO_INDEX)
        return "the body is not in the recording";
    if (fit && fit->count >= MIN_EQUATIONS)
        return "it does nothing that the recording shows while the body is free";
    int commonest = OBSTACLE_ABSENT;
    for (int obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        if (audited->obstructed[obstacle] > audited->obstructed[commonest])
            commonest = obstacle;
    return obstacle_reasons[commonest];
}

bool gains_estimate(struct audit_context *context)
{
    struct audit *audit = context->audit;
    for (uint32_t body = 0; body < context->model->rigid_count; body++) {
        const struct audited_body *audited = &context->bodies[body];
        struct gain gains[MAX_SOURCES] = {0};
        for (uint32_t slot = 0; slot < audited->source_count; slot++)
            gains[slot] =
                (struct gain){audited->sources[slot], body, .reason = reason_undecided(audited)};
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            decide_channel(context, body, channel, gains);
        for (uint32_t slot = 0; slot < audited->source_count; slot++)
            ARRAY_APPEND(&audit->arena, audit->gains, gains[slot]);
    }
    return !audit->arena.failed && !context->arena.failed;
}
