#include "io/result/playback.h"

#include <string.h>

#include "io/result/frame.h"
#include "io/result/playback_history.h"
#include "sim/events/own_model.h"
#include "sim/forces/sensor.h"
#include "sim/model/angles.h"
#include "sim/query/ray.h"

enum { BLOCK_BYTES = 8 << 20, MAX_BLOCK_FRAMES = 4096 };

/* A dataset with a row for each frame, and where the items of a row go. */
struct channel {
    struct cursor cursor;
    char *target;
    size_t count, item_bytes, stride;
    const uint32_t *places; /* of each item in the target; NULL if they are in order */
};

struct stored_series {
    const char *path;
    enum h5_type type;
    size_t width; /* values to an item */
    void *target;
};

/* Whole chunks of the file, where they fit. */
static size_t block_frames(struct playback *playback)
{
    size_t most = BLOCK_BYTES / frame_bytes(&playback->scene->output, playback->model) + 1;
    most = most < MAX_BLOCK_FRAMES ? most : MAX_BLOCK_FRAMES;
    hid_t dataset = H5Dopen2(playback->reader.h5.file, "/time", H5P_DEFAULT);
    hid_t creation = H5Dget_create_plist(dataset);
    hsize_t chunk = 0;
    if (H5Pget_chunk(creation, 1, &chunk) == 1 && chunk > 0 && chunk <= most)
        most -= most % chunk;
    H5Pclose(creation);
    H5Dclose(dataset);
    return most < playback->frame_count ? most : playback->frame_count;
}

/* A stride of 0 packs the items. */
static void add_channel(struct playback *playback, struct stored_series series, size_t count,
                        size_t stride, const uint32_t *places)
{
    struct arena *arena = &playback->reader.arena;
    const struct channel *first = playback->channels.count ? playback->channels.items[0] : NULL;
    size_t item_bytes = series.width * (series.type == H5_BYTE ? 1 : sizeof(double));
    struct channel channel = {{&playback->reader, series.path, series.type, count * series.width,
                               playback->frame_count,
                               first ? first->cursor.block : block_frames(playback)},
                              series.target,
                              count,
                              item_bytes,
                              stride ? stride : item_bytes,
                              places};
    struct channel *kept = count ? arena_copy(arena, &channel, 1, sizeof channel) : NULL;
    if (kept)
        list_append(&playback->channels, arena, kept);
}

/* The time is the first channel. */
static void add_totals(struct playback *playback)
{
    struct totals *totals = &playback->state.totals;
    const struct stored_series series[] = {
        {"/time", H5_REAL, 1, &playback->time},
        {"/tick", H5_INTEGER, 1, &playback->state.tick},
        {"/diagnostics/kinetic_energy", H5_REAL, 1, &totals->kinetic},
        {"/diagnostics/potential_energy", H5_REAL, 1, &totals->potential},
        {"/diagnostics/energy_residual", H5_REAL, 1, &totals->residual},
        {"/diagnostics/linear_momentum", H5_REAL, 3, &totals->momentum},
        {"/diagnostics/angular_momentum", H5_REAL, 3, &totals->angular_momentum},
        {"/diagnostics/contact_count", H5_INTEGER, 1, &totals->contact_count},
        {"/diagnostics/max_depth", H5_REAL, 1, &totals->max_depth},
        {"/diagnostics/max_joint_gap", H5_REAL, 1, &totals->max_joint_gap},
    };
    for (size_t i = 0; i < COUNT_OF(series); i++)
        add_channel(playback, series[i], 1, 0, NULL);

    struct account *accounts = playback->state.ledger.accounts;
    const struct stored_series ledger[] = {
        {"/ledger/work", H5_REAL, 1, &accounts->work},
        {"/ledger/impulse", H5_REAL, 3, &accounts->impulse},
        {"/ledger/angular_impulse", H5_REAL, 3, &accounts->angular_impulse},
    };
    /* By name, since an earlier version had other sources. */
    struct run_reader *reader = &playback->reader;
    uint32_t *places = ARENA_NEW(&reader->arena, uint32_t, reader->source_count);
    for (size_t i = 0; places && i < reader->source_count; i++)
        places[i] = names_find(&playback->model->source_names, reader->source_names[i]);
    for (size_t i = 0; i < COUNT_OF(ledger); i++)
        add_channel(playback, ledger[i], reader->source_count, sizeof *accounts, places);
}

