/* Blows on bodies that are borne already, and against thin walls. */
#include <string.h>

#include "support.h"

static const int pyramid_rows[] = {3, 6, 12};

/* The rows land one after another within a few ticks, and restitution is 0. */
TEST_ROWS(a_falling_pyramid_lands_dead, COUNT_OF(pyramid_rows))
{
    assert_sound(simulate(
        "params: {n: %d}\nworld: {duration: 0.4}\n"
        "bodies: [{shape: plane}, {name: 'b_{r}_{i}', tags: [cube], repeat: [{r: n}, {i: n - r}],"
        " shape: {type: box, size: [0.1, 0.1, 0.1]},"
        " position: [0.105*(i + r/2), 0.25 + 0.102*r, 0]}]\n"
        "expect: [{value: 'max_of(cube, it.velocity.y)', over: max, below: 1e-6},"
        " {value: 'max_of(cube, abs(it.position.x - initial(it.position.x)))', below: 1e-6}]",
        pyramid_rows[row]));
}

static const char *const substepped_falls[] = {"n: 30, deep: 1", "n: 45, deep: 1",
                                               "n: 15, deep: 15"};

/* These are too large to factorise for every row that lands. They land at 2 m/s. */
TEST_ROWS(a_large_pyramid_does_not_rebound_from_soft_rows, COUNT_OF(substepped_falls))
{
    assert_sound(simulate(
        "params: {%s}\nworld: {duration: 0.4}\n"
        "bodies: [{shape: plane}, {name: 'b_{r}_{i}_{k}', tags: [cube],"
        " repeat: [{r: n}, {i: n - r}, {k: 'max(deep - r, 1)'}],"
        " shape: {type: box, size: [0.1, 0.1, 0.1]},"
        " position: [0.105*(i + r/2), 0.25 + 0.102*r, '0.105*(k + min(r, deep - 1)/2)']}]\n"
        "expect: [{value: 'max_of(cube, it.velocity.y)', over: max, below: 0.04},"
        " {value: 'max_of(cube, abs(it.position.x - initial(it.position.x)))', below: 0.002}]",
        substepped_falls[row]));
}

TEST(a_train_of_balls_with_no_restitution_stops_at_a_wall)
{
    assert_sound(simulate(
        "world: {duration: 0.5, gravity: [0, 0, 0]}\n"
        "bodies: [{type: static, shape: {type: box, size: [1, 1, 1]}, position: [-0.6, 0, 0]},"
        " {name: 'b{i}', tags: [ball], repeat: {i: 200}, shape: {type: sphere, radius: 0.05},"
        " position: [0.101*i, 0, 0], velocity: [-1, 0, 0]}]\n"
        "expect: [{value: 'max_of(ball, it.velocity.x)', over: max, below: 0.02}]"));
}

/* Each corner lands while the other bears the block, or has only just left the floor. */
TEST(a_block_that_rocks_on_an_elastic_floor_keeps_its_energy)
{
    assert_sound(simulate(
        "params: {b: 0.1, h: 0.4, th: 0.1}\nworld: {duration: 2}\n"
        "bodies: [{shape: plane, friction: 0, restitution: 1}, {name: block, friction: 0,"
        " shape: {type: box, size: [2*b, 2*h, 0.5]}, orientation: {axis: [0, 0, 1], angle: th},"
        " position: [0, b*sin(th) + h*cos(th), 0]}]\n"
        "expect: [{value: abs(energy.total - initial(energy.total))/(block.mass*9.81*b*th),"
        " over: max, below: 0.01}]"));
}

/* However deep it is in the wall, until its centre has passed the near side. */
TEST_ROWS(a_ball_in_a_thin_wall_is_felt_by_the_near_side, 4)
{
    double depth = 0.0006 + 0.001 * row;
    const struct scene *scene = load_shipped("tests/cases/accuracy/ball_in_tin.yaml",
                                             "bodies.b.position=[0.01,%.17g,0.02]", 0.005 - depth);
    const struct finding *overlap =
        finding_of(start_on(scene, machine_detect(1)), FINDING_INITIAL_OVERLAP);
    assert_near(overlap->measured[0].value, depth, 1e-12);
}

static const char *const tins[] = {
    "v=50",
    "v=400 world.duration=0.1",
    "v=20 bodies.b.restitution=0.9",
    "v=20 bodies.b.restitution=1 bodies.b.friction=0 world.duration=0.2",
    "v=5 bodies.b.shape.radius=0.001",
    "v=1 bodies.tin.type=kinematic "
    "bodies.tin.motion.position=[0.01*sin(200*t),0.02*sin(150*t),0]",
    "v=1 bodies.b.restitution=0.8 bodies.tin.type=kinematic "
    "bodies.tin.motion.position=[0.003*sin(900*t),0.02*sin(250*t),0]",
};

