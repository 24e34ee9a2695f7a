/* A rope, a cloth or a lattice that is given as a material: the masses of its particles, and the
 * constants of its elements. */
#include "sim/model/model.h"

static const double default_poisson_ratio = 0.3;

static bool is_rod(const struct soft_body *soft)
{
    return soft->mesh->grid.dimensions == 1;
}

static const char *first_material_key(const struct soft_body *soft)
{
    return is_given(soft->youngs_modulus)     ? "youngs_modulus"
           : is_given(soft->body.own.density) ? "density"
                                              : NULL;
}

static bool check_section(const struct soft_body *soft, struct setup *setup, const char *key)
{
    bool is_sheet = soft->mesh->grid.dimensions == 2;
    if (is_given(soft->radius) && !(key && is_rod(soft)))
        return setup_fail(setup, "radius",
                          "\"radius\" is of a rope that has \"youngs_modulus\" or \"density\"; "
                          "what it touches is set by \"particle_radius\"");
    if (is_given(soft->thickness) && !(key && is_sheet))
        return setup_fail(setup, "thickness",
                          "\"thickness\" is of a sheet that has \"youngs_modulus\" or \"density\"");
    if (key && is_rod(soft) && !is_given(soft->radius))
        return setup_fail(setup, key, "a rope with \"%s\" needs a \"radius\"", key);
    return !key || !is_sheet || setup_is_flat(setup) || is_given(soft->thickness) ||
           setup_fail(setup, key, "a sheet with \"%s\" needs a \"thickness\"", key);
}

static bool check_keys(const struct soft_body *soft, struct setup *setup)
{
    const char *key = first_material_key(soft);
    bool elastic = is_given(soft->youngs_modulus);
    if (key && soft->mesh->grid.dimensions == 0)
        return setup_fail(
            setup, key, "\"%s\" needs a rope, a cloth or a lattice, of two particles or more", key);
    if (is_given(soft->body.own.density) && (is_given(soft->body.mass) || soft->masses.items))
        return setup_fail(setup, "density", "a soft body takes \"density\" or a mass, not both");
    if (elastic && (is_given(soft->stiffness) || soft->bending > 0))
        return setup_fail(setup, is_given(soft->stiffness) ? "stiffness" : "bending",
                          "\"youngs_modulus\" already sets how it stretches and bends");
    if (is_given(soft->poisson_ratio) && !elastic)
        return setup_fail(setup, "poisson_ratio", "\"poisson_ratio\" needs \"youngs_modulus\"");
    if (soft->poisson_ratio <= -1 || soft->poisson_ratio >= 0.5)
        return setup_fail(setup, "poisson_ratio",
                          "Poisson's ratio is between -1 and 0.5; for rubber, write 0.49");
    return check_section(soft, setup, key);
}

/* Each cell gives each of its corners an equal part of its mass. */
static bool lump_masses(struct soft_body *soft, struct arena *arena, double mass)
{
    const struct soft_grid *grid = &soft->mesh->grid;
    double *masses = ARENA_NEW(arena, double, soft->count);
    for (uint32_t i = 0; masses && i < soft->count; i++) {
        masses[i] = mass;
        for (int axis = 0; axis < grid->dimensions; axis++)
            masses[i] /= (grid->counts[axis] - 1) * (grid_is_at_face(grid, i, axis) ? 2.0 : 1.0);
    }
    soft->particle_masses = masses;
    return masses != NULL;
}

static void resolve_elasticity(struct soft_body *soft, double cell_volume)
{
    const struct soft_grid *grid = &soft->mesh->grid;
    double modulus = soft->youngs_modulus, pitch = grid->pitch[0];
    if (is_rod(soft)) {
        soft->spring_stiffness = modulus * cell_volume / (pitch * pitch);
        soft->hinge_stiffness = soft->spring_stiffness * scalar_square(soft->radius) / 4;
        return;
    }
    soft->spring_stiffness = 0;
    soft->continuum = (struct continuum){
        modulus, given_or(soft->poisson_ratio, default_poisson_ratio), cell_volume};
}

bool soft_resolve_material(struct soft_body *soft, struct setup *setup)
{
    const struct soft_grid *grid = &soft->mesh->grid;
    soft->particle_masses = soft->masses.items;
    soft->spring_stiffness = given_or(soft->stiffness, INFINITY);
    soft->hinge_stiffness = soft->bending;
    if (!check_keys(soft, setup))
        return false;
    if (!first_material_key(soft))
        return true;

    double cell_volume =
               is_rod(soft) ? PI * scalar_square(soft->radius) : given_or(soft->thickness, 1),
           cells = 1;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        cell_volume *= grid->pitch[axis];
        cells *= grid->counts[axis] - 1;
    }
    if (is_given(soft->youngs_modulus))
        resolve_elasticity(soft, cell_volume);
    return soft->masses.items ||
           lump_masses(soft, setup->arena,
                       given_or(soft->body.mass, soft->surface.density * cell_volume * cells));
}
