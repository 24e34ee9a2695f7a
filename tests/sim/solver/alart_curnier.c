/* One corner of a unit cube of unit mass meets the ground, at 1 m/s downward and `slip` along x. */
#include "sim/constraints/contact_rows.h"
#include "sim/dynamics/islands/workspace.h"
#include "sim/solver/solve.h"
#include "support.h"

/* With the arm (1/2, -1/2, 0) an impulse changes the point's velocity by 5/2 of itself, and by 3/2
 * of itself along the other axis. */
static const struct {
    double slip, friction, push, drag;
} meetings[] = {
    {9, 0.5, 1 / (2.5 - 0.5 * 1.5), -0.5 / (2.5 - 0.5 * 1.5)},
    {-9, 0.5, 1 / (2.5 + 0.5 * 1.5), 0.5 / (2.5 + 0.5 * 1.5)},
    {9, 1.2, 1 / (2.5 - 1.2 * 1.5), -1.2 / (2.5 - 1.2 * 1.5)},
    {0, 0.9, 2.5 / 4, -1.5 / 4}, /* it sticks */
};

TEST_ROWS(the_dense_method_finds_coulombs_impulse_from_no_guess, COUNT_OF(meetings))
{
    struct world *world =
        start("bodies: [{mass: 1, shape: {type: box, size: [1, 1, 1]}}, {shape: {type: plane}}]");
    struct system *system = &world->stepper->constraints.workspaces[0].island.system;
    system->budget = tick_budget;
    struct spatial velocity = {vec(meetings[row].slip, -1, 0)};
    system_add_body(system, 0, &world->model->dynamics[0], vec_zero(), quat_identity(), velocity);
    system_set_pair(system, (struct body_ref){0, velocity}, (struct body_ref){NO_INDEX},
                    vec_zero());
    struct contact contact = {.friction = meetings[row].friction,
                              .static_friction = meetings[row].friction};
    struct contact_manifold manifold = {vec(0, 1, 0), 1};
    contact_add_rows(system, &contact, &manifold,
                     &(struct point_terms){true, manifold.normal, vec(0.5, -0.5, 0)},
                     &(struct row_terms){.seconds = 1});
    ck_assert(ARRAY_RESIZE(system->arena, system->vectors, 1));

    system_residual(system);
    ck_assert(system_solve_alart_curnier(system, 1e-13));
    system_store_forces(system, 1);
    assert_near(manifold.points->normal_force, meetings[row].push, 1e-12);
    assert_near(manifold.points->friction.x, meetings[row].drag, 1e-12);
}
