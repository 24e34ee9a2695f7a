/* The narrow phase's shortcuts, each against the search that it saves. */
#include "geometries.h"
#include "sim/geometry/mesh/polytope_index.h"
#include "sim/geometry/mesh/triangle_mesh.h"
#include "sim/geometry/narrow/cylinders.h"
#include "sim/geometry/narrow/epa.h"

enum { KINDS = GEOMETRY_PLANE, PAIRS = KINDS * KINDS, TRIALS = 200 };

static const double gaps[] = {0, 1e-9, -1e-9, 1e-4, -1e-4, -1e-3, -1e-2, 0.05, -0.05};
static const double tilts[] = {0, 1e-12, 1e-8, 1e-5, 1e-3, 0.05, 3};

static dquat nearly_square(double tilt, uint64_t *stream)
{
    dvec3 angles;
    for (int i = 0; i < 3; i++)
        angles.at[i] = PI / 2 * floor(4 * random_uniform(stream));
    return quat_integrate(quat_from_euler(angles), vec_scale(random_direction(stream), tilt));
}

/* Places b at one of the gaps from a, which is upright at the origin. */
static struct placed_geometry place_near(const struct placed_geometry *a, const struct geometry *b,
                                         int trial, uint64_t *stream)
{
    dvec3 position = vec_scale(random_direction(stream), 3);
    struct placed_geometry placed =
        place(b, position, nearly_square(tilts[trial % COUNT_OF(tilts)], stream));
    struct manifold found;
    ck_assert_int_eq(narrow_collide(a, &placed, 10, &found), 1);
    placed.position =
        vec_add_scaled(position, found.normal, min_gap(&found) - gaps[trial % COUNT_OF(gaps)]);
    return placed;
}

static double gap_by_reach(const struct placed_geometry *a, const struct placed_geometry *b,
                           dvec3 normal)
{
    return -reach_along(a, vec_negate(normal)) - reach_along(b, normal);
}

TEST_ROWS(an_index_gives_the_features_that_a_scan_does, 3)
{
    static const uint32_t sides[] = {9, 40, 500};
    uint64_t stream = random_mix(21, (uint64_t)row);
    struct arena arena = {0};
    struct geometry scanned = frustum_geometry(&arena, sides[row], 1, 0.7, row == 1 ? 1e-3 : 0.5);
    struct polytope polytope = *scanned.polytope;
    polytope.index = polytope_index_create(&arena, &polytope);
    ck_assert(polytope.index);
    struct geometry indexed = scanned;
    indexed.polytope = &polytope;
    for (int trial = 0; trial < TRIALS; trial++) {
        dvec3 direction = random_direction(&stream);
        for (int i = 0; i < 3 && trial % 2; i++) /* on the borders of cells, or zero */
            direction.at[i] = round(direction.at[i] * (trial % 5));
        struct placed_geometry a = upright(&scanned, vec_zero()), b = upright(&indexed, vec_zero());
        struct support_feature wanted = core_feature(&a, direction),
                               got = core_feature(&b, direction);
        assert_same_vector(got.point, wanted.point, 0);
        assert_same_vector(got.edge, wanted.edge, 0);
        ck_assert_uint_eq(got.face, wanted.face);

        dvec3 low[2], high[2];
        a.rotation = b.rotation = mat_from_quat(random_orientation(&stream));
        placed_aabb(&a, &low[0], &high[0]);
        placed_aabb(&b, &low[1], &high[1]);
        assert_same_vector(low[1], low[0], 0);
        assert_same_vector(high[1], high[0], 0);
    }
    arena_free(&arena);
}

TEST(a_round_hull_of_a_thousand_vertices_is_searched_in_a_few)
{
    enum { COUNT = 1000 };
    uint64_t stream = random_mix(22, 0);
    struct arena arena = {0};
    dvec3 vertices[COUNT];
    for (int i = 0; i < COUNT; i++)
        vertices[i] = random_direction(&stream);
    const struct polytope_index *index = polytope_index_create(
        &arena, &(struct polytope){.vertex_count = COUNT, .vertices = vertices});
    ck_assert(index);
    uint32_t searched = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        struct vertex_list cell = polytope_index_cell(index, vertices[i]);
        bool listed = false;
        for (uint32_t k = 0; k < cell.count; k++)
            listed |= index->candidates[cell.first + k] == i;
        ck_assert(listed);
        searched += cell.count;
    }
    ck_assert_uint_lt(searched, 6 * COUNT);
    arena_free(&arena);
}

