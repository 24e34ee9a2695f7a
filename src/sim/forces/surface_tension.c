/* The capillary force along a body's waterline, sigma L cos(contact angle). */
#include "sim/forces/liquid.h"
#include "sim/forces/soft_fluid.h"
#include "sim/model/torn_mesh.h"

static struct spatial pull_along(const struct surface_tension *surface,
                                 const struct fluid_pool *pool, struct moments waterline)
{
    dvec3 pull =
        vec_scale(pool->boundaries->normal, -surface->tension * scalar_cos(surface->contact_angle));
    return (struct spatial){vec_scale(pull, waterline.size), vec_cross(waterline.moment, pull)};
}

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct surface_tension *surface = (const struct surface_tension *)force;
    struct fluid_pool pool = sea_pool(&surface->sea);
    struct spatial pull = pull_along(surface, &pool, body_immersion(&pool, view, body).waterline);
    return (struct load){pull.linear, pull.angular, body, false};
}

/* The pull along a closed body's waterline is spread over the mass. */
static void pull_enclosure(const struct surface_tension *surface, const struct soft_body *soft,
                           const struct force_view *view, struct force_output *output)
{
    struct fluid_pool pool = sea_pool(&surface->sea);
    struct rigid_fit fit = soft_rigid_fit(soft, view->model, view->bodies);
    const struct region *region = surface->field.region;
    if (region && !region_contains(region, view, fit.center))
        return;
    struct spatial pull =
        pull_along(surface, &pool, soft_immersion(soft, &pool, view, fit.center).waterline);
    if (vec_is_zero(pull.linear))
        return;
    for (uint32_t i = 0; i < soft->count; i++)
        output_add(output, (struct load){.body = soft->first + i});
    spread_rigidly(view, output->loads + output->count - soft->count, soft->count, pull);
}

static void law(const struct surface_tension *surface, const struct force_view *view,
                struct force_output *output)
{
    for (struct field_iterator target = field_targets(&surface->field, view);
         target_next(&target);) {
        if (target_starts_soft_body(&target) && soft_is_closed(target.whole, &view->state->tears)) {
            pull_enclosure(surface, target.whole, view, output);
            target_skip_soft_body(&target);
            continue;
        }
        struct load load = load_on(&surface->field.force, view, target.body);
        if (!vec_is_zero(load.force))
            output_add(output, load);
    }
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    for (struct field_iterator target = field_targets((const struct field *)force, view);
         target_next(&target);)
        if (!force_enclosure(force, view->model, target.body))
            jacobian_add_differences(jacobian, load_on, force, target.body, target.body);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct surface_tension *surface = entry;
    if (surface->contact_angle > PI)
        return setup_fail(setup, "contact_angle",
                          "a contact angle is in radians, and at most pi; for degrees write %g*deg",
                          surface->contact_angle);
    surface->sea.radius = NAN;
    surface->sea.center = vec_all(NAN);
    return sea_prepare(&surface->sea, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct surface_tension, tension), .unit = "N/m", .range = RANGE_NOT_NEGATIVE,
     .fallback = 0.072, .help = "sigma"},
    FLAT_SEA_KEYS(struct surface_tension, "0"),
    {KEY(KEY_NUMBER, struct surface_tension, contact_angle), .maximum = PI, .unit = "rad",
     .range = RANGE_NOT_NEGATIVE, .help = "Above a right angle the surface holds a body up"},
    {0},
};

/* It is not marked stiff: its slope has no bound where a round body meets the surface, but the
 * force there is negligible. */
const struct force_type surface_tension_force = {
    .table.name = "surface_tension",
    .table.summary = "The pull of a flat liquid surface along a body's waterline.",
    .table.law = "sigma L cos(contact_angle) into the liquid, at the centroid of the waterline L",
    .table.example = "{type: surface_tension, contact_angle: 120*deg}",
    .table.size = sizeof(struct surface_tension),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .apply = apply,
    .differentiate = differentiate,
};
