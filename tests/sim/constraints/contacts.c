/* Contacts against closed forms. Each holds at any scale, place, order of the bodies and step. */
#include "support.h"

/* The unit of length, the distance from the origin, and the step. */
static const struct setting_of_scene {
    double length, offset, dt;
    bool reversed;
} settings[] = {
    {1, 0, 1.0 / 240}, {1, 0, 1.0 / 240, true}, {0.002, 0, 1.0 / 240}, {1, 1e5, 1.0 / 240},
    {1, 0, 1.0 / 60},  {1, 0, 1.0 / 1000},      {1000, 0, 1.0 / 240},
};

/* Lengths are in L, places are offset by X, and g is 9.81 L, so every row is the same problem. */
static const struct world *play(int row, const char *world, const char *first, const char *second,
                                const char *rest)
{
    struct setting_of_scene setting = settings[row];
    const struct world *result = simulate(
        "params: {L: %.17g, X: %.17g, g: 9.81*L}\nworld: {dt: %.17g, %s}\nbodies: [%s, %s]\n%s",
        setting.length, setting.offset, setting.dt, world, setting.reversed ? second : first,
        setting.reversed ? first : second, rest);
    assert_sound(result);
    return result;
}

#define DOWN "gravity: [0, -g, 0], "
#define WEIGHTLESS "gravity: [0, 0, 0], "
#define SLOPE "gravity: [g*sin(30*deg), -g*cos(30*deg), 0], "
#define CUBE "shape: {type: box, size: [L, L, L]}"
#define BALL "shape: {type: sphere, radius: L/2}"

static const char *const grounds[] = {
    "shape: {type: plane}",
    "position: [X, -L, 0], shape: {type: box, size: [60*L, 2*L, 60*L]}",
    "position: [X, -L, 0], shape: {type: cylinder, radius: 30*L, height: 2*L}",
    "position: [X, 0, 0], shape: {type: heightfield, size: [60*L, 60*L], heights: [[0, 0, 0, 0], "
    "[0, 0, 0, 0], [0, 0, 0, 0]]}",
    "position: [X, 0, 0], shape: {type: mesh, scale: 30*L, vertices: [[-1, 0, -1], [1, 0, -1], [1, "
    "0, 1], [-1, 0, 1], [0.05, 0, 0]], triangles: [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]}",
    "position: [X, 0, 0], shape: {type: hull, scale: 30*L, points: [[-1, 0, -1], [1, 0, -1], [1, "
    "0, 1], [-1, 0, 1], [0, -1, 0]]}",
};

#define EVERYWHERE (COUNT_OF(settings) * COUNT_OF(grounds))

static const struct world *play_on_ground(int row, const char *world, const char *surface,
                                          const char *body, const char *rest)
{
    char ground[400];
    format_into(ground, sizeof ground, "{name: ground, type: static, %s, %s}", surface,
                grounds[(size_t)row / COUNT_OF(settings)]);
    return play(row % (int)COUNT_OF(settings), world, ground, body, rest);
}

static double length_of(int row)
{
    return settings[(size_t)row % COUNT_OF(settings)].length;
}

TEST_ROWS(an_elastic_ball_keeps_its_height, EVERYWHERE)
{
    play_on_ground(
        row, DOWN "duration: 3", "friction: 0.5",
        "{name: a, mass: 1, restitution: 1, " BALL ", position: [X, 1.5*L, 0]}",
        "expect: [{value: abs(energy.total - initial(energy.total))/(g*L), over: max, below: 1e-7},"
        " {value: a.position.y/L, over: min, above: 0.499999}]");
}

TEST_ROWS(a_box_dropped_flat_rebounds_flat_to_e_squared_of_its_height, EVERYWHERE)
{
    play_on_ground(row, DOWN "duration: 2.5", "friction: 0.5",
                   "{name: a, mass: 1, restitution: 0.5, " CUBE ", position: [X, 1.5*L, 0]}",
                   "expect: [{value: a.position.y/L, over: max, from: 0.5, to: 0.9, equals: 0.75, "
                   "within: 4e-4},"
                   " {value: norm(a.angular_velocity), over: max, below: 1e-5},"
                   " {value: a.speed/L, below: 1e-6}, {value: work(contact)/(g*L), equals: -1, "
                   "within: 1e-6}]");
}

