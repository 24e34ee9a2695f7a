/* Explicit Runge-Kutta methods, on the whole state as one vector. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_RUNGE_KUTTA_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_RUNGE_KUTTA_H

#include "sim/dynamics/integrators/integrator.h"

enum { MAX_STAGES = 12 };

/* Butcher's. */
struct tableau {
    int stages;
    double a[MAX_STAGES][MAX_STAGES], b[MAX_STAGES], c[MAX_STAGES];
};

struct stages {
    struct kinematics start;
    struct ledger ledger; /* at the start */
    struct kinematics slopes[MAX_STAGES];
    struct ledger rates[MAX_STAGES]; /* the ledger's slopes, if a force reads it */
};

/* Leaves a failure set in the arena. */
void stages_allocate(struct stages *stages, struct arena *arena, const struct model *model,
                     int count);

/* The sum of the first `count` slopes, weighted, times h. */
void stages_combine(const struct stages *stages, const double *weights, int count, double h,
                    struct kinematics *result);

/* The slope of the present state, under its forces. */
void runge_kutta_slope(struct stepper *stepper, struct kinematics *slope);

/* Makes poses of a sum of states: normalises the free bodies', and places the kinematic ones. */
void runge_kutta_settle(struct stepper *stepper, double time);

/* One step, each stage booked with its own weight. It leaves the forces of its last stage. */
void runge_kutta_step(struct stepper *stepper, struct stages *stages, const struct tableau *tableau,
                      struct interval step);

/* Caps speeds, and evaluates the forces, after a step that is kept. */
void runge_kutta_accept(struct stepper *stepper, double time);

#endif
