/* Bodies that start inside each other. */
#include "sim/world/step.h"
#include "support.h"

#define WEIGHTLESS "world: {gravity: [0, 0, 0], dt: 1/60, ticks: 150}\n"

TEST(an_overlap_is_named_and_eased_apart_with_no_speed)
{
    const struct world *world =
        simulate("world: {duration: 1}\nbodies: [{name: ground, shape: {type: plane}},"
                 " {name: a, shape: {type: box, size: [1, 1, 1]}, position: [0, 0.3, 0]}]\n"
                 "expect: [{finding: initial-overlap}, {value: a.speed, over: max, below: 1e-8}, "
                 "{value: a.position.y, equals: 0.5, within: 1e-8}]");
    assert_sound(world);
    assert_near(finding_of(world, FINDING_INITIAL_OVERLAP)->measured[0].value, 0.2, 1e-12);
    assert_near(value(world, "energy.residual"), 9810 * 0.2, 1e-4);
}

static const char *const units[] = {"{type: sphere, radius: 0.5}", "{type: box, size: [1, 1, 1]}"};

/* Had the overlaps been pushed out in a second, the outer bodies would leave at 0.2 m/s, which is
 * a few joules in all. */
TEST_ROWS(a_crowd_is_eased_apart_with_no_speed_about_its_centre_of_mass, COUNT_OF(units))
{
    struct world *world =
        start(WEIGHTLESS "bodies: [{name: 'b_{i}_{j}_{k}', repeat: [{i: 5}, {j: 5}, {k: 5}],\n"
                         "          mass: 1, shape: %s, position: [0.9*i, 0.9*j, 0.9*k]}]\n"
                         "expect: [{value: energy.kinetic, over: max, below: 0.01}]",
              units[row]);
    assert_passes(finish(world), SEVERITY_ERROR);
    assert_near(value(world, "contacts.max_depth"), 0, 1e-3 * 0.5);
    double sum = 0;
    for (uint32_t body = 0; body < world->model->body_count; body++)
        sum += world->state->bodies.position[body].x;
    assert_near(sum / 125, 0.9 * 2, 1e-9);
}

/* The third ball is moved clear of the others, at no speed. */
TEST(a_body_that_is_eased_aside_is_not_said_to_misreport_its_velocity)
{
    const struct world *world =
        simulate(WEIGHTLESS "bodies:\n"
                            "  - {shape: {type: sphere, radius: 0.5}}\n"
                            "  - {shape: {type: sphere, radius: 0.5}, position: [0.3, 0, 0]}\n"
                            "  - {shape: {type: sphere, radius: 0.5}, position: [0.3, 0.95, 0]}");
    finding_of(world, FINDING_INITIAL_OVERLAP);
    ck_assert_int_eq(world->diagnosis.findings[FINDING_INCONSISTENT_VELOCITY].count, 0);
}

/* Easing the blocks out of the rock turns them, which opens their joints a little. */
TEST(a_joint_that_easing_opens_is_closed_with_no_speed)
{
    struct world *world =
        start(WEIGHTLESS
              "bodies:\n"
              "  - {mass: 100, shape: {type: sphere, radius: 2}}\n"
              "  - {name: 'block_{i}', repeat: {i: 6}, mass: 1, orientation: random,\n"
              "     shape: {type: box, size: [0.6, 0.6, 0.6]}, position: [0.5*i - 1.2, 1.5, 0]}\n"
              "  - {name: 'pin_{i}', repeat: {i: 6}, mass: 0.001, orientation: random,\n"
              "     shape: {type: capsule, radius: 0.005, height: 0.4},\n"
              "     position: [0.5*i - 1.2, 1.9, 0]}\n"
              "joints: [{type: slider, a: 'block_{i}', b: 'pin_{i}', axis: [1, 1, 0],\n"
              "          repeat: {i: 6}}]\n"
              "expect: [{value: energy.kinetic, over: max, below: 1e-6}]");
    assert_passes(finish(prefer_substeps(world)), SEVERITY_ERROR);
    ck_assert_int_eq(world->diagnosis.findings[FINDING_SOLVER_UNCONVERGED].count, 0);
    assert_near(value(world, "joints.max_gap"), 0, 1e-3 * 0.01);
}
