#include <stdlib.h>

#include "sim/model/targets.h"
#include "support.h"

#define FLAT "world: {dimensions: 2}\n"
#define SOFT(keys) "soft_bodies: [{name: s, " keys "}]\n"
#define MESH(keys) SOFT("mesh: {" keys "}")
#define ROPE "mesh: {type: rope, to: [1, 0, 0], segments: 4}"
#define SQUARE "type: explicit, particles: [[0, 0], [2, 0], [2, 2], [0, 2]]"
#define TETRAHEDRON "type: explicit, particles: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]"
#define TEXT(text) "type: file, path: {text: \"" text "\"}"
#define OBJ_TETRAHEDRON                                                                            \
    TEXT("v 0 0 0\\nv 1 0 0\\nv 0 1 0\\nv 0 0 1\\nf 4 2 3\\nf 1 2 4\\nf 1 3 4\\nf 1 2 3")
/* A 3 x 3 square with a 1 x 1 hole, drawn on the floor. */
#define OBJ_FRAME                                                                                  \
    TEXT("v 0 0 0\\nv 3 0 0\\nv 3 0 3\\nv 0 0 3\\nv 1 0 1\\nv 2 0 1\\nv 2 0 2\\nv 1 0 2\\n"        \
         "f 1 2 6 5\\nf 2 3 7 6\\nf 3 4 8 7\\nf 4 1 5 8")

static const struct soft_body *soft_of(const char *text)
{
    return model_soft(&load("%s", text)->model, 0);
}

static double rest_volume(const struct soft_body *soft)
{
    dvec3 *points = calloc(soft->count, sizeof *points);
    ck_assert_ptr_nonnull(points);
    for (uint32_t i = 0; i < soft->count; i++)
        points[i] = soft->particles[i].rest;
    double volume = soft_volume(soft, points);
    free(points);
    return volume;
}

static void assert_at(dvec3 got, dvec3 wanted)
{
    assert_near(vec_length(vec_sub(got, wanted)), 0, 1e-12);
}

/* A lattice of a x b x c has ((3a - 2)(3b - 2)(3c - 2) - abc) / 2 springs. An icosahedron of radius
 * 1 holds 2.5361507101204. */
static const struct {
    const char *scene;
    uint32_t particles, internal, springs, elements, enclosing;
    double volume;
} meshes[] = {
    {SOFT(ROPE), 5, 0, 4, 4, 0, 0},
    {MESH("type: cloth, size: [2, 1], resolution: [4, 3]"), 12, 0, 29, 12, 0, 0},
    {FLAT MESH("type: cloth, size: [2, 3], resolution: [4, 3]"), 12, 2, 29, 10, 10, 6},
    {FLAT MESH("type: lattice, size: 2, resolution: 3"), 9, 1, 20, 8, 8, 4},
    {MESH("type: lattice, size: [1, 2, 3], resolution: [3, 4, 5]"), 60, 6, 425, 104, 104, 6},
    {MESH("type: lattice, size: [1, 2, 3], resolution: [1, 3, 3]"), 9, 0, 20, 8, 0, 0},
    {MESH("type: lattice, size: [1, 2, 3], resolution: [1, 3, 1]"), 3, 0, 2, 2, 0, 0},
    {MESH("type: lattice, size: 1, resolution: 1"), 1, 0, 0, 1, 0, 0},
    {FLAT MESH("type: ring, radius: 2, segments: 12"), 12, 0, 12, 12, 12, 12},
    {FLAT MESH("type: ring, radius: 2, segments: 12, rings: 2"), 36, 24, 108, 12, 12, 12},
    {MESH("type: sphere, radius: 1, subdivisions: 0"), 12, 0, 30, 20, 20, 2.5361507101204},
    {FLAT MESH(SQUARE ", outline: [3, 2, 1, 0]"), 4, 0, 0, 4, 4, 4},
    {FLAT MESH(SQUARE ", outline: [0, 1, 2, 0], springs: [[2, 3]]"), 4, 0, 1, 4, 3, 2},
    {MESH(TETRAHEDRON ", triangles: [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 3, 2]]"), 4, 0, 0, 4, 4,
     1.0 / 6},
    {MESH(TETRAHEDRON ", triangles: [[0, 1, 2], [0, 1, 3], [0, 2, 3]]"), 4, 0, 0, 3, 0, 0},
    {MESH("type: explicit, particles: [{repeat: {i: 3}, position: [i, 0, 0], internal: i == 2}], "
          "springs: [{repeat: {i: 2}, a: i, b: i + 1}]"),
     3, 1, 2, 1, 0, 0},
    {MESH(OBJ_TETRAHEDRON ", scale: [-1, 2, 3]"), 4, 0, 6, 4, 4, 1},
    {FLAT MESH(OBJ_FRAME), 8, 0, 16, 8, 8, 8},
    {MESH(TEXT("v 0 0 0\\nv 1 0 0\\nv 1 1 0\\nl 1 2 -1\\nl 2 1 1")), 3, 0, 2, 2, 0, 0},
    {FLAT MESH(TEXT("v 0 0 0\\nv 1 0 0\\nv 1 1 0\\nl 1 2 3")), 3, 0, 2, 2, 0, 0},
    {FLAT MESH(TEXT("v 0 0 0\\nv 2 0 0\\nv 0 1 0\\nv 0 3 0\\nf 1 2 3\\nl 2 3 4")), 4, 0, 4, 4, 3,
     1},
};

