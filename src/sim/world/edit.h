/* What a program may do to an interactive world between two ticks. All of it is booked under the
 * source `external`.
 *
 * An edit takes effect at once, but the forces and the totals follow only in world_settle, so that
 * any number of edits cost one evaluation. */
#ifndef OHAOSIM_SIM_WORLD_EDIT_H
#define OHAOSIM_SIM_WORLD_EDIT_H

#include "sim/base/archive.h"
#include "sim/world/world.h"

/* These take a running world, and values that are finite and that the body can have. They leave a
 * failure set in the stepper's arena. */

/* For the next tick. The arm is from the centre of mass to the force, in the body's frame. */
void world_apply_load(struct world *world, uint32_t body, struct spatial load, dvec3 arm);
void world_set_body(struct world *world, const struct set_action *set);
/* After set_action_find_key. */
void world_set_key(struct world *world, const struct set_action *set);

/* Call before reading the ledger or the totals, or taking a snapshot. */
void world_settle(struct world *world);
/* Of the present state, with its edits. A number comes in x. */
dvec3 world_evaluate(struct world *world, const struct expr *expr);

/* The rest is for this folder. */

/* Leaves a failure set in the stepper's arena. */
void edits_create(struct world *world);
/* Before a tick: brings the forces up to date. True if a body or a key has been set. */
bool edits_begin_tick(struct world *world);
void edits_end_tick(struct world *world);
/* The keys that were set, which come before script_repeat_changes; and all the rest. */
void edits_archive_keys(struct world *world, struct archive *archive);
void edits_archive(struct world *world, struct archive *archive);

#endif
