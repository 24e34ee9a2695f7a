/* Maps each faulty gain to the most specific finding, and reports what was left undecided. */
#include "sim/audit/forces/extras.h"
#include "sim/audit/forces/probes.h"
#include "sim/forces/pair.h"
#include "sim/forces/registry.h"

struct classification {
    struct audit_context *context;
    size_t *first;              /* by body, and one more: its gains */
    const struct force **force; /* by source: an entry of it */
    /* By source: the decided gains that are most surely low, and high. */
    const struct gain **lowest, **highest;
    bool *is_right; /* by source: it is about as declared on some body */
};

static const struct gain *find_gain(const struct classification *classification, uint32_t source,
                                    uint32_t body)
{
    const struct gain *gains = classification->context->audit->gains.items;
    for (size_t i = classification->first[body]; i < classification->first[body + 1]; i++)
        if (gains[i].source == source)
            return &gains[i];
    return NULL;
}

static bool is_about(const struct gain *gain, double value)
{
    return gain->ruling != RULING_UNDECIDED && fabs(gain->estimate.value - value) <= 0.1;
}

/* The gain at the far end of a pair, if it acts there. */
static const struct gain *find_far_end(const struct classification *classification,
                                       const struct gain *gain)
{
    const struct list *forces = &classification->context->model->forces;
    for (size_t i = 0; i < forces->count; i++) {
        const struct pair *pair = forces->items[i];
        if (pair->force.source != gain->source ||
            !key_table_extends(&pair->force.type->table, &pair_table) || pair->b == NO_INDEX ||
            (pair->a != gain->body && pair->b != gain->body))
            continue;
        const struct gain *far =
            find_gain(classification, gain->source, pair->a == gain->body ? pair->b : pair->a);
        if (far && !is_about(far, 0))
            return far;
    }
    return NULL;
}

static bool is_uneven(const struct classification *classification, uint32_t source)
{
    return classification->force[source] &&
           classification->force[source]->type->kind == FORCE_UNIFORM_GRAVITY &&
           classification->highest[source] &&
           classification->highest[source]->estimate.low -
                   classification->lowest[source]->estimate.high >
               classification->context->request.tolerance;
}

static enum finding_code code_of(const struct classification *classification,
                                 const struct gain *gain)
{
    const struct force_type *type = classification->force[gain->source]->type;
    if (is_about(gain, 0))
        return find_far_end(classification, gain) ? FINDING_ONE_SIDED_FORCE : FINDING_DROPPED_FORCE;
    if (type->kind == FORCE_UNIFORM_GRAVITY && is_about(gain, 2))
        return FINDING_DOUBLE_GRAVITY;
    if (gain->estimate.high < 0 && (type == &drag_force || type == &fluid_drag_force ||
                                    type == &surface_drag_force || gain->source == SOURCE_DAMPING))
        return FINDING_ENERGY_INJECTION;
    return is_uneven(classification, gain->source) ? FINDING_UNEVEN_GRAVITY
                                                   : FINDING_FORCE_MISMATCH;
}

static const char *meaning_of(enum finding_code code)
{
    switch (code) {
    case FINDING_ONE_SIDED_FORCE:
        return "it acts on its other end alone, and makes momentum from nothing";
    case FINDING_DROPPED_FORCE:
        return "it is declared, but does not act";
    case FINDING_DOUBLE_GRAVITY:
        return "the body takes it twice";
    case FINDING_ENERGY_INJECTION:
        return "it drives the motion that it should resist";
    default:
        return "the scene declares 1";
    }
}

