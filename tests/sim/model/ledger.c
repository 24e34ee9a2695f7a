/* Contacts and joints are booked what their laws dissipate. The method's own error stays in the
 * residual. */
#include "support.h"

static void assert_nothing_booked(const struct world *world, const char *work, double energy)
{
    assert_near(value(world, work) / energy, 0, 1e-9);
    assert_near(value(world, "energy.total - initial(energy.total) - energy.residual") / energy, 0,
                1e-9);
}

TEST_ROWS(a_smooth_elastic_gas_books_no_work, 3)
{
    const struct scene *scene =
        load_shipped("tests/cases/large/dense_gas.yaml", "n=%d world.duration=0.25", 3 + row);
    const struct world *world = finish(start_on(scene, machine_detect(1)));
    ck_assert_double_gt(value(world, "norm(impulse(contact))"), 0);
    assert_nothing_booked(world, "abs(work(contact)) + abs(work(friction))",
                          value(world, "initial(energy.kinetic)"));
}

/* The smaller is solved directly. The fall releases 4.9 J. */
TEST_ROWS(a_net_of_ideal_joints_books_no_work, 2)
{
    const struct scene *scene =
        load_shipped("tests/cases/large/net_of_rods.yaml", "n=%d world.duration=0.75", row ? 8 : 2);
    struct world *world = start_on(scene, machine_detect(1));
    assert_nothing_booked(row ? finish_by_substeps(prefer_substeps(world)) : finish(world),
                          "abs(work(top)) + abs(work(along)) + abs(work(across))", 4.905);
}

TEST(what_a_plastic_pile_loses_is_booked_to_contact_and_friction)
{
    const struct world *world =
        finish_by_substeps(start("world: {dt: 1/60, ticks: 180}\nbodies: [" BIN_OF_BOXES "]"));
    double loss = value(world, "initial(energy.total) - energy.total");
    ck_assert_double_gt(loss, 0.3 * value(world, "initial(energy.total)"));
    ck_assert_double_lt(value(world, "work(contact)"), -0.1 * loss);
    ck_assert_double_lt(value(world, "work(friction)"), -0.1 * loss);
    assert_near(value(world, "work(contact) + work(friction)") / loss, -1, 0.01);
    assert_near(value(world, "energy.residual") / loss, 0, 0.01);
    assert_sound(world);
}
