/* Hulls against what defines one: each plane has every point behind it, and Euler's formula. */
#include "sim/geometry/mesh/triangle_mesh.h"
#include "sim/math/random.h"
#include "support.h"

enum cloud { BALL, SPHERE, CUBE, FLOAT_CUBE, PRISM, PLATE, LENS, TWINS, CLOUD_COUNT };
enum { POINT_COUNT = 250, SIDES = POINT_COUNT / 2 };

static dvec3 cloud_point(enum cloud cloud, int i, uint64_t *stream)
{
    dvec3 normal = vec_zero();
    for (int axis = 0; axis < 3; axis++)
        normal.at[axis] = random_normal(stream);
    dvec3 unit = vec_normalize(normal);
    int column = i % 5, layer = i / 5 % 5, sheet = i / 25 % 5;
    dvec3 lattice = vec_scale(vec(column, layer, sheet), 0.25);
    double angle = 2 * PI * (i % SIDES) / SIDES;
    const dvec3 points[CLOUD_COUNT] = {
        [BALL] = vec_scale(unit, random_uniform(stream)),
        [SPHERE] = unit,
        [CUBE] = lattice,
        [FLOAT_CUBE] = lattice,
        [PRISM] = vec(cos(angle), sin(angle), i < SIDES),
        [PLATE] = vec_mul(lattice, vec(1, 1, 1e-4)),
        [LENS] = vec_mul(unit, vec(1, 1, 2e-5)),
        [TWINS] = vec_add_scaled(lattice, normal, 1e-13),
    };
    return points[cloud];
}

static void assert_edge_in_face(const struct polytope *polytope, uint32_t index, uint32_t from,
                                uint32_t to)
{
    const struct polytope_face *face = &polytope->faces[index];
    const uint32_t *loop = polytope->corners + face->first;
    bool found = false;
    for (uint32_t i = 0; i < face->count; i++)
        found |= loop[i] == from && loop[(i + 1) % face->count] == to;
    ck_assert(found);
}

static void assert_wraps(const struct geometry *geometry, const dvec3 *points, double tolerance)
{
    const struct polytope *polytope = geometry->polytope;
    ck_assert_uint_eq(polytope->vertex_count + polytope->face_count, polytope->edge_count + 2);
    for (uint32_t i = 0; i < polytope->face_count; i++) {
        const struct polytope_face *face = &polytope->faces[i];
        double highest = -INFINITY, farthest_corner = 0;
        for (int j = 0; j < POINT_COUNT; j++)
            highest = fmax(highest, vec_dot(face->normal, points[j]) - face->offset);
        assert_near(highest, 0, 1e-9);
        assert_near(vec_length(face->normal), 1, 1e-15);
        const uint32_t *loop = polytope->corners + face->first;
        dvec3 span = vec_zero();
        for (uint32_t j = 0; j < face->count; j++) {
            struct triangle fan = {{loop[0], loop[j], loop[(j + 1) % face->count]}};
            span = vec_add(span, triangle_area_vector(polytope->vertices, &fan));
            farthest_corner =
                fmax(farthest_corner,
                     fabs(vec_dot(face->normal, polytope->vertices[loop[j]]) - face->offset));
        }
        assert_near(farthest_corner, 0, tolerance);
        ck_assert(vec_dot(span, face->normal) > 0);
    }
    for (uint32_t i = 0; i < polytope->edge_count; i++) {
        const struct polytope_edge *edge = &polytope->edges[i];
        assert_edge_in_face(polytope, edge->faces[0], edge->vertices[0], edge->vertices[1]);
        assert_edge_in_face(polytope, edge->faces[1], edge->vertices[1], edge->vertices[0]);
    }
}

