#include "sim/geometry/narrow/triangle_culling.h"

#include "sim/geometry/narrow/clip.h"

/* Where the normals round a triangle spread by more, its edges may push in any direction. */
#define MAX_SMOOTH_SPREAD 0.5

/* A fraction of the pair's size. A point that is less deep than this behind a triangle counts as a
 * contact without touching it. */
#define FENCE_SLACK 1e-5

/* The planes are tilted by 30 degrees, and square to the shape's lowest edge, which may be long. */
void fence_build(struct fence *fence, const struct geometry_pair *pair,
                 const struct mesh_triangle *triangle)
{
    const double cosine = sqrt(0.75), sine = 0.5, diagonal = sqrt(0.5);
    dvec3 down =
        vec_scale(triangle->normal, sign_of(vec_dot(triangle->corners[0], triangle->normal)));
    dvec3 across = vec_cross(down, core_feature(pair->a, down).edge);
    dvec3 u =
        vec_norm1(across) > 1e-3 * pair->size ? vec_normalize(across) : any_perpendicular(down);
    dvec3 v = vec_cross(down, u);
    const dvec3 headings[FENCE_PLANES / 2] = {u, v, vec_scale(vec_add(u, v), diagonal),
                                              vec_scale(vec_sub(u, v), diagonal)};
    double skin = geometry_convex_radius(pair->a->geometry) + scalar_max(pair->margin, 0) +
                  FENCE_SLACK * pair->size + pair->tolerance;
    for (int i = 0; i < FENCE_PLANES; i++) {
        dvec3 normal =
            vec_add_scaled(vec_scale(down, cosine), headings[i / 2], i % 2 ? sine : -sine);
        for (int axis = 0; axis < 3; axis++)
            fence->normals[axis][i] = normal.at[axis];
        fence->offsets[i] = vec_dot(core_support(pair->a, normal), normal) + skin;
    }
}

bool fence_excludes(const struct fence *fence, const struct mesh_view *mesh, uint32_t triangle)
{
    const uint32_t *corners = mesh->surface->triangles[triangle].corners;
    double heights[3][FENCE_PLANES], beyond = -INFINITY;
    for (int k = 0; k < 3; k++) {
        dvec3 corner = mesh_vertex(mesh, corners[k]);
        for (int i = 0; i < FENCE_PLANES; i++)
            heights[k][i] = corner.x * fence->normals[0][i] + corner.y * fence->normals[1][i] +
                            corner.z * fence->normals[2][i];
    }
    for (int i = 0; i < FENCE_PLANES; i++)
        beyond =
            scalar_max(beyond, scalar_min(scalar_min(heights[0][i], heights[1][i]), heights[2][i]) -
                                   fence->offsets[i]);
    return beyond > 0;
}

static dvec3 edge_outward(const struct mesh_triangle *triangle, int edge)
{
    return vec_cross(vec_sub(triangle->corners[(edge + 1) % 3], triangle->corners[edge]),
                     triangle->normal);
}

bool triangle_is_out_of_reach(const struct geometry_pair *pair,
                              const struct mesh_triangle *triangle, double spread)
{
    double radius = pair->a->geometry->outer_radius + pair->tolerance;
    double height = fabs(vec_dot(triangle->corners[0], triangle->normal));
    if (height - radius > pair->margin)
        return true;
    double reach = radius + 2 * spread * (height + radius);
    bool outside = false;
    for (int edge = 0; edge < 3; edge++) {
        dvec3 outward = edge_outward(triangle, edge);
        double beyond = -vec_dot(triangle->corners[edge], outward);
        outside |= beyond * fabs(beyond) > reach * reach * vec_length_squared(outward);
    }
    return outside && spread <= MAX_SMOOTH_SPREAD;
}

/* The gap along any true normal is at most that from the lowest point to any point of the triangle.
 * A normal that leans twice as far from the one point toward the other shows a greater gap, unless
 * the shape has a low point that is nearly over the triangle. */
bool triangle_may_have_true_normal(const struct geometry_pair *pair,
                                   const struct mesh_triangle *triangle, dvec3 up, double spread,
                                   dvec3 lowest)
{
    if (spread > MAX_SMOOTH_SPREAD)
        return true;
    const dvec3 *corners = triangle->corners;
    dvec3 beyond;
    for (int edge = 0; edge < 3; edge++)
        beyond.at[edge] = vec_dot(vec_sub(lowest, corners[edge]), edge_outward(triangle, edge));
    int edge = greatest_axis(beyond);
    struct rounded_segment side = {corners[edge], vec_sub(corners[(edge + 1) % 3], corners[edge])};
    dvec3 offset = vec_sub(lowest, segment_closest_point(&side, lowest));
    dvec3 aside = vec_reject(offset, up);
    double height = vec_dot(offset, up), run = vec_length(aside);
    if (beyond.at[edge] <= 0 || run <= pair->tolerance)
        return true;
    double greatest = height + spread * (run + spread * fabs(height));
    dvec3 normal = vec_add_scaled(up, aside, 2 * spread / run);
    dvec3 tops = mat_apply(mat(corners[0], corners[1], corners[2]), normal);
    double gap = vec_dot(core_support(pair->a, vec_negate(normal)), normal) -
                 scalar_max(tops.x, scalar_max(tops.y, tops.z));
    return gap <= (greatest + pair->tolerance) * vec_length(normal);
}

bool triangle_is_beside(const struct mesh_triangle *triangle, const struct support_face *face,
                        double slack)
{
    bool beside = false;
    for (int edge = 0; face->radius == 0 && edge < 3; edge++) {
        dvec3 outward = edge_outward(triangle, edge);
        double nearest = INFINITY;
        for (int i = 0; i < face->count; i++)
            nearest = scalar_min(
                nearest, vec_dot(vec_sub(face->corners[i], triangle->corners[edge]), outward));
        beside |= nearest > slack * vec_norm1(outward);
    }
    return beside;
}
