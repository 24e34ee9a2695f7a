/* ohaosim diff */
#include <stdlib.h>
#include <string.h>

#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "io/regression/comparison.h"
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
                     tolerance_is_exact(comparison->tolerance) ? "" : " within the tolerance");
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

/* --columns and --time-scale are for whichever is CSV, and are refused if neither is. */
static bool read_sides(struct trajectory sides[2], const struct arguments *arguments,
                       struct problems *problems)
{
    const char *const *paths = (const char *const *)arguments->operands.items;
    double scale = arguments_number(arguments, OPTION_TIME_SCALE, 1, problems);

    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        problem_at(problems, NOWHERE, "A and B cannot both be standard input");
    for (int side = 0; side < 2 && problems->count == 0; side++) {
        struct recording_request request = {paths[side], arguments->values[OPTION_COLUMNS], scale};
        if (recording_is_run_file(paths[side]) && !recording_is_run_file(paths[!side]))
            request = (struct recording_request){paths[side], NULL, 1};
        trajectory_read(&sides[side], request, problems);
    }
    return problems->count == 0;
}

static int diff_runs(const struct arguments *arguments, struct problems *problems)
{
    struct trajectory sides[2] = {0};
    struct failures failures = {0};
    struct comparison comparison = {.sides = {&sides[0], &sides[1]}};
    comparison.tolerance.within = arguments_number(arguments, OPTION_TOLERANCE, 0, problems);
    comparison.tolerance.relative = arguments_number(arguments, OPTION_RELATIVE, 0, problems);
    if (read_sides(sides, arguments, problems)) {
        comparison_run(&comparison, &failures);
        check_extents(&comparison, &failures);
        if (failures.arena.failed)
            problem_of_memory(problems);
        else
            show(&comparison, &failures, arguments, problems);
    }
    int status = failures.list.count ? EXIT_PHYSICS : EXIT_DONE;
    arena_free(&failures.arena);
    arena_free(&sides[0].recording.arena);
    arena_free(&sides[1].recording.arena);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Find where two runs or CSV recordings part, and what differs in their scenes",
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .options = TAKES(TOLERANCE) | TAKES(RELATIVE) | TAKES(COLUMNS) | TAKES(TIME_SCALE),
    .option_help = {[OPTION_TOLERANCE] =
                        "Allow this much, in m, rad, m/s and rad/s (default: 0, exact)"},
    .examples = "  ohaosim diff before.h5 after.h5\n"
                "  ohaosim diff throw.h5 engine.csv --tolerance 1e-3 --relative 1e-5\n",
    .run = diff_runs,
};
