/* Files as tools write them, and scenes that no longer need them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

/* Loads a scene whose one body's shape has this file, which is gone afterward. */
static struct scene *load_file(const char *name, const char *bytes, size_t length,
                               struct problems *problems)
{
    char folder[] = "/tmp/ohaosim-XXXXXX", path[64], text[300];
    ck_assert(mkdtemp(folder));
    format_into(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    format_into(
        text, sizeof text,
        "{world: {ticks: 9}, bodies: [{repeat: {i: 2}, position: [9 * i, 0, 0], %s, file: '%s'}}]}",
        strstr(name, ".csv") ? "type: static, shape: {type: heightfield, size: [1, 1]"
                             : "density: 1, angular_velocity: [1, 2, 3], shape: {type: mesh",
        path);
    struct scene_request request = {.path = "scene", .text = text};
    struct scene *scene = problems ? scene_load(request, problems) : load_request(request);
    ck_assert(unlink(path) == 0 && rmdir(folder) == 0);
    return scene;
}

static const struct surface *skin_of(const struct scene *scene, uint32_t body)
{
    return ((const struct shape *)model_body(&scene->model, body)->shapes.items[0])->surface;
}

/* Both the tree and the resolved scene give the same skin, notes and run. */
static void assert_stands_alone(const struct scene *scene)
{
    const struct surface *skin = skin_of(scene, 0);
    ck_assert_ptr_eq(skin, skin_of(scene, 1));
    uint64_t hash = hash_of(finish(start_on(scene, machine_detect(1))));
    for (int resolved = 0; resolved < 2; resolved++) {
        struct json json = {0};
        if (resolved)
            scene_write_resolved(&json, NULL, scene);
        else
            node_write(&json, NULL, scene->tree);
        const struct scene *again = load("%s", text_string(&json.text));
        text_free(&json.text);
        ck_assert_mem_eq(skin_of(again, 1)->vertices, skin->vertices,
                         skin->vertex_count * sizeof(dvec3));
        ck_assert_uint_eq(hash_of(finish(start_on(again, machine_detect(1)))), hash);
        ck_assert_uint_eq(again->model.notes[FINDING_MESH_MENDED].count,
                          scene->model.notes[FINDING_MESH_MENDED].count);
    }
}

#define CORNERS "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n"
#define FACES "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
#define FACET(a, b, c)                                                                             \
    "facet normal -1.#IND nan 0\n outer loop\n  vertex " a "\n  vertex " b "\n  vertex " c         \
    "\n endloop\nendfacet\n"

static const struct {
    const char *name, *text;
    double volume;
    bool mended;
} solids[] = {
    {"plain.obj", CORNERS FACES, 1},
    {"faces first.OBJ", FACES CORNERS, 1},
    {"inside_out.obj", CORNERS "f 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3", 1, true},
    {"dressed.obj",
     "\xef\xbb\xbf# caf\xe9 C:\\\r\nmtllib a b.mtl\r\no one\r\nv 0 0 0 1\r\nv\t+1. 0 -0 .5 .5 "
     ".5\r\n"
     "v 0 2E0 \\\r\n 0 # top\r\nvt 0 0\r\nvn 0 0 1\r\ns off\r\nf -3/1 -1/1 -2/1\r\no two\r\n"
     "v 0 0 3\r\nf 1//1 2//1 -1//1\r\nf 1/1/1\\\r\n4/1/1 3/1/1\r\nl 1 2\r\nf 2 3 4\r\n\x1a",
     1},
    {"loose_edge.obj", CORNERS "f 1 2\n" FACES "f 3/1 4/1\n", 1},
    {"continued.obj", "g left \\\n right\\\r\n top\nusemtl a \\\n b\n" CORNERS FACES, 1},
    {"folders.obj", "g C:\\parts\\\n" CORNERS "o \\\n" FACES, 1},
    /* A prism on an L with a straight corner, which a fan from the first corner would leave. */
    {"concave.obj",
     "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 1 0 0\nv 2 0 0\n"
     "v 2 1 1\nv 1 1 1\nv 1 2 1\nv 0 2 1\nv 0 0 1\nv 1 0 1\nv 2 0 1\n"
     "f 1 7 6 5 4 3 2\nf 8 9 10 11 12 13 14\nf 1 2 9 8\nf 2 3 10 9\nf 3 4 11 10\nf 4 5 12 11\n"
     "f 5 6 13 12\nf 6 7 14 13\nf 7 1 8 14\n",
     3},
    {"two_solids.STL",
     "solid facet of \xe9\n" FACET("0 0 0", "0 2 0", "1 0 0") FACET(
         "0 0 0", "1 0 0", "0 0 3") "endsolid facet\nSOLID\n" FACET("-0 0 0", "0 0 3", "0 2 0")
         FACET("1.0e+000 0 0", "0 2 1e-12", "0 0 3") "ENDSOLID",
     1},
};

TEST_ROWS(text_is_read_as_tools_write_it, COUNT_OF(solids))
{
    const struct scene *scene =
        load_file(solids[row].name, solids[row].text, strlen(solids[row].text), NULL);
    assert_near(model_body(&scene->model, 0)->solid.mass, solids[row].volume, 1e-14);
    ck_assert_uint_eq(scene->model.notes[FINDING_MESH_MENDED].count, solids[row].mended ? 2 : 0);
    assert_stands_alone(scene);
}

TEST(the_triangles_of_a_face_with_a_hole_cover_it_once)
{
    const struct scene *scene = load(
        "bodies: [{type: static, shape: {type: mesh, file: {text: \"v 0 0 0\\nv 3 0 0\\n"
        "v 3 3 0\\nv 0 3 0\\nv 1 1 0\\nv 1 2 0\\nv 2 2 0\\nv 2 1 0\\nf 1 2 3 4 1 5 6 7 8 5\"}}}]");
    assert_near(body_projected_area(model_body(&scene->model, 0), vec_axis(2)), 8, 1e-15);
    ck_assert_uint_eq(scene->model.notes[FINDING_MESH_MENDED].count, 0);
}

enum { BINARY_SIZE = 84 + 4 * 50 };

static void write_binary(char *bytes, float width)
{
    const float corners[4][3] = {{0, 0, 0}, {width, 0, 0}, {0, 2, 0}, {0, 0, 3}};
    static const int faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    format_into(bytes, 81, "%-80s", "solid made by a tool");
    bytes[80] = 4;
    for (size_t i = 0; i < 12; i++)
        memcpy(bytes + 96 + i / 3 * 50 + i % 3 * 12, corners[faces[i]], 12);
}

TEST(a_binary_file_may_start_with_solid)
{
    char bytes[BINARY_SIZE] = {0};
    write_binary(bytes, 0.1F);
    const struct scene *scene = load_file("a.stl", bytes, sizeof bytes, NULL);
    assert_near(model_body(&scene->model, 0)->solid.mass, 0.1F, 1e-16);
    assert_stands_alone(scene);
}

TEST_ROWS(a_binary_file_may_be_padded_or_uncounted, 6)
{
    char bytes[512] = {0};
    write_binary(bytes, 2);
    bytes[80] = row % 2 ? 4 : 0;
    memset(bytes + BINARY_SIZE, row < 2 ? 0 : ' ', sizeof bytes - BINARY_SIZE);
    if (row >= 4)
        format_into(bytes + BINARY_SIZE, 61, "%-60s", "endsolid made by a tool");
    const struct scene *scene = load_file("a.stl", bytes, row < 4 ? sizeof bytes : 344, NULL);
    assert_near(model_body(&scene->model, 0)->solid.mass, 2, 1e-15);
    ck_assert_uint_eq(scene->model.notes[FINDING_MESH_MENDED].count, 0);
}

static void assert_file_refused(const char *name, const char *bytes, size_t length,
                                const char *words, unsigned line)
{
    struct problems problems = {0};
    ck_assert(!load_file(name, bytes, length, &problems));
    ck_assert_uint_eq(problems.count, 1);
    const struct problem *first = problems.items;
    ck_assert_msg(strstr(first->file, name) && strstr(first->message, words) && first->line == line,
                  "%s:%u: %s", first->file, first->line, first->message);
}

TEST(a_broken_binary_file_is_refused)
{
    char bytes[BINARY_SIZE] = {0};
    write_binary(bytes, NAN);
    assert_file_refused("a.stl", bytes, sizeof bytes, "triangle 1 has a coordinate", 0);
    assert_file_refused("a.stl", bytes, sizeof bytes - 1, "declares 4 triangles, but holds 3", 0);
    assert_file_refused("a.stl", bytes, 83, "cut short", 0);
    bytes[80] = 3;
    assert_file_refused("a.stl", bytes, sizeof bytes, "declares 3 triangles, but holds 4", 0);
    bytes[80] = 0;
    assert_file_refused("a.stl", bytes, 84, "no triangles", 0);
}

static const char *const grids[] = {"1,2,3\n4,5,6\n",
                                    "\xef\xbb\xbfsep=;\r\n1;2;3;\r\n;;;\r\n4; \"5\" ;6;",
                                    "# heights\n  1  2\t3\n\n4e0 5 6 # last\n"};

TEST_ROWS(a_grid_may_have_any_separator, COUNT_OF(grids))
{
    const struct scene *scene = load_file("a.csv", grids[row], strlen(grids[row]), NULL);
    ck_assert_uint_eq(skin_of(scene, 0)->vertex_count, 6);
    for (int i = 0; i < 6; i++)
        assert_near(skin_of(scene, 0)->vertices[i].y, i + 1, 0);
    assert_stands_alone(scene);
}

static const struct {
    const char *name, *text, *words;
    unsigned line;
} refusals[] = {
    {"a.obj", "", "no vertices", 0},
    {"a.obj", CORNERS "f 1 2 5\nf 1 2 3", "no vertex 5", 5},
    {"a.obj", CORNERS "f 0 1 2", "from 1", 5},
    {"a.obj", CORNERS "f -5 1 2", "no vertex -5", 5},
    {"a.obj", CORNERS "f 1 2", "cut short", 5},
    {"a.obj", CORNERS "f 1\n", "another corner", 5},
    {"a.obj", CORNERS "f 1 2 3.5", "index", 5},
    {"a.obj", "v 0 0\nv 1 1 1", "found nothing", 1},
    {"a.obj", "\nv 0 nan 0", "finite", 2},
    {"a.obj", "v 0 0 1.#INF", "finite", 1},
    {"a.obj", "v 0,5 0 0", "decimal mark", 1},
    {"a.obj", "v1 0 0", "OBJ statement", 1},
    {"a.obj", "cstype bspline", "curves", 1},
    {"a.stl", "solid\nendsolid", "no triangles", 0},
    {"a.stl", "solid\n" FACET("0 0 0", "1 0 0", "0 1 0"), "cut short", 9},
    {"a.stl", "solid\n" FACET("0 0 0", "1 0 1e999", "0 1 0"), "finite", 5},
    {"a.csv", "1,2\n3\n", "the first has 2", 2},
    {"a.csv", "1,,2\n3,4,5\n", "found nothing", 1},
    {"a.csv", "1\t\t2\n3\t\t5\n", "found nothing", 1},
    {"a.csv", "1,5;2\n3;4\n", "decimal mark", 1},
    {"a.csv", "1,5\t2,5\n3,5\t4,5\n", "number", 1},
    {"a.csv", "#N/A,2\n3,4\n5,6\n", "found \"#N/A\"", 1},
    {"a.csv", "x,y\n1,2\n", "found \"x\"", 1},
};

TEST_ROWS(a_broken_file_is_refused_at_its_line, COUNT_OF(refusals))
{
    assert_file_refused(refusals[row].name, refusals[row].text, strlen(refusals[row].text),
                        refusals[row].words, refusals[row].line);
}
