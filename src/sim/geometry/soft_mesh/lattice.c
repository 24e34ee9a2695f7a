/* Particles on a grid, each joined to all its neighbours. A cloth is such a grid, one layer thick.
 */
#include "sim/geometry/soft_mesh/mesh.h"

struct lattice {
    struct soft_mesh mesh;
    struct numbers size, resolution;

    /* Along X, Y and Z. */
    dvec3 extent;
    uint32_t counts[3], strides[3];
    /* The axes along which there is more than one particle. */
    int axes[3], axis_count;
};

static uint32_t grid_index(const struct lattice *lattice, uint32_t particle, int axis)
{
    return particle / lattice->strides[axis] % lattice->counts[axis];
}

static void add_particles(struct lattice *lattice, uint32_t count, bool encloses)
{
    for (uint32_t i = 0; i < count; i++) {
        dvec3 point = vec_zero();
        bool internal = encloses;
        for (int k = 0; k < lattice->axis_count; k++) {
            int axis = lattice->axes[k];
            uint32_t index = grid_index(lattice, i, axis), last = lattice->counts[axis] - 1;
            point.at[axis] = lattice->extent.at[axis] * ((2.0 * index - last) / (2.0 * last));
            internal &= index > 0 && index < last;
        }
        mesh_add_point(&lattice->mesh, point, internal);
    }
}

/* Of the 27 cells about a particle, counted as particles are, the last 13 come after it. */
static void connect_later_neighbours(struct lattice *lattice, uint32_t particle)
{
    for (uint32_t cell = 14; cell < 27; cell++) {
        uint32_t steps[3] = {cell % 3, cell / 3 % 3, cell / 9}, other = 0;
        bool within = true;
        for (int axis = 0; axis < 3; axis++) {
            uint32_t index = grid_index(lattice, particle, axis) + steps[axis] - 1;
            within &= index < lattice->counts[axis];
            other += index * lattice->strides[axis];
        }
        if (within)
            mesh_connect(&lattice->mesh, particle, other);
    }
}

/* It faces along u x v. The diagonals alternate, so that it folds as readily either way. */
static void add_face(struct lattice *lattice, uint32_t origin, int u, int v)
{
    uint32_t along = lattice->strides[u], up = lattice->strides[v];
    for (uint32_t j = 0; j + 1 < lattice->counts[v]; j++) {
        for (uint32_t i = 0; i + 1 < lattice->counts[u]; i++) {
            uint32_t at = origin + i * along + j * up, k = (i + j) % 2;
            uint32_t corners[4] = {at, at + along, at + along + up, at + up};
            mesh_add_triangle(&lattice->mesh, corners[k], corners[k + 1], corners[k + 2]);
            mesh_add_triangle(&lattice->mesh, corners[k], corners[k + 2], corners[(k + 3) % 4]);
        }
    }
}

static void add_outline(struct lattice *lattice)
{
    uint32_t at = 0;
    for (int side = 0; side < 4; side++) {
        uint32_t stride = lattice->strides[side % 2];
        for (uint32_t i = 1; i < lattice->counts[side % 2]; i++) {
            uint32_t next = side < 2 ? at + stride : at - stride;
            mesh_add_segment(&lattice->mesh, at, next);
            at = next;
        }
    }
}

static void add_boundary(struct lattice *lattice, bool flat)
{
    const int *axes = lattice->axes;
    if (lattice->axis_count < 2)
        mesh_add_spring_segments(&lattice->mesh);
    else if (flat)
        add_outline(lattice);
    else if (lattice->axis_count == 2) /* toward the positive end of the third axis */
        add_face(lattice, 0, axes[axes[1] - axes[0] == 2], axes[axes[1] - axes[0] != 2]);
    for (int axis = 0; lattice->axis_count == 3 && axis < 3; axis++) {
        int u = (axis + 1) % 3, v = (axis + 2) % 3;
        add_face(lattice, 0, v, u);
        add_face(lattice, (lattice->counts[axis] - 1) * lattice->strides[axis], u, v);
    }
}

