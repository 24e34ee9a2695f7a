/* The answer is the rigid one at every size, to the accuracy that the scene asks for. */
#include "support.h"

static const int pyramid_rows[] = {6, 9, 10, 14, 20, 30};

TEST_ROWS(a_pyramid_of_any_size_carries_a_heavy_cube, COUNT_OF(pyramid_rows))
{
    const struct scene *scene = load_shipped("tests/cases/large/heavy_on_pyramid.yaml",
                                             "n=%d world.duration=1.1", pyramid_rows[row]);
    assert_sound(finish(start_on(scene, machine_detect(1))));
}

static const struct {
    int width, height;
} walls[] = {{4, 2}, {8, 4}, {12, 6}, {13, 7}, {20, 10}, {28, 14}};

/* A wall that slipped would have gone 0.1 m in this time. */
TEST_ROWS(a_wall_of_any_size_sticks_inside_its_static_cone, COUNT_OF(walls))
{
    const struct scene *scene =
        load_shipped("tests/cases/large/wall_on_slope.yaml", "w=%d h=%d world.duration=0.5",
                     walls[row].width, walls[row].height);
    assert_sound(finish(start_on(scene, machine_detect(1))));
}

static void assert_accurate(struct world *world, const char *error, double size)
{
    double allowed = world->model->settings.solver.accuracy * size, worst = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        worst = fmax(worst, value(world, error));
    }
    ck_assert_double_le(worst / allowed, 10);
    ck_assert_double_le(value(world, error) / allowed, 1);
    assert_sound(world);
}

enum { NET_TICKS = 240 };

/* In three seconds the largest net swings through its lowest point. Its cells pass through flat
 * poses, where the rows lose rank and the net snaps taut, so some ticks are impacts. */
static int count_snaps(int side)
{
    const double allowed = 1e-3 * 0.4;
    struct world *world =
        start_on(load_shipped("bench/scenes/net.yaml", "side=%d world.ticks=%d", side, NET_TICKS),
                 machine_detect(1));
    int snaps = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        ck_assert_double_le(world->state->totals.max_joint_gap, 10 * allowed);
        snaps += world->state->totals.max_joint_gap > allowed;
    }
    ck_assert_int_eq(world->diagnosis.findings[FINDING_SOLVER_UNCONVERGED].count, 0);
    assert_passes(world, SEVERITY_ERROR);
    return snaps;
}

/* Of side 3 to 12. The snaps are chaotic: a change of 1e-9 in gravity takes one net's count from 0
 * to 18. So their share of the ticks is judged over five nets together. */
TEST_ROWS(a_net_of_any_size_keeps_its_joints_shut, 2)
{
    int snaps = 0;
    for (int side = 3 + row; side <= 12; side += 2)
        snaps += count_snaps(side);
    ck_assert_int_le(snaps, 5 * NET_TICKS / 20);
}

/* The direct method takes each of these by default. */
static const char *const laws[] = {
    "contacts/bullets",        "contacts/conveyor",         "contacts/elastic_bounce",
    "contacts/glancing_blow",  "contacts/friction_heading", "contacts/newtons_cradle",
    "contacts/partial_bounce", "contacts/rolling",          "contacts/seams",
    "contacts/slow_collision", "large/dense_gas",           "large/net_of_rods",
    "large/slide_on_tiles",    "large/turning_platform",
};

TEST_ROWS(substeps_obey_the_same_laws, COUNT_OF(laws))
{
    char path[80];
    format_into(path, sizeof path, "tests/cases/%s.yaml", laws[row]);
    assert_sound(finish_by_substeps(
        prefer_substeps(start_on(load_shipped(path, "%s", ""), machine_detect(1)))));
}

static const char *const structures[] = {"wall_on_slope", "jenga_tower"};

/* The direct method's forces are handed over, so that the change of method makes no jolt. Each
 * contact then yields, within the accuracy of its size of at most 0.1 m. */
TEST_ROWS(a_structure_stays_put_when_substeps_take_over, COUNT_OF(structures))
{
    char path[80];
    format_into(path, sizeof path, "tests/cases/large/%s.yaml", structures[row]);
    struct world *world = start_on(load_shipped(path, "%s", "world.duration=1"), machine_detect(1));
    ck_assert(world_step(world));
    world->stepper->steady_state.reached = false;
    finish_by_substeps(prefer_substeps(world));
    for (uint32_t body = 0; body < world->model->body_count; body++)
        assert_near(vec_length(vec_sub(world->state->bodies.position[body],
                                       world->stepper->initial.bodies.position[body])),
                    0, 1e-3);
}

