/* From a log's conventions to the scene's. Axes are exchanged exactly, so that the numbers still
 * show how they were rounded. */
#include "io/recording/log.h"
#include "io/robot/import.h"

const struct convention_kind convention_kinds[CONVENTION_COUNT] = {
    [CONVENTION_UP] = {"--up", {"y", "z"}, {"its up axis is Y", "its up axis is Z"}},
    [CONVENTION_QUATERNION] = {"--quaternion",
                               {"wxyz", "xyzw"},
                               {"its quaternions have w first", "its quaternions have w last"}},
    [CONVENTION_SPIN] = {"--spin",
                         {"world", "body"},
                         {"its spins are in the world's frame",
                          "its spins are in the body's frame"}},
    [CONVENTION_ANGLES] = {"--angles",
                           {"rad", "deg"},
                           {"its angles are in radians", "its angles are in degrees"}},
    [CONVENTION_VELOCITY] = {"--velocity",
                             {"com", "origin"},
                             {"its velocities are of the centre of mass",
                              "its velocities are of the body's origin"}},
    [CONVENTION_POSITION] = {"--position",
                             {"origin", "com"},
                             {"its positions are of the body's origin",
                              "its positions are of the centre of mass"}},
};

struct converter {
    const struct log *log;
    const struct recording_request *request;
    struct recording *recording;
    struct problems *problems;
    int choices[CONVENTION_COUNT];
    int up;                 /* that the recording is to have */
    const bool *keeps_axes; /* by body, where the up axis is turned; or NULL */
};

static bool has_w_last(const struct subject *subject)
{
    return subject_has(subject, LOG_ORIENTATION) &&
           subject->columns[LOG_ORIENTATION] > subject->columns[LOG_ORIENTATION + 3];
}

int log_default_choice(const struct log *log, const struct recording_request *request,
                       enum convention convention)
{
    if (convention == CONVENTION_UP && (request->up || !request->model))
        return request->up ? request->up : request->conventions[CONVENTION_UP];
    if (convention == CONVENTION_UP)
        return settings_up(&request->model->settings).z > 0 ? UP_IS_Z : UP_IS_Y;
    for (size_t i = 0; convention == CONVENTION_QUATERNION && i < log->subjects.count; i++)
        if (has_w_last(log->subjects.items[i]))
            return QUATERNION_XYZW;
    return log->is_qpos && (convention == CONVENTION_SPIN || convention == CONVENTION_VELOCITY)
               ? CHOICE_SECOND
               : CHOICE_FIRST;
}

struct log *log_copy_start(const struct log *log, size_t cells, struct arena *arena)
{
    struct log *copy = arena_copy(arena, log, 1, sizeof *log);
    if (!copy)
        return NULL;
    struct recording *rows = &copy->rows;
    size_t frames = LOG_LEAST_FRAMES + cells / rows->track_count;
    rows->arena = (struct arena){0};
    rows->frame_count = frames < rows->frame_count ? frames : rows->frame_count;
    cells = rows->frame_count * rows->track_count;
    rows->time = arena_copy(arena, rows->time, rows->frame_count, sizeof(double));
    rows->position = arena_copy(arena, rows->position, cells, sizeof(dvec3));
    if (rows->velocity)
        rows->velocity = arena_copy(arena, rows->velocity, cells, sizeof(dvec3));
    if (rows->orientation)
        rows->orientation = arena_copy(arena, rows->orientation, cells, sizeof(dquat));
    if (rows->angular_velocity)
        rows->angular_velocity = arena_copy(arena, rows->angular_velocity, cells, sizeof(dvec3));
    return arena->failed ? NULL : copy;
}

/* A heading's own unit holds, whatever --angles says. */
static double angle_unit(const struct converter *converter, const struct subject *subject,
                         int field)
{
    return converter->choices[CONVENTION_ANGLES] == ANGLES_IN_DEGREES &&
                   !(subject->has_unit >> field & 1)
               ? PI / 180
               : 1;
}

/* --quaternion gives the order of the four columns in the file, whatever they are named. */
static dquat reorder(const struct subject *subject, dquat read, int order)
{
    const uint32_t *columns = subject->columns + LOG_ORIENTATION;
    dquat written = read;
    if (order == CHOICE_UNSAID || columns[1] == NO_INDEX || columns[2] == NO_INDEX)
        return read;
    for (int i = 0; i < 4; i++)
        written.at[(columns[0] < columns[i]) + (columns[1] < columns[i]) +
                   (columns[2] < columns[i]) + (columns[3] < columns[i])] = read.at[i];
    return order == QUATERNION_WXYZ
               ? written
               : (dquat){{written.at[3], written.at[0], written.at[1], written.at[2]}};
}

