#include "io/regression/comparison.h"

#include <inttypes.h>
#include <string.h>

#include "io/regression/frame_pairs.h"

enum { MAX_BODIES_NAMED = 5 };

struct walk {
    struct comparison *comparison;
    uint32_t *partners[2]; /* by track: the other side's, or NO_INDEX */
    struct frame_pairs pairs;
    bool same_bits;    /* in all that was compared, and in the bodies' order */
    struct gap agreed; /* its frames are the last before the parting */
    size_t agreed_count;
    bool hashes_parted;
    struct gap hashes; /* its frames are the first at which they did */
};

struct tick_text describe_tick(int64_t tick, double time)
{
    struct tick_text when;
    if (tick == NO_TICK)
        format_into(when.text, sizeof when.text, "t = %.9g s", time);
    else
        format_into(when.text, sizeof when.text, "tick %" PRId64 " (t = %.6g s)", tick, time);
    return when;
}

bool comparison_is_exact(const struct comparison *comparison)
{
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        if (!tolerance_is_exact(comparison->tolerances[quantity]))
            return false;
    return true;
}

static struct failure locate_frame(const struct comparison *comparison, struct gap gap)
{
    int side = !comparison->sides[0]->ticks && comparison->sides[1]->ticks;
    const struct trajectory *clock = comparison->sides[side];
    struct failure failure = failure_of("state", NULL);
    failure.tick = clock->ticks ? clock->ticks[gap.frame[side]] : NO_TICK;
    failure.time = clock->recording.time[gap.frame[side]];
    return failure;
}

struct failure comparison_locate(const struct comparison *comparison, struct gap gap)
{
    struct failure failure = locate_frame(comparison, gap);
    failure.body = comparison->sides[0]->recording.names[gap.track[0]];
    if (!failure.body[0])
        failure.body = comparison->sides[1]->recording.names[gap.track[1]];
    failure.quantity = quantity_kinds[gap.quantity].name;
    failure.difference = gap.size;
    return failure;
}

static bool moves(const struct trajectory *trajectory, size_t track)
{
    for (size_t frame = 1; frame < trajectory->recording.frame_count; frame++)
        if (!trajectory_repeats(trajectory, track, frame, 0))
            return true;
    return false;
}

/* The body that a CSV file with no `body` column describes: the only body, or the only one that
 * moves. */
static uint32_t find_only_mover(const struct trajectory *trajectory)
{
    size_t tracks = trajectory->recording.track_count, count = 0;
    uint32_t found = NO_INDEX;
    for (uint32_t track = 0; track < tracks; track++) {
        if (tracks == 1 || moves(trajectory, track)) {
            found = track;
            count++;
        }
    }
    return count == 1 ? found : NO_INDEX;
}

static bool match_bodies(struct walk *walk, struct arena *arena)
{
    const struct trajectory *const *sides = walk->comparison->sides;
    struct name_index names[2] = {0};
    for (int side = 0; side < 2; side++) {
        const struct recording *recording = &sides[side]->recording;
        walk->partners[side] = ARENA_NEW(arena, uint32_t, recording->track_count);
        if (!walk->partners[side])
            return false;
        for (uint32_t track = 0; track < recording->track_count; track++) {
            walk->partners[side][track] = NO_INDEX;
            if (!names_set(&names[side], arena, recording->names[track], track))
                return false;
        }
    }
    for (int side = 0; side < 2; side++) {
        for (uint32_t track = 0; track < sides[side]->recording.track_count; track++) {
            const char *name = sides[side]->recording.names[track];
            uint32_t partner =
                name[0] ? names_find(&names[!side], name) : find_only_mover(sides[!side]);
            walk->same_bits &= partner == track;
            if (partner == NO_INDEX)
                continue;
            walk->comparison->body_count += walk->partners[side][track] == NO_INDEX;
            walk->partners[side][track] = partner;
            walk->partners[!side][partner] = track;
        }
    }
    return true;
}

