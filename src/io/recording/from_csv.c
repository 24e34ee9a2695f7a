/* The rows of a CSV file, in any order, as a recording. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "io/base/csv_writer.h"
#include "io/recording/log.h"

/* One subject in one row. */
struct entry {
    double time;
    uint32_t track, index; /* in the file's order */
    const char *start;     /* in the source */
    int first_digit;       /* of the time, as a power of ten */
};

struct recording_reader {
    struct csv csv;
    struct log log;
    struct recording *recording;
    struct problems *problems;
    int time_decimals,
        time_digits; /* the most that any time has; the second counts significant ones */
    struct name_index tracks;
    struct list names;
    bool has_group[LOG_GROUP_COUNT]; /* for any subject */
    ARRAY_OF(struct entry) entries;
    ARRAY_OF(double) values[LOG_GROUP_COUNT]; /* in the file's order */
};

static const struct csv_cell *cell_of(const struct recording_reader *reading,
                                      const struct subject *subject, int field)
{
    static const struct csv_cell absent = {.text = ""};
    if (!subject_has(subject, field))
        return &absent;
    return &reading->csv.row.cells.items[subject->columns[field]];
}

static bool fail_at(const struct recording_reader *reading, const struct subject *subject,
                    int field, const char *wanted)
{
    const struct csv_cell *cell = cell_of(reading, subject, field);
    const char *name = subject->name[0]
                           ? reading->csv.header.cells.items[subject->columns[field]].text
                           : log_field_names[field];
    return problem_at(reading->problems, csv_place(&reading->csv, cell->start),
                      "%s must be %s, and is \"%s\"", name, wanted, cell->text);
}

static bool read_number(const struct recording_reader *reading, const struct subject *subject,
                        int field, double *number)
{
    const struct csv_cell *cell = cell_of(reading, subject, field);
    char *end = NULL;
    *number = unit_read_number(subject->units[field], cell->text, &end);
    if (!isfinite(*number))
        *number = INFINITY;
    return (cell->length && !*end) || fail_at(reading, subject, field, "a number");
}

static bool read_group(const struct recording_reader *reading, const struct subject *subject,
                       struct log_group group, double *values)
{
    bool empty = true;
    for (int i = 0; i < group.count; i++) {
        empty &= cell_of(reading, subject, group.first + i)->length == 0;
        values[i] = NAN;
    }
    if (group.first == LOG_ORIENTATION && subject_turns_by_angle(subject))
        return cell_of(reading, subject, LOG_ANGLE)->length == 0 ||
               read_number(reading, subject, LOG_ANGLE, values);
    double square = 0;
    for (int i = 0; !empty && i < group.count; i++) {
        values[i] = 0;
        if (subject_has(subject, group.first + i) &&
            !read_number(reading, subject, group.first + i, &values[i]))
            return false;
        square += values[i] * values[i];
    }
    if (group.first != LOG_ORIENTATION || empty || fabs(square - 1) < 0.05)
        return true;
    for (int i = 0; i < group.count; i++)
        values[i] = INFINITY;
    return isinf(square) || fail_at(reading, subject, LOG_ORIENTATION, "part of a unit quaternion");
}

static bool find_track(struct recording_reader *reading, uint32_t *track)
{
    struct arena *arena = &reading->recording->arena;
    const struct csv_cell *cell = cell_of(reading, &reading->log.frame, LOG_BODY);
    if (cell->length == 0)
        return fail_at(reading, &reading->log.frame, LOG_BODY, "a name");
    const char *name = csv_plain_text(cell->text);
    *track = names_find(&reading->tracks, name);
    if (*track != NO_INDEX)
        return true;
    *track = (uint32_t)reading->names.count;
    char *copy = arena_copy_text(arena, name, strlen(name));
    return (copy && names_set(&reading->tracks, arena, copy, *track) &&
            list_append(&reading->names, arena, copy)) ||
           problem_of_memory(reading->problems);
}