TEST(a_large_truss_is_held_at_rest_with_nothing_solved)
{
    struct world *world = start_on(load_shipped("tests/cases/large/truss_grid.yaml", "%s", "n=24"),
                                   machine_detect(1));
    assert_sound(finish(world));
    ck_assert(!world->stepper->constraints.report.any_solved);
}

static const double accuracies[] = {1e-2, 1e-3, 1e-4}, box_size = 0.5;

static struct world *start_bin(const char *solver, int ticks)
{
    return start("world: {dt: 1/60, ticks: %d, solver: {%s}}\nbodies: [" BIN_OF_BOXES "]", ticks,
                 solver);
}

TEST_ROWS(boxes_that_tumble_into_a_bin_overlap_within_the_accuracy, COUNT_OF(accuracies))
{
    char solver[40];
    format_into(solver, sizeof solver, "accuracy: %.4f", accuracies[row]);
    assert_accurate(start_bin(solver, 240), "contacts.max_depth", box_size);
}

static int64_t count_substeps(struct world *world)
{
    int64_t count = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        count += world->stepper->constraints.report.substeps;
    }
    return count;
}

TEST(a_looser_accuracy_takes_fewer_substeps)
{
    ck_assert_int_lt(count_substeps(start_bin("accuracy: 0.01", 90)),
                     count_substeps(start_bin("accuracy: 0.001", 90)));
}

/* The method is of second order. */
TEST(four_substeps_cut_a_pendulums_energy_error_sixteen_times)
{
    double error[2];
    for (int i = 0; i < 2; i++)
        error[i] = value(simulate("world: {duration: 0.5, solver: {substeps: %d}}\n"
                                  "bodies: [{name: a, mass: 1, position: [1, 0, 0]}]\n"
                                  "joints: [{type: distance, a: a}]",
                                  i ? 4 : 1),
                         "energy.total");
    assert_near(error[0] / error[1], 16, 0.5);
}

TEST(a_pile_takes_no_fewer_substeps_than_the_scene_asks_for)
{
    enum { TICKS = 60 };
    struct world *world = start_bin("accuracy: 0.01, substeps: 16", TICKS);
    ck_assert_int_ge(count_substeps(world), 16L * TICKS);
    assert_sound(world);
    ck_assert_uint_ne(hash_of(world), hash_of(finish(start_bin("accuracy: 0.01", TICKS))));
}

TEST(iterations_change_a_substepped_pile_and_keep_it_accurate)
{
    struct world *world = start_bin("iterations: 3", 180);
    assert_accurate(world, "contacts.max_depth", box_size);
    ck_assert_uint_ne(hash_of(world), hash_of(finish_by_substeps(start_bin("", 180))));
}

/* How far it ends from the same run at a tolerance near rounding. */
TEST(a_tighter_tolerance_brings_the_direct_method_nearer_its_limit)
{
    const char *const tolerances[] = {"1.0e-12", "1.0e-8", "1.0e-2"};
    dvec3 end[COUNT_OF(tolerances)];
    for (size_t i = 0; i < COUNT_OF(tolerances); i++) {
        const struct world *world =
            simulate("world: {duration: 0.3, solver: {tolerance: %s}}\n"
                     "bodies: [{shape: {type: plane}}, {shape: {type: box, size: [1, 1, 1]},"
                     " position: [0, 0.5, 0], velocity: [3, 0, 0], angular_velocity: [0, 4, 0]}]",
                     tolerances[i]);
        ck_assert(!any_substepped(world));
        end[i] = world->state->bodies.position[1];
    }
    double tight = vec_length(vec_sub(end[1], end[0])), loose = vec_length(vec_sub(end[2], end[0]));
    assert_near(tight, 0, 1e-7);
    ck_assert_double_gt(loose, 100 * tight);
}

TEST(an_accuracy_of_a_whole_size_is_refused)
{
    assert_refused("world: {solver: {accuracy: 1}}\nbodies: [{mass: 1}]", "below 1", 0, 0);
}

TEST(a_chain_holds_a_million_times_its_own_mass)
{
    const struct scene *scene =
        load_shipped("tests/cases/accuracy/chain_heavy_end.yaml", "M=1e6 world.duration=0.05");
    assert_sound(finish(start_on(scene, machine_detect(1))));
}

