/* Runs a scene of stars in the engine that this is linked with, and prints as JSON the time and the
 * error of its forces at the start.
 *
 * usage: PEER SCENE [--time-only] [KEY=VALUE]...
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "stars.h"

static const char *run(struct model *model, bool time_only)
{
    struct stars stars;
    struct nbody *nbody;
    const char *failure = stars_read(model, &stars);
    if (failure || (failure = nbody_create(&stars, &nbody)))
        return failure;
    struct json json = {0};
    json_open(&json, NULL, '{');
    if (!time_only)
        json_number(&json, "force_error", stars_force_error(&stars));
    double start = wall_seconds();
    nbody_step(nbody, model->settings.ticks);
    json_number(&json, "seconds", wall_seconds() - start);
    nbody_free(nbody);
    return harness_print(&json);
}

int main(int count, char **words)
{
    if (count < 2) {
        (void)fprintf(stderr, "usage: %s SCENE [--time-only] [KEY=VALUE]...\n", words[0]);
        return EXIT_FAILURE;
    }
    bool time_only = count > 2 && strcmp(words[2], "--time-only") == 0;
    int at = 2 + time_only;
    struct scene *scene = harness_load(words[1], words + at, count - at);
    if (!scene)
        return EXIT_FAILURE;
    int status = harness_finish(words[1], run(&scene->model, time_only));
    scene_free(scene);
    return status;
}
