#include "io/fit/observations.h"

#include <stdlib.h>
#include <string.h>

#include "sim/math/random.h"

struct channel *observations_add(struct observations *data, const char *name, const char *unit)
{
    struct arena *arena = &data->arena;
    struct channel *channel = ARENA_NEW(arena, struct channel, 1);
    if (!channel)
        return NULL;
    channel->name = channel->expressions[0] = arena_copy_text(arena, name, strlen(name));
    channel->unit = arena_copy_text(arena, unit, strlen(unit));
    channel->width = 1;
    list_append(&data->channels, arena, channel);
    return arena->failed ? NULL : channel;
}

/* Ties go by value, so that the order of the rows changes no bit of the result. */
static int compare_points(const void *left, const void *right)
{
    const struct observation *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->value > b->value) - (a->value < b->value);
}

static double spread_of(const struct channel *channel)
{
    double origin = channel->points.items[0].value, count = (double)channel->points.count;
    double mean = 0, squares = 0;
    ARRAY_EACH(const struct observation, point, channel->points)
        mean += (point->value - origin) / count;
    ARRAY_EACH(const struct observation, point, channel->points)
        squares += scalar_square(point->value - origin - mean);
    return sqrt(squares / count);
}

bool observations_finish(struct observations *data, const char *path, double dt,
                         struct problems *problems)
{
    if (data->arena.failed)
        return problem_of_memory(problems);
    data->start = INFINITY;
    data->end = -INFINITY;
    for (size_t i = 0; i < data->channels.count; i++) {
        struct channel *channel = data->channels.items[i];
        size_t count = channel->points.count;
        if (count == 0)
            return problem_at(problems, NOWHERE, "\"%s\" has no value for %s", path, channel->name);
        qsort(channel->points.items, count, sizeof(struct observation), compare_points);
        channel->first = data->count;
        channel->spread = spread_of(channel);
        if (!isfinite(channel->spread))
            return problem_at(problems, NOWHERE, "the values of %s in \"%s\" are too large to fit",
                              channel->name, path);
        data->count += count;
        data->start = scalar_min(data->start, channel->points.items[0].time);
        data->end = scalar_max(data->end, channel->points.items[count - 1].time);
    }
    if (data->count == 0)
        return problem_at(problems, NOWHERE, "\"%s\" records none of the scene's dynamic bodies",
                          path);
    /* Such as a wall clock's times, which a run would take days to reach. */
    bool is_remote = data->start > 1e7 * dt && data->start > 100 * (data->end - data->start);
    if (data->start < -1e-9 * dt || is_remote)
        return problem_at(problems, NOWHERE,
                          "\"%s\" starts at %.15g s, and the scene at 0; if those are the same "
                          "moment, add %.15g to --time-offset",
                          path, data->start, -data->start);
    return true;
}

static uint64_t mix_number(uint64_t digest, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return random_mix(digest, bits);
}

uint64_t observations_digest(const struct observations *data)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < data->channels.count; i++) {
        const struct channel *channel = data->channels.items[i];
        digest = random_mix_text(digest, channel->name);
        ARRAY_EACH(const struct observation, point, channel->points)
            digest = mix_number(mix_number(digest, point->time), point->value);
    }
    return digest;
}

dvec3 rotation_vector_of(dquat turn)
{
    dvec3 axis = vec(turn.x, turn.y, turn.z);
    double sine = sqrt(vec_dot(axis, axis));
    double angle = 2 * scalar_atan2(sine, fabs(turn.w));
    return sine == 0 ? axis : vec_scale(axis, (turn.w < 0 ? -angle : angle) / sine);
}
