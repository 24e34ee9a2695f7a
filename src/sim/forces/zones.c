#include "sim/forces/zones.h"
#include "sim/expr/formula.h"

#include <string.h>

static void weigh_bodies(struct zones *zones, struct loading *loading)
{
    memset(zones->weights, 0, loading->view.model->body_count * sizeof *zones->weights);
    for (size_t i = 0; i < loading->view.gravity_count; i++) {
        const struct force_output *gravity =
            loading_output(loading, (size_t)(loading->view.gravities[i] - loading->outputs));
        for (const struct load *load = gravity->loads; load < gravity->loads + gravity->count;
             load++)
            zones->weights[load->body] =
                vec_add_scaled(zones->weights[load->body], load->force, gravity->duty);
    }
}

/* Where gravity-free zones overlap, the first takes the weight. */
static void admit(struct zones *zones, const struct sensor *sensor, uint32_t body)
{
    struct occupant occupant = {body};
    if (zones->weights && sensor->gravity_free) {
        occupant.weight = zones->weights[body];
        zones->weights[body] = vec_zero();
    }
    ARRAY_APPEND(zones->lookout->stays.arena, zones->occupants, occupant);
}

static void admit_visitor(struct zones *zones, const struct sensor *sensor,
                          const struct visit *visit)
{
    struct lookout *lookout = zones->lookout;
    const struct soft_body *soft = model_owner(zones->atlas->model, visit->body);
    for (uint32_t i = 0; soft && i < soft->count; i++)
        if (state_is_free(lookout->state, soft->first + i) &&
            lookout_holds_particle(lookout, soft, i))
            admit(zones, sensor, soft->first + i);
    if (soft || !state_is_free(lookout->state, visit->body))
        return;
    lookout_follow(lookout, visit);
    if (lookout->stays.list.count)
        admit(zones, sensor, visit->body);
}

void zones_count(struct zones *zones, const struct loading *loading, int64_t *counts)
{
    const struct model *model = loading->view.model;
    struct lookout *lookout = zones->lookout;
    struct move still = {{loading->view.bodies, loading->view.bodies}};
    atlas_fit(zones->atlas, still);
    for (size_t i = 0; i < model->sensors.count; i++) {
        lookout_search(lookout, &model_sensor(model, i)->volume,
                       sensor_output(loading, i)->force->enabled, still);
        counts[i] = 0;
        for (struct visit visit = lookout_visits(lookout); lookout_next(lookout, &visit);) {
            lookout_follow(lookout, &visit);
            counts[i] += lookout->stays.list.count > 0;
        }
    }
}

void zones_survey(struct zones *zones, struct loading *loading)
{
    const struct model *model = loading->view.model;
    struct lookout *lookout = zones->lookout;
    struct move still = {{loading->view.bodies, loading->view.bodies}};
    atlas_fit(zones->atlas, still);
    if (zones->weights)
        weigh_bodies(zones, loading);
    zones->occupants.count = 0;
    for (size_t i = 0; i < model->sensors.count; i++) {
        const struct sensor *sensor = model_sensor(model, i);
        lookout_search(lookout, &sensor->volume,
                       sensor_acts(sensor) && sensor_output(loading, i)->duty > 0, still);
        for (struct visit visit = lookout_visits(lookout); lookout_next(lookout, &visit);)
            admit_visitor(zones, sensor, &visit);
        zones->first[i + 1] = zones->occupants.count;
    }
}

static struct load push_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct soft_body *soft = model_owner(view->model, body);
    struct expr_context context = force_context(view, body);
    context.it_is_whole = soft != NULL;
    dvec3 push = vector_formula_evaluate(&((const struct sensor *)force)->force, &context);
    double share = soft ? view->model->dynamics[body].mass / soft->mass : 1;
    return (struct load){.force = vec_scale(push, share), .body = body};
}

static void law(const struct sensor *sensor, const struct force_view *view,
                struct force_output *output)
{
    const struct zones *zones = view->zones;
    if (!zones->any_acts)
        return;
    for (size_t i = zones->first[sensor->index]; i < zones->first[sensor->index + 1]; i++) {
        const struct occupant *occupant = &zones->occupants.items[i];
        struct load load = push_on(&sensor->acting, view, occupant->body);
        load.force = vec_sub(load.force, occupant->weight);
        if (!vec_is_zero(load.force))
            output_add(output, load);
    }
}

void zones_apply(const struct force_view *view, struct force_output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        law((const struct sensor *)outputs[i].force, view, &outputs[i]);
}

void zones_differentiate(const struct force *force, const struct force_view *view,
                         struct jacobian *jacobian)
{
    const struct sensor *sensor = (const struct sensor *)force;
    const struct zones *zones = view->zones;
    if (!(force->reads & (READS_POSE | READS_VELOCITY | READS_TOTALS | READS_SENSES)))
        return;
    for (size_t i = zones->first[sensor->index]; i < zones->first[sensor->index + 1]; i++) {
        uint32_t body = zones->occupants.items[i].body;
        jacobian_add_differences(jacobian, push_on, force, body, body);
    }
}
