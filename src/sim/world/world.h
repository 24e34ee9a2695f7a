/* A world: one run of a model. It owns all its memory, and shares nothing but the model. */
#ifndef OHAOSIM_SIM_WORLD_WORLD_H
#define OHAOSIM_SIM_WORLD_WORLD_H

#include "sim/collision/contacts.h"
#include "sim/diagnose/diagnose.h"
#include "sim/dynamics/constraints.h"
#include "sim/dynamics/sleep.h"
#include "sim/events/script.h"
#include "sim/forces/accumulator.h"
#include "sim/measure/readings.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/steady_state.h"

enum stop_reason { STOP_RUNNING, STOP_END, STOP_CONDITION, STOP_DIVERGED };
extern const char *const stop_reason_names[];

/* A point at which two bodies touched in a tick. The normal and the force are on the first. */
struct touch {
    uint32_t body[2];
    dvec3 point, normal;
    double depth;
    dvec3 force; /* N: the impulse over the tick's length */
};

struct world {
    const struct model *model;
    struct machine machine;
    int most_threads; /* that it has working space for */
    struct arena arena;
    struct arena scratch; /* for one stage of a tick, which resets it first */

    struct state state;
    struct state before;  /* at the start of the last tick */
    struct state initial; /* at tick 0 */
    struct diagnosis diagnosis;
    struct readings readings;
    enum stop_reason stop;

    /* Between ticks this holds the forces of the present state. */
    struct loading loading;

    struct contacts contacts;
    struct constraints constraints;
    struct sleep sleep;
    struct standstill standstill;
    struct stepping *stepping; /* NULL if constraints are not possible */
    struct soft_solver *soft;  /* NULL without soft bodies */
    struct script script;
    struct sensing *sensing;        /* NULL with no sensors or rays */
    ARRAY_OF(struct touch) touches; /* of the last tick, if the model watches contacts */
    uint32_t deepest;               /* the contact that has sunk most for its size, or NO_INDEX */

    /* Working space, by body: see integrate/kick.h. */
    struct screw *base, *kick, *pace;
    struct screw
        *beside; /* a change from soft bodies, booked as one with the constraints'; or NULL */
    struct jacobian jacobian;
    struct ledger foreseen; /* what a force reads of the ledger, at a moment inside a step */
    void *workspace;        /* the integrator's own */
    int64_t steps;          /* that the whole world shared in the last tick */
    bool unconverged;       /* the integrator gave up on its tolerance in the last tick */
};

/* What this computer offers. */
struct machine machine_detect(int threads);

/* A world at tick 0, or NULL when memory ran out. The model must outlive it. */
struct world *world_create(const struct model *model, struct machine machine);
void world_free(struct world *world);

/* From 1 to the number that it was created with. No result depends on it. */
void world_use_threads(struct world *world, int threads);
/* One tick, while `stop` is STOP_RUNNING. After the last, the findings and readings are final.
 * False when memory ran out. */
bool world_step(struct world *world);

/* Finds what can be known without running, and spends the world. False when memory ran out. */
bool world_foresee(struct world *world);

/* The bodies as a result records them: these themselves, or a spare from the arena. */
const struct kinematics *world_read_back(const struct world *world, const struct kinematics *bodies,
                                         struct kinematics *spare, struct arena *arena);

/* Whether that is the spare, which could differ from the bodies in any tick. */
static inline bool world_records_a_copy(const struct world *world)
{
    return world->model->tampering.read_back != NULL;
}

static inline double world_time(const struct world *world)
{
    return settings_time_of(&world->model->settings, world->state.tick);
}

/* For expressions about `state` or `before`. */
static inline struct expr_context world_context(const struct world *world,
                                                const struct state *state)
{
    return (struct expr_context){world->model,
                                 state,
                                 &world->initial,
                                 &state->bodies,
                                 settings_time_of(&world->model->settings, state->tick),
                                 .it = NO_INDEX,
                                 .aggregates = world->loading.view.aggregates};
}

/* These take NO_INDEX for the world itself. */

/* Whether an impulse can move the body. */
static inline bool world_can_push(const struct world *world, uint32_t body)
{
    return body != NO_INDEX && state_is_free(&world->state, body) &&
           world->model->dynamics[body].time_scale > 0;
}

/* By the world's clock. */
static inline struct screw world_velocity(const struct world *world, uint32_t body)
{
    if (body == NO_INDEX)
        return (struct screw){0};
    return screw_scale(kinematics_velocity(&world->state.bodies, body),
                       world->model->dynamics[body].time_scale);
}

/* The same, but for a kinematic body the steady velocities that span the present step. */
static inline struct screw world_pace(const struct world *world, uint32_t body)
{
    if (body == NO_INDEX || world->state.type[body] != BODY_KINEMATIC)
        return world_velocity(world, body);
    return screw_scale(world->pace[body], world->model->dynamics[body].time_scale);
}

/* From the second's centre of mass to the first's. */
static inline dvec3 world_apart(const struct world *world, uint32_t a, uint32_t b)
{
    const dvec3 *position = world->state.bodies.position;
    return b == NO_INDEX ? position[a] : vec_sub(position[a], position[b]);
}

/* Whether its island has carried it through the present step, and the drift has yet to land it. */
static inline bool world_is_advanced(const struct world *world, uint32_t body)
{
    return world->constraints.landing && body < world->model->rigid_count &&
           world->constraints.results[body].outcome != NO_INDEX;
}

/* Call when something other than a step sets a body's velocity. */
static inline void world_jolt(const struct world *world, uint32_t body)
{
    if (world->constraints.possible && body < world->model->rigid_count)
        world->constraints.bodies[body].jolted = true;
}

/* Whether constraints or sleep have a say in where the present step takes it. */
static inline bool world_is_constrained(const struct world *world, uint32_t body)
{
    return world->constraints.active && (world->constraints.islands.island[body] != NO_INDEX ||
                                         world->state.status[body] == STATUS_ASLEEP);
}

static inline bool world_out_of_memory(const struct world *world)
{
    return world->arena.failed || world->scratch.failed || world->jacobian.failed;
}

#endif
