/* Each quirk shows its fault and is caught, and the same scene without it is right and silent. */
#include "sim/quirks/quirks.h"

#include <string.h>

#include "support.h"

#define SPACE "world: {gravity: [0, 0, 0], duration: 1}\n"
#define FALL "world: {duration: 1}\n"
#define BALL "shape: {type: sphere, radius: 0.1}"

/* In the order of quirk_names. */
static const struct {
    const char *scene, *value;
    double right, faulty, within;
    enum finding_code caught_by;
} cases[QUIRK_COUNT] = {
    {SPACE "bodies: [{name: a, mass: 1}, {name: b, mass: 1, position: [2, 0, 0]}]\nforces: [{type: "
           "spring, a: a, b: b, stiffness: 1, rest_length: 1}]",
     "momentum.x", 0, 0.8414709848 /* sin 1 */, 1e-5, FINDING_ONE_SIDED_FORCE},
    {FALL "presets: [game]\nbodies: [{name: a, mass: 1e6}]", "a.velocity.y", -7, -16.81, 1e-5,
     FINDING_DOUBLE_GRAVITY},
    {SPACE "bodies: [{name: a, mass: 0.01}]\nforces: [{type: constant, force: [0.009, 0, 0]}]",
     "a.speed", 0.9, 0, 1e-12, FINDING_DROPPED_FORCE},
    {"world: {dt: 1e-5, ticks: 1}\nbodies: [{name: a, mass: 8, " BALL
     ", position: [0, -9, 0]}]\nforces: [{type: buoyancy}]",
     "impulse(buoyancy).y/t/(9810*4*pi/3)", 0.001, 8, 1e-9, FINDING_IMPOSSIBLE_BUOYANCY},
    {"world: {dt: 1e-6, ticks: 1}\nbodies: [{name: a, " BALL
     ", position: [0, 0.5, 0]}]\nforces: [{type: surface_tension}]",
     "impulse(surface_tension).y/t", 0, -0.036, 1e-9, FINDING_QUIRK_ACTIVE},
    {SPACE
     "bodies: [{name: a, mass: 1}, {name: b, mass: 1}]\nforces: [{type: turbulence, magnitude: 1}]",
     "distance(a, b) > 0", 0, 1, 0, FINDING_FORCE_CLOCK},
    {SPACE "bodies: [{name: a, mass: 99, position: [2, 2, 2]}, {name: b, mass: 99, position: [7, "
           "7, 70]}]\nforces: [{type: wind, force: [1, 0, 0], gust: 0.5}]",
     "norm(a.velocity - b.velocity) > 0", 1, 0, 0, FINDING_QUIRK_ACTIVE},
    {SPACE "bodies: [{name: a, mass: 1, position: [1, 0, 0]}]\nevents: [{at: 0, impulse: {body: a, "
           "value: [1, 0, 0]}}, {at: 0.5, impulse: {body: a, value: [2, 0, 0]}},"
           " {at: 0.6, radial_impulse: {strength: 4, falloff: constant}}]",
     "a.speed", 7, 5, 1e-12, FINDING_LOST_IMPULSE},
    {SPACE
     "bodies: [{name: a, mass: 1, velocity: [300, 0, 0]}]\nforces: [{type: drag, linear: 0.1}]",
     "a.speed", 271.4512254 /* 300 / e^0.1 */, 290, 1e-5, FINDING_INCONSISTENT_VELOCITY},
    {SPACE "bodies: [{name: a, mass: 1}]\nforces: [{type: constant, force: [2, 0, 0], targets: "
           "[]}]\ndiagnostics: {allow: empty-targets}",
     "a.speed", 0, 2, 1e-12, FINDING_QUIRK_ACTIVE},
    {FALL "bodies: [{material: ice, shape: {type: plane}}, {name: a, material: ice, shape: {type: "
          "box, size: [1, 1, 1]}, position: [0, 0.5, 0], velocity: [2, 0, 0]}]",
     "a.speed", 2 - 0.4905, 2 - 0.981, 1e-6, FINDING_QUIRK_ACTIVE},
    {SPACE "bodies: [{name: a, mass: 1e-4}]\nforces: [{type: constant, force: [1e-3, 0, 0]}]",
     "a.speed", 10, 1, 1e-11, FINDING_QUIRK_ACTIVE},
    {FALL "bodies: [{shape: {type: plane, offset: 0.5}}, {name: a, " BALL ", position: [0, 1, 0]}]",
     "a.position.y", 0.6, 0.11, 1e-8, FINDING_QUIRK_ACTIVE},
    {FALL "bodies: [{type: static, shape: {type: mesh, vertices: [[-1, 0, -1], [3, 0, -1], [-1, 0, "
          "3], [-2, 1, -1]], triangles: [[0, 1, 2], [0, 2, 3]]}},"
          " {name: a, " BALL ", position: [0, 2, 0]}]",
     "a.position.y", 0.1, 1.1, 1e-8, FINDING_QUIRK_ACTIVE},
    {FALL "bodies: [{shape: {type: plane}}, {name: a, shape: {type: sphere, radius: 0.1, position: "
          "[0, -0.5, 0]}, position: [0, 1, 0]}]",
     "a.position.y", 0.6, 0.1, 1e-8, FINDING_QUIRK_ACTIVE},
};

