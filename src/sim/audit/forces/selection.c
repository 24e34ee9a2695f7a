/* Model selection. The sources' gains are always fitted. Other columns are accepted if they are
 * significant and explain three quarters of the residual; or 99% of it, if a gain is already
 * faulty. One named cause that does as well alone, with every gain at 1, is preferred to all that.
 */
#include "sim/audit/forces/extras.h"

enum {
    DAMPING = 1U << COLUMN_DAMPING,
    QUADRATIC = 1U << COLUMN_QUADRATIC,
    CONSTANT = 7U << COLUMN_CONSTANT,
    SPIN_DAMPING = 1U << COLUMN_SPIN_DAMPING,
    GYROSCOPIC = 1U << COLUMN_GYROSCOPIC,
    MOMENTS = 3U << COLUMN_MOMENTS,
    UNNAMED = DAMPING | QUADRATIC | CONSTANT | SPIN_DAMPING,
};

/* The fewest first. */
static const uint64_t unnamed_choices[] = {
    DAMPING,
    SPIN_DAMPING,
    QUADRATIC,
    CONSTANT,
    DAMPING | SPIN_DAMPING,
    DAMPING | QUADRATIC,
    DAMPING | CONSTANT,
    QUADRATIC | CONSTANT,
    DAMPING | QUADRATIC | CONSTANT,
};

/* A mass or an inertia is blamed only within this factor of the scene's. */
static const double max_ratio = 5;

struct selection {
    const struct audit_context *context;
    const struct audited_body *audited;
    const struct least_squares *fit;
    uint64_t gains;
    uint64_t causes[MAX_TERMS + TERM_KIND_COUNT + 2]; /* sets of columns, the likeliest first */
    size_t cause_count;
};

static uint64_t columns_of(const struct audited_body *audited, enum term_kind kind)
{
    uint64_t columns = 0;
    for (size_t i = 0; i < audited->terms.count; i++)
        if (audited->terms.items[i].kind == kind)
            columns |= column_bit(COLUMN_TERMS + (int)i);
    return columns;
}

uint64_t selection_gains(const struct audited_body *audited)
{
    return columns_of(audited, TERM_SOURCE) | columns_of(audited, TERM_DAMPER);
}

/* Each term alone, and then all of a kind, as when an engine gives every joint a default. */
static void list_causes(struct selection *selection)
{
    selection->causes[selection->cause_count++] = GYROSCOPIC;
    for (enum term_kind kind = TERM_EARLY; kind < TERM_KIND_COUNT; kind++) {
        uint64_t all = columns_of(selection->audited, kind);
        for (int column = COLUMN_TERMS; column < COLUMN_COUNT; column++)
            if (all & column_bit(column))
                selection->causes[selection->cause_count++] = column_bit(column);
        if (kind < TERM_INERTIA && (all & (all - 1)))
            selection->causes[selection->cause_count++] = all;
    }
    selection->causes[selection->cause_count++] = MOMENTS;
}

static struct term term_at(const struct selection *selection, int column)
{
    return selection->audited->terms.items[column - COLUMN_TERMS];
}

static bool is_likely_ratio(struct estimate excess)
{
    return 1 + excess.value > 1 / max_ratio && 1 + excess.value < max_ratio && excess.low > -1;
}

/* Friction slows a body as well as turning it, so a rotation that its path belies has another
 * cause, such as its inertia. */
static bool agrees_with_path(const struct selection *selection, int column, struct estimate excess)
{
    const struct least_squares *path = selection->audited->fits[CHANNEL_LINEAR];
    if (!path || path == selection->fit || path->count == 0)
        return true;
    struct regression_result alone = least_squares_solve(path, 0, column_bit(column));
    return !alone.columns || (alone.coefficients[column].low <= excess.high &&
                              alone.coefficients[column].high >= excess.low);
}

/* Whether an engine could have the coefficient. */
static bool is_plausible(const struct selection *selection, int column, struct estimate excess)
{
    if (column == COLUMN_GYROSCOPIC)
        return fabs(excess.value - 1) < 0.2;
    if (column < COLUMN_TERMS)
        return column < COLUMN_MOMENTS || is_likely_ratio(excess);
    struct term term = term_at(selection, column);
    if (term.kind >= TERM_INERTIA)
        return is_likely_ratio(excess);
    if (term.kind <= TERM_LATE)
        return excess.value > 0.5;
    return excess.high + term_declared(selection->context, term) >= 0 &&
           (term.kind != TERM_FRICTION || agrees_with_path(selection, column, excess));
}

