/* The loads of fields on soft bodies at tick 0, against closed forms. */
#include "support.h"

#define STILL "world: {gravity: [0, 0, 0]}\n"

/* A unit cube of 2 kg with a particle at each corner, so its moment about each axis is 1 kg m^2. */
#define CUBE_MESH                                                                                  \
    "mesh: {type: explicit, particles: [[-0.5, -0.5, -0.5], [0.5, -0.5, -0.5], "                   \
    "[-0.5, 0.5, -0.5], [0.5, 0.5, -0.5], [-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], "                   \
    "[-0.5, 0.5, 0.5], [0.5, 0.5, 0.5]], triangles: [[0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6], " \
    "[0, 1, 5], [0, 5, 4], [2, 6, 7], [2, 7, 3], [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5]]}"
#define CUBE(keys) "soft_bodies: [{name: s, mass: 2, " keys CUBE_MESH "}]\n"
#define SQUARE(keys)                                                                               \
    "soft_bodies: [{name: s, mass: 2, " keys "mesh: {type: explicit, particles: [[-0.5, -0.5], "   \
    "[0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], outline: [0, 1, 2, 3]}}]\n"
#define ROPE(keys)                                                                                 \
    "soft_bodies: [{name: s, mass: 2, particle_radius: 0.1, " keys                                 \
    "mesh: {type: rope, from: [-1, 0, 0], to: [1, 0, 0], segments: 3}}]\n"
#define WEIGHTLESS "gravity_scale: 0, "
#define BALL (4 * PI / 3 * 1e-3)

/* The force, and the torque about the origin. */
static struct spatial total_load(const struct world *world)
{
    struct account sum = {0};
    for (uint32_t i = world->model->rigid_count; i < world->model->body_count; i++)
        account_add(&sum, world->state->bodies.position[i],
                    world->stepper->accumulator.net[i].linear, vec_zero());
    return (struct spatial){sum.impulse, sum.angular_impulse};
}

static const struct {
    const char *scene;
    double force[3], torque[3];
} totals[] = {
    {STILL CUBE("") "forces: [{type: constant, force: [1, 2, 3], torque: [4, 5, 6]}]",
     {1, 2, 3},
     {4, 5, 6}},
    {STILL CUBE("") "forces: [{type: constant, force: [0, 4, 0], targets: ['s[1]']}]",
     {0, 4, 0},
     {2, 0, 2}},
    {STILL ROPE("") "forces: [{type: constant, force: [0, 1, 0],"
                    " targets: ['s[0]', 's[1]', 's[2]', 's[3]']}]",
     {0, 4, 0}},
    {STILL CUBE(
         "orientation: {axis: [0, 0, 1], angle: pi/2}, ") "forces: [{type: constant, force: [0, 3, "
                                                          "0], point: [2, 0, 0], frame: body}]",
     {-3, 0, 0},
     {0, 0, 6}},
    {STILL CUBE("") "forces: [{type: constant, force: [0, 4, 0],"
                    " region: {type: box, size: [2, 2, 2], position: [1, 0, 0]}}]",
     {0, 2, 0},
     {0, 0, 1}},
    {STILL CUBE("") "forces: [{type: acceleration, acceleration: [3, 0, 0]}]", {6, 0, 0}},
    {STILL CUBE("") "forces: [{type: wind, force: [3, 0, 0], gust: 0}]", {3, 0, 0}},
    {STILL CUBE("") "forces: [{type: explosion, center: [-1e12, 0, 0], magnitude: 5, radius: 2e12,"
                    " falloff: constant}]",
     {5, 0, 0}},
    {STILL CUBE("") "forces: [{type: custom, force: [it.mass, 's[0].mass', 0], torque: [0, 0, 1]}]",
     {2, 0.25, 0},
     {0, 0, 1}},
    {STILL CUBE("velocity: [2, 0, 0], ") "forces: [{type: drag, linear: 3, quadratic: 1}]",
     {-10, 0, 0}},
    {STILL CUBE("angular_velocity: [0, 2, 0], ") "forces: [{type: drag, angular: 3}]",
     {0},
     {0, -6, 0}},
    {STILL CUBE("velocity: [1, 0, 0], angular_velocity: [0, 2, 0], angular_damping: 3, "),
     {0},
     {0, -6, 0}},
    {STILL CUBE("") "forces: [{type: fluid_drag, density: 2, coefficient: 1, flow: [3, 4, 0]}]",
     {1.4 * 5 * 3, 1.4 * 5 * 4, 0}},
    {STILL ROPE("") "forces: [{type: fluid_drag, density: 2, coefficient: 1, flow: [0, 3, 0]}]",
     {0, 0.4 * 9, 0}},
    {"world: {gravity: [0, -10, 0]}\n" CUBE(WEIGHTLESS) "forces: [{type: buoyancy, level: -0.25}]",
     {0, 2500, 0}},
    {"world: {gravity: [0, -10, 0]}\n" CUBE(
         WEIGHTLESS) "forces: [{type: buoyancy, level: 5, region: {type: box, size: [2, 2, 2],"
                     " position: [1, 0, 0]}}]",
     {0, 5000, 0},
     {0, 0, 1250}},
    {"world: {gravity: [0, -10, 0]}\n" ROPE(WEIGHTLESS) "forces: [{type: buoyancy}]",
     {0, 4 * 1e4 * BALL / 2, 0}},
    {"world: {dimensions: 2, gravity: [0, -10]}\n" SQUARE(
         WEIGHTLESS) "forces: [{type: buoyancy, level: 0.25}]",
     {0, 7500, 0}},
    {"world: {dimensions: 2, gravity: [0, 0]}\n" SQUARE(
         "") "forces: [{type: surface_tension, tension: 2}]",
     {0, -4, 0}},
    {STILL CUBE("") "forces: [{type: surface_tension, tension: 2}]", {0, -8, 0}},
};

