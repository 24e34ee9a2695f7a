/* Bounds on a soft body's highest frequency and damping rate, by Gershgorin's theorem. A particle's
 * stiffness here is the sum of the sizes of its row of the stiffness matrix. */
#include "sim/dynamics/soft/substep.h"
#include "sim/geometry/narrow/pair.h"

/* Cells and volumes stiffen as they deform, so their bounds at rest are raised by this factor. */
static const double deformation_margin = 1.5;

double stable_frequency(struct mode_bound bound, double limit)
{
    return (2 * bound.damping + sqrt(4 * scalar_square(bound.damping) + bound.stiffness * limit)) /
           limit;
}

/* The sum is greatest along the axis of the longest pitch. */
double link_alignment(const struct soft_grid *grid)
{
    int longest = greatest_axis(vec(grid->pitch[0], grid->pitch[1], grid->pitch[2]));
    double sum = 0;
    for (int neighbour = 0; neighbour < 27; neighbour++) {
        int steps[] = {neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
        dvec3 line = vec_zero();
        bool exists = true;
        for (int axis = 0; axis < 3; axis++) {
            line.at[axis] = steps[axis] * grid->pitch[axis];
            exists &= steps[axis] == 0 || axis < grid->dimensions;
        }
        sum += exists ? scalar_square(vec_normalize(line).at[longest]) : 0;
    }
    return grid->dimensions > 0 ? sum : INFINITY;
}

/* The pressure couples all the particles. It also turns with the surface, which is a stiffness of
 * its own. */
static double volume_stiffness(const struct soft_solver *solver, const struct soft_body *soft)
{
    const struct volume_rule *rule = soft->preserve_volume;
    const struct soft_instance *instance = &solver->instances[soft->index];
    double strain = volume_find_gradients(solver, instance) / rule->target - 1, squares = 0;
    for (uint32_t i = instance->first; i < instance->first + soft->count; i++)
        squares += vec_length_squared(solver->gradients[i].at);
    double turning = 2 * fabs(strain) * (soft->elements[0].count == 3 ? soft->spacing : 1);
    return rule->stiffness * (squares / rule->target + turning);
}

void stability_add_whole_body(const struct soft_solver *solver, const struct soft_body *soft,
                              double *stiffnesses)
{
    const struct soft_grid *grid = &soft->mesh->grid;
    const double *masses = solver->particles.mass + solver->instances[soft->index].first;
    double of_volume = has_elastic_volume(soft) ? volume_stiffness(solver, soft) : 0;
    double of_cells = soft->continuum.youngs_modulus > 0 ? cells_stiffness(soft) : 0;
    of_cells += has_plate(soft) ? plate_stiffness(soft) : 0;
    for (uint32_t i = 0; i < soft->count; i++) {
        double cells = of_cells;
        for (int axis = 0; axis < grid->dimensions; axis++)
            cells /= grid_is_at_face(grid, i, axis) ? 2 : 1;
        stiffnesses[i] += deformation_margin * (of_volume + cells);
        if (has_elastic_shape(soft))
            stiffnesses[i] +=
                masses[i] * soft->shape_matching->stiffness * soft->count / soft->mass;
    }
}

struct mode_bound stability_bound(const struct soft_solver *solver, const struct soft_body *soft,
                                  const double *stiffnesses, const double *dampings)
{
    const double *masses = solver->particles.mass + solver->instances[soft->index].first;
    struct mode_bound bound = {0};
    for (uint32_t i = 0; i < soft->count; i++) {
        bound.stiffness = scalar_max(bound.stiffness, stiffnesses[i] / masses[i]);
        bound.damping = scalar_max(bound.damping, dampings ? dampings[i] / masses[i] : 0);
    }
    bound.damping += fabs(soft->body.linear_damping);
    if (has_elastic_shape(soft))
        bound.damping += fabs(soft->damping) * soft->count / soft->mass;
    return (struct mode_bound){bound.stiffness * scalar_square(soft->body.time_scale),
                               bound.damping * soft->body.time_scale};
}
