/* Every object is created first, and then the file goes into HDF5's single-writer mode, in which a
 * kill at any write leaves the committed frames readable. */
#include "io/result/run_writer.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "io/files/part_file.h"
#include "io/report/report.h"
#include "io/result/checkpoint.h"
#include "io/result/event_tables.h"
#include "io/result/frame.h"
#include "io/result/provenance.h"
#include "io/result/sensor_series.h"
#include "io/result/soft_series.h"
#include "sim/expr/control.h"
#include "sim/joints/joint.h"

enum {
    BLOCK_BYTES = 8 << 20,
    LARGE_BLOCK_BYTES = 2 << 20, /* worth a trip to the disk of its own */
    MAX_BLOCK_FRAMES = 1024,
    METADATA_BYTES = 48 << 10,
    BYTES_PER_NAME = 64,
    CROSSINGS_IN_CHUNK = 256
};

struct run_writer {
    const struct scene *scene;
    struct json scene_text; /* until it is written */
    struct world *world;
    struct part_file part;
    struct checkpoint checkpoint;
    struct h5 h5;
    struct arena arena;
    struct string_table strings;
    struct table frames;
    struct event_tables rows;
    int64_t recorded_tick, observed_tick;
    struct solver_peaks solver; /* since the last frame */
};

static size_t fixed_bytes(const struct scene *scene)
{
    const struct model *model = &scene->model;
    size_t bytes = METADATA_BYTES + BYTES_PER_NAME * model->sources.count +
                   ((size_t)3 * BYTES_PER_NAME + sizeof(struct mass_properties)) *
                       output_body_count(&scene->output, model);
    bytes += soft_series_fixed_bytes(&scene->output, model);
    if (output_records(&scene->output, RECORD_CONTACTS))
        bytes += (size_t)BYTES_PER_NAME * (2 * (size_t)model->body_count - model->rigid_count);
    else if (model->sensors.count || model->rays.count)
        bytes += (size_t)BYTES_PER_NAME * model->rigid_count;
    bytes += (size_t)3 * BYTES_PER_NAME *
             (model->joints.count + model->events.count + model->states.count);
    if (model->events.count) /* which may name any body */
        bytes += (size_t)BYTES_PER_NAME * model->body_count;
    bytes += sensor_series_fixed_bytes(model);
    for (size_t i = 0; i < model->metrics.count; i++)
        bytes += 1024 + 2 * sizeof(double) *
                            ((const struct measurement *)model->metrics.items[i])->sample_count;
    for (size_t i = 0; i < scene->inputs.sources.count; i++)
        bytes += ((const struct source *)scene->inputs.sources.items[i])->length;
    return bytes;
}

double run_file_bytes(const struct scene *scene)
{
    return (double)(fixed_bytes(scene) + event_tables_min_bytes(&scene->output, &scene->model)) +
           (double)frame_bytes(&scene->output, &scene->model) *
               (double)output_frame_count(&scene->output, &scene->model.settings);
}

struct size_text describe_size(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    struct size_text size;
    format_into(size.text, sizeof size.text, "%.3g %s", bytes, units[unit]);
    return size;
}

static void add_bodies(struct run_writer *writer)
{
    const struct scene *scene = writer->scene;
    struct h5 *h5 = &writer->h5;
    struct arena arena = {0};
    uint32_t count = output_body_count(&scene->output, &scene->model);
    const char **names = ARENA_NEW(&arena, const char *, count),
               **types = ARENA_NEW(&arena, const char *, count);
    double *masses = ARENA_NEW(&arena, double, count);
    dvec3 *centers = ARENA_NEW(&arena, dvec3, count);
    dmat3 *inertias = ARENA_NEW(&arena, dmat3, count);
    for (uint32_t i = 0; !arena.failed && i < count; i++) {
        const struct body *body = model_body(&scene->model, output_body(&scene->output, i));
        names[i] = body->name;
        types[i] = body_type_names[body->type];
        masses[i] = body->solid.mass;
        centers[i] = body->solid.center;
        inertias[i] = body->solid.inertia;
    }
    if (!arena.failed) {
        h5_add_group(h5, "/bodies");
        h5_add_axis(h5, (struct h5_dataset){"/bodies/body", H5_TEXT}, count, names);
        h5_add(h5, (struct h5_dataset){"/bodies/name", H5_TEXT, "", {"body"}}, names);
        h5_add(h5, (struct h5_dataset){"/bodies/type", H5_TEXT, "", {"body"}}, types);
        h5_add(h5, (struct h5_dataset){"/bodies/mass", H5_REAL, "kg", {"body"}}, masses);
        h5_add(h5, (struct h5_dataset){"/bodies/center_of_mass", H5_REAL, "m", {"body", "xyz"}},
               centers);
        h5_add(h5,
               (struct h5_dataset){"/bodies/inertia", H5_REAL, "kg m^2", {"body", "xyz", "xyz2"}},
               inertias);
    }
    writer->arena.failed |= arena.failed;
    arena_free(&arena);
}

