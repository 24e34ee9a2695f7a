/* A regular polygon, and smaller ones within it. */
#include "sim/geometry/soft_mesh/mesh.h"

struct ring {
    struct soft_mesh mesh;
    double radius;
    int64_t segments, rings;
};

static void add_circle(struct ring *ring, uint32_t depth)
{
    double radius = ring->radius * (1 - depth / ((double)ring->rings + 1));
    for (uint32_t i = 0; i < ring->segments; i++) {
        double angle = 2 * PI * i / (double)ring->segments;
        mesh_add_point(&ring->mesh, vec(radius * scalar_cos(angle), radius * scalar_sin(angle), 0),
                       depth > 0);
    }
}

/* Around itself, and to the circle outside it: straight out and by both diagonals. */
static void connect_circle(struct ring *ring, uint32_t depth)
{
    uint32_t count = (uint32_t)ring->segments, first = depth * count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t here = first + i, next = first + (i + 1) % count;
        mesh_connect(&ring->mesh, here, next);
        if (depth > 0) {
            mesh_connect(&ring->mesh, here - count, here);
            mesh_connect(&ring->mesh, here - count, next);
            mesh_connect(&ring->mesh, next - count, here);
        }
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct ring *ring = entry;
    struct soft_mesh *mesh = &ring->mesh;
    if (!setup_is_flat(setup))
        return setup_fail(setup, "type",
                          "a ring needs \"dimensions: 2\" in world; in 3D use a sphere");
    if (ring->segments < 3)
        return setup_fail(setup, "segments", "a ring needs at least 3 segments");
    if (!mesh_begin(mesh, setup, NULL, (double)ring->segments * ((double)ring->rings + 1)))
        return false;
    for (uint32_t depth = 0; depth <= ring->rings; depth++) {
        add_circle(ring, depth);
        connect_circle(ring, depth);
    }
    mesh_add_spring_segments(mesh);
    mesh->enclosing_count = (uint32_t)ring->segments;
    return mesh_finish(mesh, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct ring, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "To the particles of its outline"},
    {KEY(KEY_INTEGER, struct ring, segments), .minimum = 3, .range = RANGE_POSITIVE, .fallback = 24,
     .help = "Particles in each ring, numbered anticlockwise from +X, the outline's first"},
    {KEY(KEY_INTEGER, struct ring, rings), .range = RANGE_NOT_NEGATIVE,
     .help = "Evenly spaced rings of internal particles; with 0 it is the outline alone"},
    {0},
};

const struct soft_mesh_type soft_ring = {
    .table = {.name = "ring",
              .summary = "In 2D, a centred circle of particles.",
              .example = "{type: ring, radius: 0.5, segments: 24, rings: 1}",
              .size = sizeof(struct ring),
              .keys = keys,
              .prepare = prepare},
};