static bool is_finite(const double *values, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

/* |a + factor b|, scaled so that no square overflows or vanishes. */
static double length_of_sum(const double *a, double factor, const double *b, size_t width)
{
    double most = 0, square = 0;
    for (size_t i = 0; i < width; i++)
        most = scalar_max(most, fabs(a[i] + factor * b[i]));
    if (most == 0 || isinf(most))
        return most;
    for (size_t i = 0; i < width; i++) {
        double part = (a[i] + factor * b[i]) / most;
        square += part * part;
    }
    return most * sqrt(square);
}

/* Unit quaternions a turn of θ apart have |a − b| = 2 sin(θ/4) and |a + b| = 2 cos(θ/4), or the
 * other way about if one is negated. Unlike acos(a·b), this keeps its digits for a small θ. */
static double angle_between(const double *a, const double *b)
{
    double minus = length_of_sum(a, -1, b, 4), plus = length_of_sum(a, 1, b, 4);
    return 4 * scalar_atan2(scalar_min(minus, plus), scalar_max(minus, plus));
}

/* Sets the gap's size, and tells whether it is tolerated. */
static bool measure(struct gap *gap, const double *a, const double *b, struct tolerance tolerance)
{
    size_t width = quantity_kinds[gap->quantity].width;
    if (!is_finite(a, width) || !is_finite(b, width)) {
        bool alike = is_finite(a, width) == is_finite(b, width) && !isnan(a[0]) == !isnan(b[0]);
        gap->size = alike ? 0 : INFINITY;
        return alike;
    }
    gap->size = gap->quantity == QUANTITY_ORIENTATION ? angle_between(a, b)
                                                      : length_of_sum(a, -1, b, width);
    double size = scalar_max(length_of_sum(a, 0, a, width), length_of_sum(b, 0, b, width));
    return gap->size <= tolerance_at(tolerance, size);
}

static const double *values_at(const struct comparison *comparison, struct gap gap, int side)
{
    return trajectory_values(comparison->sides[side], gap.quantity, gap.frame[side],
                             gap.track[side]);
}

static void compare_values(struct walk *walk, struct gap gap)
{
    struct comparison *comparison = walk->comparison;
    const double *a = values_at(comparison, gap, 0), *b = values_at(comparison, gap, 1);
    if (!a || !b || (gap.quantity != QUANTITY_POSITION && (isnan(a[0]) || isnan(b[0]))))
        return;
    comparison->compared[gap.quantity] = true;
    if (memcmp((const void *)a, (const void *)b, quantity_kinds[gap.quantity].width * sizeof *a) ==
        0)
        return;
    walk->same_bits = false;
    bool tolerated = measure(&gap, a, b, comparison->tolerances[gap.quantity]);
    comparison->exceeded[gap.quantity] |= !tolerated;
    if (gap.size > comparison->largest[gap.quantity].size)
        comparison->largest[gap.quantity] = gap;

    const struct gap *first = &comparison->first;
    bool outdoes = first->frame[0] == gap.frame[0] && first->quantity == gap.quantity &&
                   gap.size > first->size;
    if (!tolerated && (!comparison->parted || outdoes)) {
        comparison->parted = true;
        comparison->first = gap;
    }
}

static void compare_frames(struct walk *walk, size_t frame, size_t other_frame)
{
    struct comparison *comparison = walk->comparison;
    const struct trajectory *const *sides = comparison->sides;
    struct gap gap = {.frame = {frame, other_frame}};
    for (gap.quantity = 0; gap.quantity < QUANTITY_COUNT; gap.quantity++) {
        for (gap.track[0] = 0; gap.track[0] < sides[0]->recording.track_count; gap.track[0]++) {
            gap.track[1] = walk->partners[0][gap.track[0]];
            if (gap.track[1] != NO_INDEX)
                compare_values(walk, gap);
        }
    }
    comparison->frame_count++;
    if (!comparison->parted) {
        walk->agreed = gap;
        walk->agreed_count++;
    }
    if (!walk->hashes_parted && sides[0]->hashes && sides[1]->hashes) {
        walk->hashes_parted = sides[0]->hashes[frame] != sides[1]->hashes[other_frame];
        walk->hashes = gap;
    }
}

/* With enough digits to show a gap of this size. */
static void describe_values(struct text *text, const struct comparison *comparison, int side)
{
    const double *values = values_at(comparison, comparison->first, side);
    size_t width = quantity_kinds[comparison->first.quantity].width;
    text_format(text, "\n  %s: ", comparison->sides[side]->label);
    if (!values || !is_finite(values, width)) {
        text_add(text, !values || isnan(values[0]) ? "not recorded" : "not finite");
        return;
    }
    int digits = comparison->first.size > 1e-6 * length_of_sum(values, 0, values, width) ? 9 : 17;
    for (size_t i = 0; i < width; i++)
        text_format(text, "%s%.*g", i ? ", " : "[", digits, values[i]);
    text_add(text, "]");
}

static void add_parting(const struct walk *walk, struct failures *failures)
{
    const struct comparison *comparison = walk->comparison;
    struct failure failure = comparison_locate(comparison, comparison->first);
    const char *unit = quantity_kinds[comparison->first.quantity].unit;
    struct text text = {0};
    if (isfinite(failure.difference))
        text_format(&text, " by %.3g %s", failure.difference, unit);
    text_format(&text, " at %s", describe_tick(failure.tick, failure.time).text);
    if (walk->agreed_count) {
        struct failure agreed = locate_frame(comparison, walk->agreed);
        text_format(&text, "; all agreed at %s", describe_tick(agreed.tick, agreed.time).text);
    }
    describe_values(&text, comparison, 0);
    describe_values(&text, comparison, 1);
    failures->arena.failed |= text.failed;
    failures_add(failures, failure, "%s of \"%s\" differs%s", failure.quantity, failure.body,
                 text_string(&text));
    text_free(&text);
}

/* Other engines seldom log their scenery, so a CSV file need not have what never moves. */
static void add_lone_bodies(const struct walk *walk, int side, struct failures *failures)
{
    const struct trajectory *own = walk->comparison->sides[side];
    const struct trajectory *other = walk->comparison->sides[!side];
    struct failure failure = failure_of("bodies", NULL);
    struct text names = {0};
    size_t count = 0;
    for (size_t track = 0; track < own->recording.track_count; track++) {
        if (walk->partners[side][track] != NO_INDEX ||
            (own->ticks && !other->ticks && !moves(own, track)))
            continue;
        if (count == 0)
            failure.body = own->recording.names[track];
        if (count++ < MAX_BODIES_NAMED)
            text_format(&names, "%s\"%s\"", count > 1 ? ", " : "", own->recording.names[track]);
    }
    if (count > MAX_BODIES_NAMED)
        text_format(&names, " and %zu more", count - MAX_BODIES_NAMED);
    failures->arena.failed |= names.failed;
    if (count)
        failures_add(failures, failure, "only %s has the %s %s", own->label,
                     count == 1 ? "body" : "bodies", text_string(&names));
    text_free(&names);
}

/* If both sides have some, the side with fewer is the one whose times are amiss. */
static void add_unmatched_frames(const struct walk *walk, struct failures *failures)
{
    const struct trajectory *const *sides = walk->comparison->sides;
    const size_t *counts = walk->pairs.unmatched_count;
    int side = counts[0] == 0 || (counts[1] > 0 && counts[1] <= counts[0]);
    if (counts[side] == 0)
        return;
    size_t frame = walk->pairs.first_unmatched[side];
    struct failure failure = failure_of("frames", "time");
    failure.tick = sides[side]->ticks ? sides[side]->ticks[frame] : NO_TICK;
    failure.time = sides[side]->recording.time[frame];
    failures_add(failures, failure,
                 "%zu %s of %s cannot be matched to a time in %s; the first is at %s", counts[side],
                 counts[side] == 1 ? "frame" : "frames", sides[side]->label, sides[!side]->label,
                 describe_tick(failure.tick, failure.time).text);
}

static void add_failures(const struct walk *walk, struct failures *failures)
{
    const struct comparison *comparison = walk->comparison;
    if (comparison->parted)
        add_parting(walk, failures);
    if (walk->hashes_parted && walk->same_bits && comparison_is_exact(comparison)) {
        struct failure failure = locate_frame(comparison, walk->hashes);
        failure.quantity = "state_hash";
        failures_add(failures, failure,
                     "the state hashes differ at %s, in something that is not recorded",
                     describe_tick(failure.tick, failure.time).text);
    }
    add_lone_bodies(walk, 0, failures);
    add_lone_bodies(walk, 1, failures);
    add_unmatched_frames(walk, failures);
}

void comparison_run(struct comparison *comparison, struct failures *failures)
{
    const struct recording *a = &comparison->sides[0]->recording;
    const struct recording *b = &comparison->sides[1]->recording;
    struct walk walk = {.comparison = comparison, .same_bits = true};
    struct arena arena = {0};
    if (match_bodies(&walk, &arena) && frame_pairs_find(&walk.pairs, comparison->sides, &arena)) {
        for (size_t i = 0; i < walk.pairs.count; i++) {
            const size_t *frames = walk.pairs.items[i];
            compare_frames(&walk, frames[0], frames[1]);
            comparison->end_together =
                frames[0] + 1 == a->frame_count && frames[1] + 1 == b->frame_count;
        }
        add_failures(&walk, failures);
    }
    failures->arena.failed |= arena.failed;
    arena_free(&arena);
}
