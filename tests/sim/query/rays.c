#include "sim/geometry/narrow/narrow.h"
#include "sim/math/random.h"
#include "sim/sensing/sensing.h"
#include "support.h"

#define TETRAHEDRON                                                                                \
    "{type: mesh, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], "                        \
    "triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}"
#define RAMP "{type: heightfield, heights: [[0, 4], [0, 4]], size: [4, 1, 4]}"
#define HALF_ROOT_2 0.70710678118654752
#define THIRD_ROOT_3 0.57735026918962576

/* Each is seen from straight above, from a height of 10. */
static const struct {
    const char *body;
    double x, z, height, normal[3];
} tops[] = {
    {"shape: {type: sphere, radius: 5}", 3, 0, 4, {0.6, 0.8, 0}},
    {"shape: {type: capsule, radius: 1, height: 6}", 0, 0.6, 2.8, {0, 0.8, 0.6}},
    {"shape: {type: capsule, radius: 1, height: 6}, orientation: {euler: [0, 0, 90*deg]}",
     1,
     0.6,
     0.8,
     {0, 0.8, 0.6}},
    {"shape: {type: cylinder, radius: 1, height: 6}", 0.7, 0.7, 3, {0, 1, 0}},
    {"shape: {type: cylinder, radius: 1, height: 6, orientation: {euler: [0, 0, 90*deg]}}",
     2.9,
     0.6,
     0.8,
     {0, 0.8, 0.6}},
    {"shape: {type: box, size: [2, 2, 2]}, orientation: {euler: [0, 0, 45*deg]}",
     1,
     0,
     2 * HALF_ROOT_2 - 1,
     {HALF_ROOT_2, HALF_ROOT_2, 0}},
    {"shape: {type: plane, normal: [3, 4, 0], offset: 4}", 4, 7, 2, {0.6, 0.8, 0}},
    {"type: static, shape: " TETRAHEDRON,
     0.2,
     0.3,
     0.5,
     {THIRD_ROOT_3, THIRD_ROOT_3, THIRD_ROOT_3}},
    {"shape: " TETRAHEDRON, 0.2, 0.3, 0.5, {THIRD_ROOT_3, THIRD_ROOT_3, THIRD_ROOT_3}},
    {"shape: " RAMP, 1, 1, 3, {-HALF_ROOT_2, HALF_ROOT_2, 0}},
};

TEST_ROWS(each_shape_is_hit_where_geometry_says, COUNT_OF(tops))
{
    const struct world *world =
        start("bodies: [{%s}]\nrays: [{origin: [%g, 10, %g], direction: [0, -2, 0]}]",
              tops[row].body, tops[row].x, tops[row].z);
    const struct ray_hit *hit = world->state->ray_hits;
    assert_near(hit->distance, 10 - tops[row].height, 1e-13);
    assert_near(value(world, "ray_0.point.y * ray_0.hit"), tops[row].height, 1e-13);
    for (int axis = 0; axis < 3; axis++)
        assert_near(hit->normal.at[axis], tops[row].normal[axis], 1e-13);
}

static double gap_to(const struct model *model, const struct kinematics *bodies, uint32_t body,
                     dvec3 point)
{
    const struct geometry probe = {GEOMETRY_BALL, 1, .inner_radius = 1, .outer_radius = 1};
    const struct shape *shape = model_body(model, body)->shapes.items[0];
    struct placed_geometry ball = {&probe, vec_zero(), mat_scalar(1)};
    struct placed_geometry other = {&shape->geometry,
                                    vec_sub(kinematics_origin(bodies, model, body), point),
                                    mat_from_quat(bodies->orientation[body])};
    struct manifold manifolds[MAX_MANIFOLDS];
    double gap = 5;
    for (int m = narrow_collide(&ball, &other, 4, manifolds); m-- > 0;)
        for (int i = 0; i < manifolds[m].count; i++)
            gap = fmin(gap, manifolds[m].points[i].gap + 1);
    return gap;
}

