#include "io/recording/rates.h"

#include <stdlib.h>
#include <string.h>

#include "sim/model/model.h"

enum { MAX_SLOWER_RATES = 4 };

/* An audit of some of the frames. */
struct slower {
    struct recording recording;
    size_t *frames; /* of the whole recording */
    struct audit audit;
    bool *adopted; /* by rigid body: this audit checked it, and no earlier one did */
    uint32_t body_count;
};

static bool is_logged(const struct recording *recording, size_t frame, uint32_t track)
{
    return !isnan(recording->position[recording_cell(recording, frame, track)].x);
}

/* The track of the unchecked body that has the most frames, of those with under `limit`; or
 * NO_INDEX. `limit` becomes its count. */
static uint32_t find_slower(const struct audit *audit, struct audit_request request, size_t *limit)
{
    uint32_t found = NO_INDEX;
    size_t most = 2;
    ARRAY_EACH(const struct coverage, coverage, audit->coverage) {
        if (coverage->used || coverage->body >= request.model->rigid_count)
            continue;
        uint32_t track = request.tracks[coverage->body];
        size_t count = 0;
        for (size_t frame = 0; track != NO_INDEX && frame < request.recording->frame_count; frame++)
            count += is_logged(request.recording, frame, track);
        if (count > most && count < *limit) {
            most = count;
            found = track;
        }
    }
    *limit = most;
    return found;
}

static void *pick_frames(struct slower *slower, const void *series, size_t frame_size)
{
    struct recording *to = &slower->recording;
    char *picked = series ? ARENA_NEW(&to->arena, char, to->frame_count *frame_size) : NULL;
    for (size_t i = 0; picked && i < to->frame_count; i++)
        memcpy(picked + i * frame_size, (const char *)series + slower->frames[i] * frame_size,
               frame_size);
    return picked;
}

static bool keep_frames_of(struct slower *slower, const struct recording *whole, uint32_t track)
{
    struct recording *to = &slower->recording;
    *to = *whole;
    to->arena = (struct arena){0};
    to->frame_count = 0;
    slower->frames = ARENA_NEW(&to->arena, size_t, whole->frame_count);
    slower->adopted = ARENA_NEW(&to->arena, bool, slower->body_count);
    for (size_t frame = 0; slower->frames && frame < whole->frame_count; frame++)
        if (is_logged(whole, frame, track))
            slower->frames[to->frame_count++] = frame;
    size_t vectors = whole->track_count * sizeof(dvec3);
    to->time = pick_frames(slower, whole->time, sizeof(double));
    to->time_rounding = pick_frames(slower, whole->time_rounding, sizeof(double));
    to->position = pick_frames(slower, whole->position, vectors);
    to->velocity = pick_frames(slower, whole->velocity, vectors);
    to->angular_velocity = pick_frames(slower, whole->angular_velocity, vectors);
    to->orientation = pick_frames(slower, whole->orientation, whole->track_count * sizeof(dquat));
    return !to->arena.failed;
}

static bool is_adopted(const struct slower *slower, uint32_t body)
{
    return body < slower->body_count && slower->adopted[body];
}

/* The first such body that it names, or NO_INDEX. */
static uint32_t adopted_body_of(const struct slower *slower, const struct audit_finding *found)
{
    for (size_t i = 0; i < found->finding.bodies.count; i++)
        if (is_adopted(slower, found->finding.bodies.items[i]))
            return found->finding.bodies.items[i];
    return NO_INDEX;
}

void audit_adopt_finding(struct audit *audit, struct audit_finding found)
{
    for (struct figure *figure = found.finding.measured;
         figure < found.finding.measured + FINDING_MAX_FIGURES; figure++)
        if (figure->name)
            figure->name = arena_copy_text(&audit->arena, figure->name, strlen(figure->name));
    ARRAY_APPEND(&audit->arena, audit->findings, found);
}