TEST_ROWS(a_hull_wraps_its_points, 6 * CLOUD_COUNT)
{
    enum cloud cloud = row % CLOUD_COUNT;
    int round = row / CLOUD_COUNT;
    uint64_t stream = random_mix(1, (uint64_t)row);
    dquat turn = round ? random_orientation(&stream) : quat_identity();
    dvec3 points[POINT_COUNT], scale = round % 2 ? vec(-1, 2, 0.5) : vec_all(1);
    struct json json = {0};
    json_open(&json, NULL, '[');
    for (int i = 0; i < POINT_COUNT; i++) {
        dvec3 point = quat_rotate(turn, cloud_point(cloud, i, &stream));
        point.x += round == 4 && cloud != FLOAT_CUBE ? 1000 : 0;
        for (int axis = 0; cloud == FLOAT_CUBE && axis < 3; axis++)
            point.at[axis] = (float)point.at[axis];
        json_numbers(&json, NULL, point.at, 3);
        points[i] = vec_mul(point, scale);
    }
    json_close(&json, ']');
    const struct scene *scene =
        load("bodies: [{density: 1, shape: {type: hull, scale: [%g, %g, %g], points: %s}}]",
             scale.x, scale.y, scale.z, text_string(&json.text));
    text_free(&json.text);
    const struct body *body = model_body(&scene->model, 0);
    const struct geometry *geometry = &((const struct shape *)body->shapes.items[0])->geometry;
    assert_wraps(geometry, points, 5e-6);

    const double faces[CLOUD_COUNT] = {
        [CUBE] = 6, [FLOAT_CUBE] = 6, [PRISM] = SIDES + 2, [PLATE] = 6, [TWINS] = 6};
    const double volumes[CLOUD_COUNT] = {[CUBE] = 1,
                                         [FLOAT_CUBE] = 1,
                                         [PRISM] = SIDES * sin(2 * PI / SIDES) / 2,
                                         [PLATE] = 1e-4,
                                         [TWINS] = 1};
    if (faces[cloud] > 0) {
        assert_near(geometry->polytope->face_count, faces[cloud], 0);
        assert_near(geometry->polytope->vertex_count, 2 * (faces[cloud] - 2), 0);
        assert_near(body->solid.mass / volumes[cloud], 1, cloud == FLOAT_CUBE ? 1e-6 : 1e-8);
    }
}

TEST(a_hull_of_corners_is_a_box)
{
    const struct scene *scene = load(
        "params: {h: 1/2}\nbodies:\n- {shape: {type: box, size: [1, 2, 3]}}\n"
        "- {shape: {type: hull, scale: [1, -2, 3], points: [[-h, -h, -h], [h, -h, -h], "
        "[-h, h, -h], [h, h, -h], [0, 0, 0], [-h, -h, h], [h, -h, h], [-h, h, h], [h, h, h]]}}");
    const struct body *box = model_body(&scene->model, 0), *hull = model_body(&scene->model, 1);
    const struct shape *wanted = box->shapes.items[0], *got = hull->shapes.items[0];
    assert_near(hull->solid.mass, box->solid.mass, 1e-11);
    assert_near(vec_norm1(hull->solid.center), 0, 1e-15);
    for (int i = 0; i < 3; i++)
        assert_near(vec_norm1(vec_sub(hull->solid.inertia.row[i], box->solid.inertia.row[i])), 0,
                    1e-10);
    assert_near(got->geometry.inner_radius, wanted->geometry.inner_radius, 1e-15);
    assert_near(got->geometry.outer_radius, wanted->geometry.outer_radius, 1e-15);
    dvec3 slant = vec_normalize(vec(1, -2, 4));
    assert_near(body_projected_area(hull, slant), body_projected_area(box, slant), 1e-14);
}

static const char *const refusals[][2] = {
    {"points: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]", "at least 4 points"},
    {"points: [[1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]]", "at one place"},
    {"points: [[0, 0, 0], [1, 1, 1], [2, 2, 2], [0.1, 0.1, 0.1]]", "on one line"},
    {"points: [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.3, 0.3, 0.4]]", "in one plane"},
    {"points: [[0, 0, 0], [1e200, 0, 0], [0, 1, 0], [0, 0, 1]]", "across"},
    {"points: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], scale: [1, 0, 1]", "scale of zero"},
    {"points: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], scale: 1e-200", "range of a double"},
    {"points: [[0, 0]]", "three numbers"},
    {"scale: 2", "either \"points\" or \"file\""},
};

TEST_ROWS(a_hull_without_volume_is_refused, COUNT_OF(refusals))
{
    char scene[200];
    format_into(scene, sizeof scene, "bodies: [{shape: {type: hull, %s}}]", refusals[row][0]);
    assert_refused(scene, refusals[row][1], 0, 0);
}
