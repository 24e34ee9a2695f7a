/* Soft bodies against rigid shapes, each other and themselves. */
#include "support.h"

TEST(a_blob_and_a_box_exchange_equal_and_opposite_impulses)
{
    const struct world *world = simulate(
        "{world: {dimensions: 2, gravity: [0, 0], duration: 0.6},"
        " bodies: [{name: box, mass: 3, shape: {type: rect, size: [0.4, 0.6]}, position: [0.7, "
        "0.2], orientation: 0.3}],"
        " soft_bodies: [{name: s, mass: 2, stiffness: 300, preserve_volume: true, velocity: [3, 0],"
        " mesh: {type: ring, radius: 0.3, segments: 16}}]}");
    assert_sound(world);
    ck_assert_double_gt(value(world, "3*box.velocity.x"), 1);
    assert_near(value(world, "norm(3*box.velocity + 2*(s.velocity - [3, 0, 0]))"), 0, 1e-11);
    assert_near(value(world, "norm(angular_momentum - initial(angular_momentum))"), 0, 1e-11);
}

/* What the box gains by its clock is no error of the method. */
TEST_ROWS(a_box_on_its_own_clock_leaves_no_residual, 2)
{
    const struct world *world =
        simulate("{world: {duration: 1}, bodies: [{shape: {type: plane}}, {mass: 1, time_scale: %g,"
                 " shape: {type: box, size: [0.3, 0.3, 0.3]}, position: [0, 0.6, 0]}],"
                 " soft_bodies: [{stiffness: 1000, damping: 5, particle_radius: 0.02, position: "
                 "[0, 0.2, 0], mesh: {type: lattice, size: [1, 0.3, 1], resolution: 3}}]}",
                 row ? 2 : 0.5);
    assert_near(value(world, "energy.residual"), 0, 0.01);
}

static const char *const small_shapes[] = {
    "sphere, radius: 0.02",
    "box, size: [0.04, 0.04, 0.04]",
    "capsule, radius: 0.01, height: 0.06",
    "cylinder, radius: 0.02, height: 0.04",
    "hull, points: [[0.02, 0, 0], [-0.02, 0, 0.02], [-0.02, 0, -0.02], [0, 0.04, 0]]",
};

#define COARSE_CLOTH                                                                               \
    "soft_bodies: [{name: s, mass: 0.3, stiffness: 500, damping: 3, particle_radius: 0.005,"       \
    " pin: [0, 1, 2, 3, 5, 6, 7, 8], mesh: {type: cloth, size: [2, 2], resolution: [3, 3]}}]"

TEST_ROWS(a_small_body_does_not_slip_through_a_coarse_cloth, 2 * COUNT_OF(small_shapes))
{
    bool fast = row % 2;
    const struct world *world =
        simulate("{world: {duration: %g}, bodies: [{name: b, mass: %g, shape: {type: %s}, "
                 "position: [0.3, 0.2, 0.13],"
                 " velocity: [0, %d, 0]}], expect: [{value: b.position.y, over: min, above: "
                 "-0.4}], " COARSE_CLOTH "}",
                 fast ? 0.1 : 0.7, fast ? 0.01 : 0.5, small_shapes[row / 2], fast ? -40 : 0);
    assert_sound(world);
}

static const char *const props[] = {
    "sphere, radius: 0.1",
    "box, size: [0.1, 0.2, 0.1]",
    "cylinder, radius: 0.05, height: 0.2",
    ("mesh, vertices: [[0, 0.1, 0], [0.1, 0, 0], [-0.1, 0, 0.1], [-0.1, 0, -0.1]],"
     " triangles: [[0, 2, 1], [0, 3, 2], [0, 1, 3]]"),
    "heightfield, size: [0.2, 0.2], heights: [[0, 0, 0], [0, 0.1, 0], [0, 0, 0]]",
};

/* The prop's top is 0.1 high, under the middle of a triangle whose corners are far from it. */
TEST_ROWS(a_triangle_is_held_by_its_face, COUNT_OF(props))
{
    const struct world *world =
        simulate("{world: {duration: 0.3}, bodies: [{type: static, shape: {type: %s}}],"
                 " soft_bodies: [{name: s, stiffness: 2e4, damping: 20, particle_radius: 0.01, "
                 "position: [0, 0.13, 0], mesh: {type: explicit,"
                 " particles: [[1, 0, 0], [-0.5, 0, 0.8], [-0.5, 0, -0.8]], springs: [[0, 1], [1, "
                 "2], [2, 0]], triangles: [[0, 1, 2]]}}]}",
                 props[row]);
    assert_sound(world);
    assert_near(value(world, "s.position.y"), 0.11, 1e-3);
}

