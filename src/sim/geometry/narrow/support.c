#include "sim/geometry/narrow/support.h"

#include "sim/geometry/mesh/polytope_index.h"
#include "sim/geometry/narrow/ellipsoid.h"

/* Up to this many vertices, a scan is as fast as the index: for one direction, and for the six of a
 * bounding box. */
enum { MAX_SCANNED = 16, MAX_SCANNED_FOR_BOX = 48 };

static inline uint32_t farthest_vertex(const struct polytope *polytope, dvec3 direction)
{
    const uint32_t *listed = NULL;
    uint32_t count = polytope->vertex_count, farthest = 0;
    if (polytope->index && count > MAX_SCANNED && isnormal(vec_norm1(direction))) {
        struct vertex_list cell = polytope_index_cell(polytope->index, direction);
        listed = polytope->index->candidates + cell.first;
        count = cell.count;
    }
    double max_height = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = listed ? listed[i] : i;
        double height = vec_dot(polytope->vertices[vertex], direction);
        /* A mask in place of a branch, which could not be predicted. */
        farthest ^= (farthest ^ vertex) & -(uint32_t)(height > max_height);
        max_height = height > max_height ? height : max_height;
    }
    return farthest;
}

static inline dvec3 local_support(const struct geometry *geometry, dvec3 direction)
{
    switch (geometry->kind) {
    case GEOMETRY_CAPSULE:
        return vec(0, copysign(geometry->half_length, direction.y), 0);
    case GEOMETRY_BOX:
        return vec(copysign(geometry->half_extents.x, direction.x),
                   copysign(geometry->half_extents.y, direction.y),
                   copysign(geometry->half_extents.z, direction.z));
    case GEOMETRY_POLYTOPE:
        return geometry->polytope->vertices[farthest_vertex(geometry->polytope, direction)];
    case GEOMETRY_CYLINDER: {
        double across = sqrt(direction.x * direction.x + direction.z * direction.z);
        double end = copysign(geometry->half_length, direction.y);
        if (across == 0)
            return vec(geometry->radius, end, 0);
        return vec(direction.x / across * geometry->radius, end,
                   direction.z / across * geometry->radius);
    }
    case GEOMETRY_ELLIPSOID:
        return vec_add_scaled(ellipsoid_support(geometry->half_extents, direction),
                              vec_normalize(direction), -geometry_convex_radius(geometry));
    default:
        return vec_zero();
    }
}

dvec3 core_support(const struct placed_geometry *placed, dvec3 direction)
{
    dvec3 local = mat_apply_transposed(placed->rotation, direction);
    return placed_point(placed, local_support(placed->geometry, local));
}

dvec3 placed_support(const struct placed_geometry *placed, dvec3 direction)
{
    return vec_add_scaled(core_support(placed, direction), vec_normalize(direction),
                          geometry_convex_radius(placed->geometry));
}

double gap_along(const struct geometry_pair *pair, dvec3 normal)
{
    dvec3 apart = vec_sub(core_support(pair->a, vec_negate(normal)), core_support(pair->b, normal));
    return vec_dot(apart, normal) - pair_convex_radii(pair);
}

/* The best edge and face so far among those at a vertex. */
struct spoke_choice {
    struct polytope_spoke best;
    double min_slope, max_facing;
};

/* Each face at a vertex has one edge that leaves it. */
static inline void try_spoke(const struct polytope *polytope, dvec3 top, dvec3 direction,
                             struct polytope_spoke spoke, struct spoke_choice *choice)
{
    dvec3 along = vec_sub(polytope->vertices[spoke.end], top);
    double slope = scalar_square(vec_dot(along, direction)) / vec_length_squared(along);
    double facing = vec_dot(polytope->faces[spoke.face].normal, direction);
    choice->best.end ^= (choice->best.end ^ spoke.end) & -(uint32_t)(slope < choice->min_slope);
    choice->best.face ^=
        (choice->best.face ^ spoke.face) & -(uint32_t)(facing > choice->max_facing);
    choice->min_slope = slope < choice->min_slope ? slope : choice->min_slope;
    choice->max_facing = facing > choice->max_facing ? facing : choice->max_facing;
}

static struct support_feature polytope_feature(const struct polytope *polytope, dvec3 direction)
{
    uint32_t top = farthest_vertex(polytope, direction);
    dvec3 point = polytope->vertices[top];
    struct spoke_choice choice = {{top, 0}, INFINITY, -INFINITY};
    const struct polytope_index *index = polytope->index;
    if (index) {
        for (uint32_t i = index->first_spoke[top]; i < index->first_spoke[top + 1]; i++)
            try_spoke(polytope, point, direction, index->spokes[i], &choice);
    } else {
        for (uint32_t i = 0; i < polytope->edge_count; i++) {
            const struct polytope_edge *edge = &polytope->edges[i];
            int end = edge->vertices[1] == top;
            if (edge->vertices[end] == top)
                try_spoke(polytope, point, direction,
                          (struct polytope_spoke){edge->vertices[!end], edge->faces[end]}, &choice);
        }
    }
    return (struct support_feature){
        point, vec_sub(polytope->vertices[choice.best.end], point),
        choice.max_facing > -INFINITY ? polytope->faces[choice.best.face].normal : vec_zero(),
        choice.best.face};
}