TEST_ROWS(without_its_quirk_a_scene_is_right, QUIRK_COUNT)
{
    const struct world *world = simulate("%s", cases[row].scene);
    assert_sound(world);
    assert_near(value(world, cases[row].value), cases[row].right, cases[row].within);
}

TEST_ROWS(with_it_the_fault_shows_and_is_caught, QUIRK_COUNT)
{
    const struct world *world = simulate("%s\nquirks: %s", cases[row].scene, quirk_names[row]);
    assert_near(value(world, cases[row].value), cases[row].faulty, cases[row].within);
    finding_of(world, cases[row].caught_by);
    ck_assert_ptr_nonnull(
        strstr(finding_of(world, FINDING_QUIRK_ACTIVE)->message, quirk_names[row]));
    ck_assert_ptr_nonnull(strstr(quirks[row].caught_by, finding_names[cases[row].caught_by]));
}

TEST_ROWS(a_scene_with_every_quirk_resolves_to_the_same_run, QUIRK_COUNT)
{
    const struct scene *scene = load("%s\nquirks: ohao", cases[row].scene);
    struct json json = {0};
    scene_write_resolved(&json, NULL, scene);
    const struct world *again = simulate("%s", text_string(&json.text));
    text_free(&json.text);
    ck_assert_uint_eq(hash_of(again), hash_of(finish(start_on(scene, machine_detect(1)))));
}

TEST(a_force_that_is_dropped_for_two_ticks_is_caught)
{
    const struct world *world = simulate(
        "world: {dt: 0.01, ticks: 40}\nquirks: [force_deadband]\nbodies: [{name: a, mass: 1}]\n"
        "forces: [{type: custom, force: ['if(t > 0.205 and t < 0.225, 0.005, 0)', 0, 0]}]");
    ck_assert_int_eq(finding_of(world, FINDING_DROPPED_FORCE)->tick, 21);
}

TEST(a_speed_that_is_clamped_for_a_few_ticks_is_caught)
{
    const struct world *world = simulate(
        "world: {dt: 0.01, ticks: 40}\nquirks: [clamped_readback]\nbodies: [{name: a, mass: 1}]\n"
        "events: [{at: 0.2, set: {body: a, velocity: [200, 0, 0]}},"
        " {at: 0.23, set: {body: a, velocity: [1, 0, 0]}}]");
    ck_assert_int_eq(finding_of(world, FINDING_INCONSISTENT_VELOCITY)->tick, 21);
}