/* A quarter turn about X. The bodies' own axes turn too, so one that is not rotated stays so. */
static dvec3 turn_up(const struct converter *converter, dvec3 v)
{
    if (converter->choices[CONVENTION_UP] == converter->up)
        return v;
    return converter->up == UP_IS_Y ? vec(v.x, v.z, 0 - v.y) : vec(v.x, 0 - v.z, v.y);
}

/* A URDF or MJCF model is Z-up, and a Y-up scene turns it as a whole: its bodies keep their own
 * axes. NULL if there are no such bodies. */
static const bool *find_kept_axes(const struct converter *converter)
{
    const struct model *model = converter->request->model;
    const struct node *bodies = node_find(converter->request->tree, "bodies");
    if (!bodies || bodies->kind != NODE_LIST || converter->choices[CONVENTION_UP] != UP_IS_Z ||
        converter->up != UP_IS_Y)
        return NULL;
    bool *kept = NULL;
    for (size_t i = 0; i < bodies->count; i++) {
        const struct node *name = node_find(bodies->items[i], "name");
        if (!name || name->kind != NODE_SCALAR || !name->place.source ||
            !source_is_robot(name->place.source))
            continue;
        uint32_t body = names_find(&model->body_names, name->text);
        kept = kept ? kept : ARENA_NEW(&converter->recording->arena, bool, model->body_count);
        if (kept && body < model->body_count)
            kept[body] = true;
    }
    return kept;
}

static void convert_rotation(const struct converter *converter, const struct subject *subject,
                             uint32_t body, dquat *orientation, dvec3 *spin)
{
    for (int i = 0; i < 3; i++)
        spin->at[i] *= angle_unit(converter, subject, LOG_SPIN + i);
    if (subject_turns_by_angle(subject)) {
        double angle = orientation->w * angle_unit(converter, subject, LOG_ANGLE);
        *orientation =
            isfinite(angle) && !subject->joint ? quat_about_z(angle) : quat(angle, vec_all(angle));
    } else if (subject_has(subject, LOG_ORIENTATION)) {
        *orientation =
            reorder(subject, *orientation, converter->request->conventions[CONVENTION_QUATERNION]);
    }
    if (subject->joint && subject->joint->type != &ball_joint)
        return;
    bool in_body = subject->joint || converter->choices[CONVENTION_SPIN] == SPIN_IN_BODY;
    body = subject->joint ? subject->joint->a : body;
    bool keeps_axes = converter->keeps_axes && body < converter->request->model->body_count &&
                      converter->keeps_axes[body];
    if (!keeps_axes)
        *orientation = quat(orientation->w, turn_up(converter, quat_vector(*orientation)));
    else if (!subject->joint && isfinite(orientation->w))
        *orientation = quat_mul(quat_from_axis_angle(vec(1, 0, 0), -PI / 2), *orientation);
    if (!keeps_axes || !in_body)
        *spin = turn_up(converter, *spin);
    if (!subject->joint && in_body && vec_is_finite(*spin))
        *spin = quat_rotate(quat_normalize(*orientation), *spin);
}

/* Whether the columns that the conventions need are there. `center` is in the body's frame. */
static bool check_needs(const struct converter *converter, const struct subject *subject,
                        dvec3 center, bool moves_position)
{
    bool turns = subject_has(subject, LOG_ORIENTATION) || subject_has(subject, LOG_ANGLE),
         spins = subject_has_group(subject, log_groups[3]), off_center = !vec_is_zero(center);
    const char *lack = NULL;
    if (converter->choices[CONVENTION_SPIN] == SPIN_IN_BODY && spins && !turns)
        lack = "--spin body needs the columns of the orientation";
    if (converter->choices[CONVENTION_VELOCITY] == VELOCITY_OF_ORIGIN && off_center &&
        subject_has(subject, LOG_VELOCITY) && !(turns && spins))
        lack = "--velocity origin needs the columns of the orientation and the spin";
    if (moves_position && off_center && !turns)
        lack = "--position com needs the columns of the orientation";
    return !lack || problem_at(converter->problems, NOWHERE, "%s, which \"%s\" does not have", lack,
                               converter->request->path);
}