/* Its walls are 2 mm thick, and enclose a radius of 5 cm and a height of 10. */
TEST_ROWS(a_fast_ball_stays_inside_a_thin_tin, COUNT_OF(tins))
{
    struct world *world = start_on(
        load_shipped("tests/cases/accuracy/ball_in_tin.yaml", "%s", tins[row]), machine_detect(1));
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        dvec3 place = vec_sub(world->state->bodies.position[1], world->state->bodies.position[0]);
        ck_assert_double_lt(hypot(place.x, place.z), 0.05);
        assert_near(value(world, "b.position.y - tin.position.y"), 0.05, 0.05);
    }
    ck_assert_int_eq(world->diagnosis.findings[FINDING_ENERGY_DRIFT].count, 0);
}

static const char *const unresolved[] = {
    "rocking_block.yaml b=0.01 h=0.04 world.duration=0.4",
    "rocking_block.yaml b=0.002 h=0.008 world.duration=0.2",
    "rocking_block.yaml world.dt=1/60",
    "vibrating_plate.yaml f=60 n=4 world.duration=0.5",
    "vibrating_plate.yaml f=120 n=2 world.duration=0.25",
};

TEST_ROWS(a_tick_that_is_long_beside_the_motion_is_cut_to_find_its_impacts, COUNT_OF(unresolved))
{
    char path[80];
    int length = (int)strcspn(unresolved[row], " ");
    format_into(path, sizeof path, "tests/cases/accuracy/%.*s", length, unresolved[row]);
    assert_sound(finish(
        start_on(load_shipped(path, "%s", unresolved[row] + length + 1), machine_detect(1))));
}

static const char *const glancing_discs[] = {
    "{type: static, shape: {type: sphere, radius: 0.27}}, {name: b, shape: {type: cylinder, radius:"
    " 0.48, height: 0.035}, position: [0, 2.8, 0.1], velocity: [0, -100, 0]}",
    "{type: static, shape: {type: capsule, radius: 0.2, height: 0.5}, orientation: {axis: [1, 0, "
    "0],"
    " angle: pi/2}}, {name: b, shape: {type: cylinder, radius: 0.3, height: 0.05}, position: [0.1,"
    " 2.8, 0.1], velocity: [0, -100, 0]}",
};

/* The impact sets the disc spinning by radians in a tick, and it rolls on round the obstacle. */
TEST_ROWS(a_disc_that_an_impact_spins_takes_the_path_of_a_much_shorter_tick,
          COUNT_OF(glancing_discs))
{
    static const char scene[] = "{world: {dt: 1/%d, duration: 0.05}, bodies: [%s]}";
    const struct world *coarse = simulate(scene, 60, glancing_discs[row]),
                       *fine = simulate(scene, 6000, glancing_discs[row]);
    dvec3 apart = vec_sub(coarse->state->bodies.position[1], fine->state->bodies.position[1]);
    assert_near(vec_length(apart), 0, 0.04);
}

TEST(a_fast_coin_does_not_pass_through_a_thin_disc)
{
    const struct world *world = simulate(
        "{world: {dt: 1/60, ticks: 4}, bodies: [{type: static, shape: &coin {type: cylinder, "
        "radius:"
        " 0.5, height: 0.002}}, {name: b, shape: *coin, position: [0.3, 1, 0], orientation: {axis:"
        " [1, 0, 1], angle: 0.3}, velocity: [0, -50, 0]}]}");
    ck_assert_double_gt(value(world, "b.position.y"), 0);
}

/* The tag tilts it slightly before it snaps off, so that it lands almost flat. */
TEST(a_cylinder_that_clatters_round_its_rim_loses_no_energy_unbooked)
{
    assert_sound(simulate(
        "{world: {dt: 1/2400, duration: 0.3}, bodies: [{shape: {type: plane}, friction: 2},"
        " {name: drum, mass: 68, shape: {type: cylinder, radius: 0.1, height: 0.2},"
        " position: [0, 0.1, -0.033], velocity: [-0.79, 0.81, -1]},"
        " {name: tag, mass: 0.05, shape: {type: capsule, radius: 0.05, height: 0.2},"
        " position: [0.5, 0.1, 0.068], angular_velocity: [0, 4.7, 3.5]}],"
        " joints: [{type: ball, a: tag, b: drum, anchor: [0.25, 0.3, 0], break_force: 100}]}"));
}
