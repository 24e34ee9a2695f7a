#include "sim/model/ledger.h"

#include <assert.h>
#include <string.h>

void ledger_allocate(struct ledger *ledger, struct arena *arena, size_t source_count,
                     size_t entry_count)
{
    *ledger = (struct ledger){
        .accounts = ARENA_NEW(arena, struct account, source_count),
        .source_count = source_count,
        .imbalances = ARENA_NEW(arena, struct imbalance, entry_count),
        .entry_count = entry_count,
    };
}

void ledger_copy(struct ledger *to, const struct ledger *from)
{
    assert(to->source_count == from->source_count && to->entry_count == from->entry_count);
    memcpy(to->accounts, from->accounts, from->source_count * sizeof *to->accounts);
    memcpy(to->imbalances, from->imbalances, from->entry_count * sizeof *to->imbalances);
    to->supplied_energy = from->supplied_energy;
    to->surplus = from->surplus;
    to->gross_impulse = from->gross_impulse;
}

void ledger_begin_tick(struct ledger *ledger)
{
    memset(ledger->imbalances, 0, ledger->entry_count * sizeof *ledger->imbalances);
}
