#include "io/result/leftover.h"

#include <string.h>

#include "io/result/provenance.h"

static const double max_discarded_seconds = 60;

static bool may_discard(struct leftover leftover, const struct provenance *earlier)
{
    const char *path = leftover.part->part_path;
    struct problems *problems = leftover.part->problems;
    if (earlier->format[0] && strcmp(earlier->format, leftover.format) != 0)
        return problem_at(problems, NOWHERE,
                          "\"%s\" is an unfinished %s file; finish that, choose another name with "
                          "-o, or add --force to discard it",
                          path, earlier->format);
    if (!provenance_admits_scene(earlier, leftover.scene_path))
        return problem_at(problems, NOWHERE,
                          "\"%s\" is unfinished work on another scene, \"%s\"; finish that, choose "
                          "another name with -o, or add --force to discard it",
                          path, earlier->files[0]);
    double seconds = part_file_seconds(leftover.part);
    seconds = seconds > leftover.seconds ? seconds : leftover.seconds;
    return seconds <= max_discarded_seconds ||
           problem_at(problems, NOWHERE,
                      "\"%s\" holds %.0f s of work that cannot be resumed, as when the scene or an "
                      "option has changed; undo the change, choose another name with -o, or add "
                      "--force to discard it",
                      path, seconds);
}

enum leftover_action leftover_judge(struct leftover leftover)
{
    if (leftover.resumable)
        return LEFTOVER_RESUME;
    struct provenance earlier = provenance_read(leftover.part->part_path);
    bool discards = may_discard(leftover, &earlier);
    arena_free(&earlier.arena);
    return discards ? LEFTOVER_RESTART : LEFTOVER_REFUSE;
}
