/* Forms built by hand, and geometry that owes nothing to the narrow phase. */
#ifndef OHAOSIM_TESTS_NARROW_FORMS_H
#define OHAOSIM_TESTS_NARROW_FORMS_H

#include "sim/geometry/narrow/narrow.h"
#include "sim/math/random.h"
#include "support.h"

struct form ball_form(double radius);
struct form capsule_form(double radius, double half_length);
struct form cylinder_form(double radius, double half_length);
struct form box_form(dvec3 half_extents);
struct form plane_form(dvec3 normal, double offset);
/* A cone along Y with flat sides and its tip cut off; the radii are those of its corners. */
struct form frustum_form(struct arena *arena, uint32_t sides, double bottom, double top,
                         double half_height);
/* Squares of two triangles between columns x rows vertices, given row by row. */
struct form grid_form(struct arena *arena, uint32_t columns, uint32_t rows, const dvec3 *vertices,
                      bool solid_behind);

/* Of a convex kind, with lengths from a half to the whole of `size`, or all equal to it. */
struct form random_form(struct arena *arena, enum form_kind kind, double size, bool regular,
                        uint64_t *stream);
dvec3 random_direction(uint64_t *stream);

struct placed place(const struct form *form, dvec3 position, dquat orientation);
struct placed upright(const struct form *form, dvec3 position);

/* The greatest direction . x over a convex form. */
double reach_along(const struct placed *placed, dvec3 direction);
/* Positive outside a convex form, negative inside, and nowhere more than the distance. */
double height_above(const struct placed *placed, dvec3 point);

double least_gap(const struct manifold *manifold);

#define assert_same_vector(got, wanted, tolerance)                                                 \
    assert_near(vec_length(vec_sub(got, wanted)), 0, tolerance)

#endif
