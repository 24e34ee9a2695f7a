/* `adaptive` on a Kepler orbit with a = GM = 1, from its apocentre. */
#include "support.h"

#define ORBIT                                                                                      \
    "bodies: [{name: p, mass: 1, position: [1.9, 0, 0], velocity: [0, sqrt(0.1/1.9), 0]}]\n"       \
    "forces: [{type: point_gravity, gm: 1}]\n"

static const struct {
    const char *metric;
    double value;
} metrics[] = {
    {"value: norm(p.position), over: min", 0.1},
    {"value: p.speed^2, over: max", 19},
    {"value: energy.kinetic, over: max", 9.5},
    {"value: p.position.y^2, over: max", 0.19},
    {"value: t, when: p.position.y < 0", PI},
    /* Kepler's equation at the eccentric anomaly 0.001, where r - 0.1 = 1.8 sin(0.0005)^2. */
    {"value: t, when: norm(p.position) < 0.1 + 1.8*sin(0.0005)^2", PI - 1.0000015e-4},
};

TEST_ROWS(measurements_see_inside_the_steps, COUNT_OF(metrics))
{
    const struct world *world = simulate("world: {gravity: [0, 0, 0], dt: 2, ticks: 3, integrator: "
                                         "adaptive, tolerance: 1e-13}\n" ORBIT "metrics: {m: {%s}}",
                                         metrics[row].metric);
    assert_near(world->readings.metrics[0].value, metrics[row].value, 1e-9);
}

TEST(measuring_changes_no_bit_of_the_path)
{
    static const char scene[] =
        "world: {gravity: [0, 0, 0], dt: 2, ticks: 3, integrator: adaptive}\n" ORBIT "%s";
    ck_assert_uint_eq(hash_of(simulate(scene, "")),
                      hash_of(simulate(scene, "metrics: {m: {value: energy.kinetic, over: max}}")));
}

TEST(many_short_steps_add_no_rounding)
{
    const struct world *world =
        simulate("world: {gravity: [0, 0, 0], dt: 2*pi/20000, ticks: 20000, integrator: adaptive,"
                 " tolerance: 1e-15}\n" ORBIT);
    assert_near(value(world, "energy.total"), value(world, "initial(energy.total)"), 2e-15);
    assert_near(value(world, "norm(p.position - initial(p.position))"), 0, 5e-15);
}
