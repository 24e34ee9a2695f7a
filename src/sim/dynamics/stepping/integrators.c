/* The table of integrators. It is here because `adaptive` belongs to this layer. */
#include "sim/dynamics/integrators/integrator.h"

const struct integrator *const integrators[] = {
    &verlet_integrator,
    &symplectic_euler_integrator,
    &explicit_euler_integrator,
    &implicit_euler_integrator,
    &rk4_integrator,
    &symplectic4_integrator,
    &adaptive_integrator,
};
