/* Each other reading of the first rows is ranked by its misfit, and the best are audited. A reading
 * is never accepted for removing a fault alone: slower time would excuse any gravity. */
#include "io/recording/other_convention.h"

#include <stdlib.h>
#include <string.h>

#include "io/recording/log.h"
#include "io/recording/misfit.h"
#include "io/recording/rates.h"

enum {
    MAX_TIME_SCALES = 7,
    MAX_AUDITS = 3,
    RANKING_CELLS = 256,       /* that a misfit is measured on */
    MAX_RANKED_CELLS = 4000000 /* over all readings */
};

/* Gains in misfit: what each option must bring, and what leaves no doubt. */
#define LEAST_EVIDENCE 0.01
#define STRONG_EVIDENCE 0.3

/* Of the misfit of spins: the most that a right reading has, what rounding may add, and the factor
 * by which a right reading beats a wrong one. */
#define SPIN_FITS 0.2
#define SPIN_NOISE 1e-4
#define SPIN_EVIDENCE 3

struct reading {
    unsigned flips; /* a bit for each convention that is taken the other way */
    double time_scale;
    struct misfit misfit;
    double score; /* lower is better */
};

struct search {
    struct audit_request request;
    struct recording_request given;
    const struct log *sample;
    struct arena arena;
    ARRAY_OF(struct reading) readings;
};

static int other_choice(const struct search *search, enum convention convention)
{
    int choice = search->given.conventions[convention];
    choice = choice ? choice : log_default_choice(search->sample, &search->given, convention);
    return choice == CHOICE_FIRST ? CHOICE_SECOND : CHOICE_FIRST;
}

static int count_options(struct reading reading)
{
    return __builtin_popcount(reading.flips) + (reading.time_scale != 1);
}

/* False if the log cannot be read so, or if memory ran out. Free the recording's arena. */
static bool read_as(struct search *search, struct reading reading, size_t cells,
                    struct recording *recording, struct audit_request *request)
{
    struct recording_request other = search->given;
    for (int i = 0; i < CONVENTION_COUNT; i++)
        if (reading.flips >> i & 1)
            other.conventions[i] = other_choice(search, i);
    *request = search->request;
    request->recording = recording;
    request->keep_residuals = false;
    request->at_centers = other.conventions[CONVENTION_POSITION] == POSITION_OF_COM;
    struct log *log = log_copy_start(search->sample, cells, &recording->arena);
    double *rounding = log ? ARENA_NEW(&recording->arena, double, log->rows.frame_count) : NULL;
    for (size_t frame = 0; rounding && frame < log->rows.frame_count; frame++) {
        log->rows.time[frame] *= reading.time_scale;
        rounding[frame] = log->rows.time_rounding[frame] * reading.time_scale;
    }
    struct problems problems;
    problems.count = problems.of_system = 0;
    bool read = rounding && log_convert(log, &other, recording, &problems);
    recording->time_rounding = rounding;
    search->arena.failed |= recording->arena.failed;
    return read;
}

static bool measure(struct search *search, struct reading *reading)
{
    struct recording recording = {0};
    struct audit_request request;
    bool read = read_as(search, *reading, RANKING_CELLS, &recording, &request);
    if (read)
        reading->misfit = misfit_measure(&request);
    reading->score =
        reading->misfit.pose + reading->misfit.motion + LEAST_EVIDENCE * count_options(*reading);
    arena_free(&recording.arena);
    return read && isfinite(reading->score);
}

/* The conventions that would change some number. */
static unsigned list_flips(const struct search *search)
{
    const struct recording *rows = &search->sample->rows;
    const struct model *model = search->request.model;
    bool flat = search->given.flat, off_center = false, has_angle = false;
    for (uint32_t body = 0; body < model->rigid_count; body++)
        off_center |= !vec_is_zero(model->dynamics[body].center);
    for (size_t i = 0; i < search->sample->subjects.count; i++)
        has_angle |= subject_turns_by_angle(search->sample->subjects.items[i]);
    const bool matters[CONVENTION_COUNT] = {
        [CONVENTION_UP] = !flat,
        [CONVENTION_QUATERNION] = rows->orientation,
        [CONVENTION_SPIN] = !flat && rows->orientation && rows->angular_velocity,
        [CONVENTION_ANGLES] = has_angle || rows->angular_velocity,
        [CONVENTION_VELOCITY] = off_center && rows->velocity,
        [CONVENTION_POSITION] = off_center};
    unsigned flips = 0;
    for (int i = 0; i < CONVENTION_COUNT; i++)
        flips |= matters[i] ? 1U << i : 0;
    return flips;
}

