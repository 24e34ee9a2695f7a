/* Archimedes' force, -rho V g at the centre of buoyancy, and a linear drag on what is submerged. */
#include "sim/forces/liquid.h"
#include "sim/forces/soft_fluid.h"
#include "sim/model/torn_mesh.h"

struct flotation {
    struct load lift, drag;
    bool wet;
};

static struct fluid_pool pool_of(const struct buoyancy *buoyancy, const struct force_view *view)
{
    struct fluid_pool pool = sea_pool(&buoyancy->sea);
    if (buoyancy->field.region)
        region_confine(buoyancy->field.region, view, &pool);
    return pool;
}

/* The region clips a body's volume, wherever its centre is. */
static struct field unconfined(const struct buoyancy *buoyancy)
{
    struct field field = buoyancy->field;
    field.region = NULL;
    return field;
}

/* A particle that is `enclosed` has no lift of its own: its whole body's surface has. */
static struct flotation flotation_of(const struct buoyancy *buoyancy, const struct fluid_pool *pool,
                                     const struct force_view *view, uint32_t body, bool enclosed)
{
    struct flotation now = {.lift.body = body, .drag.body = body};
    struct moments displaced = body_immersion(pool, view, body).volume;
    if (displaced.size > 0 && !enclosed) {
        dvec3 lift_per_volume = vec_scale(gravity_at_body(view, body), -buoyancy->density);
        now.lift.force = vec_scale(lift_per_volume, displaced.size);
        now.lift.torque = vec_cross(displaced.moment, lift_per_volume);
    }
    double share = buoyancy->drag != 0 ? body_share_submerged(pool, view, body, displaced.size) : 0;
    share *= force_share(&buoyancy->field.force, view->model, body);
    now.drag.force = vec_scale(view->bodies->velocity[body], -buoyancy->drag * share);
    now.wet = displaced.size > 0 || share > 0;
    return now;
}

double buoyancy_max_lift(const struct buoyancy *buoyancy, const struct force_view *view,
                         uint32_t body)
{
    return buoyancy->density * body_volume(view, body) * vec_length(gravity_at_body(view, body));
}

static void lift_enclosure(const struct buoyancy *buoyancy, const struct fluid_pool *pool,
                           const struct soft_body *soft, const struct force_view *view,
                           struct force_output *output)
{
    dvec3 weight = vec_zero();
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++)
        weight = vec_add_scaled(weight, gravity_at_body(view, i),
                                buoyancy->density * view->model->dynamics[i].mass / soft->mass);
    if (soft_lift(soft, pool, view, weight, output->loads + output->count))
        output->count += soft->count;
}

static void law(const struct buoyancy *buoyancy, const struct force_view *view,
                struct force_output *output)
{
    struct fluid_pool pool = pool_of(buoyancy, view);
    struct field field = unconfined(buoyancy);
    bool closed = false;
    for (struct field_iterator target = field_targets(&field, view); target_next(&target);) {
        if (target_starts_soft_body(&target)) {
            closed = soft_is_closed(target.whole, &view->state->tears);
            if (closed)
                lift_enclosure(buoyancy, &pool, target.whole, view, output);
        }
        bool enclosed = target.whole && closed;
        if (enclosed && buoyancy->drag == 0)
            continue;
        struct flotation now = flotation_of(buoyancy, &pool, view, target.body, enclosed);
        if (!now.wet)
            continue;
        if (!enclosed)
            output_add(output, now.lift);
        if (buoyancy->drag != 0) {
            output_add(output, now.drag);
            output->passive_power += vec_dot(now.drag.force, view->bodies->velocity[target.body]);
        }
    }
}

FORCE_BATCH(apply, law)

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct buoyancy *buoyancy = (const struct buoyancy *)force;
    struct fluid_pool pool = pool_of(buoyancy, view);
    struct flotation now = flotation_of(buoyancy, &pool, view, body,
                                        force_enclosure(force, view->model, body) != NULL);
    return (struct load){vec_add(now.lift.force, now.drag.force), now.lift.torque, body, false};
}

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct buoyancy *buoyancy = (const struct buoyancy *)force;
    uint32_t tank = buoyancy->field.region ? buoyancy->field.region->body : NO_INDEX;
    struct field field = unconfined(buoyancy);
    for (struct field_iterator target = field_targets(&field, view); target_next(&target);) {
        jacobian_add_differences(jacobian, load_on, force, target.body, target.body);
        if (tank != NO_INDEX && tank != target.body && state_is_free(view->state, tank))
            jacobian_add_differences(jacobian, load_on, force, target.body, tank);
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct buoyancy *buoyancy = entry;
    buoyancy->field.force.max_loads *= 2;
    return sea_prepare(&buoyancy->sea, setup);
}

static void derive(void *entry)
{
    struct buoyancy *buoyancy = entry;
    buoyancy->field.force.reads = buoyancy->drag != 0 ? READS_VELOCITY : 0;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct buoyancy, density), .unit = "kg/m^3", .range = RANGE_NOT_NEGATIVE,
     .fallback = 1000, .help = "rho, of the liquid"},
    FLAT_SEA_KEYS(struct buoyancy, "0"),
    ROUND_SEA_KEYS(struct buoyancy),
    {KEY(KEY_NUMBER, struct buoyancy, drag), .unit = "N s/m",
     .help = "c, for a body that is wholly submerged"},
    {0},
};

const struct force_type buoyancy_force = {
    .table.name = "buoyancy",
    .table.summary = "The lift of a flat or round sea. A region clips the liquid to a tank.",
    .table.law =
        "-rho V g at the centroid of the submerged volume V; -c v times the share submerged",
    .table.example = "{type: buoyancy, density: 1025, level: 0, drag: 20}",
    .table.size = sizeof(struct buoyancy),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .table.derive = derive,
    .stiff = true,
    .gradual = true,
    .kind = FORCE_LIFT,
    .apply = apply,
    .differentiate = differentiate,
};
