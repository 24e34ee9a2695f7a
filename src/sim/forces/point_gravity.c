/* Newtonian gravity toward a fixed point or a body. */
#include "sim/forces/field.h"
#include "sim/forces/inverse_square.h"
#include "sim/forces/pair.h"

struct point_gravity {
    struct field field;
    dvec3 center;
    uint32_t body;
    double gm;
    double min_distance, max_distance;
};

static bool is_off(const struct point_gravity *gravity, const struct force_view *view)
{
    return gravity->body != NO_INDEX && view->state->status[gravity->body] == STATUS_DISABLED;
}

static dvec3 source_of(const struct point_gravity *gravity, const struct force_view *view)
{
    return gravity->body == NO_INDEX ? gravity->center : view->bodies->position[gravity->body];
}

/* The line from a target to the source, and the attraction along it. */
static struct attraction attract(const struct point_gravity *gravity,
                                 const struct field_iterator *target, struct line_of_action *line)
{
    dvec3 apart = vec_sub(source_of(gravity, target->view), target->position);
    *line = (struct line_of_action){.body = {target->body, gravity->body},
                                    .direction = vec_normalize(apart),
                                    .length = vec_length(apart)};
    struct attraction unit =
        inverse_square(line->length, gravity->min_distance, gravity->max_distance);
    double strength = gravity->gm * target->dynamics->mass * target->dynamics->gravity_scale;
    return (struct attraction){strength * unit.pull, strength * unit.slope,
                               strength * unit.potential};
}

static void law(const struct point_gravity *gravity, const struct force_view *view,
                struct force_output *output)
{
    if (is_off(gravity, view))
        return;
    dvec3 reaction = vec_zero();
    for (struct field_iterator target = field_targets(&gravity->field, view);
         target_next(&target);) {
        if (target.body == gravity->body)
            continue;
        struct line_of_action line;
        struct attraction now = attract(gravity, &target, &line);
        dvec3 force = vec_scale(line.direction, now.pull);
        output_add(output, (struct load){force, vec_zero(), target.body, true});
        output->potential += now.potential;
        reaction = vec_sub(reaction, force);
    }
    if (gravity->body != NO_INDEX) {
        output_add(output, (struct load){reaction, vec_zero(), gravity->body, true});
        output->internal = state_is_free(view->state, gravity->body);
    }
}

FORCE_BATCH(apply, law)

static dvec3 gravity_at(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct point_gravity *gravity = (const struct point_gravity *)force;
    if (is_off(gravity, view) || body == gravity->body)
        return vec_zero();
    dvec3 apart = vec_sub(source_of(gravity, view), view->bodies->position[body]);
    struct attraction unit =
        inverse_square(vec_length(apart), gravity->min_distance, gravity->max_distance);
    return vec_scale(vec_normalize(apart), gravity->gm * unit.pull);
}

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct point_gravity *gravity = (const struct point_gravity *)force;
    if (is_off(gravity, view))
        return;
    for (struct field_iterator target = field_targets(&gravity->field, view);
         target_next(&target);) {
        if (target.body == gravity->body)
            continue;
        struct line_of_action line;
        struct attraction now = attract(gravity, &target, &line);
        line_differentiate(&line, now.pull, now.slope, 0, jacobian);
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct point_gravity *gravity = entry;
    if (gravity->body != NO_INDEX && is_given(gravity->center.x))
        return setup_fail(setup, "center", "give \"center\" or \"body\", not both");
    if (gravity->body == NO_INDEX && !is_given(gravity->center.x))
        gravity->center = vec_zero();
    gravity->field.force.max_loads++;
    return inverse_square_check(gravity->min_distance, gravity->max_distance, setup);
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct point_gravity, center), .unit = "m", .absent = "the origin",
     .help = "A fixed source"},
    {KEY(KEY_BODY, struct point_gravity, body), .absent = "none",
     .help = "A source at this body's centre of mass, which takes the reaction"},
    {KEY(KEY_NUMBER, struct point_gravity, gm), .unit = "m^3/s^2", .required = true,
     .help = "GM of the source"},
    INVERSE_SQUARE_KEYS(struct point_gravity),
    {0},
};

const struct force_type point_gravity_force = {
    .table.name = "point_gravity",
    .table.summary = "Gravity toward one point or body.",
    .table.law = "m GM / r^2 inward; potential -m GM / r",
    .table.example = "{type: point_gravity, center: [0, -6.371e6, 0], gm: 3.986e14}",
    .table.size = sizeof(struct point_gravity),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .kind = FORCE_ATTRACTION,
    .apply = apply,
    .gravity_at = gravity_at,
    .differentiate = differentiate,
};
