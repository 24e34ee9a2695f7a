/* Touching between bodies that no force can move. */
#include "support.h"

#define BALL "shape: {type: sphere, radius: 0.5}"
#define CUBE "shape: {type: box, size: [1, 1, 1]}"
#define TETRAHEDRON                                                                                \
    "shape: {type: mesh, file: {text: \"v -0.5 0 0\\nv 0.5 0 0\\nv 0 0.5 0.3\\nv 0 0.5 -0.3\\n"    \
    "f 1 2 3\\nf 2 1 4\\nf 1 3 4\\nf 2 4 3\"}}"
#define POLYGON                                                                                    \
    "shape: {type: polygon, points: [[-0.5, -1], [0.5, -1], [0.5, 1], [0, 0], [-0.5, 1]]}"

/* At 1 m/s, `a` closes a gap of 0.55 m to `b`. */
static struct world *approach(const char *world, const char *a, const char *b, const char *more)
{
    return start("world: {dt: 0.1, duration: 4, %s}\nbodies:\n"
                 "- {name: a, type: kinematic, position: [-1.55, 0, 0], velocity: [1, 0, 0], %s}\n"
                 "- {name: b, %s}\n%s",
                 world, a, b, more);
}

#define WATCHED "metrics: {touches: 'touching(a, b)'}\n"

static const struct {
    const char *world, *a, *b;
    bool leaves;
} pairs[] = {
    {"", BALL, "type: kinematic, " BALL, true},
    {"", CUBE, "type: static, " BALL, true},
    {"", BALL, "shape: {type: plane, normal: [-1, 0, 0], offset: 0.5}", false},
    {"", TETRAHEDRON, "type: static, " CUBE, true},
    {"", TETRAHEDRON, "shape: {type: plane, normal: [-1, 0, 0], offset: 0.5}", false},
    {"dimensions: 2", POLYGON, "type: kinematic, " POLYGON, true},
};

TEST_ROWS(a_kinematic_body_touches_what_it_passes_through, COUNT_OF(pairs))
{
    struct world *world = approach(pairs[row].world, pairs[row].a, pairs[row].b, WATCHED);
    assert_near(value(step_to(world, 0.5), "touching(a, b)"), 0, 0);
    assert_near(value(step_to(world, 0.6), "touching(a, b)"), 1, 0);
    ARRAY_EACH(const struct touch, touch, world->touches->list)
        ck_assert(vec_is_zero(touch->force));
    assert_near(value(step_to(world, 2.6), "touching(a, b)"), 1, 0);
    assert_near(value(step_to(world, 2.7), "touching(a, b)"), !pairs[row].leaves, 0);
    assert_near(value(finish(world), "a.position.x"), 2.45, 1e-12);
    assert_sound(world);
}

TEST(a_touch_has_the_point_the_normal_and_the_depth_of_the_overlap)
{
    struct world *world = step_to(approach("", BALL, "type: static, " CUBE, WATCHED), 0.6);
    ck_assert_int_eq(world->touches->list.count, 1);
    assert_near(world->touches->list.items->point.x, -0.45, 1e-9);
    assert_near(world->touches->list.items->normal.x, -1, 1e-9);
    assert_near(world->touches->list.items->depth, 0.05, 1e-9);
}

TEST(a_pass_within_one_tick_sets_off_an_event)
{
    struct world *world = simulate(
        "world: {dt: 0.1, duration: 0.3}\nbodies:\n"
        "- {name: a, type: kinematic, position: [-5, 0, 0], velocity: [100, 0, 0], " BALL "}\n"
        "- {name: b, type: static, " CUBE "}\nevents: [{when: 'touching(a, b)', disable: a}]");
    assert_near(value(world, "a.position.x"), 5, 1e-12);
}

static const struct {
    const char *b, *more;
} exempt[] = {
    {"type: static, enabled: false, " BALL, WATCHED},
    {"type: static, collides_with: [], " BALL, WATCHED},
    {"type: static, " BALL, WATCHED "no_collide: [[a, b]]"},
    {"type: static", WATCHED},
};

TEST_ROWS(what_could_not_collide_does_not_touch, COUNT_OF(exempt))
{
    struct world *world = step_to(approach("", BALL, exempt[row].b, exempt[row].more), 1.5);
    ck_assert_int_eq(world->state->touching.count, 0);
}

TEST(nothing_is_sought_unless_contacts_are_watched)
{
    struct world *world = step_to(approach("", BALL, "type: static, " BALL, ""), 1.5);
    ck_assert_ptr_null(world->stepper->kinematic_touches);
}
