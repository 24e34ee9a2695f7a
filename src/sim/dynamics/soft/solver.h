/* What soft bodies add to a step. The solver and its arrays are in the stepper's arena.
 *
 * Particles are kicked and drifted with all other bodies. Between the first half kick and the
 * drift, the whole step is simulated in sub-steps on a copy, under the forces of its start. The
 * position stage then gives each particle the impulse that makes it drift to where the copy ended.
 * The velocity stage gives it the copy's final velocity. So the ledger balances as it does for any
 * constraint.
 *
 * Rigid bodies that they touch or are jointed to take part as proxies, and get the same two
 * impulses. substep.h describes a sub-step. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_SOLVER_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_SOLVER_H

#include "sim/collision/contact.h"

struct archive;
struct stepper;

/* All of these do nothing without soft bodies. They leave a failure set in the stepper's arena. */
void soft_create(struct stepper *stepper);
/* At tick 0, after the rigid contacts are found: measures the elastic energy and the overlaps. */
void soft_measure_start(struct stepper *stepper);
/* How many steps a tick needs, for stiff forces on particles and for light proxies. */
int64_t soft_needed_steps(struct stepper *stepper, bool forces_changed);

/* Call the first before the rigid constraints' position stage, and the second after it. */
void soft_position_stage(struct stepper *stepper);
void soft_book_position_stage(struct stepper *stepper);
/* Sets the particles' kicks so that repeating them predicts their final velocities. */
void soft_predict_kick(struct stepper *stepper);
/* The same two calls for the velocity stage. */
void soft_velocity_stage(struct stepper *stepper);
void soft_book_velocity_stage(struct stepper *stepper);

/* Whether a rigid body took an impulse from one in the last step. */
bool soft_has_pushed(const struct stepper *stepper, uint32_t body);
/* m: the size of which the solver may leave a body out of place by `accuracy`; 0 for a body that it
 * holds by no rigid part. */
double soft_error_size(const struct stepper *stepper, uint32_t body);
/* Adds its contacts to the totals. */
void soft_count_contacts(struct stepper *stepper);
struct overlap soft_deepest(const struct stepper *stepper);
void soft_archive(struct stepper *stepper, struct archive *archive);

#endif
