/* `contact-mismatch` of restitution: each pair's impacts, pooled and held against the scene. */
#include <stdlib.h>

#include "sim/audit/base/combining.h"
#include "sim/audit/contacts/impacts.h"

/* m/s: engines let impacts that are slower than about 1 m/s stick, by default. */
static const double bounce_threshold = 1.1;
/* Soft contacts, and the removal of overlaps, give a rebound of up to this with no restitution. */
static const double stray_rebound = 0.2;
/* An impact whose range is wider says nothing. */
static const double widest_range = 0.5;

struct vote {
    struct impact impact;
    double coefficients[2]; /* of the two materials, the lower first */
    uint64_t key;           /* of the two bodies */
    double declared, weight;
    int side; /* -1 or 1 if it rules the declared value out, from below or above */
    double rank;
};

struct poll {
    struct survey *survey;
    ARRAY_OF(struct vote) votes;
};

static int side_of(const struct audit_context *context, struct estimate estimate, double declared)
{
    double tolerance = context->request.tolerance;
    if (estimate.value > declared + tolerance && estimate.low > declared + tolerance / 2)
        return 1;
    return estimate.value < declared - tolerance && estimate.high < declared - tolerance / 2 ? -1
                                                                                             : 0;
}

static void add_vote(struct poll *poll, const struct impact *impact)
{
    struct audit_context *context = poll->survey->context;
    const struct collider *a = meeting_collider(poll->survey, impact->meeting, 0),
                          *b = meeting_collider(poll->survey, impact->meeting, 1);
    struct estimate estimate = impact->restitution;
    double declared = colliders_combine(context->model, a, b).restitution;
    double width = estimate.high - estimate.low;
    int side = side_of(context, estimate, declared);
    if ((side == 0 && width > widest_range) ||
        (impact->speed < bounce_threshold && estimate.low == 0))
        return;
    struct vote vote = {*impact,
                        {scalar_min(a->material->restitution, b->material->restitution),
                         scalar_max(a->material->restitution, b->material->restitution)},
                        body_pair_key(a->body, b->body),
                        declared,
                        1 / (width + 0.2),
                        side};
    ARRAY_APPEND(&context->arena, poll->votes, vote);
    for (size_t frame = impact->meeting->frame; frame <= impact->last_frame; frame++) {
        audit_context_checked(context, frame, a->body, ASPECT_CONTACTS);
        audit_context_checked(context, frame, b->body, ASPECT_CONTACTS);
    }
}

static void follow_pair(struct poll *poll, const struct meeting *first)
{
    const struct survey *survey = poll->survey;
    bool was_due = false;
    for (const struct meeting *meeting = first; meeting;
         meeting = survey_meeting(survey, meeting->later)) {
        bool is_due = impact_is_due(survey, meeting);
        struct impact impact;
        if (is_due && !was_due && impact_measure(survey, meeting, &impact))
            add_vote(poll, &impact);
        was_due = is_due;
    }
}

static int compare_materials(const struct vote *a, const struct vote *b)
{
    for (int i = 0; i < 2; i++)
        if (a->coefficients[i] != b->coefficients[i])
            return a->coefficients[i] < b->coefficients[i] ? -1 : 1;
    return 0;
}

static int compare_votes(const void *first, const void *second)
{
    const struct vote *a = first, *b = second;
    if (compare_materials(a, b))
        return compare_materials(a, b);
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->impact.meeting > b->impact.meeting) - (a->impact.meeting < b->impact.meeting);
}

/* Of `rank`, by which it sorts them. */
static double weighted_median(struct vote *votes, size_t count)
{
    qsort(votes, count, sizeof *votes, compare_votes);
    double rest = 0;
    for (size_t i = 0; i < count; i++)
        rest += votes[i].weight / 2;
    size_t middle = 0;
    while (middle + 1 < count && (rest -= votes[middle].weight) > 0)
        middle++;
    return votes[middle].rank;
}

static struct estimate pool(struct vote *votes, size_t count)
{
    double medians[3];
    for (int part = 0; part < 3; part++) {
        for (size_t i = 0; i < count; i++) {
            struct estimate estimate = votes[i].impact.restitution;
            votes[i].rank = (double[]){estimate.value, estimate.low, estimate.high}[part];
        }
        medians[part] = weighted_median(votes, count);
    }
    return (struct estimate){medians[0], medians[1], medians[2]};
}

/* `agreeing` counts the impacts between the same materials that are as declared. */
static void judge_pair(struct survey *survey, struct vote *votes, size_t count, size_t agreeing)
{
    struct audit_context *context = survey->context;
    struct estimate pooled = pool(votes, count);
    int side = side_of(context, pooled, votes->declared);
    const struct vote *first = NULL;
    size_t against = 0;
    for (const struct vote *vote = votes; vote < votes + count; vote++) {
        if (vote->side == 0 || (side != 0 && vote->side != side))
            continue;
        against++;
        first = first && first->impact.meeting < vote->impact.meeting ? first : vote;
    }
    if (!first)
        return;
    bool is_odd = side == 0 || (against == 1 && (count > 1 || agreeing > 1));
    const struct meeting *meeting = first->impact.meeting;
    char evidence[FINDING_TEXT_SIZE];
    if (is_odd && count > 1)
        FINDING_SAY(evidence, "%zu of %zu impacts %s odd. At t = %.6g s", against, count,
                    against == 1 ? "is" : "are", context->time[meeting->frame]);
    else if (count == 1)
        FINDING_SAY(evidence, "In the impact at t = %.6g s", context->time[meeting->frame]);
    else
        FINDING_SAY(evidence, "Over %zu impacts", count);
    struct contact_measurement measurement = {
        COEFFICIENT_RESTITUTION,
        {meeting_collider(survey, meeting, 0), meeting_collider(survey, meeting, 1)},
        is_odd ? first->impact.restitution : pooled,
        meeting->frame,
        evidence};
    struct finding *finding = combining_raise_mismatch(context, &measurement);
    if (!finding)
        return;
    finding->measured[4] = (struct figure){"impacts", (double)count};
    finding->measured[5] = (struct figure){"impact_speed", first->impact.speed};
    bool is_stray = side > 0 && pooled.value <= stray_rebound;
    if (is_stray)
        FINDING_SAY(finding->fix, "A soft contact, or the removal of an overlap, gives a rebound "
                                  "this small. If it matters, damp the engine's contacts more.");
    if (is_odd || is_stray)
        audit_context_lower(context, SEVERITY_NOTE);
}

static void judge_materials(struct survey *survey, struct vote *votes, size_t count)
{
    size_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        agreeing += votes[i].side == 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && votes[end].key == votes[first].key)
            end++;
        judge_pair(survey, votes + first, end - first, agreeing);
    }
}

bool restitution_check(struct survey *survey)
{
    struct poll *poll = ARENA_NEW(&survey->context->arena, struct poll, 1);
    if (!poll)
        return false;
    poll->survey = survey;
    ARRAY_EACH(const struct meeting, meeting, survey->meetings)
        if (meeting->opens && meeting_is_plain(survey, meeting))
            follow_pair(poll, meeting);
    struct vote *votes = poll->votes.items;
    size_t count = poll->votes.count;
    if (count)
        qsort(votes, count, sizeof *votes, compare_votes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_materials(&votes[end], &votes[first]) == 0)
            end++;
        judge_materials(survey, votes + first, end - first);
    }
    return !survey->context->arena.failed;
}
