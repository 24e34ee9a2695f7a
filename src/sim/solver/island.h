/* An island as the solvers see it: a working copy of some bodies, with the contacts and joints
 * between them. It goes through a tick in steps of its own, under constant loads, and independently
 * of all other islands. A node is an index into its bodies, and an anchor is a body that no impulse
 * moves. To book an impulse or work is to record it for the ledger.
 *
 * Each thread has one, which owns its arena and is reused for island after island. */
#ifndef OHAOSIM_SIM_SOLVER_ISLAND_H
#define OHAOSIM_SIM_SOLVER_ISLAND_H

#include "sim/base/parallel.h"
#include "sim/collision/contacts.h"
#include "sim/math/interval.h"
#include "sim/solver/results.h"
#include "sim/solver/tuning.h"

struct island_body {
    uint32_t index; /* NO_INDEX for the world */
    const struct dynamics *dynamics;
    const struct dynamics *unballasted; /* a light link's own, while it is sub-stepped */
    struct body_cache *cache;           /* NULL for an anchor */
    dvec3 origin;                       /* its position when it was loaded */

    dvec3 position;
    dquat orientation;
    struct spatial velocity; /* by its own clock */
    struct body_path path;

    struct spatial load;      /* the net applied force and torque */
    struct spatial soft_load; /* from soft bodies, which book it themselves */
    double led; /* m/s^2: if it has ballast, the most that the loads give any body of its island */
    struct spatial base, kick; /* its velocity before the last kick, and what `load` added in it */
    struct displacement displacement; /* expected of this step, and after it, as taken */

    /* For depenetration: its graph distance from a violated constraint, counted from 1, or 0 if it
     * stays put; and its index in the system. */
    uint32_t ring, place;
};

/* The prescribed motion of an anchor over the step. */
struct anchor_path {
    dvec3 position;
    dquat orientation;
    struct spatial velocity; /* at the end */
    struct spatial mean;     /* the constant velocity that reaches the same pose */
};

struct island_contact {
    struct contact *contact;
    uint32_t node[2];
};

struct island_joint {
    uint32_t index, node[2];
    bool has_rows; /* in the view; a bare pin gets them only when they are asked for */
    struct joint_cache *cache;
    struct joint_result result;
    struct joint_view view; /* at the present pose */
    /* Of a drive: a gear's joints, the follower first, or NULL; and the ends of those, or its own.
     */
    const struct joint *coupled[2];
    uint32_t drive_node[4];
};

struct solver_island {
    const struct model *model;
    const struct contacts *store; /* that holds the contacts' manifolds */
    struct machine machine;       /* the threads that this island may use */
    struct arena arena;

    uint32_t body_count;                 /* the dynamic bodies, which come before the anchors */
    ARRAY_OF(struct island_body) bodies; /* by node */
    ARRAY_OF(struct anchor_path) anchors;
    ARRAY_OF(struct island_contact) contacts;
    ARRAY_OF(struct island_joint) joints;
    double tick;         /* s: the step of the world */
    uint8_t locks;       /* the union of its bodies' locks */
    bool driven;         /* by an anchor that moves */
    bool ballasted;      /* some body has a ballast */
    bool has_drives;     /* some joint has one */
    bool velocity_reset; /* the scene or an event set velocities, which may violate its joints */

    /* The present step. */
    double h;
    bool whole_kick; /* symplectic Euler: one kick, and no velocity stage */
    bool substepped;
    bool lossy_impact; /* it had a dissipative impact, which the stages' work is part of */
    bool infeasible;   /* its rows contradicted each other */
    bool unsolved;     /* see direct_is_unsolved */

    ARRAY_OF(struct dynamics) light_links;   /* by node: see island_load_ballast */
    ARRAY_OF(struct spatial) mid_velocities; /* scratch for relief.c */
    ARRAY_OF(uint32_t) selected;             /* some contacts, in order: see selection.h */
    struct ledger_delta delta;
    struct system system; /* also counts the work of the tick */
};

