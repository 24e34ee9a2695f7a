/* What soft bodies add to a step.
 *
 * Their particles are kicked and drifted with all other bodies. Between the opening kick and the
 * drift, the whole step is played out in sub-steps on a copy, under the forces of its start. An
 * opening impulse then aims each particle at where that left it, and a closing impulse gives it the
 * velocity that it had there. So the ledger closes as it does for any constraint.
 *
 * Rigid bodies that they touch or are tied to take part as guests, and get the same two impulses.
 * solve/stage.h tells what a sub-step does. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_SOLVER_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_SOLVER_H

#include "sim/collision/contact.h"

struct archive;
struct stepper;

/* All of these do nothing in a world without soft bodies. Memory that ran out is left set in the
 * world's arena. */
void soft_create(struct stepper *stepper);
/* At tick 0, after the contacts are surveyed: finds the elastic energy and the overlaps. */
void soft_survey(struct stepper *stepper);
/* How many steps a tick needs, for the stiff forces on particles and for light guests. */
int64_t soft_needed_steps(struct stepper *stepper, bool forces_changed);

/* Before the rigid constraints give their opening impulses, and after. */
void soft_open(struct stepper *stepper);
void soft_book_opening(struct stepper *stepper);
/* The same for their closing impulses. */
void soft_close(struct stepper *stepper);
void soft_book_closing(struct stepper *stepper);

/* Whether a rigid body took an impulse from one in the last step. */
bool soft_has_pushed(const struct stepper *stepper, uint32_t body);
/* Adds its contacts to the totals. */
void soft_count_contacts(struct stepper *stepper);
struct overlap soft_deepest(const struct stepper *stepper);
void soft_archive(struct stepper *stepper, struct archive *archive);

#endif