TEST_ROWS(a_field_gives_a_soft_body_its_whole_force_and_torque, COUNT_OF(totals))
{
    struct spatial total = total_load(start("%s", totals[row].scene));
    for (int axis = 0; axis < 3; axis++) {
        assert_near(total.linear.at[axis], totals[row].force[axis], 1e-9);
        assert_near(total.angular.at[axis], totals[row].torque[axis], 1e-9);
    }
}

/* The wet part of each side is 1/4 deep. Its pressure sums to rho g / 32, a twelfth of the way up.
 */
TEST(buoyancy_is_a_pressure_on_the_wet_sides)
{
    struct world *world = start("world: {dimensions: 2, gravity: [0, -10]}\n" SQUARE(
        WEIGHTLESS) "forces: [{type: buoyancy, level: -0.25}]");
    assert_near(world->stepper->accumulator.net[0].linear.y, 1250, 1e-9);
    assert_near(world->stepper->accumulator.net[0].linear.x, 312.5 * 11 / 12, 1e-9);
    assert_near(world->stepper->accumulator.net[3].linear.x, 312.5 / 12, 1e-9);
    assert_near(world->stepper->accumulator.net[3].linear.y, 0, 1e-9);
}

/* So nothing is left to be spread over the mass, which would reach the particle inside too. One,
 * two and three corners are wet. */
TEST_ROWS(pressure_alone_lifts_a_tilted_body, 3)
{
    struct world *world = start(
        "soft_bodies: [{name: s, mass: 1, gravity_scale: 0, mesh: {type: explicit, particles: [[0, "
        "0, 0], [3, 1, 0], [0, 3, 0], [0, 2, 3], {position: [0.5, 1.5, 0.5], internal: true}], "
        "triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}}]\n"
        "forces: [{type: buoyancy, level: %g}]",
        0.5 + row);
    ck_assert(total_load(world).linear.y > 100);
    assert_near(vec_length(world->stepper->accumulator.net[4].linear), 0, 1e-9);
}

TEST(depth_does_not_crush_a_body)
{
    struct world *shallow = start(CUBE("") "forces: [{type: buoyancy, level: 1}]");
    struct world *deep = start(CUBE("") "forces: [{type: buoyancy, level: 1000}]");
    assert_near(deep->stepper->accumulator.net[0].linear.x,
                shallow->stepper->accumulator.net[0].linear.x, 1e-6);
}

TEST(a_custom_potential_is_shared_like_its_force)
{
    struct world *world =
        start(STILL CUBE("position: [0, 3, 0], ") "forces: [{type: custom, force: [0, -it.mass, 0],"
                                                  " potential: it.mass * it.position.y}]");
    assert_near(world->stepper->accumulator.potential, 6, 1e-12);
}

