/* What no collision may change, whatever meets what, and however it is solved. */
#include "support.h"

static const char *const shapes[] = {
    "shape: {type: sphere, radius: 0.4}",
    "shape: {type: box, size: [0.8, 0.5, 0.3]}",
    "shape: {type: capsule, radius: 0.2, height: 1}",
    "shape: {type: cylinder, radius: 0.3, height: 0.7}",
    "shape: {type: hull, points: [[0.5, 0, 0], [-0.3, 0.4, 0], [-0.3, -0.3, 0.3], [-0.2, -0.3, "
    "-0.4], [0.2, 0.3, 0.3]]}",
    "shapes: [{type: sphere, radius: 0.2, position: [0.3, 0, 0]}, {type: box, size: [0.5, 0.3, "
    "0.3], position: [-0.2, 0, 0]}]",
};

enum { SHAPES = COUNT_OF(shapes), SEEDS = 6 };

#define TOSSED                                                                                     \
    "orientation: random, angular_velocity: ['normal(0, 4)', 'normal(0, 4)', 'normal(0, 4)'], "
#define KEEPS_BOTH_MOMENTA                                                                         \
    "{value: norm(momentum - initial(momentum)), over: max, below: 1e-9}, {value: "                \
    "norm(angular_momentum - initial(angular_momentum)), over: max, below: 1e-9}"

#define NEVER_GAINS "{value: energy.total/initial(energy.total), over: max, below: 1 + 1e-12}"

/* While bodies roll on each other, RATTLE's energy wavers by about the square of a step's turn. */
static void assert_no_tick_gains(struct world *world)
{
    double last = value(world, "energy.total"), first = last, turn = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        double now = world->state->totals.kinetic + world->state->totals.potential;
        for (uint32_t body = 0; body < world->model->body_count; body++)
            turn = scalar_max(turn, vec_length(world->state->bodies.angular_velocity[body]) *
                                        world->model->settings.dt);
        ck_assert_double_le(
            now - last,
            first * (1e-12 +
                     (world->stepper->constraints.islands.awake_count ? 0.1 * turn * turn : 0)));
        last = now;
    }
}

TEST_ROWS(random_collisions_keep_momentum_and_add_no_energy, SHAPES *SHAPES *SEEDS)
{
    struct world *world = start(
        "world: {gravity: [0, 0, 0], duration: 1, seed: %d}\n"
        "materials: {m: {friction: 'uniform(0, 1.2)', restitution: 'min(1, max(0, uniform(-0.3, "
        "1.3)))'}}\n"
        "bodies: [{name: a, material: m, mass: 'exp(uniform(-2, 2))', " TOSSED
        "%s, velocity: ['uniform(2, 30)', 0, 0]},"
        " {name: b, material: m, mass: 1, " TOSSED
        "%s, position: [1.5, 'uniform(-0.1, 0.1)', 0]}]\n"
        "expect: [" NEVER_GAINS ", " KEEPS_BOTH_MOMENTA
        ", {value: b.speed, above: 0.01}, {value: contacts.max_depth, over: max, below: 1e-4}]",
        row, shapes[row % SHAPES], shapes[row / SHAPES % SHAPES]);
    assert_no_tick_gains(world);
    assert_sound(world);
}

TEST_ROWS(smooth_elastic_collisions_keep_energy, SHAPES *SHAPES)
{
    assert_sound(simulate("world: {gravity: [0, 0, 0], duration: 1, seed: %d}\nmaterials: {m: "
                          "{friction: 0, restitution: 1}}\n"
                          "bodies: [{name: a, material: m, " TOSSED
                          "%s, velocity: [4, 0, 0]}, {name: b, material: m, " TOSSED
                          "%s, position: [1.5, 0, 0]}]\n"
                          "expect: [{value: energy.total/initial(energy.total), equals: 1, within: "
                          "1e-7}, {value: b.speed, above: 0.01}]",
                          row, shapes[row % SHAPES], shapes[row / SHAPES]));
}

TEST_ROWS(whatever_is_dropped_on_rough_ground_loses_energy, SHAPES *SEEDS)
{
    struct world *world = start(
        "world: {duration: 3, seed: %d}\n"
        "bodies: [{shape: {type: heightfield, size: [60, 60], heights: [[9, 9, 9, 9, 9], [9, 0.5, "
        "2, 1, 9], [9, 1, 0, 2, 9], [9, 2, 1, 0.5, 9], [9, 9, 9, 9, 9]]}},"
        " {name: a, friction: 'uniform(0, 1)', restitution: 'max(0, uniform(-0.5, 0.8))', " TOSSED
        "%s, position: ['uniform(-1, 1)', 2, 'uniform(-1, 1)']}]\n"
        "expect: [" NEVER_GAINS
        ", {value: contacts.max_depth, over: max, below: 1e-3}, {value: a.position.y, "
        "above: 0}]",
        row, shapes[row % SHAPES]);
    assert_no_tick_gains(world);
    assert_sound(world);
}

