/* Impacts, solved at their times of impact.
 *
 * Before a step, each body is taken to follow a ballistic path. An impact deflects the paths of the
 * bodies that it reaches, and each is moved to where its new path would have started. The step that
 * follows then carries all bodies over the same interval, and each ends in the right place. That is
 * exact only for a body in free flight. If constraints support it, or a mesh is about to, the step
 * is cut at the impact, and the next begins with it.
 *
 * time_of_impact.c finds the times, impact_solve.c solves one impact, and impacts.c orders them.
 * All memory is in the island's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_IMPACTS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_IMPACTS_H

#include "sim/solver/ballistic.h"

/* A predicted impact. It is stale once either body has had another. */
struct impact {
    double time;      /* s, into the step */
    uint32_t contact; /* among the island's */
    uint32_t count;   /* the impacts that its two bodies had had when it was predicted */
};

/* What the impacts of a step have done to a node. */
struct impact_body {
    double time; /* of its last impact */
    uint32_t count;
    uint32_t place; /* its index in the system of the present impact, or NO_INDEX */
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

/* Zeroed, it is empty. */
struct impacts {
    ARRAY_OF(struct impact) queue;       /* a heap */
    ARRAY_OF(struct impact_body) bodies; /* by node, and one more */
    ARRAY_OF(uint32_t) incident;         /* each body's contacts, then its joints */

    size_t largest; /* the most bodies in one impact of the step */
    /* In seconds. The step may be cut at an impact if both parts are at least `min_part`. `cut` is
     * where it should be cut, or 0. */
    double min_part, cut;

    /* Of the impact that is being solved. */
    ARRAY_OF(struct impact_contact) contacts;
    ARRAY_OF(struct contact_manifold) manifolds;
    ARRAY_OF(uint32_t) joints;
    ARRAY_OF(struct spatial) mid_velocities; /* each body's velocity halfway through it */

    ARRAY_OF(struct impact_record) records; /* of all the islands of this step of the world */
    double elapsed;                         /* s, of that step before the island's present one */
};

/* Finds and solves the step's impacts, and returns true if there were any. The contacts are then up
 * to date, unless `cut` is set. */
bool impacts_solve(struct solver_island *island, struct impacts *impacts);

/* Sets the relative pose and the velocities, at this time on the ballistic paths. */
void impact_contact_place(const struct solver_island *island, struct impact_contact *placed,
                          double time);
/* Whether a point of the manifold is touching and closing fast, and would not merely graze. */
bool impact_contact_collides(const struct solver_island *island,
                             const struct impact_contact *placed,
                             const struct contact_manifold *manifold);
/* False if the contact's own manifolds show that it has no impact in the step. */
bool impact_is_possible(const struct solver_island *island, const struct island_contact *edge);
/* The first time of impact at or after `from`, or infinity. */
double time_of_impact(struct solver_island *island, struct impact_contact placed, double from);

/* Solves and books an impact. The bodies that it reached are left in the island's system. False if
 * its rows were not met. */
bool impact_solve(struct solver_island *island, struct impacts *impacts,
                  const struct impact *impact);

/* Gives contact_collide the contact's present normal, and none of its forces. Returns the count. */
static inline int impact_recall_normal(const struct solver_island *island,
                                       const struct contact *contact,
                                       struct contact_manifold *manifolds)
{
    if (contact->manifold_count)
        manifolds[0] = (struct contact_manifold){island_manifolds(island, contact)->normal};
    return contact->manifold_count > 0;
}

/* The contact_closing of the bodies' present displacements. */
double island_closing(const struct solver_island *island, const struct contact *contact,
                      const uint32_t node[2]);

#endif
