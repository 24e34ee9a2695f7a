/* Kinematic bodies, which go where they are told. */
#ifndef OHAOSIM_SIM_DYNAMICS_KINEMATIC_H
#define OHAOSIM_SIM_DYNAMICS_KINEMATIC_H

#include "sim/dynamics/stepper.h"

static inline bool body_is_kinematic(const struct state *state, uint32_t body)
{
    return state->type[body] == BODY_KINEMATIC && state->status[body] != STATUS_DISABLED;
}

/* Gives them their poses and velocities at a time in or near the present tick. */
void kinematic_place(const struct stepper *stepper, struct kinematics *bodies, double time);

/* Sets their paces to the steady velocities that span the interval. Work that is booked at those
 * stays right when a motion jumps. */
void kinematic_aim(struct stepper *stepper, struct interval interval);

/* Where one of them ends an interval. Velocities are by its own clock. */
struct kinematic_step {
    dvec3 position;
    dquat orientation;
    struct spatial velocity, mean;
};

/* From this pose, within the present tick. It changes nothing. */
struct kinematic_step kinematic_step(const struct stepper *stepper, uint32_t body, dvec3 position,
                                     dquat orientation, struct interval interval);

/* How a body leaves its chord in an interval. */
struct chord_deviation {
    double distance; /* m: that a steady acceleration would take it, to leave it as far */
    double phase;    /* rad: of a vibration that would leave a parabola as much */
};

/* After kinematic_aim. */
struct chord_deviation kinematic_deviation(const struct stepper *stepper, uint32_t body,
                                           struct interval interval);

#endif