TEST(expressions_read_the_whole_and_its_particles)
{
    struct world *world = start(
        "params: {n: 3}\n" STILL CUBE("position: [1, 2, 3], velocity: [3, 4, 0], angular_velocity: "
                                      "[0, 0, 2], ") "bodies: "
                                                     "[{name: p, mass: 1, position: [1, 7, 3]}]");
    static const struct {
        const char *text;
        double value;
    } rows[] = {{"s.position.y", 2},
                {"s.velocity.x", 3},
                {"s.angular_velocity.z", 2},
                {"s.speed", 5},
                {"s.mass", 2},
                {"s.kinetic_energy", 27},
                {"s.volume", 1},
                {"s.lowest", 1.5},
                {"s[2*3 + 1].position.x", 1.5},
                {"body('s[2]').mass", 0.25},
                {"body('s')[2].position.y", 2.5},
                {"distance(s, p)", 5},
                {"distance(s[0], s[1])", 1},
                {"sum_of(s, it.mass)", 2},
                {"count_of(s, it.position.y > 2)", 4}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        ck_assert_msg(fabs(value(world, rows[i].text) - rows[i].value) < 1e-12, "%s", rows[i].text);
}

TEST(bad_references_are_refused)
{
    assert_refused(CUBE("") "stop_when: s[8].speed > 1", "from 0 to 7", 0, 0);
    assert_refused(CUBE("") "stop_when: s[t].speed > 1", "constant whole number", 0, 0);
    assert_refused(CUBE("") "stop_when: s.volme > 1", "did you mean \"volume\"", 0, 0);
    assert_refused(CUBE("") "forces: [{type: spring, a: s, stiffness: 1}]", "\"s[0]\"", 0, 0);
    assert_refused(CUBE("") "events: [{at: 0, set: {body: s, type: static}}]", "dynamic", 0, 0);
}

#define ONE_TICK "world: {gravity: [0, 0, 0], dt: 1e-9, duration: 1e-9}\n"

static const struct {
    const char *action, *expression;
    double value;
} events[] = {
    {"impulse: {body: s, value: [0, 4, 0]}", "s[5].velocity.y", 2},
    {"impulse: {body: s, value: [0, 4, 0], point: [0.5, 0, 0]}", "s.angular_velocity.z", 2},
    {"impulse: {body: s, value: [0, 4, 0], point: [0.5, 0, 0]}", "work(events)", 6},
    {"impulse: {body: 's[1]', value: [0, 4, 0]}", "s[1].velocity.y", 16},
    {"radial_impulse: {center: [-1e9, 0, 0], strength: 6, falloff: constant}", "s.velocity.x", 3},
    {"set: {body: s, position: [1, 2, 3]}", "s[7].position.y", 2.5},
    {"set: {body: s, orientation: {axis: [0, 0, 1], angle: pi/2}}", "s[1].position.y", 0.5},
    {"set: {body: s, velocity: [1, 0, 0]}", "impulse(events).x", 2},
    {"set: {body: s, angular_velocity: [0, 0, 3]}", "angular_impulse(events).z", 3},
    {"set: {body: 's[2]', position: [0, 9, 0]}", "s[2].position.y", 9},
};

TEST_ROWS(events_reach_a_soft_body, COUNT_OF(events))
{
    struct world *world = simulate(ONE_TICK CUBE("") "events: [{at: 0, %s}]", events[row].action);
    assert_near(value(world, events[row].expression), events[row].value, 1e-6);
}

TEST(a_disabled_soft_body_waits_and_goes_on)
{
    struct world *world = simulate("world: {gravity: [0, 0, 0], dt: 0.1, duration: 1}\n" CUBE(
        "velocity: [1, 0, 0], ") "events: [{at: 0.2, disable: s}, {at: 0.7, enable: s}]");
    assert_near(value(world, "s.position.x"), 0.5, 1e-12);
    assert_sound(world);
}

static const struct {
    const char *scene;
    enum finding_code code;
} faults[] = {
    {CUBE("") "forces: [{type: gravity, acceleration: [0, -9.81, 0]}]", FINDING_DOUBLE_GRAVITY},
    {CUBE("") "forces: [{type: constant, force: [0, -19.62, 0]}]", FINDING_STACKED_GRAVITY},
    {CUBE("") "forces: [{type: drag, linear: -0.1}]", FINDING_ENERGY_INJECTION},
    {CUBE("linear_damping: -0.1, "), FINDING_ENERGY_INJECTION},
};

TEST_ROWS(a_finding_names_the_soft_body_once, COUNT_OF(faults))
{
    struct world *world = simulate("world: {duration: 0.05}\n%s", faults[row].scene);
    const struct finding *finding = finding_of(world, faults[row].code);
    ck_assert_int_eq(finding->count, 1);
    ck_assert_int_eq(finding->bodies.count, 1);
    ck_assert_str_eq(model_name(world->model, finding->bodies.items[0]), "s");
}

TEST(sound_fields_raise_no_finding)
{
    struct world *world = simulate("world: {duration: 0.1}\n" ROPE(
        "angular_damping: 0.1, ") "forces: [{type: wind, force: "
                                  "[1, 0, 0], gust: 0.5}, {type: fluid_drag}, {type: buoyancy, "
                                  "density: 10, drag: 1}, "
                                  "{type: turbulence, magnitude: 1}, {type: surface_tension}]");
    assert_passes(world, SEVERITY_WARNING);
    ck_assert_int_eq(world->diagnosis.findings[FINDING_NO_AREA].count, 0);
}

TEST(quirks_take_particles)
{
    struct world *world = simulate("world: {duration: 0.05}\nquirks: ohao\npresets: [windy, "
                                   "underwater]\n" CUBE("") "forces: [{type: surface_tension}]");
    ck_assert_int_eq(world->stop, STOP_END);
}