TEST_ROWS(inside_the_friction_cone_nothing_creeps, EVERYWHERE)
{
    play_on_ground(row, SLOPE "duration: 2", "friction: 0.6",
                   "{name: a, friction: 0.6, " CUBE ", position: [X, L/2, 0]}",
                   "expect: [{value: abs(a.position.x - X)/L, over: max, below: 1e-7}]");
}

TEST_ROWS(outside_it_a_box_slides_by_coulombs_law, EVERYWHERE)
{
    play_on_ground(
        row, SLOPE "duration: 2", "friction: 0.3",
        "{name: a, mass: 1, friction: 0.3, " CUBE ", position: [X, L/2, 0]}",
        "expect: [{value: (a.position.x - X)/g, equals: 2*(0.5 - 0.3*cos(30*deg)), within: 1e-6},"
        " {value: work(friction)/(g*(a.position.x - X)), equals: -0.3*cos(30*deg), within: 1e-6}]");
}

TEST_ROWS(a_cylinder_rolls_at_two_thirds_of_the_sliding_rate, EVERYWHERE)
{
    play_on_ground(
        row, SLOPE "duration: 1.5", "friction: 0.5",
        "{name: a, shape: {type: cylinder, radius: L/2, height: L}, position: [X, L/2, 0], "
        "orientation: {axis: [1, 0, 0], angle: 90*deg}}",
        "expect: [{value: (a.position.x - X)/g, equals: 1.5^2/6, within: 1e-6},"
        " {value: (abs(a.position.y - L/2) + abs(a.position.z))/L, over: max, below: 1e-6}]");
}

TEST_ROWS(a_skidding_ball_rolls_on_at_five_sevenths, EVERYWHERE)
{
    const struct world *world =
        play_on_ground(row, DOWN "duration: 1", "friction: 0.5",
                       "{name: a, " BALL ", position: [X, L/2, 0], velocity: [7*L, 0, 0]}", "");
    assert_near(value(world, "a.velocity.x") / length_of(row), 5, 1e-7);
}

TEST_ROWS(rolling_friction_slows_a_ball_evenly, COUNT_OF(settings))
{
    const struct world *world = play_on_ground(
        row, DOWN "duration: 1", "rolling_friction: 0.01*L",
        "{name: a, " BALL
        ", position: [X, L/2, 0], velocity: [L, 0, 0], angular_velocity: [0, 0, -2]}",
        "");
    assert_near(value(world, "a.velocity.x") / length_of(row), 1 - 5.0 / 7 * 0.02 * 9.81, 1e-7);
}

TEST_ROWS(a_box_carries_a_million_times_its_mass, COUNT_OF(settings))
{
    play_on_ground(row, DOWN "duration: 1", "friction: 0.5",
                   "{mass: 1, " CUBE ", position: [X, L/2, 0]}, {name: a, mass: 1e6, " CUBE
                   ", position: [X + L/5, 1.5*L, 0]}",
                   "expect: [{value: a.position.y/L, over: min, above: 1.499999},"
                   " {value: impulse(contact).y/g, equals: 1000001, within: 0.01}]");
}

TEST_ROWS(a_box_slides_over_flush_tiles, COUNT_OF(settings))
{
    play(row, DOWN "duration: 2",
         "{name: 'tile_{i}', repeat: {i: 12}, type: static, friction: 0, " CUBE
         ", position: [X + i*L, -L/2, 0]}",
         "{name: a, restitution: 0.5, shape: {type: box, size: [L/2, L/2, L/2]}, position: [X, "
         "L/4, 0], velocity: [5*L, 0, 0]}",
         "expect: [{value: (abs(a.velocity.x - 5*L) + abs(a.velocity.y))/L, over: max, below: "
         "1e-5}]");
}

TEST_ROWS(two_balls_in_are_two_balls_out, COUNT_OF(settings))
{
    play(row, WEIGHTLESS "duration: 1",
         "{name: 'in_{i}', repeat: {i: 2}, friction: 0, restitution: 1, " BALL
         ", position: [X - (i + 1.3)*L, 0, 0], velocity: [L, 0, 0]}",
         "{name: 'b_{i}', repeat: {i: 3}, friction: 0, restitution: 1, " BALL
         ", position: [X + i*L, 0, 0]}",
         "expect: [{value: (b_1.speed + b_2.speed)/L, equals: 2, within: 1e-7},"
         " {value: (in_0.speed + in_1.speed + b_0.speed)/L, below: 1e-7}]");
}

