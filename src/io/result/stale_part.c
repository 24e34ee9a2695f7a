#include "io/result/stale_part.h"

#include <string.h>

#include "io/result/provenance.h"

static const double max_discarded_seconds = 60;

static bool may_discard(struct stale_part stale_part, const struct provenance *earlier)
{
    const char *path = stale_part.part->part_path;
    struct problems *problems = stale_part.part->problems;
    if (earlier->format[0] && strcmp(earlier->format, stale_part.format) != 0)
        return problem_at(problems, NOWHERE,
                          "\"%s\" is an unfinished %s file; finish that, choose another name with "
                          "-o, or add --force to discard it",
                          path, earlier->format);
    if (!provenance_admits_scene(earlier, stale_part.scene_path))
        return problem_at(problems, NOWHERE,
                          "\"%s\" is unfinished work on another scene, \"%s\"; finish that, choose "
                          "another name with -o, or add --force to discard it",
                          path, earlier->files[0]);
    double seconds = part_file_seconds(stale_part.part);
    seconds = seconds > stale_part.seconds ? seconds : stale_part.seconds;
    return seconds <= max_discarded_seconds ||
           problem_at(problems, NOWHERE,
                      "\"%s\" holds %.0f s of work that cannot be resumed, as when the scene or an "
                      "option has changed; undo the change, choose another name with -o, or add "
                      "--force to discard it",
                      path, seconds);
}

enum stale_part_action stale_part_decide(struct stale_part stale_part)
{
    if (stale_part.resumable)
        return STALE_PART_RESUME;
    struct provenance earlier = provenance_read(stale_part.part->part_path);
    bool discards = may_discard(stale_part, &earlier);
    arena_free(&earlier.arena);
    return discards ? STALE_PART_RESTART : STALE_PART_REFUSE;
}