static void add_joints(struct run_writer *writer)
{
    const struct list *joints = &writer->scene->model.joints;
    const char **names = ARENA_NEW(&writer->arena, const char *, joints->count);
    if (!names)
        return;
    for (size_t i = 0; i < joints->count; i++)
        names[i] = ((const struct joint *)joints->items[i])->name;
    h5_add_group(&writer->h5, "/joints");
    h5_add_axis(&writer->h5, (struct h5_dataset){"/joints/joint", H5_TEXT}, joints->count, names);
    h5_add(&writer->h5, (struct h5_dataset){"/joints/name", H5_TEXT, "", {"joint"}}, names);
}

static void add_states(struct run_writer *writer)
{
    const struct model *model = &writer->scene->model;
    const char **names = ARENA_NEW(&writer->arena, const char *, model->states.count);
    if (!names)
        return;
    for (size_t i = 0; i < model->states.count; i++)
        names[i] = model_state(model, i)->name;
    h5_add_group(&writer->h5, "/states");
    h5_add_axis(&writer->h5, (struct h5_dataset){"/states/name", H5_TEXT}, model->states.count,
                names);
}

/* The path of a series' times, if `axis`; it holds a dot, which no metric's name can. */
static const char *metric_path(struct run_writer *writer, const struct measurement *metric,
                               bool axis)
{
    struct text path = {0};
    text_format(&path, "/metrics/%s%s", metric->name, axis ? ".time" : "");
    const char *kept =
        path.failed ? NULL : arena_copy_text(&writer->arena, path.bytes, path.length);
    text_free(&path);
    writer->arena.failed |= !kept;
    return kept;
}

/* They stay empty until the run ends. */
static void add_crossings(struct h5 *h5, struct h5_dataset dataset, const char *axis)
{
    dataset.axes[0] = axis + sizeof "/metrics";
    h5_check(h5, H5Dclose(h5_add_growing(h5, (struct h5_dataset){axis, H5_REAL, "s"},
                                         CROSSINGS_IN_CHUNK)));
    h5_check(h5, H5Dclose(h5_add_growing(h5, dataset, CROSSINGS_IN_CHUNK)));
}

static void add_metric(struct run_writer *writer, size_t index)
{
    const struct model *model = &writer->scene->model;
    const struct measurement *metric = model->metrics.items[index];
    struct h5_dataset dataset = {metric_path(writer, metric, false), H5_REAL};
    const char *axis = metric_path(writer, metric, true);
    double *times = ARENA_NEW(&writer->arena, double, metric->sample_count);
    if (writer->arena.failed)
        return;
    if (measurement_lists_crossings(metric)) {
        add_crossings(&writer->h5, dataset, axis);
        return;
    }
    for (size_t i = 0; i < metric->sample_count; i++)
        times[i] = settings_time_of(&model->settings,
                                    measurement_sample_tick(metric, &model->settings, i));
    if (measurement_is_series(metric)) {
        h5_add_axis(&writer->h5, (struct h5_dataset){axis, H5_REAL, "s"}, metric->sample_count,
                    times);
        dataset.axes[0] = axis + sizeof "/metrics";
    } else if (strcmp(metric->name, "time") == 0) {
        /* xarray would take a scalar of this name for the root's axis, and fail to read it. */
        h5_add_axis(&writer->h5, (struct h5_dataset){"/metrics/time.item", H5_INTEGER, "1"}, 1,
                    &(int64_t){0});
        dataset.axes[0] = "time.item";
    }
    h5_add(&writer->h5, dataset,
           measurement_is_series(metric) ? readings_values(&writer->world->readings, index).values
                                         : &(double){NAN});
}

static void add_json(struct run_writer *writer, const char *path, struct json *json, bool exists)
{
    const char *text = text_string(&json->text);
    writer->arena.failed |= json->text.failed;
    if (exists)
        h5_overwrite(&writer->h5, path, H5_TEXT, &text);
    else
        h5_add(&writer->h5, (struct h5_dataset){path, H5_TEXT}, &text);
    text_free(&json->text);
}

