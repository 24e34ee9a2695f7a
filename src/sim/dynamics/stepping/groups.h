/* Groups: the systems that contacts join for an interval, and how each is to be stepped. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_GROUPS_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_GROUPS_H

#include "sim/dynamics/stepping/rewind.h"
#include "sim/dynamics/stepping/stepping.h"

/* Passes, in the order in which they are taken. To the first and the third is added how often their
 * steps are halved. */
enum {
    PASS_PLAIN,                    /* with contacts and joints */
    PASS_SPLIT = MAX_HALVINGS + 1, /* in two halves, each with a plan of its own */
    PASS_FREE,                     /* by the scene's integrator, on trial that nothing touches */
    PASS_COUNT = PASS_FREE + MAX_HALVINGS + 1,
    NO_PASS = PASS_COUNT /* an anchor, or a body that waits already */
};

/* Two bodies that have touched in a try at the interval, with no contact between them. */
struct missed_touch {
    uint32_t body[2];
    bool splits; /* their forces change too much for one step of verlet */
};

struct plan {
    struct interval interval;
    int depth, tries;
    ARRAY_OF(struct missed_touch) touches;
    uint32_t passes; /* a bit for each that has a body */
    uint8_t *pass;   /* by body */
    uint32_t *group; /* by body: see sets_find */

    /* While the passes are taken. */
    int current;
    bool spoilt; /* by a touch */
    struct kinematics start, end;
    double *angles; /* at the start */
    uint8_t *status;
    struct rewind rewind;
};

/* Fills `pass` and `passes`, from the surveyed contacts and the touches so far. */
void groups_plan(struct stepper *stepper, struct plan *plan);

#endif
