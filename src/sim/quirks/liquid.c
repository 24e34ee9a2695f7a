/* Liquids that know nothing of a body's shape. */
#include "sim/forces/liquid.h"

#include "sim/forces/registry.h"
#include "sim/quirks/quirks.h"

static void lift_by_mass(const struct buoyancy *buoyancy, const struct force_view *view,
                         struct force_output *output)
{
    for (struct reach reach = field_reach(&buoyancy->field, view); reach_next(&reach);) {
        double radius = scalar_pow(reach.dynamics->mass, 1.0 / 3);
        double share = scalar_clamp(sea_depth(&buoyancy->sea, reach.position) / (2 * radius), 0, 1);
        double lift =
            buoyancy->density * (4 * PI / 3 * reach.dynamics->mass) * share * STANDARD_GRAVITY;
        if (share == 0)
            continue;
        output_add(output, (struct load){vec_scale(sea_up(&buoyancy->sea, reach.position), lift),
                                         .body = reach.body});
        if (buoyancy->drag != 0)
            output_add(output,
                       (struct load){vec_scale(view->bodies->velocity[reach.body],
                                               -buoyancy->drag * share * reach_share(&reach)),
                                     .body = reach.body});
    }
}

static void pull_to_surface(const struct surface_tension *film, const struct force_view *view,
                            struct force_output *output)
{
    for (struct reach reach = field_reach(&film->field, view); reach_next(&reach);) {
        double depth = sea_depth(&film->sea, reach.position);
        double pull =
            reach_share(&reach) * film->tension * (1 - fabs(depth)) * ((depth > 0) - (depth < 0));
        if (fabs(depth) < 1)
            output_add(output, (struct load){vec_scale(sea_up(&film->sea, reach.position), pull),
                                             .body = reach.body});
    }
}

FORCE_BATCH(apply_lift, lift_by_mass)
FORCE_BATCH(apply_pull, pull_to_surface)

static bool is_buoyancy(const struct force *force)
{
    return force->type == &buoyancy_force;
}

static bool is_tension(const struct force *force)
{
    return force->type == &surface_tension_force;
}

size_t quirk_mass_buoyancy(const struct quirking *quirking)
{
    return quirk_wrap_forces(quirking->model, is_buoyancy,
                             (struct force_type){.apply = apply_lift});
}

size_t quirk_tension_as_force(const struct quirking *quirking)
{
    return quirk_wrap_forces(quirking->model, is_tension, (struct force_type){.apply = apply_pull});
}
