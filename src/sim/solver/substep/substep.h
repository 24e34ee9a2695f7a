/* The sub-stepped method: a step is cut into sub-steps of RATTLE with soft rows and one
 * Gauss-Seidel pass in each stage, after Erin Catto's soft step in Box2D.
 *
 * The rows are linearised once, about the middle of the step. The unknown is how far each body
 * departs from free flight, which is known in double and enters the rows as a bias. So floats
 * suffice at any speed, and a body that nothing touches flies exactly.
 *
 * The constraints are coloured so that no two of a colour share a body. Eight of them make a batch,
 * one to a lane, and threads share each colour's batches. */
#ifndef OHAOSIM_SIM_SOLVER_SUBSTEP_SUBSTEP_H
#define OHAOSIM_SIM_SOLVER_SUBSTEP_SUBSTEP_H

#include "sim/math/lanes8.h"
#include "sim/solver/island.h"

/* A constraint that finds no free colour goes in an overflow set, which one thread solves. */
enum { COLOURS = 24 };

/* A body's departure from free flight, times M^1/2, so that the one vector J M^-1/2 both reads a
 * row's rate and applies its impulse. The first six lanes of each float8 are a spatial vector.
 * Anchors never depart, and use a spare slot of their batch. */
struct slot_motion {
    float8 velocity, shift;
};

struct slot_gain {
    float8 gain;  /* in velocity over a sub-step: the warm start of the next */
    float8 start; /* the velocity at the sub-step's start */
};

/* What the kernels read of a body or an anchor. */
struct node_constants {
    float8 root[2]; /* M^-1/2: the linear part and the first angular row, then the other two rows */
    float8 velocity, acceleration; /* of its free flight, by the world's clock */
};

/* The same in double. */
struct free_flight {
    struct spatial velocity, acceleration;
    dquat middle, end; /* its orientations */
    struct mobility mobility;
};

/* A manifold or a joint, as the colouring sees it. */
struct lane_item {
    uint32_t index; /* among the island's contacts or joints; NO_INDEX in a lane that idles */
    uint8_t manifold;
    uint8_t colour;
    uint8_t size_class; /* from 1 to MAX_POINTS: items of one class share batches */
};

/* All the manifolds, or all the joints. */
struct lane_items {
    ARRAY_OF(struct lane_item)
    items, lanes; /* in the island's order; and by batch, with idle lanes */
    uint32_t colour_start[COLOURS +
                          2]; /* the first batch of each colour, of the overflow, and the end */
};

/* What some rows did in a step. */
struct row_sums {
    struct account contact, friction, joints; /* the impulses from anchors */
    double driven;                            /* J: by anchors and motors */
    double sliding;                           /* J: the work of friction that slides */
    /* J: bounds on what contacts and joints can have dissipated in impacts. */
    double contact_loss_bound, joint_loss_bound;
    double stored; /* J: force times violation */
    struct solver_error error, slip;
    double impact_rate; /* 1/s: the fastest approach that a row has stopped, over the width */
    bool saturated;     /* a motor has reached the bound that stands in for none */
};

/* Scratch for a step, in the island's arena. Zeroed, it is empty. */
struct substep_workspace {
    ARRAY_OF(struct free_flight) flights;      /* by node */
    ARRAY_OF(struct node_constants) constants; /* by node, and one more for idle lanes */
    ARRAY_OF(struct slot_motion) motions;      /* by body, then by batch */
    ARRAY_OF(struct slot_gain) gains;
    ARRAY_OF(uint32_t) colours_taken; /* by body, a bit for each */

    struct lane_items contacts, joints;
    ARRAY_OF(struct contact_batch) contact_batches;
    ARRAY_OF(uint32_t) first_points; /* by contact batch, and one more: offsets into `points` */
    ARRAY_OF(struct lane_point) points;
    ARRAY_OF(vec8) arms; /* as `points` */
    ARRAY_OF(float8) last_multipliers;
    ARRAY_OF(struct lane_friction) rolling; /* three to a batch, or none if no contact rolls */
    ARRAY_OF(struct joint_batch) joint_batches;
    ARRAY_OF(struct substep_drive) drives;
    /* By contact batch, in J: each inelastic manifold's impulse times its final speed of
     * separation, less what its friction has dissipated. */
    ARRAY_OF(float8) rebounds;

    /* Each colour's batches are cut into this many slices. Loading and storing go slice by slice
     * through all the colours, so that a thread keeps to the batches that it solves. */
    int slices;
    ARRAY_OF(struct row_sums) sums; /* by slice */

    uint32_t body_count;
    int substeps, iterations, projections;
    bool rebounded;                         /* see substep_plan */
    int max_rigid_iterations, rigid_passes; /* see rebound.c; the second counts those taken */
    float h, step, tick;                    /* s: one sub-step, all of them, and the world's */
    float impact_decay; /* the fraction of an impact that has not passed after the step */
    float accuracy;
};

struct substep_outcome {
    struct solver_error error; /* as the linearised rows see it */
    struct solver_error slip;  /* the creep of sticking contacts, which the shapes do not show */
    double impact_rate;        /* see row_sums */
    double kinetic;            /* J: the greater of before and after */
    double turnover;           /* J: |the loads' work| + kinetic energy * angle */
    double impact_loss;        /* J: booked as lost in impacts; negative if returned */
    double unexplained;        /* J: the constraints' work that no law accounts for */
    double forcing;            /* J/s^2: the sum of each body's load times its acceleration */
    bool rebounded;            /* the rows rebounded from an impact, and that was removed */
};

struct substep_plan {
    int substeps;
    int projections; /* passes, before those, that project old violations away */
    double credit;   /* J: how much of earlier impacts' losses the rows may return */
    bool rebounded;  /* in the last step */
};

/* Takes the island through its present step, and books that. The caller then updates the contacts
 * and joints. */
struct substep_outcome substep_advance(struct solver_island *island,
                                       struct substep_workspace *workspace,
                                       struct substep_plan plan);

/* Replaces the manifolds that would stop a motion which only grazes an edge. */
void substep_avoid_ghost_collisions(struct solver_island *island);

#endif