/* Steps along the ray by the least distance to any body, which the narrow phase gives. */
static double march(const struct world *world, const struct ray *ray)
{
    double distance = 0, step = 1;
    while (step > 1e-10 && distance < ray->length) {
        step = INFINITY;
        for (uint32_t body = 0; body < world->model->body_count; body++)
            step = fmin(step, gap_to(world->model, &world->state->bodies, body,
                                     vec_add_scaled(ray->origin, ray->unit, distance)));
        distance += step;
    }
    return fmin(distance, ray->length);
}

#define STREWN                                                                                     \
    "repeat: {i: 5}, orientation: random, angular_velocity: [1, 2, 3], velocity: [i - 2, 0, 1], "  \
    "collides_with: [], position: ['uniform(-3, 3)', 'uniform(-3, 3)', 'uniform(-3, 3)']"

TEST(rays_through_a_moving_crowd_agree_with_marching_on_any_threads)
{
    const struct scene *scene = load(
        "world: {gravity: [0, 0, 0], dt: 0.1, ticks: 5}\nbodies:\n"
        "- {name: 'a{i}', " STREWN ", shape: {type: sphere, radius: 0.7}}\n"
        "- {name: 'b{i}', " STREWN ", shape: {type: box, size: [1, 2, 0.5]}}\n"
        "- {name: 'c{i}', " STREWN ", shape: {type: capsule, radius: 0.4, height: 3}}\n"
        "- {name: 'd{i}', " STREWN ", shape: {type: cylinder, radius: 0.8, height: 1}}\n"
        "- {name: 'e{i}', " STREWN ", shape: " TETRAHEDRON "}\n"
        "rays: [{name: 'r{i}', repeat: {i: 300}, origin: [9*cos(i), 9*sin(i), 0], length: 14, "
        "direction: ['normal(0, 0.2) - cos(i)', 'normal(0, 0.2) - sin(i)', 'normal(0, 0.2)']}]");
    const struct world *world = finish(start_on(scene, machine_detect(3)));
    int hits = 0;
    for (size_t i = 0; i < 300; i++) {
        assert_near(world->state->ray_hits[i].distance, march(world, model_ray(world->model, i)),
                    1e-6);
        hits += world->state->ray_hits[i].body != NO_INDEX;
    }
    ck_assert(hits > 60 && hits < 280);
}

/* The hull of three balls is the union of the balls between them. */
static double gap_to_rounded(const struct ball_hull *rounded, dvec3 point)
{
    enum { PARTS = 60 };
    double gap = INFINITY;
    for (int i = 0; i <= PARTS; i++) {
        for (int j = 0; i + j <= PARTS; j++) {
            dvec3 weights = vec_scale(vec(i, j, PARTS - i - j), 1.0 / PARTS), away = point;
            double radius = 0;
            for (int c = 0; c < 3; c++) {
                away = vec_add_scaled(away, rounded->centers[c], -weights.at[c]);
                radius += weights.at[c] * rounded->radii[c];
            }
            gap = fmin(gap, vec_length(away) - radius);
        }
    }
    return gap;
}

static dvec3 random_point(uint64_t *stream)
{
    dvec3 point;
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = random_uniform(stream) - 0.5;
    return point;
}

TEST(a_triangle_with_uneven_radii_is_entered_and_left_at_its_surface)
{
    uint64_t stream = 7;
    for (int trial = 0; trial < 200; trial++) {
        struct ball_hull rounded = {3};
        for (int c = 0; c < 3; c++) {
            rounded.centers[c] = random_point(&stream);
            rounded.radii[c] = 0.1 + 0.2 * random_uniform(&stream);
        }
        dvec3 within = vec_midpoint(rounded.centers[0], rounded.centers[1]);
        struct query_line line = {within, vec_normalize(random_point(&stream))};
        struct chord chord = line_through_ball_hull(line, &rounded);
        ck_assert(chord_contains_origin(chord));
        dvec3 entry = vec_add_scaled(within, line.unit, chord.entry.distance);
        assert_near(gap_to_rounded(&rounded, entry), 0, 1e-3);
        assert_near(gap_to_rounded(&rounded, vec_add(entry, chord.entry.normal)), 1, 1e-3);
        assert_near(gap_to_rounded(&rounded, vec_add_scaled(within, line.unit, chord.exit)), 0,
                    1e-3);
    }
}

