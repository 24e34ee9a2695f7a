/* Each fault is named, and its correct twin is silent. */
#include <string.h>

#include "sim/dynamics/integrators/integrator.h"
#include "support.h"

#define PAIR                                                                                       \
    "bodies: [{name: a, mass: 1, shape: {type: sphere, radius: 0.1}, angular_velocity: [0, 0, "    \
    "1]},\n"                                                                                       \
    "         {name: b, mass: 3, shape: {type: sphere, radius: 0.1}, position: [1.1, 0, 0]}]\n"
#define SPACE "world: {gravity: [0, 0, 0], duration: 1}\n"
#define LINK "forces: [{name: link, type: spring, a: a, b: b, stiffness: 100, rest_length: 1"
#define TWIST "forces: [{name: link, type: angular_spring, a: a, b: b, stiffness: 0.1}]\n"

static const struct {
    enum finding_code code;
    const char *source;
    const char *faulty, *correct;
} faults[] = {
    {FINDING_ONE_SIDED_FORCE, "link", SPACE LINK "}]\nquirks: [one_sided_pairs]", SPACE LINK "}]"},
    {FINDING_ONE_SIDED_FORCE, "link", SPACE TWIST "quirks: [one_sided_pairs]", SPACE TWIST},
    {FINDING_DOUBLE_GRAVITY, "added_gravity",
     "forces: [{type: gravity, acceleration: [0, -9.81, 0], start: 1}]",
     SPACE "forces: [{type: gravity, acceleration: [0, -9.81, 0]}]"},
    {FINDING_DOUBLE_GRAVITY, "added_gravity",
     "forces: [{type: gravity, acceleration: [0, -1, 0], targets: [b]}]",
     "forces: [{type: gravity, acceleration: [1, 0, 0]}]"},
    {FINDING_STACKED_GRAVITY, "mutual_gravity", "forces: [{type: mutual_gravity}]",
     SPACE "forces: [{type: mutual_gravity}]"},
    {FINDING_STACKED_GRAVITY, "constant", "forces: [{type: constant, force: [0, -9.81, 0]}]",
     "forces: [{type: constant, force: [0, 9.81, 0]}]"},
    {FINDING_ENERGY_INJECTION, "link", SPACE LINK ", damping: -0.1}]",
     SPACE LINK ", damping: 0.1}]"},
    {FINDING_ENERGY_INJECTION, "drag", "forces: [{type: drag, linear: -0.1}]",
     SPACE "forces: [{type: fluid_drag, flow: [30, 0, 0]}]"},
    {FINDING_UNSTABLE_STEP, "drag", "forces: [{type: drag, linear: 500}]",
     "forces: [{type: drag, linear: 5}]"},
    {FINDING_DIVERGED, "custom", SPACE "forces: [{type: custom, force: [sqrt(0.5 - t), 0, 0]}]",
     SPACE "forces: [{type: custom, force: [sqrt(1.5 - t), 0, 0]}]"},
    {FINDING_EMPTY_TARGETS, "drag", "forces: [{type: drag, targets: ['c*']}]",
     "forces: [{type: drag, targets: ['b*']}]"},
    {FINDING_ENERGY_DRIFT, NULL,
     "world: {integrator: explicit_euler, gravity: [0, 0, 0]}\n" LINK "}]",
     "world: {integrator: rk4, gravity: [0, 0, 0]}\n" LINK "}]"},
    {FINDING_MOMENTUM_DRIFT, NULL,
     "world: {integrator: explicit_euler, gravity: [0, 0, 0], dt: 0.2}\nforces: [{type: custom, "
     "force: [cos(t), sin(t), 0]}]",
     "world: {gravity: [0, 0, 0], dt: 0.2}\nforces: [{type: custom, force: [cos(t), sin(t), 0]}]"},
};

TEST_ROWS(a_fault_is_named_with_its_source, COUNT_OF(faults))
{
    const struct world *world = simulate(PAIR "%s", faults[row].faulty);
    const struct finding *finding = finding_of(world, faults[row].code);
    bool named = !faults[row].source;
    for (size_t i = 0; !named && i < finding->sources.count; i++)
        named = strcmp(model_source_name(world->model, finding->sources.items[i]),
                       faults[row].source) == 0;
    ck_assert(named && run_has_failed(&world->readings, SEVERITY_WARNING));
}

