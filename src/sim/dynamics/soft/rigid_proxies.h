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
struct rigid_proxy {
    uint32_t body;
    bool movable;
    dvec3 position;
    dquat orientation;
    struct spatial velocity, before, acceleration;
    dvec3 inverse_mass;
    dmat3 inverse_inertia;

    /* Impulses about its centre. */
    struct spatial taken, braced;  /* in this stage: from soft bodies, and from braces */
    struct spatial opening, whole; /* in this step: the part that moved it, and all */
    struct spatial bracing;        /* the part of the braces' that moved it */

    struct spatial change; /* of its velocity, by the opening or the closing impulse */
    struct account credited, received;
    struct account *tie; /* the account of a joint that holds it, or NULL */
    double soft_mass;    /* kg: of the heaviest soft body that is near it */
};

struct rigid_proxies {
    ARRAY_OF(struct rigid_proxy) list;
    uint32_t *places;      /* by rigid body: its index in the list, or NO_INDEX */
    struct spatial *ahead; /* by rigid body: its velocity before the rigid solver's opening */

    /* Kept from step to step. */
    struct spatial *bearings; /* by rigid body: the acceleration that its constraints gave it */
    double burden;            /* the most that a soft body outweighs a constrained guest */
};

void rigid_proxies_create(struct soft_solver *solver);
void rigid_proxies_dismiss(struct rigid_proxies *proxies);
/* The body's guest, which joins at the present stage if it is new. NULL when memory ran out. The
 * pointer lasts until another joins. */
struct rigid_proxy *rigid_proxies_admit(struct soft_solver *solver, uint32_t body);
/* Drifts and kicks them into the present stage. */
void rigid_proxies_advance(struct soft_solver *solver);
void rigid_proxies_end_stage(struct soft_solver *solver);

/* Notes that a source gave it an impulse in this stage. */
void rigid_proxy_credit(struct soft_solver *solver, struct rigid_proxy *proxy,
                        struct account *source, struct spatial impulse);

/* The real bodies' share of the functions of solver.h with the same endings. */
void rigid_proxies_open(struct soft_solver *solver);
void rigid_proxies_book_opening(struct soft_solver *solver);
void rigid_proxies_close(struct soft_solver *solver);
void rigid_proxies_book_closing(struct soft_solver *solver);

static inline struct rigid_proxy *rigid_proxy_of(const struct rigid_proxies *proxies, uint32_t body)
{
    return &proxies->list.items[proxies->places[body]];
}

static inline struct spatial rigid_proxy_response(const struct rigid_proxy *proxy,
                                                  struct spatial impulse)
{
    return (struct spatial){vec_mul(proxy->inverse_mass, impulse.linear),
                            mat_apply(proxy->inverse_inertia, impulse.angular)};
}

static inline void rigid_proxy_push(struct rigid_proxy *proxy, struct spatial impulse)
{
    proxy->taken = spatial_add_scaled(proxy->taken, impulse, 1);
    if (proxy->movable)
        proxy->velocity =
            spatial_add_scaled(proxy->velocity, rigid_proxy_response(proxy, impulse), 1);
}

static inline void rigid_proxy_brace(struct rigid_proxy *proxy, struct spatial impulse)
{
    proxy->braced = spatial_add_scaled(proxy->braced, impulse, 1);
    proxy->velocity = spatial_add_scaled(proxy->velocity, rigid_proxy_response(proxy, impulse), 1);
}

#endif
