/* The public functions of libohaosim, as a C program calls them. */
#include <fenv.h>
#include <pthread.h>
#include <string.h>

#include "lib/ohaosim.h"
#include "support.h"

#define SPACE "world: {gravity: [0, 0, 0], dt: 0.01}\n"
#define BALL "{name: a, mass: 2, shape: {type: sphere, radius: 0.5}}"
#define PILE "world: {dt: 1/60}\nbodies: [" BIN_OF_BOXES "]\n"

/* Between them they have every kind of state that a snapshot carries. Body 1 is dynamic. */
static const char *const scenes[] = {
    SPACE "bodies: [" BALL ", {name: b, mass: 1, position: [2, 0, 0]}]\n"
          "forces: [{name: link, type: spring, a: a, b: b, stiffness: 40, damping: 0.3}]\n",
    "world: {dt: 0.01, sleep: true}\n"
    "bodies: [{shape: plane}, {name: b, shape: {type: box, size: [1, 1, 1]}, mass: 1, position: "
    "[0, 0.6, 0]}]\n"
    "sensors: [{name: s, shape: {type: sphere, radius: 1}, position: [0, 3, 0]}]\n"
    "rays: [{name: r, origin: [0, 5, 0], direction: [0, -1, 0], all_hits: true}]\n",
    "world: {dt: 0.01, integrator: adaptive}\n"
    "bodies: [" BALL
    ", {name: b, mass: 1, shape: {type: sphere, radius: 0.1}, position: [3, 0, 0]}]\n"
    "joints: [{name: j, type: hinge, a: b, anchor: [2, 0, 0], axis: [0, 0, 1], motor: {speed: "
    "1}}]\n"
    "metrics: {low: {value: a.position.y, over: min}}\n",
    "world: {dt: 0.01}\nbodies: [{shape: plane}]\n"
    "soft_bodies: [{name: rope, mass: 1, mesh: {type: rope, from: [0, 0.2, 0], to: [1, 0.3, "
    "0]}}]\n",
};

static void succeed(ohaosim_error *error)
{
    ck_assert_msg(!error, "%s", error ? ohaosim_error_message(error) : "");
}

static void fail_with(ohaosim_error *error, ohaosim_code code, const char *words)
{
    ck_assert_msg(error, "no error says %s", words);
    ck_assert_msg(ohaosim_error_code(error) == code && strstr(ohaosim_error_message(error), words),
                  "%s", ohaosim_error_message(error));
    ohaosim_error_free(error);
}

/* The scene is freed at once, which its world must outlive. */
static ohaosim_world *open_world(const char *text, const char *override)
{
    ohaosim_scene *scene = NULL;
    ohaosim_world *world = NULL;
    succeed(ohaosim_scene_parse(text, NULL, (const char *const[]){override, NULL}, &scene));
    succeed(ohaosim_world_create(scene, 1, &world));
    ohaosim_scene_free(scene);
    return world;
}

static double number(ohaosim_world *world, const char *expression)
{
    double result[3];
    size_t count = 0;
    succeed(ohaosim_evaluate(world, expression, result, &count));
    ck_assert_uint_eq(count, 1);
    return result[0];
}

static void close_sound(ohaosim_world *world)
{
    const ohaosim_finding *findings = NULL;
    size_t count = 0;
    succeed(ohaosim_findings(world, &findings, &count));
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(strcmp(findings[i].severity, "note") == 0, "%s", findings[i].message);
    ohaosim_world_free(world);
}

#define VECTOR(...) ((const double[]){__VA_ARGS__})

TEST_ROWS(a_world_that_is_only_read_goes_as_the_program_does, COUNT_OF(scenes) + 1)
{
    const char *text = row < (int)COUNT_OF(scenes) ? scenes[row] : PILE;
    ohaosim_world *world = open_world(text, NULL);
    struct world *plain = start("%s", text);
    for (int i = 0; i < 10; i++) {
        const char *report = NULL;
        succeed(ohaosim_step(world, 15));
        succeed(ohaosim_report(world, &report));
        for (int tick = 0; tick < 15; tick++)
            ck_assert(world_step(plain));
        ck_assert_uint_eq(ohaosim_state_hash(world), hash_of(plain));
    }
    ohaosim_world_free(world);
}

