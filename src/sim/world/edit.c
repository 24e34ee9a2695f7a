#include "sim/world/edit.h"

#include <assert.h>

#include "sim/dynamics/totals.h"
#include "sim/events/actions.h"
#include "sim/expr/live_totals.h"
#include "sim/forces/external.h"
#include "sim/forces/zones.h"
#include "sim/world/step.h"

struct edits {
    struct external external;
    bool any_set;       /* a body or a key, since the last tick */
    bool unsettled;     /* and since the forces were evaluated */
    bool loads_changed; /* since then too */
};

void edits_create(struct world *world)
{
    const struct model *model = world->model;
    struct arena *arena = &world->stepper->arena;
    if (!model->interactive || !(world->edits = ARENA_NEW(arena, struct edits, 1)) || arena->failed)
        return;
    struct external *external = &world->edits->external;
    *external = *(const struct external *)model->acting.items[model->external_entry];
    external->loads = ARENA_NEW(arena, struct external_load, model->body_count);
    external->loaded = ARENA_NEW(arena, uint32_t, model->body_count);
    world->stepper->accumulator.outputs[model->external_entry].force = &external->field.force;
}

void world_apply_load(struct world *world, uint32_t body, struct spatial load, dvec3 arm)
{
    assert(world->stop == STOP_RUNNING && state_is_free(world->state, body));
    external_apply(&world->edits->external, body, load, arm);
    world->edits->loads_changed = true;
}

void world_set_body(struct world *world, const struct set_action *set)
{
    assert(world->stop == STOP_RUNNING && set->body < world->model->body_count);
    struct account gained = {0};
    action_set_body(&world->script, set, &gained);
    ledger_post_supply(&world->state->ledger, world->model->external_source, &gained, 1);
    world->edits->any_set = world->edits->unsettled = true;
}

void world_set_key(struct world *world, const struct set_action *set)
{
    assert(world->stop == STOP_RUNNING);
    script_set_key(&world->script, set);
    world->edits->any_set = world->edits->unsettled = true;
}

/* What that changes of the potential energy is the program's work. */
static void evaluate_forces(struct world *world)
{
    struct accumulator *accumulator = &world->stepper->accumulator;
    struct account gained = {.work = accumulator->idle_potential - accumulator->potential};
    accumulator_evaluate(accumulator, &world->state->bodies, world_time(world));
    gained.work += accumulator->potential - accumulator->idle_potential;
    ledger_post_supply(&world->state->ledger, world->model->external_source, &gained, 1);
}

void world_settle(struct world *world)
{
    if (!world->edits->unsettled)
        return;
    world->edits->unsettled = false;
    evaluate_forces(world);
    struct totals *totals = &world->state->totals, of_last_tick = *totals;
    totals_measure(world->stepper);
    totals->contact_count = of_last_tick.contact_count;
    totals->max_depth = of_last_tick.max_depth;
}

dvec3 world_evaluate(struct world *world, const struct expr *expr)
{
    world_settle(world);
    struct accumulator *accumulator = &world->stepper->accumulator;
    struct expr_context context = world_context(world, world->state);
    context.metrics = world->readings.known;
    context.mid_tick = world->edits->any_set;
    if (world->edits->any_set && (expr_reads(expr) & READS_SENSES)) {
        struct live_totals *live_totals = accumulator->view.live_totals;
        zones_count(accumulator->view.zones, accumulator, live_totals->sensor_counts);
        live_totals_measure(live_totals, world->model, world->state, context.bodies);
        context.live_totals = live_totals;
    }
    return expr_evaluate(expr, &context);
}

bool edits_begin_tick(struct world *world)
{
    struct edits *edits = world->edits;
    struct stepper *stepper = world->stepper;
    world_settle(world);
    if (edits->loads_changed) {
        step_refresh_forces(stepper);
        stepper->steady_state.reached = false;
    }
    return edits->any_set;
}

void edits_end_tick(struct world *world)
{
    struct edits *edits = world->edits;
    edits->any_set = false;
    edits->loads_changed = edits->external.loaded_count > 0;
    external_clear(&edits->external);
}

/* A key that is restored is checked as if the program had set it. */
static void archive_key(struct world *world, struct archive *archive, struct set_key key)
{
    struct script *script = &world->script;
    archive_text(archive, &world->stepper->arena, &key.set.path);
    ARCHIVE(archive, key.set.value.value);
    archive_flags(archive, &key.set.value.is_vector, 1);
    ARCHIVE(archive, key.turn);
    if (!archive->restoring || archive->failed)
        return;
    size_t count = script->keys.count;
    if (key.set.path && set_action_find_key(&key.set, MODEL_SETUP((struct model *)world->model)))
        script_set_key(script, &key.set);
    archive->failed = script->keys.count == count;
    if (!archive->failed)
        ((struct set_key *)script->keys.items[count])->turn = key.turn;
}

void edits_archive_keys(struct world *world, struct archive *archive)
{
    const struct list *keys = &world->script.keys;
    size_t count = keys->count;
    archive_count(archive, &count, archive->left);
    for (size_t i = 0; i < count && !archive->failed; i++)
        archive_key(world, archive,
                    archive->restoring ? (struct set_key){0} : *(struct set_key *)keys->items[i]);
}

static void archive_loads(struct external *external, struct archive *archive, uint32_t body_count)
{
    size_t count = external->loaded_count;
    archive_count(archive, &count, body_count);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        uint32_t body = archive->restoring ? 0 : external->loaded[i];
        ARCHIVE(archive, body);
        archive->failed |= body >= body_count;
        if (archive->failed)
            return;
        if (archive->restoring)
            external_apply(external, body, (struct spatial){0}, vec_zero());
        archive_bytes(archive, &external->loads[body], offsetof(struct external_load, applied));
    }
}

void edits_archive(struct world *world, struct archive *archive)
{
    struct edits *edits = world->edits;
    assert(!edits->unsettled);
    archive_loads(&edits->external, archive, world->model->body_count);
    archive_flags(archive, &edits->any_set, 1);
    archive_flags(archive, &edits->loads_changed, 1);
    ARCHIVE_ARRAY(archive, &world->stepper->arena, world->stepper->touches.list);
    size_t stop = world->stop;
    archive_count(archive, &stop, STOP_DIVERGED);
    world->stop = (enum stop_reason)stop;
}