static void add_bodies(struct playback *playback)
{
    struct run_reader *reader = &playback->reader;
    struct state *state = &playback->state;
    uint32_t *places = ARENA_NEW(&reader->arena, uint32_t, reader->body_count);
    for (size_t i = 0; places && i < reader->body_count; i++) {
        places[i] = names_find(&playback->model->body_names, reader->body_names[i]);
        if (places[i] < playback->model->rigid_count)
            playback->recorded[places[i]] = true;
        else
            run_reader_fail(reader, "/bodies/name");
    }
    const struct stored_series series[] = {
        {"/bodies/state", H5_BYTE, 1, state->status},
        {"/bodies/position", H5_REAL, 3, playback->origins},
        {"/bodies/orientation", H5_REAL, 4, state->bodies.orientation},
        {"/bodies/velocity", H5_REAL, 3, state->bodies.velocity},
        {"/bodies/angular_velocity", H5_REAL, 3, state->bodies.angular_velocity},
    };
    for (size_t i = 0; i < COUNT_OF(series); i++)
        add_channel(playback, series[i], reader->body_count, 0, places);
    if (playback->masses)
        add_channel(playback,
                    (struct stored_series){"/bodies/current_mass", H5_REAL, 1, playback->masses},
                    reader->body_count, 0, places);
    playback->has_angles =
        angles_count(playback->model) && run_has_dataset(reader, "/bodies/angle");
    if (playback->has_angles)
        add_channel(playback, (struct stored_series){"/bodies/angle", H5_REAL, 1, state->angles},
                    reader->body_count, 0, places);
}

static void add_soft_body(struct playback *playback, const struct soft_group *group)
{
    uint32_t index = names_find(&playback->model->soft_names, group->name);
    const struct soft_body *soft = index == NO_INDEX ? NULL : model_soft(playback->model, index);
    if (!soft || soft->count != group->count) {
        run_reader_fail(&playback->reader, "/soft");
        return;
    }
    for (uint32_t i = 0; i < soft->count; i++)
        playback->recorded[soft->first + i] = true;
    const struct stored_series series[] = {
        {group->position, H5_REAL, 3, playback->origins + soft->first},
        {group->velocity, H5_REAL, 3, playback->state.bodies.velocity + soft->first},
    };
    for (size_t i = 0; i < COUNT_OF(series); i++)
        add_channel(playback, series[i], soft->count, 0, NULL);
}

static void add_member(struct playback *playback, const char *group, const char *name,
                       struct stored_series series)
{
    size_t size = strlen(group) + strlen(name) + strlen(series.path) + sizeof "///";
    char *path = ARENA_NEW(&playback->reader.arena, char, size);
    if (path)
        format_into(path, size, "/%s/%s/%s", group, name, series.path);
    series.path = path;
    add_channel(playback, series, 1, 0, NULL);
}

static void add_senses(struct playback *playback)
{
    const struct model *model = playback->model;
    for (size_t i = 0; i < model->sensors.count; i++)
        add_member(
            playback, "sensors", model_sensor(model, i)->acting.name,
            (struct stored_series){"count", H5_INTEGER, 1, &playback->state.sensor_counts[i]});
    for (size_t i = 0; i < model->rays.count; i++) {
        struct ray_hit *hit = &playback->state.ray_hits[i];
        const struct stored_series series[] = {{"distance", H5_REAL, 1, &hit->distance},
                                               {"body", H5_TEXT, 1, &hit->body},
                                               {"point", H5_REAL, 3, &hit->point},
                                               {"normal", H5_REAL, 3, &hit->normal}};
        hit->enabled = true;
        for (size_t j = 0; j < COUNT_OF(series); j++)
            add_member(playback, "rays", model_ray(model, i)->name, series[j]);
    }
}

