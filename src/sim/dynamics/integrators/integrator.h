/* The interface of the time integrators. Each is a constant table of functions, and its workspace
 * is in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_INTEGRATOR_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_INTEGRATOR_H

#include "sim/dynamics/stepper.h"

struct integrator {
    bool takes_constraints; /* it solves them between its kick and its drift */

    /* Advances the bodies, and books every impulse in the ledger. On entry stepper->accumulator
     * holds the forces of the starting state, and on return those of the ending state. */
    void (*advance)(struct stepper *stepper, struct interval tick);

    /* Whether it is stable for x'' = -w^2 x - c x', given (w dt)^2 and c dt. NULL if it always
     * is. */
    bool (*is_stable)(double stiffness, double damping);

    /* Its relative error in an oscillation's energy, given the phase in radians of a step and of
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
