#include <string.h>

#include "support.h"

#define BALL "shape: {type: sphere, radius: 0.1}"
#define BOX "shape: {type: box, size: [2, 2, 2]}"
#define BULLET "position: [-5, 0.1, 0.2], velocity: [10, 0, 0]"
#define OCTAHEDRON                                                                                 \
    "shape: {type: mesh, vertices: [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], "     \
    "[0, 0, -1]], triangles: [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], "  \
    "[3, 1, 5], [0, 3, 5]]}"
#define CUP                                                                                        \
    "shape: {type: polygon, points: [[-2, -2], [2, -2], [2, 2], [1, 2], [1, -1], [-1, -1], "       \
    "[-1, 2], [-2, 2]]}"
#define CLOTH                                                                                      \
    "mass: 2, particle_radius: 0.01, mesh: {type: cloth, size: [4, 4], resolution: [2, 2]}"

/* A + for each enter and a - for each exit, with a | after each tick but the last. */
static void assert_story(struct world *world, const char *wanted)
{
    struct text story = {0};
    for (;; world_step(world)) {
        ARRAY_EACH(const struct log_entry, entry, world->log.entries)
            text_add(&story, strcmp(entry->kind, "enter") == 0  ? "+"
                             : strcmp(entry->kind, "exit") == 0 ? "-"
                                                                : "");
        if (world->stop != STOP_RUNNING)
            break;
        text_add(&story, "|");
    }
    ck_assert_str_eq(text_string(&story), wanted);
    text_free(&story);
}

/* Tick 0, and one tick of a second. */
static const struct {
    const char *body, *sensor, *story, *more;
} stories[] = {
    {BALL ", " BULLET, BOX, "|+-"},
    {"mass: 1, " BULLET, "shape: {type: box, size: [1e-6, 2, 2]}", "|+-"},
    {"mass: 1, " BULLET, "shape: {type: sphere, radius: 0.2237}", "|+-"},
    {"mass: 1, " BULLET, "shape: {type: sphere, radius: 0.2236}", "|"},
    {BOX ", " BULLET, "shape: {type: cylinder, radius: 1, height: 1}, position: [0, 0, 2.199]",
     "|+-"},
    {BOX ", " BULLET, "shape: {type: cylinder, radius: 1, height: 1}, position: [0, 0, 2.201]",
     "|"},
    {BALL ", " BULLET, "shape: {type: plane, normal: [1, 0, 0]}", "+|-"},
    {BALL ", " BULLET, OCTAHEDRON, "|+-"},
    {"mass: 1, " BULLET, OCTAHEDRON, "|+-"},
    {BALL, OCTAHEDRON, "+|"},
    {BALL ", velocity: [0, 9, 0]",
     "shape: {type: heightfield, heights: [[3, 3], [3, 3]], size: [4, 1, 4]}", "+|-"},
    {"type: kinematic, " OCTAHEDRON ", " BULLET, OCTAHEDRON, "|+-"},
    {"type: kinematic, " OCTAHEDRON, BALL, "+|"},
    {"type: kinematic, shape: {type: plane}, position: [0, -3, 0], velocity: [0, 9, 0]", BOX, "|+"},
    {"type: static, " BALL, BOX, "|"},
    {BALL ", layers: [a]", BOX ", collides_with: [b]", "|"},
    {BALL ", collides_with: [a]", BOX ", layers: [b]", "|"},
    {BALL ", collides_with: []", BOX, "+|"},
    {BALL, BOX ", body: b", "|"},
    {BALL "}, {name: cart, mass: 1, " BULLET, BOX ", body: cart", "|+-"},
    {"shape: {type: box, size: [4, 0.1, 0.1]}, angular_velocity: [0, 0, 2]",
     BALL ", position: [1, 1, 0]", "|+-"},
    {BALL ", restitution: 1, " BULLET "}, {shape: {type: plane, normal: [-1, 0, 0]}",
     BALL ", position: [-2, 0.1, 0.2]", "|+-+-"},
    {BALL, BOX, "+|-", "events: [{at: 0, disable: s}]"},
    {BALL, BOX, "+|-", "events: [{at: 0, disable: b}]"},
    {BALL, BOX ", enabled: false", "|+", "events: [{at: 0, enable: s}]"},
    {BALL ", position: [-5, 0, 0]", BOX, "|",
     "events: [{at: 0, set: {body: b, position: [5, 0, 0]}}]"},
    {"type: static", BALL, "|+-",
     "soft_bodies: [{" CLOTH ", position: [1, 1, 0], velocity: [0, -2, 0]}]"},
    {"type: static", BALL, "+|", "soft_bodies: [{mass: 1, mesh: {type: sphere, radius: 1}}]"},
    {"type: static", OCTAHEDRON, "+|",
     "soft_bodies: [{particle_radius: 0.1, mesh: {type: explicit, particles: [[5, 0, 0], "
     "[0, 0, 0]]}}]"},
    {"type: static", OCTAHEDRON, "|",
     "soft_bodies: [{particle_radius: 0.1, mesh: {type: explicit, particles: [[-5, 0, 0], "
     "[0.9, 0.9, 0]]}}]"},
};

TEST_ROWS(each_enter_and_exit_is_recorded, COUNT_OF(stories))
{
    assert_story(start("world: {gravity: [0, 0, 0], dt: 1, ticks: 1}\nbodies: [{name: b, %s}]\n"
                       "sensors: [{name: s, %s}]\n%s",
                       stories[row].body, stories[row].sensor,
                       stories[row].more ? stories[row].more : ""),
                 stories[row].story);
}