TEST_ROWS(each_mesh_has_its_parts_and_volume, COUNT_OF(meshes))
{
    const struct soft_body *soft = soft_of(meshes[row].scene);
    uint32_t internal = 0;
    for (uint32_t i = 0; i < soft->count; i++)
        internal += soft->particles[i].internal;
    ck_assert_uint_eq(soft->count, meshes[row].particles);
    ck_assert_uint_eq(internal, meshes[row].internal);
    ck_assert_uint_eq(soft->spring_count, meshes[row].springs);
    ck_assert_uint_eq(soft->element_count, meshes[row].elements);
    ck_assert_uint_eq(soft->enclosing_count, meshes[row].enclosing);
    assert_near(rest_volume(soft), meshes[row].volume, 1e-12);
}

TEST(a_fine_sphere_is_closed_and_faces_outward)
{
    const struct soft_body *soft =
        soft_of(SOFT("mesh: {type: sphere, radius: 2, subdivisions: 4}, bending: 1"));
    ck_assert_uint_eq(soft->count, 2562);
    ck_assert_uint_eq(soft->count + soft->element_count, soft->spring_count + 2);
    ck_assert_uint_eq(soft->bend_count, soft->spring_count);
    for (uint32_t i = 0; i < soft->element_count; i++) {
        const uint32_t *corners = soft->elements[i].corners;
        dvec3 a = soft->particles[corners[0]].rest, b = soft->particles[corners[1]].rest;
        assert_near(vec_length(a), 2, 1e-14);
        ck_assert(vec_dot(vec_cross(a, b), soft->particles[corners[2]].rest) > 0);
    }
    assert_near(rest_volume(soft) / (32 * PI / 3), 1, 0.003);
}

TEST(an_obj_file_keeps_the_numbers_of_its_vertices_and_welds_its_seams)
{
    const struct soft_body *soft =
        soft_of(MESH(TEXT("v 9 9 9\\nv 0 0 0\\nv 1 0 0\\nv 0 0 1\\nv 1 0 1\\nv 1 5 0\\nv 1 -0 0\\n"
                          "f 4 3 2\\nf 5 7 4\\nl 7 6")));
    ck_assert_uint_eq(soft->count, 6);
    assert_at(soft->particles[3].rest, vec(0, 0, 1));
    ck_assert_uint_eq(soft->spring_count, 6);
    ck_assert_uint_eq(soft->springs[5].ends[0], 2);
    ck_assert_uint_eq(soft->springs[5].ends[1], 5);
}