static inline bool island_is_anchor(const struct solver_island *island, uint32_t node)
{
    return node >= island->body_count;
}

static inline bool island_has_loops(const struct solver_island *island)
{
    return island->joints.count > island->body_count;
}

/* By the world's clock. */
static inline struct spatial island_velocity(const struct solver_island *island, uint32_t node)
{
    const struct island_body *body = &island->bodies.items[node];
    return spatial_scale(body->velocity, body->dynamics->time_scale);
}

/* The same, but for an anchor its mean velocity over the step. */
static inline struct spatial island_step_velocity(const struct solver_island *island, uint32_t node)
{
    return island_is_anchor(island, node) ? island->anchors.items[node - island->body_count].mean
                                          : island_velocity(island, node);
}

/* The size of an anchor's acceleration in this step of the world. */
static inline double island_anchor_acceleration(const struct solver_island *island, uint32_t node)
{
    uint32_t body = island->bodies.items[node].index;
    return body == NO_INDEX
               ? 0
               : 2 * island->store->displacements[body].slack / scalar_square(island->tick);
}

/* From the second's centre of mass to the first's. */
static inline dvec3 island_apart(const struct solver_island *island, const uint32_t node[2])
{
    return vec_sub(island->bodies.items[node[0]].position, island->bodies.items[node[1]].position);
}

static inline struct relative_pose island_pose(const struct solver_island *island,
                                               const uint32_t node[2])
{
    const struct island_body *bodies = island->bodies.items;
    return (struct relative_pose){island_apart(island, node),
                                  {bodies[node[0]].orientation, bodies[node[1]].orientation},
                                  vec_norm1(bodies[node[0]].position)};
}

static inline struct contact_manifold *island_manifolds(const struct solver_island *island,
                                                        const struct contact *contact)
{
    return contact_manifolds(island->store, contact);
}

static inline double island_accuracy(const struct solver_island *island)
{
    return island->model->settings.solver.accuracy;
}

/* The width that `accuracy` is a fraction of. */
static inline double accuracy_width(double inner_radius)
{
    return 2 * inner_radius;
}

/* These two are fractions of that width. An initial violation is not counted. */
static inline double contact_error(const struct contact *contact)
{
    return contact->initial_overlap ? 0 : -contact->overlap_gap / accuracy_width(contact->size);
}

static inline double island_joint_error(const struct island_joint *joint)
{
    return joint->cache->initial_strain ? 0
                                        : joint_error(joint->view.joint, &joint->result.measure);
}

/* The time that converts one stage's impulses to forces. */
static inline double island_stage_seconds(const struct solver_island *island)
{
    return island->whole_kick ? island->h : island->h / 2;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): its first argument is a name. */
#define EACH_BODY(body, island)                                                                    \
    for (struct island_body *body = (island)->bodies.items;                                        \
         body < (island)->bodies.items + (island)->body_count; body++)
#define EACH_DRIVE(joint, island)                                                                  \
    for (struct island_joint *joint = (island)->joints.items;                                      \
         (island)->has_drives && joint < (island)->joints.items + (island)->joints.count; joint++) \
        if (joint->view.joint->has_drive)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The whole mass over the lightest. */
static inline double island_mass_ratio(const struct solver_island *island)
{
    double mass = 0, lightest = INFINITY;
    EACH_BODY(body, island) {
        mass += body_solver_mass(body->dynamics);
        lightest = scalar_min(lightest, body_solver_mass(body->dynamics));
    }
    return mass / lightest;
}

/* island_motion.c: moving the bodies, and booking what moves them. */

/* The change in a body's velocity when this load acts for `seconds`. */
struct spatial island_body_response(const struct island_body *body, struct spatial load,
                                    double seconds);
