#include "support.h"

#define BOX "shape: {type: box, size: [1, 1, 1]}, mass: 1"
#define PYRAMID(rows)                                                                              \
    "{name: 'box_{row}_{i}', repeat: [{row: " rows "}, {i: " rows " - row}], " BOX ","             \
    " position: [i - (" rows " - 1 - row)/2, row + 0.5, 0]}"
#define FLOOR "{name: floor, shape: {type: plane}}, "

static const struct {
    const char *world, *bodies;
} stacks[] = {
    /* Each is too large to factorise within a tick's budget, or takes seconds to. */
    {"", FLOOR PYRAMID("60")},
    {"gravity: [0, -9.81, 0.05], ", FLOOR PYRAMID("24")},
    {"", FLOOR "{repeat: [{i: 7}, {j: 7}, {k: 7}], " BOX ", position: [i, j + 0.5, k]}"},
    {"", FLOOR PYRAMID("24") ", {shape: {type: sphere, radius: 0.5}, mass: 1e4,"
                             " position: [0, 24.5, 0]}"},
    {"dimensions: 2, ", FLOOR "{repeat: [{row: 24}, {i: 24 - row}], shape: {type: rect, size: [1,"
                              " 1]}, position: [i + row/2, row + 0.5]}"},
};

TEST_ROWS(a_large_stack_stands_exactly_still_from_the_first_tick, COUNT_OF(stacks))
{
    struct world *world =
        start("{world: {%s ticks: 3}, bodies: [%s]}", stacks[row].world, stacks[row].bodies);
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        ck_assert(!world->stepper->constraints.report.any_solved);
        assert_near(value(world, "energy.kinetic"), 0, 0);
    }
    assert_sound(world);
}

TEST(the_floor_bears_a_large_stack_s_weight_with_the_same_bits_on_any_threads)
{
    const struct scene *scene = load("{world: {ticks: 2}, bodies: [" FLOOR PYRAMID(
        "24") "], metrics: {"
              "force: {value: \"contact_force('box_0_*', floor).y\"}}}");
    const struct world *world = finish(start_on(scene, machine_detect(1)));
    assert_near(value(world, "contact_force('box_0_*', floor).y"), 300 * 9.81, 1e-6);
    ck_assert_uint_eq(hash_of(finish(start_on(scene, machine_detect(3)))), hash_of(world));
}

TEST(a_box_that_overhangs_a_large_stack_topples)
{
    const struct world *world = simulate("{world: {ticks: 2}, bodies: [" FLOOR PYRAMID(
        "23") ", {name: top, " BOX ", position: [0.6, 23.5, 0]}]}");
    /* About the edge, with an arm of 0.1 m, and I = 1/6 + 0.1^2 + 0.5^2. */
    assert_near(value(world, "top.angular_velocity.z"),
                -9.81 * 0.1 / (1.0 / 6 + 0.26) * world_time(world), 5e-4);
}