/* Equal blocks, so that the last chunk is not mostly padding. */
static size_t block_frames(const struct scene *scene)
{
    int64_t frames = output_frame_count(&scene->output, &scene->model.settings);
    int64_t most = (int64_t)scalar_clamp((double)BLOCK_BYTES /
                                             (double)frame_bytes(&scene->output, &scene->model),
                                         1, MAX_BLOCK_FRAMES);
    int64_t blocks = (frames + most - 1) / most;
    return (size_t)((frames + blocks - 1) / blocks);
}

static void lay_out(struct run_writer *writer)
{
    const struct scene *scene = writer->scene;
    const struct model *model = &scene->model;
    struct h5 *h5 = &writer->h5;
    h5->compress = scene->output.compress;
    h5_set_attribute(h5, "format", H5_TEXT, &(const char *){RUN_FORMAT});
    h5_set_attribute(h5, "format_version", H5_INTEGER, &(int64_t){RUN_FORMAT_VERSION});
    h5_set_attribute(h5, "ohaosim_version", H5_TEXT, &(const char *){PACKAGE_VERSION});
    h5_set_attribute(h5, "dt", H5_REAL, &model->settings.dt);
    h5_set_attribute(h5, "stop_reason", H5_TEXT, &stop_reason_names[STOP_RUNNING]);

    add_json(writer, "/scene", &writer->scene_text, false);
    provenance_write(h5, &scene->inputs);
    h5_add(h5, (struct h5_dataset){"/findings", H5_TEXT}, &(const char *){"[]"});
    h5_add(h5, (struct h5_dataset){"/expectations", H5_TEXT}, &(const char *){"[]"});

    add_bodies(writer);
    h5_add_group(h5, "/diagnostics");
    if (frame_has_joints(&scene->output, model))
        add_joints(writer);
    if (model->states.count)
        add_states(writer);
    h5_add_group(h5, "/ledger");
    h5_add_axis(h5, (struct h5_dataset){"/ledger/source", H5_TEXT}, model->sources.count,
                model->sources.items);
    h5_add_group(h5, "/metrics");
    for (size_t i = 0; i < model->metrics.count; i++)
        add_metric(writer, i);
    writer->strings.arena = &writer->arena;
    event_tables_list_texts(&writer->strings, &scene->output, model);
    string_table_store(&writer->strings, h5);
    h5->strings = &writer->strings;
    table_create(&writer->frames, h5, &writer->arena, "/committed_frames", block_frames(scene));
    frame_add_columns(&writer->frames, &scene->output, model);
    soft_series_lay_out(&writer->frames, &scene->output, model);
    sensor_series_add_columns(&writer->frames, &scene->output, model);
    event_tables_lay_out(&writer->rows, h5, &writer->arena, &scene->output, model);
    h5_start_swmr(h5);
}

static bool is_sound(struct run_writer *writer)
{
    if (writer->part.problems->count)
        return false;
    if (writer->arena.failed)
        return problem_of_memory(writer->part.problems);
    return !writer->h5.failed || part_file_fail(&writer->part, writer->h5.error);
}

/* HDF5 does not recover from a failed write, so the room is claimed before it tries. */
static bool flush(void *owner, struct table *table)
{
    struct run_writer *writer = owner;
    if (table->buffered &&
        part_file_reserve(&writer->part, 2 * table->block * table->row_bytes + METADATA_BYTES))
        table_flush(table);
    return is_sound(writer);
}

/* A run that may stop early, or that is compressed, is not refused: its size is unknown. */
static bool check_room(struct run_writer *writer)
{
    const struct scene *scene = writer->scene;
    double needed = run_file_bytes(scene), room = part_file_room(&writer->part);
    if (needed <= room || scene->model.stop_when || scene->output.compress)
        return true;
    double every =
        ceil(scalar_max((double)scene->output.every, 1) * 2 * needed / scalar_max(room, 1));
    return problem_of_system(
        writer->part.problems,
        "\"%s\" would take %s, and there is room for %s; record fewer frames, as with --every %.0f",
        writer->part.path, describe_size(needed).text, describe_size(room).text,
        every < (double)scene->model.settings.ticks ? every : 0);
}

