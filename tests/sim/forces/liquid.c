/* Bodies in liquids, against hydrostatics. */
#include "support.h"

#define CUBE "bodies: [{name: a, mass: 500, shape: {type: box, size: [1, 1, 1]}}]\n"

static const struct {
    const char *gravity;
    double lift; /* per kilogram displaced */
} gravities[] = {
    {"type: gravity, acceleration: [0, -2, 0]", 3},
    {"type: gravity, acceleration: [0, -2, 0], targets: [planet]", 1},
    {"type: gravity, acceleration: [0, -2, 0], start: 1", 1},
    {"type: acceleration, acceleration: [0, -2, 0]", 1},
    {"type: point_gravity, body: planet, gm: 400", 5},
    {"type: mutual_gravity, G: 50", 6},
};

TEST_ROWS(lift_answers_to_every_gravity_whatever_the_order, COUNT_OF(gravities))
{
    struct world *world =
        start("world: {gravity: [0, -1, 0]}\n"
              "bodies: [{name: a, gravity_scale: 0, shape: {type: box, size: [1, 1, 1]}},\n"
              "         {name: planet, mass: 10, position: [0, -10, 0]}]\n"
              "forces: [{type: buoyancy, density: 2, priority: 1}, {%s}]",
              gravities[row].gravity);
    assert_near(accumulator_output(&world->stepper->accumulator, 2)->loads->force.y,
                gravities[row].lift, 1e-13);
}

TEST(a_compound_is_lifted_where_its_shapes_are)
{
    const struct spatial *net =
        start("bodies: [{mass: 1, center_of_mass: [0, 0, 0], gravity_scale: 0, shapes: [\n"
              "  {type: box, size: [1, 1, 1], position: [2, 0, 0]},\n"
              "  {type: cylinder, radius: 1, height: 2, position: [-1, -1, 0], orientation: "
              "{euler: [90*deg, 0, 0]}}]}]\n"
              "forces: [{type: buoyancy, density: 1/9.81}]")
            ->stepper->accumulator.net;
    assert_near(net->linear.y, 0.5 + 2 * PI, 1e-13);
    assert_near(net->angular.z, 1 - 2 * PI, 1e-13);
}

TEST(a_tank_clips_a_body_whose_centre_is_outside_it)
{
    const struct spatial *net =
        start(CUBE "forces: [{type: buoyancy, region: {type: box, size: [2, "
                   "2, 2], position: [1.25, 0, 0]}}]")
            ->stepper->accumulator.net;
    assert_near(net->linear.y, 9.81 * (125 - 500), 1e-10);
    assert_near(net->angular.z, 9.81 * 125 * 0.375, 1e-10);
}

TEST(a_ball_settles_at_its_draught_after_the_level_rises)
{
    struct world *world =
        simulate("world: {up: z, duration: 10}\n"
                 "bodies: [{name: a, density: 156.25, shape: {type: sphere, radius: 0.2}}]\n"
                 "forces: [{type: buoyancy, name: sea, drag: 200}]\n"
                 "events: [{at: 1, set: {path: forces.sea.level, value: 0.3}}]");
    assert_sound(world);
    assert_near(value(world, "a.position.z"), 0.4, 1e-6);
}

TEST_ROWS(a_tumbling_float_raises_no_warning, 4)
{
    const char *shapes[] = {"sphere, radius: 0.2", "box, size: [0.3, 0.2, 0.5]",
                            "capsule, radius: 0.1, height: 0.6",
                            "cylinder, radius: 0.2, height: 0.1"};
    assert_sound(simulate(
        "bodies: [{density: 300, shape: {type: %s}, position: [0, 0.5, 0], angular_velocity: [1, "
        "2, 3]}]\n"
        "forces: [{type: buoyancy}, {type: surface_tension}, {type: turbulence, magnitude: 1}]",
        shapes[row]));
}

TEST(a_float_too_light_for_the_step_is_reported)
{
    const struct finding *finding = finding_of(
        simulate("world: {dt: 0.01, ticks: 1}\n"
                 "bodies: [{mass: 0.1, lock: [rx, ry, rz], shape: {type: box, size: [1, 1, 1]}}]\n"
                 "forces: [{type: buoyancy}]"),
        FINDING_UNSTABLE_STEP);
    assert_near(finding->measured[0].value, 2 / sqrt(9810 / 0.1), 1e-6);
}

TEST(underwater_a_stone_sinks_at_its_terminal_speed)
{
    struct world *world =
        simulate("presets: [{type: underwater, level: 3}]\n"
                 "bodies: [{name: a, density: 2000, shape: {type: sphere, radius: 0.05}}]");
    assert_sound(world);
    assert_near(value(world, "a.speed"), sqrt(8 * 0.05 * 9.81 / (3 * 0.47)), 1e-6);
}

TEST(a_sea_is_flat_or_round)
{
    assert_refused(CUBE "forces: [{type: buoyancy, level: 1, radius: 2}]", "not both", 2, 34);
    assert_refused(CUBE "forces: [{type: buoyancy, center: [0, 0, 0]}]", "needs a \"radius\"", 2,
                   35);
    assert_refused(CUBE "forces: [{type: surface_tension, contact_angle: 120}]", "120*deg", 2, 49);
}
