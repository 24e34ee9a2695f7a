/* Reading a world's present state. */
#include <string.h>

#include "lib/handles.h"
#include "lib/host.h"

int64_t ohaosim_tick(const ohaosim_world *world)
{
    return world ? world->running->state->tick : 0;
}

const char *ohaosim_stop_reason(const ohaosim_world *world)
{
    if (!world)
        return NULL;
    const struct world *running = world->running;
    bool is_over = running->state->tick >= running->model->settings.ticks;
    return stop_reason_names[running->stop == STOP_RUNNING && is_over ? STOP_END : running->stop];
}

uint64_t ohaosim_state_hash(const ohaosim_world *world)
{
    return world ? state_hash(world->running->state, world->running->model) : 0;
}

int ohaosim_dimensions(const ohaosim_world *world)
{
    return world ? (int)world->running->model->settings.dimensions : 0;
}

size_t ohaosim_body_count(const ohaosim_world *world)
{
    return world ? world->running->model->body_count : 0;
}

const char *ohaosim_body_name(const ohaosim_world *world, size_t body)
{
    return body < ohaosim_body_count(world) ? model_name(world->running->model, (uint32_t)body)
                                            : NULL;
}

ohaosim_error *ohaosim_find_body(const ohaosim_world *world, const char *name, size_t *body)
{
    ENTER_LIBRARY();
    if (!world || !name || !body)
        return error_of_null(!world ? "world" : !name ? "name" : "place for the body");
    struct setup setup = model_setup(&world->scene->loaded->model);
    uint32_t index = 0;
    if (!model_find_body(&setup, name, &index))
        return error_new(OHAOSIM_BAD_ARGUMENT, "%s", setup.message);
    *body = index;
    return NULL;
}

ohaosim_error *ohaosim_read(ohaosim_world *world, ohaosim_array array, double *values, size_t count)
{
    ENTER_LIBRARY();
    ohaosim_error *error = values || count == 0 ? handle_check(world) : error_of_null("array");
    if (error)
        return error;
    const struct model *model = world->running->model;
    size_t wanted = (size_t)model->body_count * (array == OHAOSIM_ORIENTATION ? 4 : 3);
    if ((unsigned)array > OHAOSIM_ANGULAR_VELOCITY)
        return error_new(OHAOSIM_BAD_ARGUMENT, "there is no array %d", (int)array);
    if (count != wanted)
        return error_new(OHAOSIM_BAD_ARGUMENT, "the array has %zu numbers, not %zu", wanted, count);

    struct kinematics spare;
    arena_reset(&world->replies);
    const struct kinematics *bodies =
        kinematics_read_back(model, &world->running->state->bodies, &spare, &world->replies);
    const void *arrays[] = {bodies->position, bodies->orientation, bodies->velocity,
                            bodies->angular_velocity};
    if (count > 0)
        memcpy(values, arrays[array], count * sizeof *values);
    for (uint32_t body = 0; array == OHAOSIM_POSITION && (size_t)3 * body < count; body++) {
        dvec3 origin = kinematics_origin(bodies, model, body);
        memcpy(values + (size_t)3 * body, origin.at, sizeof origin.at);
    }
    return world->replies.failed ? error_of_memory() : NULL;
}