TEST(a_cloth_is_level_and_counts_along_x_first)
{
    const char *cloth = MESH("type: cloth, size: [2, 4], resolution: [3, 5]");
    assert_at(soft_of(cloth)->particles[2 + 3 * 1].rest, vec(1, 0, -1));
    assert_at(model_soft(&load("world: {up: z}\n%s", cloth)->model, 0)->particles[5].rest,
              vec(1, -1, 0));
}

TEST(a_slack_rope_sags_in_the_world_with_exact_chords)
{
    /* Three sides of a regular hexagon. */
    const struct model *model = &load(SOFT("mesh: {type: rope, to: [2, 0, 0], length: 3, segments: "
                                           "3}, orientation: {axis: [1, 0, 0], angle: 1}"))
                                     ->model;
    assert_at(model_body(model, 1)->position, vec(0.5, -sqrt(0.75), 0));
    assert_at(model_body(model, 2)->position, vec(1.5, -sqrt(0.75), 0));
}

static const char *const rope_ends[] = {"[1, 0.5]", "[0, -2]", "[0, 0]", "[2.999999, 0]"};

TEST_ROWS(any_slack_rope_starts_at_its_length, COUNT_OF(rope_ends))
{
    const struct soft_body *soft = model_soft(
        &load(FLAT MESH("type: rope, to: %s, length: 3, segments: 50"), rope_ends[row])->model, 0);
    for (uint32_t i = 0; i < 50; i++) {
        assert_near(vec_length(vec_sub(soft->particles[i + 1].rest, soft->particles[i].rest)), 0.06,
                    1e-13);
        ck_assert(soft->particles[i].rest.z == 0);
    }
}

static const struct {
    const char *scene;
    uint32_t bends;
    bool straight;
} bendings[] = {
    {SOFT("bending: 1, " ROPE), 3, true},
    {SOFT("bending: 1, mesh: {type: cloth, size: 1, resolution: 3}"), 8},
    {FLAT SOFT("bending: 1, mesh: {type: ring, radius: 1, segments: 7, rings: 1}"), 7},
    {SOFT("bending: 1, mesh: {" TETRAHEDRON ", springs: [[0, 1], [1, 2], [2, 3]]}"), 2},
};

TEST_ROWS(bending_acts_within_lines_and_surfaces, COUNT_OF(bendings))
{
    const struct soft_body *soft = soft_of(bendings[row].scene);
    ck_assert_uint_eq(soft->bend_count, bendings[row].bends);
    ck_assert(soft->bends[0].straight == bendings[row].straight);
}

TEST(springs_and_angles_take_their_own_keys_or_the_bodys)
{
    const struct soft_body *soft = soft_of(
        FLAT SOFT("stiffness: 5, damping: 2, stretch_limits: [0.5, 2], mesh: {" SQUARE
                  ", springs: [[0, 1], {a: 1, b: 2, stiffness: 7, rest_length: 3, limits: [1, 3]}],"
                  " angles: [[0, 1, 3], {particles: [0, 1, 2], min: 1, stiffness: 4}]}"));
    const struct soft_spring wanted[] = {{{0, 1}, 2, 5, 2, {1, 4}, INFINITY},
                                         {{1, 2}, 3, 7, 2, {3, 9}, INFINITY}};
    ck_assert_mem_eq(soft->springs, wanted, sizeof wanted);
    assert_near(soft->angles[0].range.low, PI / 4, 1e-15);
    assert_near(soft->angles[0].range.high, PI / 4, 1e-15);
    ck_assert(isinf(soft->angles[0].stiffness));
    ck_assert(soft->angles[1].range.low == 1 && soft->angles[1].range.high == PI);
}

