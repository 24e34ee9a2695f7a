/* What an island's present motion asks of the method, before any step is tried. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_LIMITS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_LIMITS_H

#include "sim/solver/island.h"

struct motion_survey {
    int contacts;        /* that bear a load, or are about to */
    int moving_contacts; /* those of them that slide or turn */
    int moving_joints;
    bool at_rest;     /* no constraint at all has its ends in relative motion */
    double step_rate; /* 1/s: the steps a second that sub-steps need to keep their rows valid */
    /* To a tick: at which soft rows bear the forces of contacts that come from the direct method,
     * well within the accuracy. */
    double substeps;

    dvec3 shock;       /* the momentum of the hardest that is about to land; zero if none is */
    bool heavy_shock;  /* that is on a body which is much lighter, and nearly still */
    bool backed_shock; /* an anchor stands against it, so the island may stop it dead */
};

/* Over the next so many seconds. */
struct motion_survey island_survey_motion(const struct solver_island *island, double seconds);

/* The steps that the direct method needs for so many seconds: a power of two. The joints' states
 * are the world's, with the loads of the last tick. */
int island_direct_steps(const struct solver_island *island, const struct joint_state *joint_states,
                        double seconds);
/* Doubles these until they are short enough for the forces that the joints have just borne. */
int island_steps_under_tension(struct solver_island *island, double seconds, int steps);
/* After a step: how many times too far any shape has gone past a mesh, beyond what was anticipated.
 * One that is knocked right through a thin wall leaves no overlap to be measured. */
double island_overrun(const struct solver_island *island);
/* Doubles these until no shape goes far along a mesh that it is near to. */
int island_steps_on_surfaces(const struct solver_island *island, double seconds, int steps);

#endif
