/* The bending of a sheet of a real material: Kirchhoff's plate, by finite differences.
 *
 * While a sheet barely stretches, its curvatures are the second derivatives of its position, as
 * vectors. The energy is then quadratic in the positions, and exact under any rotation (Bergou et
 * al., Symp. Geom. Process., 2006). */
#include "sim/dynamics/soft/substep.h"

/* N m^3: the flexural rigidity, times a cell's area. */
static double rigidity_of(const struct soft_body *soft)
{
    const struct continuum *material = &soft->continuum;
    return material->youngs_modulus * material->cell_volume * scalar_square(soft->thickness) /
           (12 * (1 - scalar_square(material->poisson_ratio)));
}

double plate_stiffness(const struct soft_body *soft)
{
    const double *pitch = soft->mesh->grid.pitch;
    return rigidity_of(soft) * scalar_square(4 / (pitch[0] * pitch[0]) + 4 / (pitch[1] * pitch[1]));
}

struct plate {
    const struct soft_grid *grid;
    const union padded_vec *position; /* these three are by the body's particles */
    union padded_vec *force;
    const bool *has_cell;
    double rigidity, poisson;
};

static void push(const struct plate *plate, uint32_t particle, dvec3 moment, double lever)
{
    plate->force[particle].at = vec_add_scaled(plate->force[particle].at, moment, lever);
}

static dvec3 between(const struct plate *plate, uint32_t from, uint32_t to)
{
    return vec_sub(plate->position[to].at, plate->position[from].at);
}

static double twist_energy(const struct plate *plate, uint32_t at)
{
    uint32_t u = plate->grid->strides[0], v = plate->grid->strides[1];
    double per_area = 1 / (plate->grid->pitch[0] * plate->grid->pitch[1]);
    dvec3 twist = vec_scale(vec_sub(between(plate, at + v, at + u + v), between(plate, at, at + u)),
                            per_area);
    dvec3 moment = vec_scale(twist, 2 * (1 - plate->poisson) * plate->rigidity);
    push(plate, at, moment, -per_area);
    push(plate, at + u, moment, per_area);
    push(plate, at + v, moment, per_area);
    push(plate, at + u + v, moment, -per_area);
    return vec_dot(moment, twist) / 2;
}

/* A particle stands for a quarter of each cell around it. Across a free edge, which may be a torn
 * one, the curvature is that which leaves no moment. A row's last particle begins no cell, so a
 * step back from the next row's first finds none. */
static double bend_energy(const struct plate *plate, uint32_t at)
{
    const uint32_t *strides = plate->grid->strides;
    bool cells[4];
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t back = (i & 1) * strides[0] + (i >> 1) * strides[1];
        cells[i] = at >= back && plate->has_cell[at - back];
    }
    bool spans[] = {(cells[0] || cells[2]) && (cells[1] || cells[3]),
                    (cells[0] || cells[1]) && (cells[2] || cells[3])};
    double rigidity = plate->rigidity * (cells[0] + cells[1] + cells[2] + cells[3]) / 4, energy = 0;
    dvec3 curvatures[2] = {0};
    for (int axis = 0; axis < 2; axis++)
        if (spans[axis])
            curvatures[axis] = vec_scale(vec_add(between(plate, at, at + strides[axis]),
                                                 between(plate, at, at - strides[axis])),
                                         1 / scalar_square(plate->grid->pitch[axis]));
    for (int axis = 0; axis < 2; axis++) {
        if (!spans[axis])
            continue;
        dvec3 other =
            spans[!axis] ? curvatures[!axis] : vec_scale(curvatures[axis], -plate->poisson);
        dvec3 moment = vec_scale(vec_add_scaled(curvatures[axis], other, plate->poisson), rigidity);
        double lever = 1 / scalar_square(plate->grid->pitch[axis]);
        push(plate, at - strides[axis], moment, -lever);
        push(plate, at, moment, 2 * lever);
        push(plate, at + strides[axis], moment, -lever);
        energy += vec_dot(moment, curvatures[axis]) / 2;
    }
    return energy;
}

double plate_add_forces(const struct soft_solver *solver, const struct element_block *block)
{
    const struct soft_instance *instance = &solver->instances[block->soft];
    const struct soft_body *soft = instance->soft;
    struct plate plate = {&soft->mesh->grid,
                          solver->particles.position + instance->first,
                          solver->particles.forces[ELASTIC_FORCE] + instance->first,
                          solver->layout.has_cell + instance->first,
                          rigidity_of(soft) * instance->softening,
                          soft->continuum.poisson_ratio};
    double energy = 0;
    for (uint32_t at = block->first; at < block->end; at++) {
        energy += bend_energy(&plate, at);
        energy += plate.has_cell[at] ? twist_energy(&plate, at) : 0;
    }
    return energy;
}