static void report_gain(const struct classification *classification, const struct gain *gain)
{
    struct audit_context *context = classification->context;
    enum finding_code code = code_of(classification, gain);
    if (code == FINDING_UNEVEN_GRAVITY) /* which is said once for the source */
        return;
    struct finding *finding = audit_context_raise(
        context, code, context->bodies[gain->body].first_frame, gain->source, gain->body);
    if (!finding)
        return;
    if (code == FINDING_ONE_SIDED_FORCE) {
        finding->bodies.count = 0; /* the end that it acts on is named first */
        finding_name(&finding->bodies, find_far_end(classification, gain)->body);
        finding_name(&finding->bodies, gain->body);
    }
    finding->measured[0] =
        (struct figure){code == FINDING_DOUBLE_GRAVITY ? "ratio" : "gain", gain->estimate.value};
    FINDING_SAY(finding->message, "\"%s\" has a gain of %.3f on \"%s\": %s.",
                model_source_name(context->model, gain->source),
                round(1000 * gain->estimate.value) / 1000 + 0.0, /* never -0.000 */
                audit_context_body_name(context, gain->body), meaning_of(code));
    if (code == FINDING_DOUBLE_GRAVITY)
        FINDING_SAY(finding->fix,
                    "Look for a gravity force that is added on top of the engine's own, "
                    "and remove one of the two.");
}

/* A damper that is wrong as its spring is needs no finding of its own. */
static void report_damper(struct audit_context *context, const struct gain *gain)
{
    struct estimate damper = gain->damper;
    if (gain->damper_ruling != RULING_FAULTY ||
        (gain->ruling == RULING_FAULTY && damper.low <= gain->estimate.high &&
         damper.high >= gain->estimate.low))
        return;
    enum finding_code code = fabs(damper.value) <= 0.1 ? FINDING_DROPPED_FORCE
                             : damper.value < 0        ? FINDING_ENERGY_INJECTION
                                                       : FINDING_FORCE_MISMATCH;
    struct finding *finding = audit_context_raise(
        context, code, context->bodies[gain->body].first_frame, gain->source, gain->body);
    if (!finding)
        return;
    finding->measured[0] = (struct figure){"damper_gain", damper.value};
    finding->measured[1] = (struct figure){"damper_gain_low", damper.low};
    finding->measured[2] = (struct figure){"damper_gain_high", damper.high};
    FINDING_SAY(finding->message, "The damper of \"%s\" has a gain of %.3f on \"%s\": %s.",
                model_source_name(context->model, gain->source),
                round(1000 * damper.value) / 1000 + 0.0,
                audit_context_body_name(context, gain->body), meaning_of(code));
}

/* The gains that a wrong mass, or a wrong inertia, would have changed alike. */
struct response {
    struct estimate gain; /* the range that they share */
    struct named_indices sources;
    size_t count;
    bool is_right_elsewhere; /* one of the sources is as declared on another body, or as a force */
    const struct gain *far;  /* at the other end of one that is a pair */
};

static bool shows_response(const struct classification *classification, const struct gain *gain,
                           enum channel channel)
{
    return gain->rulings[channel] != RULING_UNDECIDED &&
           !force_is_weight(classification->force[gain->source]);
}

/* Whether the body is more likely wrong than its sources: they all have one wrong gain, and there
 * are several, or one that is right elsewhere. */
static bool find_response(const struct classification *classification, uint32_t body,
                          enum channel channel, struct response *response)
{
    *response = (struct response){{0, -INFINITY, INFINITY}};
    for (size_t i = classification->first[body]; i < classification->first[body + 1]; i++) {
        const struct gain *gain = &classification->context->audit->gains.items[i];
        if (!shows_response(classification, gain, channel))
            continue;
        if (gain->rulings[channel] != RULING_FAULTY || gain->estimate.low <= 0 ||
            is_about(gain, 0) ||
            (channel == CHANNEL_ANGULAR && gain->rulings[CHANNEL_LINEAR] == RULING_FAULTY))
            return false;
        struct estimate *shared = &response->gain;
        if (gain->estimate.high - gain->estimate.low < shared->high - shared->low)
            shared->value = gain->estimate.value;
        shared->low = scalar_max(shared->low, gain->estimate.low);
        shared->high = scalar_min(shared->high, gain->estimate.high);
        finding_name(&response->sources, gain->source);
        response->count++;
        response->is_right_elsewhere |= classification->is_right[gain->source] ||
                                        gain->rulings[CHANNEL_LINEAR] == RULING_AS_DECLARED;
        if (response->count == 1 && channel == CHANNEL_LINEAR &&
            classification->is_right[gain->source])
            response->far = find_far_end(classification, gain);
    }
    return response->gain.low <= response->gain.high &&
           (response->count > 1 || response->is_right_elsewhere);
}

