/* A peer: another engine, run on one of our scenes.
 *
 * An engine's file defines the engine_ functions, and is linked with peer.c, which has `main`.
 * It sees the scene only as the plain arrays below, so it may be in C or C++. Units are SI, and
 * quaternions are w, x, y, z. */
#ifndef OHAOSIM_BENCH_PEER_H
#define OHAOSIM_BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct peer_pose {
    double position[3], orientation[4];
};

/* A body's frame is at its centre of mass, along its principal axes. */
struct peer_motion {
    struct peer_pose pose;
    double velocity[3], angular_velocity[3]; /* in the world's frame */
};

/* Capsules and cylinders lie along Y. A plane is the +Y face of a wide slab, which an engine may
 * take for a box. */
enum peer_shape_kind {
    PEER_SPHERE,
    PEER_CAPSULE,
    PEER_BOX,
    PEER_CYLINDER,
    PEER_PLANE,
    PEER_HULL,
    PEER_MESH
};

/* Its shape's pose is the identity. A hull has vertices alone, and a dynamic body has only hulls.
 * Triangles run anticlockwise as seen from the front, which is the only side that an engine need
 * collide with. */
struct peer_mesh {
    const double *vertices;  /* x, y and z of each */
    const uint32_t *corners; /* three indices of vertices for each triangle */
    size_t vertex_count, triangle_count;
};

struct peer_shape {
    enum peer_shape_kind kind;
    struct peer_pose pose; /* in its body's frame */
    bool aligned;          /* that pose is the identity */
    double radius;
    double half_length;     /* of a capsule's segment, or of a cylinder */
    double half_extents[3]; /* of a box, or of a slab */
    struct peer_mesh mesh;
};

struct peer_body {
    const char *name;
    struct peer_motion start;
    double mass, moments[3]; /* 0 unless it is dynamic */
    double friction;         /* a contact's is the geometric mean of its two bodies' */
    double restitution;      /* a contact's is the larger of its two bodies' */
    const struct peer_shape *shapes;
    size_t shape_count;
    bool collides;  /* with all that do; or else with none */
    bool kinematic; /* it keeps the velocities that it starts with */
};

/* A pin is a ball joint with no limits. */
enum peer_joint_kind { PEER_PIN, PEER_BALL, PEER_HINGE };

struct peer_joint {
    enum peer_joint_kind kind;
    const char *name;
    size_t a, b;
    double anchor[3], axis[3]; /* in the world, at the start; the axis is of unit length */
    bool to_world;             /* it has no b */
    bool collide;              /* its two bodies do */
    bool has_cone, has_limits;
    double cone; /* how far a's axis may swing from b's */
    /* Of a's turn relative to b since the start, right-handed about the axis: a hinge's angle or a
     * ball's twist. They include 0, and stop short of half a turn. */
    double least, most;
    /* By step, or NULL: the rate of that turn which a hinge's motor seeks. In a scene with `mjcf`,
     * the position that the joint's servo seeks. */
    const double *targets;
    double max_torque; /* of the motor */
};

struct peer_particle {
    double position[3], velocity[3];
    double mass; /* 0 if it is pinned */
};

/* It keeps two particles as far apart as they start. */
struct peer_link {
    size_t a, b;
};

/* It touches nothing. */
struct peer_soft_body {
    const struct peer_particle *particles;
    size_t particle_count;
    const struct peer_link *links;
    size_t link_count;
    int iterations; /* over its links, in each tick; 0 for the engine's default */
};

/* Nothing in it sleeps or is damped. It outlives the engines that are made of it. */
struct peer_scene {
    double gravity[3];
    double dt;    /* of a step */
    int substeps; /* steps to a tick */
    /* The file that the scene imports, or NULL. If there is one, the engine reads it, and takes
     * from here only dt, and the names, starting poses and targets. */
    const char *mjcf;
    const struct peer_body *bodies;
    size_t body_count;
    const struct peer_joint *joints;
    size_t joint_count;
    struct peer_soft_body soft; /* with no particles if there is none */
};

static inline bool peer_has_shape(const struct peer_scene *scene, enum peer_shape_kind kind)
{
    for (size_t i = 0; i < scene->body_count; i++)
        for (size_t j = 0; j < scene->bodies[i].shape_count; j++)
            if (scene->bodies[i].shapes[j].kind == kind)
                return true;
    return false;
}

static inline bool peer_has_only_pins(const struct peer_scene *scene)
{
    for (size_t i = 0; i < scene->joint_count; i++)
        if (scene->joints[i].kind != PEER_PIN)
            return false;
    return true;
}

static inline bool peer_has_kinematic_body(const struct peer_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++)
        if (scene->bodies[i].kinematic)
            return true;
    return false;
}

static inline bool peer_bounces(const struct peer_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++)
        if (scene->bodies[i].restitution > 0)
            return true;
    return false;
}

struct engine;

/* The name of something in the scene that the engine has no match for, or NULL. */
const char *engine_obstacle(const struct peer_scene *scene);
/* At the engine's default solver settings, but for `iterations`. NULL when memory ran out. */
struct engine *engine_create(const struct peer_scene *scene);
/* One step, on one thread. */
void engine_step(struct engine *engine);
/* The particles are counted after the bodies. */
struct peer_motion engine_motion(const struct engine *engine, size_t body);
void engine_free(struct engine *engine);

#ifdef __cplusplus
}
#endif

#endif
