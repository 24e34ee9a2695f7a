/* Springs and hinges in batches of four, and the SIMD kernels that process them. The soft solver
 * owns the arrays.
 *
 * No two rows of one colour share a particle, so a colour's batches may be solved in any order. */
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
    struct {
        dvec3 at;
        double zero;
    };
};

/* Each array has one item more than there are particles: a dummy, which unused lanes point at. */
struct soft_particles {
    uint32_t count;
    union padded_vec *position, *velocity;
    union padded_vec *before;       /* the velocity as the stage began */
    union padded_vec *acceleration; /* by the forces */
    double *mobility;               /* the inverse mass, or 0 for one that cannot be moved */
    double *hinge_mobility;         /* the same, times the number of its hinges */
};

/* In joules. A row that is too stiff for its sub-step yields more than it should. The energy that
 * it stores in that way is `hidden`: it is not part of the potential, and is known only to a factor
 * of two. */
struct elastic_energy {
    double potential, hidden;
};

static inline void elastic_add(struct elastic_energy *sum, struct elastic_energy more)
{
    sum->potential += more.potential;
    sum->hidden += more.hidden;
}

/* The timing of one stage. */
struct stage_timing {
    double h;       /* s: a sub-step */
    double weight;  /* the fraction of a sub-step's impulse that it applies: 1/2 at either end */
    bool measuring; /* the batches' energies are wanted */
};

/* Coefficients are dimensionless: k h^2 / m for a stiffness and c h / m for a damping, where m is
 * the spring's reduced mass. */
struct spring_batch {
    uint32_t ends[2][WIDTH]; /* in bytes, into an array of nodes */
    wide mass_fraction[2];   /* each end's fraction of a change in the rate of stretch */
    wide rest;
    wide explicit_part, implicit_part; /* of the stiffness: see substep.h */
    wide stabilization, damping;
};

/* The cold data of the same springs, which few stages read. */
struct spring_extras {
    wide low, high;               /* m */
    wide potential, hidden;       /* N/m: half the stiffnesses of its two energies */
    struct elastic_energy energy; /* as last measured */
};

/* Three particles along a line, or two triangles that share the first two. */
struct hinge_batch {
    uint32_t corners[4][WIDTH];
    wide cosine, sine; /* of the middle of its range of angles; 0 is straight or flat */
    wide half_range;   /* half that range */
    wide stiffness;
    wide is_signed; /* 1 if it bends about Z, so that its angle has a sign */
    /* In this stage. */
    wide gradient[4][3];
    wide bias, gain; /* the relaxation impulse is bias + gain * rate */
};

enum hinge_kind { HINGE_CORNER, HINGE_FOLD };

/* The stability limits of explicit forces, as bounds on (w h)^2 for the highest frequency w. They
 * leave room for all three kinds to act together. */
#define SPRING_LIMIT 6.0
#define HINGE_LIMIT 1.0
#define SHAPE_LIMIT 0.5
/* A row whose k h^2 / m reaches this counts as rigid. */
#define RIGID_STIFFNESS 1e4

struct soft_kernels {
    /* Drifts for `drift` seconds, and then kicks by the forces. */
    void (*advance)(const struct soft_particles *particles, struct work_range span, double drift,
                    struct stage_timing timing);

    void (*kick_springs)(const struct soft_particles *particles, const struct spring_batch *batches,
                         struct work_range span, struct stage_timing timing);

    void (*relax_springs)(const struct soft_particles *particles,
                          const struct spring_batch *batches, struct spring_extras *extras,
                          bool limited, struct work_range span, struct stage_timing timing);
    /* The energies are by batch. */
    void (*kick_hinges)(const struct soft_particles *particles, struct hinge_batch *batches,
                        struct elastic_energy *energies, enum hinge_kind kind,
                        struct work_range span, struct stage_timing timing);
    void (*relax_hinges)(const struct soft_particles *particles, const struct hinge_batch *batches,
                         enum hinge_kind kind, struct work_range span);
};

extern const struct soft_kernels soft_kernels_portable, soft_kernels_avx2;

#endif