/* Gravity calls for a force without bound at the flat pose, on which a tick ends. */
TEST_ROWS(a_side_rod_is_driven_through_its_flat_pose, 3)
{
    assert_sound(simulate(
        "params: {d: %g}\nworld: {duration: 1}\n"
        "bodies: [{name: 'crank_{i}', repeat: {i: 3}, collides_with: [], position: [d*i, 0.1, 0],"
        " shape: {type: box, size: [0.02, 0.2, 0.02]}}, {name: rod, collides_with: [],"
        " shape: {type: box, size: [0.9, 0.02, 0.02]}, position: [d, 0.2, 0]}]\n"
        "joints: [{name: drive, type: hinge, a: crank_0, anchor: [0, 0, 0], axis: [0, 0, 1],"
        " motor: {speed: 2*pi}}, {type: hinge, repeat: {i: 2}, a: 'crank_{i + 1}',"
        " anchor: [d*(i + 1), 0, 0], axis: [0, 0, 1]}, {type: hinge, repeat: {i: 3},"
        " a: 'crank_{i}', b: rod, anchor: [d*i, 0.2, 0], axis: [0, 0, 1]}]\n"
        "expect: [{value: drive.angle, equals: 2*pi, within: 1e-4},"
        " {value: abs(rod.axis_x.y), over: max, below: 1e-4}]",
        0.29 + 0.01 * row));
}

/* Wedged against its neighbours, the tile that the slider leaves has no solution to be found. */
TEST(a_heavy_slider_crosses_a_long_row_of_light_tiles)
{
    assert_sound(simulate(
        "world: {dimensions: 2, duration: 1.5, combine: {friction: min}}\n"
        "bodies: [{shape: plane, friction: 1}, {name: 'tile_{i}', repeat: {i: 30}, friction: 1,"
        " mass: 5, shape: {type: rect, size: [0.25, 0.05]}, position: [0.25*i, 0.025]},"
        " {name: slider, mass: 500, friction: 0.2, shape: {type: rect, size: [0.2, 0.1]},"
        " position: [0, 0.1], velocity: [2.5, 0]}]\n"
        "expect: [{value: slider.position.x*2*0.2*9.81/2.5^2, equals: 1, within: 0.002}]"));
}

/* Sliding friction could not keep up with it. */
TEST(a_table_that_accelerates_from_rest_carries_a_block_by_static_friction)
{
    assert_sound(simulate(
        "materials: {dry: {static_friction: 0.5, friction: 0.3}}\nworld: {duration: 1}\n"
        "bodies: [{name: table, type: kinematic, material: dry, shape: plane,"
        " motion: {position: [0.4*9.81*t^2/2, 0, 0]}}, {name: block, material: dry,"
        " shape: {type: box, size: [0.2, 0.02, 0.1]}, position: [0, 0.01, 0]}]\n"
        "expect: [{value: abs(block.position.x - table.position.x), over: max, below: 1e-8}]"));
}

TEST(a_press_that_crushes_a_sub_stepped_block_of_cubes_does_not_stiffen_it)
{
    struct world *world = start(
        "world: {duration: 0.5}\n"
        "bodies: [{shape: plane}, {type: kinematic, shape: {type: plane, normal: [0, -1, 0]},"
        " position: [0, 0.41, 0], velocity: [0, -0.1, 0]}, {name: 'b_{i}_{j}_{k}', tags: [cube],"
        " repeat: [{i: 4}, {j: 4}, {k: 4}], shape: {type: box, size: [0.1, 0.1, 0.1]},"
        " position: [0.1*i, 0.1*j + 0.05, 0.1*k]}]\n"
        "expect: [{value: 'max_of(cube, it.speed)', over: max, below: 1}]");
    assert_passes(finish_by_substeps(world), SEVERITY_ERROR);
    finding_of(world, FINDING_SOLVER_UNCONVERGED);
    ck_assert_int_le(world->stepper->constraints.report.substeps, 64);
}

static const struct {
    const char *drive, *miss;
} shakers[] = {
    {"}]\nforces: [{type: custom, force: [cos(w*t), 0, 0]}]", "j.rate*w - sin(w*t)"},
    {", motor: {speed: sin(w*t)}}]", "j.position*w - 1 + cos(w*t)"},
};

TEST_ROWS(a_drive_that_is_faster_than_the_tick_is_followed, 3 * COUNT_OF(shakers))
{
    static const int frequencies[] = {30, 100, 240};
    assert_sound(simulate("params: {w: 2*pi*%d}\nworld: {duration: 0.25, gravity: [0, 0, 0]}\n"
                          "bodies: [{name: b, mass: 1, shape: {type: sphere, radius: 0.1}}]\n"
                          "joints: [{name: j, type: slider, a: b, axis: [1, 0, 0]%s\n"
                          "expect: [{value: abs(%s), over: max, below: 0.01}]",
                          frequencies[row % 3], shakers[row / 3].drive, shakers[row / 3].miss));
}
