#include "sim/forces/zones.h"
#include "sim/expr/formula.h"

#include <assert.h>
#include <string.h>

static void weigh_bodies(struct zones *zones, struct accumulator *accumulator)
{
    memset(zones->weights, 0, accumulator->view.model->body_count * sizeof *zones->weights);
    for (size_t i = 0; i < accumulator->view.gravity_count; i++) {
        const struct force_output *gravity = accumulator_output(
            accumulator, (size_t)(accumulator->view.gravities[i] - accumulator->outputs));
        for (const struct load *load = gravity->loads; load < gravity->loads + gravity->count;
             load++)
            zones->weights[load->body] =
                vec_add_scaled(zones->weights[load->body], load->force, gravity->duty);
    }
}

/* Where gravity-free zones overlap, the first takes the weight. */
static void add_occupant(struct zones *zones, const struct sensor *sensor, uint32_t body)
{
    struct occupant occupant = {body};
    if (zones->weights && sensor->gravity_free) {
        occupant.weight = zones->weights[body];
        zones->weights[body] = vec_zero();
    }
    ARRAY_APPEND(zones->query->intervals.arena, zones->occupants, occupant);
}

static void add_if_inside(struct zones *zones, const struct sensor *sensor,
                          const struct sensor_visit *visit)
{
    struct sensor_query *query = zones->query;
    const struct soft_body *soft = model_owner(zones->bvh->model, visit->body);
    for (uint32_t i = 0; soft && i < soft->count; i++)
        if (state_is_free(query->state, soft->first + i) &&
            sensor_query_contains_particle(query, soft, i))
            add_occupant(zones, sensor, soft->first + i);
    if (soft || !state_is_free(query->state, visit->body))
        return;
    sensor_query_find_intervals(query, visit);
    if (query->intervals.list.count)
        add_occupant(zones, sensor, visit->body);
}

void zones_count(struct zones *zones, const struct accumulator *accumulator, int64_t *counts)
{
    const struct model *model = accumulator->view.model;
    struct sensor_query *query = zones->query;
    struct body_move still = {{accumulator->view.bodies, accumulator->view.bodies}};
    query_bvh_fit(zones->bvh, still);
    for (size_t i = 0; i < model->sensors.count; i++) {
        sensor_query_search(query, &model_sensor(model, i)->volume,
                            sensor_output(accumulator, i)->force->enabled, still);
        counts[i] = 0;
        for (struct sensor_visit visit = sensor_query_visits(query);
             sensor_query_next(query, &visit);) {
            sensor_query_find_intervals(query, &visit);
            counts[i] += query->intervals.list.count > 0;
        }
    }
}

void zones_find_occupants(struct zones *zones, struct accumulator *accumulator)
{
    const struct model *model = accumulator->view.model;
    struct sensor_query *query = zones->query;
    struct body_move still = {{accumulator->view.bodies, accumulator->view.bodies}};
    query_bvh_fit(zones->bvh, still);
    if (zones->weights)
        weigh_bodies(zones, accumulator);
    zones->occupants.count = 0;
    for (size_t i = 0; i < model->sensors.count; i++) {
        const struct sensor *sensor = model_sensor(model, i);
        sensor_query_search(query, &sensor->volume,
                            sensor_acts(sensor) && sensor_output(accumulator, i)->duty > 0, still);
        for (struct sensor_visit visit = sensor_query_visits(query);
             sensor_query_next(query, &visit);)
            add_if_inside(zones, sensor, &visit);
        zones->first[i + 1] = zones->occupants.count;
    }
}

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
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
        struct load load = load_on(&sensor->acting, view, occupant->body);
        load.force = vec_sub(load.force, occupant->weight);
        if (!vec_is_zero(load.force))
            output_add(output, load);
    }
}

void zones_apply(const struct force_view *view, struct force_output *outputs, size_t count)
{
    assert(view->zones);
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
        jacobian_add_differences(jacobian, load_on, force, body, body);
    }
}
