/* One thread's workspace for islands: loading an island, and backing it up to repeat a step.
 *
 * An island's tick changes nothing in the world's state. Its results are accepted only once no
 * contact is found to have been missed. `anchor_nodes` is in the stepper's arena, and all else in
 * the island's. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_WORKSPACE_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_WORKSPACE_H

#include "sim/dynamics/constraints.h"
#include "sim/dynamics/islands/impacts.h"
#include "sim/solver/direct.h"
#include "sim/solver/substep/substep.h"

/* An island as it was when its present step began, so that the step can be done again. */
struct island_backup {
    ARRAY_OF(unsigned char) bodies, contacts; /* packed: see backup.c */
    size_t part_start[MAX_PARTS + 1];         /* in `contacts`, by part of the island's */
    ARRAY_OF(struct joint_cache) joint_caches;
    ARRAY_OF(struct joint_result) joint_results;
    struct ledger_delta delta;
    size_t record_count;
};

struct island_workspace {
    struct solver_island island;
    struct direct_workspace direct;
    struct substep_workspace substep;
    struct impacts impacts;
    struct island_backup backup;
    uint32_t *anchor_nodes; /* by rigid body, while an island is being loaded; 0 for none */
};

/* Loads an island at the start of the world's step, after the opening kick. */
void workspace_load_opening(struct island_workspace *workspace, const struct stepper *stepper,
                            const struct island *island);
/* Loads it at the end, after the closing kick, of which only `last_step`'s part counts as its
 * kick. */
void workspace_load_closing(struct island_workspace *workspace, const struct stepper *stepper,
                            const struct island *island, double last_step);

void workspace_back_up(struct island_workspace *workspace);
void workspace_restore(struct island_workspace *workspace);
/* The same, but contacts that had no impact keep their new forces, as a warm start. */
void workspace_restore_with_forces(struct island_workspace *workspace);

#endif
