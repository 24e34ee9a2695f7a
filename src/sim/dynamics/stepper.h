/* A stepper: the state of a run, and all that carrying it through time needs.
 *
 * It knows forces, contacts and joints, and nothing of events, sensors, metrics or findings. What
 * those want to know of a tick is left in its lists. It owns its memory, and shares nothing but the
 * model. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPER_H
#define OHAOSIM_SIM_DYNAMICS_STEPPER_H

#include "sim/collision/contacts.h"
#include "sim/dynamics/constraints.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/steady_state.h"
#include "sim/expr/formula.h"
#include "sim/forces/accumulator.h"
#include "sim/model/touch.h"
#include "sim/solver/results.h"

struct dense_output;

/* An impact within the tick, at which a body's path has a corner. */
struct bounce {
    uint32_t body;
    uint32_t order;
    double time; /* as a fraction of the tick */
    dvec3 center;
};

/* A part of an impact within the tick: a pair that pushed on each other, or one body's `jump` if
 * the second is NO_INDEX. */
struct impact_entry {
    uint32_t body[2];
    uint32_t impact; /* which the parts of one share; it rises in the order of solving */
    uint32_t order;
    double time;             /* as a fraction of the tick */
    bool collides, rebounds; /* see struct impact_record */
    struct velocity_jump jump;
};

/* A callback that may sample the inside of each step that `adaptive` accepts. */
struct step_observer {
    void (*observe)(void *context, struct dense_output *dense); /* or NULL */
    void *context;
    void *results; /* that it changes, and that a rewind puts back */
    size_t size;
};

struct stepper {
    const struct model *model;
    struct machine machine;
    int max_threads; /* that it has working space for */
    struct arena arena;
    struct arena scratch; /* for one stage of a tick, which resets it first */

    struct state state;
    struct state before;  /* at the start of the last tick */
    struct state initial; /* at tick 0 */

    struct accumulator accumulator; /* between ticks, it holds the forces of the present state */
    struct contacts contacts;
    struct constraints constraints;
    struct sleep sleep;
    struct steady_state steady_state;
    struct stepping *stepping; /* NULL if constraints are not possible */
    struct soft_solver *soft;  /* NULL without soft bodies */
    struct step_observer observer;

    /* The results of the last tick. */
    struct touches touches;                      /* if the model watches contacts */
    struct kinematic_touches *kinematic_touches; /* NULL until there may be some */
    ARRAY_OF(struct bounce) bounces;             /* if it has sensors */
    ARRAY_OF(struct impact_entry) impact_log;    /* if it logs impacts */
    ARRAY_OF(uint32_t) broken_joints;
    uint32_t deepest;          /* the contact of greatest relative penetration, or NO_INDEX */
    int64_t steps;             /* that all bodies shared */
    bool unconverged;          /* the integrator gave up on its tolerance */
    bool fell_back;            /* verlet stood in for the scene's integrator */
    double depenetration_work; /* J, over the whole run: no shorter step would lessen it */

    /* Working space. The arrays are by body: see kick.h. */
    struct spatial *base, *kick, *mid_velocity;
    struct spatial
        *soft_change; /* from soft bodies, booked as one with the constraints'; or NULL */
    struct jacobian jacobian;
    struct ledger stage_ledger; /* the ledger that forces read at a stage inside a step */
    void *workspace;            /* the integrator's own */
    double *state_base;         /* by state: see states.h */
    double step_start;          /* of the present step, as a fraction of the tick */
};

static inline double stepper_time(const struct stepper *stepper)
{
    return settings_time_of(&stepper->model->settings, stepper->state.tick);
}

/* The coming tick. */
static inline struct interval stepper_interval(const struct stepper *stepper)
{
    const struct settings *settings = &stepper->model->settings;
    return (struct interval){stepper_time(stepper),
                             settings_time_of(settings, stepper->state.tick + 1), settings->dt};
}

/* For expressions about `state` or `before`. */
static inline struct expr_context stepper_context(const struct stepper *stepper,
                                                  const struct state *state)
{
    return (struct expr_context){stepper->model,
                                 state,
                                 &stepper->initial,
                                 &state->bodies,
                                 settings_time_of(&stepper->model->settings, state->tick),
                                 .it = NO_INDEX,
                                 .aggregates = stepper->accumulator.view.aggregates};
}

/* These take NO_INDEX for the world itself. */

/* Whether an impulse can move the body. */
static inline bool stepper_can_push(const struct stepper *stepper, uint32_t body)
{
    return state_can_push(&stepper->state, stepper->model, body);
}

/* By the world's clock. */
static inline struct spatial stepper_velocity(const struct stepper *stepper, uint32_t body)
{
    if (body == NO_INDEX)
        return (struct spatial){0};
    return spatial_scale(kinematics_velocity(&stepper->state.bodies, body),
                         stepper->model->dynamics[body].time_scale);
}

/* The same, but for a kinematic body its mean velocity over the present step. */
static inline struct spatial stepper_mid_velocity(const struct stepper *stepper, uint32_t body)
{
    if (body == NO_INDEX || stepper->state.type[body] != BODY_KINEMATIC)
        return stepper_velocity(stepper, body);
    return spatial_scale(stepper->mid_velocity[body], stepper->model->dynamics[body].time_scale);
}

/* From the second's centre of mass to the first's. */
static inline dvec3 stepper_center_offset(const struct stepper *stepper, uint32_t a, uint32_t b)
{
    const dvec3 *position = stepper->state.bodies.position;
    return b == NO_INDEX ? position[a] : vec_sub(position[a], position[b]);
}

/* Whether its island has advanced it, and the drift has yet to apply the result. */
static inline bool stepper_is_advanced(const struct stepper *stepper, uint32_t body)
{
    return stepper->constraints.results_pending && body < stepper->model->rigid_count &&
           stepper->constraints.results[body].outcome != NO_INDEX;
}

/* Call when something other than a step sets a body's velocity. */
static inline void stepper_note_velocity_reset(const struct stepper *stepper, uint32_t body)
{
    if (stepper->constraints.possible && body < stepper->model->rigid_count)
        stepper->constraints.bodies[body].velocity_reset = true;
}

/* Whether constraints or sleep affect its motion in the present step. */
static inline bool stepper_is_constrained(const struct stepper *stepper, uint32_t body)
{
    return stepper->constraints.active && (stepper->constraints.islands.island[body] != NO_INDEX ||
                                           stepper->state.status[body] == STATUS_ASLEEP);
}

static inline bool stepper_out_of_memory(const struct stepper *stepper)
{
    return stepper->arena.failed || stepper->scratch.failed || stepper->jacobian.failed;
}

#endif