static const char *const integrator_overrides[] = {
    "world.integrator=verlet", "world.integrator=rk4", "world.integrator=symplectic4",
    "world.integrator=adaptive"};

TEST_ROWS(a_force_acts_for_one_tick_and_is_booked_as_external, COUNT_OF(integrator_overrides))
{
    ohaosim_world *world = open_world(SPACE "bodies: [" BALL "]", integrator_overrides[row]);
    succeed(ohaosim_apply_force(world, 0, VECTOR(1, 0, 0), NULL));
    succeed(ohaosim_apply_force(world, 0, VECTOR(3, 0, 0), NULL));
    succeed(ohaosim_apply_torque(world, 0, VECTOR(0, 0, 2)));
    succeed(ohaosim_step(world, 10));
    assert_near(number(world, "a.velocity.x"), 0.02, 1e-15);
    assert_near(number(world, "a.position.x"), 0.02 * 0.095, 1e-15);
    assert_near(number(world, "a.spin.z"), 0.02 / 0.2, 1e-14);
    assert_near(number(world, "impulse(external).x"), 0.04, 1e-15);
    assert_near(number(world, "work(external)"), 0.02 * 0.02 + 0.1 * 0.1 * 0.1, 1e-15);
    close_sound(world);
}

TEST(a_force_at_a_point_is_the_scenes_constant_force)
{
#define BAR SPACE "bodies: [{name: a, mass: 1, shape: {type: box, size: [2, 0.2, 0.4]}}]\n"
    ohaosim_world *world = open_world(BAR, NULL);
    for (int tick = 0; tick < 200; tick++) {
        succeed(ohaosim_apply_force(world, 0, VECTOR(0, 3, 1), VECTOR(1, 0, 0.2)));
        succeed(ohaosim_step(world, 1));
    }
    const struct world *scripted =
        step_to(start(BAR "forces: [{type: constant, force: [0, 3, 1], point: [1, 0, 0.2]}]"), 2);
    assert_near(number(world, "a.spin.y"), value(scripted, "a.spin.y"), 1e-11);
    assert_near(number(world, "work(external)"), value(scripted, "work(constant)"), 1e-11);
    close_sound(world);
}

TEST_ROWS(a_force_moves_a_box_that_was_held_or_asleep, 2)
{
    ohaosim_world *world = open_world(
        "world: {gravity: [0, -10, 0], dt: 0.01}\nbodies: [{shape: plane, friction: 0.5}, {name: "
        "a, "
        "mass: 2, friction: 0.5, shape: {type: box, size: [1, 0.2, 1]}, position: [0, 0.1, 0]}]",
        row ? "world.sleep=true" : NULL);
    succeed(ohaosim_step(world, 100));
    for (int tick = 0; tick < 200; tick++) {
        succeed(ohaosim_apply_force(world, 1, VECTOR(tick < 100 ? 9 : 20, 0, 0), NULL));
        succeed(ohaosim_step(world, 1));
    }
    assert_near(number(world, "impulse(external).x"), 29, 1e-9);
    succeed(ohaosim_step(world, 200));
    assert_near(number(world, "a.position.x"), 5, 1e-3);
    assert_near(number(world, "impulse(external).x"), 29, 1e-9);

    const ohaosim_contact *contacts = NULL;
    size_t count = 0;
    double lift = 0;
    succeed(ohaosim_contacts(world, &contacts, &count));
    for (size_t i = 0; i < count; i++)
        lift -= contacts[i].force[1]; /* on the plane, which comes first */
    assert_near(lift, 20, 1e-3);
    close_sound(world);
}

