#include "io/plot/frame/camera.h"

#include <cglm/affine.h>
#include <cglm/box.h>
#include <cglm/cam.h>

static void narrow(dvec3 from, vec3 to)
{
    for (int axis = 0; axis < 3; axis++)
        to[axis] = (float)scalar_clamp(from.at[axis], -1e30, 1e30);
}

/* cglm takes no const, but only reads. */
static void transform(const mat4 matrix, dvec3 point, float weight, vec3 result)
{
    narrow(point, result);
    glm_mat4_mulv3((vec4 *)matrix, result, weight, result);
}

void camera_aim(struct camera *camera, struct viewpoint view, dvec3 up)
{
    double azimuth = view.azimuth * PI / 180, elevation = view.elevation * PI / 180;
    dvec3 front = vec_cross(vec_axis(0), up);
    dvec3 level =
        vec_add_scaled(vec_scale(front, scalar_cos(azimuth)), vec_axis(0), scalar_sin(azimuth));
    double run = scalar_cos(elevation), rise = scalar_sin(elevation);
    vec3 forward, top;
    narrow(vec_add_scaled(vec_scale(level, -run), up, -rise), forward);
    narrow(vec_add_scaled(vec_scale(up, run), level, -rise), top);
    *camera = (struct camera){0};
    glm_look(GLM_VEC3_ZERO, forward, top, camera->turn);
    glm_aabb_invalidate(camera->seen);
}

void camera_include(struct camera *camera, dvec3 point)
{
    if (!camera->has_origin)
        camera->origin = point;
    camera->has_origin = true;
    vec3 turned;
    transform(camera->turn, vec_sub(point, camera->origin), 1, turned);
    glm_vec3_minv(camera->seen[0], turned, camera->seen[0]);
    glm_vec3_maxv(camera->seen[1], turned, camera->seen[1]);
}

void camera_fit(struct camera *camera, double width, double height, double margin)
{
    vec3 size, center;
    glm_vec3_sub(camera->seen[1], camera->seen[0], size);
    glm_aabb_center(camera->seen, center);
    glm_vec3_negate(center);
    camera->scale =
        1 / scalar_max(scalar_max(size[0] / (width - 2 * margin), size[1] / (height - 2 * margin)),
                       1e-30);
    float scale = (float)camera->scale;
    glm_translate_make(camera->to_pixels, (vec3){(float)width / 2, (float)height / 2, 0});
    glm_scale(camera->to_pixels, (vec3){scale, -scale, scale});
    glm_translate(camera->to_pixels, center);
    glm_mat4_mul(camera->to_pixels, camera->turn, camera->to_pixels);
}

void camera_project(const struct camera *camera, dvec3 point, vec3 pixel)
{
    transform(camera->to_pixels, vec_sub(point, camera->origin), 1, pixel);
}

dvec3 camera_turn(const struct camera *camera, dvec3 direction)
{
    vec3 turned;
    transform(camera->turn, direction, 0, turned);
    return vec(turned[0], turned[1], turned[2]);
}

dvec3 camera_backward(const struct camera *camera)
{
    return vec(camera->turn[0][2], camera->turn[1][2], camera->turn[2][2]);
}