static bool convert_track(const struct converter *converter, size_t track, uint32_t body)
{
    struct recording *recording = converter->recording;
    const struct subject *subject = log_subject(converter->log, track);
    dvec3 center = body == NO_INDEX ? vec_zero() : converter->request->model->dynamics[body].center;
    bool moves_position = converter->choices[CONVENTION_POSITION] == POSITION_OF_COM &&
                          !converter->request->keeps_centers;
    if (!subject->joint && !check_needs(converter, subject, center, moves_position))
        return false;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        size_t cell = recording_cell(recording, frame, track);
        dquat unknown = quat(NAN, vec_all(NAN));
        dvec3 spare[2] = {vec_all(NAN), vec_all(NAN)};
        dquat *orientation = recording->orientation ? &recording->orientation[cell] : &unknown;
        dvec3 *spin = recording->angular_velocity ? &recording->angular_velocity[cell] : &spare[0];
        dvec3 *velocity = recording->velocity ? &recording->velocity[cell] : &spare[1];
        convert_rotation(converter, subject, body, orientation, spin);
        if (subject->joint)
            continue;
        recording->position[cell] = turn_up(converter, recording->position[cell]);
        *velocity = turn_up(converter, *velocity);
        if (vec_is_zero(center))
            continue;
        dvec3 arm = quat_rotate(quat_normalize(*orientation), center);
        if (converter->choices[CONVENTION_VELOCITY] == VELOCITY_OF_ORIGIN)
            *velocity = vec_add(*velocity, vec_cross(*spin, arm));
        if (moves_position && vec_is_finite(recording->position[cell]))
            recording->position[cell] = vec_sub(recording->position[cell], arm);
    }
    return true;
}

/* By track. A name that the scene does not have is left for recording_match to report. */
static uint32_t *find_bodies(const struct converter *converter)
{
    const struct model *model = converter->request->model;
    struct recording *recording = converter->recording;
    uint32_t *bodies = ARENA_NEW(&recording->arena, uint32_t, recording->track_count);
    for (size_t track = 0; bodies && track < recording->track_count; track++) {
        const char *name = renames_apply(&converter->log->renames, recording->names[track]);
        name = converter->log->is_qpos ? recording->names[track] : name;
        bodies[track] = NO_INDEX;
        if (!model || !name || log_subject(converter->log, track)->joint)
            continue;
        bodies[track] = names_find(&model->body_names, name);
        for (uint32_t body = 0; !name[0] && body < model->rigid_count; body++)
            bodies[track] = model_body(model, body)->type == BODY_DYNAMIC ? body : bodies[track];
    }
    return bodies;
}

static double worst_rounding(const void *series, size_t count)
{
    const double *values = series;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(values[i]) ? scalar_max(largest, fabs(values[i])) : largest;
    struct rounding rounding = recording_rounding_of(values, count);
    return rounding.relative * largest + rounding.absolute;
}

bool log_convert(const struct log *log, const struct recording_request *request,
                 struct recording *recording, struct problems *problems)
{
    struct arena arena = recording->arena;
    *recording = log->rows;
    recording->arena = arena;
    struct converter converter = {log, request, recording, problems,
                                  .up = log_default_choice(log, request, CONVENTION_UP)};
    for (int i = 0; i < CONVENTION_COUNT; i++)
        converter.choices[i] =
            request->conventions[i] ? request->conventions[i] : log_default_choice(log, request, i);
    bool of_com = converter.choices[CONVENTION_POSITION] == POSITION_OF_COM;
    if (!request->model && (of_com || converter.choices[CONVENTION_VELOCITY] == VELOCITY_OF_ORIGIN))
        return problem_at(
            problems, NOWHERE,
            "%s needs the bodies' centres of mass; give their scene with --model FILE",
            of_com ? "--position com" : "--velocity origin");
    if (log->skeleton.count && of_com)
        return problem_at(problems, NOWHERE, "--position com does not go with joint coordinates");
    recording->time_offset = request->time_offset;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        recording->time[frame] += request->time_offset;
        if (frame > 0 && !(recording->time[frame] > recording->time[frame - 1]))
            return problem_at(problems, NOWHERE,
                              "--time-offset is so large that the times run together");
    }
    size_t cells = recording->frame_count * recording->track_count;
    converter.keeps_axes = find_kept_axes(&converter);
    if (log->skeleton.count || converter.keeps_axes) {
        recording->position_rounding = worst_rounding(recording->position, 3 * cells);
        recording->orientation_rounding =
            worst_rounding(recording->orientation, recording->orientation ? 4 * cells : 0);
    }
    double unit = 0;
    const uint32_t *bodies = find_bodies(&converter);
    if (!bodies || recording->arena.failed)
        return problem_of_memory(problems);
    for (size_t track = 0; track < recording->track_count; track++) {
        const struct subject *subject = log_subject(log, track);
        if (subject_has(subject, LOG_ORIENTATION) || subject_has(subject, LOG_ANGLE))
            unit = scalar_max(unit, subject_turns_by_angle(subject)
                                        ? angle_unit(&converter, subject, LOG_ANGLE)
                                        : 4);
        if (!convert_track(&converter, track, bodies[track]))
            return false;
    }
    /* A quaternion's four errors turn it by up to four times one of them. */
    recording->orientation_rounding *= unit;
    return !log->skeleton.count || skeleton_pose(log, request->model, bodies, recording, problems);
}
