/* Buoyancy and surface tension that ignore a body's shape. */
#include "sim/forces/liquid.h"

#include "sim/forces/registry.h"
#include "sim/quirks/quirks.h"

static void lift_by_mass(const struct buoyancy *buoyancy, const struct force_view *view,
                         struct force_output *output)
{
    for (struct field_iterator target = field_targets(&buoyancy->field, view);
         target_next(&target);) {
        double radius = scalar_pow(target.dynamics->mass, 1.0 / 3);
        double share =
            scalar_clamp(sea_depth(&buoyancy->sea, target.position) / (2 * radius), 0, 1);
        double lift =
            buoyancy->density * (4 * PI / 3 * target.dynamics->mass) * share * STANDARD_GRAVITY;
        if (share == 0)
            continue;
        output_add(output, (struct load){vec_scale(sea_up(&buoyancy->sea, target.position), lift),
                                         .body = target.body});
        if (buoyancy->drag != 0)
            output_add(output,
                       (struct load){vec_scale(view->bodies->velocity[target.body],
                                               -buoyancy->drag * share * target_share(&target)),
                                     .body = target.body});
    }
}

static void pull_to_surface(const struct surface_tension *film, const struct force_view *view,
                            struct force_output *output)
{
    for (struct field_iterator target = field_targets(&film->field, view); target_next(&target);) {
        double depth = sea_depth(&film->sea, target.position);
        double pull =
            target_share(&target) * film->tension * (1 - fabs(depth)) * ((depth > 0) - (depth < 0));
        if (fabs(depth) < 1)
            output_add(output, (struct load){vec_scale(sea_up(&film->sea, target.position), pull),
                                             .body = target.body});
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
