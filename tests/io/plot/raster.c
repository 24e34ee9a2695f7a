/* The depth buffer, and the camera in front of it. */
#include "io/plot/frame/raster.h"
#include "io/plot/frame/camera.h"
#include "support.h"

enum { SIDE = 16 };

/* Covers the raster and much more, at the depth `slope` (x - SIDE / 2). */
static void fill_ramp(struct raster *raster, float slope, struct raster_paint paint)
{
    struct raster_corner corners[4];
    for (int i = 0; i < 4; i++) {
        float x = i & 1 ? 1000 : -1000, y = i & 2 ? 1000 : -1000;
        corners[i] = (struct raster_corner){{x, y, slope * (x - SIDE / 2.0F)}, .ambient = 1};
    }
    raster_triangle(raster, corners, &paint);
    raster_triangle(raster, corners + 1, &paint);
}

TEST_ROWS(faces_that_cross_each_show_where_they_are_nearer_in_either_order, 2)
{
    struct arena arena = {0};
    struct raster raster;
    ck_assert(raster_create(&raster, &arena, SIDE, SIDE, true));
    raster_clear(&raster);
    for (int i = 0; i < 2; i++)
        fill_ramp(&raster, i == row ? 1 : -1,
                  (struct raster_paint){i == row ? 0xff0000 : 0x0000ff, .opacity = 1});
    for (int i = 0; i < SIDE * SIDE; i++)
        ck_assert_uint_eq(raster.colours[i], i % SIDE >= SIDE / 2 ? 0xff0000 : 0x0000ff);
    arena_free(&arena);
}

TEST(a_clear_face_tints_each_pixel_once_even_on_an_edge_through_their_centres)
{
    struct arena arena = {0};
    struct raster raster;
    ck_assert(raster_create(&raster, &arena, SIDE, SIDE, true));
    raster_clear(&raster);
    struct raster_corner corners[] = {{{SIDE, 0}}, {{0, 0}}, {{SIDE, SIDE}}, {{0, SIDE}}};
    for (int i = 0; i < 2; i++)
        raster_triangle(&raster, corners + i, &(struct raster_paint){.opacity = 0.5F});
    for (int i = 0; i < SIDE * SIDE; i++)
        ck_assert_uint_eq(raster.colours[i], 0x7f7f7f);
    arena_free(&arena);
}

static const struct {
    struct viewpoint view;
    int up;
    dvec3 right, top;
} views[] = {
    {{0, 0}, 1, {{1, 0, 0}}, {{0, 1, 0}}},   {{0, 0}, 2, {{1, 0, 0}}, {{0, 0, 1}}},
    {{90, 0}, 1, {{0, 0, -1}}, {{0, 1, 0}}}, {{90, 0}, 2, {{0, 1, 0}}, {{0, 0, 1}}},
    {{0, 90}, 1, {{1, 0, 0}}, {{0, 0, -1}}}, {{0, 90}, 2, {{1, 0, 0}}, {{0, 1, 0}}},
};

TEST_ROWS(a_camera_fits_a_small_scene_far_from_the_origin, COUNT_OF(views))
{
    struct camera camera;
    dvec3 far = vec_all(1e9), right = views[row].right, top = views[row].top;
    dvec3 corner = vec_add(vec_add_scaled(far, right, 4), top);
    camera_aim(&camera, views[row].view, vec_axis(views[row].up));
    camera_include(&camera, far);
    camera_include(&camera, corner);
    camera_fit(&camera, 420, 300, 10);
    vec3 at, nearer;
    camera_project(&camera, corner, at);
    camera_project(&camera, vec_add(corner, vec_cross(right, top)), nearer);
    assert_near(camera.scale, 100, 1e-3);
    assert_near(at[0], 410, 1e-3);
    assert_near(at[1], 100, 1e-3);
    assert_near(nearer[2] - at[2], 100, 1e-3);
}
