/* Convex geometries against surfaces that bend: ridges, valleys, ledges and hills. */
#include "geometries.h"

#define UP vec(0, 1, 0)

enum { KINDS = GEOMETRY_PLANE };

/* A profile in x and y, drawn out along z from -4 to 4. */
static struct geometry extrusion(struct arena *arena, const double (*profile)[2], uint32_t count)
{
    enum { ROWS = 9 };
    dvec3 *vertices = ARENA_NEW(arena, dvec3, (size_t)ROWS * count);
    ck_assert(vertices);
    for (uint32_t z = 0; z < ROWS; z++)
        for (uint32_t i = 0; i < count; i++)
            vertices[z * count + i] = vec(profile[i][0], profile[i][1], z - 4.0);
    return grid_geometry(arena, count, ROWS, vertices, false);
}

static const double level[][2] = {{-4, 0}, {-1, 0}, {0, 0}, {0.1, 0}, {1, 0}, {4, 0}};
static const double ledge[][2] = {{-4, 0}, {-1, 0}, {0, 0}, {0, -1}, {0, -4}};

TEST_ROWS(a_flat_mesh_is_a_plane_from_either_side, KINDS)
{
    static const double gaps[] = {0, 1e-9, -1e-9, 0.05, -0.05};
    uint64_t stream = random_mix(7, (uint64_t)row);
    struct arena arena = {0};
    struct geometry mesh = extrusion(&arena, level, COUNT_OF(level));
    for (int trial = 0; trial < 400; trial++) {
        struct geometry geometry = random_geometry(&arena, row, 0.7, false, &stream);
        struct placed_geometry b = place(&mesh, vec_zero(), random_orientation(&stream));
        struct placed_geometry a = place(&geometry, vec_zero(), random_orientation(&stream));
        dvec3 up = vec_scale(mat_column(b.rotation, 1), trial % 2 ? 1 : -1);
        /* Its lowest point is over a vertex, or anywhere. */
        dvec3 target = vec_scale(vec_reject(random_direction(&stream), up), trial % 3);
        b.position = vec_add_scaled(vec_add(placed_support(&a, vec_negate(up)), target), up,
                                    -gaps[trial % 5]);
        b.position = vec_add_scaled(b.position, target, -0.5);
        struct manifold found[MAX_MANIFOLDS];
        ck_assert_int_eq(narrow_collide(&a, &b, 0.3, found), 1);
        assert_same_vector(found->normal, up, 1e-14);
        assert_near(min_gap(found), gaps[trial % 5], 1e-11);
    }
    arena_free(&arena);
}

/* Outside the ledge, its mesh has the same surface as a box. */
TEST_ROWS(a_ledge_is_the_edge_of_a_box, KINDS)
{
    static const double gaps[] = {0, 1e-9, -1e-9, 1e-3, -1e-3};
    uint64_t stream = random_mix(8, (uint64_t)row);
    struct arena arena = {0};
    struct geometry mesh = extrusion(&arena, ledge, COUNT_OF(ledge)),
                    block = box_geometry(vec(2, 2, 4));
    struct placed_geometry b = upright(&mesh, vec_zero()), solid = upright(&block, vec(-2, -2, 0));
    for (int trial = 0; trial < 400; trial++) {
        struct geometry geometry = random_geometry(&arena, row, 0.5, false, &stream);
        dvec3 position = vec_add(vec(0.5, 0.5, 0), random_direction(&stream));
        struct placed_geometry a = place(&geometry, position, random_orientation(&stream));
        struct manifold wanted, found[MAX_MANIFOLDS];
        ck_assert_int_eq(narrow_collide(&a, &solid, 10, &wanted), 1);
        a.position = vec_add_scaled(position, wanted.normal, gaps[trial % 5] - min_gap(&wanted));
        /* A corner that comes to rest just on the edge has a whole fan of normals. */
        a.position = vec_add_scaled(a.position, vec(wanted.normal.y, -wanted.normal.x, 0), 0.01);
        ck_assert_int_eq(narrow_collide(&a, &solid, 10, &wanted), 1);
        int count = narrow_collide(&a, &b, 0.02, found);
        ck_assert_int_ge(count, 1);
        assert_near(min_gap(found), min_gap(&wanted), 1e-9);
        assert_same_vector(found->normal, wanted.normal, 1e-5);
        for (int i = 0; i < count; i++)
            ck_assert(found[i].normal.x > -1e-7 && found[i].normal.y > -1e-7);
    }
    arena_free(&arena);
}