static struct support_feature local_feature(const struct geometry *geometry, dvec3 direction)
{
    if (geometry->kind == GEOMETRY_POLYTOPE)
        return polytope_feature(geometry->polytope, direction);
    dvec3 point = local_support(geometry, direction);
    if (geometry->kind == GEOMETRY_ELLIPSOID)
        return (struct support_feature){point};
    int face = 1, edge = 1;
    if (geometry->kind == GEOMETRY_BOX) {
        face = greatest_axis(vec_abs(direction));
        edge = greatest_axis(vec_negate(vec_abs(direction)));
    }
    double outward = geometry->kind <= GEOMETRY_CAPSULE ? 0 : sign_of(point.at[face]);
    return (struct support_feature){point, vec_scale(vec_axis(edge), -2 * point.at[edge]),
                                    vec_scale(vec_axis(face), outward), (uint32_t)face};
}

struct support_feature core_feature(const struct placed_geometry *placed, dvec3 direction)
{
    struct support_feature local =
        local_feature(placed->geometry, mat_apply_transposed(placed->rotation, direction));
    return (struct support_feature){placed_point(placed, local.point),
                                    mat_apply(placed->rotation, local.edge),
                                    mat_apply(placed->rotation, local.face_normal), local.face};
}

/* The half extents of the axis-aligned box around a rotated one. */
static dvec3 rotated_half_extents(dmat3 rotation, dvec3 half_extents)
{
    return mat_apply(
        mat(vec_abs(rotation.row[0]), vec_abs(rotation.row[1]), vec_abs(rotation.row[2])),
        half_extents);
}

static void polytope_aabb(const struct placed_geometry *placed, dvec3 *low, dvec3 *high)
{
    const struct polytope *polytope = placed->geometry->polytope;
    if (polytope->index && polytope->vertex_count > MAX_SCANNED_FOR_BOX) {
        for (int axis = 0; axis < 3; axis++) {
            dvec3 row = placed->rotation.row[axis];
            dvec3 lowest = polytope->vertices[farthest_vertex(polytope, vec_negate(row))];
            dvec3 highest = polytope->vertices[farthest_vertex(polytope, row)];
            low->at[axis] = placed->position.at[axis] + vec_dot(row, lowest);
            high->at[axis] = placed->position.at[axis] + vec_dot(row, highest);
        }
        return;
    }
    *low = vec_all(INFINITY);
    *high = vec_all(-INFINITY);
    for (uint32_t i = 0; i < polytope->vertex_count; i++) {
        dvec3 vertex = placed_point(placed, polytope->vertices[i]);
        *low = vec_min(*low, vertex);
        *high = vec_max(*high, vertex);
    }
}

void placed_aabb(const struct placed_geometry *placed, dvec3 *low, dvec3 *high)
{
    const struct geometry *geometry = placed->geometry;
    dvec3 middle = placed->position, reach = vec_all(geometry->radius);
    if (geometry->kind == GEOMETRY_POLYTOPE) {
        polytope_aabb(placed, low, high);
        return;
    }
    if (geometry->kind == GEOMETRY_BOX) {
        reach = rotated_half_extents(placed->rotation, geometry->half_extents);
    } else if (geometry->kind == GEOMETRY_ELLIPSOID) {
        for (int axis = 0; axis < 3; axis++)
            reach.at[axis] =
                vec_length(vec_mul(placed->rotation.row[axis], geometry->half_extents));
    } else if (geometry->kind == GEOMETRY_SURFACE && geometry->surface->tree.node_count) {
        const vec3 *corners = geometry->surface->tree.nodes[0].bounds.corners;
        dvec3 minimum = vec(corners[0][0], corners[0][1], corners[0][2]);
        dvec3 maximum = vec(corners[1][0], corners[1][1], corners[1][2]);
        middle = placed_point(placed, vec_midpoint(minimum, maximum));
        reach = rotated_half_extents(placed->rotation, vec_scale(vec_sub(maximum, minimum), 0.5));
    } else if (geometry->kind == GEOMETRY_CAPSULE || geometry->kind == GEOMETRY_CYLINDER) {
        for (int axis = 0; axis < 3; axis++) {
            dvec3 row = placed->rotation.row[axis];
            if (geometry->kind == GEOMETRY_CYLINDER)
                reach.at[axis] *= sqrt(row.x * row.x + row.z * row.z);
            reach.at[axis] += geometry->half_length * fabs(row.y);
        }
    }
    *low = vec_sub(middle, reach);
    *high = vec_add(middle, reach);
}