TEST_ROWS(its_correct_twin_is_silent, COUNT_OF(faults))
{
    assert_sound(simulate(PAIR "%s", faults[row].correct));
}

TEST(a_finding_measures_the_fault)
{
    const struct finding *finding =
        finding_of(simulate(PAIR "%s", faults[0].faulty), FINDING_ONE_SIDED_FORCE);
    ck_assert_int_eq(finding->tick, 1);
    assert_near(finding->measured[0].value, 10.0 / 240, 1e-4);
    finding = finding_of(simulate(PAIR "%s", faults[2].faulty), FINDING_DOUBLE_GRAVITY);
    ck_assert_int_eq(finding->tick, 240);
    assert_near(finding->measured[0].value, 2, 1e-15);
}

TEST(an_expected_or_allowed_finding_does_not_fail_the_run)
{
    assert_sound(simulate(PAIR "%s\nexpect: [{finding: one-sided-force}]", faults[0].faulty));
    assert_sound(simulate(PAIR "%s\ndiagnostics: {allow: [one-sided-force]}", faults[0].faulty));
    ck_assert(run_has_failed(&simulate(PAIR "expect: [{finding: one-sided-force}]")->readings,
                             SEVERITY_ERROR));
}

static const char *const explicit_methods[] = {"verlet", "symplectic_euler", "rk4", "symplectic4"};
static const char *const stiff_keys[] = {"stiffness: 1e6", "stiffness: 1e6, damping: 300",
                                         "stiffness: 1, damping: 1000"};

static const struct world *shake(int row, double dt)
{
    return simulate("world: {gravity: [0, 0, 0], dt: %.17g, ticks: 400, integrator: %s}\n"
                    "bodies: [{name: a, mass: 1, position: [1e6, 0, 0], velocity: [1, 0, 0]}]\n"
                    "forces: [{type: spring, a: a, %s}]\n"
                    "metrics: {fastest: {value: a.speed, over: max}}",
                    dt, explicit_methods[row % 4], stiff_keys[row / 4]);
}

TEST_ROWS(max_dt_is_where_the_motion_really_blows_up,
          COUNT_OF(explicit_methods) * COUNT_OF(stiff_keys))
{
    double max_dt = finding_of(shake(row, 0.01), FINDING_UNSTABLE_STEP)->measured[0].value;
    const struct world *below = shake(row, 0.97 * max_dt), *above = shake(row, 1.1 * max_dt);
    ck_assert_uint_eq(below->diagnosis.findings[FINDING_UNSTABLE_STEP].count, 0);
    ck_assert_double_lt(below->readings.metrics[0].value, 30);
    ck_assert_double_gt(above->readings.metrics[0].value, 1e3);
}

TEST_ROWS(the_step_that_unstable_step_suggests_raises_no_finding,
          COUNT_OF(explicit_methods) * COUNT_OF(stiff_keys))
{
    assert_sound(
        shake(row, finding_of(shake(row, 0.01), FINDING_UNSTABLE_STEP)->measured[1].value));
}

TEST(the_step_that_energy_drift_suggests_cures_it)
{
    const struct world *coarse = simulate(PAIR "world: {gravity: [0, 0, 0], dt: 0.05}\n" LINK "}]");
    double dt = finding_of(coarse, FINDING_ENERGY_DRIFT)->measured[2].value;
    assert_sound(simulate(PAIR "world: {gravity: [0, 0, 0], dt: %.17g}\n" LINK "}]", dt));
}

/* The spring is stretched along the line of the centres, so its torques are all rounding. */
TEST(a_torque_of_rounding_is_not_one_sided)
{
    assert_sound(simulate("world: {gravity: [0, 0, 0], ticks: 20}\n"
                          "bodies: [{name: a, mass: 1, shape: {type: sphere, radius: 0.1}, "
                          "position: [0.3, 0.7, 0.9]},\n"
                          "         {name: b, mass: 1, shape: {type: sphere, radius: 0.1}, "
                          "position: [0.3, 0.7, 0.9]}]\n"
                          "forces: [{type: spring, a: a, b: b, stiffness: 1, point_a: [0.17, 0.75, "
                          "0.18], rest_length: 0.3}]\n"
                          "joints: [{type: ball, a: a, b: b}]"));
}