/* A measured scale is rough, so it stands for the nearest of the usual rates, or of whole ticks. */
static double nearest_usual_scale(double measured, double dt)
{
    static const double rates[] = {10, 20, 25, 30, 50, 60, 100, 120, 200, 240, 500, 1e3, 1e6, 1e9};
    double ticks = round(measured / dt), nearest = NAN, error = 0.1;
    if (ticks >= 1 && ticks <= 64 && fabs(ticks * dt / measured - 1) < error)
        return ticks * dt;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        if (fabs(rates[i] * measured - 1) < error) {
            error = fabs(rates[i] * measured - 1);
            nearest = 1 / rates[i];
        }
    }
    return nearest;
}

/* Only a time that counts steps or small units is taken for one that needs a scale: nobody logs a
 * motion in seconds at intervals of a half or more, and then gives no unit. The first is 1. */
static size_t list_time_scales(const struct search *search, double measured, double *scales)
{
    const struct log *log = search->sample;
    double dt = search->request.model->settings.dt;
    size_t count = 0;
    scales[count++] = 1;
    if (search->given.time_scale != 1 || log->frame.has_unit ||
        log->rows.time[1] - log->rows.time[0] < 0.5)
        return count;
    const double usual[] = {dt, 1e-3, 1e-6, 1e-9, 1.0 / 60, nearest_usual_scale(measured, dt)};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        bool is_new = usual[i] > 0 && usual[i] < 0.25;
        for (size_t j = 0; j < count; j++)
            is_new &= fabs(usual[i] / scales[j] - 1) > 1e-9;
        if (is_new)
            scales[count++] = usual[i];
    }
    return count;
}

/* A recording that starts where the scene does is in the scene's axes, however it then falls. One
 * that starts elsewhere, or alike under either axis, can show its up axis only in an audit. */
static bool is_plausible(struct reading reading, struct reading given)
{
    if (reading.misfit.pose > given.misfit.pose + 0.1)
        return false;
    /* Spins that are mere noise fit better in degrees, by being smaller. */
    if (reading.flips & (1U << CONVENTION_ANGLES | 1U << CONVENTION_SPIN) &&
        reading.misfit.spin > SPIN_FITS)
        return false;
    return reading.score < given.score ||
           (reading.flips == 1U << CONVENTION_UP && reading.time_scale == 1 &&
            (!given.misfit.has_start || given.misfit.place > 0.5 ||
             reading.score < given.score + 0.1));
}

static int compare_readings(const void *a, const void *b)
{
    const struct reading *left = a, *right = b;
    if (left->score != right->score)
        return left->score < right->score ? -1 : 1;
    if (left->flips != right->flips)
        return left->flips < right->flips ? -1 : 1;
    return (left->time_scale < right->time_scale) - (left->time_scale > right->time_scale);
}

/* Readings with fewer options are tried first, since there may be no time for all. */
static void rank_readings(struct search *search, struct reading given)
{
    double scales[MAX_TIME_SCALES];
    size_t scale_count = list_time_scales(search, given.misfit.time_scale, scales), cells = 0;
    unsigned allowed = list_flips(search);
    for (int options = 1; options <= CONVENTION_COUNT + 1; options++) {
        for (unsigned flips = 0; flips <= allowed; flips++) {
            for (size_t i = 0; i < scale_count && !(flips & ~allowed) && cells < MAX_RANKED_CELLS;
                 i++) {
                struct reading reading = {flips, scales[i]};
                if (count_options(reading) != options)
                    continue;
                cells += RANKING_CELLS + LOG_LEAST_FRAMES * search->request.recording->track_count;
                if (measure(search, &reading) && is_plausible(reading, given))
                    ARRAY_APPEND(&search->arena, search->readings, reading);
            }
        }
    }
    if (search->readings.count)
        qsort(search->readings.items, search->readings.count, sizeof given, compare_readings);
}

