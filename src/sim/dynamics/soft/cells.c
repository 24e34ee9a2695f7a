/* Finite elements for a grid of a real material: bricks in a solid, and quadrilaterals in plane
 * stress in a sheet.
 *
 * The strain at a cell's centre has the stable Neo-Hookean energy of Smith, de Goes and Kim (ACM
 * Trans. Graph. 37, 2018). The strain's gradients across the cell have a linear energy, from which
 * the incompatible modes of Wilson et al. (1973) are condensed out. So one layer of cells is exact
 * in pure bending, and none locks as Poisson's ratio nears 1/2. */
#include "sim/dynamics/soft/substep.h"

/* The bits of an index name axes. For a corner they are those along which it is the farther. For a
 * mode they are those by which the position is differentiated: modes 1, 2 and 4 are the columns of
 * the deformation gradient. */
enum { MAX_CORNERS = 8 };

struct cell_law {
    double young, shear, poisson; /* Pa, Pa */
    double lame;                  /* Pa: the first parameter; in a sheet, that of plane stress */
    double variance[3];           /* m^2: of the position within a cell, along each axis */
    bool flat;                    /* in a 2D world, where an area has a sign */
};

static struct cell_law law_of(const struct soft_body *soft)
{
    const struct soft_grid *grid = &soft->mesh->grid;
    double young = soft->continuum.youngs_modulus, poisson = soft->continuum.poisson_ratio;
    struct cell_law law = {young, young / (2 + 2 * poisson), poisson,
                           young * poisson /
                               ((1 + poisson) * (1 - (grid->dimensions - 1) * poisson)),
                           .flat = grid->dimensions == 2 && soft->enclosing_count > 0};
    for (int axis = 0; axis < grid->dimensions; axis++)
        law.variance[axis] = scalar_square(grid->pitch[axis]) / 12;
    return law;
}

/* The bound of Flanagan and Belytschko (J. Appl. Mech. 51, 1984). */
double cells_stiffness(const struct soft_body *soft)
{
    struct cell_law law = law_of(soft);
    double sum = 0;
    for (int axis = 0; axis < soft->mesh->grid.dimensions; axis++)
        sum += 4 / scalar_square(soft->mesh->grid.pitch[axis]);
    return (scalar_max(law.lame, 0) + 2 * law.shear) * soft->continuum.cell_volume * sum;
}

/* A cell's modes, and the derivatives of its energy density by each. */
struct cell {
    dvec3 modes[MAX_CORNERS], stresses[MAX_CORNERS];
};

/* Adds the derivatives of `stress` times the dot product of two modes. */
static inline void add_stress(struct cell *cell, int a, int b, double stress)
{
    cell->stresses[a] = vec_add_scaled(cell->stresses[a], cell->modes[b], stress);
    cell->stresses[b] = vec_add_scaled(cell->stresses[b], cell->modes[a], stress);
}

static inline double product(const struct cell *cell, int a, int b)
{
    return vec_dot(cell->modes[a], cell->modes[b]);
}

/* A fibre along the axis `a`, whose strain varies as the mode `b` says, and whose sides are free.
 */
static inline double fibre_energy(struct cell *cell, int a, int b, double modulus)
{
    double strain = product(cell, a, b);
    add_stress(cell, a, b, modulus * strain);
    return modulus * strain * strain / 2;
}

static inline double quad_energy(const struct cell_law *law, struct cell *cell)
{
    dvec3 u = cell->modes[1], v = cell->modes[2], across = vec_cross(u, v);
    dvec3 normal = law->flat ? vec_axis(2) : vec_normalize(across);
    double growth = vec_dot(across, normal) - 1, bulk = law->lame + law->shear;
    dvec3 by_u = vec_cross(v, normal), by_v = vec_cross(normal, u);
    cell->stresses[1] =
        vec_add_scaled(vec_scale(vec_sub(u, by_u), law->shear), by_u, bulk * growth);
    cell->stresses[2] =
        vec_add_scaled(vec_scale(vec_sub(v, by_v), law->shear), by_v, bulk * growth);
    double energy =
        (law->shear * vec_length_squared(vec_sub(u, by_u)) + bulk * growth * growth) / 2;
    energy += fibre_energy(cell, 1, 3, law->young * law->variance[1]);
    return energy + fibre_energy(cell, 2, 3, law->young * law->variance[0]);
}

/* The layers of a brick across one axis are in plane stress. */
static inline double layer_energy(const struct cell_law *law, struct cell *cell, int axis)
{
    int across = 1 << axis, a = 1 << (axis + 1) % 3, b = 1 << (axis + 2) % 3;
    double strains[] = {product(cell, a, a | across), product(cell, b, b | across),
                        product(cell, a, b | across) + product(cell, b, a | across)};
    double modulus = law->variance[axis] * law->young / (1 - scalar_square(law->poisson));
    double stresses[] = {modulus * (strains[0] + law->poisson * strains[1]),
                         modulus * (strains[1] + law->poisson * strains[0]),
                         law->variance[axis] * law->shear * strains[2]};
    add_stress(cell, a, a | across, stresses[0]);
    add_stress(cell, b, b | across, stresses[1]);
    add_stress(cell, a, b | across, stresses[2]);
    add_stress(cell, b, a | across, stresses[2]);
    return (stresses[0] * strains[0] + stresses[1] * strains[1] + stresses[2] * strains[2]) / 2;
}

