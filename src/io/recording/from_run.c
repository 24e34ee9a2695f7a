/* A result file as a recording. */
#include <string.h>

#include "io/recording/formats.h"
#include "io/result/run_reader.h"

/* Reads so many tracks of every frame, and puts them from track `first` on. */
static void read_tracks(struct run_reader *reader, const struct recording *recording,
                        const char *path, size_t first, size_t count, size_t width, void *series)
{
    struct arena arena = {0};
    size_t row = count * width;
    bool in_place = count == recording->track_count;
    double *values = in_place ? series : ARENA_NEW(&arena, double, reader->frame_count *row);
    if (!values) {
        reader->failed = !problem_of_memory(reader->problems);
    } else if (count && run_read_frames(reader, path, row, values)) {
        for (size_t frame = 0; frame < reader->frame_count; frame++) {
            double *to = (double *)series + width * recording_cell(recording, frame, first);
            for (size_t i = 0; i < row; i++)
                to[i] = isfinite(values[frame * row + i]) ? values[frame * row + i] : INFINITY;
        }
    }
    arena_free(&arena);
}

static void read_rigid(struct run_reader *reader, struct recording *recording)
{
    size_t count = reader->body_count;
    for (size_t i = 0; i < count; i++)
        recording->names[i] = arena_copy_text(&recording->arena, reader->body_names[i],
                                              strlen(reader->body_names[i]));
    read_tracks(reader, recording, "/bodies/position", 0, count, 3, recording->position);
    read_tracks(reader, recording, "/bodies/velocity", 0, count, 3, recording->velocity);
    read_tracks(reader, recording, "/bodies/orientation", 0, count, 4, recording->orientation);
    read_tracks(reader, recording, "/bodies/angular_velocity", 0, count, 3,
                recording->angular_velocity);
}

/* Each particle is a track, of a body that never turns. */
static void read_soft(struct run_reader *reader, struct recording *recording,
                      const struct soft_group *soft, size_t first)
{
    size_t size = strlen(soft->name) + sizeof "[4294967295]";
    for (size_t i = 0; i < soft->count; i++) {
        char *name = ARENA_NEW(&recording->arena, char, size);
        if (name)
            format_into(name, size, "%s[%zu]", soft->name, i);
        recording->names[first + i] = name;
        for (size_t frame = 0; frame < recording->frame_count; frame++)
            recording->orientation[recording_cell(recording, frame, first + i)] = quat_identity();
    }
    read_tracks(reader, recording, soft->position, first, soft->count, 3, recording->position);
    read_tracks(reader, recording, soft->velocity, first, soft->count, 3, recording->velocity);
}

static bool allocate(struct recording *recording, size_t frames, size_t tracks)
{
    struct arena *arena = &recording->arena;
    size_t cells = frames * tracks;
    recording->frame_count = frames;
    recording->track_count = tracks;
    recording->names = ARENA_NEW(arena, const char *, tracks);
    recording->time = ARENA_NEW(arena, double, frames);
    recording->position = ARENA_NEW(arena, dvec3, cells);
    recording->velocity = ARENA_NEW(arena, dvec3, cells);
    recording->orientation = ARENA_NEW(arena, dquat, cells);
    recording->angular_velocity = ARENA_NEW(arena, dvec3, cells);
    return !arena->failed;
}

static bool read_frames(struct run_reader *reader, struct recording *recording)
{
    size_t count = reader->body_count;
    for (size_t i = 0; i < reader->soft_count; i++)
        count += reader->softs[i].count;
    if (!run_reader_needs_frames(reader))
        return false;
    if (count == 0)
        return problem_at(reader->problems, NOWHERE, "\"%s\" records no rigid body or soft body",
                          reader->path);
    if (!allocate(recording, reader->frame_count, count))
        return problem_of_memory(reader->problems);
    run_read_frames(reader, "/time", 1, recording->time);
    read_rigid(reader, recording);
    for (size_t i = 0, first = reader->body_count; i < reader->soft_count; i++) {
        read_soft(reader, recording, &reader->softs[i], first);
        first += reader->softs[i].count;
    }
    if (recording->arena.failed)
        return problem_of_memory(reader->problems);
    for (size_t i = 1; !reader->failed && i < recording->frame_count; i++)
        if (!(recording->time[i] > recording->time[i - 1]))
            return problem_at(reader->problems, NOWHERE,
                              "\"%s\" is damaged: its times do not ascend", reader->path);
    return !reader->failed;
}

bool recording_read_run(struct recording *recording, const char *path, struct problems *problems)
{
    struct run_reader reader;
    bool read = run_reader_open(&reader, path, problems) && read_frames(&reader, recording);
    run_reader_close(&reader);
    return read;
}
