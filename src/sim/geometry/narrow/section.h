/* The section of a convex geometry in the XY plane: a point, a segment or a convex polygon, grown
 * by a radius. Corners run anticlockwise, and side i runs from corner i to the next. A section
 * borrows its placed geometry. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SECTION_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SECTION_H

#include "sim/geometry/narrow/pair.h"

struct section {
    const struct placed_geometry *placed;
    uint32_t count;
    double radius;
    const struct outline_corner *outline; /* of a prism; the others keep their corners here */
    dvec3 corners[4], normals[4];
};

struct section_edge {
    dvec3 from, to, normal;
};

static inline dvec3 section_rotate(const struct section *section, dvec3 local)
{
    const dvec3 *row = section->placed->rotation.row;
    return vec(row[0].x * local.x + row[0].y * local.y, row[1].x * local.x + row[1].y * local.y, 0);
}

static inline dvec3 section_point(const struct section *section, dvec3 local)
{
    return vec_add(section->placed->position, section_rotate(section, local));
}

static inline dvec3 section_corner(const struct section *section, uint32_t i)
{
    return section->outline ? section_point(section, section->outline[i].point)
                            : section->corners[i];
}

static inline dvec3 section_normal(const struct section *section, uint32_t i)
{
    return section->outline ? section_rotate(section, section->outline[i].normal)
                            : section->normals[i];
}

static inline uint32_t section_next(const struct section *section, uint32_t i)
{
    return i + 1 < section->count ? i + 1 : 0;
}

static inline uint32_t section_previous(const struct section *section, uint32_t i)
{
    return (i ? i : section->count) - 1;
}

static inline struct section_edge section_side(const struct section *section, uint32_t i)
{
    return (struct section_edge){section_corner(section, i),
                                 section_corner(section, section_next(section, i)),
                                 section_normal(section, i)};
}

static inline struct section_edge side_between(dvec3 from, dvec3 to)
{
    dvec3 along = vec_normalize(vec_sub(to, from));
    return (struct section_edge){from, to, vec(along.y, -along.x, 0)};
}

void section_of(const struct placed_geometry *placed, struct section *section);

/* The corner that is farthest along a direction. */
uint32_t section_support(const struct section *section, dvec3 direction);

/* The side that is most opposed to a normal. That of a point has no length. */
struct section_edge section_incident_side(const struct section *section, dvec3 normal);

/* How far a section's corners are in front of a side's line. */
double section_separation(const struct section *section, dvec3 on_line, dvec3 normal);

/* The points of `a` that lie over a side, itself grown by `radius`, and within the margin of it. */
int section_clip(const struct section *a, struct section_edge side, double radius, double margin,
                 struct manifold *manifold);

/* Corrects a contact of `a` with a part of a polygon, so that it cannot catch on an internal edge.
 * Returns 0 if it is no contact with the polygon at all. */
int seams_correct(const struct section *a, const struct section *part, double margin,
                  struct manifold *manifold);

#endif
