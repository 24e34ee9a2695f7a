/* Each shape in each kind of pool, against closed forms and against a quadrature that knows only
 * whether a point is inside. */
#include "sim/geometry/fluid/pool.h"
#include "support.h"

enum solid { BALL, BOX, CAPSULE, CYLINDER, HULL, MESH, SOLID_COUNT };

static const char *const solids[] = {
    "sphere, radius: 1",
    "box, half_extents: [0.6, 1, 0.8]",
    "capsule, radius: 0.7, height: 2.4",
    "cylinder, radius: 0.7, height: 2",
    "hull, points: [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]",
    ("mesh, vertices: [[-0.5, -0.5, -0.5], [1, -0.5, -0.5], [-0.5, 1, -0.5], [-0.5, -0.5, 1]], "
     "triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]"),
};

static bool solid_holds(enum solid solid, dvec3 p)
{
    dvec3 a = vec_abs(p);
    double across = p.x * p.x + p.z * p.z;
    switch (solid) {
    case BALL:
        return across + p.y * p.y < 1;
    case BOX:
        return a.x < 0.6 && a.y < 1 && a.z < 0.8;
    case CAPSULE:
        return across + scalar_square(scalar_max(a.y - 0.5, 0)) < 0.49;
    case CYLINDER:
        return across < 0.49 && a.y < 1;
    case HULL:
        return a.x + a.y + a.z < 1;
    default:
        return p.x > -0.5 && p.y > -0.5 && p.z > -0.5 && p.x + p.y + p.z < 0;
    }
}

#define PLANE(x, y, z, offset_)                                                                    \
    {                                                                                              \
        .normal = {{x, y, z}}, .offset = (offset_)                                                 \
    }
#define ROUND(x, y, z, radius_)                                                                    \
    {                                                                                              \
        .center = {{x, y, z}}, .radius = (radius_)                                                 \
    }

enum { FLAT_POOLS = 5 };
static const struct fluid_pool pools[] = {
    {1, {PLANE(0.48, 0.6, 0.64, -0.2)}},
    {1, {PLANE(0.96, -0.28, 0, 0.3)}},
    {1, {PLANE(0, 0.96, -0.28, 0.65)}},
    {1, {PLANE(0, -1, 0, 0.2)}},
    {1, {PLANE(0.6, 0, -0.8, -0.25)}},
    {1, {ROUND(1, -2, 2, 3.1)}},
    {1, {ROUND(0.2, -0.5, 0, 0.8)}},
    {1, {ROUND(-0.2, -0.2, -0.1, 0.15)}},
    {1, {ROUND(0, -90, 0, 90.1)}},
    {3, {PLANE(0.48, 0.6, 0.64, 0.1), PLANE(1, 0, 0, 0.3), PLANE(0, -1, 0, 0.4)}},
    {2, {PLANE(0, 1, 0, 0.1), ROUND(-0.5, 0, 0, 0.9)}},
};

static struct immersion immerse(const char *solid, const struct fluid_pool *pool)
{
    const struct model *model = start("bodies: [{shape: {type: %s}}]", solid)->model;
    return immerse_shape(pool, model_body(model, 0)->shapes.items[0]);
}

/* How far the convex wet part reaches from a point within it, by bisection. */
static double reach_from(enum solid solid, const struct fluid_pool *pool, dvec3 point,
                         dvec3 direction)
{
    double reach = 0;
    for (int bit = 0; bit < 30; bit++) {
        double further = reach + ldexp(2, -bit);
        dvec3 trial = vec_add_scaled(point, direction, further);
        if (solid_holds(solid, trial) && pool_contains(pool, trial))
            reach = further;
    }
    return reach;
}

/* Thin cones from a point within, toward a Fibonacci lattice on the sphere. */
static struct moments quadrature(enum solid solid, const struct fluid_pool *pool, dvec3 apex)
{
    enum { CONES = 60000 };
    struct moments sum = {0};
    for (int i = 0; i < CONES; i++) {
        double y = 1 - (2.0 * i + 1) / CONES, ring = sqrt(1 - y * y), turn = i * PI * (3 - sqrt(5));
        dvec3 direction = vec(ring * cos(turn), y, ring * sin(turn));
        double r = reach_from(solid, pool, apex, direction);
        portion_add(&sum, 4 * PI / CONES * r * r * r / 3,
                    vec_add_scaled(apex, direction, 0.75 * r));
    }
    return sum;
}

static void assert_portion(struct moments got, struct moments wanted, double tolerance)
{
    assert_near(got.size, wanted.size, tolerance);
    for (int axis = 0; axis < 3; axis++)
        assert_near(got.moment.at[axis], wanted.moment.at[axis], tolerance);
}

TEST_ROWS(the_submerged_volume_is_that_of_a_quadrature, SOLID_COUNT *COUNT_OF(pools))
{
    enum solid solid = row % SOLID_COUNT;
    const struct fluid_pool *pool = &pools[row / SOLID_COUNT];
    struct moments got = immerse(solids[solid], pool).volume;
    bool faceted = (solid == CAPSULE || solid == CYLINDER) ? row / SOLID_COUNT >= FLAT_POOLS
                                                           : solid == BALL && pool->count > 1;
    ck_assert(got.size > 0);
    assert_portion(got, quadrature(solid, pool, vec_scale(got.moment, 1 / got.size)),
                   faceted ? 0.003 * immerse(solids[solid], &(struct fluid_pool){0}).volume.size
                           : 1e-4);
}

