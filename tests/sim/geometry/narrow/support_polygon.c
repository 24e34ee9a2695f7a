/* Four points stand in for a disc, a lens or a bed of peaks, and bear what that would. */
#include <stdio.h>

#include "support.h"

/* Each has its top at y = 0, and all but the plane an edge at x = s/2. */
static const char *const grounds[] = {
    "shape: {type: box, size: [s, s, s]}, position: [0, -s/2, 0]",
    "shape: {type: cylinder, radius: s/2, height: s}, position: [0, -s/2, 0]",
    ("shape: {type: mesh, scale: s/2, vertices: [[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]],"
     " triangles: [[0, 2, 1], [0, 3, 2]]}"),
    "shape: {type: heightfield, size: [s, s], heights: [[0, 0, 0], [0, 0, 0], [0, 0, 0]]}",
    "shape: plane",
};
enum { GROUNDS = COUNT_OF(grounds), EDGED_GROUNDS = GROUNDS - 1 };

static const double sizes[] = {0.01, 1, 30};

static double spin_of(const struct world *world)
{
    return value(world, "sqrt(c.spin.x^2 + c.spin.y^2 + c.spin.z^2)");
}

static double greatest_spin(struct world *world)
{
    double most = 0;
    while (world->stop == STOP_RUNNING) {
        ck_assert(world_step(world));
        most = fmax(most, spin_of(world));
    }
    return most;
}

/* A cylinder of radius s/10 and height 2s/5, under gravity that leans by a fraction of the tangent
 * at which it tips. Times go with the root of the size. */
static struct world *lean(const char *ground, double size, double share, double x, double heading)
{
    return start(
        "params: {s: %g, tilt: atan(%g/2), heading: %g}\n"
        "world: {duration: sqrt(s)/2, dt: sqrt(s)/240, gravity: [9.81*sin(tilt)*cos(heading),"
        " -9.81*cos(tilt), 9.81*sin(tilt)*sin(heading)]}\n"
        "bodies: [{type: static, friction: 2, %s}, {name: c, friction: 2, position: [%g*s, s/5, 0],"
        " shape: {type: cylinder, radius: s/10, height: 0.4*s}, orientation: {axis: [0, 1, 0], "
        "angle: 0.26}}]",
        size, share, heading, ground, x);
}

/* It pivots on its rim as an inverted pendulum: the spin is a p sinh(p t), where a is the angle by
 * which it leans too far and p^2 = m g d / I. */
static double spin_of_tipping(double share)
{
    double rate = sqrt(9.81 * sqrt(0.05) / (0.01 / 4 + 0.16 / 12 + 0.05));
    return (atan(share / 2) - atan(0.5)) * rate * sinh(rate / 2);
}

TEST_ROWS(a_cylinder_stands_until_its_weight_passes_its_rim, GROUNDS *COUNT_OF(sizes))
{
    const char *ground = grounds[row % GROUNDS];
    double size = sizes[row / GROUNDS], heading = 0.41 * row;
    assert_near(greatest_spin(lean(ground, size, 0.9, 0.013, heading)), 0, 1e-7);
    assert_near(greatest_spin(lean(ground, size, 0.99, 0.013, heading)), 0, 1e-7);
    assert_near(spin_of(finish(lean(ground, size, 1.01, 0.013, heading))) * sqrt(size),
                spin_of_tipping(1.01), 1e-3);
}

TEST_ROWS(a_cylinder_beyond_an_edge_leans_back_on_the_rim_that_is_left, EDGED_GROUNDS)
{
    assert_near(greatest_spin(lean(grounds[row], 1, 0.99, 0.53, 2.4)), 0, 1e-7);
    assert_near(spin_of(finish(lean(grounds[row], 1, 1.01, 0.53, 2.4))), spin_of_tipping(1.01),
                1e-3);
}

TEST_ROWS(a_cylinder_stands_until_its_centre_passes_an_edge, EDGED_GROUNDS)
{
    assert_near(greatest_spin(lean(grounds[row], 1, 0, 0.499, 0)), 0, 1e-7);
    double rate = sqrt(9.81 * 0.2 / (0.01 / 4 + 0.16 / 12 + 0.04));
    assert_near(spin_of(finish(lean(grounds[row], 1, 0, 0.501, 0))),
                0.001 / 0.2 * rate * sinh(rate / 2), 1e-3);
}

