/* The loads that a program applies to an interactive world, each for one tick. */
#ifndef OHAOSIM_SIM_FORCES_EXTERNAL_H
#define OHAOSIM_SIM_FORCES_EXTERNAL_H

#include "sim/forces/field.h"

/* What has been applied to one body. */
struct external_load {
    dvec3 force, torque; /* in the world's frame */
    dmat3 lever;         /* the sum of (arm in the body's frame) (force)^T, which turns with it */
    bool applied;
};

/* The model has one with no loads, and each world a copy of its own. */
struct external {
    struct field field;
    struct external_load *loads; /* by body */
    uint32_t *loaded;            /* the bodies that have one, in the order of applying */
    size_t loaded_count;
};

/* Appends the model's to its acting forces. False when memory ran out. */
bool external_add(struct model *model);

/* The arm is from the centre of mass to where the force acts, in the body's frame. */
void external_apply(struct external *external, uint32_t body, struct spatial load, dvec3 arm);
void external_clear(struct external *external);

#endif
