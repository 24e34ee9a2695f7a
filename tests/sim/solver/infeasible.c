/* Demands that cannot all be met. */
#include <string.h>

#include "sim/world/step.h"
#include "support.h"

static double greatest(struct world *world, const char *expression)
{
    double most = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        most = fmax(most, value(world, expression));
    }
    ck_assert_int_eq(world->stop, STOP_END);
    return most;
}

/* The arm's lower far edge meets the ground where sin a + 0.05 cos a = 0.3. */
TEST(a_motor_with_no_bound_stalls_against_the_ground)
{
    struct world *world =
        start("world: {duration: 0.5}\n"
              "bodies:\n"
              "  - {shape: {type: plane}}\n"
              "  - {name: arm, mass: 1, shape: {type: box, size: [1, 0.1, 0.1]},\n"
              "     position: [0.5, 0.3, 0]}\n"
              "joints: [{name: pivot, type: hinge, a: arm, anchor: [0, 0.3, 0], axis: [0, 0, 1],\n"
              "          motor: {speed: -2}}]");
    ck_assert_double_lt(greatest(world, "norm(arm.angular_velocity)"), 2.001);
    assert_near(value(world, "pivot.angle"), atan(0.05) - asin(0.3 / hypot(1, 0.05)), 1e-6);
    assert_near(value(world, "joints.max_gap"), 0, 1e-6);
    assert_near(value(world, "arm.speed"), 0, 1e-6);
}

TEST(a_body_that_is_torn_between_two_anchors_is_no_faster_than_they)
{
    struct world *world =
        start("world: {duration: 0.25, gravity: [0, 0, 0]}\n"
              "bodies:\n"
              "  - {name: rack, type: kinematic, position: [1, 0, 0], velocity: [1, 0.2, 0]}\n"
              "  - {name: bar, mass: 1, shape: {type: box, size: [1, 0.1, 0.1]},\n"
              "     position: [0.5, 0, 0]}\n"
              "joints: [{type: ball, a: bar, anchor: [0, 0, 0]},\n"
              "         {type: ball, a: bar, b: rack, anchor: [1, 0, 0]}]");
    ck_assert_double_lt(greatest(world, "bar.speed"), 2);
    finding_of(world, FINDING_JOINT_GAP);
}

TEST(short_steps_are_given_up_when_they_do_not_free_a_jam)
{
    struct world *world = start("world: {dt: 1/30, ticks: 40, gravity: [0, 0, 0]}\n"
                                "bodies:\n"
                                "  - {name: post, mass: 1, shape: {type: box, size: [1, 1, 1]}}\n"
                                "  - {type: kinematic, shape: {type: sphere, radius: 0.5},\n"
                                "     position: [1, 0.2, 0.1], velocity: [-0.5, 0, 0]}\n"
                                "joints: [{type: fixed, a: post, anchor: [0, -1, 0]}]");
    int cut_finely = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        cut_finely += world->stepper->constraints.report.substeps > 8;
    }
    ck_assert(cut_finely > 0 && cut_finely < 10);
    finding_of(world, FINDING_JOINT_GAP);
}

/* The sliders and the ball joint say some things twice. The three bodies go down as one, so no
 * joint has more to bear than the motor's force and its moment. */
TEST(redundant_joints_do_not_strain_against_each_other)
{
    struct world *world = start(
        "world: {dt: 0.001, ticks: 12, gravity: [0, 0, 0], integrator: implicit_euler}\n"
        "bodies:\n"
        "  - {name: a, mass: 100, shape: {type: sphere, radius: 0.5}, position: [1, 2, 0.3]}\n"
        "  - {name: b, mass: 0.1, shape: {type: sphere, radius: 0.5}, position: [2, 0.5, 2]}\n"
        "  - {name: c, mass: 900, shape: {type: sphere, radius: 0.5}, position: [0, 1.5, 1]}\n"
        "joints:\n"
        "  - {name: knot, type: ball, a: b, b: c, anchor: [1.9, 0.2, 2]}\n"
        "  - {type: slider, a: a, b: b, axis: [0, 1, 0]}\n"
        "  - {type: slider, a: a, b: c, axis: [0, 1, 0]}\n"
        "  - {type: slider, a: a, axis: [0, 1, 0], motor: {speed: -6, max_force: 4000}}");
    ck_assert_double_lt(greatest(world, "knot.force"), 4000);
}

