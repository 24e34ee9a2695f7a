/* A parallel projection, so that one scale holds for the whole picture.
 *
 * Aim it, show it every point that must be seen, and then fit it to a picture. */
#ifndef OHAOSIM_IO_PLOT_FRAME_CAMERA_H
#define OHAOSIM_IO_PLOT_FRAME_CAMERA_H

#include <cglm/mat4.h>

#include "sim/math/vec.h"

/* In degrees. At 0, 0 it looks at the front, with X to the right. The azimuth takes it round to
 * the right, and the elevation up. */
struct viewpoint {
    double azimuth, elevation;
};

struct camera {
    mat4 turn;      /* X to the right, Y up, and Z toward the eye */
    mat4 to_pixels; /* X to the right, Y down, and Z toward the eye, all in pixels */
    vec3 seen[2];   /* the bounds of the points, after `turn` */
    dvec3 origin;   /* the first of them: floats keep their digits only near it */
    bool has_origin;
    double scale; /* pixels to a metre */
};

/* `up` is along Y or Z. */
void camera_aim(struct camera *camera, struct viewpoint view, dvec3 up);
void camera_include(struct camera *camera, dvec3 point);
/* Centres the points, as large as they can be. They must not all be the same. */
void camera_fit(struct camera *camera, double width, double height, double margin);

void camera_project(const struct camera *camera, dvec3 point, vec3 pixel);
/* A direction along the axes of `turn`. */
dvec3 camera_turn(const struct camera *camera, dvec3 direction);
/* The unit vector toward the eye. */
dvec3 camera_backward(const struct camera *camera);

#endif
