/* The reference cases meet their own `expect`. */
#include <glob.h>

#include "support.h"

static const glob_t *scene_files(void)
{
    static glob_t files;
    if (files.gl_pathc == 0)
        (void)glob(SOURCE_ROOT "/tests/cases/*/*.yaml", 0, NULL, &files);
    return &files;
}

TEST(the_scenes_are_found)
{
    ck_assert_uint_ge(scene_files()->gl_pathc, 70);
}

TEST_ROWS(a_scene_meets_its_expectations, scene_files()->gl_pathc)
{
    const char *path = scene_files()->gl_pathv[row];
    const struct scene *scene = load_request((struct scene_request){.path = path});
    ck_assert_msg(scene->model.expectations.count > 0, "%s expects nothing", path);
    assert_passes(finish(start_on(scene, machine_detect(1))), SEVERITY_ERROR);
}