/* Rods, drums and coins. */
TEST_ROWS(two_cylinders_seldom_need_a_search, 3)
{
    static const double half_lengths[] = {6, 1, 0.1};
    uint64_t stream = random_mix(23, (uint64_t)row);
    int solved = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        struct geometry first = cylinder_geometry(0.5, 0.5 * half_lengths[row]);
        struct geometry second = cylinder_geometry(trial % 2 ? 0.5 : 0.2, 0.4 * half_lengths[row]);
        struct placed_geometry a = upright(&first, vec_zero());
        struct placed_geometry b = place_near(&a, &second, trial, &stream);
        struct geometry_pair pair = geometry_pair(&a, &b, 10);
        struct separation got, searched;
        if (!cylinders_separation(&pair, &got))
            continue;
        solved++;
        struct gjk_simplex simplex;
        if (gjk(&pair, 10, &simplex, &searched) == GJK_OVERLAP)
            searched = epa(&pair, &simplex);
        assert_near(vec_length(got.normal), 1, 1e-14);
        assert_near(gap_by_reach(&a, &b, got.normal), got.gap, 1e-11);
        assert_near(fmax(gap_by_reach(&a, &b, searched.normal), got.gap), got.gap, 1e-11);
        if (got.gap > -1e-2) {
            assert_near(height_above(&a, got.point), 0, 1e-9);
            assert_near(height_above(&b, vec_add_scaled(got.point, got.normal, -got.gap)), 0, 1e-9);
        }
    }
    ck_assert_int_gt(solved, 2 * TRIALS * 3 / 4); /* the deepest gaps are most of a coin */
}

/* With no inner radius a shape may be a sheet, so none of its overlaps is taken for shallow. */
TEST_ROWS(a_guess_of_the_normal_does_not_change_the_gap, PAIRS)
{
    static const double errors[] = {0, 1e-3, 0.1, 5};
    uint64_t stream = random_mix(24, (uint64_t)row);
    struct arena arena = {0};
    for (int trial = 0; trial < TRIALS / 2; trial++) {
        struct geometry thin[2], solid[2];
        for (int i = 0; i < 2; i++) {
            solid[i] = thin[i] =
                random_geometry(&arena, i ? row % KINDS : row / KINDS, 1, trial % 2, &stream);
            if (solid[i].kind != GEOMETRY_ELLIPSOID)
                solid[i].inner_radius = 0.25;
        }
        struct placed_geometry a = upright(&thin[0], vec_zero());
        struct placed_geometry b = place_near(&a, &thin[1], trial, &stream);
        struct manifold wanted, got;
        ck_assert_int_eq(narrow_collide(&a, &b, 1, &wanted), 1);
        a.geometry = &solid[0];
        b.geometry = &solid[1];
        struct pressures pressures = {
            .last_normal = vec_normalize(vec_add_scaled(wanted.normal, random_direction(&stream),
                                                        errors[trial % COUNT_OF(errors)]))};
        ck_assert_int_eq(narrow_collide_loaded(&a, &b, 1, &pressures, &got), 1);
        assert_near(min_gap(&got), min_gap(&wanted), 1e-9);
        assert_near(gap_by_reach(&a, &b, got.normal), min_gap(&got), 1e-9);
    }
    arena_free(&arena);
}

TEST_ROWS(triangles_that_are_culled_by_their_normals_have_no_contact, KINDS)
{
    enum { SIDE = 17 };
    uint64_t stream = random_mix(25, (uint64_t)row);
    struct arena arena = {0};
    dvec3 vertices[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        int column = i % SIDE, line = i / SIDE;
        double x = 0.25 * column - 2, z = 0.25 * line - 2;
        vertices[i] = vec(x, 0.15 * sin(2 * x + 0.3) * cos(1.5 * z + 0.2), z);
    }
    struct geometry plain = grid_geometry(&arena, SIDE, SIDE, vertices, false), culled = plain;
    struct surface surface = *plain.surface;
    ck_assert(surface_build_bvh(&arena, &surface));
    culled.surface = &surface;
    for (int trial = 0; trial < TRIALS / 4; trial++) {
        struct geometry geometry = random_geometry(&arena, row, 0.3, false, &stream);
        dvec3 position = vec_mul(random_direction(&stream), vec(2.1, 0, 2.1));
        position.y = trial % 2 ? 0.8 : -0.8;
        struct placed_geometry a =
            place(&geometry, position, nearly_square(tilts[trial % COUNT_OF(tilts)], &stream));
        struct placed_geometry b = upright(&plain, vec_zero()), c = upright(&culled, vec_zero());
        struct manifold wanted[MAX_MANIFOLDS], got[MAX_MANIFOLDS];
        ck_assert_int_gt(narrow_collide(&a, &b, 1, wanted), 0);
        a.position = vec_add_scaled(position, wanted->normal,
                                    gaps[trial % COUNT_OF(gaps)] / 2 - min_gap(wanted));
        int count = narrow_collide(&a, &b, 0.1, wanted);
        ck_assert_int_eq(narrow_collide(&a, &c, 0.1, got), count);
        for (int i = 0; i < count; i++)
            assert_near(min_gap(&got[i]), min_gap(&wanted[i]), 1e-9);
    }
    arena_free(&arena);
}
