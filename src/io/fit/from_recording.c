/* A recording as the data of a fit. Velocities are left out: they are often differences of the
 * positions, and would count the same noise twice. */
#include <string.h>

#include "io/fit/observations.h"

struct track {
    struct observations *data;
    const struct recording *recording;
    uint32_t index;
    const char *name;
    bool is_particle;
};

static const char *expression_of(const struct track *track, const char *quantity, char component)
{
    struct text text = {0};
    text_format(&text, track->is_particle ? "%s.%s.%c" : "body(\"%s\").%s.%c", track->name,
                quantity, component);
    track->data->arena.failed |= text.failed;
    const char *kept = arena_copy_text(&track->data->arena, text_string(&text), text.length);
    text_free(&text);
    return kept;
}

static bool add_channel(const struct track *track, bool is_rotation, int axis,
                        struct problems *problems)
{
    const struct recording *recording = track->recording;
    char name[320];
    format_into(name, sizeof name, "%s.%s.%c", track->name, is_rotation ? "rotation" : "position",
                "xyz"[axis]);
    struct channel *channel = observations_add(track->data, name, is_rotation ? "rad" : "m");
    if (!channel)
        return problem_of_memory(problems);
    channel->width = is_rotation ? 4 : 1;
    channel->axis = axis;
    for (size_t i = 0; i < channel->width; i++)
        channel->expressions[i] = is_rotation ? expression_of(track, "orientation", "wxyz"[i])
                                              : expression_of(track, "position", "xyz"[axis]);
    bool varies = false;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        size_t cell = recording_cell(recording, frame, track->index);
        struct observation point = {recording->time[frame], recording->position[cell].at[axis]};
        if (is_rotation) {
            point.orientation = recording->orientation[cell];
            point.value = rotation_vector_of(point.orientation).at[axis];
        }
        if (isinf(point.value))
            return problem_at(problems, NOWHERE,
                              "the recording's %s is not finite at %g s; leave its cell empty",
                              name, point.time);
        if (!isnan(point.value) && ARRAY_APPEND(&track->data->arena, channel->points, point))
            varies |= point.value != channel->points.items[0].value;
    }
    /* A log often fills in an orientation that nobody measured. */
    if (is_rotation ? !varies : channel->points.count == 0)
        track->data->channels.count--;
    return true;
}

bool observations_read_recording(struct observations *data, struct scene *scene,
                                 struct recording_request request, struct problems *problems)
{
    const struct model *model = &scene->model;
    struct recording recording = {0};
    const uint32_t *tracks = recording_read(&recording, request, problems)
                                 ? recording_match(&recording, model, request.bodies, problems)
                                 : NULL;
    bool flat = settings_are_flat(&model->settings), read = tracks != NULL;
    for (uint32_t i = 0; read && i < model->body_count; i++) {
        const struct body *body = model_body(model, i);
        if (tracks[i] == NO_INDEX || body->type != BODY_DYNAMIC)
            continue;
        struct track track = {data, &recording, tracks[i], body->name, i >= model->rigid_count};
        for (int axis = 0; read && axis < (flat ? 2 : 3); axis++)
            read = add_channel(&track, false, axis, problems);
        bool turns = recording.orientation && !track.is_particle;
        for (int axis = flat ? 2 : 0; read && turns && axis < 3; axis++)
            read = add_channel(&track, true, axis, problems);
    }
    arena_free(&recording.arena);
    return read && observations_finish(data, request.path, model->settings.dt, problems);
}