/* Energy, momentum and symmetry leave one answer: back at a fifth, and out at 2 sqrt(3) / 5. */
TEST_ROWS(a_ball_that_splits_two_others_does_so_evenly, COUNT_OF(settings))
{
    play(row, WEIGHTLESS "duration: 1.5",
         "{name: a, friction: 0, restitution: 1, " BALL
         ", position: [X - 2*L, 0, 0], velocity: [L, 0, 0]}",
         "{name: 'b_{i}', repeat: {i: 2}, friction: 0, " BALL ", position: [X, (i - 0.5)*L, 0]}",
         "expect: [{value: a.velocity.x/L, equals: -0.2, within: 1e-6}, {value: b_0.speed/L, "
         "equals: 0.4*sqrt(3), within: 1e-6}]");
}

static const char *const walls[] = {
    "{type: box, size: [L/1000, 9*L, 9*L]}",
    "{type: mesh, scale: 9*L, vertices: [[0, -1, -1], [0, 1, -1], [0, 0, 1]], triangles: [[0, 1, "
    "2]]}",
};
static const char *const bullets[] = {"{type: sphere, radius: L/100}",
                                      "{type: box, size: [L/50, L/50, L/50]}",
                                      "{type: capsule, radius: L/100, height: L/10}"};

TEST_ROWS(nothing_passes_through_a_thin_wall, COUNT_OF(settings) * 12)
{
    char wall[200], bullet[200];
    format_into(wall, sizeof wall, "{type: static, position: [X, 0, 0], shape: %s}",
                walls[row % 2]);
    format_into(bullet, sizeof bullet,
                "{name: a, restitution: %d, shape: %s, position: [X - 3*L, 0, 0], velocity: "
                "[1000*L, 0, 0]}",
                row / 2 % 2, bullets[row / 4 % 3]);
    const struct world *world =
        play(row / 12, WEIGHTLESS "duration: 0.1", wall, bullet,
             "expect: [{value: (a.position.x - X)/L, over: max, below: -0.0099}]");
    assert_near(value(world, "a.velocity.x") / length_of(row / 12), row / 2 % 2 ? -1000 : 0, 1e-4);
}

/* It leaves where the cosine of its angle from the top is 2/3 of that at the start. */
TEST(a_ball_slides_off_a_dome_where_the_normal_force_ends)
{
    assert_sound(simulate(
        "world: {dt: 0.001, duration: 1.5}\n"
        "bodies: [{name: dome, type: static, friction: 0, shape: {type: sphere, radius: 0.9}},"
        " {name: a, mass: 1, shape: {type: sphere, radius: 0.1}, position: [sin(0.1), cos(0.1), "
        "0]}]\n"
        "expect: [{value: a.velocity.x, equals: 2/3*cos(0.1)*sqrt(2/3*9.81*cos(0.1)), within: "
        "1e-5},"
        " {value: abs(energy.total - initial(energy.total)), over: max, below: 1e-4}]"));
}

/* About its edge, I = 2/3 m a^2, and the centre falls from a/sqrt(2) cos(0.1) to a/2. */
TEST(a_cube_topples_about_its_edge_without_creeping)
{
    assert_sound(simulate(
        "world: {duration: 1.5}\nmaterials: {rough: {friction: 3}}\n"
        "bodies: [{material: rough, shape: {type: plane}}, {name: a, mass: 1, material: rough, "
        "shape: {type: box, size: [1, 1, 1]},"
        " position: [sqrt(0.5)*sin(0.1), sqrt(0.5)*cos(0.1), 0], orientation: {axis: [0, 0, 1], "
        "angle: pi/4 - 0.1}}]\n"
        "expect: [{value: -a.angular_velocity.z, when: a.position.y < 0.55, within: 2e-4, equals: "
        "sqrt(3*9.81*(sqrt(0.5)*cos(0.1) - 0.55))},"
        " {value: norm(a.position), when: a.position.y < 0.55, equals: sqrt(0.5), within: 2e-5}]"));
}

