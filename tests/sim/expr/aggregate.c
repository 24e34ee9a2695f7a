#include "support.h"

#define LINE                                                                                       \
    "bodies: [{name: 'b{i}', tags: g, mass: 1, position: [i, 0, 0], velocity: [1, 0, 0],"          \
    " repeat: {i: %d}}]\n"

static const char *const integrators[] = {"verlet", "rk4", "adaptive", "implicit_euler"};

/* The same force is written with the aggregates, and with their terms spelt out. */
TEST_ROWS(a_shared_aggregate_is_that_of_the_moment, COUNT_OF(integrators))
{
    const char *geometries[] = {
        "sum_of(g, it.position.x * t) - initial(sum_of(g, it.position.x)) - sum_of(g, "
        "it.position.x)",
        "(b0.position.x * t + b1.position.x * t) - 1 - (b0.position.x + b1.position.x)"};
    double ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = value(simulate(LINE "world: {duration: 1, integrator: %s}\n"
                                      "forces: [{type: custom, force: ['%s', 0, 0]}]",
                                 2, integrators[row], geometries[i]),
                        "b1.position.x");
    assert_near(ends[0], ends[1], 1e-6);
}

TEST(the_stiffness_of_a_large_sum_on_a_body_that_it_names_is_seen)
{
    const struct world *world =
        simulate(LINE "world: {ticks: 2, integrator: symplectic_euler, solver: {substeps: 1}}\n"
                      "forces: [{type: custom, targets: b0,"
                      " force: ['sum_of(g, 1e9 * (it.position.x - b0.position.x))', 0, 0]}]",
                 200);
    ck_assert(finding_of(world, FINDING_UNSTABLE_STEP)->count > 0);
}
