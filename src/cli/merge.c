/* ohaosim merge */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/overwrite.h"
#include "cli/commands.h"
#include "cli/sweep/outputs.h"
#include "io/files/write_set.h"
#include "io/sweep/reader.h"

struct shard {
    int64_t index;
    size_t operand;
};

static int compare_shards(const void *left, const void *right)
{
    const struct shard *a = left, *b = right;
    return a->index != b->index ? (a->index > b->index ? 1 : -1)
                                : (a->operand > b->operand) - (a->operand < b->operand);
}

/* Checks the shard against the first. The merge tolerates failures only if every shard does. */
static int64_t read_shard_index(const char *path, struct sweep_reader *first,
                                struct problems *problems)
{
    struct sweep_reader reader;
    const struct sweep_layout *layout = &reader.layout;
    if (sweep_reader_open(&reader, path, problems)) {
        if (!layouts_match(layout, &first->layout))
            problem_at(problems, NOWHERE,
                       "\"%s\" and \"%s\" belong to different sweeps: the scene, one of its files, "
                       "an option that "
                       "changes the rows or ohaosim's version is not the same",
                       first->file.path, path);
        else if (layout->shard_count != first->layout.shard_count)
            problem_at(problems, NOWHERE,
                       "\"%s\" is one of %" PRId64 " shards, but \"%s\" is one of %" PRId64,
                       first->file.path, first->layout.shard_count, path, layout->shard_count);
        else if (reader.committed < layout_row_count(layout))
            problem_at(problems, NOWHERE,
                       "\"%s\" has only %" PRId64 " of its %" PRId64
                       " runs; finish it with `ohaosim sweep --resume`",
                       path, reader.committed, layout_row_count(layout));
    }
    first->layout.tolerates_failures &= layout->tolerates_failures;
    sweep_reader_close(&reader);
    return layout->shard;
}

/* The shards are sorted. The missing ones are listed as `sbatch --array` takes them. */
static bool check_all_once(const struct shard *shards, const struct list *paths, int64_t total,
                           struct problems *problems)
{
    struct text missing = {0};
    int64_t next = 0;
    for (size_t i = 0; i <= paths->count; i++) {
        int64_t index = i < paths->count ? shards[i].index : total;
        if (i > 0 && index < next)
            problem_at(problems, NOWHERE, "shard %" PRId64 " is given twice: \"%s\" and \"%s\"",
                       index, (const char *)paths->items[shards[i - 1].operand],
                       (const char *)paths->items[shards[i].operand]);
        if (index > next)
            text_format(&missing, "%s%" PRId64, missing.length ? "," : "", next);
        if (index > next + 1)
            text_format(&missing, "-%" PRId64, index - 1);
        next = index + 1;
    }
    if (missing.length || missing.failed)
        problem_at(problems, NOWHERE, "of the %" PRId64 " shards, these are missing: %s", total,
                   text_string(&missing));
    text_free(&missing);
    return problems->count == 0;
}

/* Their paths, in order. NULL after problems. */
static const char **order_shards(struct sweep_reader *first, const struct arguments *arguments,
                                 struct problems *problems)
{
    const struct list *paths = &arguments->operands;
    struct shard *shards = ARENA_NEW(&first->file.arena, struct shard, paths->count);
    const char **ordered = ARENA_NEW(&first->file.arena, const char *, paths->count);
    if (!shards || !ordered) {
        problem_of_memory(problems);
        return NULL;
    }
    for (size_t i = 0; i < paths->count && !problems_are_final(problems); i++) {
        shards[i] = (struct shard){read_shard_index(paths->items[i], first, problems), i};
        const char *csv = arguments->values[OPTION_CSV];
        if (check_output_against_file(arguments->values[OPTION_OUTPUT], paths->items[i],
                                      problems) &&
            csv)
            check_output_against_file(csv, paths->items[i], problems);
    }
    if (problems->count)
        return NULL;
    qsort(shards, paths->count, sizeof *shards, compare_shards);
    for (size_t i = 0; i < paths->count; i++)
        ordered[i] = paths->items[shards[i].operand];
    return check_all_once(shards, paths, first->layout.shard_count, problems) ? ordered : NULL;
}

static bool check_destinations(const char *output, const struct arguments *arguments,
                               struct problems *problems)
{
    const char *csv = arguments->values[OPTION_CSV], *shard = arguments->operands.items[0];
    return outputs_check(output, csv, problems) &&
           overwrite_check_origins(output, shard, arguments, problems) &&
           overwrite_check(output, FILE_SWEEP, arguments, problems) &&
           (!csv || (overwrite_check_origins(csv, shard, arguments, problems) &&
                     overwrite_check(csv, FILE_SWEEP_CSV, arguments, problems)));
}

/* A .part file of the same sweep may be replaced, since the shards hold all its rows. */
static bool may_replace_part(const struct part_file *part, const struct sweep_layout *whole,
                             const struct arguments *arguments)
{
    if (arguments->values[OPTION_FORCE] || !part_file_is_left_over(part))
        return true;
    struct sweep_reader reader;
    bool is_own = sweep_reader_open(&reader, part->part_path, &(struct problems){0}) &&
                  layouts_match(&reader.layout, whole);
    sweep_reader_close(&reader);
    return is_own || problem_at(part->problems, NOWHERE,
                                "\"%s\" is unfinished work on something else; finish that, choose "
                                "another name, or add --force to discard it",
                                part->part_path);
}

/* Returns the status that the whole sweep would have had, or a failure if every run failed. */
static int write_merged(struct sweep_outputs *outputs, struct sweep_layout whole,
                        const char *const *paths)
{
    const struct arguments *arguments = outputs->arguments;
    whole.shard = 0;
    whole.shard_count = 1;
    bool filled = may_replace_part(&outputs->table, &whole, arguments) &&
                  outputs_fill(outputs, &whole, paths, arguments->operands.count);
    int64_t failed = outputs_close(outputs, filled);
    return failed == whole.runs || (failed && !whole.tolerates_failures) ? EXIT_PHYSICS : EXIT_DONE;
}

static int merge_shards(const struct arguments *arguments, struct problems *problems)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    if (!output) {
        problem_at(problems, NOWHERE, "merge needs -o FILE; see `ohaosim merge --help`");
        return EXIT_INPUT;
    }
    struct sweep_reader first;
    const char **paths = sweep_reader_open(&first, arguments->operands.items[0], problems)
                             ? order_shards(&first, arguments, problems)
                             : NULL;
    struct sweep_outputs outputs;
    int status = paths && check_destinations(output, arguments, problems) &&
                         outputs_open(&outputs, output, arguments, problems)
                     ? write_merged(&outputs, first.layout, paths)
                     : EXIT_INPUT;
    sweep_reader_close(&first);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join the shards of a sweep into the table that one machine would have written",
    .operands = "SHARD.h5...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {TAKES(OUTPUT), TAKES(CSV), TAKES(FORCE)},
    .option_help = {[OPTION_OUTPUT] = "Write the table here (required)"},
    .examples = "  ohaosim merge loaded_die.shard-*-of-16.h5 -o loaded_die.sweep.h5\n",
    .run = merge_shards,
};
