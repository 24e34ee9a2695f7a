/* What each column of a CSV file holds. A row is of one body, or of all the bodies and joints. */
#include <string.h>
#include <strings.h>

#include "io/recording/log.h"

const char *const log_field_names[LOG_FIELD_COUNT + 1] = {"time", "body", "x",  "y",    "z",  "vx",
                                                          "vy",   "vz",   "qw", "qx",   "qy", "qz",
                                                          "wx",   "wy",   "wz", "angle"};

const struct log_group log_groups[LOG_GROUP_COUNT] = {
    {LOG_POSITION, 3}, {LOG_VELOCITY, 3}, {LOG_ORIENTATION, 4}, {LOG_SPIN, 3}};

static const char *const zero_in_2d[] = {"z", "vz", "qx", "qy", "wx", "wy", NULL};
const char *const log_time_names[] = {"time", "t", "time_s", "sim_time", "timestamp", NULL};

static const struct measure {
    int first_field;
    struct dimension dimension;
    const char *examples;
} measures[] = {{LOG_TIME, {0, 0, 1}, "s or ms; or give --time-scale"},
                {LOG_POSITION, {1}, "m or mm"},
                {LOG_VELOCITY, {1, 0, -1}, "m/s or km/h"},
                {LOG_ORIENTATION, {0}, "1"},
                {LOG_SPIN, {0, 0, -1, 1}, "rad/s, deg/s or rpm"},
                {LOG_ANGLE, {0, 0, 0, 1}, "rad or deg"}};

struct finder {
    struct log *log;
    const struct csv *csv;
    const struct recording_request *request;
    struct arena *arena;
    struct problems *problems;
    const char **headings; /* by column, as --columns renames them; "" for one that is taken */
    struct name_index bodies, joints; /* into `found` */
    struct list found;                /* subjects */
    struct owners owners;
    bool flat;
};

/* NumPy puts a comment mark before its header. */
static bool is_named(const char *text, size_t length, const char *name)
{
    size_t mark = strspn(text, "# "), wanted = strlen(name);
    return (length == wanted && strncasecmp(text, name, wanted) == 0) ||
           (length == mark + wanted && strncasecmp(text + mark, name, wanted) == 0);
}

static const struct csv_cell *header_cell(const struct finder *finder, uint32_t column)
{
    return &finder->csv->header.cells.items[column];
}

static struct place place_of(const struct finder *finder, uint32_t column)
{
    return csv_place(finder->csv, header_cell(finder, column)->start);
}

