/* The error control of soft bodies: stiffness at any value, strain within the accuracy, and an
 * honest residual. */
#include "support.h"

/* The sag times the stiffness is that of the static stiffness matrix. */
TEST_ROWS(a_stiff_lattice_is_as_stiff_as_it_says, 2)
{
    const struct world *world =
        finish(start_on(load_shipped("tests/cases/elastic/lattice_cantilever.yaml",
                                     "k=%g world.duration=%g soft_bodies.c.linear_damping=%g",
                                     row ? 1e9 : 1e7, row ? 0.005 : 0.04, row ? 6000.0 : 600.0),
                        (struct machine){1, false}));
    assert_sound(world);
}

#define SWING                                                                                      \
    "{world: {duration: %g, solver: {%s}}, soft_bodies: [{name: s, pin: [0, 7],"                   \
    " mesh: {type: cloth, size: 1, resolution: 8}}], %s}"

/* Its swing has the energy m g / 2. */
TEST_ROWS(a_swinging_cloth_never_gains_and_its_loss_is_reported, 3)
{
    const char *solver = (const char *[]){"", "substeps: 1", "substeps: 1024"}[row];
    struct world *world = start(SWING, 1.5, solver, "");
    double least = 0;
    for (int tick = 1; tick <= 360; tick++) {
        double gain = value(step_to(world, tick / 240.0), "energy.total") / 4.905;
        ck_assert_double_lt(gain, 0.002);
        least = scalar_min(least, gain);
    }
    ck_assert(least > -0.05 || finding_of(finish(world), FINDING_ENERGY_DRIFT));
}

TEST_ROWS(an_inextensible_cloth_keeps_to_the_accuracy, 2)
{
    const struct world *world = simulate("{params: {a: %g}, world: {duration: 0.6, solver: "
                                         "{accuracy: a}}, soft_bodies: [{name: s, pin: [0, 7],"
                                         " mesh: {type: cloth, size: 1, resolution: 8}}], expect: "
                                         "[{repeat: {i: 7}, over: max, below: a,"
                                         " value: 'abs(distance(s[{8*i}], s[{8*i + 8}])*7 - 1)'}]}",
                                         row ? 1e-5 : 1e-3);
    assert_sound(world);
}

TEST(a_swinging_rope_keeps_its_energy)
{
    const struct world *world =
        simulate("{world: {duration: 2}, soft_bodies: [{name: s, pin: [0], mesh: {type: rope,"
                 " to: [sin(1), -cos(1), 0], segments: 10}}]}");
    assert_sound(world);
    assert_near(value(world, "energy.total - initial(energy.total)"), 0,
                0.01 * 4.905 * (1 - cos(1)));
}

TEST(a_rope_that_snaps_taut_stops_its_load_dead)
{
    const struct world *world = simulate(
        "{world: {duration: 0.6}, bodies: [{name: bob, mass: 10, position: [0, -1, 0]}], "
        "soft_bodies:"
        " [{name: s, mass: 0.1, pin: [0], mesh: {type: rope, to: [0, -1, 0], segments: 5}}],"
        " joints: [{type: distance, a: 's[5]', b: bob, max_length: 0.5}]}");
    assert_sound(world);
    assert_near(value(world, "bob.position.y"), -1.5, 1e-3);
    assert_near(value(world, "bob.speed"), 0, 0.02);
}

TEST(a_gap_that_an_event_opens_in_a_cloth_is_closed)
{
    const struct world *world = simulate(
        "{world: {duration: 1.5, gravity: [0, 0, 0]}, soft_bodies: [{name: s, linear_damping: 5,"
        " mesh: {type: cloth, size: 1, resolution: 3}}],"
        " events: [{at: 0.1, set: {body: 's[0]', position: [-0.7, 0, -0.7]}}],"
        " expect: [{value: 'max_of(s, it.speed)', over: max, below: 6}]}");
    assert_sound(world);
    assert_near(value(world, "distance(s[0], s[1])"), 0.5, 5e-4);
}

TEST(a_cloth_that_is_forced_to_stretch_is_reported)
{
    const struct world *world = simulate(
        "{world: {duration: 0.1, gravity: [0, 0, 0]}, bodies: [{name: hand, type: kinematic,"
        " position: [0.5, 0, -0.5], velocity: [1, 0, 0]}], joints: [{type: ball, a: 's[1]', b: "
        "hand}],"
        " soft_bodies: [{name: s, pin: [0], mesh: {type: cloth, size: 1, resolution: 2}}]}");
    ck_assert(finding_of(world, FINDING_SOLVER_UNCONVERGED));
    ck_assert_double_lt(value(world, "max_of(s, it.speed)"), 1e3);
}

/* The same motion in half the time, with the same energies by its own clock. */
TEST(a_soft_body_keeps_its_own_clock)
{
    const struct world *worlds[2];
    for (int i = 0; i < 2; i++)
        worlds[i] = simulate(
            "{world: {dt: %g, ticks: 100}, bodies: [{shape: {type: plane, offset: -0.3}}], "
            "soft_bodies:"
            " [{name: s, time_scale: %d, stiffness: 200, damping: 0.5, linear_damping: 0.4, "
            "velocity: [1, 0, 0],"
            " shape_matching: {stiffness: 10}, mesh: {type: lattice, size: 0.3, resolution: 2}}]}",
            0.004 / (1 + i), 1 + i);
    assert_sound(worlds[1]);
    assert_near(value(worlds[1], "s.position.x"), value(worlds[0], "s.position.x"), 1e-4);
    assert_near(value(worlds[1], "energy.total"), value(worlds[0], "energy.total"), 2e-3);
    assert_near(value(worlds[1], "energy.residual"), 0, 5e-3);
}

/* The free arm falls anticlockwise from 200 degrees until its stop at 250. */
TEST_ROWS(an_angle_in_2d_may_be_limited_beyond_pi, 2)
{
    const struct world *world = simulate(
        "{world: {dimensions: 2, duration: 4}, soft_bodies: [{name: s, pin: [0, 1], "
        "linear_damping: 5,"
        " mesh: {type: explicit, particles: [[1, 0], [0, 0], [cos(200*deg), sin(200*deg)]],"
        " springs: [[1, 2]], angles: [{particles: [0, 1, 2], min: 90*deg, max: 250*deg%s}]}}]}",
        row ? ", stiffness: 1e4" : "");
    assert_sound(world);
    assert_near(value(world, "atan2(s[2].position.y, s[2].position.x)/deg"), 250 - 360, 0.02);
}

TEST(a_volume_that_its_springs_forbid_is_reported)
{
    const struct world *world =
        simulate("{world: {dimensions: 2, gravity: [0, 0], duration: 0.1}, soft_bodies: [{"
                 "preserve_volume: {ratio: 1.2}, mesh: {type: ring, radius: 1, segments: 4}}]}");
    ck_assert(finding_of(world, FINDING_SOLVER_UNCONVERGED));
}
