/* Impacts, at the moments when they happen.
 *
 * Before a step, each body is taken to fly on the parabola of its present acceleration. An impact
 * changes the flights of the bodies that it reaches, and each is then put where its new flight
 * would have begun. So the step that follows carries every body over the same time, and lands it
 * right.
 *
 * flight.c finds the moments, strike.c solves one impact, and impacts.c takes them in order. */
#ifndef OHAOSIM_SIM_SOLVE_IMPACTS_H
#define OHAOSIM_SIM_SOLVE_IMPACTS_H

#include "sim/collide/contact.h"

struct world;

/* One that is foreseen. It is void once either body has been struck again. */
struct impact {
    double time; /* s, into the step */
    uint32_t collider[2];
    uint32_t strikes; /* that its two bodies had had */
};

struct struck_body {
    double time; /* of the last */
    uint32_t strikes;
    double toil;   /* spent on its impacts, in looks at a pair of shapes */
    uint32_t node; /* in the impact that is being solved, or NO_INDEX */
};

/* A contact that takes part in an impact. */
struct party {
    struct contact contact;
    struct encounter encounter;
    struct screw velocity[2];
    bool bounces;
};

struct impacts {
    ARRAY_OF(struct impact) queue; /* a heap */
    struct struck_body *bodies;
    ARRAY_OF(uint32_t) noted; /* the bodies with strikes or toil */

    ARRAY_OF(struct party) parties;
    ARRAY_OF(struct patch) patches;
    ARRAY_OF(uint32_t) joints;
    ARRAY_OF(uint64_t) neighbours;
};

/* These two leave a failure set in the world's arena. */
void impacts_create(struct world *world);
/* True if there were any. The contacts are then up to date, but the islands are not. */
bool impacts_play(struct world *world);

/* What closes no faster than this does not bounce: one step of the force that presses it. */
double impacts_least_speed(const struct world *world, const struct contact *contact, dvec3 normal);

/* A body at a moment of the step. */
struct flight {
    dvec3 shift;
    dquat orientation;
    struct screw velocity; /* by the world's clock */
};

struct flight flight_at(const struct world *world, uint32_t body, double time);
/* Changes a flight by these velocities, of the body's own clock, from this moment on. Returns what
 * the body gained. */
struct account flight_deflect(struct world *world, uint32_t body, double time, struct screw change);
/* Fills in the party's encounter and velocities. */
void party_place(const struct world *world, struct party *party, double time);
/* Whether a point of the patch is touching and closing fast, and would not merely graze. */
bool party_strikes(const struct world *world, const struct party *party, const struct patch *patch);
/* False if the contact's own patches show that it has no impact in the step. */
bool flights_may_strike(const struct world *world, const struct contact *contact);
/* The first impact from this moment on, or infinity. The looks that it takes beyond the usual few
 * are added to `toil`. */
double flights_find_impact(const struct world *world, const struct contact *contact, double from,
                           double *toil);

/* The contact between two colliders: a copy of the world's, or a new one. */
struct contact impacts_contact(const struct world *world, uint32_t collider, uint32_t other);
/* Lists in `neighbours` the colliders that this one may hit, in ascending order. */
void impacts_find_neighbours(struct world *world, uint32_t collider);
/* Solves and books an impact. The bodies that it reached are left as the first bench's members.
 * False if they are jammed, so that it fell short. */
bool strike(struct world *world, const struct impact *impact);

#endif