TEST_ROWS(setting_a_body_or_a_key_is_what_an_event_does, COUNT_OF(scenes) - 1)
{
    ohaosim_world *world = open_world(scenes[row], NULL);
    succeed(ohaosim_step(world, 100));
    succeed(ohaosim_set_pose(world, 1, VECTOR(2, 1, 0), NULL));
    succeed(ohaosim_set_velocity(world, 1, VECTOR(1, 0, 0), NULL));
    succeed(ohaosim_set_key(world, "world.gravity.y", VECTOR(-3), 1));
    succeed(ohaosim_step(world, 100));
    const struct world *scripted = step_to(
        start("%sevents: [{at: 1, set: {body: b, position: [2, 1, 0], velocity: [1, 0, 0]}},"
              " {at: 1, set: {path: world.gravity.y, value: -3}}]",
              scenes[row]),
        2);
    ck_assert_uint_eq(ohaosim_state_hash(world), hash_of(scripted));
    assert_near(number(world, "work(external)"), value(scripted, "work(events)"), 1e-9);
    ohaosim_world_free(world);
}

TEST(an_edit_shows_at_once)
{
    ohaosim_world *world = open_world(scenes[1], "world.gravity=[0,-10,0]");
    succeed(ohaosim_set_pose(world, 1, VECTOR(0, 3, 0), VECTOR(0, 0, 0, 2)));
    succeed(ohaosim_set_velocity(world, 1, VECTOR(2, 0, 0), NULL));
    assert_near(number(world, "energy.kinetic"), 2, 1e-12);
    assert_near(number(world, "work(external)"), 2 + 24, 1e-12);
    assert_near(number(world, "r.distance"), 1.5, 1e-12);
    assert_near(number(world, "s.count"), 1, 0);
    double orientations[8];
    succeed(ohaosim_read(world, OHAOSIM_ORIENTATION, orientations, 8));
    assert_near(orientations[7], 1, 0);
    succeed(ohaosim_step(world, 20));
    close_sound(world);
}

static void meddle(ohaosim_world *world, int round)
{
    succeed(ohaosim_apply_force(world, 1, VECTOR(round, 1, 0), VECTOR(0, 0.1, 0)));
    if (round % 3 == 0)
        succeed(ohaosim_set_key(world, "world.gravity", VECTOR(0, -round, 0), 3));
    if (round % 4 == 0)
        succeed(ohaosim_set_key(world, "world.gravity.y", VECTOR(-5), 1));
    if (round % 5 == 0)
        succeed(ohaosim_set_velocity(world, 1, VECTOR(0, 0.5, 0), NULL));
}

TEST_ROWS(a_copy_and_a_snapshot_go_on_alike_with_pending_edits, COUNT_OF(scenes))
{
    ohaosim_world *worlds[3] = {open_world(scenes[row], NULL), NULL, open_world(scenes[row], NULL)};
    for (int round = 0; round < 16; round++) {
        const void *bytes = NULL;
        size_t size = 0;
        meddle(worlds[0], round);
        if (row == 2)
            succeed(ohaosim_set_key(worlds[0], "joints.j.motor.speed", VECTOR(round), 1));
        succeed(ohaosim_world_copy(worlds[0], &worlds[1]));
        succeed(ohaosim_save(worlds[0], &bytes, &size));
        succeed(ohaosim_restore(worlds[2], bytes, size));
        const char *reports[3];
        for (int i = 0; i < 3; i++) {
            succeed(ohaosim_step(worlds[i], 1 + round % 4));
            succeed(ohaosim_report(worlds[i], &reports[i]));
            ck_assert_uint_eq(ohaosim_state_hash(worlds[i]), ohaosim_state_hash(worlds[0]));
            ck_assert_msg(strcmp(reports[i], reports[0]) == 0, "%.1500s", reports[i]);
        }
        ohaosim_world_free(worlds[1]);
    }
    ohaosim_world_free(worlds[0]);
    ohaosim_world_free(worlds[2]);
}