/* Saves each velocity as the body's `base`, and applies the loads for `seconds`. */
void island_kick(struct solver_island *island, double seconds);
/* Books that kick as the last thing that changed the velocities. */
void island_book_kick(struct solver_island *island, double seconds);
/* Takes back `seconds` of a body's loads, books that, and returns the velocity that was removed. */
struct spatial island_body_unkick(struct solver_island *island, struct island_body *body,
                                  double seconds);
/* Stores the acceleration that constraints gave the body, for the next step's ballistic paths. */
void island_store_reaction(const struct island_body *body, struct spatial change, double seconds);
/* Adds `change` to a body's velocity, and returns the velocity at which to book its work. */
struct spatial island_add_velocity(const struct solver_island *island, struct island_body *body,
                                   struct spatial change, enum kick_order order);
/* Books the reaction of a body's locks to an impulse that changed its spin by `spin_change`. */
void island_book_locks(struct solver_island *island, const struct island_body *body,
                       struct spatial impulse, dvec3 spin_change);
/* Books the reaction of a body's added mass to a change in its velocity, whose mean was `mean`. */
void island_book_fluid(struct solver_island *island, const struct island_body *body,
                       struct spatial change, struct spatial mean);
/* Holds each body to its max_speed. True if any was slowed. */
bool island_cap_speeds(struct solver_island *island, enum kick_order order);
/* Moves a body to the end of the step, and notes its displacement. */
void island_move(struct island_body *body, dvec3 shift, dquat orientation);
void island_move_anchors(struct solver_island *island);
/* Moves every body freely through the step. */
void island_drift(struct solver_island *island);
/* Teleports a body, as of the step's start, and sets its velocity. The work of its loads over that
 * move is booked too. Returns the momenta and the energy that it gained, less that work. */
struct account island_displace(struct island_body *body, struct spatial move, dquat orientation,
                               struct spatial velocity);
/* A body's momenta, with its kinetic energy as the work. */
struct account island_momenta(const struct island_body *body);
void body_path_include(struct body_path *path, dvec3 offset);

/* Books a block's impulses, given the bodies' midpoint velocities. Only what its law dissipates, or
 * a drive supplies, is booked as work. */
void island_book_block(struct solver_island *island, const struct constraint_block *block,
                       const struct spatial *mean);

/* Momentum projection: removes spurious momenta from the island as one rigid motion, which disturbs
 * no constraint between its bodies. Any part that locks can explain is booked to them. */
void island_project_momenta(struct solver_island *island, struct account spurious);

/* island_geometry.c: keeping the contacts and the joints up to date. */

/* Before a step: finds every point that it may close, and marks the contacts that are live. */
void island_predict_contacts(struct solver_island *island);
/* After the step: updates the contacts and the joints to the present poses. */
void island_update_constraints(struct solver_island *island);
/* Measures a joint at the present poses. Its angle is within half a turn of `near`. */
void island_measure_joint(const struct solver_island *island, struct island_joint *joint,
                          double near);
/* The joint's view, with its rows computed if they were not. */
const struct joint_view *island_joint_view(struct island_joint *joint);
/* Whether it has a motor, an actuator, or an anchor that moves. */
bool island_is_driven(const struct solver_island *island);
/* Clears the warm start. */
void island_clear_forces(struct solver_island *island);
/* The worst overlap or joint gap, initial violations excluded. */
struct solver_error island_error(const struct solver_island *island);

static inline void solver_error_raise(struct solver_error *error,
                                      const struct solver_island *island, const uint32_t node[2],
                                      double share, bool of_contact)
{
    if (of_contact)
        error->overlap = scalar_max(error->overlap, share);
    if (!(share > error->share))
        return;
    error->share = share;
    for (int side = 0; side < 2; side++)
        error->body[side] = island->bodies.items[node[side]].index;
}

static inline double island_work_of_collision(const struct solver_island *island,
                                              const struct contact *contact)
{
    return contact_has_dynamic_mesh(contact, island->model) ? work_of_mesh_collision
                                                            : work_of_collision;
}

#endif
