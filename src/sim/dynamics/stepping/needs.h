/* The steps that the forces of a system with contacts or joints need.
 *
 * A need rises at once and falls slowly. Verlet keeps an energy that depends on its step, so a step
 * that followed each swing of a spring would pump it. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_NEEDS_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_NEEDS_H

#include "sim/dynamics/stepping/modes.h"

/* Whether any force could need steps. `implicit_euler` is asked for so as to do without them. */
bool needs_apply(const struct stepper *stepper);

/* Brings them up to date for the coming interval, once the systems are found. They may fall only if
 * `fades`; without it, a second look changes nothing that the first has seen. */
void needs_look(struct stepper *stepper, struct interval interval, bool fades);

/* For a world that is one group: looks, and returns the most steps that any system needs in the
 * tick. */
int64_t needs_of_all(struct stepper *stepper);

/* How often an interval must be halved for a rate. */
static inline int needs_halvings(double rate, double seconds)
{
    int halvings = 0;
    while (halvings < MAX_HALVINGS && (double)(1 << halvings) < rate * seconds)
        halvings++;
    return halvings;
}

/* By the scene, of the whole world in a tick. */
static inline int64_t needs_asked_steps(const struct stepper *stepper)
{
    int64_t asked = stepper->model->settings.solver.substeps;
    return asked > 1 ? asked : 1;
}

static inline double needs_longest_step(const struct stepper *stepper)
{
    return stepper->model->settings.dt / (double)needs_asked_steps(stepper);
}

#endif
