#include "sim/world/snapshot.h"

#include <string.h>

#include "sim/model/angles.h"
#include "sim/sensing/sensing.h"
#include "sim/world/snapshot_check.h"
#include "sim/dynamics/stepping/stepping.h"

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (archive->failed || size == 0)
        return;
    archive->failed =
        (archive->restoring && size > archive->left) || !archive->move(archive, bytes, size);
    archive->left -= archive->restoring && !archive->failed ? size : 0;
}

/* Fails on a count of more than `most`. */
static bool archive_count(struct archive *archive, size_t *count, size_t most)
{
    size_t moved = *count;
    ARCHIVE(archive, moved);
    archive->failed |= archive->restoring && moved > most;
    *count = archive->failed ? *count : moved;
    return !archive->failed;
}

/* After a failure the flags may be read, but mean nothing. */
static void archive_flags(struct archive *archive, bool *flags, size_t count)
{
    ARCHIVE_ALL(archive, flags, count);
    if (archive->restoring && !flags_are_valid(flags, count)) {
        memset(flags, 0, count * sizeof *flags);
        archive->failed = true;
    }
}

void archive_text(struct archive *archive, struct arena *arena, const char **text)
{
    size_t size = !archive->restoring && *text ? strlen(*text) + 1 : 0;
    if (!archive_count(archive, &size, archive->left))
        return;
    if (archive->restoring)
        *text = size ? arena_allocate(arena, size, 1) : NULL;
    archive->failed |= size && !*text;
    archive_bytes(archive, (char *)*text, size ? size - 1 : 0);
}

void archive_array(struct archive *archive, struct arena *arena, struct array *array, size_t size)
{
    size_t count = array->count;
    if (archive_count(archive, &count, archive->left / size))
        archive->failed = !array_resize(arena, array, count, size);
    archive_bytes(archive, array->items, array->count * size);
}

static void archive_state(struct archive *archive, struct world *world)
{
    struct state *state = &world->state;
    struct ledger *ledger = &state->ledger;
    ARCHIVE(archive, state->tick);
    ARCHIVE_ALL(archive, state->bodies.values, state->bodies.value_count);
    ARCHIVE_ALL(archive, state->type, world->model->body_count);
    ARCHIVE_ALL(archive, state->status, world->model->body_count);
    ARCHIVE_ALL(archive, state->angles, angles_count(world->model));
    ARCHIVE_ALL(archive, state->joint_states, world->model->joints.count);
    ARCHIVE_ALL(archive, ledger->accounts, ledger->source_count);
    ARCHIVE(archive, ledger->supplied_energy);
    ARCHIVE(archive, ledger->surplus);
    ARCHIVE(archive, ledger->gross_impulse);
    ARCHIVE(archive, state->totals);
    ARCHIVE_ARRAY(archive, world, state->touching);
    ARCHIVE(archive, state->balance_at_start);
    ARCHIVE(archive, state->adaptive_step);
    ARCHIVE_ALL(archive, state->carry, state->carry ? state->bodies.value_count : 0);
}

/* A law may have read books that have changed since, so its loads are kept and not found again. */
static void archive_loading(struct archive *archive, struct loading *loading)
{
    for (struct force_output *output = loading->outputs; output < loading->outputs + loading->count;
         output++) {
        ARCHIVE(archive, output->duty);
        ARCHIVE(archive, output->potential);
        archive_flags(archive, &output->potential_is_idle, 1);
        archive_flags(archive, &output->internal, 1);
        ARCHIVE(archive, output->passive_power);
        if (archive_count(archive, &output->count, output->force->most_loads) && output->kept)
            ARCHIVE_ALL(archive, output->loads, output->count);
    }
    ARCHIVE(archive, loading->view.time);
    ARCHIVE_ALL(archive, loading->net, loading->view.model->body_count);
    ARCHIVE(archive, loading->potential);
    ARCHIVE(archive, loading->idle_potential);
    ARCHIVE(archive, loading->reads);
    ARCHIVE_ALL(archive, loading->frozen.values, loading->frozen.value_count);
}

