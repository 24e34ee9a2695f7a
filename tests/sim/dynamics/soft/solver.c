/* What holds soft bodies together, against closed forms and conservation. */
#include "support.h"

static const char *const free_bodies[] = {
    "stiffness: 100, mesh: {type: lattice, size: [0.5, 0.3, 0.4], resolution: [3, 2, 3]}",
    "mesh: {type: lattice, size: [0.5, 0.3, 0.4], resolution: [2, 2, 3]}",
    "stiffness: 5, shape_matching: {stiffness: 30}, damping: 0.1,"
    " mesh: {type: lattice, size: [0.5, 0.3, 0.4], resolution: [3, 2, 2]}",
    "stiffness: 5, shape_matching: true, mesh: {type: cloth, size: [1, 1], resolution: [3, 4]}",
    "stiffness: 50, bending: 0.02, stretch_limits: [0.99, 1.01],"
    " mesh: {type: cloth, size: [1, 1], resolution: [4, 4]}",
    "stiffness: 20, preserve_volume: {ratio: 1.2}, mesh: {type: sphere, radius: 0.3, subdivisions: "
    "1}",
    "bending: 0.01, mesh: {type: rope, from: [0, 0, 0], to: [1, 0, 0], length: 1.3, segments: 8}",
};

TEST_ROWS(a_free_soft_body_keeps_both_momenta, COUNT_OF(free_bodies))
{
    const struct world *world = simulate("{world: {gravity: [0, 0, 0], duration: 0.5}, "
                                         "soft_bodies: [{name: s, mass: 2, velocity: [1, 2, 0],"
                                         " angular_velocity: [3, 5, 1], %s}]}",
                                         free_bodies[row]);
    assert_sound(world);
    assert_near(value(world, "norm(momentum - initial(momentum))"), 0, 1e-11);
    assert_near(value(world, "norm(angular_momentum - initial(angular_momentum))"), 0, 1e-10);
    ck_assert_double_gt(value(world, "abs(work(s))"), 1e-6); /* it did deform */
}

/* Spring i of a hanging chain carries the weights below it. */
TEST_ROWS(a_hanging_chain_rests_by_hookes_law_at_any_substep, 6)
{
    double stiffness = row < 3 ? 50 : 5e6;
    const struct world *world = simulate(
        "{world: {duration: 3, solver: {substeps: %d}}, forces: [{type: drag, linear: %g}],"
        " soft_bodies: [{name: s, mass: 0.5, stiffness: %g, pin: [0],"
        " mesh: {type: rope, from: [0, 0, 0], to: [0, -1, 0], segments: 4}}]}",
        4 << row % 3, 8.0, stiffness);
    assert_sound(world);
    double stretch = (4 + 3 + 2 + 1) * 0.1 * 9.81 / stiffness;
    assert_near(value(world, "s.lowest"), -1 - stretch, 1e-3 * stretch);
    assert_near(value(world, "energy.potential - 9.81*0.5*s.position.y"),
                (16 + 9 + 4 + 1) * 0.981 * 0.981 / (2 * stiffness), 2e-3 * stretch);
}

static const char *const resting_bodies[] = {
    "stiffness: 200, pin: [0, 1, 2, 3], mesh: {type: cloth, size: [0.5, 0.5], resolution: [4, 4]},"
    " orientation: {axis: [1, 0, 0], angle: pi/2}",
    "stiffness: 100, mesh: {type: lattice, size: [0.4, 0.4, 0.4], resolution: [3, 3, 3]},"
    " position: [0, -0.77, 0], friction: 0",
    "stiffness: 100, preserve_volume: true, shape_matching: {stiffness: 20}, friction: 0,"
    " mesh: {type: lattice, size: [0.4, 0.4, 0.4], resolution: [2, 2, 2]}, position: [0, -0.77, 0]",
};

TEST_ROWS(doubling_the_substeps_leaves_a_rest_shape_as_it_was, COUNT_OF(resting_bodies))
{
    const struct world *worlds[2];
    for (int i = 0; i < 2; i++)
        worlds[i] = simulate(
            "{world: {duration: 1.5, solver: {substeps: %d, iterations: %d}},"
            " bodies: [{shape: {type: plane, offset: -1}}], forces: [{type: drag, linear: 25}],"
            " soft_bodies: [{name: s, particle_radius: 0.03, %s}]}",
            8 << i, 1 + i, resting_bodies[row]);
    double sag = value(worlds[0], "initial(s.position.y) - s.position.y");
    ck_assert_double_gt(sag, 2e-3);
    for (uint32_t i = 1; i < worlds[0]->model->body_count; i++)
        assert_near(vec_length(vec_sub(worlds[0]->state->bodies.position[i],
                                       worlds[1]->state->bodies.position[i])),
                    0, 1e-3 * sag);
}

