/* A body as the scene describes it, and the constants that its motion needs. */
#ifndef OHAOSIM_SIM_MODEL_BODY_H
#define OHAOSIM_SIM_MODEL_BODY_H

#include "sim/geometry/shapes/shape.h"
#include "sim/keys/formula.h"
#include "sim/keys/settings.h"
#include "sim/math/screw.h"
#include "sim/model/placement.h"

enum body_type { BODY_DYNAMIC, BODY_STATIC, BODY_KINEMATIC };
extern const char *const body_type_names[];

/* Bit `axis` of a body's locks holds a translation, bit LOCK_ROTATION + `axis` a rotation. */
enum { LOCK_ROTATION = 3, LOCKS_LINEAR = 07, LOCKS_ANGULAR = 070, LOCKS_FLAT = 034 };

struct motion {
    struct vector_formula position;
    struct orientation_formula orientation;
};

/* What a tick reads of a body, kept apart from the rest in one flat array. All that a particle
 * needs comes first, to share a cache line. */
struct dynamics {
    double mass;        /* kg; 0 for a body that is never dynamic */
    dvec3 inverse_mass; /* along each world axis; 0 where locked */
    double gravity_scale, time_scale;
    uint8_t locks;
    uint8_t held; /* the locks, and what a 2D world lacks, along which nothing ever pushes */
    bool rotates;
    bool isotropic; /* three equal moments */
    bool own_gravity;
    double max_speed;                              /* infinite when there is none */
    dvec3 center;                                  /* of mass, in the body's frame */
    dvec3 moments, inverse_moments;                /* principal; 0 for a body with no rotation */
    dvec3 root_inverse_mass, root_inverse_moments; /* each times the time scale, under the root */
    dquat principal;                               /* the principal axes, in the body's frame */
    double gyration; /* m: the root of the mean of the moments, over the mass */
};

struct body {
    const char *name;
    struct names tags;
    int type;
    struct shape *shape;
    struct list shapes;
    const char *material;
    struct material own; /* what its own keys say */
    double mass;
    dmat3 inertia;
    dvec3 center_of_mass;
    dvec3 position, velocity, angular_velocity;
    dquat orientation;
    struct motion *motion;
    double linear_damping, angular_damping;
    double gravity_scale;
    dvec3 gravity;
    uint64_t lock;
    struct names layers, collides_with;
    dvec3 one_way;
    bool enabled, can_sleep;
    double max_speed, time_scale;

    /* Derived from the keys above. */
    struct mass_properties solid; /* zero for a body that is never dynamic */
    dquat start_orientation;
    dvec3 start_center; /* of mass, in the world */
    uint64_t layer_bits, accepted_bits;
    const struct placement *placement; /* from initial_state, or NULL */
};

extern const struct key_table body_table;

/* The `review` of a body, and of a soft body, which begins with one. */
bool body_review(const void *entry, struct setup *setup);

struct dynamics body_dynamics(const struct body *body, const struct settings *settings);
/* Gives it its mass: it is dynamic, or an event makes it so. On false, setup_fail has said why. */
bool body_make_movable(struct body *body, struct setup *setup);

/* Its state at tick 0, or for one that is disabled, when it is first enabled. */
struct body_start {
    dvec3 center;
    dquat orientation;
    struct spatial velocity;
};

struct body_start body_start(const struct body *body);

/* How fast a motion is, with a turn counted at the radius of gyration. */
static inline double body_speed(const struct dynamics *body, struct spatial motion)
{
    return vec_norm1(motion.linear) + vec_norm1(motion.angular) * body->gyration;
}

static inline dvec3 capped_velocity(const struct dynamics *body, dvec3 velocity)
{
    bool over = vec_length_squared(velocity) > scalar_square(body->max_speed);
    return over ? vec_scale(velocity, body->max_speed / vec_length(velocity)) : velocity;
}

/* The world position, at tick 0, of a point given in the body's frame. */
dvec3 body_start_point(const struct body *body, dvec3 point);

/* The area of the body's shadow along a unit direction in its own frame. The shapes of a compound
 * do not shade one another. */
double body_projected_area(const struct body *body, dvec3 direction);

#endif
