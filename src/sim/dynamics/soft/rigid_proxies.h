/* Guests: copies of the rigid bodies that soft ones touch or are tied to, sub-stepped with them.
 *
 * A guest knows nothing of its own contacts, nor of joints that are not braces (see chains.h). It
 * is borne up by what they gave it in the last step, so that a crate on the ground is at rest here
 * too. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_RIGID_PROXIES_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_RIGID_PROXIES_H

#include "sim/model/inertia.h"
#include "sim/model/ledger.h"

struct soft_solver;

/* Velocities are by the world's clock. */
struct guest {
    uint32_t body;
    bool movable;
    dvec3 position;
    dquat orientation;
    struct screw velocity, before, acceleration;
    dvec3 inverse_mass;
    dmat3 inverse_inertia;

    /* Impulses about its centre. */
    struct screw taken, braced;  /* in this stage: from soft bodies, and from braces */
    struct screw opening, whole; /* in this step: the part that moved it, and all */
    struct screw bracing;        /* the part of the braces' that moved it */

    struct screw change; /* of its velocity, by the opening or the closing impulse */
    struct account credited, received;
    struct account *tie; /* the account of a joint that holds it, or NULL */
    double soft_mass;    /* kg: of the heaviest soft body that is near it */
};

struct guests {
    ARRAY_OF(struct guest) list;
    uint32_t *places;    /* by rigid body: its index in the list, or NO_INDEX */
    struct screw *ahead; /* by rigid body: its velocity before the rigid solver's opening */

    /* Kept from step to step. */
    struct screw *bearings; /* by rigid body: the acceleration that its constraints gave it */
    double burden;          /* the most that a soft body outweighs a constrained guest */
};

void guests_create(struct soft_solver *solver);
void guests_dismiss(struct guests *guests);
/* The body's guest, which joins at the present stage if it is new. NULL when memory ran out. The
 * pointer lasts until another joins. */
struct guest *guests_admit(struct soft_solver *solver, uint32_t body);
/* Drifts and kicks them into the present stage. */
void guests_advance(struct soft_solver *solver);
void guests_end_stage(struct soft_solver *solver);

/* Notes that a source gave it an impulse in this stage. */
void guest_credit(struct soft_solver *solver, struct guest *guest, struct account *source,
                  struct screw impulse);

/* The real bodies' share of the functions of solver.h with the same endings. */
void guests_open(struct soft_solver *solver);
void guests_book_opening(struct soft_solver *solver);
void guests_close(struct soft_solver *solver);
void guests_book_closing(struct soft_solver *solver);

static inline struct guest *guest_of(const struct guests *guests, uint32_t body)
{
    return &guests->list.items[guests->places[body]];
}

static inline struct screw guest_response(const struct guest *guest, struct screw impulse)
{
    return (struct screw){vec_mul(guest->inverse_mass, impulse.linear),
                          mat_apply(guest->inverse_inertia, impulse.angular)};
}

static inline void guest_push(struct guest *guest, struct screw impulse)
{
    guest->taken = screw_add_scaled(guest->taken, impulse, 1);
    if (guest->movable)
        guest->velocity = screw_add_scaled(guest->velocity, guest_response(guest, impulse), 1);
}

static inline void guest_brace(struct guest *guest, struct screw impulse)
{
    guest->braced = screw_add_scaled(guest->braced, impulse, 1);
    guest->velocity = screw_add_scaled(guest->velocity, guest_response(guest, impulse), 1);
}

#endif
