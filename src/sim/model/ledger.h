/* The ledger: what each source has delivered to the dynamic bodies since tick 0. */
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

/* What one entry between bodies gave to all its ends together, which should be nothing. `gross`
 * sums the sizes of the terms, and tells rounding from a real remainder. */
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
    /* J: what passive constraints have given and not yet taken back, which is no supply. */
    double surplus;
    double
        gross_impulse; /* N s: the contacts' impulses, which may cancel but leave their rounding */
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

/* Adds an impulse through a body's centre of mass and a twist about it, but not their work. */
static inline void account_add(struct account *account, dvec3 center, dvec3 impulse, dvec3 twist)
{
    account->impulse = vec_add(account->impulse, impulse);
    account->angular_impulse =
        vec_add(account->angular_impulse, vec_add(vec_cross(center, impulse), twist));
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

/* Counts the work of constraints that should only dissipate. What they add stays in the residual. A
 * step's two halves give and take a little even so, and that must not add up to a loss. */
static inline void ledger_post_dissipation(struct ledger *ledger, double work)
{
    ledger->supplied_energy += scalar_min(ledger->surplus + work, 0);
    ledger->surplus = scalar_max(ledger->surplus + work, 0);
}

#endif
