/* Kinematic bodies, which go where they are told. */
#ifndef OHAOSIM_SIM_DYNAMICS_KINEMATIC_H
#define OHAOSIM_SIM_DYNAMICS_KINEMATIC_H

#include "sim/dynamics/stepper.h"

static inline bool body_is_driven(const struct state *state, uint32_t body)
{
    return state->type[body] == BODY_KINEMATIC && state->status[body] != STATUS_DISABLED;
}

/* Gives them their poses and velocities at a time in or near the present tick. */
void driven_place(const struct stepper *stepper, struct kinematics *bodies, double time);

/* Sets their paces to the steady velocities that span the interval. Work that is booked at those
 * stays right when a motion jumps. */
void driven_aim(struct stepper *stepper, struct interval interval);

/* Where one of them ends an interval. Velocities are by its own clock. */
struct driven_step {
    dvec3 position;
    dquat orientation;
    struct screw velocity, mean;
};

/* From this pose, within the present tick. It changes nothing. */
struct driven_step driven_step(const struct stepper *stepper, uint32_t body, dvec3 position,
                               dquat orientation, struct interval interval);

/* How a body leaves its chord in an interval. */
struct swerve {
    double distance; /* m: that a steady acceleration would take it, to leave it as far */
    double phase;    /* rad: of a vibration that would leave a parabola as much */
};

/* After driven_aim. */
struct swerve driven_swerve(const struct stepper *stepper, uint32_t body, struct interval interval);

#endif
