/* How a tick is cut into steps, and which method takes each body through it.
 *
 *     systems.c    the bodies that joints and forces couple
 *     needs.c      the steps that a system's forces need, from modes.c, projection.c and
 *                  vibration.c
 *     groups.c     a method and a number of steps for each group of systems that contacts join
 *     passes.c     one pass for each distinct choice, while the other bodies wait
 *     near_pass.c  whether bodies that were stepped without a contact between them have touched
 *     rewind.c     going back to plan again, if they have
 *
 * Inside a step, each island takes as many more as its contacts and joints need. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_STEPPING_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_STEPPING_H

#include "sim/dynamics/stepper.h"
#include "sim/dynamics/stepping/projection.h"

/* A system takes at most two to this power of steps, for each that the whole world takes. */
enum { MAX_HALVINGS = 10 };
/* How often an interval may be halved in closing in on a touch. */
enum { MAX_DEPTH = 24 };

/* In steps a second. */
struct step_need {
    double rate;
    double bound; /* on it, from above, when it was last found; 0 if it has not been */
};

/* Bounds on how far a body has gone and turned in the present step of the world. */
struct odometer {
    double distance, angle;
};

struct stepping {
    /* By body, and kept from tick to tick. */
    struct step_need *needs; /* of its system */
    bool *engaged; /* a contact or a joint has held it since its system came to need steps */

    bool forces_changed; /* in this tick, by their schedule or by an event */
    bool plain;          /* in the last tick, every body took the world's steps and no others */
    size_t waiting;      /* bodies */

    /* Working space, by body. */
    uint32_t *system; /* its least body */
    uint8_t *marks;   /* of the system that it is the least of: see systems.h */
    struct odometer *odometers;
    dvec3 *first_loads; /* at the start of the trial */

    struct plan *plans[MAX_DEPTH + 1]; /* each made when it is first needed */
    struct plan *trial;                /* whose free pass is being taken, or NULL */
    struct broad_phase broad_phase;    /* of near_pass.c */
    struct displacement *displacements;
    ARRAY_OF(uint32_t) moved;
    struct projection projection;
};

/* With no state yet. NULL, or a failure is left set in its arena, when memory ran out. */
struct stepper *stepper_create(const struct model *model, struct machine machine);
void stepper_free(struct stepper *stepper);

/* Carries the bodies through the tick. Like an integrator, it finds the forces of the start in
 * stepper->loading, and leaves there those of the end. */
void stepping_advance(struct stepper *stepper, struct interval tick, bool forces_changed);

/* Whether the last tick was a single step for the body. */
bool stepping_took_one_step(const struct stepper *stepper, uint32_t body);

#endif
