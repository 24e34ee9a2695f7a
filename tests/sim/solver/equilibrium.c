/* What is at rest is not solved again, and yet answers everything that it would if it were. */
#include "support.h"

#define FLOOR "bodies: [{name: floor, shape: {type: plane}, friction: 0.5},"
#define STACK                                                                                      \
    "world: {duration: 2}\n" FLOOR " {name: a, mass: 2, friction: 0.5, shape: {type: box, size: "  \
    "[2, 1, 2]}, position: [0, 0.5, 0]},"                                                          \
    " {name: b, mass: 1, friction: 0.5, shape: {type: box, size: [1, 1, 1]}, position: [0.2, "     \
    "1.6, 0]}]\n"

TEST(a_world_at_a_standstill_keeps_its_books_and_its_touches)
{
    struct world *world =
        step_to(start(STACK "forces: [{type: constant, force: [3, 0, 0], targets: b}]\n"
                            "metrics: {m: {value: 'touching(a, b)'}}"),
                1);
    ck_assert(world->stepper->steady_state.reached);
    double x = value(world, "b.position.x");
    finish(world);
    assert_sound(world);
    ck_assert(value(world, "b.position.x") == x);
    assert_near(value(world, "impulse(contact).y"), 3 * 9.81 * 2, 1e-9);
    assert_near(value(world, "impulse(friction).x"), -3 * 2, 1e-9);
    dvec3 on_floor = vec_zero();
    ARRAY_EACH(const struct touch, touch, world->stepper->touches.list)
        on_floor = vec_add_scaled(on_floor, touch->force, touch->body[0] == 0);
    assert_near(vec_norm1(vec_sub(on_floor, vec(3, -3 * 9.81, 0))), 0, 1e-9);
}

/* Each begins at t = 1. */
static const struct {
    const char *change;
    double acceleration; /* of b, along x or y */
} changes[] = {
    {"forces: [{type: constant, force: [0, 9.81001, 0], targets: b, start: 1}]", 1e-5},
    {"forces: [{type: constant, force: [0.5 * 9.81 + 0.01, 0, 0], targets: b, start: 1}]", 0.01},
    {"forces: [{type: custom, force: [0, 'if(t > 0.999, 10.81, 0)', 0], targets: b}]", 1},
    {"events: [{at: 1, disable: floor}]", -9.81},
    {"events: [{at: 1, set: {body: floor, position: [0, -3, 0]}}]", -9.81},
    {"events: [{at: 1, set: {path: world.gravity.y, value: 1}}]", 1},
};

TEST_ROWS(a_change_is_answered_in_its_own_tick, COUNT_OF(changes))
{
    struct world *world = step_to(start(STACK "%s", changes[row].change), 0.99);
    ck_assert(value(world, "b.speed") == 0);
    const char *speed = "b.velocity.x + b.velocity.y";
    double before = value(step_to(world, 1), speed), wanted = changes[row].acceleration;
    ck_assert(world_step(world));
    assert_near((value(world, speed) - before) / value(world, "dt"), wanted, 0.01 * fabs(wanted));
}

TEST(a_gust_too_weak_to_move_anything_is_still_borne_as_it_varies)
{
    const struct world *world =
        simulate(STACK "forces: [{name: gust, type: turbulence, magnitude: 1, targets: a}]");
    ck_assert(!world->stepper->steady_state.reached);
    assert_near(value(world, "impulse(gust).x + impulse(friction).x"), 0, 1e-8);
}

TEST(a_potential_that_varies_with_time_is_still_reported)
{
    struct world *world = step_to(
        start(STACK "forces: [{type: custom, force: [0, 0, 0], potential: t, targets: a}]"), 1);
    double before = value(world, "energy.potential");
    assert_near(value(finish(world), "energy.potential") - before, 1, 1e-9);
}

TEST(a_ball_that_rolls_more_slowly_than_the_tolerance_goes_on)
{
    const struct world *world =
        simulate("world: {duration: 2}\n" FLOOR
                 " {name: a, shape: {type: sphere, radius: 0.5}, position: [0, 0.5, 0],"
                 " velocity: [1e-11, 0, 0], angular_velocity: [0, 0, -2e-11]}]");
    assert_near(value(world, "a.position.x"), 2e-11, 1e-13);
}

/* On its edge a cube gains spin at 3 g / (2 sqrt(2) side) times its lean, which only grows. */
TEST(a_cube_that_is_all_but_balanced_on_its_edge_begins_to_topple)
{
    const struct world *world =
        simulate("world: {duration: 6}\n" FLOOR
                 " {name: a, shape: {type: box, size: [1, 1, 1]}, position: [0, sqrt(0.5), 0],"
                 " orientation: {axis: [0, 0, 1], angle: pi / 4 + 1e-10}}]");
    ck_assert_double_gt(value(world, "a.angular_velocity.z"),
                        0.999 * 3 * 9.81 / sqrt(8) * 1e-10 * 6);
}
