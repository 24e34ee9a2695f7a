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

/* What finds no colour among these is solved alone, by one thread. */
enum { COLOURS = 24 };

/* A body's departure from free flight, times the root of its mass, so that one vector both reads a
 * row's rate from it and adds the row's impulse to it. The first six lanes of each float8 are a
 * screw. Anchors never depart, and use a spare slot of their batch. */
struct slot_motion {
    float8 velocity, shift;
};

struct slot_gain {
    float8 gain;  /* in velocity over a sub-step: the warm start of the next */
    float8 start; /* the velocity at the sub-step's start */
};

/* What the kernels read of a body or an anchor. */
struct node_constants {
    float8 root[2]; /* the linear root and the first row of the angular, then the other two rows */
    float8 velocity, acceleration; /* of its free flight, by the world's clock */
};

/* The same in double. */
struct free_flight {
    struct spatial velocity, acceleration;
    dquat middle, end; /* its orientations */
    struct mobility mobility;
};

/* A patch or a joint, as the colouring sees it. */
struct lane_item {
    uint32_t index; /* among the island's contacts or joints; NO_INDEX in a lane that idles */
    uint8_t manifold;
    uint8_t colour;
    uint8_t sort; /* from 1 to MAX_POINTS: items of a sort share batches */
};

/* The items of one kind. */
struct lane_items {
    ARRAY_OF(struct lane_item) items, lanes; /* as they come; and by batch, with gaps */
    uint32_t colour_start[COLOURS + 2];      /* in the batches */
};

/* What some rows did in a step. */
struct row_sums {
    struct account contact, friction, joints; /* that anchors gave */
    double driven;                            /* J: by anchors and motors */
    double sliding;                           /* J: the work of friction that slides */
    /* J: bounds on what contacts and joints can have dissipated in stopping motions. */
    double contact_arrest, joint_arrest;
    double stored; /* J: force times violation */
    struct solver_error error, slip;
    double shock; /* 1/s: the fastest approach that a row has stopped, in sizes */
    bool saturated;
};

/* Zeroed, it is empty. Its memory is the island's. */
struct substep_workspace {
    ARRAY_OF(struct free_flight) flights;      /* by node */
    ARRAY_OF(struct node_constants) constants; /* by node, and one more for idle lanes */
    ARRAY_OF(struct slot_motion) motions;      /* by body, then by batch */
    ARRAY_OF(struct slot_gain) gains;
    ARRAY_OF(uint32_t) colours_taken; /* by body, a bit for each */

    struct lane_items contacts, joints;
    ARRAY_OF(struct contact_batch) contact_batches;
    ARRAY_OF(struct joint_batch) joint_batches;
    /* By contact batch, in J: each lossy patch's impulse times the speed at which it ends the step
     * opening, less what its friction has dissipated. */
    ARRAY_OF(float8) rebounds;

    /* Each colour's batches are cut into so many slices. Loading and storing go slice by slice
     * through all the colours, so that a thread keeps to the batches that it solves. */
    int slices;
    ARRAY_OF(struct row_sums) sums; /* by slice */

    uint32_t body_count;
    int substeps, iterations, projections;
    bool rebounded;                         /* see substep_plan */
    int max_rigid_iterations, rigid_passes; /* see rebound.c; the second counts those taken */
    float h, step, tick;                    /* s: one sub-step, all of them, and the world's */
    float lingering; /* the share of a blow that has not passed after the step */
    float accuracy;
};

struct substep_outcome {
    struct solver_error error; /* as the linearised rows see it */
    struct solver_error slip;  /* the part of that which no shapes show: of stuck contacts */
    double shock;              /* see row_sums */
    double kinetic;            /* J: the more of before and after */
    double
        turnover; /* J: the size of the loads' work, and the kinetic energy of each radian turned */
    double arrested;    /* J: booked as lost in blows; negative if given back */
    double unexplained; /* J: the constraints' work that no law accounts for */
    bool rebounded;     /* the rows gave a blow back, and that was undone */
};

struct substep_plan {
    int substeps;
    int projections; /* passes, before those, that project old violations away */
    double credit;   /* J: what the rows may give back of the blows that they have stopped */
    bool rebounded;  /* in the last step */
};

/* Takes the island through its present step, and books that. The contacts and joints are left to be
 * followed. */
struct substep_outcome substep_advance(struct solver_island *island,
                                       struct substep_workspace *workspace,
                                       struct substep_plan plan);

/* Replaces the patches that would stop a motion which only grazes an edge. */
void substep_look_past_edges(struct solver_island *island);

#endif
