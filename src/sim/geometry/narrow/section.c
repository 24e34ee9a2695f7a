#include "sim/geometry/narrow/section.h"

void section_of(const struct placed_geometry *placed, struct section *section)
{
    const struct geometry *geometry = placed->geometry;
    section->placed = placed;
    section->radius = geometry->kind <= GEOMETRY_CAPSULE ? geometry->radius : 0;
    section->outline = NULL;
    if (geometry->kind == GEOMETRY_POLYTOPE) {
        section->count = geometry->polytope->vertex_count / 2;
        section->outline = geometry->polytope->outline;
    } else if (geometry->kind == GEOMETRY_BALL) {
        section->count = 1;
        section->corners[0] = placed->position;
        section->normals[0] = vec_axis(1);
    } else if (geometry->kind == GEOMETRY_CAPSULE) {
        dvec3 axis = section_rotate(section, vec_axis(1));
        section->count = 2;
        for (int i = 0; i < 2; i++) {
            section->corners[i] = vec_add_scaled(
                placed->position, axis, i ? geometry->half_length : -geometry->half_length);
            section->normals[i] = vec_scale(vec(axis.y, -axis.x, 0), i ? -1 : 1);
        }
    } else {
        static const dvec3 signs[] = {{{1, -1}}, {{1, 1}}, {{-1, 1}}, {{-1, -1}}};
        section->count = 4;
        for (int i = 0; i < 4; i++) {
            section->corners[i] = section_point(section, vec_mul(geometry->half_extents, signs[i]));
            section->normals[i] =
                i < 2 ? section_rotate(section, vec_axis(i)) : vec_negate(section->normals[i - 2]);
        }
    }
}

uint32_t section_support(const struct section *section, dvec3 direction)
{
    if (section->outline)
        direction = mat_apply_transposed(section->placed->rotation, direction);
    uint32_t best = 0;
    double max_along = -INFINITY;
    for (uint32_t i = 0; i < section->count; i++) {
        const dvec3 *corner = section->outline ? &section->outline[i].point : &section->corners[i];
        double along = corner->x * direction.x + corner->y * direction.y;
        best = along > max_along ? i : best;
        max_along = along > max_along ? along : max_along;
    }
    return best;
}

struct section_edge section_incident_side(const struct section *section, dvec3 normal)
{
    uint32_t after = section_support(section, vec_negate(normal));
    uint32_t before = section_previous(section, after);
    bool before_faces = vec_dot(section_normal(section, before), normal) <
                        vec_dot(section_normal(section, after), normal);
    return section_side(section, before_faces ? before : after);
}

double section_separation(const struct section *section, dvec3 on_line, dvec3 normal)
{
    dvec3 nearest = section_corner(section, section_support(section, vec_negate(normal)));
    return vec_dot(vec_sub(nearest, on_line), normal);
}

int section_clip(const struct section *a, struct section_edge side, double radius, double margin,
                 struct manifold *manifold)
{
    struct section_edge incident = section_incident_side(a, side.normal);
    dvec3 along = vec(-side.normal.y, side.normal.x, 0), ends[] = {incident.from, incident.to};
    double length = vec_dot(vec_sub(side.to, side.from), along);
    double at[] = {vec_dot(vec_sub(ends[0], side.from), along),
                   vec_dot(vec_sub(ends[1], side.from), along)};
    if (scalar_max(at[0], at[1]) < 0 || scalar_min(at[0], at[1]) > length)
        return 0;
    manifold->normal = side.normal;
    manifold->count = 0;
    manifold->leeway = 0;
    for (int end = 0; end < (a->count > 1 ? 2 : 1); end++) {
        double within = scalar_clamp(at[end], 0, length);
        dvec3 point = ends[end];
        if (within != at[end])
            point = vec_add_scaled(point, vec_sub(ends[!end], point),
                                   (within - at[end]) / (at[!end] - at[end]));
        double gap = vec_dot(vec_sub(point, side.from), side.normal) - a->radius - radius;
        if (gap <= margin)
            manifold->points[manifold->count++] =
                (struct manifold_point){vec_add_scaled(point, side.normal, -a->radius), gap};
    }
    return manifold->count > 0;
}
