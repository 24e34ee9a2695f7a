/* The best-fit rigid body of a soft body: the mass, momenta and inertia of its particles, and
 * the pose that best matches its rest shape. */
#ifndef OHAOSIM_SIM_MODEL_RIGID_FIT_H
#define OHAOSIM_SIM_MODEL_RIGID_FIT_H

#include "sim/model/state.h"

/* Zeroed, it holds nothing. */
struct rigid_fit {
    double mass;
    dvec3 center, velocity;
    dvec3 angular_momentum; /* about the centre */
    dmat3 inertia;          /* likewise, along the world's axes */
};

void rigid_fit_add(struct rigid_fit *fit, const struct model *model,
                   const struct kinematics *bodies, uint32_t particle);
struct rigid_fit soft_rigid_fit(const struct soft_body *soft, const struct model *model,
                                const struct kinematics *bodies);

/* I^+ L, with the pseudo-inverse: collinear particles have no spin about their line. */
dvec3 rigid_fit_spin_for(const struct rigid_fit *fit, dvec3 angular_momentum);

static inline dvec3 rigid_fit_spin(const struct rigid_fit *fit)
{
    return rigid_fit_spin_for(fit, fit->angular_momentum);
}

/* The change in velocity, at the centre, that an impulse and its moment about the centre make. */
static inline struct spatial rigid_fit_response(const struct rigid_fit *fit, struct spatial impulse)
{
    return (struct spatial){vec_scale(impulse.linear, 1 / fit->mass),
                            rigid_fit_spin_for(fit, impulse.angular)};
}

/* The velocity at a point, under a rigid motion about the centre. */
static inline dvec3 rigid_fit_velocity_at(const struct rigid_fit *fit, struct spatial motion,
                                          dvec3 point)
{
    return vec_add(motion.linear, vec_cross(motion.angular, vec_sub(point, fit->center)));
}

/* The pose of the body's frame that fits its rest shape to its particles, in the least-squares
 * sense. */
struct fitted_frame {
    dquat orientation;
    dvec3 center; /* of mass at rest, in the body's frame */
};

struct fitted_frame soft_fit_frame(const struct soft_body *soft, const struct model *model,
                                   const struct kinematics *bodies);

/* From the centre of mass to a point that is given in the body's frame. */
static inline dvec3 fitted_frame_arm(const struct fitted_frame *frame, dvec3 point)
{
    return quat_rotate(frame->orientation, vec_sub(point, frame->center));
}

#endif
