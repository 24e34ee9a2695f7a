#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const char out_of_memory[] = "out of memory";

double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_problem(const struct problem *problem)
{
    if (problem->line)
        (void)fprintf(stderr, "%s:%u:%u: ", problem->file, problem->line, problem->column);
    (void)fprintf(stderr, "%s\n", problem->message);
}

struct scene *harness_load(const char *path, char *const *assignments, int count)
{
    static struct problems problems;
    problems.count = 0;
    struct scene_request request = {.path = path,
                                    .assignments = (const char *const *)assignments,
                                    .assignment_count = (size_t)count};
    struct scene *scene = scene_load(request, &problems);
    for (size_t i = 0; i < problems.count; i++)
        print_problem(&problems.items[i]);
    return scene;
}

const char *harness_print(struct json *report)
{
    json_close(report, '}');
    const char *failure = report->text.failed ? out_of_memory : NULL;
    if (!failure && (puts(text_string(&report->text)) == EOF || fflush(stdout) == EOF))
        failure = "cannot write the report";
    text_free(&report->text);
    return failure;
}

int harness_finish(const char *path, const char *failure)
{
    if (failure)
        (void)fprintf(stderr, "%s: %s\n", path, failure);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
