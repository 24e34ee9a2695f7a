/* Dormand and Prince's Runge-Kutta method of order 8 with embedded estimates of orders 5 and 3:
 * DOP853 of Hairer, Norsett and Wanner, Solving Ordinary Differential Equations I. The coefficients
 * are the nearest doubles to those that SciPy lists. */
#ifndef OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DOP853_H
#define OHAOSIM_SIM_DYNAMICS_INTEGRATORS_DOP853_H

#include "sim/dynamics/integrators/runge_kutta.h"

extern const struct butcher_tableau dop853;

/* Weights of the slopes that give the difference from each embedded result. */
extern const double dop853_error5[MAX_STAGES], dop853_error3[MAX_STAGES];

#endif