static bool read_time(struct recording_reader *reading, struct entry *entry)
{
    const struct subject *frame = &reading->log.frame;
    if (!read_number(reading, frame, LOG_TIME, &entry->time))
        return false;
    struct csv_digits digits = {0, -DBL_DECIMAL_DIG};
    csv_digits(cell_of(reading, frame, LOG_TIME)->text, &digits);
    entry->first_digit = digits.first;
    if (reading->entries.count == 0 || -digits.last > reading->time_decimals)
        reading->time_decimals = -digits.last;
    if (digits.first - digits.last >= reading->time_digits)
        reading->time_digits = digits.first - digits.last + 1;
    return isfinite(entry->time) || fail_at(reading, frame, LOG_TIME, "finite");
}

static bool is_blank(const struct recording_reader *reading, const struct subject *subject)
{
    for (int field = LOG_POSITION; field < LOG_FIELD_COUNT; field++)
        if (cell_of(reading, subject, field)->length)
            return false;
    return true;
}

static bool read_entry(struct recording_reader *reading, const struct subject *subject,
                       struct entry entry)
{
    struct arena *arena = &reading->csv.arena;
    entry.index = (uint32_t)reading->entries.count;
    for (size_t i = 0; i < LOG_GROUP_COUNT; i++) {
        size_t before = reading->values[i].count;
        if (!reading->has_group[i])
            continue;
        if (!ARRAY_RESIZE(arena, reading->values[i], before + (size_t)log_groups[i].count))
            return problem_of_memory(reading->problems);
        if (!read_group(reading, subject, log_groups[i], reading->values[i].items + before))
            return false;
    }
    return ARRAY_APPEND(arena, reading->entries, entry) || problem_of_memory(reading->problems);
}

/* A row with several subjects may leave some blank, for another row of its time to give. */
static bool read_row(struct recording_reader *reading)
{
    const struct list *subjects = &reading->log.subjects;
    struct entry entry = {.start = reading->csv.row.cells.items->start};
    if (!read_time(reading, &entry))
        return false;
    if (subject_has(&reading->log.frame, LOG_BODY))
        return find_track(reading, &entry.track) && read_entry(reading, subjects->items[0], entry);
    for (; entry.track < subjects->count; entry.track++)
        if ((subjects->count == 1 || !is_blank(reading, subjects->items[entry.track])) &&
            !read_entry(reading, subjects->items[entry.track], entry))
            return false;
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    if (left->track != right->track)
        return left->track < right->track ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* Half a unit in the last place. A writer keeps so many decimals or so many significant digits, and
 * may drop trailing zeros, so the longest times tell how all were rounded. */
static double time_rounding(const struct recording_reader *reading, const struct entry *entry)
{
    int last = entry->time == 0 ? INT_MIN : entry->first_digit - reading->time_digits + 1;
    last = last > -reading->time_decimals ? last : -reading->time_decimals;
    return reading->log.frame.units[LOG_TIME].factor *
           csv_place_value(last + reading->log.frame.units[LOG_TIME].decade) / 2;
}

/* The times of a body that --bodies leaves out make no frames, so one that was logged at another
 * rate does not break up the tracks of the rest. Joints may still hang from it. */
static void drop_left_out(struct recording_reader *reading)
{
    size_t kept = 0;
    if (!reading->log.renames.words.count || reading->log.skeleton.count)
        return;
    ARRAY_EACH(const struct entry, entry, reading->entries)
        if (renames_apply(&reading->log.renames, reading->names.items[entry->track]))
            reading->entries.items[kept++] = *entry;
    if (kept)
        reading->entries.count = kept;
}

/* Sorts the entries, and gives the recording its times and names. */
static bool list_frames(struct recording_reader *reading)
{
    enum { MAX_CELLS_PER_ROW = 16, CELLS_ALWAYS_ALLOWED = 1 << 20 };
    struct recording *recording = reading->recording;
    const struct csv *csv = &reading->csv;
    struct entry *entries = reading->entries.items;
    size_t rows = reading->entries.count;
    drop_left_out(reading);
    size_t count = reading->entries.count;
    if (count == 0)
        return problem_at(reading->problems, csv_place(csv, csv->header.cells.items->start),
                          "there is no row under this header");
    size_t sorted = 1;
    while (sorted < count && compare_entries(&entries[sorted - 1], &entries[sorted]) < 0)
        sorted++;
    if (sorted < count)
        qsort(entries, count, sizeof *entries, compare_entries);
    recording->names = (const char **)reading->names.items;
    recording->track_count = reading->names.count;
    recording->time = ARENA_NEW(&recording->arena, double, count);
    recording->time_rounding = ARENA_NEW(&recording->arena, double, count);
    if (!recording->time || !recording->time_rounding)
        return problem_of_memory(reading->problems);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || entries[i].time > entries[i - 1].time) {
            recording->time_rounding[recording->frame_count] = time_rounding(reading, &entries[i]);
            recording->time[recording->frame_count++] = entries[i].time;
        } else if (entries[i].track == entries[i - 1].track) {
            return problem_at(reading->problems, csv_place(csv, entries[i].start),
                              "line %u has this body at this time already; a recording is one run, "
                              "with a body column and enough digits in its times",
                              csv_place(csv, entries[i - 1].start).line);
        }
    }
    return recording->frame_count * recording->track_count <=
               MAX_CELLS_PER_ROW * rows + CELLS_ALWAYS_ALLOWED ||
           problem_at(reading->problems, NOWHERE,
                      "the bodies in \"%s\" share few of their times; give all the rows of a frame "
                      "the same time",
                      csv->source->path);
}

