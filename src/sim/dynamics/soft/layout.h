/* All the springs and hinges of a world, coloured into batches, and tuned to a sub-step. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H

#include "sim/dynamics/soft/batch.h"
#include "sim/model/soft_body.h"

struct soft_solver;

/* The last holds what fits in no other, one row to a batch, and is not shared among threads. */
enum { SOFT_COLOURS = 65 };

struct colouring {
    uint32_t first[SOFT_COLOURS + 1]; /* of each colour's batches */
};

/* A spring, with its ends among the solver's particles. */
struct placed_spring {
    uint32_t ends[2];
    const struct soft_spring *spring;
};

struct hinges {
    struct colouring colours;
    ARRAY_OF(struct hinge_batch) batches;
    struct elastic *energies;
};

struct layout {
    int substeps;        /* to a tick, as the scene says or its stiffnesses need */
    bool limited, pulls; /* some spring has limits; an exact part */

    struct colouring colours;
    ARRAY_OF(struct spring_batch) springs;
    ARRAY_OF(struct spring_extras) extras;
    const struct soft_spring **sources;     /* by lane of those; NULL for an idle one */
    ARRAY_OF(struct placed_spring) chained; /* those that chains.c solves in their place */
    struct hinges hinges[2];                /* by kind */

    uint32_t *spring_counts, *hinge_counts; /* by particle */
    double tuned_h;
};

/* Leaves a failure set in the stepper's arena. */
void layout_create(struct soft_solver *solver);
/* Call when the sub-step or a particle's mobility has changed. */
void layout_tune(struct soft_solver *solver, double h);
/* Of the last stage, which must have been measuring. */
struct elastic layout_energy(const struct layout *layout);

/* A stiffness, times h^2 over the mass that it moves, parted at the bound `most`. */
struct parts {
    double exact, excess;
    double steadying;    /* the damping of the relaxing pass, times h over that mass */
    double held, hidden; /* the stiffnesses of its two energies */
};

struct parts stiffness_parts(double whole, double most);

#endif
