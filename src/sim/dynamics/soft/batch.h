/* Springs and hinges, four to a batch, and the kernels that pass over them.
 *
 * No two rows of a colour share a particle, so its batches may be solved in any order. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_BATCH_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_BATCH_H

#include "sim/base/parallel.h"
#include "sim/math/lanes.h"
#include "sim/math/vec.h"

enum { WIDTH = 4 };

/* The alignment is given so that both builds of a kernel lay a struct out alike. */
typedef double wide __attribute__((vector_size(32), aligned(32)));

/* A particle's vector, padded with a zero. */
union node {
    wide lanes;
    struct {
        dvec3 at;
        double zero;
    };
};

/* Each array has one item more than there are particles: the idle lanes' own. */
struct particles {
    uint32_t count;
    union node *position, *velocity;
    union node *before;       /* the velocity as the stage began */
    union node *acceleration; /* by the forces */
    double *mobility;         /* the inverse mass, or 0 for one that cannot be moved */
    double *hinged;           /* the same, times the number of its hinges */
};

/* In joules. A row that is too stiff for its sub-step gives more than it should, and what it stores
 * by that is hidden: it is no potential, and is known only to a factor of two. */
struct elastic {
    double held, hidden;
};

static inline void elastic_add(struct elastic *sum, struct elastic more)
{
    sum->held += more.held;
    sum->hidden += more.hidden;
}

/* One moment of a step, at which impulses are given. */
struct beat {
    double h;       /* s: a sub-step */
    double weight;  /* the share of a sub-step's forces that it gives: a half at either end */
    bool measuring; /* the batches' energies are wanted */
};

/* A stiffness is given times h^2 over the spring's reduced mass, and a damping times h over it. */
struct spring_batch {
    uint32_t ends[2][WIDTH]; /* in bytes, into an array of nodes */
    wide share[2];           /* of a change in the rate of stretch that each end takes */
    wide rest;
    wide exact, excess; /* the parts of the stiffness: see stage.h */
    wide steadying, damping;
};

/* What few stages read of the same springs. */
struct spring_extras {
    wide low, high;        /* m */
    wide held, hidden;     /* N/m: half the stiffnesses of its two energies */
    struct elastic energy; /* as last measured */
};

/* Three particles along a line, or two triangles that share the first two. */
struct hinge_batch {
    uint32_t corners[4][WIDTH];
    wide cosine, sine; /* of the middle of its range of turns, 0 being straight or flat */
    wide play;         /* half that range */
    wide stiffness;
    wide sided; /* 1 if it turns about Z, and so has a sign */
    /* In this stage. */
    wide slope[4][3];
    wide push, give; /* the relaxing impulse is push + give * rate */
};

enum hinge_kind { HINGE_CORNER, HINGE_FOLD };

/* Where explicit forces stop being stable, with room for all kinds together. Each is a bound on
 * h^2 times the largest squared frequency. */
#define SPRING_LOAD 6.0
#define HINGE_LOAD 1.0
#define SHAPE_LOAD 0.5
/* A row this much stiffer than a sub-step can follow stands for a rigid one. */
#define RIGID 1e4

struct soft_kernels {
    /* Drifts for `drift` seconds, and then kicks by the forces. */
    void (*advance)(const struct particles *particles, struct work_range span, double drift,
                    struct beat beat);

    void (*pull_springs)(const struct particles *particles, const struct spring_batch *batches,
                         struct work_range span, struct beat beat);

    void (*relax_springs)(const struct particles *particles, const struct spring_batch *batches,
                          struct spring_extras *extras, bool limited, struct work_range span,
                          struct beat beat);
    /* The energies are by batch. */
    void (*pull_hinges)(const struct particles *particles, struct hinge_batch *batches,
                        struct elastic *energies, enum hinge_kind kind, struct work_range span,
                        struct beat beat);
    void (*relax_hinges)(const struct particles *particles, const struct hinge_batch *batches,
                         enum hinge_kind kind, struct work_range span);
};

extern const struct soft_kernels soft_kernels_portable, soft_kernels_avx2;

#endif