/* The energy is written in the invariants of 2 E = F^T F - 1, so that no digits cancel at the
 * strains of a metal. */
static inline double brick_energy(const struct cell_law *law, struct cell *cell)
{
    dvec3 u = cell->modes[1], v = cell->modes[2], w = cell->modes[4];
    dvec3 cofactors[] = {vec_cross(v, w), vec_cross(w, u), vec_cross(u, v)};
    double growth = vec_dot(u, cofactors[0]) - 1, bulk = law->lame + law->shear;
    dvec3 normal = vec(vec_dot(u, u) - 1, vec_dot(v, v) - 1, vec_dot(w, w) - 1);
    dvec3 shear = vec(vec_dot(v, w), vec_dot(w, u), vec_dot(u, v)), squares = vec_mul(shear, shear);
    double second = normal.x * normal.y + normal.y * normal.z + normal.z * normal.x -
                    (squares.x + squares.y + squares.z);
    double third =
        normal.x * normal.y * normal.z + 2 * shear.x * shear.y * shear.z - vec_dot(normal, squares);
    double energy = ((bulk + law->shear) * growth * growth - law->shear * (second + third)) / 2;
    for (int axis = 0; axis < 3; axis++)
        cell->stresses[1 << axis] = vec_add_scaled(vec_scale(cell->modes[1 << axis], law->shear),
                                                   cofactors[axis], bulk * growth - law->shear);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        energy += layer_energy(law, cell, axis);
        energy += fibre_energy(cell, 1 << axis, 7,
                               law->young * law->variance[(axis + 1) % 3] *
                                   law->variance[(axis + 2) % 3]);
    }
    return energy;
}

/* The Walsh-Hadamard transform, from corners to sums and differences; or with a sign of -1, its
 * transpose. */
static inline void butterfly(dvec3 *values, int corners, double sign)
{
#pragma GCC unroll 3
    for (int bit = 1; bit < corners; bit *= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < corners; i++) {
            if (i & bit)
                continue;
            dvec3 near = values[i], far = values[i | bit];
            values[i] = vec_add_scaled(near, far, sign);
            values[i | bit] = vec_add_scaled(far, near, -sign);
        }
    }
}

uint32_t cell_corners(const struct soft_grid *grid, uint32_t anchor, uint32_t *corners)
{
    uint32_t count = 1;
    corners[0] = anchor;
    for (int axis = 0; axis < grid->dimensions; axis++, count *= 2)
        for (uint32_t i = 0; i < count; i++)
            corners[count + i] = corners[i] + grid->strides[axis];
    return count;
}

static inline __attribute__((always_inline)) double
pull_cells(const struct soft_solver *solver, const struct element_block *block, int corners)
{
    const struct soft_instance *instance = &solver->instances[block->soft];
    const struct soft_grid *grid = &instance->soft->mesh->grid;
    const union padded_vec *position = solver->particles.position;
    union padded_vec *force = solver->particles.forces[ELASTIC_FORCE];
    struct cell_law law = law_of(instance->soft);
    uint32_t offsets[MAX_CORNERS] = {0};
    cell_corners(grid, 0, offsets);
    double scales[MAX_CORNERS] = {1.0 / corners}, energy = 0;
    for (int i = 1; i < corners; i++)
        scales[i] = scales[i & (i - 1)] * 2 / grid->pitch[__builtin_ctz((unsigned)i)];
    double volume = instance->soft->continuum.cell_volume * instance->softening;

    for (uint32_t at = instance->first + block->first; at < instance->first + block->end; at++) {
        if (!solver->layout.has_cell[at])
            continue;
        struct cell cell = {0};
        for (int i = 0; i < corners; i++)
            cell.modes[i] = vec_sub(position[at + offsets[i]].at, position[at].at);
        butterfly(cell.modes, corners, 1);
        for (int i = 0; i < corners; i++)
            cell.modes[i] = vec_scale(cell.modes[i], scales[i]);
        energy += corners == MAX_CORNERS ? brick_energy(&law, &cell) : quad_energy(&law, &cell);
        for (int i = 0; i < corners; i++)
            cell.stresses[i] = vec_scale(cell.stresses[i], scales[i] * volume);
        butterfly(cell.stresses, corners, -1);
        for (int i = 0; i < corners; i++)
            force[at + offsets[i]].at = vec_sub(force[at + offsets[i]].at, cell.stresses[i]);
    }
    return energy * volume;
}

double cells_add_forces(const struct soft_solver *solver, const struct element_block *block)
{
    return solver->instances[block->soft].soft->mesh->grid.dimensions == 3
               ? pull_cells(solver, block, MAX_CORNERS)
               : pull_cells(solver, block, 4);
}