TEST(the_defaults_and_short_forms)
{
    const struct soft_body *soft = soft_of(SOFT(ROPE ", lazy: true, shape_matching: false"));
    ck_assert(soft->mass == 1 && isinf(soft->springs[0].stiffness) && !soft->shape_matching);
    ck_assert(soft->particles[4].lazy);
    assert_near(soft->particles[0].radius, 0.025, 1e-15);
    soft = soft_of(SOFT(ROPE ", particle_radius: 0, lazy: [1], position: [1, 2, 3], "
                             "shape_matching: {target: true}"));
    ck_assert(soft->particles[1].lazy && !soft->particles[2].lazy);
    assert_near(soft->particles[0].radius, 0.00025, 1e-15);
    assert_at(soft->shape_matching->target->position, vec(1, 2, 3));
    soft = soft_of(FLAT SOFT("mesh: {" SQUARE ", outline: [0, 1, 2, 3]}, preserve_volume: {ratio: "
                             "1.5}, shape_matching: {target: [4, 5]}"));
    assert_near(soft->preserve_volume->target, 6, 1e-15);
    assert_at(soft->shape_matching->target->position, vec(4, 5, 0));
}

TEST(particles_are_bodies_that_spin_about_the_centre_of_mass)
{
    const struct model *model =
        &load(FLAT "bodies: [{mass: 1}]\nsoft_bodies: [{mesh: {type: rope, to: [2, 0], segments: "
                   "2}, masses: [1, 2, 5], position: [0, 5], orientation: pi/2, velocity: [0, 1], "
                   "angular_velocity: 2, pin: [1]}]")
             ->model;
    ck_assert(model->rigid_count == 1 && model->body_count == 4);
    ck_assert_ptr_eq(model_owner(model, 3), model_soft(model, 0));
    ck_assert_str_eq(model_body(model, 3)->name, "soft_0[2]");
    ck_assert_str_eq(model_source_name(model, model->pin_source), "pins");
    assert_at(model_body(model, 3)->position, vec(0, 7, 0));
    assert_at(model_body(model, 3)->velocity, vec(-1, 1, 0));
    assert_at(model->dynamics[3].inverse_mass, vec(0.2, 0.2, 0));
    ck_assert(vec_is_zero(model_body(model, 2)->velocity));
    ck_assert(model_body(model, 2)->starts_pinned);
}

static const struct {
    const char *pattern;
    uint32_t count;
} targets[] = {{"s", 5}, {"cord", 5}, {"?", 6}, {"co*", 5}, {"s[3]", 1}, {"*3*", 0}};

TEST_ROWS(targets_name_all_of_a_soft_body_or_one_particle, COUNT_OF(targets))
{
    struct scene *scene = load("bodies: [{name: b, mass: 1}]\n" SOFT(ROPE ", tags: [cord]"));
    const char *pattern = targets[row].pattern;
    const struct body_set *set =
        targets_resolve(MODEL_SETUP(&scene->model), (struct names){&pattern, 1});
    ck_assert_uint_eq(set->count, targets[row].count);
}

TEST(no_collide_names_a_whole_soft_body)
{
    const struct model *model =
        &load("bodies: [{name: a, mass: 1}, {mass: 1}]\nno_collide: [[a, s]]\n" SOFT(ROPE))->model;
    ck_assert(!bodies_may_collide(model, 0, 2) && bodies_may_collide(model, 1, 2));
}

TEST(a_polygon_takes_the_outline_of_a_soft_mesh)
{
    const struct scene *scene =
        load(FLAT "bodies: [{density: 1, shape: {type: polygon, scale: 2, "
                  "mesh: {type: ring, radius: 1, segments: 12, rings: 1}}}]");
    assert_near(scene->model.dynamics[0].mass, 12, 1e-12);
}

#define TIE(name) SOFT(ROPE) "forces: [{type: spring, stiffness: 1, a: \"" name "\"}]"

