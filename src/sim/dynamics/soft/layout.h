/* The elements of a world's soft bodies, sorted by how they are solved, and cut into blocks for the
 * threads. The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_LAYOUT_H

#include "sim/dynamics/soft/batch.h"
#include "sim/model/soft_body.h"

struct soft_solver;

/* Blocks of one colour share no particle. The last colour takes those that fit in no other, and is
 * left to one thread. */
enum { SOFT_COLOURS = 65 };

enum block_kind {
    BLOCK_SPRINGS,
    BLOCK_LINKS,
    BLOCK_CORNERS,
    BLOCK_FOLDS,
    BLOCK_CELLS,
    BLOCK_PLATE
};

/* Some elements of one kind and one body. */
struct element_block {
    enum block_kind kind;
    uint32_t soft;
    uint32_t first, end; /* its batches; or for a grid, the body's particles that anchor them */
    uint32_t low, high;  /* the lowest and the highest of the solver's particles that it touches */
    double energy;       /* J, in the last stage */
    double gap_work;     /* J: to close the gaps that its links began the step with, at that stage's
                            tensions */
};

struct index_range {
    uint32_t first, end;
};

/* Bounds on the rates of a body's fastest mode, by the world's clock. */
struct mode_bound {
    double stiffness, damping; /* 1/s^2, 1/s */
};

struct body_layout {
    unsigned forces; /* a bit for each kind of soft_force */
    struct index_range runs, blocks;
    struct index_range spring_lanes, link_lanes, hinge_lanes;
    uint32_t first_spring; /* among those of all the bodies */
    struct mode_bound bound;
    bool inextensible; /* it has links or chains */
    bool burst;        /* the surface that enclosed its volume has torn */
};

/* A spring, with its ends among the solver's particles. */
struct placed_spring {
    uint32_t ends[2];
    const struct soft_spring *spring;
};

/* What a lane of a hinge's batch was made from. */
struct hinge_source {
    const uint32_t *particles; /* of its body; NULL for a lane that is left over */
    uint32_t count;
    double stiffness;
};

struct batch_layout {
    struct body_layout *bodies;
    ARRAY_OF(struct particle_run) runs;
    ARRAY_OF(struct element_block) blocks;
    uint32_t *order;                          /* the blocks, by colour */
    uint32_t colour_starts[SOFT_COLOURS + 1]; /* in that order */
    double cost;                              /* of a stage, in springs */
    double stable_rate;                       /* sub-steps to a tick that every body needs */
    bool can_tear, any_whole_body_force;

    /* Springs and links. */
    ARRAY_OF(struct spring_batch) springs;
    ARRAY_OF(union padded_vec) dampings;                 /* by batch */
    ARRAY_OF(const struct soft_spring *) spring_sources; /* by lane; NULL for one left over */
    ARRAY_OF(struct placed_spring) chained;              /* those that chains.c solves instead */

    ARRAY_OF(struct hinge_batch) hinges;
    ARRAY_OF(struct hinge_source) hinge_sources; /* by lane */

    uint32_t spring_count; /* of all the bodies */
    bool *has_cell;        /* by particle: a cell begins at it, and is whole */
};

/* Leaves a failure set in the stepper's arena. */
void layout_create(struct soft_solver *solver);

static inline uint32_t spring_lane_end(const struct batch_layout *layout, uint32_t lane, int end)
{
    return layout->springs.items[lane / WIDTH].ends[end][lane % WIDTH] / sizeof(union padded_vec);
}

/* hinges.c: appends a body's elastic hinges, and adds their stiffness to that of each of its
 * particles. Returns the index of its first batch of folds; those before it are corners. */
uint32_t hinges_add(struct soft_solver *solver, const struct soft_body *soft, double *stiffnesses);

/* stability.c */

/* The most that (w h)^2 + 4 c h may be, for a mode of frequency w and damping rate c. Leapfrog with
 * an extrapolated damper is stable up to 4. */
#define STABILITY_LIMIT 3.6
/* Sub-steps to a tick. */
#define MAX_SUBSTEP_RATE 65536.0

static inline double stability_number(struct mode_bound bound, double h)
{
    return bound.stiffness * h * h + 4 * bound.damping * h;
}

/* The sub-steps a second at which the stability number is `limit`. */
double stable_frequency(struct mode_bound bound, double limit);
/* The greatest sum of squared cosines between a direction and the links at one particle. It is
 * known only for a grid, whose cells are rigid, and is otherwise infinite. */
double link_alignment(const struct soft_grid *grid);
/* Adds to each particle's stiffness that of the body's cells, volume and matched shape. */
void stability_add_whole_body(const struct soft_solver *solver, const struct soft_body *soft,
                              double *stiffnesses);
/* From each particle's stiffness and damping, in N/m and N s/m. `dampings` may be NULL. */
struct mode_bound stability_bound(const struct soft_solver *solver, const struct soft_body *soft,
                                  const double *stiffnesses, const double *dampings);

#endif
