/* A CSV file as a recording: one row for each body and frame, in any order. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/base/csv.h"
#include "io/base/csv_writer.h"
#include "io/base/units.h"
#include "io/recording/formats.h"

enum { TIME, BODY, POSITION, VELOCITY = 5, ORIENTATION = 8, SPIN = 12, ANGLE = 15, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT + 1] = {"time", "body", "x",  "y",    "z",  "vx",
                                                         "vy",   "vz",   "qw", "qx",   "qy", "qz",
                                                         "wx",   "wy",   "wz", "angle"};

static const char *const zero_in_2d[] = {"z", "vz", "qx", "qy", "wx", "wy", NULL};

/* The fields of one vector come together or not at all. */
static const struct group {
    int first, count;
} groups[] = {{POSITION, 3}, {VELOCITY, 3}, {ORIENTATION, 4}, {SPIN, 3}};

static const struct measure {
    int first_field;
    struct dimension dimension;
    const char *examples;
} measures[] = {{TIME, {0, 0, 1}, "s or ms; or give --time-scale"},
                {POSITION, {1}, "m or mm"},
                {VELOCITY, {1, 0, -1}, "m/s or km/h"},
                {ORIENTATION, {0}, "1"},
                {SPIN, {0, 0, -1, 1}, "rad/s, deg/s or rpm"},
                {ANGLE, {0, 0, 0, 1}, "rad or deg"}};

struct entry {
    double time;
    uint32_t track, index; /* among the rows */
    const char *start;     /* in the source */
    int first_digit;       /* of the time, as a power of ten */
};

struct recording_reader {
    struct csv csv;
    struct recording *recording;
    struct recording_request request;
    struct problems *problems;
    uint32_t columns[FIELD_COUNT]; /* NO_INDEX for a field that is absent */
    struct unit units[FIELD_COUNT];
    int time_decimals,
        time_digits; /* the most that any time has; the second counts significant ones */
    struct name_index tracks;
    struct list names;
    ARRAY_OF(struct entry) entries;
    ARRAY_OF(double) values[COUNT_OF(groups)]; /* in the file's order */
};

/* NumPy puts a comment mark before its header. */
static bool is_named(const char *text, size_t length, const char *name)
{
    size_t mark = strspn(text, "# "), wanted = strlen(name);
    return (length == wanted && strncasecmp(text, name, wanted) == 0) ||
           (length == mark + wanted && strncasecmp(text + mark, name, wanted) == 0);
}

/* By its whole heading, or failing that by what comes before its brackets. */
static bool find_column(struct recording_reader *reading, int field, const char *name)
{
    const struct csv *csv = &reading->csv;
    reading->columns[field] = NO_INDEX;
    for (int bare = 0; bare < 2 && reading->columns[field] == NO_INDEX; bare++) {
        for (uint32_t i = 0; i < csv->header.cells.count; i++) {
            const struct csv_cell *cell = &csv->header.cells.items[i];
            if (!is_named(cell->text, bare ? heading_split(cell->text).name_length : cell->length,
                          name))
                continue;
            if (reading->columns[field] != NO_INDEX)
                return problem_at(reading->problems, csv_place(csv, cell->start),
                                  "two columns are named \"%s\"", name);
            reading->columns[field] = i;
        }
    }
    return true;
}

/* Whether its brackets tell it from other columns of its name, as in pos[0] and pos[1]. */
static bool has_namesake(const struct csv *csv, struct heading heading)
{
    size_t count = 0, mark = strspn(heading.name, "# ");
    ARRAY_EACH(const struct csv_cell, cell, csv->header.cells) {
        struct heading other = heading_split(cell->text + strspn(cell->text, "# "));
        count += other.name_length + mark == heading.name_length &&
                 strncmp(other.name, heading.name + mark, other.name_length) == 0;
    }
    return count > 1;
}

/* --time-scale gives the unit of the time, and must not contradict the header. */
static bool read_unit(struct recording_reader *reading, int field, const char *name)
{
    const struct csv *csv = &reading->csv;
    double scale = field == TIME ? reading->request.time_scale : 1;
    reading->units[field] = (struct unit){.factor = scale};
    if (field == BODY || reading->columns[field] == NO_INDEX)
        return true;
    const struct csv_cell *cell = &csv->header.cells.items[reading->columns[field]];
    struct heading heading = heading_split(cell->text);
    if (heading.unit_length == 0)
        return true;
    const struct measure *measure = &measures[COUNT_OF(measures) - 1];
    while (measure->first_field > field)
        measure--;
    struct unit unit;
    if (!unit_parse_as(heading.unit, heading.unit_length, measure->dimension, &unit))
        return scale != 1 ||
               (is_named(cell->text, cell->length, name) && has_namesake(csv, heading)) ||
               problem_at(reading->problems, csv_place(csv, cell->start),
                          "\"%.*s\" is no known unit of %s; use one such as %s",
                          (int)heading.unit_length, heading.unit, field_names[field],
                          measure->examples);
    reading->units[field] = unit;
    return scale == 1 || fabs(unit_read_number(unit, "1", NULL) / scale - 1) < 1e-9 ||
           problem_at(reading->problems, csv_place(csv, cell->start),
                      "this time is in %.*s, but --time-scale is %g; leave the option out",
                      (int)heading.unit_length, heading.unit, scale);
}

