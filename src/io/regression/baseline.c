/* Writing and reading baselines. */
#include "io/regression/baseline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/files/text_file.h"
#include "io/report/report.h"
#include "sim/base/limits.h"

enum { LINED_DEPTH = 4 };

/* A row to a body. One that has not changed since the frame before is left out. */
static void write_frame(struct json *json, const struct trajectory *frames, size_t frame)
{
    json_open(json, NULL, '{');
    json_integer(json, "tick", frames->ticks[frame]);
    json_open(json, "bodies", '{');
    for (size_t track = 0; track < frames->recording.track_count; track++) {
        if (frame > 0 && trajectory_repeats(frames, track, frame, frame - 1))
            continue;
        json_open(json, frames->recording.names[track], '[');
        for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            json_numbers(json, NULL, trajectory_values(frames, quantity, frame, track),
                         quantity_kinds[quantity].width);
        json_close(json, ']');
    }
    json_close(json, '}');
    json_close(json, '}');
}

static bool make_folders(const char *path, struct problems *problems)
{
    char *folder = strdup(path);
    if (!folder)
        return problem_of_memory(problems);
    bool made = true;
    for (char *slash = strchr(folder + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(folder, 0777) == 0 || errno == EEXIST ||
               problem_of_system(problems, "cannot make the folder \"%s\": %s", folder,
                                 strerror(errno));
        *slash = '/';
    }
    free(folder);
    return made;
}

bool baseline_write(const char *path, const struct world *world, const struct trajectory *frames,
                    struct problems *problems)
{
    struct json json = {.lined_depth = LINED_DEPTH};
    json_open(&json, NULL, '{');
    json_string(&json, "format", BASELINE_FORMAT);
    json_integer(&json, "format_version", BASELINE_VERSION);
    json_string(&json, "ohaosim_version", PACKAGE_VERSION);
    json_number(&json, "dt", frames->dt);
    json_hash(&json, "state_hash", state_hash(world->state, world->model));
    json_open(&json, "findings", '[');
    for (int code = 0; code < FINDING_COUNT; code++)
        if (world->diagnosis.findings[code].count)
            json_string(&json, NULL, finding_names[code]);
    json_close(&json, ']');
    report_metrics(&json, "metrics", world);
    json_open(&json, "frames", '[');
    for (size_t frame = 0; frame < frames->recording.frame_count; frame++)
        write_frame(&json, frames, frame);
    json_close(&json, ']');
    json_close(&json, '}');
    text_add(&json.text, "\n");
    bool written = make_folders(path, problems) && text_file_write(path, &json.text, problems);
    text_free(&json.text);
    return written;
}

static bool refuse(struct baseline *baseline, const struct node *node, const char *wanted)
{
    problem_at(baseline->inputs.problems, node->place,
               "a baseline needs %s here; `ohaosim test --update` writes it anew", wanted);
    return false;
}

/* NULL after a problem. */
static const struct node *need(struct baseline *baseline, const struct node *map, const char *key,
                               enum node_kind kind)
{
    static const char *const kinds[] = {"null", "value", "list", "mapping"};
    const struct node *node = node_find(map, key);
    if (node && node->kind == kind)
        return node;
    char wanted[64];
    format_into(wanted, sizeof wanted, "the %s \"%s\"", kinds[kind], key);
    refuse(baseline, node ? node : map, wanted);
    return NULL;
}

double baseline_number(const struct node *node)
{
    return node->kind == NODE_SCALAR ? strtod(node->text, NULL) : INFINITY;
}

static bool check_number(struct baseline *baseline, const struct node *node)
{
    return node->kind == NODE_EMPTY || (node->kind == NODE_SCALAR && text_is_number(node->text)) ||
           refuse(baseline, node, "a number");
}

/* A number, or a list of them. */
static bool check_numbers(struct baseline *baseline, const struct node *node)
{
    if (node->kind != NODE_LIST)
        return check_number(baseline, node);
    for (size_t i = 0; i < node->count; i++)
        if (!check_number(baseline, node->items[i]))
            return false;
    return true;
}

static bool read_row(struct baseline *baseline, const struct node *row, size_t frame, size_t track)
{
    if (row->kind != NODE_LIST || row->count != QUANTITY_COUNT)
        return refuse(baseline, row, "a position, an orientation and two velocities");
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const struct node *list = row->items[quantity];
        size_t width = quantity_kinds[quantity].width;
        if (list->kind != NODE_LIST || list->count != width)
            return refuse(baseline, list, width == 3 ? "three numbers" : "four numbers");
        if (!check_numbers(baseline, list))
            return false;
        double *values = trajectory_values(&baseline->frames, quantity, frame, track);
        for (size_t i = 0; i < width; i++)
            values[i] = baseline_number(list->items[i]);
    }
    return true;
}

