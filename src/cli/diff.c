/* ohaosim diff */
#include <stdlib.h>
#include <string.h>

#include "cli/base/overwrite.h"
#include "cli/base/recording_options.h"
#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "io/files/write_set.h"
#include "io/regression/comparison.h"
#include "io/regression/junit.h"
#include "io/regression/scene_changes.h"

enum { MAX_CHANGES_SHOWN = 20, VALUE_SIZE = 64 };

static void print_changes(const cJSON *summary)
{
    const cJSON *changes = json_member(summary, "scene_changes"), *change = NULL;
    int count = 0;
    cJSON_ArrayForEach(change, changes) {
        if (count++ == 0)
            print_styled(stdout, STYLE_BOLD, "\nThe scenes differ\n");
        if (count > MAX_CHANGES_SHOWN)
            continue;
        printf("  ");
        print_padded(json_member_text(change, "path"), 0);
        for (int side = 0; side < 2; side++) {
            const cJSON *value = json_member(change, side ? "b" : "a");
            char *whole = value ? cJSON_PrintUnformatted(value) : NULL, shown[VALUE_SIZE];
            format_into(shown, sizeof shown, "%s", whole ? whole : value ? "..." : "(absent)");
            printf("%s%s%s", side ? " -> " : ": ", shown,
                   whole && strlen(whole) >= sizeof shown ? "..." : "");
            cJSON_free(whole);
        }
        printf("\n");
    }
    if (count > MAX_CHANGES_SHOWN)
        printf("  and %d more, which --json lists\n", count - MAX_CHANGES_SHOWN);
}

static void print_extent(const struct comparison *comparison)
{
    const struct trajectory *const *sides = comparison->sides;
    printf("Compared %zu %s in %zu %s", comparison->body_count,
           comparison->body_count == 1 ? "body" : "bodies", comparison->frame_count,
           comparison->frame_count == 1 ? "frame" : "frames");
    if (sides[0]->recording.frame_count != comparison->frame_count ||
        sides[1]->recording.frame_count != comparison->frame_count)
        printf(": those at the same times, out of %zu and %zu", sides[0]->recording.frame_count,
               sides[1]->recording.frame_count);
    printf(".\n");
    for (int quantity = 0; comparison->compared[0] && quantity < QUANTITY_COUNT; quantity++) {
        const struct quantity_kind *kind = &quantity_kinds[quantity];
        printf("  %-17s ", kind->name);
        if (!comparison->compared[quantity]) {
            printf("is not in both\n");
        } else if (comparison->largest[quantity].size == 0) {
            printf("is equal\n");
        } else {
            struct failure most = comparison_locate(comparison, comparison->largest[quantity]);
            printf("differs by up to %.3g %s, for \"", most.difference, kind->unit);
            print_padded(most.body, 0);
            printf("\" at %s\n", describe_tick(most.tick, most.time).text);
        }
    }
}

static void print_outcome(const struct comparison *comparison, const struct failures *failures,
                          const cJSON *summary, bool quiet)
{
    if (failures->list.count)
        print_styled(stdout, STYLE_ERROR, "They differ\n");
    else if (!quiet)
        print_styled(stdout, STYLE_GOOD, "They agree%s\n",
                     comparison_is_exact(comparison) ? "" : " within the tolerance");
    for (size_t i = 0; i < failures->list.count; i++)
        print_lines("  ", ((const struct failure *)failures->list.items[i])->message);
    if (!quiet) {
        printf("\n");
        print_extent(comparison);
        print_changes(summary);
    }
}

static void report_comparison(struct json *json, const struct comparison *comparison,
                              const struct failures *failures)
{
    json_string(json, "a", comparison->sides[0]->label);
    json_string(json, "b", comparison->sides[1]->label);
    json_bool(json, "same", failures->list.count == 0);
    json_integer(json, "frames", (int64_t)comparison->frame_count);
    json_integer(json, "bodies", (int64_t)comparison->body_count);
    if (failures->list.count)
        failure_report(json, "first", failures->list.items[0]);
    else
        json_raw(json, "first", "null");
    failures_report(json, "differences", failures);
    json_open(json, "largest", '{');
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        if (comparison->compared[quantity])
            json_number(json, quantity_kinds[quantity].name, comparison->largest[quantity].size);
    json_close(json, '}');
}

static void show(const struct comparison *comparison, const struct failures *failures,
                 const struct arguments *arguments, struct problems *problems)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    report_comparison(&json, comparison, failures);
    bool whole = scene_changes_report(&json, "scene_changes", comparison->sides, problems);
    json_close(&json, '}');
    if (whole && arguments->values[OPTION_JSON]) {
        print_json(&json, problems);
        return;
    }
    cJSON *summary = json.text.failed ? NULL : cJSON_Parse(text_string(&json.text));
    if (!summary)
        problem_of_memory(problems);
    else if (whole)
        print_outcome(comparison, failures, summary, arguments->values[OPTION_QUIET]);
    cJSON_Delete(summary);
    text_free(&json.text);
}

