#include "sim/world/snapshot.h"

#include <string.h>
#include <xxhash.h>

#include "sim/dynamics/stepping/archive.h"
#include "sim/events/own_model.h"
#include "sim/measure/tick_path.h"
#include "sim/sensing/sensing.h"
#include "sim/world/edit.h"
#include "sim/world/snapshot_check.h"

/* What events did to forces and joints is done again, before the state that it disturbs is read. */
static void archive_script(struct archive *archive, struct world *world)
{
    const struct model *model = world->model;
    struct script *script = &world->script;
    if (world->edits || model->events.count)
        edits_archive_keys(world, archive);
    if (script->own_model)
        own_model_archive(script->own_model, archive);
    archive_count(archive, &script->next_timed, model->timed_events.count);
    ARCHIVE(archive, script->turns);
    ARCHIVE_ALL(archive, script->last_turn, model->events.count);
    archive_flags(archive, script->held, script->condition_count);
    ARCHIVE_ALL(archive, script->parked, script_parked_count(model));
    if (archive->restoring && !archive->failed)
        script_repeat_changes(script);
}

static void archive_sensing(struct archive *archive, struct world *world)
{
    const struct model *model = world->model;
    struct sensing *sensing = world->sensing;
    ARCHIVE_ALL(archive, world->state->sensor_counts, model->sensors.count);
    ARCHIVE_ALL(archive, world->state->ray_hits, model->rays.count);
    ARCHIVE_ARRAY(archive, &world->stepper->arena, sensing->inside);
    ARCHIVE_ARRAY(archive, &world->stepper->arena, sensing->all_hits.hits);
    ARCHIVE_ARRAY(archive, &world->stepper->arena, sensing->zones.occupants);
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
    for (int i = 0; i < FINDING_MAX_FIGURES; i++) {
        archive_text(archive, arena, &finding->measured[i].name);
        ARCHIVE(archive, finding->measured[i].value);
    }
}

static void archive_diagnosis(struct archive *archive, struct world *world)
{
    struct diagnosis *diagnosis = &world->diagnosis;
    for (int code = 0; code < FINDING_COUNT; code++)
        archive_finding(archive, &world->stepper->arena, &diagnosis->findings[code]);
    ARCHIVE_ALL(archive, diagnosis->reported,
                world->stepper->accumulator.count + world->model->joints.count);
    ARCHIVE_ALL(archive, diagnosis->passive_work, world->stepper->accumulator.count);
    ARCHIVE(archive, diagnosis->first_injector);
    ARCHIVE(archive, diagnosis->solver);
    ARCHIVE(archive, diagnosis->energy);
    ARCHIVE(archive, diagnosis->momentum);
    ARCHIVE(archive, diagnosis->angular_momentum);
    ARCHIVE(archive, diagnosis->stability_tick);
    ARCHIVE(archive, diagnosis->stability_kinetic);
}

static void archive_readings(struct archive *archive, struct metric_reading *readings,
                             const struct list *measurements)
{
    for (size_t i = 0; i < measurements->count; i++) {
        struct metric_reading *reading = &readings[i];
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

static void archive_crossings(struct archive *archive, struct world *world)
{
    struct readings *readings = &world->readings;
    struct arena *arena = &world->stepper->arena;
    ARCHIVE_ARRAY(archive, arena, readings->path->contacts.at_end.keys);
    ARRAY_EACH(const uint64_t, key, readings->path->contacts.at_end.keys)
        archive->failed |=
            *key >> 32 >= world->model->body_count || (uint32_t)*key >= world->model->body_count;
    for (size_t i = 0; i < world->model->metrics.count; i++) {
        struct crossing_series *series = readings->metrics[i].crossings;
        if (!series)
            continue;
        ARCHIVE_ARRAY(archive, arena, series->values);
        ARCHIVE_ARRAY(archive, arena, series->times);
        size_t kept = readings_values(readings, i).count;
        archive->failed |= series->values.count < kept || series->times.count < kept;
    }
}

void world_archive(struct world *world, struct archive *archive)
{
    archive_script(archive, world);
    stepper_archive(world->stepper, archive);
    if (world->edits)
        edits_archive(world, archive);
    if (world->sensing)
        archive_sensing(archive, world);
    archive_diagnosis(archive, world);
    archive_readings(archive, world->readings.metrics, &world->model->metrics);
    archive_readings(archive, world->readings.expectations, &world->model->expectations);
    ARCHIVE(archive, world->readings.stop_held_since);
    if (world->readings.path)
        archive_crossings(archive, world);
    if (archive->restoring && !archive->failed)
        archive->failed = !restored_world_is_valid(world);
    if (archive->restoring && !archive->failed && world->stepper->constraints.possible)
        islands_list_joints(world->stepper);
}

uint64_t snapshot_layout(void)
{
    const uint64_t sizes[] = {sizeof(struct world),       sizeof(struct stepper),
                              sizeof(struct contact),     sizeof(struct contact_manifold),
                              sizeof(struct joint_cache), sizeof(struct body_cache),
                              sizeof(struct joint_state)};
    return XXH64(sizes, sizeof sizes, 0);
}