static const char swarm[] =
    "world: {gravity: [0, 0, 0], dt: 1/60, ticks: 90}\n"
    "bodies: [{name: 'b_{i}_{j}_{k}', repeat: [{i: 7}, {j: 7}, {k: 7}], mass: 1, shape: {type: "
    "box, size: [0.7, 0.7, 0.7]},"
    " position: [i - 3, j - 3, k - 3], velocity: [3 - i + (k - 3)/3 + 1, 3 - j, 3 - k - (i - "
    "3)/3]}]\n"
    "expect: [" KEEPS_BOTH_MOMENTA
    ", {value: energy.total/initial(energy.total), over: max, below: 1.000001}]";

TEST(a_free_crowd_keeps_both_momenta)
{
    struct world *world = start("%s", swarm);
    finish_by_substeps(world);
    assert_sound(world);
}

/* A needle is 80,000 times easier to turn about its length than across it. */
TEST_ROWS(needles_that_tumble_into_a_crowd_add_no_energy, SEEDS)
{
    struct world *world =
        start("world: {gravity: [0, 0, 0], dt: 1/60, ticks: 30, seed: %d}\n"
              "bodies: [{name: 'b_{i}_{j}_{k}', repeat: [{i: 5}, {j: 5}, {k: 5}], mass: 1,"
              " shape: {type: box, size: [1, 1, 1]}, position: [i, j, k]},"
              " {name: 'n_{i}', repeat: {i: 3}, mass: 1, shape: {type: box, size: [2, 0.005, "
              "0.005]}, " TOSSED "position: [2*i, 5.6, 2], velocity: [0, -3, 0]}]\n"
              "expect: [{value: energy.total/initial(energy.total), over: max, below: 1.01}]",
              row);
    finish_by_substeps(world);
    assert_passes(world, SEVERITY_ERROR);
}

static const char heap[] =
    "world: {dt: 1/60, ticks: 60}\n"
    "bodies: [{shape: {type: plane}, restitution: 0.2}, {mass: 900, shape: {type: box, size: [16, "
    "1, 16]}, position: [0, 0.5, 0]},"
    " {name: 'b_{i}_{j}_{k}', repeat: [{i: 12}, {j: 4}, {k: 12}], mass: 1, rolling_friction: "
    "0.01*(i % 2), shape: {type: capsule, radius: 0.4, height: 1},"
    " orientation: random, position: [i - 6, 1.5 + j, k - 6]},"
    " {name: 'c_{i}', repeat: {i: 80}, shape: {type: box, size: [1, 1, 1]}, orientation: random, "
    "position: [20 + 3*i, 1, 0]}]";

TEST(contacts_give_the_same_bits_on_any_threads_and_instructions)
{
    const struct scene *scene = load("%s", heap);
    struct world *first = start_on(scene, (struct machine){1, false});
    finish_by_substeps(first);
    assert_passes(first, SEVERITY_ERROR);
    for (int threads = 1; threads <= 3; threads++) {
        const struct world *world = finish(start_on(scene, machine_detect(threads)));
        ck_assert_uint_eq(hash_of(world), hash_of(first));
        ck_assert_mem_eq(world->state->ledger.accounts, first->state->ledger.accounts,
                         first->state->ledger.source_count * sizeof(struct account));
    }
}

static const char *const integrators[] = {"verlet", "symplectic_euler", "implicit_euler"};

/* Each of 78 boxes rests on the two below, and the belt takes them all along. So many of the low
 * wall's contacts slide that it is sub-stepped. */
TEST_ROWS(a_belt_carries_a_pyramid_and_a_low_wall, 2 * COUNT_OF(integrators))
{
    bool low = row % 2;
    struct world *world = start(
        "params: {rows: %d, width: %d}\nworld: {duration: 1.5, integrator: %s}\n"
        "bodies: [{type: kinematic, friction: 0.02, shape: {type: plane}, velocity: [0.5, 0, 0]},"
        " {name: 'b_{rows - 1 - row}_{i}', repeat: [{row: rows}, {i: width - row}], mass: 1,"
        " shape: {type: box, size: [1, 1, 1]}, position: [i + row/2, row + 0.5, 0]}]\n"
        "expect: [{value: momentum.x/78, at: 0.25, equals: 0.1*9.81*0.25, within: 0.002},"
        " {value: b_0_0.velocity.x, equals: 0.5, within: 1e-3},"
        " {value: impulse(friction).x, equals: 39, within: 0.01},"
        " {value: work(friction), equals: 78/8, within: 0.2},"
        " {value: b_0_0.position.y, equals: rows - 0.5, within: 1e-3}]",
        low ? 3 : 12, low ? 27 : 12, integrators[row / 2]);
    assert_sound(low ? finish_by_substeps(world) : finish(world));
}
