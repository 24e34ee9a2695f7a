/* Every pair of convex geometries against brute force.
 *
 * The true gap is the greatest separation along any direction. So the normal must have the reported
 * gap as its separation, and a search over directions must find none greater. Convex geometries
 * that are apart have a witness as well: a point of each, that far apart. */
#include "geometries.h"

enum { KINDS = GEOMETRY_PLANE, PAIRS = KINDS * KINDS, TRIALS = 240 };

static double separation(const struct placed_geometry *a, const struct placed_geometry *b,
                         dvec3 normal)
{
    return -reach_along(a, vec_negate(normal)) - reach_along(b, normal);
}

/* Random steps, that shrink from anywhere on the sphere to nothing. */
static double search(const struct placed_geometry *a, const struct placed_geometry *b, dvec3 best,
                     double step, uint64_t *stream)
{
    double most = separation(a, b, best);
    for (int i = 0; i < 400; i++) {
        dvec3 trial = vec_normalize(vec_add_scaled(best, random_direction(stream), step));
        double gap = separation(a, b, trial);
        if (gap > most) {
            most = gap;
            best = trial;
        } else if (i > 100) {
            step *= 0.95;
        }
    }
    return most;
}

static struct manifold check_pair(const struct placed_geometry *a, const struct placed_geometry *b,
                                  uint64_t *stream)
{
    double small = fmin(a->geometry->outer_radius, b->geometry->outer_radius);
    double large = fmax(a->geometry->outer_radius, b->geometry->outer_radius);
    bool curved = a->geometry->kind == GEOMETRY_CYLINDER || b->geometry->kind == GEOMETRY_CYLINDER;
    double tolerance = (curved ? 1e-9 : 2e-11) * small + 5e-14 * large;
    struct manifold found, none;
    ck_assert_int_eq(narrow_collide(a, b, 100 * large, &found), 1);
    double gap = min_gap(&found);
    /* A normal's rounding is multiplied by the length of what it is measured across. */
    double lever = large / small;
    assert_near(vec_length(found.normal), 1, 1e-14);
    assert_near(separation(a, b, found.normal), gap, tolerance * lever);
    assert_near(fmax(search(a, b, found.normal, 3, stream), gap), gap, tolerance);
    assert_near(fmax(search(a, b, found.normal, 1e-3, stream), gap), gap, tolerance);

    double miss = INFINITY;
    for (int i = 0; i < found.count; i++) {
        dvec3 on_a = found.points[i].position;
        dvec3 on_b = vec_add_scaled(on_a, found.normal, -found.points[i].gap);
        if (found.points[i].gap <= gap + tolerance)
            miss = fmin(miss, fmax(height_above(a, on_a), height_above(b, on_b)));
    }
    /* The gap is least at the nearest points, so it fixes them only to the root of its accuracy. */
    assert_near(miss, 0, 1e-6 * sqrt(large * (small + fabs(gap))));

    if (gap > 0)
        ck_assert_int_eq(
            narrow_collide(a, b, fmax(gap - 2 * tolerance, 0), &none) && gap > 2 * tolerance, 0);
    ck_assert_int_eq(narrow_collide(a, b, fmax(gap, 0) + 2 * tolerance, &none), 1);
    return found;
}

/* As they are, and then drawn together until they just touch, nearly do, or just overlap. */
static void check_approach(struct placed_geometry a, struct placed_geometry b, uint64_t *stream)
{
    static const double gaps[] = {0, 1e-9, -1e-9, 1e-4, -1e-4};
    struct manifold found = check_pair(&a, &b, stream);
    double size = fmin(a.geometry->outer_radius, b.geometry->outer_radius);
    double wanted = size * gaps[(int)(5 * random_uniform(stream))];
    b.position = vec_add_scaled(b.position, found.normal, min_gap(&found) - wanted);
    check_pair(&a, &b, stream);
}

TEST_ROWS(convex_shapes_in_any_pose_agree_with_brute_force, PAIRS)
{
    static const double sizes[] = {1e-3, 1, 6e6};
    uint64_t stream = random_mix(1, (uint64_t)row);
    struct arena arena = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        double size = sizes[trial % 3];
        struct geometry a = random_geometry(&arena, row / KINDS, size, false, &stream);
        struct geometry b = random_geometry(&arena, row % KINDS, size, false, &stream);
        double apart = size * random_uniform(&stream) * (trial % 5 ? 3 : 20);
        dvec3 position = vec_scale(random_direction(&stream), apart);
        struct placed_geometry first = place(&a, vec_zero(), random_orientation(&stream));
        check_approach(first, place(&b, position, random_orientation(&stream)), &stream);
    }
    arena_free(&arena);
}