static bool release(struct run_writer *writer, enum part_fate fate)
{
    /* The part's path is freed with it, and the checkpoint must outlast the rename. */
    writer->checkpoint.output =
        arena_copy_text(&writer->arena, writer->part.path, strlen(writer->part.path));
    bool closed = part_file_close(&writer->part, fate);
    struct problems *problems = writer->checkpoint.problems;
    const char *output = writer->checkpoint.output;
    if (output && closed && fate == PART_PUBLISH_OR_KEEP)
        checkpoint_remove(&writer->checkpoint);
    else if (output && problems->of_system && writer->frames.written > 0)
        part_file_tell_kept(output, writer->frames.written, "frames", problems);
    text_free(&writer->scene_text.text);
    arena_free(&writer->arena);
    free(writer);
    return closed;
}

static void archive_run(void *owner, struct archive *archive)
{
    struct run_writer *writer = owner;
    world_archive(writer->world, archive);
    ARCHIVE(archive, writer->recorded_tick);
    ARCHIVE(archive, writer->observed_tick);
    ARCHIVE(archive, writer->solver);
    table_archive(&writer->frames, archive);
    table_archive(&writer->rows.events, archive);
    table_archive(&writer->rows.tears, archive);
    table_archive(&writer->rows.contacts, archive);
    table_archive(&writer->rows.hits, archive);
}

/* Its buffered rows go into the checkpoint, so that taking one changes no byte of the result. */
bool run_writer_checkpoint(struct run_writer *writer, double seconds)
{
    writer->checkpoint.seconds += seconds;
    return is_sound(writer) && part_file_sync(&writer->part) &&
           checkpoint_save(&writer->checkpoint);
}

static bool start_file(struct run_writer *writer, struct part_file *part)
{
    h5_create(&writer->h5, part->part_path);
    if (part_file_reserve(part, fixed_bytes(writer->scene)))
        lay_out(writer);
    return is_sound(writer);
}

static bool copy_tables(struct run_writer *writer, struct part_file *successor)
{
    struct table *tables[] = {&writer->rows.events, &writer->rows.tears, &writer->rows.contacts,
                              &writer->rows.hits, &writer->frames};
    struct h5 old;
    h5_open(&old, writer->part.part_path);
    size_t bytes = 0;
    bool needed = false, held = true;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        bytes += ((size_t)tables[i]->written + tables[i]->block) * tables[i]->row_bytes;
        needed |= tables[i]->written > 0;
        held &= table_is_in(tables[i], &old);
    }
    bool has_room = held && part_file_reserve(successor, bytes + METADATA_BYTES);
    for (size_t i = 0; has_room && i < COUNT_OF(tables); i++)
        table_copy(tables[i], &old);
    h5_close(&old);
    if (!held || (needed && old.failed))
        return problem_at(writer->part.problems, NOWHERE,
                          "cannot resume: \"%s\" is damaged; run with --force and without --resume "
                          "to start afresh",
                          writer->part.part_path);
    return is_sound(writer);
}

/* Whatever fails, the old part and its checkpoint stay as they were. */
static bool resume_file(struct run_writer *writer)
{
    struct part_file successor;
    if (!part_file_open_successor(&writer->part, &successor))
        return false;
    bool ready =
        start_file(writer, &successor) && checkpoint_restore(&writer->checkpoint) &&
        (!world_out_of_memory(writer->world) || problem_of_memory(writer->part.problems)) &&
        copy_tables(writer, &successor);
    if (ready && part_file_succeed(&writer->part, &successor))
        return true;
    h5_close(&writer->h5);
    if (!ready)
        part_file_close(&successor, PART_REMOVE);
    return false;
}

static enum stale_part_action choose_action(struct run_writer *writer, struct run_start *start)
{
    if (!part_file_is_left_over(&writer->part))
        return STALE_PART_NONE;
    if (start && start->resume && checkpoint_exists(&writer->checkpoint))
        return STALE_PART_RESUME;
    if (!start || start->force)
        return STALE_PART_RESTART;
    struct stale_part stale_part = {&writer->part, RUN_FORMAT, start->scene_path};
    stale_part.resumable = checkpoint_fits(&writer->checkpoint, &stale_part.seconds);
    return start->action = stale_part_decide(stale_part);
}

