/* The points of contacts that have more than one, where geometry says they are. */
#include "geometries.h"

#define UP vec(0, 1, 0)

enum { FLOORS = 6 };

/* Each kind of level floor, with its top at y = 0. */
static struct placed_geometry floor_of(int kind, struct arena *arena, struct geometry *geometry)
{
    enum { SIDE = 14 };
    dvec3 *vertices = ARENA_NEW(arena, dvec3, (size_t)SIDE * SIDE);
    ck_assert(vertices);
    for (int z = 0; z < SIDE; z++)
        for (int x = 0; x < SIDE; x++)
            vertices[z * SIDE + x] = vec(0.25 * x - 1.5, 0, 0.25 * z - 1.5);
    const struct geometry geometries[FLOORS] = {box_geometry(vec(500, 1, 500)),
                                                frustum_geometry(arena, 7, 9, 8, 1),
                                                cylinder_geometry(8, 1),
                                                plane_geometry(UP, 0),
                                                grid_geometry(arena, SIDE, SIDE, vertices, false),
                                                grid_geometry(arena, SIDE, SIDE, vertices, true)};
    *geometry = geometries[kind];
    return upright(geometry, vec(0, geometry_is_convex(geometry) ? -1 : 0, 0));
}

static struct manifold only_manifold(struct placed_geometry a, struct placed_geometry b,
                                     double margin, dvec3 normal, int count)
{
    struct manifold found[MAX_MANIFOLDS];
    ck_assert_int_eq(narrow_collide(&a, &b, margin, found), 1);
    assert_same_vector(found->normal, normal, 1e-14);
    ck_assert_int_eq(found->count, count);
    return found[0];
}

static void assert_has_point(const struct manifold *manifold, dvec3 position, double gap)
{
    double error = INFINITY;
    for (int i = 0; i < manifold->count; i++)
        error = fmin(error, vec_length(vec_sub(manifold->points[i].position, position)) +
                                fabs(manifold->points[i].gap - gap));
    assert_near(error, 0, 1e-12);
}

static dvec3 point_of(const struct placed_geometry *placed, dvec3 local)
{
    return vec_add(placed->position, mat_apply(placed->rotation, local));
}

static const double lifts[] = {0, 1e-10, -1e-10, 0.02, -0.02};
static const double tilts[] = {0, 1e-9, 1e-5, 0.05};

/* The poses of something that rests, sinks, hovers or leans, over seams and between them. */
enum { POSES = 60 };
static struct placed_geometry pose(const struct geometry *geometry, double height, dquat lying,
                                   int index)
{
    dquat yaw = quat_from_axis_angle(UP, index % 3 * 0.4);
    dquat orientation =
        quat_integrate(quat_mul(yaw, lying), vec_scale(vec(0.6, 0, 0.8), tilts[index % 4]));
    return place(geometry, vec(index % 3 * 0.07, height + lifts[index % 5], 0), orientation);
}

TEST_ROWS(a_box_stands_on_its_four_corners, FLOORS)
{
    struct arena arena = {0};
    struct geometry ground, box = box_geometry(vec(0.5, 0.25, 0.375));
    struct placed_geometry floor = floor_of(row, &arena, &ground);
    for (int i = 0; i < POSES; i++) {
        struct placed_geometry a = pose(&box, 0.25, quat_identity(), i);
        struct manifold found = only_manifold(a, floor, 0.1, UP, 4);
        for (int k = 0; k < 4; k++) {
            dvec3 corner = point_of(&a, vec(k & 1 ? 0.5 : -0.5, -0.25, k & 2 ? 0.375 : -0.375));
            assert_has_point(&found, corner, corner.y);
        }
    }
    arena_free(&arena);
}

TEST_ROWS(round_shapes_touch_beneath_their_axes, FLOORS)
{
    struct arena arena = {0};
    struct geometry ground, ball = ball_geometry(0.3);
    struct geometry rollers[] = {capsule_geometry(0.3, 0.5), cylinder_geometry(0.3, 0.5)};
    struct placed_geometry floor = floor_of(row, &arena, &ground);
    for (int i = 0; i < 2 * POSES; i++) {
        struct placed_geometry a =
            pose(&rollers[i / POSES], 0.3, quat_from_euler(vec(0, 0.7, PI / 2)), i);
        struct manifold found = only_manifold(a, floor, 0.1, UP, 2);
        dvec3 axis = mat_column(a.rotation, 1);
        dvec3 up = i < POSES ? UP : vec_normalize(vec_reject(UP, axis));
        for (int end = -1; end < 2; end += 2) {
            dvec3 lowest = vec_add_scaled(vec_add_scaled(a.position, axis, 0.5 * end), up, -0.3);
            assert_has_point(&found, lowest, lowest.y);
        }
        a.geometry = &ball;
        found = only_manifold(a, floor, 0.1, UP, 1);
        assert_has_point(&found, vec_add_scaled(a.position, UP, -0.3), a.position.y - 0.3);
    }
    arena_free(&arena);
}