/* What events did to forces and joints is done again, before the state that it disturbs is read. */
static void archive_script(struct archive *archive, struct world *world)
{
    const struct model *model = world->model;
    struct script *script = &world->script;
    archive_count(archive, &script->next_timed, model->timed_events.count);
    ARCHIVE(archive, script->turns);
    ARCHIVE_ALL(archive, script->last_turn, model->events.count);
    archive_flags(archive, script->held, model->conditional_events.count);
    ARCHIVE_ALL(archive, script->parked, model->events.count ? model->body_count : 0);
    if (archive->restoring && !archive->failed)
        script_repeat_changes(world);
}

static void archive_contacts(struct archive *archive, struct world *world)
{
    struct contacts *contacts = &world->contacts;
    uint32_t colliders = world->model->colliders.count;
    ARCHIVE_ALL(archive, contacts->broad.boxes, colliders);
    ARCHIVE_ALL(archive, contacts->broad.exact, colliders);
    archive_flags(archive, contacts->broad.moved, colliders);
    ARCHIVE_ARRAY(archive, world, contacts->list);
    ARCHIVE_ARRAY(archive, world, contacts->patches);
    ARCHIVE(archive, contacts->most_patches);
    ARCHIVE_ALL(archive, contacts->first, (size_t)colliders + 1);
    archive_flags(archive, contacts->disturbed, world->model->body_count);
    archive_flags(archive, &contacts->any_disturbed, 1);
    if (archive->restoring && !archive->failed)
        tree_build(&contacts->broad.tree, contacts->broad.boxes);
}

static void archive_constraints(struct archive *archive, struct world *world)
{
    struct constraints *constraints = &world->constraints;
    uint32_t bodies = world->model->body_count;
    ARCHIVE_ALL(archive, constraints->bodies, world->model->rigid_count);
    ARCHIVE_ALL(archive, constraints->joints, world->model->joints.count);
    ARCHIVE(archive, constraints->islands.awake_count); /* which decides how the next tick is cut */
    ARCHIVE_ALL(archive, world->stepping->needs, bodies);
    archive_flags(archive, world->stepping->engaged, bodies);
    if (!world->model->settings.sleep)
        return;
    ARCHIVE(archive, world->sleep.count);
    ARCHIVE_ALL(archive, world->sleep.still, bodies);
    ARCHIVE_ALL(archive, world->sleep.drift, bodies);
    ARCHIVE_ALL(archive, world->sleep.load, bodies);
}

static void archive_solver_report(struct archive *archive, struct solver_report *report)
{
    ARCHIVE(archive, report->worst);
    ARCHIVE(archive, report->unconverged);
    archive_flags(archive, &report->any_unconverged, 1);
    ARCHIVE(archive, report->substeps);
    ARCHIVE(archive, report->stored);
}

/* A repeated tick leaves the touches, the imbalances and the solver's report as they were. */
static void archive_standstill(struct archive *archive, struct world *world)
{
    struct standstill *standstill = &world->standstill;
    struct ledger *ledger = &world->state.ledger;
    archive_flags(archive, &standstill->reached, 1);
    if (!standstill->reached)
        return;
    ARCHIVE_ARRAY(archive, world, standstill->deliveries);
    archive->failed |= standstill->deliveries.count != ledger->source_count;
    ARCHIVE(archive, standstill->gross_impulse);
    ARCHIVE_ARRAY(archive, world, world->touches);
    ARCHIVE_ALL(archive, ledger->imbalances, ledger->entry_count);
    ARCHIVE(archive, world->deepest);
    ARCHIVE(archive, world->steps);
    archive_solver_report(archive, &world->constraints.report);
}

