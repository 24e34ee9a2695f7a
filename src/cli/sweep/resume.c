#include "cli/sweep/resume.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/base/overwrite.h"
#include "io/sweep/kept_runs.h"
#include "io/sweep/reader.h"

static bool is_same_work(const struct sweep_layout *a, const struct sweep_layout *b)
{
    return layouts_match(a, b) && a->shard == b->shard && a->shard_count == b->shard_count;
}

/* Finished runs are not repeated, so with --keep-runs their result files must already exist. */
static bool rows_are_whole(struct sweep_reader *reader, const struct sweep_runner *runner)
{
    for (const struct sweep_row *row = NULL; (row = sweep_reader_next(reader));)
        if (runner->kept_runs && row->status != RUN_INVALID &&
            access(kept_path(runner, row->run).text, F_OK) != 0)
            return false;
    return !reader->file.failed;
}

enum stale_part_action resume_choose_action(const struct sweep_runner *runner,
                                            const struct part_file *part,
                                            const struct arguments *arguments)
{
    if (!part_file_is_left_over(part))
        return STALE_PART_NONE;
    if (arguments->values[OPTION_RESUME] || arguments->values[OPTION_FORCE])
        return arguments->values[OPTION_RESUME] ? STALE_PART_RESUME : STALE_PART_RESTART;
    struct problems unreadable = {0};
    struct sweep_reader reader;
    struct stale_part stale_part = {part, SWEEP_FORMAT, arguments->operands.items[0]};
    stale_part.resumable = sweep_reader_open(&reader, part->part_path, &unreadable) &&
                           is_same_work(&reader.layout, &runner->layout) &&
                           rows_are_whole(&reader, runner);
    stale_part.seconds = reader.seconds;
    char progress[32];
    format_into(progress, sizeof progress, "run %" PRId64,
                layout_first_run(&runner->layout, runner->layout.shard) + reader.committed);
    sweep_reader_close(&reader);
    if (unreadable.of_system) {
        problem_of_system(part->problems, "%s", unreadable.items[unreadable.count - 1].message);
        return STALE_PART_REFUSE;
    }
    enum stale_part_action action = stale_part_decide(stale_part);
    print_leftover_action(part->path, action, progress);
    return action;
}

void resume_copy_rows(struct sweep_writer *writer, const struct part_file *part)
{
    struct problems *problems = part->problems;
    struct sweep_reader reader;
    if (sweep_reader_open(&reader, part->part_path, problems) &&
        !is_same_work(&reader.layout, writer->layout))
        problem_at(problems, NOWHERE,
                   "cannot resume: \"%s\" belongs to another sweep: the scene, one of its files, "
                   "an option that changes the rows or ohaosim's version is not as it was; run "
                   "with --force and without --resume to start afresh",
                   part->part_path);
    writer->seconds = scalar_max(reader.seconds, part_file_seconds(part));
    for (const struct sweep_row *row = NULL;
         problems->count == 0 && (row = sweep_reader_next(&reader));)
        sweep_writer_add(writer, row);
    sweep_reader_close(&reader);
}