TEST(a_kinematic_body_carries_and_pushes)
{
    assert_sound(
        simulate("world: {duration: 2}\n"
                 "bodies: [{name: lift, type: kinematic, shape: {type: box, size: [9, 1, 9]}, "
                 "motion: {position: [1 - cos(t), t^2 - 0.5, 0]}},"
                 " {name: a, mass: 2, shape: {type: box, size: [1, 1, 1]}, position: [0, 0.5, 0]},"
                 " {type: kinematic, shape: {type: plane, normal: [1, 0, 0], offset: 20}, "
                 "velocity: [3, 0, 0], layers: far, collides_with: far},"
                 " {name: b, layers: far, gravity_scale: 0, restitution: 1, shape: {type: sphere, "
                 "radius: 1}, position: [23, 0, 0]}]\n"
                 "no_collide: []\n"
                 "expect: [{value: a.position.x, equals: 1 - cos(2), within: 1e-6}, {value: "
                 "a.position.y, equals: 4.5, within: 1e-6},"
                 " {value: b.velocity.x, equals: 6, within: 1e-9}]\n"
                 "overrides: {bodies.a.layers: near, bodies.lift.layers: near}"));
}

static const struct {
    const char *floor, *ball, *rest;
    bool holds;
} filters[] = {
    {"layers: [x]", "collides_with: [x]", "", true},
    {"layers: [x]", "collides_with: [y]", "", false},
    {"collides_with: [y]", "layers: [x]", "", false},
    {"collides_with: []", "tags: []", "", false},
    {"tags: []", "tags: []", "no_collide: [[a, floor]]", false},
    {"enabled: false", "tags: []", "", false},
    {"one_way: [0, 1, 0]", "tags: []", "", true},
    {"one_way: [0, -1, 0]", "tags: []", "", false},
};

TEST_ROWS(filters_decide_what_collides, COUNT_OF(filters))
{
    const struct world *world =
        simulate("world: {duration: 1}\nbodies: [{name: floor, type: static, shape: {type: box, "
                 "size: [4, 0.2, 4]}, %s},"
                 " {name: a, shape: {type: sphere, radius: 0.1}, position: [0, 1, 0], %s}]\n%s",
                 filters[row].floor, filters[row].ball, filters[row].rest);
    assert_sound(world);
    assert_near(value(world, "a.position.y"), filters[row].holds ? 0.2 : 1 - 9.81 / 2, 1e-8);
}

TEST(a_ball_jumps_through_a_one_way_platform_and_lands_on_it)
{
    assert_sound(simulate("world: {duration: 2}\nbodies: [{type: static, one_way: [0, 1, 0], "
                          "shape: {type: box, size: [4, 0.2, 4]}},"
                          " {name: a, shape: {type: sphere, radius: 0.1}, position: [0, -1, 0], "
                          "velocity: [0, 6, 0]}]\n"
                          "expect: [{value: a.position.y, over: max, equals: 18/9.81 - 1, within: "
                          "1e-4}, {value: a.position.y, equals: 0.2, within: 1e-8}]"));
}

/* A ball of radius s/10 is thrown up through tiles that are narrower than it. It lands on them if
 * it gets clear, which takes 3.43 sqrt(s) m/s, and otherwise it falls as if they were not there. */
TEST_ROWS(a_ball_does_not_wedge_between_flush_one_way_tiles, 16)
{
    bool flat = row & 1, clears = row & 2;
    double size = row & 4 ? 1 : 0.05, speed = clears ? 3.5 : 3.4;
    const char *z = flat ? "" : ", 0";
    const struct world *world = simulate(
        "params: {s: %g, w: %g*s}\nworld: {dimensions: %d, duration: sqrt(s), dt: sqrt(s)/240}\n"
        "bodies: [{name: 'tile_{k}', repeat: {k: 9}, type: static, one_way: [0, 1%s], position: "
        "[(k - 4)*w, -s/10%s],"
        " shape: {type: box, size: [w, s/5%s]}},"
        " {name: a, shape: {type: %s, radius: s/10}, position: [0, -s/2%s], velocity: [0, "
        "%g*sqrt(s)%s]}]",
        size, row & 8 ? 0.05 : 0.12, flat ? 2 : 3, z, z, flat ? "" : ", s",
        flat ? "circle" : "sphere", z, speed, z);
    assert_sound(world);
    assert_near(value(world, "a.position.y") / size, clears ? 0.1 : speed - 0.5 - 9.81 / 2, 1e-7);
}