TEST_ROWS(a_concave_polygon_has_a_hollow_and_no_seams, 2)
{
    assert_story(start("world: {dimensions: 2, gravity: [0, 0], dt: 1, ticks: 1}\n"
                       "bodies: [{mass: 1, position: [-5, %g], velocity: [10, 0]}]\n"
                       "sensors: [{" CUP "}]",
                       row ? -1.5 : 0),
                 row ? "|+-" : "|+-+-");
}

TEST(counts_agree_with_the_distances_between_balls)
{
    struct world *world = start(
        "world: {dt: 0.05, ticks: 20}\nbodies: [{repeat: {i: 100}, " BALL ", collides_with: [], "
        "position: ['uniform(0, 3)', 'uniform(0, 5)', 0], velocity: ['normal(0, 1)', 0, 0]}]\n"
        "sensors: [{repeat: {i: 4}, shape: {type: sphere, radius: 1}, position: [i, 1, 0]}]");
    int64_t total = 0;
    for (; world->stop == STOP_RUNNING; world_step(world)) {
        for (int sensor = 0; sensor < 4; sensor++) {
            int64_t count = 0;
            for (int i = 0; i < 100; i++)
                count +=
                    vec_length(vec_sub(world->state->bodies.position[i], vec(sensor, 1, 0))) < 1.1;
            ck_assert_int_eq(world->state->sensor_counts[sensor], count);
            total += count;
        }
    }
    ck_assert_int_gt(total, 500);
}

static const char *const integrators[] = {"verlet", "symplectic_euler", "implicit_euler",
                                          "rk4",    "symplectic4",      "adaptive"};

TEST_ROWS(overlapping_zones_cancel_every_gravity_once, COUNT_OF(integrators))
{
    const struct world *world =
        simulate("world: {integrator: %s, gravity: [0, -10, 0], dt: 0.01, duration: 1}\n"
                 "bodies: [{name: b, mass: 2, gravity_scale: 3, velocity: [0, 0.5, 0]}]\n"
                 "forces: [{type: gravity, acceleration: [1, 0, 0]}, {type: point_gravity, gm: 9, "
                 "center: [0, 0, 9]}]\n"
                 "sensors: [{name: 's{i}', repeat: {i: 2}, " BOX ", gravity_free: true}]",
                 integrators[row]);
    assert_near(value(world, "norm(b.position) + b.position.y"), 1, 1e-12);
    assert_near(value(world, "impulse(s0).x"), -6, 1e-10);
    assert_near(value(world, "norm(impulse(s1))"), 0, 0);
    assert_sound(world);
}

TEST(a_force_sees_the_body_that_it_acts_on)
{
    const struct world *world =
        simulate("world: {integrator: rk4, gravity: [0, 0, 0], dt: 0.01, duration: 1}\n"
                 "bodies: [{name: 'b{i}', repeat: {i: 2}, mass: 2, position: [0, 5*i, 0], "
                 "velocity: [1, 0, 0]}]\n"
                 "sensors: [{name: s, " BOX ", force: [-it.mass * it.velocity.x, 0, 0]}]");
    assert_near(value(world, "b0.velocity.x"), exp(-1), 1e-9);
    assert_near(value(world, "b1.velocity.x"), 1, 0);
    assert_near(value(world, "work(s)"), exp(-2) - 1, 1e-8);
    assert_sound(world);
}

TEST(a_soft_body_counts_once_and_its_particles_inside_take_their_share)
{
    const struct world *world =
        start("world: {gravity: [0, -10, 0]}\nsoft_bodies: [{" CLOTH "}]\nsensors: [{name: s, "
              "shape: {type: plane, normal: [1, 0, 0]}, gravity_free: true, force: [3 * it.mass, "
              "0, 0]}]");
    assert_near(value(world, "s.count"), 1, 0);
    for (int i = 0; i < 4; i++) {
        bool inside = world->state->bodies.position[i].x < 0;
        assert_near(world->stepper->accumulator.net[i].linear.x, inside ? 1.5 : 0, 1e-15);
        assert_near(world->stepper->accumulator.net[i].linear.y, inside ? 0 : -5, 1e-15);
    }
}

static const char *const refusals[][2] = {
    {"sensors: [{name: s}]", "needs either \"shape\""},
    {"sensors: [{name: a/b, " BOX "}]", "cannot name a group"},
    {"sensors: [{name: energy, " BOX "}]", "reserved"},
    {"bodies: [{name: a, mass: 1}]\nsensors: [{name: a, " BOX "}]", "a body is named"},
    {"sensors: [{name: a, " BOX "}]\nrays: [{name: a, direction: [1, 0, 0]}]", "a sensor is named"},
    {"params: {a: 1}\nrays: [{name: a, direction: [1, 0, 0]}]", "both a param and"},
    {"rays: [{direction: [0, 0, 0]}]", "zero"},
    {"rays: [{repeat: {i: 10001}, direction: [1, 0, 0]}]", "more than 10000 rays"},
    {"rays: [{name: r, direction: [1, 0, 0]}]\nstop_when: r.distanse < 1",
     "did you mean \"distance\""},
};

TEST_ROWS(bad_sensors_and_rays_are_refused, COUNT_OF(refusals))
{
    assert_refused(refusals[row][0], refusals[row][1], 0, 0);
}
