/* A convergence study: finer levels until every metric settles or the budget is spent. */
#ifndef OHAOSIM_CLI_CONVERGE_STUDY_H
#define OHAOSIM_CLI_CONVERGE_STUDY_H

#include "cli/converge/agreement.h"
#include "cli/converge/richardson.h"
#include "cli/sweep/evaluator.h"

enum {
    DEFAULT_LEVELS = 10,
    DEFAULT_BODY_TICKS = 10000000,
    MAX_LEVELS = 20,
    MAX_COARSER_LEVELS = 6
};

struct convergence_study {
    const struct model *model;
    double within;
    int max_levels;        /* from the scene's own step down */
    double max_body_ticks; /* over all those levels; it does not hold for the first LEVELS_JUDGED */

    struct arena arena;
    struct level levels[MAX_COARSER_LEVELS + MAX_LEVELS]; /* from coarse to fine */
    size_t level_count;
    struct estimate *estimates; /* by metric */
    struct agreement agreement; /* of the two finest levels */
    bool converged;             /* every metric */
    bool spent_budget;
};

/* False after a problem or a signal. Free the arena. */
bool convergence_study_run(struct convergence_study *study, struct evaluator *evaluator,
                           struct problems *problems);

#endif
