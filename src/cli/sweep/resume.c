#include "cli/sweep/resume.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/base/overwrite.h"
#include "io/sweep/kept_runs.h"
#include "io/sweep/reader.h"

static bool is_same_work(const struct layout *a, const struct layout *b)
{
    return layouts_match(a, b) && a->shard == b->shard && a->shard_count == b->shard_count;
}

/* Finished runs are not repeated, so with --keep-runs their result files must already exist. */
static bool rows_are_whole(struct sweep_reader *reader, const struct study *study)
{
    for (const struct sweep_row *row = NULL; (row = sweep_reader_next(reader));)
        if (study->kept_runs && row->status != RUN_INVALID &&
            access(kept_path(study, row->run).text, F_OK) != 0)
            return false;
    return !reader->file.failed;
}

enum leftover_action resume_choose_action(const struct study *study, const struct part_file *part,
                                          const struct arguments *arguments)
{
    if (!part_file_is_left_over(part))
        return LEFTOVER_NONE;
    if (arguments->values[OPTION_RESUME] || arguments->values[OPTION_FORCE])
        return arguments->values[OPTION_RESUME] ? LEFTOVER_RESUME : LEFTOVER_RESTART;
    struct problems unreadable = {0};
    struct sweep_reader reader;
    struct leftover leftover = {part, SWEEP_FORMAT, arguments->operands.items[0]};
    leftover.resumable = sweep_reader_open(&reader, part->part_path, &unreadable) &&
                         is_same_work(&reader.layout, &study->layout) &&
                         rows_are_whole(&reader, study);
    leftover.seconds = reader.seconds;
    char progress[32];
    format_into(progress, sizeof progress, "run %" PRId64,
                layout_first_run(&study->layout, study->layout.shard) + reader.committed);
    sweep_reader_close(&reader);
    if (unreadable.of_system) {
        problem_of_system(part->problems, "%s", unreadable.items[unreadable.count - 1].message);
        return LEFTOVER_REFUSE;
    }
    enum leftover_action action = leftover_judge(leftover);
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
