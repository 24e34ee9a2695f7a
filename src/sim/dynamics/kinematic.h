/* Kinematic bodies, which follow a prescribed motion or keep their velocity, whatever acts on them.
 * Nothing here allocates. */
#ifndef OHAOSIM_SIM_DYNAMICS_KINEMATIC_H
#define OHAOSIM_SIM_DYNAMICS_KINEMATIC_H

#include "sim/dynamics/stepper.h"

static inline bool body_is_kinematic(const struct state *state, uint32_t body)
{
    return state->type[body] == BODY_KINEMATIC && state->status[body] != STATUS_DISABLED;
}

/* Sets their poses and velocities to those at a time in or near the present tick. */
void kinematic_place(const struct stepper *stepper, struct kinematics *bodies, double time);

/* Sets each one's mid_velocity to its mean velocity over the interval. Work that is booked at the
 * mean velocity stays right even if the motion jumps. */
void kinematic_set_mean_velocities(struct stepper *stepper, struct interval interval);

/* A kinematic body at the end of an interval. Velocities are per second of its own scaled time. */
struct kinematic_step {
    dvec3 position;
    dquat orientation;
    struct spatial velocity, mean;
};

/* Steps it from the given pose, within the present tick. The stepper is not changed. */
struct kinematic_step kinematic_step(const struct stepper *stepper, uint32_t body, dvec3 position,
                                     dquat orientation, struct interval interval);

/* How far a body's path deviates from its chord over an interval. */
struct chord_deviation {
    double distance; /* m: a h^2 / 2, for the constant acceleration a that deviates as far */
    double phase;    /* rad: w h, for a sine that differs as much from a parabola */
};

/* After kinematic_set_mean_velocities. */
struct chord_deviation kinematic_deviation(const struct stepper *stepper, uint32_t body,
                                           struct interval interval);

#endif
