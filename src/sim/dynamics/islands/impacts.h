/* Impacts, at the moments when they happen.
 *
 * Before a step, each body is taken to fly on the parabola of its present acceleration. An impact
 * changes the flights of the bodies that it reaches, and each is then put where its new flight
 * would have begun. So the step that follows carries every body over the same time, and lands it
 * right. That holds only for a body that flies freely. Where constraints bear it, or a surface is
 * about to, the step is cut short at the impact, and the next begins with it.
 *
 * time_of_impact.c finds the moments, impact.c solves one, and impacts.c takes them in order. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_IMPACTS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_IMPACTS_H

#include "sim/solver/ballistic.h"

/* One that is foreseen. It is void once either body has been struck again. */
struct impact {
    double time;      /* s, into the step */
    uint32_t contact; /* among the island's */
    uint32_t count;   /* of the impacts that its two bodies had had */
};

/* What the impacts of a step have done to a node. */
struct impact_body {
    double time; /* of the last */
    uint32_t count;
    uint32_t place; /* in the system of the impact that is being solved, or NO_INDEX */
    uint32_t first_contact, first_joint; /* in `incident` */
};

/* A contact at some moment of the step. */
struct impact_contact {
    struct contact contact; /* a copy */
    const uint32_t *node;
    struct relative_pose pose;
    struct spatial velocity[2];
    bool bounces;
};

/* Zeroed, it is empty. Its memory is the island's. */
struct impacts {
    ARRAY_OF(struct impact) queue;       /* a heap */
    ARRAY_OF(struct impact_body) bodies; /* by node, and one more */
    ARRAY_OF(uint32_t) incident;         /* each body's contacts, then its joints */

    size_t largest; /* the most bodies in one impact of the step */
    /* In seconds. The step may be cut short at an impact if that leaves both parts as long as the
     * first. The second is where it should be, or 0. */
    double min_part, cut;

    /* Of the impact that is being solved. */
    ARRAY_OF(struct impact_contact) contacts;
    ARRAY_OF(struct contact_manifold) manifolds;
    ARRAY_OF(uint32_t) joints;
    ARRAY_OF(struct spatial) means; /* each body's velocity halfway through it */

    ARRAY_OF(struct impact_record) records; /* of all the islands of this step of the world */
    double elapsed;                         /* s, of that step before the island's present one */
};

/* True if there were any. The contacts are then up to date, unless the step is to be cut. */
bool impacts_play(struct solver_island *island, struct impacts *impacts);

/* Sets the encounter and the velocities. */
void impact_contact_place(const struct solver_island *island, struct impact_contact *placed,
                          double time);
/* Whether a point of the patch is touching and closing fast, and would not merely graze. */
bool impact_contact_strikes(const struct solver_island *island, const struct impact_contact *placed,
                            const struct contact_manifold *manifold);
/* False if the contact's own patches show that it has no impact in the step. */
bool impact_is_possible(const struct solver_island *island, const struct island_contact *edge);
/* The first from this moment on, or infinity. */
double time_of_impact(struct solver_island *island, struct impact_contact placed, double from);

/* Solves and books an impact. The bodies that it reached are left as the system's. False if they
 * are jammed, so that it fell short. */
bool impact_solve(struct solver_island *island, struct impacts *impacts,
                  const struct impact *impact);

#endif
