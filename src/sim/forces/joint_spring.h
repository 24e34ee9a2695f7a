/* The law of a joint's spring. */
#ifndef OHAOSIM_SIM_FORCES_JOINT_SPRING_H
#define OHAOSIM_SIM_FORCES_JOINT_SPRING_H

#include "sim/joints/rows.h"

/* On a, along the joint's coordinate. */
struct joint_pull {
    double excess; /* of the coordinate, beyond its slack */
    double elastic, viscous;
    bool taut;
};

struct joint_pull joint_pull(const struct joint *joint, double value, double rate);

/* Appends an acting force for each joint that has a spring. False when memory ran out. */
bool joint_springs_add(struct model *model);

#endif
