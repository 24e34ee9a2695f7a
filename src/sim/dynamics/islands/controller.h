/* An island on its way through a tick. step_control.c chooses the method, direct_steps.c and
 * soft_steps.c choose the steps of each, and controller.c has what they share. */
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
    double done;               /* the share of the tick */
    double items;              /* its bodies, contacts and joints */
    double budget;             /* of work, for each method in a whole tick */
    double limit;              /* its share in this step of the world */
    double mass_ratio;         /* of the whole to its lightest body */
    double common_work;        /* so far: what either method would have done, and earlier tries */
    double kinetic;            /* J: as in the memory, with the direct step on trial */
    struct solver_error error; /* at present */
    struct step_memory memory; /* the most demanding of its bodies' */
    struct island_outcome outcome;
};

struct controller controller_of(const struct stepper *stepper, struct island_workspace *workspace);
void controller_remember(const struct controller *control);
void controller_aim_motors(const struct controller *control, double time);
/* To a tick: the steps that follow the vibrations of anchors and motors. */
double controller_drive_steps(const struct controller *control);
/* At the tick's end: finds the anchors' mean velocities in the last step again. */
void controller_recall_anchors(const struct controller *control);

/* What a step leaves to be judged. */
struct trial_step {
    double end;       /* as a share of the tick */
    double allowance; /* that its own impacts give the error, in accuracies */
    struct solver_error error;
};

/* What both methods do before a step that ends at this share of the tick. It stops at an
 * impact that should cut the step, if both parts would be as long as the second share. */
struct trial_step controller_begin_step(struct controller *control, double end, double min_part);
/* The most that the error should be, so many ticks after the step. An impact lets an overlap grow
 * less than a gap. */
struct solver_error controller_bound(const struct controller *control,
                                     const struct trial_step *step, double later);
/* How many times that an error is. */
static inline double error_over(struct solver_error error, struct solver_error bound)
{
    return scalar_max(error.share / bound.share, error.overlap / bound.overlap);
}

/* The same for the step's own error, unless it was left one that it has made no worse: then 0. */
double controller_excess(const struct controller *control, const struct trial_step *step);
void controller_accept(struct controller *control, const struct trial_step *step, int substeps);

/* False, with nothing done, unless the island is at rest and its last forces hold it. */
bool direct_steps_hold(struct controller *control);
/* In so many steps to the tick, or more. It stops short if the budget runs out. Cutting steps at
 * impacts keeps the second order, and triples the solves. */
void direct_steps_take(struct controller *control, int steps, double budget, bool may_cut);
/* Through what is left of the tick, at no fewer than so many steps a second. */
void soft_steps_take(struct controller *control, double step_rate);

#endif