TEST_ROWS(soft_rows_hold_a_leaning_cylinder_still, GROUNDS)
{
    assert_near(
        spin_of(finish_by_substeps(prefer_substeps(lean(grounds[row], 1, 0.99, 0.013, row)))), 0,
        1e-5);
    struct world *world = prefer_substeps(lean(grounds[row], 1, 1.01, 0.013, row));
    ck_assert_double_gt(spin_of(finish_by_substeps(world)), spin_of_tipping(1.01) / 2);
}

/* Friction that followed the centre of pressure with no regard to its moment made this flutter. */
TEST_ROWS(soft_rows_hold_a_box_that_leans_toward_a_corner_still, 3)
{
    struct world *world =
        start("params: {tilt: atan(%g/sqrt(2))}\n"
              "world: {duration: 2, gravity: [9.81*sin(tilt)/sqrt(2), -9.81*cos(tilt), "
              "9.81*sin(tilt)/sqrt(2)]}\n"
              "bodies: [{shape: plane, friction: 5}, {name: c, friction: 5, position: [0, 0.2, 0], "
              "shape: {type: box, size: [0.2, 0.4, 0.2]}}]",
              (double[]){0.7, 0.9, 0.99}[row]);
    assert_near(spin_of(finish_by_substeps(prefer_substeps(world))), 0, 1e-5);
    assert_sound(world);
}

/* The centre of the k discs above any other is at a fraction of its radius. */
static struct world *overhang(double share, double heading)
{
    return start("params: {f: %g, heading: %g}\nworld: {duration: 1}\n"
                 "bodies: [{shape: plane}, {name: 'd{k}', repeat: {k: 3}, shape: {type: cylinder, "
                 "radius: 1, height: 0.1},"
                 " orientation: {axis: [0, 1, 0], angle: k}, position: [f*k*(k + "
                 "3)/12*cos(heading), 0.05 + 0.1*k, f*k*(k + 3)/12*sin(heading)]},"
                 " {name: c, shape: {type: cylinder, radius: 1, height: 0.1}, position: "
                 "[f*11/6*cos(heading), 0.35, f*11/6*sin(heading)]}]",
                 share, heading);
}

TEST_ROWS(discs_overhang_by_the_harmonic_series, 3)
{
    assert_near(greatest_spin(overhang(0.99, 0.7 * row)), 0, 1e-6);
    ck_assert_double_gt(greatest_spin(overhang(1.01, 0.7 * row)), 0.01);
    assert_near(spin_of(finish_by_substeps(prefer_substeps(overhang(0.9, 0.7 * row)))), 0, 1e-5);
}

/* A push of F at the centre puts the load at F h / 2 m g from the axis. */
TEST(a_cylinder_stands_under_a_load_that_circles_near_its_rim)
{
    struct world *world =
        start("world: {duration: 1}\nbodies: [{shape: plane, friction: 2}, {name: c, mass: 1, "
              "friction: 2, position: [0, 0.2, 0],"
              " shape: {type: cylinder, radius: 0.1, height: 0.4}}]\n"
              "forces: [{type: custom, force: [4.8*cos(20*t), 0, 4.8*sin(20*t)]}]");
    assert_near(greatest_spin(world), 0, 1e-6);
}

TEST_ROWS(a_box_comes_to_rest_on_a_dense_rough_heightfield, 2 * COUNT_OF(sizes))
{
    enum { SIDE = 33 };
    char heights[SIDE * (4 * SIDE + 3)], *end = heights;
    uint32_t random = (uint32_t)row;
    for (int i = 0; i < SIDE * SIDE; i++) {
        random = 1664525 * random + 1013904223;
        end += snprintf(end, 7, "%s%u%s", i % SIDE ? "" : "[", random >> 23,
                        (i + 1) % SIDE ? "," : "],");
    }
    struct world *world =
        start("params: {s: %g}\nworld: {duration: 3*sqrt(s), dt: sqrt(s)/240}\n"
              "bodies: [{shape: {type: heightfield, size: [s, %g*s/512, s], heights: [%s]}},"
              " {name: c, shape: {type: box, size: [s/2, s/5, 0.4*s]}, position: [0, 0.12*s, 0], "
              "orientation: {axis: [0, 1, 0], angle: %d}}]",
              sizes[row / 2], row % 2 ? 0.015 : 0.004, heights, row);
    assert_near(greatest_spin(step_to(world, 2 * sqrt(sizes[row / 2]))), 0, 1e-9);
    assert_sound(world);
}
