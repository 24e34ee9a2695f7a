/* What an island's present motion asks of the method, before any step is tried. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEP_LIMITS_H
#define OHAOSIM_SIM_DYNAMICS_STEP_LIMITS_H

#include "sim/solver/island.h"

struct motion_survey {
    int contacts; /* that bear a load, or are about to */
    int moving_contacts, moving_joints;
    bool at_rest; /* no constraint at all has its ends in relative motion */
    double pace;  /* 1/s: the steps a second that sub-steps need to keep their rows valid */
    /* To a tick: at which soft rows bear the forces of contacts that come from the direct method,
     * well within the accuracy. */
    double substeps;

    dvec3 blow;       /* the momentum of the hardest that is about to land; zero if none is */
    bool heavy_blow;  /* that is on a body which is much lighter, and nearly still */
    bool backed_blow; /* an anchor stands against it, so the island may stop it dead */
};

/* Over the next so many seconds. */
struct motion_survey island_survey_motion(const struct solver_island *island, double seconds);

/* The steps that the direct method needs for so many seconds: a power of two. The joints' states
 * are the world's, with the loads of the last tick. */
int island_direct_steps(const struct solver_island *island, const struct joint_state *joint_states,
                        double seconds);

#endif