/* On a slope of tan 0.5 it slides at g (sin - mu cos), or stays. */
TEST_ROWS(friction_is_coulombs, 2)
{
    double friction = row ? 0.6 : 0.3;
    const struct world *world =
        simulate("{world: {duration: 1, gravity: [4, -8, 0]}, bodies: [{shape: {type: plane}, "
                 "friction: %g}],"
                 " soft_bodies: [{name: s, stiffness: 100, friction: %g, particle_radius: 0.01, "
                 "position: [0, 0.01, 0],"
                 " mesh: {type: cloth, size: [1, 1], resolution: [3, 3]}}]}",
                 friction, friction);
    assert_sound(world);
    assert_near(value(world, "s.position.x"), row ? 0 : (4 - 0.3 * 8) / 2, 1e-9);
    assert_near(value(world, "impulse(contact).y"), 8, 1e-9);
    assert_near(value(world, "work(friction)"), row ? 0 : -0.3 * 8 * 0.8, 1e-3);
}

TEST(a_moving_floor_drags_a_cloth_along_and_does_the_work)
{
    const struct world *world = simulate(
        "{world: {duration: 0.5}, bodies: [{type: kinematic, velocity: [1, 0, 0], shape: {type: "
        "box, size: [9, 2, 9]}}],"
        " soft_bodies: [{name: s, stiffness: 100, particle_radius: 0.01, position: [0, 1.01, 0],"
        " mesh: {type: cloth, size: [1, 1], resolution: [3, 3]}}]}");
    assert_sound(world);
    assert_near(value(world, "s.velocity.x"), 1, 1e-9);
    assert_near(value(world, "energy.residual"), 0, 1e-6);
}

TEST_ROWS(a_heavy_jelly_rests_on_a_plank_on_the_ground, 2)
{
    const struct world *world =
        simulate("{world: {duration: 1}, bodies: [{shape: {type: plane}}, {name: plank, mass: %g,"
                 " shape: {type: box, size: [1, 0.1, 1]}, position: [0, 0.05, 0]}],"
                 " soft_bodies: [{name: s, mass: 10, stiffness: 5000, damping: 50, "
                 "particle_radius: 0.02, position: [0, 0.4, 0],"
                 " mesh: {type: lattice, size: [0.5, 0.5, 0.5], resolution: [2, 2, 2]}}]}",
                 row ? 0.5 : 20);
    assert_sound(world);
    assert_near(value(world, "s.lowest"), 0.12, 1e-4);
    assert_near(value(world, "energy.kinetic"), 0, 1e-3);
}

/* Their particles are far apart: only their edges meet. */
TEST(two_crossed_ropes_hold_each_other)
{
    const struct world *world = simulate("{world: {duration: 0.4}, soft_bodies: ["
                                         "{pin: [0, 1], particle_radius: 0.02, mesh: {type: rope, "
                                         "from: [-1, 0, 0], to: [1, 0, 0], segments: 1}},"
                                         "{name: s, particle_radius: 0.01, mesh: {type: rope, "
                                         "from: [0, 0.2, -1], to: [0, 0.2, 1], segments: 1}}]}");
    assert_sound(world);
    assert_near(value(world, "s.position.y"), 0.03, 1e-6);
}

/* The upper of two parts of one body falls on the lower, which is pinned. */
TEST_ROWS(a_body_meets_itself_only_if_asked_to, 2)
{
    const struct world *world =
        simulate("{world: {duration: 0.4}, soft_bodies: [{name: s, self_collision: %s, pin: [0, 1, "
                 "2], particle_radius: 0.01,"
                 " mesh: {type: explicit, particles: [[1, 0, 0], [-1, 0, 1], [-1, 0, -1], [0, 0.2, "
                 "0]], triangles: [[0, 1, 2]]}}]}",
                 row ? "true" : "false");
    assert_sound(world);
    assert_near(value(world, "s[3].position.y"), row ? 0.02 : 0.2 - 9.81 * 0.16 / 2, 1e-6);
}

TEST_ROWS(closed_bodies_that_start_inside_each_other_come_apart, 2)
{
    const char *mesh =
        row ? "sphere, radius: 0.5, subdivisions: 1" : "ring, radius: 0.5, segments: 12";
    const struct world *world = simulate("{world: {dimensions: %d, gravity: [0, 0, 0], duration: "
                                         "0.5}, expect: [{finding: initial-overlap}],"
                                         " soft_bodies: [{name: 's{i}', repeat: {i: 2}, stiffness: "
                                         "500, shape_matching: {stiffness: 100},"
                                         " position: [0.8*i, 0.05*i, 0], mesh: {type: %s}}]}",
                                         2 + row, mesh);
    assert_passes(world, SEVERITY_ERROR);
    ck_assert_double_gt(value(world, "distance(s0, s1)"), 0.97);
    assert_near(value(world, "norm(momentum)"), 0, 1e-11);
}