static void archive_sensing(struct archive *archive, struct world *world)
{
    const struct model *model = world->model;
    struct sensing *sensing = world->sensing;
    ARCHIVE_ALL(archive, world->state.sensor_counts, model->sensors.count);
    ARCHIVE_ALL(archive, world->state.ray_hits, model->rays.count);
    ARCHIVE_ARRAY(archive, world, sensing->inside);
    ARCHIVE_ARRAY(archive, world, sensing->all_hits);
    ARCHIVE_ARRAY(archive, world, sensing->zones.occupants);
    ARCHIVE_ALL(archive, sensing->zones.first, model->sensors.count + 1);
}

static void archive_finding(struct archive *archive, struct arena *arena, struct finding *finding)
{
    ARCHIVE(archive, finding->count);
    if (finding->count == 0)
        return;
    ARCHIVE(archive, finding->tick);
    ARCHIVE(archive, finding->sources);
    ARCHIVE(archive, finding->bodies);
    ARCHIVE(archive, finding->message);
    ARCHIVE(archive, finding->fix);
    for (int i = 0; i < FINDING_MOST_FIGURES; i++) {
        archive_text(archive, arena, &finding->measured[i].name);
        ARCHIVE(archive, finding->measured[i].value);
    }
}

static void archive_diagnosis(struct archive *archive, struct world *world)
{
    struct diagnosis *diagnosis = &world->diagnosis;
    for (int code = 0; code < FINDING_COUNT; code++)
        archive_finding(archive, &world->arena, &diagnosis->findings[code]);
    ARCHIVE_ALL(archive, diagnosis->reported, world->loading.count + world->model->joints.count);
    ARCHIVE_ALL(archive, diagnosis->passive_work, world->loading.count);
    ARCHIVE(archive, diagnosis->first_injector);
    ARCHIVE(archive, diagnosis->solver);
    ARCHIVE(archive, diagnosis->energy);
    ARCHIVE(archive, diagnosis->momentum);
    ARCHIVE(archive, diagnosis->angular_momentum);
    ARCHIVE(archive, diagnosis->eased_work);
    ARCHIVE(archive, diagnosis->stability_tick);
    ARCHIVE(archive, diagnosis->stability_kinetic);
}

static void archive_readings(struct archive *archive, struct reading *readings,
                             const struct list *measurements)
{
    for (size_t i = 0; i < measurements->count; i++) {
        struct reading *reading = &readings[i];
        const struct measurement *measurement = measurements->items[i];
        ARCHIVE(archive, reading->value);
        ARCHIVE(archive, reading->count);
        ARCHIVE(archive, reading->lost);
        archive_flags(archive, &reading->held, 1);
        archive_flags(archive, &reading->settled, 1);
        archive_flags(archive, &reading->passed, 1);
        ARCHIVE_ALL(archive, reading->samples, reading->samples ? measurement->sample_count : 0);
    }
}

void world_archive_motion(struct world *world, struct archive *archive)
{
    archive_state(archive, world);
    archive_contacts(archive, world);
    archive_constraints(archive, world);
}

void world_archive(struct world *world, struct archive *archive)
{
    archive_script(archive, world);
    archive_state(archive, world);
    archive_loading(archive, &world->loading);
    if (world->constraints.possible) {
        archive_contacts(archive, world);
        archive_constraints(archive, world);
        archive_standstill(archive, world);
    }
    if (world->sensing)
        archive_sensing(archive, world);
    soft_archive(world, archive);
    archive_diagnosis(archive, world);
    archive_readings(archive, world->readings.metrics, &world->model->metrics);
    archive_readings(archive, world->readings.expectations, &world->model->expectations);
    ARCHIVE(archive, world->readings.stop_held_since);
    if (archive->restoring && !archive->failed)
        archive->failed = !restored_world_is_valid(world);
    if (archive->restoring && !archive->failed && world->constraints.possible)
        islands_list_joints(world);
}