TEST_ROWS(a_cylinder_stands_on_its_lowest_point_and_spans_its_cap, FLOORS)
{
    struct arena arena = {0};
    struct geometry ground, cylinder = cylinder_geometry(0.5, 0.25);
    struct placed_geometry floor = floor_of(row, &arena, &ground);
    for (int i = 0; i < POSES; i++) {
        struct placed_geometry a = pose(&cylinder, 0.25, quat_identity(), i);
        struct manifold found = only_manifold(a, floor, 0.1, UP, 4);
        assert_near(min_gap(&found), -reach_along(&a, vec_negate(UP)), 2e-12);
        const struct manifold_point *p = found.points;
        dvec3 area =
            vec_cross(vec_sub(p[2].position, p[0].position), vec_sub(p[3].position, p[1].position));
        /* The largest square in the cap has 0.5. */
        ck_assert_double_gt(fabs(area.y) / 2, 0.42);
        for (int k = 0; k < 4; k++) {
            assert_near(p[k].gap, p[k].position.y, 1e-12);
            assert_near(height_above(&a, p[k].position), 0, 1e-12);
        }
    }
    arena_free(&arena);
}

TEST(equal_boxes_touch_over_a_face_an_edge_or_a_corner)
{
    struct geometry box = box_geometry(vec_all(0.001));
    struct placed_geometry a = upright(&box, vec_zero());
    for (int i = 0; i < 27; i++) {
        int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1, shifts = x * x + y * y + z * z;
        if (shifts == 0)
            continue;
        struct placed_geometry b = upright(&box, vec_scale(vec(x, y, z), 0.002));
        struct manifold found;
        ck_assert_int_eq(narrow_collide(&a, &b, 0, &found), 1);
        ck_assert_int_eq(found.count, 8 >> shifts);
        assert_near(vec_norm1(found.normal), 1, 0);
        assert_near(vec_dot(found.normal, b.position), -0.002, 0);
        assert_near(min_gap(&found), 0, 0);
    }
}

TEST(a_box_slides_on_to_the_next_with_an_upward_normal)
{
    struct geometry box = box_geometry(vec_all(0.5));
    struct placed_geometry a = upright(&box, vec_zero());
    only_manifold(a, upright(&box, vec(1 - 2e-9, -1 + 1e-9, 0.1)), 0.01, UP, 2);
    only_manifold(a, upright(&box, vec(1 - 1e-9, -1 + 2e-9, 0.1)), 0.01, vec(-1, 0, 0), 2);
    only_manifold(a, upright(&box, vec(0.999, -1, 0)), 0.01, UP, 4);
}

TEST(a_twisted_box_keeps_the_same_points_as_it_trembles)
{
    struct geometry box = box_geometry(vec_all(0.5));
    struct placed_geometry b = upright(&box, vec(0, -1, 0));
    dquat twist = quat_from_axis_angle(UP, PI / 4);
    struct manifold first = only_manifold(place(&box, vec_zero(), twist), b, 0.01, UP, 4);
    uint64_t stream = 6;
    for (int i = 0; i < 100; i++) {
        dquat trembling = quat_integrate(twist, vec_scale(random_direction(&stream), 1e-14));
        struct manifold found = only_manifold(place(&box, vec_zero(), trembling), b, 0.01, UP, 4);
        for (int k = 0; k < 4; k++)
            assert_has_point(&found, first.points[k].position, 0);
    }
}

TEST_ROWS(parallel_rollers_touch_at_the_ends_of_what_they_share, 4)
{
    struct geometry rollers[] = {capsule_geometry(0.25, 1), cylinder_geometry(0.25, 1)};
    struct manifold found =
        only_manifold(upright(&rollers[row / 2], vec_zero()),
                      upright(&rollers[row % 2], vec(0.3, 0.5, 0.4)), 0.1, vec(-0.6, 0, -0.8), 2);
    assert_has_point(&found, vec(0.15, -0.5, 0.2), 0);
    assert_has_point(&found, vec(0.15, 1, 0.2), 0);
}

TEST(capsules_that_cross_slightly_touch_only_where_they_cross)
{
    struct geometry capsule = capsule_geometry(0.25, 1);
    struct placed_geometry b =
        place(&capsule, vec(0.5, 0, 0), quat_from_axis_angle(vec_axis(0), 0.1));
    struct manifold found = only_manifold(upright(&capsule, vec_zero()), b, 1e-3, vec(-1, 0, 0), 1);
    assert_has_point(&found, vec(0.25, 0, 0), 0);
}

TEST(offset_caps_touch_round_the_lens_that_they_share)
{
    struct geometry coin = cylinder_geometry(0.5, 0.1);
    struct manifold found =
        only_manifold(upright(&coin, vec_zero()), upright(&coin, vec(0.6, -0.2, 0)), 0.01, UP, 4);
    assert_has_point(&found, vec(0.3, -0.1, 0.4), 0);
    assert_has_point(&found, vec(0.3, -0.1, -0.4), 0);
    assert_has_point(&found, vec(0.5, -0.1, 0), 0);
    assert_has_point(&found, vec(0.1, -0.1, 0), 0);
}

TEST(faces_of_hundreds_of_corners_touch_round_their_rims)
{
    struct arena arena = {0};
    struct geometry drum = frustum_geometry(&arena, 700, 1, 1, 0.5);
    struct manifold found =
        only_manifold(upright(&drum, vec_zero()), upright(&drum, vec(0, -1, 0)), 0.01, UP, 4);
    for (int i = 0; i < 4; i++) {
        dvec3 side = vec_sub(found.points[i].position, found.points[(i + 1) % 4].position);
        assert_near(vec_length(side), sqrt(2), 0.3);
        assert_near(found.points[i].gap, 0, 1e-15);
    }
    arena_free(&arena);
}
