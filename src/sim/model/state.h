/* The state: what a tick changes, in flat arrays. They belong to the arena that state_allocate
 * is given. */
#ifndef OHAOSIM_SIM_MODEL_STATE_H
#define OHAOSIM_SIM_MODEL_STATE_H

#include "sim/model/ledger.h"
#include "sim/model/tears.h"
#include "sim/model/touch.h"

/* Poses and velocities of all bodies, and the scene's `states`. The arrays are views of one run of
 * doubles, so that a Runge-Kutta method can treat them as a single vector. */
struct kinematics {
    double *values;
    size_t value_count;
    dvec3 *position; /* of the centre of mass */
    dquat *orientation;
    dvec3 *velocity;
    dvec3 *angular_velocity; /* in the world's frame */
    double *states;
    size_t state_count;
};

/* As /bodies/state records it. A body waits only inside a tick, while another group is stepped. */
enum body_status { STATUS_AWAKE, STATUS_ASLEEP, STATUS_DISABLED, STATUS_WAITING };

/* A particle is disabled while either it or its soft body is, so that switching the body off and on
 * leaves each particle as it was. */
enum particle_flag {
    PARTICLE_PINNED = 1,
    PARTICLE_DISABLED = 2,
    PARTICLE_BODY_DISABLED = 4,
};

/* Sums over the dynamic bodies, measured at the end of each tick. */
struct totals {
    double kinetic, potential; /* J */
    double residual;           /* J: the change in energy that the ledger does not explain */
    dvec3 momentum, angular_momentum;

    /* Sums of magnitudes: the scales against which errors in the sums above are judged. */
    double gross_momentum, gross_angular_momentum;
    double gross_moment; /* of |x| |p|, which bounds the rounding of angular momentum */
    double extent;       /* m: the size of the farthest position */

    int64_t contact_count;
    double max_depth, max_joint_gap; /* m */
};

struct joint_state {
    double value, rate;  /* of its angle, unwrapped; its position; or its length */
    struct spatial load; /* on a, about its point: the mean over the last tick */
    double effort;       /* of its actuator and its motor, or of a gear: the same mean */
    double gap;          /* m */
    bool broken;
};

/* A ray that hits nothing has its own length and end here, and no normal. */
struct ray_hit {
    uint32_t body;      /* NO_INDEX for none; a soft body's first particle */
    uint32_t primitive; /* see query/query_bvh.h; the lowest wins a tie */
    bool enabled;
    double distance;
    dvec3 point, normal;
};

/* All the touches between two bodies. */
struct pair_force {
    uint32_t body, other;
    dvec3 force; /* N, on `body`: the mean over the last tick */
};

struct state {
    int64_t tick;
    struct kinematics bodies;
    double *state_rates;         /* at the start of the tick; only `before` has them */
    uint8_t *type;               /* enum body_type */
    uint8_t *status;             /* enum body_status */
    uint8_t *particle_flags;     /* by particle, from model->rigid_count on */
    double *angles;              /* see angles.h */
    double angles_lead;          /* s: how far into the tick `angles` have advanced */
    const struct joint **joints; /* the model's, or copies that events have changed */
    struct joint_state *joint_states;
    int64_t *sensor_counts;
    struct ray_hit *ray_hits;
    struct ledger ledger;
    struct totals totals;
    double elastic_energy; /* J: in the soft bodies */
    struct tears tears;
    /* If the model watches contacts: the body_pair_key of each pair that touched, ascending. */
    ARRAY_OF(uint64_t) touching;
    /* If the model sums them: each pair from both sides, ascending by `body` and `other`. */
    ARRAY_OF(struct pair_force) pair_forces;
    struct arena *arena;     /* that it grows in */
    double balance_at_start; /* J: what the residual is measured from */
    double adaptive_step;    /* s: the step that `adaptive` tries next */
    double *carry;           /* Kahan compensation of `adaptive`, by value of `bodies`; or NULL */
};

/* These take their memory from the arena, and leave a failure set in it. */
void kinematics_allocate(struct kinematics *kinematics, struct arena *arena,
                         const struct model *model);
void state_allocate(struct state *state, struct arena *arena, const struct model *model);