static bool fail_missing(struct recording_reader *reading, int field, const char *name)
{
    const struct csv *csv = &reading->csv;
    return problem_at(reading->problems, csv_place(csv, csv->header.cells.items->start),
                      "this header has no column \"%s\"; name the one that holds %s with "
                      "--columns %s=NAME",
                      name, field_names[field], field_names[field]);
}

static bool read_renames(struct recording_reader *reading, const char **names)
{
    struct list words = {0};
    if (!split_renames("--columns", reading->request.columns, &reading->csv.arena, &words,
                       reading->problems))
        return false;
    for (size_t i = 0; i < words.count; i += 2) {
        int field = choice_find(field_names, words.items[i]);
        if (field == ABSENT_CHOICE)
            return problem_at(
                reading->problems, NOWHERE,
                "--columns takes time, body, x, y, z, vx, vy, vz, qw, qx, qy, qz, wx, "
                "wy, wz or angle before each =, not \"%s\"",
                (const char *)words.items[i]);
        names[field] = words.items[i + 1];
    }
    return true;
}

static bool is_missing(const struct recording_reader *reading, int field)
{
    return reading->columns[field] == NO_INDEX &&
           !(reading->request.flat && choice_find(zero_in_2d, field_names[field]) != ABSENT_CHOICE);
}

static bool has_group(const struct recording_reader *reading, struct group group)
{
    return reading->columns[group.first] != NO_INDEX ||
           reading->columns[group.first + group.count - 1] != NO_INDEX;
}

static bool stands_for_orientation(const struct recording_reader *reading, struct group group)
{
    return group.first == ORIENTATION && reading->request.flat && !has_group(reading, group) &&
           reading->columns[ANGLE] != NO_INDEX;
}

static bool find_columns(struct recording_reader *reading)
{
    const char *renamed[FIELD_COUNT] = {0};
    if (!read_renames(reading, renamed))
        return false;
    for (int field = 0; field < FIELD_COUNT; field++) {
        const char *name = renamed[field] ? renamed[field] : field_names[field];
        if (!find_column(reading, field, name) || !read_unit(reading, field, name))
            return false;
        if (renamed[field] ? reading->columns[field] == NO_INDEX
                           : field < VELOCITY && field != BODY && is_missing(reading, field))
            return fail_missing(reading, field, name);
    }
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        int present = 0, last = 0;
        for (int field = group->first; field < group->first + group->count; field++) {
            present += reading->columns[field] != NO_INDEX;
            last = is_missing(reading, field) ? field : last;
        }
        if (present && last)
            return fail_missing(reading, last, field_names[last]);
    }
    return true;
}

static const struct csv_cell *cell_of(const struct recording_reader *reading, int field)
{
    static const struct csv_cell absent = {.text = ""};
    if (reading->columns[field] == NO_INDEX)
        return &absent;
    return &reading->csv.row.cells.items[reading->columns[field]];
}

static bool fail_at(const struct recording_reader *reading, int field, const char *wanted)
{
    const struct csv_cell *cell = cell_of(reading, field);
    return problem_at(reading->problems, csv_place(&reading->csv, cell->start),
                      "%s must be %s, and is \"%s\"", field_names[field], wanted, cell->text);
}

static bool read_number(const struct recording_reader *reading, int field, double *number)
{
    const struct csv_cell *cell = cell_of(reading, field);
    char *end = NULL;
    *number = unit_read_number(reading->units[field], cell->text, &end);
    if (!isfinite(*number))
        *number = INFINITY;
    return (cell->length && !*end) || fail_at(reading, field, "a number");
}

static bool read_angle(const struct recording_reader *reading, double *values)
{
    double angle = NAN;
    if (cell_of(reading, ANGLE)->length && !read_number(reading, ANGLE, &angle))
        return false;
    dquat turn = isfinite(angle) ? quat_about_z(angle) : quat(angle, vec_all(angle));
    memcpy(values, turn.at, sizeof turn.at);
    return true;
}