static void add_sense_poses(struct playback *playback)
{
    struct model *model = playback->own_model;
    for (size_t i = 0; i < model->sensors.count; i++) {
        struct sensor *sensor = model->sensors.items[i];
        add_member(playback, "sensors", sensor->acting.name,
                   (struct stored_series){"position", H5_REAL, 3, &sensor->volume.position});
        add_member(playback, "sensors", sensor->acting.name,
                   (struct stored_series){"orientation", H5_REAL, 4, &sensor->volume.rotation});
    }
    for (size_t i = 0; i < model->rays.count; i++) {
        struct ray *ray = model->rays.items[i];
        add_member(playback, "rays", ray->name,
                   (struct stored_series){"origin", H5_REAL, 3, &ray->origin});
    }
}

static void add_joints(struct playback *playback)
{
    size_t count = playback->model->joints.count;
    struct joint_state *joints = playback->state.joint_states;
    playback->has_coordinates = count && run_has_dataset(&playback->reader, "/joints/coordinate");
    if (playback->has_coordinates)
        add_channel(playback,
                    (struct stored_series){"/joints/coordinate", H5_REAL, 1, &joints->value}, count,
                    sizeof *joints, NULL);
    if (count && run_has_dataset(&playback->reader, "/joints/effort"))
        add_channel(playback, (struct stored_series){"/joints/effort", H5_REAL, 1, &joints->effort},
                    count, sizeof *joints, NULL);
    else
        for (size_t i = 0; i < count; i++)
            joints[i].effort = NAN;
    if (count == 0 || !output_records(&playback->scene->output, RECORD_JOINT_FORCE))
        return;
    const struct stored_series series[] = {{"/joints/force", H5_REAL, 3, &joints->load.linear},
                                           {"/joints/torque", H5_REAL, 3, &joints->load.angular}};
    for (size_t i = 0; i < COUNT_OF(series); i++)
        add_channel(playback, series[i], count, sizeof *joints, NULL);
}

/* A soft body stands as its first particle. */
static uint32_t find_whole_body(const struct model *model, const char *name)
{
    uint32_t soft = model_find_soft(model, name, strlen(name));
    return soft != NO_INDEX ? model_first_body(model, soft) : names_find(&model->body_names, name);
}

/* A text is the name of a body, and becomes its index. */
static bool read_channel(struct playback *playback, struct channel *channel, size_t frame)
{
    const char *row = cursor_row(&channel->cursor, frame);
    if (row && channel->cursor.type == H5_TEXT) {
        *(uint32_t *)channel->target = find_whole_body(playback->model, *(const char *const *)row);
        return true;
    }
    for (size_t i = 0; row && i < channel->count; i++) {
        size_t place = channel->places ? channel->places[i] : i;
        if (place != NO_INDEX)
            memcpy(channel->target + place * channel->stride, row + i * channel->item_bytes,
                   channel->item_bytes);
    }
    return row != NULL;
}

static bool read_frame(struct playback *playback, size_t frame)
{
    const struct model *model = playback->model;
    struct kinematics *bodies = &playback->state.bodies;
    double time_before = playback->time;
    int64_t tick_before = playback->state.tick;
    for (uint32_t i = 0; i < angles_count(model); i++)
        playback->spins[i] = bodies->angular_velocity[i].z;
    for (size_t i = 0; i < playback->channels.count; i++)
        if (!read_channel(playback, playback->channels.items[i], frame))
            return false;
    if (!isfinite(playback->time) || (frame > playback->frame && !(playback->time > time_before)))
        return run_reader_fail(&playback->reader, "/time");
    playback->frame = frame;
    for (uint32_t i = 0; playback->masses && i < model->rigid_count; i++)
        if (model_body(model, i)->changeable && playback->masses[i] > 0)
            own_model_set_mass(playback->own_model, i, playback->masses[i]);
    for (uint32_t i = 0; i < model->body_count; i++)
        bodies->position[i] = vec_add(
            playback->origins[i], quat_rotate(bodies->orientation[i], model->dynamics[i].center));
    history_count_turns(playback, playback->time - time_before);
    return history_replay_events(playback, frame == 0 || playback->state.tick < tick_before);
}