struct run_writer *run_writer_open(const char *path, const struct scene *scene, struct world *world,
                                   struct run_start *start, struct problems *problems)
{
    struct run_writer *writer = malloc(sizeof *writer);
    if (!writer) {
        problem_of_memory(problems);
        return NULL;
    }
    *writer = (struct run_writer){.scene = scene,
                                  .scene_text.lined_depth = 2,
                                  .world = world,
                                  .rows = {.flush = flush, .owner = writer},
                                  .recorded_tick = -1,
                                  .observed_tick = -1};
    if (!part_file_open(&writer->part, path, problems)) {
        free(writer);
        return NULL;
    }
    const struct text *text = &writer->scene_text.text;
    node_write(&writer->scene_text, NULL, scene->tree);
    writer->checkpoint =
        (struct checkpoint){writer->part.path, XXH3_64bits(text_string(text), text->length),
                            archive_run, writer, problems};
    enum stale_part_action action = choose_action(writer, start);
    bool left_over = action != STALE_PART_NONE;
    if (action == STALE_PART_RESUME) {
        if (resume_file(writer))
            return writer;
    } else if (action != STALE_PART_REFUSE && check_room(writer)) {
        checkpoint_remove(&writer->checkpoint);
        left_over = false;
        if (start_file(writer, &writer->part))
            return writer;
        h5_close(&writer->h5);
    }
    release(writer, left_over ? PART_KEEP : PART_REMOVE);
    return NULL;
}

/* The rows go first, so that a frame that is committed has all of its own. */
static bool flush_all(struct run_writer *writer)
{
    return flush(writer, &writer->rows.events) && flush(writer, &writer->rows.tears) &&
           flush(writer, &writer->rows.contacts) && flush(writer, &writer->rows.hits) &&
           flush(writer, &writer->frames);
}

static bool flush_block(struct run_writer *writer)
{
    if (!flush_all(writer))
        return false;
    if (writer->frames.block * writer->frames.row_bytes >= LARGE_BLOCK_BYTES)
        part_file_start_sync(&writer->part);
    return true;
}

static bool record_frame(struct run_writer *writer)
{
    if (writer->recorded_tick == writer->world->state->tick)
        return true;
    writer->recorded_tick = writer->world->state->tick;
    frame_record(&writer->frames, &writer->scene->output, writer->world, &writer->solver);
    writer->solver = (struct solver_peaks){0};
    return event_tables_record_contacts(&writer->rows, writer->world) &&
           event_tables_record_hits(&writer->rows, writer->world) &&
           (writer->frames.buffered < writer->frames.block || flush_block(writer));
}

bool run_writer_observe(struct run_writer *writer)
{
    const struct output_settings *output = &writer->scene->output;
    int64_t tick = writer->world->state->tick;
    bool is_new = tick > writer->observed_tick; /* a tick that diverged was undone */
    writer->observed_tick = tick;
    if (is_new)
        solver_peaks_update(&writer->solver, writer->world->stepper);
    return (!is_new || event_tables_record_events(&writer->rows, output, writer->world)) &&
           event_tables_record_tears(&writer->rows, writer->world) &&
           (!output_records_tick(output, tick) || record_frame(writer));
}

static void write_metric(struct run_writer *writer, size_t index)
{
    const struct measurement *metric = writer->world->model->metrics.items[index];
    struct metric_values taken = readings_values(&writer->world->readings, index);
    const char *path = metric_path(writer, metric, false),
               *axis = metric_path(writer, metric, true);
    if (writer->arena.failed)
        return;
    if (!measurement_lists_crossings(metric)) {
        h5_overwrite(&writer->h5, path, H5_REAL, taken.values);
    } else if (taken.count > 0 &&
               part_file_reserve(&writer->part,
                                 4 * sizeof(double) * taken.count + METADATA_BYTES)) {
        h5_append(&writer->h5, axis, H5_REAL, taken.count, taken.times);
        h5_append(&writer->h5, path, H5_REAL, taken.count, taken.values);
    }
}

static void write_outcome(struct run_writer *writer)
{
    const struct world *world = writer->world;
    struct json findings = {0}, expectations = {0};
    report_findings(&findings, NULL, world);
    add_json(writer, "/findings", &findings, true);
    if (world->stop == STOP_RUNNING)
        return;
    report_expectations(&expectations, NULL, world);
    add_json(writer, "/expectations", &expectations, true);
    for (size_t i = 0; i < world->model->metrics.count; i++)
        write_metric(writer, i);
    h5_set_attribute(&writer->h5, "stop_reason", H5_TEXT, &stop_reason_names[world->stop]);
}

bool run_writer_close(struct run_writer *writer)
{
    if (is_sound(writer) && record_frame(writer) && flush_all(writer))
        write_outcome(writer);
    h5_close(&writer->h5);
    bool sound = is_sound(writer);
    enum part_fate fate =
        sound && writer->world->stop != STOP_RUNNING ? PART_PUBLISH_OR_KEEP : PART_KEEP;
    if (!sound && writer->frames.written == 0 && !checkpoint_exists(&writer->checkpoint))
        fate = PART_REMOVE;
    return release(writer, fate) && sound;
}
