/* The limits that an island's present motion sets on the method and the step, before any step is
 * tried. Nothing here allocates. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_LIMITS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_STEP_LIMITS_H

#include "sim/solver/island.h"

struct motion_survey {
    int contacts;        /* that bear a load, or are about to */
    int moving_contacts; /* those of them that slide or turn */
    int moving_joints;
    bool at_rest;     /* no constraint has its bodies in relative motion */
    double step_rate; /* 1/s: steps a second that keep soft rows' linearisation valid */
    /* Per tick: enough for soft rows to carry the direct method's contact forces well within the
     * accuracy. */
    double substeps;

    dvec3 impact_momentum; /* of the hardest coming impact; zero if there is none */
    bool impact_is_heavy;  /* its target is much lighter, and nearly still */
    bool impact_is_backed; /* an anchor opposes it, so the island may stop it dead */
};

/* Looks `seconds` ahead. */
struct motion_survey island_survey_motion(const struct solver_island *island, double seconds);
/* The same for the whole tick of an island that is already sub-stepped. Its counts may fall short,
 * unless it is at rest or an impact is heavy. */
struct motion_survey island_survey_pile(const struct solver_island *island);

/* The steps that the direct method needs for `seconds`: a power of two. The joints' states are the
 * world's, with the loads of the last tick. */
int island_direct_steps(const struct solver_island *island, const struct joint_state *joint_states,
                        double seconds);
/* Doubles `steps` until they are short enough for the joints' latest forces. */
int island_steps_under_tension(struct solver_island *island, double seconds, int steps);
/* After a step: the furthest that a shape went beyond its predicted approach to a mesh, as a ratio
 * to the limit. A shape that tunnels through a thin wall leaves no overlap to measure. */
double island_overrun(const struct solver_island *island);
/* Doubles `steps` until no shape moves more than max_surface_travel along a nearby mesh. */
int island_steps_on_surfaces(const struct solver_island *island, double seconds, int steps);

#endif
