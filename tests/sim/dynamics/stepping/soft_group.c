/* Soft bodies are one group with what they may touch, and leave every other body alone. */
#include "sim/dynamics/stepping/groups.h"
#include "support.h"

#define CLOTH(keys)                                                                                \
    "soft_bodies: [{name: s, mass: 1, stiffness: 500, damping: 1, pin: [0, 2, 6, 8], " keys        \
    " mesh: {type: cloth, size: [1, 1], resolution: [3, 3]}}]\n"
#define BALL "mass: 0.1, shape: {type: sphere, radius: 0.05}"
/* A spring on a particle, for which the soft bodies need several steps in a tick. */
#define TETHER "{type: spring, a: 's[4]', point_b: [0, 1, 0], stiffness: 2e4, rest_length: 1}"

static const char *const integrator_list[] = {
    "verlet", "symplectic_euler", "explicit_euler", "implicit_euler",
    "rk4",    "symplectic4",      "adaptive"};

static void assert_same_path(const struct world *one, const struct world *other, uint32_t body)
{
    const struct kinematics *a = &one->state->bodies, *b = &other->state->bodies;
    ck_assert_mem_eq(&a->position[body], &b->position[body], sizeof(dvec3));
    ck_assert_mem_eq(&a->velocity[body], &b->velocity[body], sizeof(dvec3));
}

TEST_ROWS(a_far_spring_and_a_far_bounce_have_the_same_bits_beside_a_cloth,
          2 * COUNT_OF(integrator_list))
{
    const struct world *worlds[2];
    for (int i = 0; i < 2; i++)
        worlds[i] = simulate(
            "world: {ticks: 30, integrator: %s, solver: {substeps: %d}}\n"
            "bodies: [{name: a, " BALL ", position: [10, 0, 0], velocity: [0, 0, 1]},"
            " {" BALL ", restitution: 0.5, position: [20, -2.9, 0]},"
            " {shape: {type: plane, offset: -3}}]\n"
            "forces: [{type: spring, a: a, point_b: [10, 1, 0], stiffness: 5, rest_length: 0.5}%s",
            integrator_list[row / 2], row % 2 ? 3 : 1, i ? ", " TETHER "]\n" CLOTH("") : "]");
    ck_assert_int_gt(worlds[1]->stepper->stepping->soft_steps, 1);
    assert_same_path(worlds[0], worlds[1], 0);
    assert_same_path(worlds[0], worlds[1], 1);
}

TEST_ROWS(a_cloth_has_the_same_bits_under_any_integrator_beside_a_far_body,
          COUNT_OF(integrator_list))
{
    const struct world *alone = simulate("world: {ticks: 10}\n" CLOTH(""));
    const struct world *world = simulate("world: {ticks: 10, integrator: %s}\nbodies: [{" BALL
                                         ", position: [9, 0, 0]}]\n" CLOTH(""),
                                         integrator_list[row]);
    ck_assert_double_lt(value(alone, "s[4].position.y"), -1e-3);
    ck_assert_double_eq(value(world, "s[4].position.y"), value(alone, "s[4].position.y"));
}

TEST(a_body_on_another_layer_falls_through_a_cloth_by_its_own_integrator)
{
    const struct world *world = simulate(
        "world: {ticks: 60, integrator: explicit_euler}\n"
        "bodies: [{name: b, " BALL ", collides_with: [], position: [0, 0.2, 0]}]\n" CLOTH(""));
    double dt = world->model->settings.dt;
    assert_near(value(world, "b.position.y"), 0.2 - 9.81 * dt * dt * 60 * 59 / 2, 1e-12);
}

TEST_ROWS(a_fast_small_ball_does_not_pass_through_a_cloth, COUNT_OF(integrator_list))
{
    const struct world *world =
        simulate("world: {ticks: 6, gravity: [0, 0, 0], integrator: %s}\n"
                 "bodies: [{name: b, mass: 1e-3, shape: {type: sphere, radius: 0.01},"
                 " position: [0.1, 3, 0.05], velocity: [0, -200, 0]}]\n" CLOTH(""),
                 integrator_list[row]);
    ck_assert_double_gt(value(world, "b.velocity.y"), -20);
    assert_near(value(world, "momentum.y - impulse(pins).y"), -0.2, 1e-9);
}

/* At the tick's start the ball is at rest, and its heavy striker will stop far from the cloth. */
TEST_ROWS(a_ball_that_is_launched_within_a_tick_joins_the_group_of_the_cloth,
          COUNT_OF(integrator_list))
{
    struct world *world =
        start("world: {ticks: 2, dt: 0.01, gravity: [0, 0, 0], integrator: %s}\n"
              "bodies: [{name: b, " BALL ", restitution: 1, position: [0, 1, 0]},"
              " {mass: 10, shape: {type: sphere, radius: 0.05}, position: [0, 1.11, 0],"
              " velocity: [0, -45, 0]}]\n" CLOTH(""),
              integrator_list[row]);
    step_to(world, 0.01);
    ck_assert_int_gt(world->stepper->stepping->plans[0]->attempts, 0);
    ck_assert_int_eq(world->stepper->stepping->plans[0]->pass[0], PASS_SOFT);
    finish(world);
    ck_assert_double_lt(value(world, "s.velocity.y"), -0.1);
    assert_near(value(world, "momentum.y - impulse(pins).y"), -450, 1e-9);
}

/* The force is the soft body's velocity, so the follower's velocity is its displacement. */
TEST_ROWS(a_far_body_whose_force_reads_a_soft_body_moves_with_it, COUNT_OF(integrator_list))
{
    const struct world *world =
        simulate("world: {duration: 0.1, integrator: %s}\n"
                 "bodies: [{name: b, mass: 1, gravity_scale: 0, position: [9, 0, 0]}]\n"
                 "soft_bodies: [{name: s, mesh: {type: rope, to: [1, 0, 0], segments: 2}}]\n"
                 "forces: [{type: custom, targets: b, force: [0, s.velocity.y, 0]}]",
                 integrator_list[row]);
    assert_near(value(world, "b.velocity.y"), -9.81 * 0.1 * 0.1 / 2, 1e-12);
}

/* Unhindered, it would be half a metre beyond the cloth by the end of the tick of its launch. */
TEST_ROWS(a_ball_that_is_launched_within_a_tick_does_not_pass_through_a_cloth,
          COUNT_OF(integrator_list))
{
    const struct world *world =
        simulate("world: {ticks: 1, dt: 0.02, gravity: [0, 0, 0], integrator: %s}\n"
                 "bodies: [{name: b, mass: 1e-3, shape: {type: sphere, radius: 0.05}, restitution: "
                 "1, position: [0, 1, 0]},"
                 " {mass: 10, shape: {type: sphere, radius: 0.05}, position: [0, 1.11, 0],"
                 " velocity: [0, -38, 0]}]\n" CLOTH(""),
                 integrator_list[row]);
    ck_assert_double_gt(value(world, "b.position.y - s[4].position.y"), 0);
}
