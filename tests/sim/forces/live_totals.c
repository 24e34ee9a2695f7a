/* A force reads the moment at which it is evaluated. */
#include "support.h"

static const char *const methods[] = {"verlet", "symplectic4", "rk4", "adaptive"};

TEST_ROWS(a_controller_on_a_joint_is_a_damped_oscillator, COUNT_OF(methods))
{
    const struct world *world = simulate(
        "world: {gravity: [0, 0, 0], duration: 2, integrator: %s}\n"
        "bodies: [{name: a, mass: 1, shape: {type: sphere, radius: 0.1}, velocity: [1, 0, 0]}]\n"
        "joints: [{name: j, type: slider, a: a, axis: [1, 0, 0]}]\n"
        "forces: [{type: custom, force: [-26*j.position - 2*j.rate, 0, 0]}]",
        methods[row]);
    assert_sound(world);
    assert_near(value(world, "j.position"), exp(-2) * sin(10) / 5, 1e-5);
}

TEST(a_potential_of_a_joints_angle_accounts_for_the_work)
{
    const struct world *world = simulate(
        "world: {dimensions: 2, gravity: [0, 0], duration: 2}\n"
        "bodies: [{name: a, mass: 2, shape: {type: circle, radius: 1}, angular_velocity: 20}]\n"
        "joints: [{name: j, type: hinge, a: a}]\n"
        "forces: [{type: custom, torque: -4*j.angle, potential: 2*j.angle^2}]");
    assert_sound(world);
    assert_near(value(world, "j.angle"), 10 * sin(4), 1e-3);
    assert_near(value(world, "energy.total"), 200, 0.01);
}

/* Each is x'' = -x, or v' = -v, for a unit mass that starts at the origin at unit speed. */
static const struct {
    const char *law;
    bool oscillates;
} laws[] = {
    {"-momentum.x", false},
    {"angular_momentum.z", false},
    {"-sqrt(2*energy.kinetic)", false},
    {"-1 - impulse(custom).x", false},
    {"-sqrt(1 + 2*work(custom))", false},
    {"eye.distance - 5", true},
    {"-a.position.x*sqrt(2*initial(energy.total) - 4)", true},
    {"2 - energy.potential", true},
};

TEST_ROWS(totals_rays_and_the_ledger_are_not_a_tick_old, COUNT_OF(laws) * COUNT_OF(methods))
{
    size_t law = (size_t)row / COUNT_OF(methods), method = (size_t)row % COUNT_OF(methods);
    /* Gravity gives a potential of x + 2, and the constant force cancels it. */
    const struct world *world =
        simulate("world: {gravity: [-1, -2, 0], dt: 0.01, duration: 1, integrator: %s}\n"
                 "bodies: [{name: a, mass: 1, position: [0, 1, 0], velocity: [1, 0, 0]},"
                 " {shape: {type: plane, normal: [-1, 0, 0], offset: -5}}]\n"
                 "rays: [{name: eye, body: a, direction: [1, 0, 0], length: 10}]\n"
                 "forces: [{type: acceleration, acceleration: [1, 2, 0]},"
                 " {type: custom, force: ['%s', 0, 0]}]",
                 methods[method], laws[law].law);
    assert_near(value(world, "a.velocity.x"), laws[law].oscillates ? cos(1) : exp(-1),
                method < 2 ? 3e-5 : 1e-9);
}

TEST(a_sensors_count_changes_as_the_body_enters)
{
    const struct world *world = simulate(
        "world: {gravity: [0, 0, 0], dt: 0.4, ticks: 3, integrator: adaptive}\n"
        "bodies: [{name: a, mass: 1, velocity: [1, 0, 0]}]\n"
        "sensors: [{name: s, shape: {type: box, size: [10, 10, 10]}, position: [5.5, 0, 0]}]\n"
        "forces: [{type: custom, force: [0, s.count, 0]}]");
    assert_near(value(world, "a.velocity.y"), 0.7, 1e-6);
}

TEST(an_angle_keeps_its_turns_through_many_swings_in_a_tick)
{
    const struct world *world = simulate(
        "world: {dimensions: 2, gravity: [0, 0], dt: 0.5, ticks: 4, integrator: adaptive}\n"
        "bodies: [{name: a, mass: 2, shape: {type: circle, radius: 1}, angular_velocity: 100}]\n"
        "forces: [{type: custom, torque: -400*it.angle}]");
    assert_near(value(world, "a.angle"), 5 * sin(40), 1e-6);
}