bool playback_seek(struct playback *playback, size_t frame)
{
    size_t next = frame > playback->frame ? playback->frame + 1 : 0;
    for (; playback->counts_turns && next < frame; next++)
        if (!read_frame(playback, next))
            return false;
    if (!read_frame(playback, frame))
        return false;
    if (playback->follows_contact_forces && playback_find_touches(playback))
        state_sum_touches(&playback->state, playback->touches.items, playback->touches.count);
    if (playback->reader.failed)
        return false;
    if (frame == 0)
        state_copy(&playback->initial, &playback->state, playback->model, 1);
    return !playback->reader.arena.failed || run_reader_fail(&playback->reader, "");
}

bool playback_seek_time(struct playback *playback, double time)
{
    struct cursor *times = &((struct channel *)playback->channels.items[0])->cursor;
    size_t low = 0, high = playback->frame_count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        double sum = 0;
        for (size_t frame = middle; frame <= middle + 1; frame++) {
            const double *at = cursor_row(times, frame);
            if (!at)
                return false;
            sum += *at;
        }
        if (time <= sum / 2)
            high = middle;
        else
            low = middle + 1;
    }
    return playback_seek(playback, low);
}

static bool load_scene(struct playback *playback)
{
    struct run_reader *reader = &playback->reader;
    const char *text = run_read_text(reader, "/scene");
    char label[sizeof reader->problems->items->file];
    format_into(label, sizeof label, "%s:/scene", reader->path);
    if (text)
        playback->scene =
            scene_load((struct scene_request){.path = label, .text = text, .is_stored = true},
                       reader->problems);
    playback->model = playback->scene ? &playback->scene->model : NULL;
    if (!playback->model || !playback->model->changes)
        return playback->model != NULL;
    playback->model = playback->own_model = own_model_create(playback->model);
    return playback->model || problem_of_memory(reader->problems);
}

static bool allocate(struct playback *playback)
{
    const struct model *model = playback->model;
    struct arena *arena = &playback->reader.arena;
    state_allocate(&playback->state, arena, model);
    state_allocate(&playback->initial, arena, model);
    playback->recorded = ARENA_NEW(arena, bool, model->body_count);
    playback->origins = ARENA_NEW(arena, dvec3, model->body_count);
    if (model->changes & CHANGES_MASS)
        playback->masses = ARENA_NEW(arena, double, model->body_count);
    playback->spins = ARENA_NEW(arena, double, angles_count(model));
    if (arena->failed)
        return run_reader_fail(&playback->reader, "");
    state_start(&playback->state, model);
    for (uint32_t i = 0; i < model->body_count; i++)
        playback->origins[i] = kinematics_origin(&playback->state.bodies, model, i);
    return true;
}

bool playback_open(struct playback *playback, const char *path, struct problems *problems)
{
    *playback = (struct playback){0};
    struct run_reader *reader = &playback->reader;
    if (!run_reader_open(reader, path, problems))
        return false;
    playback->frame_count = reader->frame_count;
    if (!run_reader_needs_frames(reader) || !load_scene(playback) || !allocate(playback))
        return false;
    add_totals(playback);
    add_bodies(playback);
    for (size_t i = 0; i < reader->soft_count; i++)
        add_soft_body(playback, &reader->softs[i]);
    add_senses(playback);
    if (playback->model->changes & CHANGES_SENSES)
        add_sense_poses(playback);
    add_channel(playback,
                (struct stored_series){"/states/value", H5_REAL, 1, playback->state.bodies.states},
                playback->model->states.count, 0, NULL);
    add_joints(playback);
    history_open(playback);
    return reader->arena.failed ? run_reader_fail(reader, "") != NULL : playback_seek(playback, 0);
}

void playback_close(struct playback *playback)
{
    for (size_t i = 0; i < playback->channels.count; i++)
        cursor_close(&((struct channel *)playback->channels.items[i])->cursor);
    for (size_t i = 0; i < COUNT_OF(playback->events); i++)
        cursor_close(&playback->events[i]);
    tear_reader_close(&playback->tears);
    run_reader_close(&playback->reader);
    own_model_free(playback->own_model);
    scene_free(playback->scene);
}

bool playback_knows(const struct playback *playback, uint32_t body)
{
    return playback->recorded[body] || (model_body(playback->model, body)->type == BODY_STATIC &&
                                        playback->model->events.count == 0);
}
