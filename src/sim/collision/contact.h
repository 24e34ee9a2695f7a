/* A contact: two colliders that are near each other, and what is known of where they touch.
 *
 * Everything is in the world's axes, and measured from the centre of mass of the first body. */
#ifndef OHAOSIM_SIM_COLLISION_CONTACT_H
#define OHAOSIM_SIM_COLLISION_CONTACT_H

#include <string.h>

#include "sim/geometry/narrow/narrow.h"
#include "sim/model/state.h"

struct contact_point {
    dvec3 arm;
    double gap;
    /* On the first body, as last solved: the next solve starts from these. */
    double normal_force; /* N */
    dvec3 friction;
    bool sliding;
    bool fresh; /* never solved, so `sliding` is not known */
};

/* A manifold, kept across ticks. */
struct contact_manifold {
    dvec3 normal; /* the way that the first body is pushed */
    int count;
    float leeway;  /* m: as in a manifold */
    dvec3 rolling; /* N m */
    /* Only the sub-stepped method keeps these. */
    float twist;    /* N m, about the normal, beside the points' friction */
    float slip;     /* m: how far it has slid since it last stuck */
    float approach; /* m/s: what it stopped in the last step */
    struct contact_point points[MAX_POINTS];
};

/* What a step changes of a contact, other than its patches and what follows from the poses. */
struct contact_history {
    dvec3 impulse;
    bool passing, initial_overlap;
};

struct contact {
    uint32_t collider[2], body[2];
    uint32_t first_manifold;
    uint8_t manifold_count;
    uint8_t touches; /* how many of its points */

    bool linked;          /* it ties its bodies into one island for this tick */
    bool advanced;        /* that island has carried it through the tick */
    bool live;            /* it may close in this step */
    bool substepped;      /* its island was, when it was last in one */
    bool impacted;        /* an impact in this step changed the path of one of its bodies */
    bool spent;           /* it may have no more impacts in this step */
    bool arrived;         /* its patches are those of the step's end already */
    bool arrests;         /* in this step it stops an approach, and not elastically */
    bool slips;           /* in this step */
    bool passing;         /* through a one-way body, from behind */
    bool sheltered;       /* it is idle, and one body is passing through some other one-way shape */
    bool initial_overlap; /* its overlap was put there, and is not the solver's */

    double size; /* m: what every tolerance is a share of */
    double friction, static_friction, rolling_friction, restitution;

    /* In metres. */
    double approach;    /* the most that a gap can close in this step */
    double clearance;   /* every point with a smaller gap is in the patches */
    double travel;      /* since the narrow phase last ran */
    double min_gap;     /* infinite with no patch */
    double penetration; /* the gap, at most 0, that the step starts from and may not deepen */

    dvec3 impulse;                 /* on the first body in this tick, impacts apart */
    struct contact_history before; /* its island advanced it, in case that is done again */
};

/* Two bodies that are inside each other. */
struct overlap {
    uint32_t body[2];
    double depth, size; /* m */
};

/* How a body moves in one step, or is expected to. */
struct displacement {
    dvec3 shift, turn;
    double angle; /* the size of the turn */
    double slack; /* m: how far its forces could take it off that course */
};

/* At this velocity, by the world's clock, and under this load. */
static inline struct displacement displacement_expected(const struct dynamics *dynamics,
                                                        struct spatial velocity,
                                                        struct spatial load, double h)
{
    struct displacement displacement = {vec_scale(velocity.linear, h),
                                        vec_scale(velocity.angular, h)};
    /* Twice what the load alone would do, since a neighbour may lean on it too. */
    double square = scalar_square(h * dynamics->time_scale);
    displacement.slack = vec_norm1(vec_mul(load.linear, dynamics->inverse_mass)) * square;
    displacement.angle = vec_length(displacement.turn) +
                         vec_norm1(load.angular) * vec_norm1(dynamics->inverse_moments) * square;
    return displacement;
}

/* The turn is twice the sine of half the angle, and the angle a bound from above. */
static inline struct displacement displacement_between(dvec3 from, dquat from_orientation, dvec3 to,
                                                       dquat to_orientation)
{
    dquat turn = quat_mul(to_orientation, quat_conjugate(from_orientation));
    struct displacement displacement = {vec_sub(to, from),
                                        vec_scale(quat_vector(turn), turn.w < 0 ? -2 : 2)};
    displacement.angle = vec_length(displacement.turn) * (2 - fabs(turn.w));
    return displacement;
}

