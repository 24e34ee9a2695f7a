/* Volumes and areas by the divergence theorem, against closed forms. */
#include "io/mesh/tessellate.h"
#include "support.h"

static const struct tessellation_detail fine = {256, .plane_extent = 5};

static const struct shape *shape_in(int dimensions, const char *keys)
{
    const struct scene *scene =
        load("{world: {dimensions: %d, ticks: 1}, bodies: [{type: static, shapes: [{%s}]}]}",
             dimensions, keys);
    return model_body(&scene->model, 0)->shapes.items[0];
}

static dvec3 widen(const vec3 v)
{
    return vec(v[0], v[1], v[2]);
}

struct measures {
    double volume, area;
    dvec3 span, middle; /* the sum of the areas as vectors, and their centroid */
};

/* Also holds each vertex's normal to its triangles'. */
static struct measures measure(const struct shape *shape, bool closed)
{
    struct arena arena = {0};
    struct tessellation mesh;
    struct measures sum = {0};
    double worst = 0;
    ck_assert(tessellate(shape, fine, &arena, &mesh));
    ck_assert(mesh.closed == closed);
    for (uint32_t i = 0; i < mesh.triangle_count; i++) {
        dvec3 p[3];
        for (int k = 0; k < 3; k++)
            p[k] = widen(mesh.positions[mesh.triangles[i][k]]);
        dvec3 span = vec_scale(vec_cross(vec_sub(p[1], p[0]), vec_sub(p[2], p[0])), 0.5);
        for (int k = 0; k < 3; k++) {
            dvec3 normal = widen(mesh.normals[mesh.triangles[i][k]]);
            worst = fmax(worst, vec_length(vec_sub(normal, vec_normalize(span))));
            sum.middle = vec_add_scaled(sum.middle, p[k], vec_length(span) / 3);
        }
        sum.volume += vec_dot(span, p[0]) / 3;
        sum.area += vec_length(span);
        sum.span = vec_add(sum.span, span);
    }
    assert_near(worst, 0, 2 * PI / fine.segments);
    sum.middle = vec_scale(sum.middle, 1 / sum.area);
    arena_free(&arena);
    return sum;
}

static const struct {
    const char *keys;
    double volume, area;
} solids[] = {
    {"type: sphere, radius: 2", 32 * PI / 3, 16 * PI},
    {"type: box, size: [1, 2, 3]", 6, 22},
    {"type: cylinder, radius: 1, height: 3", 3 * PI, 8 * PI},
    {"type: capsule, radius: 1, height: 5", 3 * PI + 4 * PI / 3, 10 * PI},
    {"type: capsule, radius: 1, height: 2", 4 * PI / 3, 4 * PI},
    {"type: hull, scale: [-1, 1, 1], points: [[1,0,0], [-1,0,0], [0,1,0], [0,-1,0], [0,0,1], "
     "[0,0,-1]]",
     4.0 / 3, 4 * 1.7320508075688772},
};

TEST_ROWS(a_solid_is_closed_faces_outward_and_lies_where_its_body_has_it, COUNT_OF(solids))
{
    char keys[256];
    format_into(keys, sizeof keys, "%s, position: [1, 2, 3], orientation: {euler: [1, 2, 3]}",
                solids[row].keys);
    struct measures got = measure(shape_in(3, keys), true);
    assert_near(got.volume / solids[row].volume, 1, 1e-3);
    assert_near(got.area / solids[row].area, 1, 1e-3);
    assert_near(vec_length(got.span), 0, 1e-5);
    assert_near(vec_length(vec_sub(got.middle, vec(1, 2, 3))), 0, 1e-5);
}

TEST(a_plane_is_a_square_at_its_offset)
{
    struct measures got = measure(shape_in(3, "type: plane, normal: [3, 0, 4], offset: 5"), false);
    assert_near(vec_length(vec_sub(got.span, vec(60, 0, 80))), 0, 1e-4);
    assert_near(vec_length(vec_sub(got.middle, vec(3, 0, 4))), 0, 1e-5);
}

TEST(a_heightfield_faces_up)
{
    const char *keys = "type: heightfield, size: [2, 3], heights: [[0, 1, 0], [2, 0, 1]]";
    assert_near(measure(shape_in(3, keys), false).span.y, 6, 1e-5);
}

static const struct {
    const char *keys;
    double area;
} sections[] = {
    {"type: circle, radius: 2", 4 * PI},
    {"type: rect, size: [2, 3], position: [4, 5]", 6},
    {"type: capsule, radius: 1, height: 5", 6 + PI},
    {"type: polygon, points: [[0, 1], [1, 0.5], [2, 1], [2, 0], [0, 0]]", 1.5},
    {"type: plane, normal: [1, 1], offset: 2", 5},
};

TEST_ROWS(a_flat_shape_and_its_outline_run_anticlockwise_round_its_area, COUNT_OF(sections))
{
    const struct shape *shape = shape_in(2, sections[row].keys);
    assert_near(measure(shape, false).span.z / sections[row].area, 1, 1e-3);
    struct arena arena = {0};
    struct point_array outline = tessellate_outline(shape, 0, fine, &arena);
    double area = 0;
    for (uint32_t i = 0; i < outline.count; i++)
        area += vec_cross(outline.items[i], outline.items[(i + 1) % outline.count]).z / 2;
    assert_near(area / sections[row].area, 1, 1e-3);
    arena_free(&arena);
}
