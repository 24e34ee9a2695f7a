/* A soft body taken as a whole: the rigid body that its particles would be if they froze now. */
#ifndef OHAOSIM_SIM_MODEL_RIGID_FIT_H
#define OHAOSIM_SIM_MODEL_RIGID_FIT_H

#include "sim/model/state.h"

/* Zeroed, it holds nothing. */
struct bulk {
    double mass;
    dvec3 center, velocity;
    dvec3 angular_momentum; /* about the centre */
    dmat3 inertia;          /* likewise, along the world's axes */
};

void bulk_add(struct bulk *bulk, const struct model *model, const struct kinematics *bodies,
              uint32_t particle);
struct bulk soft_bulk(const struct soft_body *soft, const struct model *model,
                      const struct kinematics *bodies);

/* The angular velocity that carries this angular momentum. Particles in a line have none about it.
 */
dvec3 bulk_spin_for(const struct bulk *bulk, dvec3 angular_momentum);

static inline dvec3 bulk_spin(const struct bulk *bulk)
{
    return bulk_spin_for(bulk, bulk->angular_momentum);
}

/* The change in velocity, at the centre, that an impulse and its moment about the centre make. */
static inline struct screw bulk_response(const struct bulk *bulk, struct screw impulse)
{
    return (struct screw){vec_scale(impulse.linear, 1 / bulk->mass),
                          bulk_spin_for(bulk, impulse.angular)};
}

/* The velocity at a point, under a rigid motion about the centre. */
static inline dvec3 bulk_velocity_at(const struct bulk *bulk, struct screw motion, dvec3 point)
{
    return vec_add(motion.linear, vec_cross(motion.angular, vec_sub(point, bulk->center)));
}

/* The pose of the body's frame that lays its rest shape nearest to its particles. */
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
