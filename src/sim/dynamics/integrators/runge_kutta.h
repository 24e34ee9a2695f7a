/* Explicit Runge-Kutta methods, on the whole state as one vector. The stages' arrays are in the
 * arena that they are allocated from. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_RUNGE_KUTTA_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_RUNGE_KUTTA_H

#include "sim/dynamics/integrators/integrator.h"

enum { MAX_STAGES = 12 };

struct butcher_tableau {
    int stages;
    double a[MAX_STAGES][MAX_STAGES], b[MAX_STAGES], c[MAX_STAGES];
};

struct runge_kutta_stages {
    struct kinematics start;
    struct ledger ledger; /* at the start */
    struct kinematics slopes[MAX_STAGES];
    struct ledger rates[MAX_STAGES]; /* the ledger's slopes, if a force reads it */
};

/* Leaves a failure set in the arena. */
void stages_allocate(struct runge_kutta_stages *stages, struct arena *arena,
                     const struct model *model, int count);

/* Sets `result` to h sum(weights[i] slopes[i]), over the first `count` stages. */
void stages_combine(const struct runge_kutta_stages *stages, const double *weights, int count,
                    double h, struct kinematics *result);

/* The slope of the present state, under its forces. */
void runge_kutta_slope(struct stepper *stepper, struct kinematics *slope);

/* Turns a linear combination of states into a valid one: normalises the free bodies' quaternions,
 * and places the kinematic bodies. */
void runge_kutta_normalize(struct stepper *stepper, double time);

/* One step, each stage booked with its own weight. It leaves the forces of its last stage. */
void runge_kutta_step(struct stepper *stepper, struct runge_kutta_stages *stages,
                      const struct butcher_tableau *tableau, struct interval step);

/* Caps speeds, and evaluates the forces, after a step that is kept. */
void runge_kutta_accept(struct stepper *stepper, double time);

#endif