static const char *const refusals[][2] = {
    {TIE("s[5]"), "the particles of \"s\" are 0 to 4"},
    {TIE("s"), "name one of its particles"},
    {SOFT(ROPE) "forces: [{type: drag, targets: [\"s[7]\"]}]", "are 0 to 4"},
    {SOFT(ROPE) "no_collide: [[s, \"s[1]\"]]", "the whole soft body"},
    {SOFT(ROPE) "bodies: [{name: s, mass: 1}]", "two bodies"},
    {SOFT(ROPE) "bodies: [{name: \"s[1]\", mass: 1}]", "one of its particles"},
    {SOFT(ROPE) "params: {s: 1}", "both a param"},
    {"soft_bodies: [{name: pins, " ROPE "}]", "built-in"},
    {"soft_bodies: [{repeat: {i: 10001}, " ROPE "}]", "more than 10000"},
    {SOFT(ROPE ", pin: [5]"), "there are only 5"},
    {SOFT(ROPE ", lazy: [5]"), "there are only 5"},
    {SOFT(ROPE ", masses: [1, 2]"), "2 masses for 5"},
    {SOFT(ROPE ", masses: [1, 1, 1, 1, 0]"), "must be positive"},
    {SOFT(ROPE ", mass: 1, masses: [1, 1, 1, 1, 1]"), "not both"},
    {SOFT(ROPE ", preserve_volume: true"), "encloses no volume"},
    {SOFT(ROPE ", stretch_limits: [1.1, 2]"), "must include 1"},
    {SOFT(ROPE ", stretch_limits: [-1, 2]"), "ratios"},
    {SOFT("mesh: {type: rope, to: [1, 0, 0], segments: 1}, bending: 1"), "nothing to bend"},
    {SOFT("mesh: {" TETRAHEDRON "}, stiffness: 1"), "this mesh has none"},
    {MESH("type: rope, to: [2, 0, 0], length: 1"), "cannot span"},
    {MESH("type: rope, to: [0, 0, 0]"), "needs \"length\""},
    {MESH("type: rope, to: [1, 0, 0], segments: 1e7"), "limited to 10000000"},
    {MESH("type: cloth, size: 1, resolution: 1e6"), "limited to 10000000"},
    {MESH("type: sphere, radius: 1, subdivisions: 1e9"), "limited to 10000000"},
    {MESH("type: cloth, size: 1, resolution: 2.5"), "counts particles"},
    {MESH("type: cloth, size: [1, 0], resolution: 2"), "room for one"},
    {MESH("type: ring, radius: 1"), "dimensions: 2"},
    {FLAT MESH("type: sphere, radius: 1"), "use a ring"},
    {FLAT MESH("type: lattice, size: [1, 1, 1], resolution: 2"), "two sizes"},
    {FLAT MESH(SQUARE ", outline: [0, 1, 3, 2]"), "itself"},
    {FLAT MESH(SQUARE ", outline: [0, 1, 4]"), "there are only 4"},
    {FLAT MESH(SQUARE ", springs: [[0, 4]]"), "there are only 4"},
    {FLAT MESH(SQUARE ", springs: [[1, 1]]"), "to itself"},
    {FLAT MESH(SQUARE ", springs: [{a: 0, b: 1, rest_length: 0}]"), "has no length"},
    {FLAT MESH(SQUARE ", angles: [{particles: [0, 1, 2], max: 90}]"), "radians"},
    {MESH(TETRAHEDRON ", triangles: [[0, 1, 1]]"), "has no area"},
    {FLAT MESH(OBJ_TETRAHEDRON), "must be flat"},
    {FLAT "bodies: [{shape: {type: polygon, mesh: {" OBJ_FRAME "}}}]", "holes"},
    {FLAT "bodies: [{shape: {type: polygon, mesh: {" SQUARE "}}}]", "no outline"},
};

TEST_ROWS(a_bad_soft_body_is_refused, COUNT_OF(refusals))
{
    assert_refused(refusals[row][0], refusals[row][1], 0, 0);
}

TEST(a_refused_soft_body_is_reported_once)
{
    struct problems problems = {0};
    const char *text =
        SOFT(ROPE ", mass: -1") "forces: [{type: spring, stiffness: 1, a: \"s[3]\"}]";
    ck_assert_ptr_null(
        scene_load((struct scene_request){.path = "x.yaml", .text = text}, &problems));
    ck_assert_uint_eq(problems.count, 1);
}