/* By frame and track. NULL if the file does not have the group. */
static void *arrange(const struct recording_reader *reading, size_t group)
{
    struct recording *recording = reading->recording;
    size_t width = (size_t)log_groups[group].count, frame = 0;
    size_t count = recording->frame_count * recording->track_count * width;
    double *values =
        reading->values[group].count ? ARENA_NEW(&recording->arena, double, count) : NULL;
    if (!values)
        return NULL;
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    ARRAY_EACH(const struct entry, entry, reading->entries) {
        frame += entry->time > recording->time[frame];
        memcpy(values + width * recording_cell(recording, frame, entry->track),
               reading->values[group].items + width * entry->index, width * sizeof(double));
    }
    return values;
}

static bool read_rows(struct recording_reader *reading)
{
    struct recording *recording = reading->recording;
    reading->has_group[0] = true;
    for (size_t i = 0; i < reading->log.subjects.count; i++) {
        const struct subject *subject = reading->log.subjects.items[i];
        for (size_t group = 1; group < LOG_GROUP_COUNT; group++)
            reading->has_group[group] |=
                subject_has_group(subject, log_groups[group]) ||
                (log_groups[group].first == LOG_ORIENTATION && subject_turns_by_angle(subject));
        if (!subject_has(&reading->log.frame, LOG_BODY) &&
            !list_append(&reading->names, &recording->arena, (char *)subject->name))
            return problem_of_memory(reading->problems);
    }
    while (csv_next(&reading->csv) && reading->csv.row.cells.count && read_row(reading))
        continue;
    if (reading->problems->count || !list_frames(reading))
        return false;
    recording->position = arrange(reading, 0);
    recording->velocity = arrange(reading, 1);
    recording->orientation = arrange(reading, 2);
    recording->angular_velocity = arrange(reading, 3);
    return !recording->arena.failed || problem_of_memory(reading->problems);
}

bool recording_read_csv(struct recording *recording, struct recording_request request,
                        struct problems *problems)
{
    enum { SAMPLE_CELLS = 4096 };
    struct inputs inputs = {.problems = problems};
    struct recording_reader reading = {.recording = recording, .problems = problems};
    const struct source *source = source_read_text(&inputs, request.path, NOWHERE);
    bool read = source && csv_open(&reading.csv, source, problems) &&
                log_find_columns(&reading.log, &reading.csv, &request, &recording->arena) &&
                read_rows(&reading);
    csv_close(&reading.csv);
    arena_free(&inputs.arena);
    if (!read)
        return false;
    reading.log.rows = *recording;
    if (request.sample &&
        !(*request.sample = log_copy_start(&reading.log, SAMPLE_CELLS, &recording->arena)))
        return problem_of_memory(problems);
    return log_convert(&reading.log, &request, recording, problems);
}
