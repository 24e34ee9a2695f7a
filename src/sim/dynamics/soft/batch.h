/* Particles, springs and hinges as the SIMD kernels see them. The soft solver owns the arrays. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_BATCH_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_BATCH_H

#include "sim/base/parallel.h"
#include "sim/math/lanes.h"
#include "sim/math/vec.h"

enum { WIDTH = 4 };

/* The alignment is given so that both builds of a kernel lay a struct out alike. */
typedef double wide __attribute__((vector_size(32), aligned(32)));

/* A particle's vector, padded with a zero. */
union padded_vec {
    wide lanes;
    double items[WIDTH];
    struct {
        dvec3 at;
        double zero;
    };
};

/* The forces of a stage are summed apart, since the work of each kind is booked in its own way. */
enum soft_force {
    ELASTIC_FORCE,
    VISCOUS_FORCE, /* of `damping` */
    DRAG_FORCE,    /* the change in `linear_damping` since the step began */
    LINK_FORCE,
    SOFT_FORCES
};

/* Velocities are by the world's clock. */
struct soft_particles {
    uint32_t count;
    union padded_vec *position, *velocity;
    union padded_vec *initial, *before; /* the velocity as the step began, and as the stage did */
    union padded_vec *predicted;        /* the velocity halfway through the stage's kick */
    union padded_vec *acceleration;     /* by the scene's forces */
    union padded_vec *forces[SOFT_FORCES];
    double *mobility; /* time_scale over the mass, or 0 for one that cannot be moved */
    double *mass;
};

/* Some particles of one body, and their sums over the step. */
struct particle_run {
    uint32_t soft, first, end;
    unsigned forces;   /* a bit for each kind that acts */
    double time_scale; /* the body's */
    double drag;       /* 1/s: the drag force over the mass and the change in velocity */

    double work[SOFT_FORCES];
    dvec3 drag_impulse, drag_moment; /* by the world's clock */
    double max_speed;                /* a bound, in the last drift */
};

/* The timing of one stage. */
struct stage_timing {
    double h;      /* s: a sub-step */
    double weight; /* the fraction of a sub-step's impulse that it applies: 1/2 at either end */
};

/* A lane that is left over repeats the particles of the one before, with no stiffness. */
struct spring_batch {
    uint32_t ends[2][WIDTH]; /* in bytes, into an array of padded vectors */
    wide rest, stiffness;
};

/* Three particles along a line, or two triangles that share the first two. */
struct hinge_batch {
    uint32_t corners[4][WIDTH];
    wide cosine, sine; /* of the middle of its range of angles; 0 is straight or flat */
    wide half_range;   /* half that range */
    wide stiffness;
    wide is_signed;   /* 1 if it bends about Z, so that its angle has a sign */
    wide rest_levers; /* 1/m^2: the sum of the inverse squares of its two arms, at rest */
};

enum hinge_kind { HINGE_CORNER, HINGE_FOLD };

/* Batches of springs, and the factors on their coefficients. */
struct spring_job {
    const struct spring_batch *batches;
    size_t count;
    double stiffness, damping;
    const union padded_vec *dampings; /* by batch, for springs; NULL if they have none */
    const union padded_vec *gaps;     /* by batch, for links: see links.c */
    double gap_scale;
    double *gap_work; /* is set to the sum of the links' tensions times their gaps */
};

struct hinge_job {
    const struct hinge_batch *batches;
    size_t count;
    enum hinge_kind kind;
    double stiffness;
    double headroom; /* the most that short arms may stiffen a hinge; beyond it, it is weakened */
};

/* Those that return a number add to the forces, and return the elastic energy. */
struct soft_kernels {
    /* Adds the work of the stage that has ended to the run's sums. */
    void (*tally)(const struct soft_particles *particles, struct particle_run *run,
                  struct stage_timing ended);
    /* Drifts for `ended.h` seconds, and clears the forces. */
    void (*drift)(const struct soft_particles *particles, struct particle_run *run,
                  struct stage_timing ended);
    void (*kick)(const struct soft_particles *particles, const struct particle_run *run,
                 struct stage_timing timing);

    double (*springs)(const struct soft_particles *particles, struct spring_job job);
    /* For these, the job's damping is in seconds: a multiple of each one's stiffness. */
    double (*links)(const struct soft_particles *particles, struct spring_job job);
    double (*hinges)(const struct soft_particles *particles, struct hinge_job job);
};

extern const struct soft_kernels soft_kernels_portable, soft_kernels_avx2;

#endif