static bool report_response(const struct classification *classification, uint32_t body,
                            enum channel channel)
{
    struct audit_context *context = classification->context;
    struct response response;
    if (!find_response(classification, body, channel, &response))
        return false;
    struct estimate gain = response.gain;
    struct estimate ratio = {1 / scalar_clamp(gain.value, gain.low, gain.high), 1 / gain.high,
                             1 / gain.low};
    char remark[FINDING_TEXT_SIZE] = "";
    if (response.far && response.count == 1)
        FINDING_SAY(remark,
                    " It would look the same if \"%s\" were one-sided in part, with a gain of %.3f "
                    "at this end.",
                    model_source_name(context->model, response.far->source), gain.value);
    struct finding *finding = extras_raise_mass(context, body, channel, ratio, remark);
    if (finding)
        finding->sources = response.sources;
    return true;
}

static void report_uneven(const struct classification *classification, uint32_t source)
{
    struct audit_context *context = classification->context;
    const struct gain *lowest = classification->lowest[source],
                      *highest = classification->highest[source];
    struct finding *finding =
        audit_context_raise(context, FINDING_UNEVEN_GRAVITY,
                            context->bodies[highest->body].first_frame, source, lowest->body);
    if (!finding)
        return;
    finding_name(&finding->bodies, highest->body);
    finding->measured[0] = (struct figure){"least_gain", lowest->estimate.value};
    finding->measured[1] = (struct figure){"greatest_gain", highest->estimate.value};
    FINDING_SAY(finding->message, "\"%s\" has a gain of %.3f on \"%s\", but of %.3f on \"%s\".",
                model_source_name(context->model, source), lowest->estimate.value,
                audit_context_body_name(context, lowest->body), highest->estimate.value,
                audit_context_body_name(context, highest->body));
}

static void report_undecided(struct audit_context *context, uint32_t source, uint32_t body,
                             const char *reason)
{
    struct finding *finding = audit_context_raise(context, FINDING_UNDECIDED, 0, source, body);
    if (!finding)
        return;
    FINDING_SAY(finding->message, "The recording cannot tell what %s%s%s does%s%s%s: %s.",
                source == NO_INDEX ? "" : "\"",
                source == NO_INDEX ? "every source" : model_source_name(context->model, source),
                source == NO_INDEX ? "" : "\"", body == NO_INDEX ? "" : " to \"",
                body == NO_INDEX ? "" : audit_context_body_name(context, body),
                body == NO_INDEX ? "" : "\"", reason);
}

/* An upward acceleration that is too large is attributed to buoyancy, unless buoyancy's gain is
 * as declared or another source's is faulty. */
static bool blames_liquid(const struct classification *classification, uint32_t body)
{
    const struct audited_body *audited = &classification->context->bodies[body];
    for (size_t i = classification->first[body]; i < classification->first[body + 1]; i++) {
        const struct gain *gain = &classification->context->audit->gains.items[i];
        if (gain->ruling == (gain->source == audited->liquid ? RULING_AS_DECLARED : RULING_FAULTY))
            return false;
    }
    return audited->lift.count > 0;
}

