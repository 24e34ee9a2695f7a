#include "sim/forces/spread.h"

#include <assert.h>
#include <string.h>

#include "sim/model/targets.h"

static bool holds_all(const struct body_set *set, const struct soft_body *soft)
{
    uint32_t place = body_set_find(set, soft->first);
    return place != NO_INDEX &&
           body_set_find(set, soft->first + soft->count - 1) == place + soft->count - 1;
}

/* A short rope's particles may each have been named alone. */
static bool is_named_by_particle(const struct soft_body *soft, struct names patterns)
{
    size_t length = strlen(soft->body.name), named = 0;
    for (size_t i = 0; patterns.count >= soft->count && i < patterns.count; i++)
        named += strncmp(patterns.items[i], soft->body.name, length) == 0 &&
                 patterns.items[i][length] == '[';
    return named >= soft->count;
}

bool spread_find_wholes(const bool **found, const struct body_set *set, struct model *model)
{
    bool *wholes = NULL;
    bool has_particles = set->count && set->bodies[set->count - 1] >= model->rigid_count;
    for (uint32_t i = 0; has_particles && i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        if (!holds_all(set, soft) || is_named_by_particle(soft, set->patterns))
            continue;
        if (!wholes)
            wholes = ARENA_NEW(&model->arena, bool, model->soft_bodies.count);
        if (!wholes)
            return false;
        wholes[i] = true;
    }
    *found = wholes;
    return true;
}

void spread_rigidly(const struct force_view *view, struct load *loads, size_t count,
                    struct spatial total)
{
    assert(count > 0);
    struct rigid_fit fit = {0};
    for (size_t i = 0; i < count; i++)
        rigid_fit_add(&fit, view->model, view->bodies, loads[i].body);
    struct spatial response = rigid_fit_response(&fit, total);
    for (struct load *load = loads; load < loads + count; load++)
        load->force = vec_add_scaled(
            load->force, rigid_fit_velocity_at(&fit, response, view->bodies->position[load->body]),
            view->model->dynamics[load->body].mass);
}

/* Returns how many loads, from the first, are on this soft body. */
static size_t distribute_run(const struct force_view *view, const struct soft_body *soft,
                             struct load *loads, size_t max_count)
{
    dvec3 torque = vec_zero();
    size_t count = 0;
    for (; count < max_count && loads[count].body - soft->first < soft->count; count++) {
        struct load *load = &loads[count];
        double share = view->model->dynamics[load->body].mass / soft->mass;
        load->force = vec_scale(load->force, share);
        torque = vec_add_scaled(torque, load->torque, share);
        load->torque = vec_zero();
    }
    if (!vec_is_zero(torque))
        spread_rigidly(view, loads, count, (struct spatial){.angular = torque});
    return count;
}

static void distribute(const struct force_view *view, struct force_output *output)
{
    for (size_t i = 0; i < output->count;) {
        const struct soft_body *soft =
            force_whole(output->force, view->model, output->loads[i].body);
        i += soft ? distribute_run(view, soft, output->loads + i, output->count - i) : 1;
    }
}

void force_apply(const struct force_view *view, struct force_output *outputs, size_t count)
{
    assert(count > 0);
    const struct force_type *type = outputs->force->type;
    type->apply(view, outputs, count);
    assert(outputs->count <= outputs->force->max_loads);
    for (size_t i = 0; type->spreads && i < count; i++)
        if (outputs[i].force->wholes)
            distribute(view, &outputs[i]);
}