void kinematics_copy(struct kinematics *to, const struct kinematics *from);
/* The same in parallel, so that each body stays in the cache of the thread that steps it. */
void kinematics_copy_on(struct kinematics *to, const struct kinematics *from, int threads);
void state_copy(struct state *to, const struct state *from, const struct model *model, int threads);

/* Places the bodies as the scene does. */
void state_start(struct state *state, const struct model *model);

/* A digest of every body's pose, velocities, type and status, of the particles' flags, and of which
 * joints are broken. */
uint64_t state_hash(const struct state *state, const struct model *model);

/* Whether forces act on the body: it is dynamic, and neither disabled nor waiting. */
static inline bool state_is_free(const struct state *state, uint32_t body)
{
    return state->type[body] == BODY_DYNAMIC && state->status[body] < STATUS_DISABLED;
}

static inline bool state_is_pinned(const struct state *state, const struct model *model,
                                   uint32_t body)
{
    return body >= model->rigid_count &&
           (state->particle_flags[body - model->rigid_count] & PARTICLE_PINNED);
}

/* In 1/kg, of the particle that is this body: 0 while it is pinned or not free. */
static inline double state_particle_inverse_mass(const struct state *state,
                                                 const struct model *model, uint32_t body)
{
    return state_is_free(state, body) && !state_is_pinned(state, model, body)
               ? model->dynamics[body].inverse_mass.x
               : 0;
}

/* Whether a rigid body is enabled, or a particle's soft body, whatever the particle itself is. */
static inline bool state_whole_is_enabled(const struct state *state, const struct model *model,
                                          uint32_t body)
{
    return body < model->rigid_count
               ? state->status[body] != STATUS_DISABLED
               : !(state->particle_flags[body - model->rigid_count] & PARTICLE_BODY_DISABLED);
}

/* Whether an impulse can move the body, which may be NO_INDEX for the world. */
static inline bool state_can_push(const struct state *state, const struct model *model,
                                  uint32_t body)
{
    return body != NO_INDEX && state_is_free(state, body) && model->dynamics[body].time_scale > 0;
}

/* Whether either end of a contact or a joint waits, so that nothing about it may change. */
static inline bool state_pair_waits(const struct state *state, uint32_t a, uint32_t b)
{
    return state->status[a] == STATUS_WAITING ||
           (b != NO_INDEX && state->status[b] == STATUS_WAITING);
}

/* The origin of the body's frame, which is what scenes and results call its position. */
static inline dvec3 kinematics_origin(const struct kinematics *bodies, const struct model *model,
                                      uint32_t body)
{
    return vec_sub(bodies->position[body],
                   quat_rotate(bodies->orientation[body], model->dynamics[body].center));
}

/* Copied by component: gcc would pass whole vectors through the stack, which stalls store
 * forwarding. */
static inline struct spatial kinematics_velocity(const struct kinematics *bodies, uint32_t body)
{
    const dvec3 *v = &bodies->velocity[body], *w = &bodies->angular_velocity[body];
    return (struct spatial){vec(v->x, v->y, v->z), vec(w->x, w->y, w->z)};
}

static inline void kinematics_set_velocity(struct kinematics *bodies, uint32_t body,
                                           struct spatial velocity)
{
    bodies->velocity[body] = velocity.linear;
    bodies->angular_velocity[body] = velocity.angular;
}

/* A body's momenta, with its kinetic energy as the work. */
struct account kinematics_momenta(const struct kinematics *bodies, const struct model *model,
                                  uint32_t body);
bool state_has_touching(const struct state *state, uint32_t a, uint32_t b);
/* Fills `pair_forces`. It leaves a failure set in the state's arena. */
void state_sum_touches(struct state *state, const struct touch *touches, size_t count);
/* The place of the body's first entry in `pair_forces`, or of the next body's if it has none. */
size_t state_first_pair_force(const struct state *state, uint32_t body);

/* The bodies as a result records them: `bodies` itself, or under a read-back quirk an altered
 * copy in `spare`, allocated from the arena. */
const struct kinematics *kinematics_read_back(const struct model *model,
                                              const struct kinematics *bodies,
                                              struct kinematics *spare, struct arena *arena);

#endif
