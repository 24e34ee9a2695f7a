/* All the springs and hinges of a world, graph-coloured into batches, with coefficients for the
 * present sub-step. The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H

#include "sim/dynamics/soft/batch.h"
#include "sim/model/soft_body.h"

struct soft_solver;

/* The last colour takes the rows that fit in no other, one to a batch, and is solved by one
 * thread. */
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
    struct elastic_energy *energies;
};

struct batch_layout {
    int substeps;               /* to a tick, as the scene says or its stiffnesses need */
    bool limited, any_explicit; /* some spring has limits; some has an explicit part */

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
struct elastic_energy layout_energy(const struct batch_layout *layout);

/* A dimensionless stiffness k h^2 / m, split at the explicit limit. */
struct stiffness_split {
    double explicit_part, implicit_part;
    double stabilization;     /* c h / m of the relaxation pass */
    double potential, hidden; /* the stiffnesses of its two energies */
};

struct stiffness_split split_stiffness(double total, double limit);

#endif