static bool read_frame(struct baseline *baseline, const struct node *node,
                       const struct name_index *tracks)
{
    struct trajectory *frames = &baseline->frames;
    const struct node *tick = need(baseline, node, "tick", NODE_SCALAR);
    const struct node *bodies = tick ? need(baseline, node, "bodies", NODE_MAP) : NULL;
    if (!bodies || !check_number(baseline, tick))
        return false;
    size_t frame = frames->recording.frame_count++;
    double number = baseline_number(tick);
    if (number != floor(number) || number > LIMIT_TICKS ||
        (frame ? number <= (double)frames->ticks[frame - 1] : number != 0))
        return refuse(baseline, tick, "whole ticks that ascend from 0");
    if (frame > 0)
        trajectory_copy_frame(frames, frame, frame - 1);
    frames->ticks[frame] = (int64_t)number;
    frames->recording.time[frame] = number * frames->dt;
    for (size_t i = 0; i < bodies->count; i++) {
        uint32_t track = names_find(tracks, node_key(bodies, i)->text);
        if (track == NO_INDEX)
            return refuse(baseline, node_key(bodies, i), "a body of its first frame");
        if (!read_row(baseline, node_value(bodies, i), frame, track))
            return false;
    }
    return true;
}

static bool read_frames(struct baseline *baseline, const struct node *list)
{
    if (list->count == 0)
        return refuse(baseline, list, "a frame");
    const struct node *bodies = need(baseline, list->items[0], "bodies", NODE_MAP);
    if (!bodies)
        return false;
    if (!trajectory_allocate(&baseline->frames, list->count, bodies->count))
        return problem_of_memory(baseline->inputs.problems);
    struct name_index tracks = {0};
    for (uint32_t i = 0; i < bodies->count; i++) {
        baseline->frames.recording.names[i] = node_key(bodies, i)->text;
        if (!names_set(&tracks, &baseline->inputs.arena, node_key(bodies, i)->text, i))
            return problem_of_memory(baseline->inputs.problems);
    }
    for (size_t i = 0; i < list->count; i++)
        if (!read_frame(baseline, list->items[i], &tracks))
            return false;
    return true;
}

static bool check_format(struct baseline *baseline, const struct node *root)
{
    const char *format = node_find_text(root, "format");
    if (!format || strcmp(format, BASELINE_FORMAT) != 0)
        return refuse(baseline, root, "\"format\": \"" BASELINE_FORMAT "\"");
    const struct node *version = need(baseline, root, "format_version", NODE_SCALAR);
    return version && (baseline_number(version) == BASELINE_VERSION ||
                       problem_at(baseline->inputs.problems, version->place,
                                  "this ohaosim reads baselines of version %d, not %s",
                                  BASELINE_VERSION, version->text));
}

static bool read_members(struct baseline *baseline, const struct node *root)
{
    const struct node *version = need(baseline, root, "ohaosim_version", NODE_SCALAR);
    const struct node *dt = need(baseline, root, "dt", NODE_SCALAR);
    const struct node *hash = need(baseline, root, "state_hash", NODE_SCALAR);
    const struct node *findings = need(baseline, root, "findings", NODE_LIST);
    const struct node *metrics = need(baseline, root, "metrics", NODE_MAP);
    const struct node *frames = need(baseline, root, "frames", NODE_LIST);
    if (!version || !dt || !hash || !findings || !metrics || !frames || !check_number(baseline, dt))
        return false;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i]->kind != NODE_SCALAR)
            return refuse(baseline, findings->items[i], "a finding's code");
    for (size_t i = 0; i < metrics->count; i++)
        if (!check_numbers(baseline, node_value(metrics, i)))
            return false;
    baseline->version = version->text;
    baseline->state_hash = hash->text;
    baseline->findings = findings;
    baseline->metrics = metrics;
    baseline->frames.label = "the baseline";
    baseline->frames.dt = baseline_number(dt);
    return read_frames(baseline, frames);
}

bool baseline_read(struct baseline *baseline, const char *path, struct problems *problems)
{
    baseline->inputs.problems = problems;
    const struct source *source = source_read_text(&baseline->inputs, path, NOWHERE);
    const struct node *root = source ? json_parse(&baseline->inputs, source) : NULL;
    return root && check_format(baseline, root) && read_members(baseline, root);
}

void baseline_free(struct baseline *baseline)
{
    arena_free(&baseline->inputs.arena);
    arena_free(&baseline->frames.recording.arena);
}