/* A constant force, and each set of causes, needs one significant column. */
static bool is_significant(const struct selection *selection, const struct regression_result *trial,
                           uint64_t columns)
{
    static const uint64_t kinds[] = {DAMPING, QUADRATIC, CONSTANT, SPIN_DAMPING,
                                     ~(uint64_t)UNNAMED};
    uint64_t significant = 0;
    for (int column = COLUMN_DAMPING; column < selection->fit->width; column++) {
        if (!(trial->columns & columns & column_bit(column)))
            continue;
        if (!is_plausible(selection, column, trial->coefficients[column]))
            return false;
        if (estimate_excludes_zero(trial->coefficients[column], 0))
            significant |= column_bit(column);
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((columns & kinds[i]) && !(significant & kinds[i]))
            return false;
    return true;
}

static uint64_t faulty_among(const struct selection *selection,
                             const struct regression_result *solution, uint64_t columns)
{
    uint64_t faulty = 0;
    for (int column = COLUMN_DAMPING; column < selection->fit->width; column++) {
        struct estimate excess = solution->coefficients[column];
        if ((solution->columns & columns & column_bit(column)) &&
            (column < COLUMN_TERMS
                 ? estimate_excludes_zero(excess, selection->context->request.tolerance)
                 : term_is_faulty(selection->context, term_at(selection, column), excess)))
            faulty |= column_bit(column);
    }
    return faulty;
}

/* Adds the one choice that explains most. A later one must do four times as well as an earlier. */
static struct regression_result add_extra(const struct selection *selection,
                                          const struct regression_result *base, double allowed)
{
    struct regression_result best = *base;
    uint64_t kept = base->columns & ~selection->gains;
    bool has_choice = false;
    for (size_t i = 0; i < selection->cause_count + COUNT_OF(unnamed_choices); i++) {
        uint64_t choice = i < selection->cause_count ? selection->causes[i]
                                                     : unnamed_choices[i - selection->cause_count];
        if (choice & kept)
            continue;
        struct regression_result trial =
            least_squares_solve(selection->fit, selection->gains, kept | choice);
        bool explains = has_choice ? trial.unexplained < best.unexplained / 4 ||
                                         (trial.unexplained <= best.unexplained &&
                                          trial.residual < best.residual / 4 &&
                                          !(best.is_within_errors && (choice & (choice - 1))))
                                   : trial.unexplained <= best.unexplained / 4;
        if (explains && trial.unexplained <= allowed && is_significant(selection, &trial, choice) &&
            (!kept || is_significant(selection, &trial, kept))) {
            best = trial;
            has_choice = true;
        }
    }
    return best;
}

/* A wrong inertia and a wrong force look alike. The force is blamed if one alone is faulty, unless
 * it is gravity, which is seldom off by anything but a whole multiple, and the body is alone. */
static bool prefers_gains_to_inertia(const struct selection *selection,
                                     const struct regression_result *best)
{
    uint64_t faulty = faulty_among(selection, best, selection->gains);
    if (faulty == 0 || (faulty & (faulty - 1)))
        return false;
    int column = __builtin_ctzll(faulty);
    double excess = best->coefficients[column].value;
    return columns_of(selection->audited, TERM_MASS) ||
           term_at(selection, column).index != SOURCE_GRAVITY ||
           fabs(excess - round(excess)) < 0.03;
}

static double width_of(struct estimate estimate)
{
    return estimate.high - estimate.low;
}

/* Replaces `best` if some cause explains as much alone. */
static void find_sole_cause(const struct selection *selection, struct regression_result *best)
{
    const struct audited_body *audited = selection->audited;
    uint64_t of_inertia =
        MOMENTS | columns_of(audited, TERM_INERTIA) | columns_of(audited, TERM_MASS);
    double declared = least_squares_solve(selection->fit, 0, 0).unexplained;
    uint64_t beside = best->columns & UNNAMED;
    for (int pass = 0; pass < (beside ? 2 : 1); pass++) {
        for (size_t i = 0; i < selection->cause_count; i++) {
            uint64_t cause = selection->causes[i];
            struct regression_result trial =
                least_squares_solve(selection->fit, 0, cause | (pass ? beside : 0));
            if (trial.unexplained > scalar_min(2 * best->unexplained, declared / 4) ||
                trial.residual > 4 * best->residual + selection->fit->errors / 4 ||
                !is_significant(selection, &trial, cause) ||
                !faulty_among(selection, &trial, cause) ||
                ((cause & of_inertia) && prefers_gains_to_inertia(selection, best)))
                continue;
            /* The gains can still be given if they are not what the cause was mistaken for. */
            *best = least_squares_solve(selection->fit, selection->gains, trial.columns);
            int first = __builtin_ctzll(trial.columns & cause);
            if (width_of(best->coefficients[first]) > 3 * width_of(trial.coefficients[first]) ||
                !is_significant(selection, best, trial.columns) ||
                !faulty_among(selection, best, cause) ||
                faulty_among(selection, best, selection->gains))
                *best = trial;
            return;
        }
    }
}

/* Whether the gains alone were fitted, and each is surely within the tolerance. */
static bool is_as_declared(const struct selection *selection, const struct regression_result *best)
{
    double tolerance = selection->context->request.tolerance;
    for (int column = COLUMN_TERMS; column < selection->fit->width; column++)
        if ((best->columns & column_bit(column)) && (best->coefficients[column].low < -tolerance ||
                                                     best->coefficients[column].high > tolerance))
            return false;
    return best->columns && !(best->columns & ~selection->gains);
}

struct regression_result selection_solve(const struct audit_context *context, uint32_t body,
                                         const struct least_squares *fit)
{
    const struct audited_body *audited = &context->bodies[body];
    struct selection selection = {context, audited, fit, selection_gains(audited)};
    struct regression_result best = least_squares_solve(fit, selection.gains, 0);
    bool has_faulty_gain = faulty_among(&selection, &best, selection.gains) != 0;
    if (!has_faulty_gain && least_squares_solve(fit, 0, 0).is_within_errors)
        return best;
    list_causes(&selection);
    if (!has_faulty_gain || best.unexplained > 0)
        best = add_extra(&selection, &best, has_faulty_gain ? best.unexplained / 100 : INFINITY);
    if ((best.columns & ~selection.gains) && best.unexplained > 0)
        best = add_extra(&selection, &best, INFINITY);
    /* An error that is tolerated in a gain is no fault under another name. */
    if (is_as_declared(&selection, &best))
        return best;
    /* A cause that was found beside sound gains has no rival, but may be measured better alone. */
    uint64_t named = best.columns & ~selection.gains & ~(uint64_t)UNNAMED;
    if (named && !faulty_among(&selection, &best, selection.gains)) {
        selection.causes[0] = named;
        selection.cause_count = 1;
    }
    find_sole_cause(&selection, &best);
    return best;
}