TEST(a_snapshot_that_does_not_fit_is_refused_and_changes_nothing)
{
    ohaosim_world *world = open_world(scenes[0], NULL),
                  *other = open_world(scenes[0], "world.dt=0.1");
    const void *bytes = NULL;
    size_t size = 0;
    succeed(ohaosim_save(world, &bytes, &size));
    succeed(ohaosim_step(other, 3));
    fail_with(ohaosim_restore(other, bytes, size), OHAOSIM_BAD_ARGUMENT, "another scene");
    fail_with(ohaosim_restore(other, bytes, size - 1), OHAOSIM_BAD_ARGUMENT, "damaged");
    fail_with(ohaosim_restore(other, "hello", 5), OHAOSIM_BAD_ARGUMENT, "no snapshot");
    ck_assert_int_eq(ohaosim_tick(other), 3);
    ohaosim_world_free(world);
    ohaosim_world_free(other);
}

TEST(what_a_world_cannot_take_is_refused)
{
    ohaosim_world *world = open_world(
        "world: {dimensions: 2}\nbodies: [{name: floor, shape: plane}, {name: dot, mass: 1, "
        "position: [0, 1], lock: [x]}]",
        NULL);
    uint64_t hash = ohaosim_state_hash(world);
    double values[6];
    size_t count = 0;
    const ohaosim_code bad = OHAOSIM_BAD_ARGUMENT;
    fail_with(ohaosim_apply_force(world, 1, VECTOR(NAN, 0, 0), NULL), bad, "finite");
    fail_with(ohaosim_apply_force(world, 1, VECTOR(0, 0, 1), NULL), bad, "XY plane");
    fail_with(ohaosim_apply_force(world, 0, VECTOR(1, 0, 0), NULL), bad, "not dynamic");
    fail_with(ohaosim_apply_force(world, 2, VECTOR(1, 0, 0), NULL), bad, "no body 2");
    fail_with(ohaosim_apply_force(NULL, 1, VECTOR(1, 0, 0), NULL), bad, "NULL");
    fail_with(ohaosim_apply_torque(world, 1, VECTOR(0, 0, 1)), bad, "point mass");
    fail_with(ohaosim_set_pose(world, 1, NULL, VECTOR(0, 0, 0, 0)), bad, "quaternion");
    fail_with(ohaosim_set_velocity(world, 0, VECTOR(1, 0, 0), NULL), bad, "static");
    fail_with(ohaosim_set_velocity(world, 1, VECTOR(1, 0, 0), NULL), bad, "lock");
    fail_with(ohaosim_set_key(world, "world.dt", VECTOR(1), 1), bad, "only world.gravity");
    fail_with(ohaosim_set_key(world, "forces.external.x", VECTOR(1), 1), bad, "not among");
    fail_with(ohaosim_read(world, OHAOSIM_ORIENTATION, values, 6), bad, "8 numbers");
    fail_with(ohaosim_find_body(world, "dott", &count), bad, "did you mean \"dot\"");
    fail_with(ohaosim_evaluate(world, "1 + dot.sped", values, &count), bad, "<expression>:1:");
    fail_with(ohaosim_evaluate(world, "sum_of('x*', 1)", values, &count), bad, "matches no");
    fail_with(ohaosim_step(world, -1), bad, "cannot step");
    ck_assert_uint_eq(ohaosim_state_hash(world), hash);
    close_sound(world);

    ohaosim_scene *scene = NULL;
    fail_with(ohaosim_scene_parse("bodies: [{mas: 1}]", NULL, NULL, &scene), OHAOSIM_BAD_SCENE,
              "<scene>:1:11: error: unknown key \"mas\"");
}