/* Trajectories may differ in their sampling rate, but not in their duration. */
static void check_extents(const struct comparison *comparison, struct failures *failures)
{
    struct failure ends[2];
    for (int side = 0; side < 2; side++) {
        const struct trajectory *own = comparison->sides[side];
        size_t last = own->recording.frame_count - 1;
        ends[side] = failure_of("length", "time");
        ends[side].tick = own->ticks ? own->ticks[last] : NO_TICK;
        ends[side].time = own->recording.time[last];
    }
    struct failure earlier = ends[ends[1].time < ends[0].time];
    earlier.difference = fabs(ends[0].time - ends[1].time);
    if (!comparison->end_together)
        failures_add(failures, earlier, "%s ends at %s, and %s at %s", comparison->sides[0]->label,
                     describe_tick(ends[0].tick, ends[0].time).text, comparison->sides[1]->label,
                     describe_tick(ends[1].tick, ends[1].time).text);
    if (comparison->frame_count == 0)
        failures_add(failures, failure_of("length", NULL), "they have no frame at the same time");
}

/* A case for each quantity, and one for each other way in which the two differ. */
static bool write_junit(const struct comparison *comparison, const struct failures *failures,
                        const char *path, struct problems *problems)
{
    const char *group = comparison->sides[1]->label;
    struct junit junit = {0};
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const struct quantity_kind *kind = &quantity_kinds[quantity];
        struct junit_case test = {group, kind->name, JUNIT_SKIPPED, "it is not in both"};
        char message[256] = "it is equal";
        if (comparison->largest[quantity].size > 0) {
            struct failure most = comparison_locate(comparison, comparison->largest[quantity]);
            format_into(message, sizeof message, "differs by up to %.3g %s, for \"%s\" at %s",
                        most.difference, kind->unit, most.body,
                        describe_tick(most.tick, most.time).text);
        }
        if (comparison->compared[quantity]) {
            test.outcome = comparison->exceeded[quantity] ? JUNIT_FAILED : JUNIT_PASSED;
            test.message = message;
        }
        if (comparison->parted && (int)comparison->first.quantity == quantity)
            test.details = ((const struct failure *)failures->list.items[0])->message;
        junit_add(&junit, test);
    }
    for (size_t i = comparison->parted; i < failures->list.count; i++) {
        const struct failure *failure = failures->list.items[i];
        junit_add(&junit,
                  (struct junit_case){group, failure->kind, JUNIT_FAILED, failure->message});
    }
    return junit_write(&junit, "ohaosim diff", path, problems);
}

static bool check_junit(const struct arguments *arguments, const struct scene *scene,
                        struct problems *problems)
{
    const char *path = arguments->values[OPTION_JUNIT];
    if (!path)
        return true;
    if (strcmp(path, "-") == 0)
        return problem_at(problems, NOWHERE, "--junit takes a file's name");
    return check_output_against_file(path, arguments->operands.items[0], problems) &&
           check_output_against_file(path, arguments->operands.items[1], problems) &&
           (!scene || check_output_against_inputs(path, &scene->inputs, problems)) &&
           overwrite_check(path, FILE_JUNIT, arguments, problems);
}

/* QUANTITY_COUNT after a problem. */
static int find_quantity(const char *name, size_t length, struct problems *problems)
{
    if (span_is(name, length, "spin"))
        return QUANTITY_ANGULAR_VELOCITY;
    int quantity = 0;
    while (quantity < QUANTITY_COUNT && !span_is(name, length, quantity_kinds[quantity].name))
        quantity++;
    if (quantity == QUANTITY_COUNT)
        problem_at(problems, NOWHERE,
                   "a tolerance is of position, orientation, velocity or angular_velocity, not of "
                   "\"%.*s\"",
                   (int)length, name);
    return quantity;
}

/* A list such as 1e-3,velocity=0.1. A number with no name is for the quantities that have none. */
static void read_amounts(const struct arguments *arguments, enum option_id id,
                         double amounts[QUANTITY_COUNT], struct problems *problems)
{
    bool named[QUANTITY_COUNT] = {0};
    size_t unnamed = 0;
    for (const char *at = arguments->values[id]; at && problems->count == 0;) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), name = strcspn(at, "=,"),
               skipped = name < length ? name + 1 : 0;
        int only = skipped ? find_quantity(at, name, problems) : QUANTITY_COUNT;
        if (!skipped && unnamed++)
            problem_at(problems, NOWHERE,
                       "\"%s\" has two numbers with no name; write 0.5 with a point, or a list as "
                       "in 1e-3,velocity=0.1",
                       arguments->values[id]);
        char number[VALUE_SIZE];
        struct arguments one = {0};
        format_into(number, sizeof number, "%.*s", (int)(length - skipped), at + skipped);
        one.values[id] = number;
        double amount = arguments_number(&one, id, 0, problems);
        for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            if (quantity == only || (!skipped && !named[quantity]))
                amounts[quantity] = amount;
            named[quantity] |= quantity == only;
        }
        at = at[length] ? at + length + 1 : NULL;
    }
}