static const char *const passages[] = {
    "layers: [a], collides_with: [a]}], bodies: [{layers: [b], ",
    "}], no_collide: [[s, wall]], bodies: [{",
    "}], bodies: [{one_way: [0, -1, 0], ",
    "}], bodies: [{enabled: false, ",
};

TEST_ROWS(what_may_not_collide_passes_through, COUNT_OF(passages))
{
    const struct world *world = simulate(
        "{world: {duration: 0.5}, soft_bodies: [{name: s, position: [0, 0.3, 0], mesh: {type: "
        "cloth, size: [1, 1], resolution: [2, 2]},"
        " stiffness: 10, %s name: wall, type: static, shape: {type: box, size: [3, 0.1, 3]}}]}",
        passages[row]);
    assert_sound(world);
    assert_near(value(world, "s.position.y"), 0.3 - 9.81 / 8, 0.01);
}

/* A blade of grass takes one inelastic blow. One that is not lazy is bent until it throws the ball
 * back. */
TEST_ROWS(a_lazy_particle_yields_once, 2)
{
    const struct world *world =
        simulate("{world: {gravity: [0, 0, 0], duration: 1}, bodies: [{name: ball, mass: 1, "
                 "velocity: [1, 0, 0], position: [-0.3, 0, 0],"
                 " shape: {type: sphere, radius: 0.2}}], soft_bodies: [{name: s, mass: 0.01, lazy: "
                 "%s, particle_radius: 0.01,"
                 " shape_matching: {stiffness: 50, target: true}, mesh: {type: explicit, "
                 "particles: [[0, 0, 0]]}}]}",
                 row ? "true" : "false");
    assert_sound(world);
    assert_near(value(world, "ball.velocity.x"), row ? 1 / 1.01 : -0.99, 0.02);
}

TEST(a_sleeper_wakes_when_a_soft_body_strikes_it)
{
    const struct world *world =
        simulate("{world: {gravity: [0, 0, 0], duration: 1.2, sleep: true}, bodies: [{name: ball, "
                 "mass: 1, shape: {type: sphere, radius: 0.2}}],"
                 " soft_bodies: [{name: s, stiffness: 100, position: [0, 1, 0], velocity: [0, -1, "
                 "0], mesh: {type: cloth, size: [1, 1], resolution: [3, 3]}}]}");
    assert_sound(world);
    assert_near(value(world, "momentum.y"), -1, 1e-9);
    ck_assert_double_lt(value(world, "ball.velocity.y"), -0.3);
}

/* The floor's own restitution does not act unless the soft body asks for some. */
TEST_ROWS(a_sheet_rebounds_by_its_restitution, 2)
{
    const struct world *world =
        simulate("{world: {gravity: [0, 0, 0], duration: 0.2}, bodies: [{shape: {type: plane}, "
                 "restitution: 0.2}], soft_bodies: [{name: s, %s position: [0, 0.2, 0], velocity: "
                 "[0, -2, 0],"
                 " mesh: {type: cloth, size: 1, resolution: 3}}]}",
                 row ? "restitution: 0.6," : "");
    assert_sound(world);
    assert_near(value(world, "s.velocity.y"), row ? 1.2 : 0, 1e-9);
}

/* With the lever r, a ball of radius R that rolls about the arm a = R + particle_radius obeys
 * (2 R^2 / 5 + a^2) x'' = a (g_x a - r g_y), or stays. */
TEST_ROWS(rolling_friction_acts_on_a_ball_on_a_sheet, 2)
{
    double lever = row ? 0.03 : 0.01, arm = 0.101;
    const struct world *world = simulate("{world: {gravity: [2, -10, 0], duration: 0.5}, bodies: "
                                         "[{name: ball, mass: 1, rolling_friction: %g,"
                                         " shape: {type: sphere, radius: 0.1}, position: [-0.3, "
                                         "0.101, 0.1]}], soft_bodies: [{name: s,"
                                         " pin: [0, 1, 2, 3], particle_radius: 0.001, mesh: {type: "
                                         "cloth, size: 4, resolution: 2}}]}",
                                         lever);
    double acceleration = row ? 0 : arm * (2 * arm - 10 * lever) / (0.004 + arm * arm);
    assert_sound(world);
    assert_near(value(world, "ball.position.x"), -0.3 + acceleration / 8,
                1e-5 + 0.005 * acceleration / 8);
}

