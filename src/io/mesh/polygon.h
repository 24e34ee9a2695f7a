/* Cutting a face into triangles. */
#ifndef OHAOSIM_IO_MESH_POLYGON_H
#define OHAOSIM_IO_MESH_POLYGON_H

#include <stdint.h>

#include "sim/math/vec.h"

/* The time grows with the square of the corners, or faster. */
enum { MAX_POLYGON_CORNERS = 20000 };

/* Writes count - 2 triangles that are wound as the polygon is. It may be concave, a little out of
 * its plane, or joined to its holes by doubled edges. `corners` is used up. */
void polygon_triangulate(const dvec3 *vertices, uint32_t *corners, uint32_t count,
                         uint32_t *triangles);

#endif
