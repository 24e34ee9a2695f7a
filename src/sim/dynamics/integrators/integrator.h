/* The methods that carry the bodies through a tick. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_INTEGRATOR_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_INTEGRATOR_H

#include "sim/dynamics/stepper.h"

struct integrator {
    bool takes_constraints; /* it calls constraints_open between its kick and its drift */

    /* Moves the bodies and books every delivery. It finds the forces of the starting state in
     * stepper->loading, and leaves there those of the ending state. */
    void (*advance)(struct stepper *stepper, struct interval tick);

    /* Whether it holds x'' = -w^2 x - c x', given (w dt)^2 and c dt. NULL if it always does. */
    bool (*is_stable)(double stiffness, double damping);

    /* The share by which it gets an oscillation's energy wrong, given the radians in a step and in
     * the whole run. NULL if `is_stable` is. */
    double (*energy_error)(double step, double run);

    /* May be NULL. Leaves a failure set in the arena. */
    void *(*create_workspace)(struct arena *arena, const struct model *model);
};

extern const struct integrator verlet_integrator, symplectic_euler_integrator,
    explicit_euler_integrator, implicit_euler_integrator, rk4_integrator, symplectic4_integrator,
    adaptive_integrator;

/* In the order of integrator_names. */
extern const struct integrator *const integrators[];

static inline const struct integrator *integrator_of(const struct settings *settings)
{
    return integrators[settings->integrator];
}

#endif