static void classify_body(const struct classification *classification, uint32_t body)
{
    struct audit_context *context = classification->context;
    struct audited_body *audited = &context->bodies[body];
    if (!blames_liquid(classification, body))
        audited->lift.count = 0;
    anomalies_report(context, body);
    bool wrong_mass = !audited->lift.count && report_response(classification, body, CHANNEL_LINEAR);
    bool wrong_inertia = report_response(classification, body, CHANNEL_ANGULAR);
    for (size_t i = classification->first[body]; i < classification->first[body + 1]; i++) {
        const struct gain *gain = &context->audit->gains.items[i];
        if (audited->lift.count && gain->source == audited->liquid)
            continue;
        report_damper(context, gain);
        if ((wrong_mass && shows_response(classification, gain, CHANNEL_LINEAR)) ||
            (wrong_inertia && shows_response(classification, gain, CHANNEL_ANGULAR)))
            continue;
        if (gain->ruling == RULING_FAULTY)
            report_gain(classification, gain);
        else if (gain->ruling == RULING_UNDECIDED)
            report_undecided(context, gain->source, body, gain->reason);
    }
    if (audited->has_more_sources)
        report_undecided(context, NO_INDEX, body, "it has more than can be fitted together");
}

/* Also clears `idle`, by source, for those that load some body. */
static void index_gains(struct classification *classification, bool *idle)
{
    const struct audit_context *context = classification->context;
    for (size_t i = 0; i < context->model->acting.count; i++) {
        const struct force *force = context->model->acting.items[i];
        classification->force[force->source] = force;
        idle[force->source] = i >= BUILTIN_ENTRY_COUNT && force->enabled && !force->of_joint;
    }
    for (uint32_t body = 0; body < context->model->body_count; body++)
        classification->first[body + 1] =
            classification->first[body] + context->bodies[body].source_count;
    for (uint32_t body = context->model->rigid_count; body < context->model->body_count; body++)
        for (uint32_t slot = 0; slot < context->bodies[body].source_count; slot++)
            idle[context->bodies[body].sources[slot]] = false;
    ARRAY_EACH(const struct gain, gain, context->audit->gains) {
        const struct gain **lowest = &classification->lowest[gain->source],
                          **highest = &classification->highest[gain->source];
        idle[gain->source] = false;
        classification->is_right[gain->source] |=
            gain->ruling == RULING_AS_DECLARED ||
            (gain->estimate.low > 0.7 && gain->estimate.low < 1 && gain->estimate.high > 1 &&
             gain->estimate.high < 1.3);
        if (gain->ruling == RULING_UNDECIDED)
            continue;
        if (!*lowest || gain->estimate.high < (*lowest)->estimate.high)
            *lowest = gain;
        if (!*highest || gain->estimate.low > (*highest)->estimate.low)
            *highest = gain;
    }
}

static void report_soft_bodies(struct audit_context *context)
{
    for (uint32_t i = 0; i < context->model->soft_bodies.count; i++) {
        struct finding *finding =
            audit_context_raise(context, FINDING_UNDECIDED, 0, NO_INDEX, FIRST_SOFT_INDEX + i);
        if (finding)
            FINDING_SAY(
                finding->message,
                "The soft body \"%s\" is left out, and so is any body while it may touch it.",
                model_soft(context->model, i)->body.name);
    }
}

bool gains_classify(struct audit_context *context)
{
    struct arena *arena = &context->arena;
    size_t source_count = context->model->sources.count;
    struct classification classification = {
        context,
        ARENA_NEW(arena, size_t, context->model->body_count + 1),
        ARENA_NEW(arena, const struct force *, source_count),
        ARENA_NEW(arena, const struct gain *, source_count),
        ARENA_NEW(arena, const struct gain *, source_count),
        ARENA_NEW(arena, bool, source_count)};
    bool *idle = ARENA_NEW(arena, bool, source_count);
    if (arena->failed)
        return false;
    index_gains(&classification, idle);
    report_soft_bodies(context);
    for (uint32_t body = 0; body < context->model->rigid_count; body++)
        classify_body(&classification, body);
    for (uint32_t source = 0; source < source_count; source++) {
        if (is_uneven(&classification, source))
            report_uneven(&classification, source);
        if (idle[source])
            report_undecided(context, source, NO_INDEX, "it acts in none of the frames");
    }
    if (context->audit->samples_used == 0 && context->audit->findings.count == 0)
        report_undecided(context, NO_INDEX, NO_INDEX, "no body is free for three frames in a row");
    return true;
}