/* The floor is smooth, so the only friction is the torque, r times the normal force. */
TEST(rolling_friction_slows_a_soft_wheel)
{
    const struct world *world = simulate(
        "{world: {dimensions: 2, duration: 0.5}, bodies: [{shape: {type: plane}, friction: 0}],"
        " soft_bodies: [{name: s, rolling_friction: 0.02, stiffness: 300, damping: 0.3,"
        " shape_matching: {stiffness: 20}, particle_radius: 0.01, position: [0, 0.51],"
        " angular_velocity: -3, mesh: {type: ring, radius: 0.5, segments: 64}}]}");
    assert_sound(world);
    assert_near(world->state->ledger.accounts[SOURCE_FRICTION].angular_impulse.z /
                    value(world, "impulse(contact).y"),
                0.02, 2e-4);
}

/* The weight is a thousand times the particles under it. */
TEST(a_heavy_box_on_a_light_sheet_neither_sinks_nor_creeps)
{
    struct world *world =
        start("{world: {gravity: [2, -10, 0], duration: 1}, bodies: [{shape: {type: plane}}, "
              "{name: box, mass: 10,"
              " shape: {type: box, size: [0.6, 0.2, 0.6]}, position: [0, 0.12, 0]}], soft_bodies: "
              "[{name: s,"
              " mass: 0.025, stiffness: 100, particle_radius: 0.01, position: [0, 0.01, 0],"
              " mesh: {type: cloth, size: 1, resolution: 5}}], expect: [{value: "
              "abs(box.position.x), over: max, below: 0.002},"
              " {value: box.position.y, over: min, above: 0.119}]}");
    assert_sound(finish(world));
}

/* A rigid block neither rings its way down a slope of tan 4/9, nor bounces. */
TEST(an_inextensible_block_lands_dead_and_stays)
{
    struct world *world = start(
        "{world: {dimensions: 2, gravity: [4, -9], duration: 2}, bodies: [{shape: {type: plane}}],"
        " soft_bodies: [{name: s, particle_radius: 0.01, position: [0, 0.11], velocity: [0, -1],"
        " mesh: {type: lattice, size: [0.8, 0.2], resolution: [5, 2]}}],"
        " expect: [{value: s.lowest, over: max, below: 0.0105}]}");
    double early = value(step_to(world, 0.5), "s.position.x");
    assert_sound(finish(world));
    assert_near(value(world, "s.position.x"), early, 1e-3 * 0.2); /* the accuracy, of a cell */
}

static double volume_of(dvec3 a, dvec3 b, dvec3 c, dvec3 d)
{
    return vec_dot(vec_sub(b, a), vec_cross(vec_sub(c, a), vec_sub(d, a)));
}

/* How many edges pass through a triangle. One that shares a corner has a volume of 0 with it. */
static int count_crossings(const struct world *world)
{
    const struct soft_body *soft = model_soft(world->model, 0);
    const dvec3 *at = world->state->bodies.position + soft->first;
    int count = 0;
    for (uint32_t side = 0; side < 3 * soft->element_count; side++) {
        const uint32_t *corners = soft->elements[side / 3].corners;
        dvec3 p = at[corners[side % 3]], q = at[corners[(side + 1) % 3]];
        for (uint32_t i = 0; i < soft->element_count; i++) {
            const uint32_t *other = soft->elements[i].corners;
            dvec3 a = at[other[0]], b = at[other[1]], c = at[other[2]];
            double turn = volume_of(p, q, a, b);
            count += volume_of(p, a, b, c) * volume_of(q, a, b, c) < -1e-24 &&
                     turn * volume_of(p, q, b, c) > 1e-24 && turn * volume_of(p, q, c, a) > 1e-24;
        }
    }
    return count;
}

TEST_ROWS(a_draped_cloth_is_tangled_only_without_self_collision, 2)
{
    const struct world *world = simulate(
        "{world: {duration: 0.8}, bodies: [{type: static, shape: {type: sphere, radius: 0.15}}],"
        " soft_bodies: [{mesh: {type: cloth, size: 1.4, resolution: 15}, position: [0.01, 0.2, "
        "0.02],"
        " mass: 0.3, stiffness: 30, damping: 0.01, self_collision: %s}]}",
        row ? "true" : "false");
    assert_sound(world);
    ck_assert((count_crossings(world) == 0) == row);
}