#define BOB                                                                                        \
    "{world: {gravity: [0, 0, 0], duration: 1}, soft_bodies: [{name: s, masses: [1, 1], pin: "     \
    "[0], %s,"                                                                                     \
    " mesh: {type: explicit, particles: [[0, 0, 0], [1, 0, 0]], springs: [{a: 0, b: 1, "           \
    "rest_length: 0.9}]}}]}"

TEST_ROWS(a_spring_rings_and_decays_as_its_keys_say, 2)
{
    const struct world *world =
        simulate(BOB, row ? "stiffness: 100, damping: 2" : "stiffness: 100");
    double decay = row, rate = sqrt(100 - decay * decay);
    assert_sound(world);
    assert_near(value(world, "s[1].position.x"),
                0.9 + 0.1 * exp(-decay) * (cos(rate) + decay / rate * sin(rate)), 1e-4);
}

TEST(a_stretch_limit_carries_what_the_spring_cannot)
{
    const struct world *world =
        simulate("{world: {duration: 1}, soft_bodies: [{name: s, stiffness: 1, stretch_limits: "
                 "[0.5, 1.25], pin: [0],"
                 " mesh: {type: rope, from: [0, 0, 0], to: [0, -1, 0], segments: 1}}]}");
    assert_sound(world);
    assert_near(value(world, "s.lowest"), -1.25, 1e-5);
}

/* A weight m g at the end of an arm of 1 m bends its hinge until k a = m g cos a. */
static const char *const cantilevers[] = {
    "masses: [1, 1, 1], pin: [0, 1], bending: 20, mesh: {type: rope, from: [-1, 0, 0], to: [1, 0, "
    "0], segments: 2}",
    "masses: [1, 1, 1], pin: [0, 1], mesh: {type: explicit, particles: [[0, 1, 0], [0, 0, 0], [1, "
    "0, 0]],"
    " springs: [[0, 1], [1, 2]], angles: [{particles: [0, 1, 2], min: 1, max: pi/2, stiffness: "
    "20}]}",
    "masses: [1, 1, 1, 1], pin: [0, 1, 3], bending: 20, mesh: {type: explicit,"
    " particles: [[0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0]], springs: [[0, 2], [1, 2]],"
    " triangles: [[0, 1, 2], [1, 0, 3]]}",
};

TEST_ROWS(a_hinge_is_as_stiff_as_it_says, COUNT_OF(cantilevers))
{
    const struct world *world =
        simulate("{world: {duration: 4}, soft_bodies: [{name: s, linear_damping: 9, %s}]}",
                 cantilevers[row]);
    double angle = value(world, "atan2(-s[2].position.y, s[2].position.x)");
    assert_sound(world);
    assert_near(20 * angle, 9.81 * cos(angle), 1e-3);
}

/* In a regular polygon of radius r, the pressure p on each side is held by a tension p r cos(pi/n).
 */
TEST(a_pressure_balances_the_tension_of_a_ring)
{
    const struct world *world =
        simulate("{world: {dimensions: 2, gravity: [0, 0], duration: 2}, soft_bodies: [{name: s, "
                 "stiffness: 100,"
                 " linear_damping: 20, preserve_volume: {ratio: 2, stiffness: 50}, mesh: {type: "
                 "ring, radius: 1, segments: 6}}]}");
    double radius = value(world, "norm(s[0].position)");
    assert_sound(world);
    assert_near(50 * (1 - radius * radius / 2) * radius * cos(PI / 6), 100 * (radius - 1), 1e-4);
}

TEST(a_fixed_target_holds_each_particle_by_a_spring)
{
    const struct world *world = simulate("{world: {duration: 2}, soft_bodies: [{name: s, mass: 2, "
                                         "linear_damping: 20, position: [1, 2, 3],"
                                         " shape_matching: {stiffness: 100, target: true}, mesh: "
                                         "{type: explicit, particles: [[0, 0, 0], [1, 0, 0]]}}]}");
    assert_sound(world);
    assert_near(value(world, "s.position.y"), 2 - 9.81 / 100, 1e-6);
}

/* Released from level, a bob pulls with three times its weight at the bottom. */
TEST_ROWS(a_light_rope_swings_a_heavy_bob, 2)
{
    const struct world *world =
        simulate("{world: {duration: 0.6}, bodies: [{name: bob, mass: 100, position: [%g, 0, 0]}],"
                 " soft_bodies: [{name: s, mass: 0.05, pin: [0], mesh: {type: rope, from: [0, 0, "
                 "0], to: [%g, 0, 0], segments: 5}}],"
                 " joints: [{name: tie, a: 's[5]', b: bob, %s}], stop_when: bob.position.x < 0}",
                 1.0, row ? 0.8 : 1.0, row ? "type: distance, max_length: 0.2" : "type: ball");
    assert_sound(world);
    assert_near(value(world, "bob.position.y"), -1, 1e-3);
    assert_near(value(world, "bob.speed"), sqrt(2 * 9.81), 5e-3);
    assert_near(value(world, "tie.force"), 3 * 981, 30);
}

