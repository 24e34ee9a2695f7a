#include "sim/model/inertia.h"
#include "support.h"

/* Slender and flat, about each axis. */
static const struct {
    const char *size;
    int axis;
} tops[] = {{"1, 0.1, 0.1", 0}, {"0.2, 3, 0.2", 1}, {"0.5, 0.5, 2", 2}, {"2, 0.01, 2", 1}};

TEST_ROWS(a_symmetric_top_precesses_exactly_in_one_long_step, COUNT_OF(tops))
{
    const struct dynamics *body =
        start("bodies: [{mass: 1, shape: {type: box, size: [%s]}}]", tops[row].size)
            ->model->dynamics;
    dquat from = quat_from_euler(vec(0.3, -1, 2)), to = from;
    dvec3 start_spin = vec(3, -2, 5), spin = start_spin, own_axis = vec_axis(tops[row].axis);
    dvec3 momentum = inertia_apply(body, from, spin);
    double seconds = 0.7,
           transverse =
               inertia_tensor(body, quat_identity()).row[!tops[row].axis].at[!tops[row].axis];
    drift_rotation(body, &to, &spin, seconds);

    dquat expected = quat_integrate(from, vec_scale(momentum, seconds / transverse));
    assert_near(vec_length(vec_sub(quat_rotate(to, own_axis), quat_rotate(expected, own_axis))), 0,
                1e-12);
    assert_near(vec_length(vec_sub(inertia_apply(body, to, spin), momentum)), 0, 1e-13);
    drift_rotation(body, &to, &spin, -seconds);
    assert_near(vec_length(quat_difference(from, to)), 0, 1e-12);
    assert_near(vec_length(vec_sub(spin, start_spin)), 0, 1e-12);
}

TEST(a_nearly_symmetric_top_turns_as_a_symmetric_one_does)
{
    const struct dynamics *bodies =
        start("bodies: [{mass: 1, shape: {type: box, size: [1, 0.3, 0.3]}},"
              " {mass: 1, shape: {type: box, size: [1, 0.3, 0.30000001]}, position: [9, 0, 0]}]")
            ->model->dynamics;
    dquat orientations[] = {quat_identity(), quat_identity()};
    dvec3 spins[] = {vec(3, -2, 5), vec(3, -2, 5)};
    for (int step = 0; step < 2000; step++)
        drift_rotation(&bodies[step % 2], &orientations[step % 2], &spins[step % 2], 1e-3);
    assert_near(vec_length(quat_difference(orientations[0], orientations[1])), 0, 1e-4);
}