static bool read_group(const struct recording_reader *reading, struct group group, double *values)
{
    if (stands_for_orientation(reading, group))
        return read_angle(reading, values);
    bool empty = true;
    for (int i = 0; i < group.count; i++) {
        empty &= cell_of(reading, group.first + i)->length == 0;
        values[i] = NAN;
    }
    double square = 0;
    for (int i = 0; !empty && i < group.count; i++) {
        values[i] = 0;
        if (reading->columns[group.first + i] != NO_INDEX &&
            !read_number(reading, group.first + i, &values[i]))
            return false;
        square += values[i] * values[i];
    }
    if (group.first != ORIENTATION || empty || fabs(square - 1) < 0.05)
        return true;
    values[0] = INFINITY;
    return isinf(square) || fail_at(reading, ORIENTATION, "part of a unit quaternion");
}

static bool find_track(struct recording_reader *reading, uint32_t *track)
{
    struct arena *arena = &reading->recording->arena;
    struct csv_cell name = {.text = ""};
    if (reading->columns[BODY] != NO_INDEX) {
        name = *cell_of(reading, BODY);
        if (name.length == 0)
            return fail_at(reading, BODY, "a name");
        name.text = csv_plain_text(name.text);
        name.length = strlen(name.text);
    }
    *track = names_find_span(&reading->tracks, name.text, name.length);
    if (*track != NO_INDEX)
        return true;
    *track = (uint32_t)reading->names.count;
    char *copy = arena_copy_text(arena, name.text, name.length);
    return (copy && names_set(&reading->tracks, arena, copy, *track) &&
            list_append(&reading->names, arena, copy)) ||
           problem_of_memory(reading->problems);
}

static bool read_entry(struct recording_reader *reading)
{
    struct arena *arena = &reading->csv.arena;
    struct entry entry = {.index = (uint32_t)reading->entries.count,
                          .start = reading->csv.row.cells.items->start};
    if (!read_number(reading, TIME, &entry.time) || !find_track(reading, &entry.track))
        return false;
    struct csv_digits digits = {0, -DBL_DECIMAL_DIG};
    csv_digits(cell_of(reading, TIME)->text, &digits);
    entry.first_digit = digits.first;
    if (entry.index == 0 || -digits.last > reading->time_decimals)
        reading->time_decimals = -digits.last;
    if (digits.first - digits.last >= reading->time_digits)
        reading->time_digits = digits.first - digits.last + 1;
    if (!isfinite(entry.time))
        return fail_at(reading, TIME, "finite");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        size_t before = reading->values[i].count;
        if (!has_group(reading, groups[i]) && !stands_for_orientation(reading, groups[i]))
            continue;
        if (!ARRAY_RESIZE(arena, reading->values[i], before + (size_t)groups[i].count))
            return problem_of_memory(reading->problems);
        if (!read_group(reading, groups[i], reading->values[i].items + before))
            return false;
    }
    return ARRAY_APPEND(arena, reading->entries, entry) || problem_of_memory(reading->problems);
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
    return reading->units[TIME].factor * csv_place_value(last + reading->units[TIME].decade) / 2;
}

/* Sorts the entries, and gives the recording its times and names. */
static bool list_frames(struct recording_reader *reading)
{
    enum { MAX_CELLS_PER_ROW = 16, CELLS_ALWAYS_ALLOWED = 1 << 20 };
    struct recording *recording = reading->recording;
    const struct csv *csv = &reading->csv;
    struct entry *entries = reading->entries.items;
    size_t count = reading->entries.count;
    if (count == 0)
        return problem_at(reading->problems, csv_place(csv, csv->header.cells.items->start),
                          "there is no row under this header");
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
               MAX_CELLS_PER_ROW * count + CELLS_ALWAYS_ALLOWED ||
           problem_at(reading->problems, NOWHERE,
                      "the bodies in \"%s\" share few of their times; give all the rows of a frame "
                      "the same time",
                      csv->source->path);
}

/* By frame and track. NULL if the file does not have the group. */
static void *arrange(const struct recording_reader *reading, size_t group)
{
    struct recording *recording = reading->recording;
    size_t width = (size_t)groups[group].count, frame = 0;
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
    while (csv_next(&reading->csv) && reading->csv.row.cells.count && read_entry(reading))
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
    struct inputs inputs = {.problems = problems};
    struct recording_reader reading = {
        .recording = recording, .request = request, .problems = problems};
    const struct source *source = source_read_text(&inputs, request.path, NOWHERE);
    bool read = source && csv_open(&reading.csv, source, problems) && find_columns(&reading) &&
                read_rows(&reading);
    csv_close(&reading.csv);
    arena_free(&inputs.arena);
    return read;
}