/* Each solve leaves a share of the speed, which would soon be too small to square. */
TEST(a_body_that_is_held_fast_in_the_ground_stays_finite)
{
    const struct world *world =
        simulate("world: {dimensions: 2, ticks: 10, gravity: [0, 0, 0]}\n"
                 "bodies: [{shape: {type: plane}},\n"
                 "         {name: a, angular_velocity: 3,\n"
                 "          shapes: [{type: rect, size: [1, 1], position: [-0.025, -1.4]}]}]\n"
                 "joints: [{type: fixed, a: a, anchor: [1, 1.5]}]");
    assert_passes(world, SEVERITY_ERROR);
    assert_near(value(world, "a.speed"), 0, 1e-12);
}

static const char *const steppers[] = {"verlet", "symplectic_euler", "implicit_euler"};

/* The cap takes what the ball has beyond it, and the two go on together. */
TEST_ROWS(a_body_that_is_hit_keeps_to_its_max_speed, COUNT_OF(steppers))
{
    struct world *world =
        start("world: {duration: 0.5, gravity: [0, 0, 0], integrator: %s}\n"
              "bodies:\n"
              "  - {name: box, mass: 1, max_speed: 0.2, shape: {type: box, size: [1, 1, 1]}}\n"
              "  - {name: ball, mass: 3, shape: {type: sphere, radius: 0.5},\n"
              "     position: [-1.2, 0, 0], velocity: [2, 0, 0]}",
              steppers[row]);
    assert_near(greatest(world, "box.speed"), 0.2, 1e-15);
    assert_near(value(world, "impulse(speed_limit).x"), 4 * 0.2 - 3 * 2, 1e-6);
    assert_sound(world);
}

/* Ten thousand radians in a tick, about no principal axis. */
TEST(a_spin_too_fast_to_follow_keeps_its_energy_and_momentum)
{
    struct world *world = simulate("world: {dt: 0.01, ticks: 20, gravity: [0, 0, 0]}\n"
                                   "bodies: [{mass: 12, shape: {type: box, size: [1, 2, 3]},\n"
                                   "          angular_velocity: [1.0e6, 1.0e6, 1.0e6]}]");
    ck_assert_int_eq(world->stop, STOP_END);
    assert_near(value(world, "energy.kinetic / 1e12"), (13 + 10 + 5) / 2.0, 1e-11);
    assert_near(value(world, "angular_momentum.y / 1e6"), 10, 1e-11);
}

/* The state stays finite, but there is no energy to record once the ball is below y = 0. */
TEST(an_energy_that_is_not_finite_ends_the_run_with_a_finding)
{
    struct world *world =
        simulate("world: {duration: 1}\n"
                 "bodies: [{mass: 1, position: [0, 1, 0]}]\n"
                 "forces: [{type: custom, force: [0, 0, 0], potential: 0 * sqrt(it.position.y)}]");
    assert_near(finding_of(world, FINDING_DIVERGED)->tick / 240.0, sqrt(2 / 9.81), 1 / 240.0);
    ck_assert(isfinite(world->state->totals.residual));
}

TEST(a_divergence_is_laid_to_its_cause_and_not_to_a_neighbour)
{
    struct world *world =
        simulate("bodies:\n"
                 "  - {name: bystander, shape: {type: sphere, radius: 0.1}, position: [1, 0, 0]}\n"
                 "  - {name: cause, shape: {type: sphere, radius: 0.1}}\n"
                 "joints: [{type: fixed, a: bystander, b: cause}]\n"
                 "forces: [{type: custom, targets: [cause], force: [sqrt(0.1 - t), 0, 0]}]");
    ck_assert_ptr_nonnull(strstr(finding_of(world, FINDING_DIVERGED)->message, "\"cause\""));
}