static bool audit_as(struct search *search, struct reading reading, struct audit *audit)
{
    struct recording recording = {0};
    struct audit_request request;
    bool read = read_as(search, reading, SIZE_MAX / 2, &recording, &request);
    if (read && !audit_at_each_rate(audit, request))
        search->arena.failed = true;
    arena_free(&recording.arena);
    return read && !search->arena.failed;
}

/* A bit for each code. */
static uint64_t faults_of(const struct audit *audit)
{
    uint64_t codes = 0;
    ARRAY_EACH(const struct audit_finding, found, audit->findings)
        if (audit_finding_reaches(audit, found, SEVERITY_WARNING))
            codes |= UINT64_C(1) << found->code;
    return codes;
}

static size_t count_confirmed(const struct audit *audit)
{
    size_t count = 0;
    ARRAY_EACH(const struct gain, gain, audit->gains)
        count += gain->ruling == RULING_AS_DECLARED;
    return count;
}

/* A misread log may also pass, since little of it can be checked. That is said only of one that
 * starts as the scene does once it is read otherwise. */
static bool is_beyond_doubt(struct reading reading, struct reading given)
{
    return given.score - reading.score > STRONG_EVIDENCE && reading.misfit.has_start &&
           reading.misfit.pose < 0.1;
}

/* Weak evidence must leave no fault, and not by leaving less to check. Strong evidence must remove
 * some fault or confirm more gains, and what it leaves is the engine's. */
static bool explains(const struct audit *trial, const struct audit *before, struct reading reading,
                     struct reading given)
{
    uint64_t left = faults_of(trial), removed = faults_of(before) & ~left;
    if (trial->samples_used == 0)
        return false;
    if ((removed || count_confirmed(trial) > count_confirmed(before)) &&
        given.score - reading.score > STRONG_EVIDENCE)
        return true;
    return !left && 2 * trial->samples_used >= before->samples_used &&
           (removed ||
            (is_beyond_doubt(reading, given) && count_confirmed(trial) >= count_confirmed(before)));
}

static void describe(const struct search *search, struct reading reading, struct text *options,
                     struct text *meanings)
{
    if (reading.time_scale != 1) {
        char scale[32];
        double rate = round(1 / reading.time_scale);
        format_into(scale, sizeof scale, "%.12g", reading.time_scale);
        if (strlen(scale) > 8 && fabs(rate * reading.time_scale - 1) < 1e-9)
            format_into(scale, sizeof scale, "1/%.0f", rate);
        text_format(options, " --time-scale %s", scale);
        text_format(meanings, "its time is in units of %s s", scale);
    }
    for (int i = 0; i < CONVENTION_COUNT; i++) {
        const struct convention_kind *kind = &convention_kinds[i];
        if (!(reading.flips >> i & 1))
            continue;
        int choice = other_choice(search, i) - CHOICE_FIRST;
        text_format(options, " %s %s", kind->option, kind->choices[choice]);
        text_format(meanings, "%s%s", meanings->length ? ", and " : "", kind->meanings[choice]);
    }
}

static void replace_findings(struct search *search, struct reading reading,
                             const struct audit *trial, struct audit *audit)
{
    struct text options = {0}, meanings = {0};
    describe(search, reading, &options, &meanings);
    struct audit_finding found = {
        FINDING_OTHER_CONVENTION,
        finding_severity(FINDING_OTHER_CONVENTION, &search->request.model->diagnostics)};
    finding_raise(&found.finding, 0);
    if (reading.time_scale != 1)
        found.finding.measured[0] = (struct figure){"time_scale", reading.time_scale};
    FINDING_SAY(found.finding.message,
                "The recording seems to need%s: %s. Read so, its first frames %s.",
                text_string(&options), text_string(&meanings),
                faults_of(trial) ? "have only the other faults that are listed" : "fit the scene");
    FINDING_SAY(found.finding.fix, "Audit it again with%s.", text_string(&options));
    search->arena.failed |= options.failed || meanings.failed;
    text_free(&options);
    text_free(&meanings);

    audit->gains.count = audit->findings.count = 0;
    ARRAY_APPEND(&audit->arena, audit->findings, found);
    ARRAY_EACH(const struct audit_finding, left, trial->findings)
        if (left->severity >= SEVERITY_WARNING)
            audit_adopt_finding(audit, *left);
}

