/* The step controller of one island for one tick. step_control.c chooses the method, direct_steps.c
 * and substepped_steps.c choose the steps of each, and controller.c has what they share. A
 * controller lives on the stack, and borrows its workspace. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_CONTROLLER_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_CONTROLLER_H

#include "sim/dynamics/islands/step_control.h"
#include "sim/dynamics/stepper.h"
#include "sim/solver/depenetration.h"

struct controller {
    const struct stepper *stepper;
    struct island_workspace *workspace;
    struct solver_island *island;
    struct interval tick;
    double done;        /* the fraction of the tick that has been accepted */
    double items;       /* its bodies, contacts and joints */
    double budget;      /* of work, for each method in a whole tick */
    double limit;       /* the part of that for this step of the world */
    double mass_ratio;  /* of the whole to its lightest body */
    double common_work; /* work so far that either method would have done, and of earlier tries */
    double kinetic;     /* J: memory.kinetic, including the direct step on trial */
    struct solver_error error; /* at present */
    struct step_memory memory; /* the most demanding of its bodies' */
    struct island_outcome outcome;
};

struct controller controller_load(const struct stepper *stepper,
                                  struct island_workspace *workspace);
void controller_store(const struct controller *control);
void controller_set_motor_speeds(const struct controller *control, double time);
/* The steps per tick that resolve the oscillations of anchors and motors. */
double controller_drive_steps(const struct controller *control);
/* At the tick's end: recomputes the anchors' mean velocities over the last step. */
void controller_recall_anchors(const struct controller *control);

/* A step that has yet to be accepted. */
struct trial_step {
    double end;       /* as a fraction of the tick */
    double allowance; /* the error that its own impacts allow, in units of `accuracy` */
    struct solver_error error;
};

/* Prepares a step that ends at the fraction `end` of the tick: drives the anchors, predicts the
 * contacts, depenetrates and solves the impacts. It stops at an impact that should cut the step, if
 * both parts would be at least `min_part` of the tick. */
struct trial_step controller_begin_step(struct controller *control, double end, double min_part);
/* The largest error that is allowed, `later` ticks after the step. An impact allows less overlap
 * than joint gap. */
struct solver_error controller_bound(const struct controller *control,
                                     const struct trial_step *step, double later);
/* The ratio of an error to its bound. */
static inline double error_ratio(struct solver_error error, struct solver_error bound)
{
    return scalar_max(error.share / bound.share, error.overlap / bound.overlap);
}

/* That ratio for the step's error, or 0 if the step inherited an error and made it no worse. */
double controller_excess(const struct controller *control, const struct trial_step *step);
void controller_accept(struct controller *control, const struct trial_step *step, int substeps);

/* False, with nothing done, unless the island is at rest and its last forces hold it. */
bool direct_steps_hold(struct controller *control);
/* Takes at least `steps` steps per tick, and stops short if the budget runs out. Cutting steps at
 * impacts keeps the second order, and triples the solves. */
void direct_steps_take(struct controller *control, int steps, double budget, bool may_cut);
/* Takes the rest of the tick, at no fewer than `step_rate` steps a second. */
void substepped_steps_take(struct controller *control, double step_rate);

#endif