TEST(a_world_steps_past_its_duration_but_not_past_its_stop_rule)
{
    ohaosim_world *world =
        open_world("world: {gravity: [0, -2, 0], dt: 0.01, duration: 1}\nbodies: [" BALL "]\n"
                   "stop_when: t > 2.995\nmetrics: {drop: {value: -a.position.y, over: max}}",
                   NULL);
    const double *drop = NULL;
    size_t count = 0;
    succeed(ohaosim_step(world, 200));
    ck_assert_str_eq(ohaosim_stop_reason(world), "end");
    succeed(ohaosim_metric(world, "drop", &drop, &count));
    assert_near(*drop, 4, 1e-12);
    succeed(ohaosim_step(world, 1000));
    ck_assert_int_eq(ohaosim_tick(world), 300);
    fail_with(ohaosim_step(world, 1), OHAOSIM_STOPPED, "stop_when");
    succeed(ohaosim_metric(world, "drop", &drop, &count));
    assert_near(*drop, 9, 1e-12);
    close_sound(world);
}

TEST_ROWS(a_run_that_diverges_says_so_and_can_be_read_and_restored, COUNT_OF(scenes))
{
    ohaosim_world *world = open_world(scenes[row], NULL);
    const void *bytes = NULL;
    const char *report = NULL;
    size_t size = 0;
    succeed(ohaosim_save(world, &bytes, &size));
    succeed(ohaosim_apply_force(world, 1, VECTOR(1e308, 1e308, 0), NULL));
    fail_with(ohaosim_step(world, 5), OHAOSIM_STOPPED, "diverged");
    succeed(ohaosim_report(world, &report));
    ck_assert(strstr(report, "\"diverged\""));
    succeed(ohaosim_restore(world, bytes, size));
    succeed(ohaosim_step(world, 5));
    close_sound(world);
}

TEST(the_hosts_rounding_mode_changes_no_bit_and_is_kept)
{
    uint64_t wanted = hash_of(step_to(start("%s", scenes[0]), 1));
    ck_assert_int_eq(fesetround(FE_UPWARD), 0);
    ohaosim_world *world = open_world(scenes[0], NULL);
    succeed(ohaosim_step(world, 100));
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    ck_assert_int_eq(fesetround(FE_TONEAREST), 0);
    ck_assert_uint_eq(ohaosim_state_hash(world), wanted);
    ohaosim_world_free(world);
}

struct tenant {
    ohaosim_scene *scene;
    pthread_t thread;
    uint64_t hash;
    double boxes[3];
};

static void *run_tenant(void *context)
{
    struct tenant *tenant = context;
    ohaosim_world *world = NULL;
    size_t count = 0;
    ohaosim_error_free(ohaosim_world_create(tenant->scene, 2, &world));
    for (int i = 0; i < 6; i++) {
        ohaosim_error_free(ohaosim_step(world, 10));
        ohaosim_error_free(ohaosim_evaluate(world, "sum_of('box_*', 1)", tenant->boxes, &count));
    }
    tenant->hash = ohaosim_state_hash(world);
    ohaosim_world_free(world);
    return NULL;
}

TEST(worlds_of_one_scene_on_several_threads_do_not_meet)
{
    ohaosim_scene *scene = NULL;
    succeed(ohaosim_scene_parse(PILE, NULL, NULL, &scene));
    struct tenant tenants[4] = {{scene}, {scene}, {scene}, {scene}};
    for (size_t i = 0; i < COUNT_OF(tenants); i++)
        ck_assert_int_eq(pthread_create(&tenants[i].thread, NULL, run_tenant, &tenants[i]), 0);
    uint64_t wanted = hash_of(step_to(start(PILE), 1));
    for (size_t i = 0; i < COUNT_OF(tenants); i++) {
        ck_assert_int_eq(pthread_join(tenants[i].thread, NULL), 0);
        ck_assert_uint_eq(tenants[i].hash, wanted);
        assert_near(tenants[i].boxes[0], 27, 0);
    }
    ohaosim_scene_free(scene);
}