static const struct {
    const char *rule;
    double mixed;
} rules[] = {{"geometric", 0.4}, {"average", 0.5}, {"min", 0.2}, {"max", 0.8}, {"multiply", 0.16}};

TEST_ROWS(each_rule_mixes_two_surfaces, COUNT_OF(rules))
{
    const struct world *world =
        simulate("world: {duration: 0.5, combine: {friction: %s, restitution: %s}}\nmaterials: {m: "
                 "{friction: 0.8, restitution: 0.8}}\n"
                 "bodies: [{material: m, shape: {type: plane}},"
                 " {name: a, friction: 0.2, shape: {type: box, size: [1, 0.1, 1]}, position: [0, "
                 "0.05, 0], velocity: [9, 0, 0]},"
                 " {name: b, restitution: 0.2, gravity_scale: 0, shape: {type: sphere, radius: 1}, "
                 "position: [0, 1.1, 9], velocity: [0, -1, 0]}]",
                 rules[row].rule, rules[row].rule);
    assert_near(value(world, "a.velocity.x"), 9 - rules[row].mixed * 9.81 / 2, 1e-7);
    assert_near(value(world, "b.velocity.y"), rules[row].mixed, 1e-9);
}

static const char *const integrators[] = {"symplectic_euler", "implicit_euler", "rk4",
                                          "symplectic4",      "adaptive",       "explicit_euler"};

TEST_ROWS(every_integrator_holds_a_box_on_the_ground, COUNT_OF(integrators))
{
    const struct world *world =
        simulate("world: {duration: 1, integrator: %s}\nbodies: [{shape: {type: plane}},"
                 " {name: a, mass: 1, shape: {type: box, size: [1, 1, 1]}, position: [0, 0.5, 0], "
                 "velocity: [2, 0, 0]}]",
                 integrators[row]);
    assert_sound(world);
    assert_near(value(world, "a.position.y"), 0.5, 1e-8);
    assert_near(value(world, "a.position.x"), 4 / 9.81, row < 2 ? 5e-3 : 2e-5);
    assert_near(value(world, "work(friction)"), -2, 1e-6);
    ck_assert_int_eq(world->diagnosis.findings[FINDING_VERLET_FALLBACK].count, row >= 2);
}

TEST(a_crushed_box_is_named_and_stays_finite)
{
    const struct world *world =
        simulate("world: {duration: 1}\nbodies: [{shape: {type: plane}}, {name: a, shape: {type: "
                 "box, size: [1, 1, 1]}, position: [0, 0.5, 0]},"
                 " {type: kinematic, shape: {type: box, size: [9, 1, 9]}, position: [0, 1.6, 0], "
                 "velocity: [0, -0.8, 0]}]");
    finding_of(world, FINDING_DEEP_PENETRATION);
    ck_assert_double_lt(value(world, "a.speed"), 10);
}

TEST_ROWS(a_tower_of_twisted_boxes_stands, COUNT_OF(settings))
{
    play(row, DOWN "duration: 1", "{shape: {type: plane}}",
         "{name: 'b_{i}', repeat: {i: 20}, " CUBE
         ", position: [X, (i + 0.5)*L, 0], orientation: {axis: [0, 1, 0], angle: 'uniform(0, 1)'}}",
         "expect: [{value: norm(b_19.position - initial(b_19.position))/L, over: max, below: "
         "1e-6}]");
}

TEST(millimetre_cubes_tumble_on_each_other_at_the_default_step)
{
    assert_sound(simulate("world: {duration: 1}\nbodies: [{shape: {type: plane}}, {repeat: {i: 3}, "
                          "shape: {type: box, size: [0.001, 0.001, 0.001]}, position: [0, 0.002*(i "
                          "+ 1), 0], orientation: random}]\n"
                          "expect: [{value: contacts.max_depth, over: max, below: 1e-5}]"));
}

TEST(a_platform_that_shakes_is_booked_what_it_gives)
{
    assert_sound(simulate(
        "world: {duration: 2}\nbodies: [{name: a, mass: 1, shape: {type: box, size: [1, 1, 1]}, "
        "position: [0, 0.5, 0]},"
        " {type: kinematic, shape: {type: plane}, motion: {position: [0, 0.1*(1 - cos(5*t)), "
        "0]}}]\nexpect: [{value: abs(energy.residual), over: max, below: 1e-4}]"));
}
