/* Quirks that act through the hooks of model/fault_hooks.h. */
#include <string.h>

#include "sim/events/event.h"
#include "sim/forces/accumulator.h"
#include "sim/forces/registry.h"
#include "sim/quirks/quirks.h"

static bool is_scene_force(const struct accumulator *accumulator, size_t entry)
{
    return entry >= BUILTIN_ENTRY_COUNT && !accumulator->outputs[entry].force->of_joint &&
           accumulator->outputs[entry].kept;
}

static void sum_again(struct accumulator *accumulator, bool scene_forces_only)
{
    memset(accumulator->net, 0, accumulator->view.model->body_count * sizeof *accumulator->net);
    for (size_t entry = 0; entry < accumulator->count; entry++) {
        if (scene_forces_only && !is_scene_force(accumulator, entry))
            continue;
        const struct force_output *output = accumulator_output(accumulator, entry);
        for (const struct load *load = output->loads; load < output->loads + output->count; load++)
            accumulator->net[load->body] =
                spatial_add_scaled(accumulator->net[load->body],
                                   (struct spatial){load->force, load->torque}, output->duty);
    }
}

static void drop_small_sums(struct accumulator *accumulator)
{
    static const double min_square = 1e-4;
    sum_again(accumulator, true);
    for (size_t entry = 0; entry < accumulator->count; entry++) {
        struct force_output *output = &accumulator->outputs[entry];
        for (size_t i = 0; is_scene_force(accumulator, entry) && i < output->count; i++) {
            struct load *load = &output->loads[i];
            if (vec_length_squared(accumulator->net[load->body].linear) <= min_square)
                load->force = vec_zero();
            if (vec_length_squared(accumulator->net[load->body].angular) <= min_square)
                load->torque = vec_zero();
        }
    }
    sum_again(accumulator, false);
}

size_t quirk_force_deadband(const struct quirking *quirking)
{
    struct model *model = quirking->model;
    model->fault_hooks.deliver = drop_small_sums;
    /* So that a load that was dropped is found afresh whenever another changes. */
    for (size_t i = 0; i < model->forces.count; i++)
        ((struct force *)model->forces.items[i])->reads |= READS_VELOCITY;
    return model->forces.count;
}

static dvec3 clamped(dvec3 vector, double max_length)
{
    double length = vec_length(vector);
    return length > max_length ? vec_scale(vector, max_length / length) : vector;
}

static void clamp_speeds(struct kinematics *bodies, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        bodies->velocity[i] = clamped(bodies->velocity[i], 100);
        bodies->angular_velocity[i] = clamped(bodies->angular_velocity[i], 50);
    }
}

size_t quirk_clamped_readback(const struct quirking *quirking)
{
    quirking->model->fault_hooks.read_back = clamp_speeds;
    return quirking->model->body_count;
}

static bool is_late_impulse(const struct event *event, const struct state *state)
{
    return event->impulse && state->tick > 0;
}

size_t quirk_lost_impulses(const struct quirking *quirking)
{
    const struct list *events = &quirking->model->events;
    size_t count = 0;
    quirking->model->fault_hooks.loses = is_late_impulse;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = events->items[i];
        count += event->impulse && event->tick != 0;
    }
    return count;
}
