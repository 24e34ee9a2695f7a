/* What a program that embeds the loader relies on. */
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

TEST(paths_in_a_text_are_relative_to_its_folder)
{
    char folder[] = "/tmp/ohaosim-XXXXXX", path[64];
    ck_assert(mkdtemp(folder));
    format_into(path, sizeof path, "%s/ball.yaml", folder);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs("bodies: [{name: ball, mass: 1}]", file) >= 0 && fclose(file) == 0);

    struct scene_request request = {.path = "elsewhere/name",
                                    .text = "\xef\xbb\xbf{\"include\": \"ball.yaml\"}",
                                    .assignments = (const char *const[]){"bodies.ball.mass=3"},
                                    .assignment_count = 1};
    struct problems problems = {0};
    ck_assert(!scene_load(request, &problems));
    ck_assert(strstr(problems.items[0].message, "cannot read \"ball.yaml\""));
    request.folder = folder;
    const struct scene *scene = load_request(request);
    ck_assert(unlink(path) == 0 && rmdir(folder) == 0);
    assert_near(value(start_on(scene, machine_detect(1)), "ball.mass"), 3, 0);
}

TEST(a_text_is_checked_like_a_file_unless_it_is_stored)
{
    struct scene_request request = {
        .path = "heap",
        .text = "bodies: [{repeat: {i: 1000}, mass: 1, shape: {type: sphere, radius: 1}}]"};
    struct problems problems = {0};
    ck_assert(!scene_load(request, &problems));
    request.is_stored = true;
    ck_assert_uint_eq(load_request(request)->model.body_count, 1000);
}

static void read_frame_at_seven(const char *path, struct json *json, struct problems *problems)
{
    (void)problems;
    ck_assert_str_eq(path, "runs/last.h5");
    text_add(&json->text, "[{\"body\": \"a\", \"position\": [7, 0, 0]}]");
}

TEST(a_run_file_is_read_only_by_the_reader_in_the_request)
{
    struct scene_request request = {.path = "scene",
                                    .text = "bodies: [{name: a, mass: 1}]\ninitial_state: last.h5",
                                    .folder = "runs/"};
    assert_refused(request.text, "`ohaosim check --resolved`", 2, 16);
    request.read_last_frame = read_frame_at_seven;
    assert_near(value(start_on(load_request(request), machine_detect(1)), "a.position.x"), 7, 0);
}

TEST(problems_are_rendered_with_their_line_and_a_caret)
{
    struct problems problems = {0};
    ck_assert(!scene_load((struct scene_request){"a.yaml", "\nversion: 2"}, &problems));
    problem_of_memory(&problems);
    struct text text = {0};
    problems_render(&text, &problems);
    ck_assert_str_eq(
        text_string(&text),
        "a.yaml:2:10: error: this ohaosim reads scenes of version 1, not 2; upgrade it\n"
        "    2 | version: 2\n"
        "      |          ^\n"
        "ohaosim: error: out of memory\n");
    text_free(&text);
}

TEST(loading_leaves_the_locale_of_the_thread_as_it_was)
{
    locale_t own = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0);
    ck_assert(own);
    locale_t before = uselocale(own);
    load_request((struct scene_request){"scene", "bodies: [{mass: 1.5}]"});
    ck_assert(uselocale(before) == own);
    freelocale(own);
}

struct loading_thread {
    pthread_t thread;
    int indent, correct;
};

enum { LOADS = 200 };

/* Each thread's JSON is malformed at a column of its own. */
static void *load_malformed_json(void *argument)
{
    struct loading_thread *own = argument;
    char text[64];
    format_into(text, sizeof text, "%*s{\"version\": ?}", own->indent, "");
    for (int i = 0; i < LOADS; i++) {
        struct problems problems = {0};
        struct scene *good =
            scene_load((struct scene_request){"a.json", "{\"world\": {\"dt\": 0.25}}"}, &problems);
        own->correct += good && good->model.settings.dt == 0.25 &&
                        !scene_load((struct scene_request){"b.json", text}, &problems) &&
                        problems.items[0].column == 13U + (unsigned)own->indent;
        scene_free(good);
    }
    return NULL;
}

TEST(threads_that_load_at_once_each_get_their_own_error)
{
    struct loading_thread threads[] = {{.indent = 0}, {.indent = 5}, {.indent = 9}};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert(pthread_create(&threads[i].thread, NULL, load_malformed_json, &threads[i]) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert(pthread_join(threads[i].thread, NULL) == 0);
        ck_assert_int_eq(threads[i].correct, LOADS);
    }
}