static void read_tolerances(struct comparison *comparison, const struct arguments *arguments,
                            struct problems *problems)
{
    double within[QUANTITY_COUNT] = {0}, relative[QUANTITY_COUNT] = {0};
    read_amounts(arguments, OPTION_TOLERANCE, within, problems);
    read_amounts(arguments, OPTION_RELATIVE, relative, problems);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        comparison->tolerances[quantity] = (struct tolerance){within[quantity], relative[quantity]};
}

/* The options say how to read the CSV file, or B if both are, against the other side and its scene.
 * --columns and --time-scale are for both CSV files. The scene outlives the sides. */
static bool read_sides(struct trajectory sides[2], struct scene **scene,
                       const struct arguments *arguments, struct problems *problems)
{
    const char *const *paths = (const char *const *)arguments->operands.items;
    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        return problem_at(problems, NOWHERE, "A and B cannot both be standard input");
    bool is_run[2] = {recording_is_run_file(paths[0]), recording_is_run_file(paths[1])};
    int theirs = is_run[0] || !is_run[1], ours = !theirs;
    struct recording_request other = arguments_recording(arguments, paths[theirs], problems);
    struct recording_request plain = {paths[ours], NULL, 1};
    if (!is_run[ours])
        plain = (struct recording_request){paths[ours], other.columns, other.time_scale};
    if (is_run[theirs] && arguments->values[OPTION_MODEL])
        problem_at(problems, NOWHERE, "--model is for CSV, and both of these are result files");
    *scene = arguments_load_model(arguments, problems);
    recording_request_set_scene(&plain, *scene);
    if (problems->count || !check_junit(arguments, *scene, problems) ||
        !trajectory_read(&sides[ours], plain, problems))
        return false;
    if (!*scene && is_run[ours] && !is_run[theirs])
        *scene = scene_load((struct scene_request){.path = paths[ours],
                                                   .text = sides[ours].scene,
                                                   .is_stored = true},
                            problems);
    recording_request_set_scene(&other, *scene);
    if (!*scene && other.conventions[CONVENTION_UP])
        other.up = other.conventions[CONVENTION_UP] == UP_IS_Z ? UP_IS_Y : UP_IS_Z;
    return problems->count == 0 && trajectory_read(&sides[theirs], other, problems) &&
           recording_check_renames(&sides[theirs].recording, &sides[ours].recording, other.bodies,
                                   problems) &&
           recording_rename(&sides[theirs].recording, other.bodies, false, problems) &&
           recording_rename(&sides[ours].recording, other.bodies, true, problems);
}

static int diff_runs(const struct arguments *arguments, struct problems *problems)
{
    const char *junit = arguments->values[OPTION_JUNIT];
    struct trajectory sides[2] = {0};
    struct failures failures = {0};
    struct comparison comparison = {.sides = {&sides[0], &sides[1]}};
    struct scene *scene = NULL;
    read_tolerances(&comparison, arguments, problems);
    if (read_sides(sides, &scene, arguments, problems)) {
        comparison_run(&comparison, &failures);
        check_extents(&comparison, &failures);
        if (failures.arena.failed)
            problem_of_memory(problems);
        else if (!junit || write_junit(&comparison, &failures, junit, problems))
            show(&comparison, &failures, arguments, problems);
    }
    int status = failures.list.count ? EXIT_PHYSICS : EXIT_DONE;
    arena_free(&failures.arena);
    arena_free(&sides[0].recording.arena);
    arena_free(&sides[1].recording.arena);
    scene_free(scene);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Find where two runs or CSV recordings part, and what differs in their scenes",
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .options = {TAKES(TOLERANCE), TAKES(RELATIVE), TAKES_RECORDING, TAKES(MODEL), TAKES(JUNIT),
                TAKES(FORCE)},
    .option_help = {[OPTION_TOLERANCE] =
                        "In m, rad, m/s and rad/s, as 1e-3 or 1e-3,velocity=0.1 (default: 0)",
                    [OPTION_BODIES] = "The recording's body A is the other's B; A= leaves it out"},
    .examples = "  ohaosim diff before.h5 after.h5\n"
                "  ohaosim diff throw.h5 engine.csv --tolerance 1e-3 --relative 1e-5\n"
                "  ohaosim diff throw.h5 engine.csv --up z --bodies 1=ball --junit diff.xml \\\n"
                "      --tolerance position=0.01,velocity=0.1\n",
    .run = diff_runs,
};
