#include "io/regression/trajectory.h"

#include <assert.h>
#include <string.h>

#include "io/result/run_reader.h"

const struct quantity_kind quantity_kinds[QUANTITY_COUNT] = {
    {"position", "m", 3},
    {"orientation", "rad", 4},
    {"velocity", "m/s", 3},
    {"angular_velocity", "rad/s", 3},
};

/* A killed run's datasets may go on past its last committed frame. */
static void *read_by_frame(struct run_reader *reader, struct trajectory *trajectory,
                           const char *path, enum h5_type type)
{
    size_t count = SIZE_MAX, frames = trajectory->recording.frame_count;
    const void *values = run_read(reader, path, type, &count);
    if (values && count >= frames)
        return arena_copy(&trajectory->recording.arena, values, frames, sizeof(int64_t));
    if (values)
        problem_at(reader->problems, NOWHERE, "\"%s\" is damaged: %s is too short", reader->path,
                   path);
    return NULL;
}

static bool read_run_details(struct trajectory *trajectory, const char *path,
                             struct problems *problems)
{
    struct arena *arena = &trajectory->recording.arena;
    struct run_reader reader;
    if (run_reader_open(&reader, path, problems)) {
        trajectory->dt = reader.dt;
        trajectory->ticks = read_by_frame(&reader, trajectory, "/tick", H5_INTEGER);
        trajectory->hashes = read_by_frame(&reader, trajectory, "/state_hash", H5_HASH);
        const char *scene = run_read_text(&reader, "/scene");
        trajectory->scene = scene ? arena_copy_text(arena, scene, strlen(scene)) : NULL;
    }
    run_reader_close(&reader);
    if (arena->failed)
        return problem_of_memory(problems);
    return trajectory->ticks && trajectory->hashes && trajectory->scene;
}

bool trajectory_read(struct trajectory *trajectory, struct recording_request request,
                     struct problems *problems)
{
    const struct recording *recording = &trajectory->recording;
    trajectory->label = request.path;
    if (!recording_read(&trajectory->recording, request, problems))
        return false;
    if (recording_is_run_file(request.path))
        return read_run_details(trajectory, request.path, problems);
    trajectory->dt = recording->time[recording->frame_count - 1] - recording->time[0];
    for (size_t i = 1; i < recording->frame_count; i++)
        trajectory->dt = scalar_min(trajectory->dt, recording->time[i] - recording->time[i - 1]);
    return true;
}

bool trajectory_allocate(struct trajectory *trajectory, size_t frames, size_t tracks)
{
    struct recording *recording = &trajectory->recording;
    struct arena *arena = &recording->arena;
    size_t cells = frames * tracks;
    trajectory->ticks = ARENA_NEW(arena, int64_t, frames);
    recording->track_count = tracks;
    recording->names = ARENA_NEW(arena, const char *, tracks);
    recording->time = ARENA_NEW(arena, double, frames);
    recording->position = ARENA_NEW(arena, dvec3, cells);
    recording->orientation = ARENA_NEW(arena, dquat, cells);
    recording->velocity = ARENA_NEW(arena, dvec3, cells);
    recording->angular_velocity = ARENA_NEW(arena, dvec3, cells);
    return !arena->failed;
}

double *trajectory_values(const struct trajectory *trajectory, enum quantity quantity, size_t frame,
                          size_t track)
{
    assert(quantity < QUANTITY_COUNT);
    const struct recording *recording = &trajectory->recording;
    void *const series[QUANTITY_COUNT] = {recording->position, recording->orientation,
                                          recording->velocity, recording->angular_velocity};
    double *values = series[quantity];
    return values
               ? values + quantity_kinds[quantity].width * recording_cell(recording, frame, track)
               : NULL;
}

void trajectory_copy_frame(struct trajectory *trajectory, size_t to, size_t from)
{
    struct recording *recording = &trajectory->recording;
    trajectory->ticks[to] = trajectory->ticks[from];
    recording->time[to] = recording->time[from];
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        double *values = trajectory_values(trajectory, quantity, 0, 0);
        size_t count = recording->track_count * quantity_kinds[quantity].width;
        if (values)
            memmove(values + to * count, values + from * count, count * sizeof *values);
    }
}

bool trajectory_repeats(const struct trajectory *trajectory, size_t track, size_t frame,
                        size_t other_frame)
{
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const void *one = trajectory_values(trajectory, quantity, frame, track);
        const void *other = trajectory_values(trajectory, quantity, other_frame, track);
        if (one && other &&
            memcmp(one, other, quantity_kinds[quantity].width * sizeof(double)) != 0)
            return false;
    }
    return true;
}
