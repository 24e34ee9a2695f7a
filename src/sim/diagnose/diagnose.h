/* Run-time diagnostics: findings from the ledger, the loads and the state alone. The stepper's
 * arena owns their memory. */
#ifndef OHAOSIM_SIM_DIAGNOSE_DIAGNOSE_H
#define OHAOSIM_SIM_DIAGNOSE_DIAGNOSE_H

#include "sim/model/model.h"
#include "sim/model/solver_error.h"

struct event;
struct stepper;

/* A residual, and the running maximum of the quantity that it is compared with. */
struct drift {
    double greatest;
    double worst; /* residual, beyond its floor */
};

/* The worst that the contact and joint solver did over some ticks. Zeroed, it covers none. */
struct solver_peaks {
    struct solver_error error;
    int64_t tick;     /* the first that ended with that error */
    int64_t substeps; /* the most to a tick; 0 if no tick had a contact or a joint to solve */
};

/* Takes in the world's last tick. */
void solver_peaks_update(struct solver_peaks *peaks, const struct stepper *stepper);

struct diagnosis {
    struct stepper *stepper; /* whose run it judges */
    struct finding findings[FINDING_COUNT];

    /* By acting force. */
    uint64_t *reported;   /* a bit for each code; the joints follow */
    double *passive_work; /* J */
    uint32_t first_injector;

    struct solver_peaks solver; /* over the run */
    struct drift energy, momentum, angular_momentum;
    int64_t stability_tick;   /* when the step was last tested, */
    double stability_kinetic; /* and at what energy */
};

/* Leaves a failure set in the arena. */
void diagnosis_create(struct diagnosis *diagnosis, struct stepper *stepper);

/* Once, before the run. */
void diagnose_scene(struct diagnosis *diagnosis);

/* At tick 0, and whenever the set of acting forces changes. */
void diagnose_forces(struct diagnosis *diagnosis);

/* After every tick, and at tick 0. */
void diagnose_tick(struct diagnosis *diagnosis);
/* Replaces diagnose_tick after a tick that a steady state skipped. */
void diagnose_repeat(struct diagnosis *diagnosis);

/* After an event has given its impulse, or not. */
void diagnose_impulse(struct diagnosis *diagnosis, uint32_t body, dvec3 impulse, dvec3 delivered);
/* When verlet steps a tick in place of the scene's integrator. */
void diagnose_fallback(struct diagnosis *diagnosis);
/* With the world back at its last finite state. */
void diagnose_divergence(struct diagnosis *diagnosis, uint32_t body);
/* The same for a cause that is no body, given as a sentence. */
void diagnose_bad_value(struct diagnosis *diagnosis, const char *cause);

/* At the end, for each metric that is a series of crossings. */
void diagnose_series(struct diagnosis *diagnosis, const char *name, size_t taken, size_t kept);

/* Puts in the figures that only the whole run gives. */
void diagnose_finish(struct diagnosis *diagnosis);

#endif