/* The moments about the hinge balance, however short the rope's lever is. */
TEST_ROWS(a_rope_holds_up_a_hinged_bridge, 2)
{
    double lever = row ? 0.1 : 2;
    const struct world *world =
        simulate("{params: {x: %g}, world: {duration: 0.5},"
                 " bodies: [{name: deck, mass: 100, shape: {type: box, size: [2, 0.1, 1]}, "
                 "position: [1, 0, 0]}],"
                 " soft_bodies: [{name: s, mass: 0.1, linear_damping: 20, pin: [0],"
                 " mesh: {type: rope, from: [x, 2, 0], to: [x, 0, 0], segments: 4}}],"
                 " joints: [{name: tie, type: ball, a: 's[4]', b: deck, anchor: [x, 0, 0]},"
                 " {type: hinge, a: deck, anchor: [0, 0, 0], axis: [0, 0, 1]}]}",
                 lever);
    assert_sound(world);
    assert_near(value(world, "tie.force") * lever, 981, 2);
}

TEST(a_motor_winds_up_a_load_and_does_the_work)
{
    const struct world *world =
        simulate("{world: {duration: 0.5}, bodies: [{name: arm, mass: 0.5, gravity_scale: 0, "
                 "shape: {type: box, size: [2, 0.1, 0.1]}},"
                 " {name: load, mass: 50, position: [1, -2, 0]}],"
                 " soft_bodies: [{name: s, mass: 0.1, mesh: {type: rope, from: [1, 0, 0], to: [1, "
                 "-2, 0], segments: 4}}],"
                 " joints: [{type: ball, a: 's[0]', b: arm, anchor: [1, 0, 0]}, {type: ball, a: "
                 "'s[4]', b: load},"
                 " {name: winch, type: hinge, a: arm, anchor: [0, 0, 0], axis: [0, 0, 1], motor: "
                 "{speed: t}}]}");
    assert_sound(world);
    assert_near(value(world, "load.position.y"), -2 + sin(0.125), 1e-4);
    assert_near(value(world, "work(winch)"), value(world, "energy.total - initial(energy.total)"),
                0.1);
}

TEST(a_stiff_spring_force_may_hold_a_light_particle)
{
    const struct world *world =
        simulate("{world: {duration: 1}, soft_bodies: [{name: s, mass: 0.03, linear_damping: 30,"
                 " mesh: {type: rope, from: [0, 0, 0], to: [0, -1, 0], segments: 2}}],"
                 " forces: [{type: spring, a: 's[0]', point_b: [0, 1, 0], stiffness: 1e4}]}");
    assert_sound(world);
    assert_near(value(world, "s[0].position.y"), -0.03 * 9.81 / 1e4, 1e-7);
}

TEST(a_speed_cap_reaches_the_particles)
{
    const struct world *world =
        simulate("{world: {duration: 0.5}, soft_bodies: [{name: s, max_speed: 2, stiffness: 10,"
                 " mesh: {type: cloth, size: [1, 1], resolution: [2, 2]}}]}");
    assert_sound(world);
    assert_near(value(world, "s.velocity.y"), -2, 1e-12);
    assert_near(value(world, "impulse(speed_limit).y"), 9.81 / 2 - 2, 1e-9);
}

/* At first it closes at 0.1 m in 0.1 s. */
TEST(a_gap_that_an_event_opens_is_closed_gently)
{
    const struct world *world =
        simulate("{world: {duration: 1.5, gravity: [0, 0, 0]}, soft_bodies: [{name: s, pin: [0],"
                 " mesh: {type: rope, to: [1, 0, 0], segments: 8}}],"
                 " events: [{at: 0.1, set: {body: 's[0]', position: [-0.1, 0, 0]}}],"
                 " expect: [{value: 'max_of(s, it.speed)', over: max, below: 1.01}]}");
    assert_sound(world);
    assert_near(value(world, "distance(s[0], s[1])"), 0.125, 1e-6);
}

TEST(one_hash_on_any_machine)
{
    const struct scene *scene =
        load("{world: {ticks: 3, solver: {substeps: 4}}, bodies: [{shape: {type: sphere, radius: "
             "0.2}, position: [0, 0.2, 0]}],"
             " soft_bodies: [{stiffness: 20, bending: 1e-5, stretch_limits: [0.5, 1.1], pin: [0], "
             "angular_velocity: [1, 2, 3],"
             " mesh: {type: cloth, size: [1, 1], resolution: [32, 32]}}]}");
    uint64_t hash = hash_of(finish(start_on(scene, (struct machine){1, false})));
    for (int threads = 1; threads <= 3; threads++)
        ck_assert_uint_eq(hash_of(finish(start_on(scene, machine_detect(threads)))), hash);
}
