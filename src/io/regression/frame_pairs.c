#include "io/regression/frame_pairs.h"

/* Shares of the shorter step by which times may differ, however finely they are printed: an engine
 * may sum its clock in floats. */
#define RUN_SLACK 1e-6
#define CSV_SLACK 1e-2

struct timeline {
    const struct trajectory *trajectory;
    const double *time, *rounding; /* the second is NULL if the times are exact */
    size_t count;
    double slack; /* s */

    /* A CSV file's times may be origin + frame × spacing, but for rounding. */
    bool is_even;
    double origin, spacing;
};

static double rounding_at(const struct timeline *line, size_t frame)
{
    return line->rounding ? line->rounding[frame] : 0;
}

/* By least squares. The line itself is uncertain, so a time may be off it by twice its rounding. */
static void fit_spacing(struct timeline *line)
{
    double middle = (double)(line->count - 1) / 2, mean = 0, moment = 0, spread = 0, most = 0;
    for (size_t i = 0; i < line->count; i++) {
        double arm = (double)i - middle, elapsed = line->time[i] - line->time[0];
        mean += elapsed / (double)line->count;
        moment += arm * elapsed;
        spread += arm * arm;
        most = scalar_max(most, rounding_at(line, i));
    }
    line->spacing = spread > 0 ? moment / spread : 0;
    line->origin = line->time[0] + mean - middle * line->spacing;
    double allowed = scalar_min(2 * most, line->spacing / 2) + line->slack;
    line->is_even = true;
    for (size_t i = 0; i < line->count; i++)
        line->is_even &= fabs(line->origin + (double)i * line->spacing - line->time[i]) <= allowed;
}

static struct timeline timeline_of(const struct trajectory *trajectory, double slack)
{
    const struct recording *recording = &trajectory->recording;
    struct timeline line = {trajectory, recording->time, recording->time_rounding,
                            recording->frame_count, slack};
    if (!line.rounding)
        return line;
    /* Times that go up by one in their last place count steps, and were not rounded. */
    double steps = (line.time[line.count - 1] - line.time[0]) / (2 * line.rounding[0]);
    if (line.count > 1 && fabs(steps - (double)(line.count - 1)) < 0.5)
        line.rounding = NULL;
    fit_spacing(&line);
    return line;
}

/* The best guess at a time before it was rounded. Several ticks may round to what was printed. */
static double likely_time(const struct timeline *line, size_t frame)
{
    double time = line->time[frame], rounding = rounding_at(line, frame);
    return line->is_even ? scalar_clamp(line->origin + (double)frame * line->spacing,
                                        time - rounding, time + rounding)
                         : time;
}

static double gap_between(const struct timeline lines[2], size_t a, size_t b)
{
    return fabs(likely_time(&lines[0], a) - likely_time(&lines[1], b));
}

/* Two frames are a pair if they may be of one time, and neither's successor is nearer. */
static void pair_frames(struct frame_pairs *pairs, const struct timeline lines[2])
{
    for (size_t a = 0, b = 0; a < lines[0].count && b < lines[1].count;) {
        double lead = lines[0].time[a] - lines[1].time[b], gap = gap_between(lines, a, b);
        if (fabs(lead) > lines[0].slack + rounding_at(&lines[0], a) + rounding_at(&lines[1], b)) {
            ++*(lead < 0 ? &a : &b);
        } else if (a + 1 < lines[0].count && gap_between(lines, a + 1, b) < gap) {
            a++;
        } else if (b + 1 < lines[1].count && gap_between(lines, a, b + 1) < gap) {
            b++;
        } else {
            pairs->items[pairs->count][0] = a++;
            pairs->items[pairs->count++][1] = b++;
        }
    }
}

static bool is_on_tick(const struct timeline *line, size_t frame, const struct trajectory *run)
{
    double time = line->time[frame];
    return run->ticks &&
           fabs(time - round(time / run->dt) * run->dt) <= line->slack + rounding_at(line, frame);
}

/* Counts a side's frames that have no partner, within the other side's span. If the other side is
 * a subset of this one, those at regular times are only a finer spacing. */
static void count_unmatched(struct frame_pairs *pairs, const struct timeline lines[2], int side,
                            bool other_is_subset)
{
    const struct timeline *own = &lines[side], *other = &lines[!side];
    pairs->unmatched_count[side] = 0;
    for (size_t frame = 0, pair = 0; frame < own->count; frame++) {
        bool paired = pair < pairs->count && pairs->items[pair][side] == frame;
        pair += paired;
        if (paired || own->time[frame] < other->time[0] ||
            own->time[frame] > other->time[other->count - 1] ||
            (other_is_subset &&
             (own->trajectory->ticks || own->is_even || is_on_tick(own, frame, other->trajectory))))
            continue;
        if (pairs->unmatched_count[side]++ == 0)
            pairs->first_unmatched[side] = frame;
    }
}

bool frame_pairs_find(struct frame_pairs *pairs, const struct trajectory *const sides[2],
                      struct arena *arena)
{
    bool are_runs = sides[0]->ticks && sides[1]->ticks;
    double slack = (are_runs ? RUN_SLACK : CSV_SLACK) * scalar_min(sides[0]->dt, sides[1]->dt);
    struct timeline lines[] = {timeline_of(sides[0], slack), timeline_of(sides[1], slack)};
    *pairs = (struct frame_pairs){arena_allocate(arena, lines[0].count, sizeof *pairs->items)};
    if (!pairs->items)
        return false;
    pair_frames(pairs, lines);
    /* Runs that share their ticks differ only in which of them they recorded. */
    if (are_runs && sides[0]->dt == sides[1]->dt)
        return true;
    for (int side = 0; side < 2; side++)
        count_unmatched(pairs, lines, side, false);
    if (!pairs->unmatched_count[0] != !pairs->unmatched_count[1])
        count_unmatched(pairs, lines, pairs->unmatched_count[1] > 0, true);
    return true;
}