/* `order` has the axis of each number given. One number stands for them all. */
static bool read_axes(struct lattice *lattice, struct setup *setup, const int *order,
                      uint32_t count)
{
    struct numbers size = lattice->size, resolution = lattice->resolution;
    if (resolution.count != 1 && resolution.count != count)
        return setup_fail(setup, "resolution",
                          "\"resolution\" takes %u numbers here, or one for all", count);
    double counts[3] = {1, 1, 1};
    for (uint32_t i = 0; i < count; i++) {
        double along = counts[order[i]] = resolution.items[i % resolution.count];
        lattice->extent.at[order[i]] = size.items[i % size.count];
        if (along != round(along))
            return setup_fail(setup, "resolution",
                              "\"resolution\" counts particles, so it cannot be %.10g", along);
        if (along > 1 && size.items[i % size.count] == 0)
            return setup_fail(setup, "size", "a size of 0 has room for one particle, not %g",
                              along);
    }
    if (setup_is_flat(setup) && counts[2] > 1)
        return setup_fail(setup, "size", "in 2D a lattice has two sizes, [x, y]");
    if (!mesh_begin(&lattice->mesh, setup, "resolution", counts[0] * counts[1] * counts[2]))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        lattice->counts[axis] = (uint32_t)counts[axis];
        lattice->strides[axis] = axis ? lattice->strides[axis - 1] * lattice->counts[axis - 1] : 1;
        if (counts[axis] > 1)
            lattice->axes[lattice->axis_count++] = axis;
    }
    return true;
}

static struct soft_grid grid_of(const struct lattice *lattice)
{
    struct soft_grid grid = {lattice->axis_count};
    for (int k = 0; k < grid.dimensions; k++) {
        int axis = lattice->axes[k];
        grid.counts[k] = lattice->counts[axis];
        grid.strides[k] = lattice->strides[axis];
        grid.pitch[k] = lattice->extent.at[axis] / (grid.counts[k] - 1);
    }
    return grid;
}

static bool build(struct lattice *lattice, struct setup *setup)
{
    struct soft_mesh *mesh = &lattice->mesh;
    bool flat = setup_is_flat(setup), encloses = lattice->axis_count == (flat ? 2 : 3);
    uint32_t count = lattice->strides[2] * lattice->counts[2];
    mesh->grid = grid_of(lattice);
    add_particles(lattice, count, encloses);
    for (uint32_t i = 0; i < count; i++)
        connect_later_neighbours(lattice, i);
    add_boundary(lattice, flat);
    mesh->enclosing_count = encloses ? (uint32_t)mesh->elements.count : 0;
    return mesh_finish(mesh, setup);
}

static bool prepare_lattice(void *entry, struct setup *setup)
{
    struct lattice *lattice = entry;
    uint32_t count = lattice->size.count;
    if (count < 1 || count > 3)
        return setup_fail(setup, "size", "the size of a lattice is [x, y, z] or [x, y]");
    if (count == 1)
        count = settings_are_flat(setup->settings) ? 2 : 3;
    return read_axes(lattice, setup, (const int[]){0, 1, 2}, count) && build(lattice, setup);
}

static bool prepare_cloth(void *entry, struct setup *setup)
{
    struct lattice *cloth = entry;
    if (cloth->size.count < 1 || cloth->size.count > 2)
        return setup_fail(setup, "size", "the size of a cloth is two numbers");
    bool in_xz = !setup_is_flat(setup) && settings_up(setup->settings).y != 0;
    return read_axes(cloth, setup, (const int[]){0, in_xz ? 2 : 1}, 2) && build(cloth, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBERS, struct lattice, size), .unit = "m", .range = RANGE_NOT_NEGATIVE,
     .required = true, .help = "From the first particle to the last, along each axis"},
    {KEY(KEY_NUMBERS, struct lattice, resolution), .range = RANGE_POSITIVE, .required = true,
     .help = "Particles along each axis; they are numbered along X first"},
    {0},
};

const struct soft_mesh_type soft_cloth = {
    .table = {.name = "cloth",
              .summary = "A level, centred sheet, with springs along rows, columns and diagonals.",
              .example = "{type: cloth, size: [2, 1], resolution: [20, 10]}",
              .size = sizeof(struct lattice),
              .keys = keys,
              .prepare = prepare_cloth},
};

const struct soft_mesh_type soft_lattice = {
    .table = {.name = "lattice",
              .summary =
                  "A centred block, with each particle joined to its 26 neighbours; 8 in 2D.",
              .example = "{type: lattice, size: [1, 1, 1], resolution: [4, 4, 4]}",
              .size = sizeof(struct lattice),
              .keys = keys,
              .prepare = prepare_lattice},
};