static dquat quarter_turns(uint64_t *stream)
{
    dvec3 angles;
    for (int i = 0; i < 3; i++)
        angles.at[i] = PI / 2 * floor(4 * random_uniform(stream));
    return quat_from_euler(angles);
}

TEST_ROWS(convex_shapes_in_line_and_nearly_so_agree_with_brute_force, PAIRS)
{
    static const double tilts[] = {0, 0, 1e-13, 1e-10, 1e-7, 1e-4, 1e-2};
    uint64_t stream = random_mix(2, (uint64_t)row);
    struct arena arena = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct geometry a = random_geometry(&arena, row / KINDS, 1, trial % 3, &stream);
        struct geometry b = random_geometry(&arena, row % KINDS, 1, trial % 3, &stream);
        dvec3 position;
        for (int i = 0; i < 3; i++)
            position.at[i] = floor(11 * random_uniform(&stream)) / 2 - 2.5;
        dquat frame = trial % 2 ? random_orientation(&stream) : quat_identity();
        dquat turn = trial % 5 ? quarter_turns(&stream) : quat_identity();
        turn = quat_integrate(turn, vec_scale(random_direction(&stream), tilts[trial % 7]));
        check_approach(place(&a, vec_zero(), frame),
                       place(&b, quat_rotate(frame, position), quat_mul(frame, turn)), &stream);
    }
    arena_free(&arena);
}

TEST_ROWS(a_centimetre_meets_a_kilometre, PAIRS)
{
    uint64_t stream = random_mix(3, (uint64_t)row);
    struct arena arena = {0};
    for (int trial = 0; trial < TRIALS / 4; trial++) {
        struct geometry a = random_geometry(&arena, row / KINDS, 0.01, false, &stream);
        struct geometry b = random_geometry(&arena, row % KINDS, 1000, false, &stream);
        dvec3 position = vec_scale(random_direction(&stream), 1800);
        struct placed_geometry first = place(&a, vec_zero(), random_orientation(&stream));
        check_approach(first, place(&b, position, random_orientation(&stream)), &stream);
    }
    arena_free(&arena);
}

TEST_ROWS(a_hull_of_a_thousand_vertices_agrees_with_brute_force, KINDS)
{
    uint64_t stream = random_mix(4, (uint64_t)row);
    struct arena arena = {0};
    struct geometry hull = frustum_geometry(&arena, 500, 1, 0.7, 0.5);
    for (int trial = 0; trial < 10; trial++) {
        struct geometry a =
            row == GEOMETRY_POLYTOPE ? hull : random_geometry(&arena, row, 1, false, &stream);
        dvec3 position = vec_scale(random_direction(&stream), 1.8);
        dquat turn = trial % 2 ? random_orientation(&stream) : quarter_turns(&stream);
        check_approach(upright(&a, vec_zero()), place(&hull, position, turn), &stream);
    }
    arena_free(&arena);
}

TEST_ROWS(planes_supports_and_extents_agree_with_the_reach, KINDS)
{
    uint64_t stream = random_mix(5, (uint64_t)row);
    struct arena arena = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct geometry geometry = random_geometry(&arena, row, 1, false, &stream);
        struct geometry flat = plane_geometry(random_direction(&stream), 0.3);
        dvec3 position = random_direction(&stream);
        struct placed_geometry a = place(&geometry, position, random_orientation(&stream));
        struct placed_geometry b = place(&flat, vec(0.2, -1, 0.4), random_orientation(&stream));
        dvec3 up = mat_apply(b.rotation, flat.plane.normal), low, high;
        double level = 0.3 + vec_dot(up, b.position);
        struct manifold found;
        ck_assert_int_eq(narrow_collide(&a, &b, 10, &found), 1);
        assert_same_vector(found.normal, up, 0);
        assert_near(min_gap(&found), -reach_along(&a, vec_negate(up)) - level, 1e-14);
        for (int i = 0; i < found.count; i++)
            assert_near(vec_dot(found.points[i].position, up) - level, found.points[i].gap, 1e-14);

        dvec3 farthest = placed_support(&a, vec_scale(up, 3));
        assert_near(vec_dot(farthest, up), reach_along(&a, up), 1e-14);
        assert_near(height_above(&a, farthest), 0, 1e-14);
        placed_aabb(&a, &low, &high);
        for (int axis = 0; axis < 3; axis++) {
            assert_near(high.at[axis], reach_along(&a, vec_axis(axis)), 1e-14);
            assert_near(low.at[axis], -reach_along(&a, vec_negate(vec_axis(axis))), 1e-14);
        }
    }
    arena_free(&arena);
}
