/* The ledger: the work and impulse that each source has delivered to the dynamic bodies since
 * tick 0. Its arrays belong to the arena that ledger_allocate is given. */
#ifndef OHAOSIM_SIM_MODEL_LEDGER_H
#define OHAOSIM_SIM_MODEL_LEDGER_H

#include <stdint.h>

#include "sim/base/arena.h"
#include "sim/math/vec.h"

struct account {
    double work;           /* J */
    dvec3 impulse;         /* N s */
    dvec3 angular_impulse; /* N m s, about the origin */
};

/* The net impulse of an internal force on all its bodies, which Newton's third law makes zero.
 * The `gross` fields sum the magnitudes of the terms, to tell rounding from a real remainder. */
struct imbalance {
    dvec3 impulse, angular_impulse;
    double gross_impulse, gross_angular_impulse;
};

struct ledger {
    struct account *accounts; /* by source */
    size_t source_count;
    struct imbalance *imbalances; /* by acting force, over the present tick only */
    size_t entry_count;

    /* J: the energy brought in by work that no potential accounts for, by moving anchors, and by
     * potentials that were switched on or off. */
    double supplied_energy;
    /* J: positive work of passive constraints that is not yet cancelled; see
     * ledger_post_dissipation. */
    double surplus;
    double gross_impulse; /* N s: the sum of the contact impulses' sizes, to bound their rounding */
};

void ledger_allocate(struct ledger *ledger, struct arena *arena, size_t source_count,
                     size_t entry_count);
void ledger_copy(struct ledger *to, const struct ledger *from);
void ledger_begin_tick(struct ledger *ledger);

static inline void ledger_swap_accounts(struct ledger *ledger, struct ledger *other)
{
    struct account *accounts = ledger->accounts;
    ledger->accounts = other->accounts;
    other->accounts = accounts;
}

/* Adds an impulse through a body's centre of mass and an angular impulse about it, but not their
 * work. */
static inline void account_add(struct account *account, dvec3 center, dvec3 impulse,
                               dvec3 angular_impulse)
{
    account->impulse = vec_add(account->impulse, impulse);
    account->angular_impulse =
        vec_add(account->angular_impulse, vec_add(vec_cross(center, impulse), angular_impulse));
}

static inline void account_add_scaled(struct account *account, const struct account *more,
                                      double weight)
{
    account->work += weight * more->work;
    account->impulse = vec_add_scaled(account->impulse, more->impulse, weight);
    account->angular_impulse =
        vec_add_scaled(account->angular_impulse, more->angular_impulse, weight);
}

static inline void account_merge(struct account *account, const struct account *more)
{
    account_add_scaled(account, more, 1);
}

/* Adds `weight` times a delivery to a source's column. */
static inline void ledger_post(struct ledger *ledger, uint32_t source,
                               const struct account *delivery, double weight)
{
    account_add_scaled(&ledger->accounts[source], delivery, weight);
}

/* The same for a source with no potential, all of whose work is supplied energy. */
static inline void ledger_post_supply(struct ledger *ledger, uint32_t source,
                                      const struct account *delivery, double weight)
{
    ledger_post(ledger, source, delivery, weight);
    ledger->supplied_energy += weight * delivery->work;
}

/* Books the work of constraints that should only dissipate. Negative work counts as supplied
 * energy, while positive work stays in the residual, as `surplus`. Later negative work first
 * cancels the surplus, so that the small exchange between the two halves of a step does not
 * accumulate as a loss. */
static inline void ledger_post_dissipation(struct ledger *ledger, double work)
{
    ledger->supplied_energy += scalar_min(ledger->surplus + work, 0);
    ledger->surplus = scalar_max(ledger->surplus + work, 0);
}

#endif
