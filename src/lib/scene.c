/* Loading and sharing scenes. */
#include <stdlib.h>
#include <string.h>

#include "lib/handles.h"
#include "lib/host.h"

const char *ohaosim_version(void)
{
    return PACKAGE_VERSION;
}

static ohaosim_error *load(struct scene_request request, ohaosim_scene **scene)
{
    ENTER_LIBRARY();
    if (!scene)
        return error_of_null("place for the scene");
    request.is_interactive = true;
    while (request.assignments && request.assignments[request.assignment_count])
        request.assignment_count++;

    struct problems *problems = calloc(1, sizeof *problems);
    ohaosim_scene *handle = calloc(1, sizeof *handle);
    ohaosim_error *error = NULL;
    if (!problems || !handle)
        error = error_of_memory();
    else if (!(handle->loaded = scene_load(request, problems)))
        error = error_of_problems(OHAOSIM_BAD_SCENE, problems);
    free(problems);
    if (!handle || !handle->loaded) {
        free(handle);
        return error;
    }
    handle->loaded->inputs.problems = NULL;
    atomic_init(&handle->holders, 1);
    *scene = handle;
    return NULL;
}

ohaosim_error *ohaosim_scene_load(const char *path, const char *const *overrides,
                                  ohaosim_scene **scene)
{
    if (!path)
        return error_of_null("path");
    /* To the loader, "-" is standard input, which is the host's. */
    return load(
        (struct scene_request){.path = strcmp(path, "-") ? path : "./-", .assignments = overrides},
        scene);
}

ohaosim_error *ohaosim_scene_parse(const char *text, const char *folder,
                                   const char *const *overrides, ohaosim_scene **scene)
{
    if (!text)
        return error_of_null("text");
    return load((struct scene_request){"<scene>", text, overrides, .folder = folder}, scene);
}

void ohaosim_scene_free(ohaosim_scene *scene)
{
    if (!scene || atomic_fetch_sub(&scene->holders, 1) > 1)
        return;
    scene_free(scene->loaded);
    free(scene);
}
