#include "support.h"

#define STACK                                                                                      \
    "world: {sleep: true, duration: 2}\n"                                                          \
    "bodies: [{name: floor, type: static, shape: {type: box, size: [9, 1, 9]}, position: [0, "     \
    "-0.5, 0]},"                                                                                   \
    " {name: a, mass: 1, shape: {type: box, size: [1, 1, 1]}, position: [0, 0.5, 0]},"             \
    " {name: b, mass: 1, shape: {type: box, size: [1, 1, 1]}, position: [0, 1.5, 0]}"

TEST(a_still_island_sleeps_and_sleep_bears_its_weight)
{
    const struct world *world = simulate(STACK "]");
    assert_sound(world);
    ck_assert(world->state->status[1] == STATUS_ASLEEP && world->state->status[2] == STATUS_ASLEEP);
    assert_near(value(world, "impulse(sleep).y"), 2 * 9.81 * 1.5, 2 * 9.81 / 200);
    assert_near(value(world, "b.speed + abs(work(gravity)) + abs(work(sleep))"), 0, 1e-9);
}

TEST(one_body_that_may_not_sleep_keeps_its_island_awake)
{
    const struct world *world = simulate(STACK "]\noverrides: {bodies.b.can_sleep: false}");
    ck_assert_int_eq(world->state->status[1], STATUS_AWAKE);
}

static const char *const alarms[] = {
    "]\nevents: [{at: 1, impulse: {body: b, value: [2, 0, 0]}}]",
    "]\nevents: [{at: 1, disable: floor}]",
    "]\nevents: [{at: 1, set: {body: floor, position: [0, -3, 0]}}]",
    "]\nevents: [{at: 1, set: {path: world.gravity.y, value: 1}}]",
    "]\nforces: [{type: constant, force: [20, 0, 0], targets: b, start: 1}]",
    (", {mass: 1, gravity_scale: 0, shape: {type: sphere, radius: 0.2}, position: [-4.7, 1.5, 0], "
     "velocity: [4, 0, 0]}]"),
};

/* Against the same scene with sleep off. */
TEST_ROWS(what_is_woken_goes_on_as_if_it_had_not_slept, COUNT_OF(alarms))
{
    struct world *world = step_to(start(STACK "%s", alarms[row]), 0.9);
    ck_assert_int_eq(world->state->status[2], STATUS_ASLEEP);
    step_to(world, 1.3);
    const struct world *awake =
        step_to(start(STACK "%s\noverrides: {bodies.a.can_sleep: false}", alarms[row]), 1.3);
    ck_assert_double_gt(value(awake, "norm(b.position - initial(b.position))"), 0.01);
    assert_near(
        vec_norm1(vec_sub(world->state->bodies.position[2], awake->state->bodies.position[2])), 0,
        1e-6);
    assert_sound(finish(world));
}

static const char *const restless[] = {
    /* A post that has begun to topple, from a micro-radian past its tipping point. */
    "params: {th: atan(0.1) + 1e-6}\n"
    "bodies: [{name: b, shape: {type: box, size: [0.2, 2, 0.2]}, friction: 1,"
    " orientation: {axis: [0, 0, 1], angle: th}, position: [0, 0.1*sin(th) + cos(th), 0]},"
    " {shape: plane, friction: 1}]",
    "bodies: [{name: b, shape: {type: sphere, radius: 1}, position: [0, 1, 0],"
    " velocity: [1e-5, 0, 0], angular_velocity: [0, 0, -1e-5]}, {shape: plane}]",
    "bodies: [{name: b, mass: 1, position: [1e-4, -1, 0]}]\n"
    "joints: [{type: distance, a: b}]",
    "bodies: [{name: b, gravity_scale: 0, shape: {type: sphere, radius: 1},"
    " angular_velocity: [0, 1e-4, 0]}]",
    /* A push that sets in after it has gone to sleep, and is small beside its weight. */
    "bodies: [{name: b, mass: 1, friction: 0, shape: {type: box, size: [1, 1, 1]},"
    " position: [0, 0.5, 0]}, {shape: plane}]\n"
    "forces: [{type: constant, force: [1e-4, 0, 0], start: 1}]",
};

TEST_ROWS(what_nothing_holds_goes_on_as_it_would_without_sleep, COUNT_OF(restless))
{
    static const char *const way =
        "norm(b.position - initial(b.position)) + norm(b.angular_velocity)";
    double awake = value(simulate("world: {duration: 2.5}\n%s", restless[row]), way);
    ck_assert_double_gt(awake, 1e-5);
    assert_near(value(simulate("world: {duration: 2.5, sleep: true}\n%s", restless[row]), way),
                awake, 1e-6 * awake);
}

TEST(a_sub_stepped_pile_goes_to_sleep)
{
    struct world *world =
        start("world: {sleep: true, dt: 1/60, duration: 5}\nbodies: [" BIN_OF_BOXES "]");
    ck_assert_uint_eq(finish_by_substeps(world)->stepper->sleep.count, 27);
}
