/* Each integrator's order, measured against exact motions as the step is halved. */
#include "sim/dynamics/integrators/integrator.h"
#include "support.h"

static const struct {
    const char *scene;
    const char *error;
} motions[] = {
    /* A circular orbit. */
    {"bodies: [{name: a, mass: 1, position: [1, 0, 0], velocity: [0, 1, 0]}]\n"
     "forces: [{type: point_gravity, gm: 1}]",
     "abs(a.position.x - cos(t)) + abs(a.position.y - sin(t))"},
    /* A damped spring, driven in time so that x = 2 + sin(t). */
    {"bodies: [{name: a, mass: 1, position: [2, 0, 0], velocity: [1, 0, 0]}]\n"
     "forces: [{type: spring, a: a, stiffness: 3, rest_length: 2, damping: 0.5},\n"
     "         {type: custom, force: [2*sin(t) + 0.5*cos(t), 0, 0]}]",
     "abs(a.position.x - 2 - sin(t)) + abs(a.velocity.x - cos(t))"},
    /* Quadratic drag. */
    {"bodies: [{name: a, mass: 1, velocity: [1, 0, 0]}]\n"
     "forces: [{type: drag, quadratic: 0.5}]",
     "abs(a.position.x - 2*log(1 + t/2)) + abs(a.velocity.x - 1/(1 + t/2))"},
    /* A symmetric top under a torque along its axis: in its own frame, the transverse spin turns
     * through the integral of (I3 - I1) / I1 times the axial spin. It is asymmetric by a
     * rounding error, since splitting would otherwise be exact and have no order. */
    {"bodies: [{name: a, mass: 1, inertia: [1, 1 + 1e-15, 1.5], angular_velocity: [0.7, 0, 1]}]\n"
     "forces: [{type: constant, torque: [0, 0, 0.6], frame: body}]",
     "abs(a.spin.x - 0.7*cos(t/2 + t^2/10)) + abs(a.spin.y - 0.7*sin(t/2 + t^2/10))"},
    /* The same top, slowing: its axis sweeps a cone about the momentum (0.7, 0, 1.5). */
    {"bodies: [{name: a, mass: 1, inertia: [1, 1, 1.5], angular_velocity: [0.7, 0, 1], "
     "angular_damping: 0.3}]",
     "abs(a.axis_z.y + 0.7/sqrt(2.74)*sin(sqrt(2.74)*(1 - exp(-0.3*t))/0.3))"},
};

enum { INTEGRATORS = 7 };

/* The tolerance is so loose that `adaptive` takes one step to a tick. */
static double error_at(int integrator, size_t motion, int ticks)
{
    const struct world *world = simulate(
        "world: {gravity: [0, 0, 0], dt: 2/%d, ticks: %d, integrator: %s, tolerance: 1}\n%s", ticks,
        ticks, integrator_names[integrator], motions[motion].scene);
    return value(world, motions[motion].error);
}

TEST_ROWS(an_integrator_converges_at_its_order, COUNT_OF(motions) * INTEGRATORS)
{
    int integrator = row % INTEGRATORS, order = integrator_kinds[integrator].order;
    int ticks = order == 8 ? 3 : order == 4 ? 32 : 256;
    size_t motion = (size_t)row / INTEGRATORS;
    double measured =
        log2(error_at(integrator, motion, ticks) / error_at(integrator, motion, 2 * ticks));
    ck_assert_msg(measured > 0.9 * order && measured < order + 1.2, "%s has order %g on motion %zu",
                  integrator_names[integrator], measured, motion);
    ck_assert_ptr_null(integrator_names[INTEGRATORS]);
}

TEST(adaptive_closes_an_eccentric_orbit_in_ten_ticks)
{
    struct world *world = simulate(
        "world: {gravity: [0, 0, 0], dt: 2*pi/10, ticks: 10, integrator: adaptive}\n"
        "bodies: [{name: a, mass: 1, position: [1.99, 0, 0], velocity: [0, sqrt(0.01/1.99), 0]}]\n"
        "forces: [{type: point_gravity, gm: 1}]");
    assert_sound(world);
    assert_near(value(world, "a.position.x"), 1.99, 1e-9);
    assert_near(value(world, "a.position.y"), 0, 1e-9);
}

/* Spring n from the bottom carries n weights. */
TEST(implicit_euler_settles_a_stiff_lattice_of_ten_thousand_springs)
{
    struct world *world = simulate(
        "world: {dt: 0.02, ticks: 12, integrator: implicit_euler}\n"
        "params: {n: 72, k: 1e7}\n"
        "bodies:\n"
        "  - {name: 'p_{i}_0', repeat: {i: n}, type: static, position: [i, 0, 0]}\n"
        "  - {name: 'p_{i}_{j + 1}', repeat: [{i: n}, {j: n}], mass: 1, position: [i, -1 - j, 0]}\n"
        "forces:\n"
        "  - {type: spring, repeat: [{i: n}, {j: n}], a: 'p_{i}_{j}', b: 'p_{i}_{j + 1}', "
        "stiffness: k}\n"
        "  - {type: spring, repeat: [{i: n - 1}, {j: n}], a: 'p_{i}_{j + 1}', b: 'p_{i + 1}_{j + "
        "1}', stiffness: k}");
    ck_assert_uint_gt(world->model->forces.count, 10000);
    double sag = 9.81 * 72 * 73 / 2 / 1e7;
    assert_near(value(world, "p_30_72.position.y"), -72 - sag, 0.01 * sag);
    ck_assert_uint_eq(world->diagnosis.findings[FINDING_UNCONVERGED].count, 0);
}

/* p' = 1 - p. */
TEST(a_force_that_reads_the_ledger_does_not_shrink_the_adaptive_step)
{
    struct world *world =
        simulate("world: {gravity: [0, 0, 0], dt: 0.01, ticks: 100, integrator: adaptive}\n"
                 "bodies: [{name: a, mass: 1}]\n"
                 "forces: [{name: f, type: custom, force: [1 - impulse(f).x, 0, 0]}]");
    assert_near(value(world, "a.velocity.x"), 1 - exp(-1), 1e-12);
}