/* The two bodies of a contact at some moment. */
struct relative_pose {
    dvec3 apart; /* from the second centre of mass to the first */
    dquat orientation[2];
    double extent; /* m: the size of the first's position, which sets the rounding of `apart` */
};

static inline struct relative_pose relative_pose_now(const struct contact *contact,
                                                     const struct kinematics *bodies)
{
    uint32_t a = contact->body[0], b = contact->body[1];
    return (struct relative_pose){vec_sub(bodies->position[a], bodies->position[b]),
                                  {bodies->orientation[a], bodies->orientation[b]},
                                  vec_norm1(bodies->position[a])};
}

/* The velocity of the first body at the end of an arm, relative to the second's there. */
static inline dvec3 relative_velocity(struct spatial a, struct spatial b, dvec3 arm, dvec3 apart)
{
    return vec_add(vec_sub(a.linear, b.linear),
                   vec_sub(vec_cross(a.angular, arm), vec_cross(b.angular, vec_add(arm, apart))));
}

/* Shares of a contact's size. */
#define TOUCHING 1e-8 /* a gap that counts as none */
#define UNMOVED 1e-6  /* travel after which the patches are still right to rounding */

static inline double contact_tolerance(const struct contact *contact,
                                       const struct relative_pose *pose)
{
    return TOUCHING * contact->size + 4 * DBL_EPSILON * pose->extent;
}

static inline int contact_most_manifolds(const struct contact *contact, const struct model *model)
{
    return model->colliders.items[contact->collider[1]].geometry->kind == GEOMETRY_SURFACE
               ? MAX_MANIFOLDS
               : 1;
}

/* For two colliders in either order. It has no patch, and no room for one. */
struct contact contact_between(const struct model *model, uint32_t collider, uint32_t other);

/* How far each of the two surfaces can advance, where they meet, for a radian of turning. */
static inline void contact_sweeps(const struct contact *contact, const struct model *model,
                                  dvec3 apart, double sweeps[2])
{
    const struct collider *a = &model->colliders.items[contact->collider[0]];
    sweeps[0] = a->sweep;
    sweeps[1] =
        scalar_min(model->colliders.items[contact->collider[1]].sweep, vec_norm1(apart) + a->reach);
}

/* A bound on how much these strides change any gap. */
static inline double contact_travel(const struct contact *contact, const struct model *model,
                                    dvec3 apart, const struct displacement *a,
                                    const struct displacement *b)
{
    double sweeps[2];
    contact_sweeps(contact, model, apart, sweeps);
    return vec_length(vec_sub(a->shift, b->shift)) + a->angle * sweeps[0] + b->angle * sweeps[1] +
           (a->slack + b->slack);
}

/* Runs the narrow phase in place of the `count` patches, and passes their forces on to the nearest
 * new points. Returns the new count. `passing` is read, and brought up to date. */
int contact_collide(const struct contact *contact, const struct model *model,
                    const struct relative_pose *pose, double margin, bool *passing,
                    struct contact_manifold *manifolds, int count);

/* Whether its shapes overlap, and one is passing through the other. */
bool contact_is_passing_through(const struct contact *contact, const struct model *model,
                                const struct relative_pose *pose);

static inline void manifold_copy(struct contact_manifold *to, const struct contact_manifold *from)
{
    memcpy(to, from,
           offsetof(struct contact_manifold, points) + (size_t)from->count * sizeof *from->points);
}

/* The patch whose normal is nearest, unless even that points another way. */
const struct contact_manifold *manifold_facing(const struct contact_manifold *manifolds, int count,
                                               dvec3 normal);
const struct contact_point *manifold_nearest_point(const struct contact_manifold *manifold,
                                                   dvec3 arm);
double manifolds_least_gap(const struct contact_manifold *manifolds, int count);
/* The sum of their pushes. */
/* Replaces their forces by those of a later moment, unless a blow was passing then. */
void manifolds_copy_steady_forces(struct contact_manifold *manifolds, int count,
                                  const struct contact_manifold *later, int later_count);
double manifolds_load(const struct contact_manifold *manifolds, int count);
/* Whether a load has come so near the outline of its points that others would bear it better.
 * A patch with no more leeway than `least` is left alone: its load was at the true edge. */
bool manifolds_need_new_points(const struct contact_manifold *manifolds, int count, double least);
/* Changes the gaps as these small motions do, to first order. */
void manifolds_move(struct contact_manifold *manifolds, int count, dvec3 apart, struct spatial a,
                    struct spatial b);

#endif