/* By its whole heading, or failing that by what comes before its brackets. */
static bool find_column(const struct finder *finder, const char *name, uint32_t *column)
{
    *column = NO_INDEX;
    for (int bare = 0; bare < 2 && *column == NO_INDEX; bare++) {
        for (uint32_t i = 0; i < finder->csv->header.cells.count; i++) {
            const struct csv_cell *cell = header_cell(finder, i);
            if (!is_named(cell->text, bare ? heading_split(cell->text).name_length : cell->length,
                          name))
                continue;
            if (*column != NO_INDEX)
                return problem_at(finder->problems, place_of(finder, i),
                                  "two columns are named \"%s\"", name);
            *column = i;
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

/* --time-scale gives the unit of the time, and must not contradict the header. `name` is what the
 * column was asked for by, or NULL if it was known by its spelling. */
static bool take_column(struct finder *finder, struct subject *subject, int field, uint32_t column,
                        const char *name)
{
    const struct csv_cell *cell = header_cell(finder, column);
    if (subject_has(subject, field))
        return problem_at(finder->problems, place_of(finder, column),
                          "\"%s\" and \"%s\" are two columns for one value; remove or rename one",
                          header_cell(finder, subject->columns[field])->text, cell->text);
    double scale = field == LOG_TIME ? finder->request->time_scale : 1;
    subject->columns[field] = column;
    subject->units[field] = (struct unit){.factor = scale};
    struct heading heading = heading_split(cell->text);
    if (field == LOG_BODY || heading.unit_length == 0 ||
        (!name && strspn(heading.unit, "0123456789") == heading.unit_length))
        return true;
    const struct measure *measure = &measures[COUNT_OF(measures) - 1];
    while (measure->first_field > field)
        measure--;
    struct unit unit;
    if (!unit_parse_as(heading.unit, heading.unit_length, measure->dimension, &unit))
        return scale != 1 ||
               (name && is_named(cell->text, cell->length, name) &&
                has_namesake(finder->csv, heading)) ||
               problem_at(finder->problems, place_of(finder, column),
                          "\"%.*s\" is no known unit of %s; use one such as %s",
                          (int)heading.unit_length, heading.unit, log_field_names[field],
                          measure->examples);
    subject->units[field] = unit;
    subject->has_unit |= 1U << field;
    return scale == 1 || fabs(unit_read_number(unit, "1", NULL) / scale - 1) < 1e-9 ||
           problem_at(finder->problems, place_of(finder, column),
                      "this time is in %.*s, but --time-scale is %g; leave the option out",
                      (int)heading.unit_length, heading.unit, scale);
}

static bool fail_missing(const struct finder *finder, const char *name, const char *ours)
{
    return problem_at(finder->problems, place_of(finder, 0),
                      "this header has no column \"%s\"; name the one that holds %s with "
                      "--columns %s=NAME",
                      name, ours, ours);
}

static struct subject subject_named(const char *name, const struct joint *joint)
{
    struct subject subject = {name, joint};
    for (int field = 0; field < LOG_FIELD_COUNT; field++)
        subject.columns[field] = NO_INDEX;
    return subject;
}

/* Adds it if it is new. NULL after a problem. */
static struct subject *find_subject(struct finder *finder, const char *name, size_t length,
                                    const struct joint *joint)
{
    struct name_index *names = joint ? &finder->joints : &finder->bodies;
    uint32_t index = names_find_span(names, name, length);
    if (index < finder->found.count)
        return finder->found.items[index];
    struct subject fresh = subject_named(arena_copy_text(finder->arena, name, length), joint);
    struct subject *subject = arena_copy(finder->arena, &fresh, 1, sizeof fresh);
    if (subject && fresh.name &&
        names_set(names, finder->arena, fresh.name, (uint32_t)finder->found.count) &&
        list_append(&finder->found, finder->arena, subject))
        return subject;
    problem_of_memory(finder->problems);
    return NULL;
}

static bool is_understood(const struct finder *finder, const char *name)
{
    return heading_of_body(name, &finder->owners, &(struct spelling){0}) ||
           heading_of_joint(name, &finder->owners, &(bool){false}) ||
           heading_index(name, "qpos") != NO_INDEX || heading_index(name, "qvel") != NO_INDEX;
}

static bool read_renames(struct finder *finder, const char **names)
{
    struct list words = {0};
    if (!split_renames("--columns", finder->request->columns, finder->arena, &words,
                       finder->problems))
        return false;
    for (size_t i = 0; i < words.count; i += 2) {
        const char *ours = words.items[i], *theirs = words.items[i + 1];
        int field = choice_find(log_field_names, ours);
        uint32_t column = NO_INDEX;
        if (field != ABSENT_CHOICE)
            names[field] = theirs;
        else if (!is_understood(finder, ours))
            return problem_at(
                finder->problems, NOWHERE,
                "--columns takes time, body, x, y, z, vx, vy, vz, qw, qx, qy, qz, wx, "
                "wy, wz or angle before each =, not \"%s\"; or BODY.x and its like, or a joint",
                ours);
        else if (!find_column(finder, theirs, &column))
            return false;
        else if (column == NO_INDEX)
            return fail_missing(finder, theirs, ours);
        else
            finder->headings[column] = ours;
    }
    return true;
}

/* The columns that have the manual's own names, or that --columns gives those. */
static bool find_plain_columns(struct finder *finder, struct subject *plain)
{
    const char *renamed[LOG_FIELD_COUNT] = {0};
    if (!read_renames(finder, renamed))
        return false;
    for (int field = 0; field < LOG_FIELD_COUNT; field++) {
        const char *name = renamed[field] ? renamed[field] : log_field_names[field];
        uint32_t column = NO_INDEX;
        if (!find_column(finder, name, &column))
            return false;
        for (size_t i = 1;
             field == LOG_TIME && !renamed[field] && column == NO_INDEX && log_time_names[i]; i++)
            if (!find_column(finder, log_time_names[i], &column))
                return false;
        if (column == NO_INDEX && (renamed[field] || field == LOG_TIME))
            return fail_missing(finder, name, log_field_names[field]);
        if (column == NO_INDEX)
            continue;
        if (!renamed[field] && finder->headings[column][0] &&
            !strstr(header_cell(finder, column)->text, finder->headings[column]))
            continue; /* --columns has given it another meaning */
        finder->headings[column] = "";
        if (!take_column(finder, field <= LOG_BODY ? &finder->log->frame : plain, field, column,
                         name))
            return false;
    }
    return true;
}

/* The last field of the group that it must have and lacks, or 0. */
static int missing_field(const struct finder *finder, const struct subject *subject,
                         struct log_group group)
{
    int last = 0;
    for (int field = group.first; field < group.first + group.count; field++)
        if (!subject_has(subject, field) &&
            !(finder->flat && choice_find(zero_in_2d, log_field_names[field]) != ABSENT_CHOICE))
            last = field;
    return last;
}

static bool has_part(const struct subject *subject, struct log_group group)
{
    for (int field = group.first; field < group.first + group.count; field++)
        if (subject_has(subject, field))
            return true;
    return false;
}

static bool check_groups(const struct finder *finder, const struct subject *subject)
{
    for (int i = 0; i < LOG_GROUP_COUNT; i++) {
        int last = missing_field(finder, subject, log_groups[i]);
        bool any = has_part(subject, log_groups[i]);
        if (!last || (!any && (i > 0 || subject->joint)))
            continue;
        char name[160];
        format_into(name, sizeof name, "%s%s%s", subject->name, subject->name[0] ? "." : "",
                    log_field_names[any ? last : LOG_POSITION]);
        return fail_missing(finder, name, name);
    }
    return true;
}

static int axis_field(const struct joint *joint, bool is_rate)
{
    if (joint->type == &hinge_joint)
        return is_rate ? LOG_SPIN : LOG_ANGLE;
    return is_rate ? LOG_VELOCITY : LOG_POSITION;
}

static const struct joint *find_ball(const struct owners *owners, struct spelling spelling)
{
    if (spelling.field < LOG_ORIENTATION ||
        owners_find_body(owners, spelling.owner, spelling.owner_length))
        return NULL;
    const struct joint *joint = owners_find_joint(owners, spelling.owner, spelling.owner_length);
    return joint && joint->type == &ball_joint ? joint : NULL;
}

/* `plain` has the vectors that were found by their own names, which no other spelling displaces. */
static bool find_spelt_column(struct finder *finder, uint32_t column, const struct subject *plain)
{
    const struct owners *owners = &finder->owners;
    const char *heading = finder->headings[column];
    bool is_rate = false, by_rows = subject_has(&finder->log->frame, LOG_BODY);
    const struct joint *joint = by_rows ? NULL : heading_of_joint(heading, owners, &is_rate);
    struct spelling spelling;
    if (joint)
        spelling = (struct spelling){joint->name, strlen(joint->name), axis_field(joint, is_rate)};
    else if (heading_of_body(heading, owners, &spelling))
        joint = by_rows ? NULL : find_ball(owners, spelling);
    else
        return true;
    if (!joint && spelling.owner_length && (by_rows || subject_has(plain, LOG_POSITION)))
        return true;
    for (int i = 0; !spelling.owner_length && i < LOG_GROUP_COUNT; i++)
        if (spelling.field >= log_groups[i].first &&
            spelling.field < log_groups[i].first + log_groups[i].count &&
            has_part(plain, log_groups[i]))
            return true;
    const struct body *body = owners_find_body(owners, spelling.owner, spelling.owner_length);
    if (!joint && body &&
        names_find_span(&owners->renamed, spelling.owner, spelling.owner_length) == NO_INDEX)
        spelling.owner = body->name;
    struct subject *subject = find_subject(finder, spelling.owner, spelling.owner_length, joint);
    return subject && take_column(finder, subject, spelling.field, column, NULL);
}

/* Columns such as rot_x, rot_y and rot_z with no rot_w are something else, such as Euler angles. */
static void drop_lookalikes(const struct finder *finder, struct subject *subject,
                            const struct subject *plain)
{
    for (int i = 1; i < LOG_GROUP_COUNT; i++) {
        struct log_group group = log_groups[i];
        bool is_other = subject->name[0] ? group.first == LOG_ORIENTATION &&
                                               !subject_has(subject, LOG_ORIENTATION)
                                         : !has_part(plain, group);
        for (int j = 0; is_other && missing_field(finder, subject, group) && j < group.count; j++)
            subject->columns[group.first + j] = NO_INDEX;
    }
    if (!finder->flat)
        subject->columns[LOG_ANGLE] = NO_INDEX;
}

static bool keep_subjects(struct finder *finder, const struct subject *plain)
{
    struct log *log = finder->log;
    const struct model *model = finder->request->model;
    const struct subject *partial = finder->found.items[0];
    for (size_t i = 0; i < finder->found.count; i++) {
        struct subject *subject = finder->found.items[i];
        if (!subject->joint) {
            const char *name = renames_apply(&log->renames, subject->name);
            bool is_known = model && name && names_find(&model->body_names, name) != NO_INDEX;
            drop_lookalikes(finder, subject, plain);
            if (!is_known && missing_field(finder, subject, log_groups[0])) {
                if (!has_part(partial, log_groups[0]) && has_part(subject, log_groups[0]))
                    partial = subject;
                continue;
            }
        }
        bool is_axis = subject->joint && subject->joint->type != &ball_joint;
        if (is_axis && !subject_has(subject, axis_field(subject->joint, false)))
            continue;
        if (!is_axis && !check_groups(finder, subject))
            return false;
        if (!list_append(&log->subjects, finder->arena, subject))
            return problem_of_memory(finder->problems);
    }
    return log->subjects.count || check_groups(finder, partial);
}

/* The columns of qpos or qvel, by their numbers; `count` is one more than the greatest. */
static uint32_t *list_numbered(struct finder *finder, const char *word, size_t *count)
{
    size_t width = finder->csv->header.cells.count;
    uint32_t *columns = ARENA_NEW(finder->arena, uint32_t, width);
    *count = 0;
    for (size_t i = 0; columns && i < width; i++)
        columns[i] = NO_INDEX;
    for (uint32_t i = 0; columns && i < width; i++) {
        uint32_t index = heading_index(finder->headings[i], word);
        if (index == NO_INDEX)
            continue;
        *count = index < *count ? *count : index + 1;
        if (index < width && columns[index] != NO_INDEX)
            problem_at(finder->problems, place_of(finder, i), "two columns are named \"%s%u\"",
                       word, index);
        else if (index < width)
            columns[index] = i;
    }
    for (size_t i = 0; columns && !finder->problems->count && i < *count; i++)
        if (i == width || columns[i] == NO_INDEX)
            problem_at(finder->problems, place_of(finder, 0),
                       "this header has %s%zu, but no %s%zu; they count from 0", word, *count - 1,
                       word, i);
    if (!columns)
        problem_of_memory(finder->problems);
    return finder->problems->count ? NULL : columns;
}

static bool take_run(struct finder *finder, struct subject *subject, int first, int count,
                     const uint32_t **columns)
{
    for (int i = 0; *columns && i < count; i++)
        if (!take_column(finder, subject, first + i, *(*columns)++, NULL))
            return false;
    return true;
}

static bool take_bone(struct finder *finder, const struct bone *bone, const uint32_t **qpos,
                      const uint32_t **qvel)
{
    const struct joint *joint = bone->joint;
    if (joint && joint->type == &fixed_joint)
        return true;
    struct subject fresh =
        subject_named(model_body(finder->request->model, bone->body)->name, joint);
    struct subject *subject = arena_copy(finder->arena, &fresh, 1, sizeof fresh);
    if (!subject || !list_append(&finder->log->subjects, finder->arena, subject))
        return problem_of_memory(finder->problems);
    if (joint && joint->type != &ball_joint)
        return take_run(finder, subject, axis_field(joint, false), 1, qpos) &&
               take_run(finder, subject, axis_field(joint, true), 1, qvel);
    return (joint || (take_run(finder, subject, LOG_POSITION, 3, qpos) &&
                      take_run(finder, subject, LOG_VELOCITY, 3, qvel))) &&
           take_run(finder, subject, LOG_ORIENTATION, 4, qpos) &&
           take_run(finder, subject, LOG_SPIN, 3, qvel);
}

/* MuJoCo's coordinates follow the order of the bodies. */
static bool find_qpos(struct finder *finder)
{
    const struct model *model = finder->request->model;
    struct skeleton *skeleton = &finder->log->skeleton;
    size_t qpos_count = 0, qvel_count = 0;
    const uint32_t *qpos = list_numbered(finder, "qpos", &qpos_count);
    const uint32_t *qvel = qpos ? list_numbered(finder, "qvel", &qvel_count) : NULL;
    if (!qvel)
        return false;
    if (!model)
        return problem_at(
            finder->problems, place_of(finder, 0),
            "qpos columns need the scene or MJCF file that they are of; give it with --model FILE");
    if (!skeleton_build(skeleton, model, qpos_count, finder->arena))
        return problem_of_memory(finder->problems);
    if (qpos_count != skeleton->qpos_count || (qvel_count && qvel_count != skeleton->qvel_count))
        return problem_at(finder->problems, place_of(finder, 0),
                          "this header has %zu qpos and %zu qvel, but the scene has %zu and %zu: 7 "
                          "and 6 for a free body, 4 and 3 for a ball, and 1 for a hinge or slider",
                          qpos_count, qvel_count, skeleton->qpos_count, skeleton->qvel_count);
    finder->log->is_qpos = true;
    qvel = qvel_count ? qvel : NULL;
    for (uint32_t body = 0; body < model->rigid_count; body++)
        if (skeleton->bone_of[body] != NO_INDEX &&
            !take_bone(finder, &skeleton->bones[skeleton->bone_of[body]], &qpos, &qvel))
            return false;
    return true;
}

/* Beside joint coordinates, columns with no body's name are of the one free body. If there is no
 * such body, they are of the only body, which then needs no joint. */
static bool attach_joints(struct finder *finder)
{
    struct log *log = finder->log;
    struct subject *first = log->subjects.items[0];
    bool any = false;
    for (size_t i = 0; i < log->subjects.count; i++)
        any |= ((const struct subject *)log->subjects.items[i])->joint != NULL;
    if (!any)
        return true;
    if (!skeleton_build(&log->skeleton, finder->request->model, 0, finder->arena))
        return problem_of_memory(finder->problems);
    uint32_t free_count = 0, free_body = NO_INDEX;
    for (uint32_t i = 0; i < log->skeleton.count; i++) {
        if (!log->skeleton.bones[i].joint) {
            free_body = log->skeleton.bones[i].body;
            free_count++;
        }
    }
    if (!first->name[0] && free_count == 1) {
        first->name = model_body(finder->request->model, free_body)->name;
    } else if (!first->name[0]) {
        log->subjects.count = 1;
        log->skeleton = (struct skeleton){0};
    }
    return true;
}

bool log_find_columns(struct log *log, const struct csv *csv,
                      const struct recording_request *request, struct arena *arena)
{
    size_t width = csv->header.cells.count;
    struct finder finder = {log,   csv,           request,
                            arena, csv->problems, ARENA_NEW(arena, const char *, width)};
    if (!finder.headings)
        return problem_of_memory(csv->problems);
    for (uint32_t i = 0; i < width; i++)
        finder.headings[i] =
            header_cell(&finder, i)->text + strspn(header_cell(&finder, i)->text, "# ");
    log->frame = subject_named("", NULL);
    struct subject *unnamed = find_subject(&finder, "", 0, NULL);
    if (!unnamed || !renames_read(&log->renames, request->bodies, arena, csv->problems))
        return false;
    if (!owners_init(&finder.owners, request->model, &log->renames, arena))
        return problem_of_memory(csv->problems);
    if (!find_plain_columns(&finder, unnamed))
        return false;
    const struct subject plain = *unnamed;
    if (!subject_has(&plain, LOG_POSITION) && !subject_has(&log->frame, LOG_BODY))
        for (uint32_t i = 0; i < width; i++)
            if (heading_index(finder.headings[i], "qpos") != NO_INDEX)
                return find_qpos(&finder);
    for (uint32_t i = 0; i < width; i++)
        if (!find_spelt_column(&finder, i, &plain))
            return false;
    bool has_z = false;
    for (size_t i = 0; i < finder.found.count; i++)
        has_z |= subject_has(finder.found.items[i], LOG_POSITION + 2);
    finder.flat = request->flat || (request->may_be_flat && !has_z);
    return keep_subjects(&finder, &plain) && attach_joints(&finder);
}