/* The flips that change the spins and nothing else, and that can be made on the converted rows. */
static unsigned list_spin_flips(const struct search *search)
{
    const struct log *log = search->sample;
    const struct recording *recording = search->request.recording;
    if (log->skeleton.count || !recording->orientation || !recording->angular_velocity)
        return 0;
    unsigned flips = list_flips(search) & (1U << CONVENTION_SPIN | 1U << CONVENTION_ANGLES);
    for (size_t i = 0; i < log->subjects.count; i++) {
        const struct subject *subject = log->subjects.items[i];
        if (subject_turns_by_angle(subject) || subject->has_unit >> LOG_SPIN & 7)
            flips &= ~(1U << CONVENTION_ANGLES);
    }
    return flips;
}

static void flip_spins(const struct search *search, unsigned flips, dvec3 *spins)
{
    const struct recording *recording = search->request.recording;
    bool in_body = other_choice(search, CONVENTION_SPIN) == SPIN_IN_BODY;
    double scale =
        other_choice(search, CONVENTION_ANGLES) == ANGLES_IN_DEGREES ? PI / 180 : 180 / PI;
    for (size_t cell = 0; cell < recording->frame_count * recording->track_count; cell++) {
        dquat turn = quat_normalize(recording->orientation[cell]);
        spins[cell] = recording->angular_velocity[cell];
        if (flips >> CONVENTION_SPIN & 1 && vec_is_finite(spins[cell]))
            spins[cell] = quat_rotate(in_body ? turn : quat_conjugate(turn), spins[cell]);
        if (flips >> CONVENTION_ANGLES & 1)
            spins[cell] = vec_scale(spins[cell], scale);
    }
}

/* Orientations show how spins were written, whatever the physics and whether or not the audit
 * passes. Every frame counts, since a body may start to turn late. */
static void try_other_spins(struct search *search, struct audit *audit)
{
    unsigned allowed = list_spin_flips(search);
    if (!allowed)
        return;
    struct recording recording = *search->request.recording;
    struct audit_request request = search->request;
    double given = misfit_measure(&request).spin;
    double least = scalar_min((given - SPIN_NOISE) / SPIN_EVIDENCE, SPIN_FITS);
    if (!(least > 0))
        return;
    request.recording = &recording;
    request.keep_residuals = false;
    recording.angular_velocity =
        ARENA_NEW(&search->arena, dvec3, recording.frame_count * recording.track_count);
    struct reading best = {.time_scale = 1};
    for (unsigned flips = 1; recording.angular_velocity && flips <= allowed; flips++) {
        if (flips & ~allowed)
            continue;
        flip_spins(search, flips, recording.angular_velocity);
        double misfit = misfit_measure(&request).spin;
        if (misfit < least) {
            least = (misfit - SPIN_NOISE) / SPIN_EVIDENCE;
            best.flips = flips;
        }
    }
    if (!best.flips)
        return;
    struct audit trial = {0};
    flip_spins(search, best.flips, recording.angular_velocity);
    if (audit_at_each_rate(&trial, request))
        replace_findings(search, best, &trial, audit);
    else
        search->arena.failed = true;
    arena_free(&trial.arena);
}

bool audit_try_other_conventions(struct audit *audit, struct audit_request request,
                                 struct recording_request reading, const struct log *sample)
{
    if (!sample || sample->rows.frame_count < 3)
        return true;
    struct search search = {request, reading, sample};
    struct reading given = {.time_scale = 1};
    struct audit start = {0};
    bool is_whole = sample->rows.frame_count == request.recording->frame_count;
    if (measure(&search, &given))
        rank_readings(&search, given);
    if (!faults_of(audit) && search.readings.count)
        search.readings.count = is_beyond_doubt(search.readings.items[0], given);
    bool seeks = search.readings.count && (is_whole || audit_as(&search, given, &start));
    bool named = false;
    for (size_t i = 0; seeks && !named && i < search.readings.count && i < MAX_AUDITS; i++) {
        struct reading other = search.readings.items[i];
        struct audit trial = {0};
        if (audit_as(&search, other, &trial) &&
            explains(&trial, is_whole ? audit : &start, other, given)) {
            replace_findings(&search, other, &trial, audit);
            named = true;
        }
        arena_free(&trial.arena);
    }
    if (!named)
        try_other_spins(&search, audit);
    bool done = !search.arena.failed && !audit->arena.failed;
    arena_free(&start.arena);
    arena_free(&search.arena);
    return done;
}