static void adopt_findings(struct audit *audit, struct slower *slower)
{
    uint64_t *known = ARENA_NEW(&slower->recording.arena, uint64_t, slower->body_count);
    if (!known)
        return;
    size_t kept = 0;
    ARRAY_EACH(const struct audit_finding, found, audit->findings) {
        uint32_t body = adopted_body_of(slower, found);
        if (body != NO_INDEX &&
            (found->code == FINDING_NOTHING_AUDITED || found->code == FINDING_UNDECIDED))
            continue;
        if (body != NO_INDEX)
            known[body] |= UINT64_C(1) << found->code;
        audit->findings.items[kept++] = *found;
    }
    audit->findings.count = kept;
    ARRAY_EACH(const struct audit_finding, found, slower->audit.findings) {
        uint32_t body = adopted_body_of(slower, found);
        if (body != NO_INDEX && !(known[body] >> found->code & 1))
            audit_adopt_finding(audit, *found);
    }
}

static int compare_gains(const void *a, const void *b)
{
    const struct gain *left = a, *right = b;
    if (left->body != right->body)
        return left->body < right->body ? -1 : 1;
    return (left->source > right->source) - (left->source < right->source);
}

static void adopt_gains(struct audit *audit, const struct slower *slower)
{
    size_t kept = 0;
    ARRAY_EACH(const struct gain, gain, audit->gains)
        if (!is_adopted(slower, gain->body))
            audit->gains.items[kept++] = *gain;
    audit->gains.count = kept;
    ARRAY_EACH(struct gain, gain, slower->audit.gains) {
        if (!is_adopted(slower, gain->body))
            continue;
        if (gain->reason)
            gain->reason = arena_copy_text(&audit->arena, gain->reason, strlen(gain->reason));
        ARRAY_APPEND(&audit->arena, audit->gains, *gain);
    }
    if (audit->gains.count > kept)
        qsort(audit->gains.items, audit->gains.count, sizeof(struct gain), compare_gains);
}

static int compare_residuals(const void *a, const void *b)
{
    const struct residual *left = a, *right = b;
    if (left->frame != right->frame)
        return left->frame < right->frame ? -1 : 1;
    return (left->body > right->body) - (left->body < right->body);
}

static void adopt_residuals(struct audit *audit, const struct slower *slower)
{
    size_t before = audit->residuals.count;
    ARRAY_EACH(struct residual, residual, slower->audit.residuals) {
        residual->frame = slower->frames[residual->frame];
        if (is_adopted(slower, residual->body))
            ARRAY_APPEND(&audit->arena, audit->residuals, *residual);
    }
    if (audit->residuals.count > before)
        qsort(audit->residuals.items, audit->residuals.count, sizeof(struct residual),
              compare_residuals);
}

/* Both audits cover the same bodies, in the same order. */
static void adopt(struct audit *audit, struct slower *slower)
{
    for (size_t i = 0; i < audit->coverage.count && i < slower->audit.coverage.count; i++) {
        struct coverage *own = &audit->coverage.items[i], other = slower->audit.coverage.items[i];
        if (own->used || !other.used || other.body != own->body)
            continue;
        *own = other;
        audit->samples_used += other.used;
        slower->adopted[other.body] = true;
    }
    adopt_findings(audit, slower);
    adopt_gains(audit, slower);
    adopt_residuals(audit, slower);
}

bool audit_at_each_rate(struct audit *audit, struct audit_request request)
{
    bool done = audit_run(audit, request);
    size_t limit = request.recording->frame_count;
    for (int i = 0; done && i < MAX_SLOWER_RATES; i++) {
        uint32_t track = find_slower(audit, request, &limit);
        if (track == NO_INDEX)
            break;
        struct slower slower = {.body_count = request.model->rigid_count};
        struct audit_request fewer = request;
        fewer.recording = &slower.recording;
        done = keep_frames_of(&slower, request.recording, track) && audit_run(&slower.audit, fewer);
        if (done)
            adopt(audit, &slower);
        done = done && !slower.recording.arena.failed && !audit->arena.failed;
        arena_free(&slower.audit.arena);
        arena_free(&slower.recording.arena);
    }
    return done;
}
