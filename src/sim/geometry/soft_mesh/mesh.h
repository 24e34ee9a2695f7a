/* The meshes that a soft body is made from. Each type generates its particles, springs and elements
 * as it is read, and leaves NaN in the fields that the body's keys are to fill in. The arrays
 * belong to the model's arena. */
#ifndef OHAOSIM_SIM_GEOMETRY_SOFT_MESH_MESH_H
#define OHAOSIM_SIM_GEOMETRY_SOFT_MESH_MESH_H

#include "sim/geometry/geometry.h"
#include "sim/keys/formula.h"
#include "sim/keys/settings.h"

/* Indices of particles count from the body's first, and an infinite stiffness is rigid. */

struct soft_particle {
    dvec3 rest;    /* in the body's frame */
    double radius; /* positive */
    bool internal; /* it does not collide */
    bool pinned, lazy;
    bool disabled; /* as with `pinned`, at the start: the state has what events make of it */
};

struct soft_spring {
    uint32_t ends[2];
    double rest, stiffness, damping; /* m, N/m, N s/m */
    struct range limits;             /* m; 0 and infinity if it has none */
    double break_strain;             /* infinite if it never tears */
};

/* The angle at the second particle, from 0 to pi. If the range passes pi, it is the anticlockwise
 * angle from the first particle to the third, from 0 to 2 pi. */
struct soft_angle {
    uint32_t particles[3];
    struct range range;
    double stiffness; /* N m/rad */
};

/* A collision element: a triangle, a segment or a lone particle. Corners beyond its count are
 * NO_INDEX. */
struct soft_element {
    uint32_t corners[3];
    uint32_t count;
};

/* Particles in even rows. Only the axes along which there are several are listed. */
struct soft_grid {
    int dimensions; /* 0 for a mesh that is no grid */
    uint32_t counts[3], strides[3];
    double pitch[3]; /* m, at rest */
};

static inline uint32_t grid_place(const struct soft_grid *grid, uint32_t particle, int axis)
{
    return particle / grid->strides[axis] % grid->counts[axis];
}

/* Whether the particle is the first or the last of its row along the axis. */
static inline bool grid_is_at_face(const struct soft_grid *grid, uint32_t particle, int axis)
{
    return grid_place(grid, particle, axis) % (grid->counts[axis] - 1) == 0;
}

/* Each type's own struct begins with this. */
struct soft_mesh {
    const struct soft_mesh_type *type;
    struct arena *arena; /* the model's. An addition for which memory ran out is noted there */

    ARRAY_OF(struct soft_particle) particles;
    ARRAY_OF(struct soft_spring) springs; /* their limits are ratios until the body scales them */
    ARRAY_OF(struct soft_angle) angles;
    ARRAY_OF(struct soft_element) elements;
    uint32_t enclosing_count; /* the first so many elements enclose a volume, or in 2D an area */
    struct soft_grid grid;
};

/* What a soft body's own keys tell its mesh. NaN stands for a key that is absent. */
struct soft_mesh_owner {
    double particle_radius, stiffness;
    dvec3 gravity;
    dquat orientation;
};

struct soft_mesh_type {
    struct key_table table;
    bool rests_straight;
    /* Adjusts it to the keys of its body. NULL if they do not bear on it. */
    bool (*fit)(struct soft_mesh *mesh, const struct soft_mesh_owner *owner, struct setup *setup);
};

extern const struct key_family soft_mesh_family;
extern const struct soft_mesh_type soft_rope, soft_cloth, soft_lattice, soft_ring, soft_sphere,
    soft_explicit, soft_file_mesh;

static inline bool setup_is_flat(const struct setup *setup)
{
    return settings_are_flat(setup->settings);
}

/* Comes before any addition, and refuses more particles than the scene has room for. */
bool mesh_begin(struct soft_mesh *mesh, struct setup *setup, const char *key, double particles);
/* Comes after the last addition. Each particle that is in no element, and is not internal, becomes
 * an element of its own. */
bool mesh_finish(struct soft_mesh *mesh, struct setup *setup);

void mesh_add_particle(struct soft_mesh *mesh, struct soft_particle particle);
void mesh_add_point(struct soft_mesh *mesh, dvec3 position, bool internal);
/* A spring whose rest length is the distance between its particles. */
struct soft_spring mesh_spring(const struct soft_mesh *mesh, uint32_t a, uint32_t b);
void mesh_add_spring(struct soft_mesh *mesh, struct soft_spring spring);
void mesh_connect(struct soft_mesh *mesh, uint32_t a, uint32_t b);
/* A spring along each edge of its triangles. */
void mesh_add_edge_springs(struct soft_mesh *mesh);
void mesh_add_segment(struct soft_mesh *mesh, uint32_t a, uint32_t b);
void mesh_add_triangle(struct soft_mesh *mesh, uint32_t a, uint32_t b, uint32_t c);
/* A segment for each spring between particles that are not internal. */
void mesh_add_spring_segments(struct soft_mesh *mesh);

/* Adds a closed loop of particles in either winding, if it is a simple one. */
bool mesh_add_outline(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      const uint32_t *loop, uint32_t count);
/* Adds triangles in any winding, and finds whether they enclose a volume. */
bool mesh_add_surface(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      struct tuples triangles);

/* The outline of each of its pieces, in the model's arena. It is refused if it has none, or a hole.
 */
bool mesh_outlines(const struct soft_mesh *mesh, struct setup *setup, const char *key,
                   struct outlines *outlines);

/* The value of a key `scale`, along each axis. */
bool mesh_read_scale(struct setup *setup, struct variable given, dvec3 *scale);

/* Refuses an index that is no particle's. */
bool mesh_check_indices(const struct soft_mesh *mesh, struct setup *setup, const char *key,
                        const uint32_t *indices, size_t count);

/* For each side of the triangles with which the elements begin, the next side on the same edge: see
 * edge_rings. NULL when memory ran out. */
const uint32_t *mesh_edge_rings(const struct soft_mesh *mesh, struct arena *scratch,
                                uint32_t *side_count);

/* As side_corner. */
static inline uint32_t mesh_corner(const struct soft_mesh *mesh, uint32_t side, uint32_t step)
{
    return mesh->elements.items[side / 3].corners[(side + step) % 3];
}

static inline dvec3 mesh_point(const struct soft_mesh *mesh, uint32_t particle)
{
    return mesh->particles.items[particle].rest;
}

static inline double mesh_distance(const struct soft_mesh *mesh, uint32_t a, uint32_t b)
{
    return vec_length(vec_sub(mesh_point(mesh, b), mesh_point(mesh, a)));
}

/* Refuses what cannot be ratios of a rest length. */
bool soft_check_limits(struct setup *setup, const char *key, struct range limits);

#endif