#define ROW_OF_BALLS                                                                               \
    "bodies: [{name: 'b{i}', repeat: {i: 3}, type: static, layers: ['l{i}'], "                     \
    "position: [4*i, 0, 0], shape: {type: sphere, radius: 1}}]\n"
#define ELL                                                                                        \
    "world: {dimensions: 2}\nbodies: [{type: static, shape: {type: polygon, "                      \
    "points: [[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]]}}]\n"
#define CLOTH                                                                                      \
    "soft_bodies: [{name: s, mass: 1, particle_radius: 0.1, "                                      \
    "mesh: {type: cloth, size: [4, 4], resolution: [2, 2]}}]\n"
#define BLOB                                                                                       \
    "soft_bodies: [{name: s, mass: 1, particle_radius: 0.1, "                                      \
    "mesh: {type: sphere, radius: 1, subdivisions: 1}}]\n"

static const struct {
    const char *scene, *ray;
    double distance;
} choices[] = {
    {ROW_OF_BALLS, "direction: [1, 0, 0]", 3},
    {ROW_OF_BALLS, "direction: [1, 0, 0], hit_from_inside: true", 0},
    {ROW_OF_BALLS, "direction: [1, 0, 0], collides_with: [l2]", 7},
    {ROW_OF_BALLS, "direction: [1, 0, 0], enabled: false", 20},
    {ROW_OF_BALLS, "direction: [1, 0, 0], body: b1, origin: [-2, 0, 0]", 5},
    {ROW_OF_BALLS, "direction: [0, 1, 0]", 20},
    {"bodies: [{shape: " RAMP "}]\n", "direction: [0, 1, 0]", 20},
    {"bodies: [{shape: " RAMP "}]\n", "direction: [0, -1, 0], hit_from_inside: true", 0},
    {"bodies: [{type: static, shape: " TETRAHEDRON "}]\n",
     "origin: [0.1, 0.2, 0.3], direction: [0, -1, 0]", 0.2},
    {"bodies: [{mass: 1, position: [1, 0, 0]}]\n", "direction: [1, 0, 0]", 20},
    {ELL, "origin: [3, 3], direction: [0, -1]", 2},
    {ELL, "origin: [3, 0.5], direction: [-1, 0]", 20},
    {ELL, "origin: [0.5, 3], direction: [0, -1]", 20},
    {ELL, "origin: [0.5, 0.5], direction: [1, 0]", 20},
    {CLOTH, "origin: [0.7, 3, 0.2], direction: [0, -1, 0]", 2.9},
    {CLOTH, "origin: [5, 0.06, 0.2], direction: [-1, 0, 0]", 2.92},
    {BLOB, "direction: [1, 0, 0]", 20},
    {BLOB, "direction: [1, 0, 0], hit_from_inside: true", 0},
};

TEST_ROWS(a_ray_passes_over_what_it_should, COUNT_OF(choices))
{
    assert_near(
        value(start("%srays: [{name: r, length: 20, %s}]", choices[row].scene, choices[row].ray),
              "r.distance"),
        choices[row].distance, 1e-13);
}

TEST(a_ray_turns_with_its_body_and_events_switch_it)
{
    const struct world *world = simulate(
        "world: {dt: 0.01, duration: 1}\n"
        "bodies: [{shape: {type: plane}}, {name: head, type: kinematic, position: [0, 2, 0], "
        "angular_velocity: [0, 0, 1]}]\n"
        "rays: [{name: r, body: head, direction: [0, -1, 0], length: 9, enabled: false}]\n"
        "events: [{at: 0.5, enable: r}]\n"
        "expect: [{value: r.distance, at: 0.4, equals: 9, within: 0}]");
    assert_near(value(world, "r.distance"), 2 / cos(1), 1e-12);
    assert_sound(world);
}
