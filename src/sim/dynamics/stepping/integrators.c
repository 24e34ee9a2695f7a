#include "sim/dynamics/integrators/integrator.h"

const char *const integrator_names[] = {
    "verlet", "symplectic_euler", "explicit_euler", "implicit_euler",
    "rk4",    "symplectic4",      "adaptive",       NULL,
};

const struct integrator *const integrators[] = {
    &verlet_integrator,
    &symplectic_euler_integrator,
    &explicit_euler_integrator,
    &implicit_euler_integrator,
    &rk4_integrator,
    &symplectic4_integrator,
    &adaptive_integrator,
};