TEST_ROWS(the_waterline_is_that_of_a_fine_polygon, SOLID_COUNT *FLAT_POOLS)
{
    enum { SIDES = 20000 };
    enum solid solid = row % SOLID_COUNT;
    const struct fluid_pool *pool = &pools[row / SOLID_COUNT];
    struct moments got = immerse(solids[solid], pool).waterline, wanted = {0};
    dvec3 normal = pool->boundaries->normal, u = vec_perpendicular(normal),
          v = vec_cross(normal, u);
    dvec3 hub = vec_scale(got.moment, 1 / (got.size + 1e-300)), last = hub;
    hub = vec_add_scaled(hub, normal, boundary_depth(pool->boundaries, hub));
    for (int i = 0; i <= SIDES; i++) {
        double turn = 2 * PI * i / SIDES;
        dvec3 direction = vec_add_scaled(vec_scale(u, cos(turn)), v, sin(turn));
        dvec3 next = vec_add_scaled(hub, direction,
                                    reach_from(solid, &(struct fluid_pool){0}, hub, direction));
        if (i > 0)
            portion_add(&wanted, vec_length(vec_sub(next, last)), vec_midpoint(next, last));
        last = next;
    }
    assert_portion(got, wanted, 1e-3);
}

static const struct {
    const char *solid;
    struct fluid_pool pool;
    double volume, waterline;
} closed_geometries[] = {
    {"sphere, radius: 2", {1, {PLANE(0, 1, 0, -1)}}, 5 * PI / 3, 2 * PI * 1.7320508075688772},
    {"sphere, radius: 1", {1, {ROUND(1, 0, 0, 1)}}, 5 * PI / 12, NAN},
    {"box, size: [2, 2, 2]", {1, {ROUND(1, 1, 1, 1)}}, PI / 6, NAN},
    {"box, size: [1, 2, 3]", {1, {PLANE(0, 1, 0, 0.5)}}, 4.5, 8},
    /* Archimedes' hoof: two thirds of the squared radius times its height. */
    {"cylinder, radius: 1, height: 2", {1, {PLANE(0.6, 0.8, 0, -0.8)}}, 0.5, NAN},
    {"cylinder, radius: 1, height: 4", {1, {PLANE(0.6, 0.8, 0, 0.4)}}, 2.5 * PI, NAN},
    {"cylinder, radius: 1, height: 4", {1, {PLANE(1, 0, 0, 0)}}, 2 * PI, 12},
    {"cylinder, radius: 1, height: 4", {1, {PLANE(1, 1e-16, 0, 0)}}, 2 * PI, 12},
    {"capsule, radius: 1, height: 4", {1, {PLANE(1, 0, 0, 0)}}, 5 * PI / 3, 4 + 2 * PI},
    {"capsule, radius: 1, height: 4", {1, {PLANE(0, 1, 0, 1)}}, 8 * PI / 3, 2 * PI},
    {"capsule, radius: 1, height: 4", {1, {PLANE(0, 1, 0, -1)}}, 2 * PI / 3, 2 * PI},
    /* An L, one metre thick, whose two arms break the surface apart. */
    {"mesh, vertices: [[0,0,0], [2,0,0], [2,1,0], [1,1,0], [1,2,0], [0,2,0], "
     "[0,0,1], [2,0,1], [2,1,1], [1,1,1], [1,2,1], [0,2,1]], triangles: [[0,2,1], [0,3,2], "
     "[0,4,3], [0,5,4], [6,7,8], [6,8,9], [6,9,10], [6,10,11], [0,1,7], [0,7,6], [1,2,8], [1,8,7], "
     "[2,3,9], [2,9,8], [3,4,10], [3,10,9], [4,5,11], [4,11,10], [5,0,6], [5,6,11]]",
     {1, {PLANE(0.6, 0.8, 0, 1.76)}},
     3 - (0.24 * 0.24 + 0.44 * 0.44) / 0.96,
     4 + 2 * (0.24 + 0.44) / 0.48},
};

TEST_ROWS(an_immersion_has_its_closed_form, COUNT_OF(closed_geometries))
{
    struct immersion got = immerse(closed_geometries[row].solid, &closed_geometries[row].pool);
    assert_near(got.volume.size, closed_geometries[row].volume, 1e-13);
    if (is_given(closed_geometries[row].waterline))
        assert_near(got.waterline.size, closed_geometries[row].waterline, 1e-13);
}

TEST(a_half_ball_has_its_centroid_three_eighths_down)
{
    struct moments half =
        immerse_ball(&(struct fluid_pool){1, {PLANE(0, 1, 0, 5)}}, vec(3, 5, 0), 2).volume;
    struct moments wanted = {0};
    portion_add(&wanted, 16 * PI / 3, vec(3, 4.25, 0));
    assert_portion(half, wanted, 1e-13);
}

TEST(a_sea_the_size_of_a_planet_is_flat)
{
    struct fluid_pool ocean = {1, {ROUND(0, -6.371e6, 0, 6.371e6)}};
    assert_near(immerse("box, size: [1, 1, 1]", &ocean).volume.size, 0.5, 0.75 / (2 * 6.371e6));
}
