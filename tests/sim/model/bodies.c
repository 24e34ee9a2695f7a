#include "support.h"

#define SPACE "world: {gravity: [0, 0, 0], duration: 1}\n"

TEST(a_locked_axis_holds_and_books_its_reaction)
{
    struct world *world = simulate("world: {duration: 1}\n"
                                   "bodies: [{name: a, mass: 2, lock: [y], velocity: [1, 0, 0]}]");
    assert_sound(world);
    assert_near(value(world, "a.position.y"), 0, 0);
    assert_near(value(world, "a.position.x"), 1, 1e-13);
    assert_near(value(world, "impulse(locks).y"), 2 * 9.81, 1e-12);
    assert_near(value(world, "work(locks)"), 0, 0);
}

/* About a fixed axis n, a body turns with the moment n . I n. */
TEST(a_tilted_box_on_an_axle_turns_with_its_moment_about_the_axle)
{
    struct world *world = simulate(
        SPACE "bodies: [{name: a, mass: 12, shape: {type: box, size: [1, 2, 3]}, lock: [rx, ry],\n"
              "          orientation: {axis: [1, 0, 0], angle: 30*deg}}]\n"
              "forces: [{type: constant, torque: [5, 5, 5]}]");
    assert_sound(world);
    assert_near(value(world, "a.angular_velocity.z"), 5 / (10 * 0.25 + 5 * 0.75), 1e-12);
    assert_near(value(world, "a.angular_velocity.x"), 0, 0);
}

TEST(damping_decays_both_velocities_exponentially)
{
    struct world *world = simulate(SPACE "bodies: [{name: a, shape: {type: sphere, radius: 1}, "
                                         "velocity: [3, 0, 0], angular_velocity: [0, 2, 0],\n"
                                         "          linear_damping: 0.5, angular_damping: 2}]");
    assert_sound(world);
    assert_near(value(world, "a.velocity.x"), 3 * exp(-0.5), 1e-5);
    assert_near(value(world, "a.angular_velocity.y"), 2 * exp(-2), 1e-4);
}

TEST(symplectic_euler_damps_the_kicked_velocity_as_game_engines_do)
{
    struct world *world =
        simulate("world: {dt: 0.1, ticks: 1, integrator: symplectic_euler}\n"
                 "bodies: [{name: a, mass: 1, velocity: [0, 2, 0], linear_damping: 3}]");
    assert_near(value(world, "a.velocity.y"), (2 - 0.981) * (1 - 0.3), 1e-14);
}

TEST(a_body_scales_or_replaces_its_gravity)
{
    struct world *world = simulate(
        "world: {duration: 2, up: z}\n"
        "bodies: [{name: a, mass: 1, gravity_scale: 0.5}, {name: b, mass: 3, gravity: [1, 0, 0]}]");
    assert_sound(world);
    assert_near(value(world, "a.position.z"), -9.81, 1e-12);
    assert_near(value(world, "b.position.x"), 2, 1e-12);
    assert_near(value(world, "b.position.z"), 0, 0);
}

TEST(a_speed_cap_holds_and_takes_the_energy)
{
    struct world *world =
        simulate("world: {duration: 2}\nbodies: [{name: a, mass: 1, max_speed: 3}]");
    assert_sound(world);
    assert_near(value(world, "a.speed"), 3, 1e-14);
    assert_near(value(world, "a.position.y"), -(3 * 2 - 9 / (2 * 9.81)), 1e-4);
    assert_near(value(world, "work(gravity) + work(speed_limit)"), 4.5, 1e-11);
}

TEST(a_slow_clock_falls_for_less_time)
{
    struct world *world =
        simulate("world: {duration: 2}\nbodies: [{name: a, mass: 1, time_scale: 0.5}]");
    assert_near(value(world, "a.position.y"), -9.81 / 2, 1e-12);
    finding_of(world, FINDING_TIME_SCALE);
}

TEST(static_and_disabled_bodies_stay)
{
    struct world *world =
        simulate("bodies: [{name: a, type: static, position: [0, 1, 0]},\n"
                 "         {name: b, mass: 1, enabled: false, velocity: [1, 0, 0]}]");
    assert_near(value(world, "a.position.y"), 1, 0);
    assert_near(value(world, "norm(b.position)"), 0, 0);
}

TEST(a_kinematic_body_follows_its_motion)
{
    struct world *world = simulate(
        SPACE
        "bodies: [{name: a, type: kinematic, motion: {position: [sin(t), 0, 0], orientation: "
        "{axis: [0, 0, 1], angle: t^2}}},\n"
        "         {name: b, type: kinematic, velocity: [0, 2, 0], angular_velocity: [0, 0, 1]}]");
    assert_near(value(world, "a.position.x"), sin(1), 1e-15);
    assert_near(value(world, "a.velocity.x"), cos(1), 1e-8);
    assert_near(value(world, "a.angular_velocity.z"), 2, 1e-8);
    assert_near(value(world, "b.position.y"), 2, 1e-13);
    assert_near(value(world, "b.axis_x.y"), sin(1), 1e-13);
}

/* x'' = -w^2 (x - v t), so x = v t - (v / w) sin(w t). */
TEST(a_moving_anchor_supplies_energy_without_a_false_alarm)
{
    struct world *world =
        simulate(SPACE "bodies: [{name: bob, mass: 1}, {name: hand, type: kinematic, position: [1, "
                       "0, 0], velocity: [2, 0, 0]}]\n"
                       "forces: [{type: spring, a: bob, b: hand, stiffness: 25}]");
    assert_sound(world);
    assert_near(value(world, "bob.position.x"), 2 - 0.4 * sin(5), 1e-4);
    assert_near(value(world, "energy.residual"), 0, 1e-3);
}

TEST(a_body_turns_about_its_centre_of_mass_not_its_origin)
{
    struct world *world = simulate(SPACE "bodies: [{name: a, shape: {type: sphere, radius: 1, "
                                         "position: [2, 0, 0]}, angular_velocity: [0, 0, pi]}]");
    assert_near(value(world, "a.position.x"), 4, 1e-12);
    assert_near(value(world, "a.position.y"), 0, 1e-12);
}
