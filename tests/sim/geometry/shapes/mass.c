/* Mass properties against a sum over a fine grid of points. */
#include <stdlib.h>

#include "support.h"

static bool in_sphere(dvec3 p)
{
    return vec_length(p) < 0.9;
}

static bool in_box(dvec3 p)
{
    return fabs(p.x) < 0.25 && fabs(p.y) < 0.5 && fabs(p.z) < 0.75;
}

static bool in_capsule(dvec3 p)
{
    return vec_length(vec(p.x, fmax(fabs(p.y) - 0.5, 0), p.z)) < 0.45;
}

static bool in_cylinder(dvec3 p)
{
    return hypot(p.x, p.z) < 0.7 && fabs(p.y) < 0.5;
}

static bool in_compound(dvec3 p)
{
    dvec3 q = vec_sub(p, vec(-0.4, 0, 0));
    double c = cos(0.5), s = sin(0.5);
    return vec_length(vec_sub(p, vec(0.6, 0.3, 0.1))) < 0.35 ||
           in_box(vec(c * q.x + s * q.y, c * q.y - s * q.x, q.z));
}

static const struct {
    const char *shapes;
    bool (*contains)(dvec3 point);
} solids[] = {
    {"{type: sphere, radius: 0.9}", in_sphere},
    {"{type: box, size: [0.5, 1, 1.5]}", in_box},
    {"{type: capsule, radius: 0.45, height: 1.9}", in_capsule},
    {"{type: cylinder, radius: 0.7, height: 1}", in_cylinder},
    {"{type: sphere, radius: 0.35, position: [0.6, 0.3, 0.1]},"
     "{type: box, half_extents: [0.25, 0.5, 0.75], position: [-0.4, 0, 0], orientation: {euler: "
     "[0, 0, 0.5]}}",
     in_compound},
};

TEST_ROWS(a_solid_weighs_what_its_points_do, COUNT_OF(solids))
{
    enum { CELLS = 160 };
    double mass = 0, cell = pow(2.0 / CELLS, 3);
    dvec3 moment = vec_zero();
    dmat3 second = mat_zero();
    for (int i = 0; i < CELLS * CELLS * CELLS; i++) {
        div_t column = div(i, CELLS), layer = div(column.quot, CELLS);
        dvec3 p = vec_add_scaled(vec_all(1.0 / CELLS - 1), vec(column.rem, layer.rem, layer.quot),
                                 2.0 / CELLS);
        if (solids[row].contains(p)) {
            mass += cell;
            moment = vec_add_scaled(moment, p, cell);
            second = mat_add_scaled(second, mat_outer(p, p), cell);
        }
    }
    second = mat_add_scaled(second, mat_outer(moment, moment), -1 / mass);
    double trace = second.row[0].x + second.row[1].y + second.row[2].z;

    const struct body *body =
        model_body(&load("bodies: [{density: 1, shapes: [%s]}]", solids[row].shapes)->model, 0);
    assert_near(body->solid.mass, mass, 3e-3 * mass);
    for (int i = 0; i < 3; i++) {
        assert_near(body->solid.center.at[i], moment.at[i] / mass, 1e-3);
        for (int j = 0; j < 3; j++)
            assert_near(body->solid.inertia.row[i].at[j], (i == j) * trace - second.row[i].at[j],
                        4e-3 * trace);
    }
}

TEST(the_nearest_density_wins)
{
    struct world *world =
        start("materials: {foam: {density: 20}}\n"
              "bodies:\n"
              "  - {name: a, material: steel, shape: {type: box, size: [1, 1, 1]}}\n"
              "  - {name: b, material: steel, density: 5, shape: {type: box, size: [1, 1, 1]}, "
              "position: [2, 0, 0]}\n"
              "  - {name: c, density: 5, shape: {type: box, size: [1, 1, 1], material: foam}, "
              "position: [4, 0, 0]}");
    assert_near(value(world, "a.mass"), 7850, 0);
    assert_near(value(world, "b.mass"), 5, 0);
    assert_near(value(world, "c.mass"), 20, 0);
}