TEST(a_box_slides_off_a_ledge_with_nothing_but_the_top_to_push_it)
{
    static const double depths[] = {0, 1e-12, 1e-9, 1e-4};
    struct arena arena = {0};
    struct geometry mesh = extrusion(&arena, ledge, COUNT_OF(ledge)),
                    box = box_geometry(vec_all(0.5));
    struct placed_geometry b = upright(&mesh, vec_zero());
    for (int step = -12; step < 8; step++) {
        for (int i = 0; i < 4; i++) {
            struct placed_geometry a = upright(&box, vec(step / 16.0, 0.5 - depths[i], 0.3));
            struct manifold found[MAX_MANIFOLDS];
            ck_assert_int_eq(narrow_collide(&a, &b, 0.2, found), 1);
            assert_same_vector(found->normal, UP, 1e-14);
            assert_near(min_gap(found), -depths[i], 1e-14);
            ck_assert_int_eq(found->count, 4);
        }
    }
    arena_free(&arena);
}

TEST(a_ball_in_a_valley_touches_both_slopes_and_not_the_crease)
{
    static const double valley[][2] = {{-4, 3}, {0, 0}, {4, 3}};
    struct arena arena = {0};
    struct geometry mesh = extrusion(&arena, valley, COUNT_OF(valley)), ball = ball_geometry(0.4);
    struct placed_geometry a = upright(&ball, vec(0, 0.5, 0)), b = upright(&mesh, vec_zero());
    struct manifold found[MAX_MANIFOLDS];
    ck_assert_int_eq(narrow_collide(&a, &b, 1, found), 2);
    assert_near(found[0].normal.x * found[1].normal.x, -0.36, 1e-15);
    for (int i = 0; i < 2; i++) {
        assert_near(found[i].normal.y, 0.8, 1e-15);
        assert_near(min_gap(&found[i]), 0, 1e-15);
    }
    arena_free(&arena);
}

/* The least gap to any triangle, each as a surface of its own. */
static double gap_to_triangles(const struct placed_geometry *a, const struct surface *whole)
{
    double least = INFINITY;
    for (uint32_t i = 0; i < whole->triangle_count; i++) {
        struct triangle triangle = whole->triangles[i];
        triangle.opposite[0] = triangle.opposite[1] = triangle.opposite[2] = NO_INDEX;
        struct bvh_node node = {whole->tree.nodes[0].bounds, 1, 0};
        struct surface alone = {whole->vertex_count, 1, whole->vertices, &triangle,
                                .tree = {1, 1, .nodes = &node}};
        struct geometry geometry = {GEOMETRY_SURFACE, .surface = &alone};
        struct placed_geometry b = upright(&geometry, vec_zero());
        struct manifold found[MAX_MANIFOLDS];
        if (narrow_collide(a, &b, 10, found))
            least = fmin(least, min_gap(found));
    }
    return least;
}

TEST_ROWS(the_gap_to_hills_is_that_to_their_nearest_triangle, KINDS)
{
    enum { SIDE = 6 };
    uint64_t stream = random_mix(9, (uint64_t)row);
    struct arena arena = {0};
    dvec3 vertices[SIDE * SIDE];
    for (int trial = 0; trial < 100; trial++) {
        for (int z = 0; z < SIDE; z++)
            for (int x = 0; x < SIDE; x++)
                vertices[z * SIDE + x] = vec(x - 2.5, -random_uniform(&stream), z - 2.5);
        struct geometry hills = grid_geometry(&arena, SIDE, SIDE, vertices, trial % 2);
        struct geometry geometry = random_geometry(&arena, row, 0.8, false, &stream);
        dvec3 position = vec_add(vec(0, 2.5, 0), random_direction(&stream));
        struct placed_geometry a = place(&geometry, position, random_orientation(&stream));
        struct placed_geometry b = upright(&hills, vec_zero());
        for (int step = 0; step < 3; step++) {
            double gap = gap_to_triangles(&a, hills.surface);
            struct manifold found[MAX_MANIFOLDS];
            ck_assert_int_ge(narrow_collide(&a, &b, gap + 0.2, found), 1);
            assert_near(min_gap(found), gap, 1e-9);
            a.position.y -= 0.99 * gap;
        }
    }
    arena_free(&arena);
}

TEST_ROWS(solid_ground_lifts_what_has_sunk_into_it, KINDS)
{
    static const dvec3 slope[] = {{{-4, -3, -4}}, {{4, 3, -4}}, {{-4, -3, 4}}, {{4, 3, 4}}};
    uint64_t stream = 10;
    struct arena arena = {0};
    struct geometry ground = grid_geometry(&arena, 2, 2, slope, true);
    struct geometry geometry = random_geometry(&arena, row, 0.5, false, &stream);
    dvec3 up = vec(-0.6, 0.8, 0);
    for (int step = 0; step < 8; step++) {
        struct placed_geometry a =
            place(&geometry, vec(0, 0.1 - 0.1 * step * step, 0), random_orientation(&stream));
        struct placed_geometry b = upright(&ground, vec_zero());
        struct manifold found[MAX_MANIFOLDS];
        ck_assert_int_eq(narrow_collide(&a, &b, 0, found), 1);
        assert_same_vector(found->normal, up, 1e-15);
        assert_near(min_gap(found), -reach_along(&a, vec_negate(up)), 1e-14);
    }
    arena_free(&arena);
}
