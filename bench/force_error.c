/* Prints as JSON the error of ohaosim's own forces at the start of a scene of stars.
 *
 * usage: force_error SCENE [KEY=VALUE]...
 */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "sim/dynamics/stepper.h"
#include "sim/world/world.h"
#include "stars.h"

static const char *measure(struct model *model)
{
    struct stars stars;
    const char *failure = stars_read(model, &stars);
    if (failure)
        return failure;
    struct world *world = world_create(model, machine_detect(1));
    if (!world)
        return out_of_memory;
    for (size_t i = 0; i < stars.count; i++)
        stars.items[i].acceleration =
            vec_scale(world->stepper->accumulator.net[i].linear, 1 / stars.items[i].mass);
    world_free(world);

    struct json json = {0};
    json_open(&json, NULL, '{');
    json_number(&json, "force_error", stars_force_error(&stars));
    return harness_print(&json);
}

int main(int count, char **words)
{
    if (count < 2) {
        (void)fprintf(stderr, "usage: %s SCENE [KEY=VALUE]...\n", words[0]);
        return EXIT_FAILURE;
    }
    struct scene *scene = harness_load(words[1], words + 2, count - 2);
    if (!scene)
        return EXIT_FAILURE;
    int status = harness_finish(words[1], measure(&scene->model));
    scene_free(scene);
    return status;
}
