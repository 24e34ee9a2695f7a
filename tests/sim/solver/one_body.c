/* A unit cube of unit mass meets the ground with its four corners, at 1 m/s downward. */
#include "sim/solver/one_body.h"
#include "sim/constraints/contact_rows.h"
#include "sim/dynamics/islands/workspace.h"
#include "support.h"

static const struct {
    double slip, spin, tilt, friction;
} landings[] = {
    {9, 0, 0, 0.5},   /* it slides */
    {9, 4, 0, 0.5},   /* and spins, so that the corners slide different ways */
    {0.1, 0, 0, 0.5}, /* it sticks */
    {9, 0, 5, 0.3},   /* two corners lift off */
    {0, 9, 0, 0.2},
};

struct landing {
    struct system *system;
    struct contact_manifold manifold;
};

static void set_up(struct landing *landing, int row, bool avx2)
{
    struct world *world =
        start("bodies: [{mass: 1, shape: {type: box, size: [1, 1, 1]}}, {shape: {type: plane}}]");
    struct system *system = &world->stepper->constraints.workspaces[0].island.system;
    *landing = (struct landing){system, {vec(0, 1, 0), 4}};
    system->budget = tick_budget;
    system->matrix.avx2 &= avx2;
    struct spatial velocity = {vec(landings[row].slip, -1, 0),
                               vec(0, landings[row].spin, landings[row].tilt)};
    system_add_body(system, 0, &world->model->dynamics[0], vec_zero(), quat_identity(), velocity);
    system_set_pair(system, (struct body_ref){0, velocity}, (struct body_ref){NO_INDEX},
                    vec_zero());
    struct point_terms corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = (struct point_terms){true, vec(0, 1, 0),
                                          vec(i & 1 ? 0.5 : -0.5, -0.5, i & 2 ? 0.5 : -0.5)};
    struct contact contact = {.friction = landings[row].friction,
                              .static_friction = landings[row].friction};
    contact_add_rows(system, &contact, &landing->manifold, corners,
                     &(struct row_terms){.seconds = 1});
    ck_assert(ARRAY_RESIZE(system->arena, system->vectors, 1));
    ck_assert(system_suits_one_body(system));
}

TEST_ROWS(six_equations_give_the_velocity_that_one_for_each_row_gives, COUNT_OF(landings))
{
    struct landing condensed, dense;
    set_up(&condensed, row, true);
    set_up(&dense, row, true);
    ck_assert(one_body_solve(condensed.system, 1e-11));
    ck_assert_double_le(system_residual(condensed.system), 2e-11);
    system_residual(dense.system);
    ck_assert(system_solve_alart_curnier(dense.system, 1e-11));
    system_apply_impulses(condensed.system);
    system_apply_impulses(dense.system);
    struct spatial difference = spatial_add_scaled(condensed.system->bodies.items->change,
                                                   dense.system->bodies.items->change, -1);
    assert_near(vec_norm1(difference.linear) + vec_norm1(difference.angular), 0, 1e-7);
}

TEST(a_cube_that_lands_sliding_loses_its_fall_times_the_friction)
{
    struct landing landing;
    set_up(&landing, 0, true);
    ck_assert(one_body_solve(landing.system, 1e-12));
    system_apply_impulses(landing.system);
    struct spatial change = landing.system->bodies.items->change;
    assert_near(change.linear.y, 1, 1e-11);
    assert_near(change.linear.x, -0.5, 1e-11);
    assert_near(vec_norm1(change.angular), 0, 1e-11);
}

TEST_ROWS(both_builds_of_the_one_body_kernel_give_the_same_bits, COUNT_OF(landings))
{
    struct landing landing[2];
    for (int avx2 = 0; avx2 < 2; avx2++) {
        set_up(&landing[avx2], row, avx2);
        ck_assert(one_body_solve(landing[avx2].system, 1e-11));
    }
    for (size_t i = 0; i < landing->system->rows.count; i++)
        ck_assert_double_eq(landing[0].system->rows.items[i].impulse,
                            landing[1].system->rows.items[i].impulse);
}
