#include "sim/geometry/narrow/support_face.h"

/* A face with too many corners keeps this many on either side of the summit, and an even choice of
 * the others. */
enum { NEAR_CORNERS = 8, FAR_CORNERS = MOST_PATCH_CORNERS - 2 * NEAR_CORNERS };

struct line line_toward(const struct placed *placed, dvec3 direction, const struct summit *summit)
{
    const struct form *form = placed->form;
    if (form->kind != FORM_CYLINDER)
        return (struct line){summit->point, summit->edge, form_skin(form)};
    return (struct line){vec_add_scaled(summit->point, direction, -form->radius), summit->edge,
                         form->radius};
}

static void box_face(const struct placed *box, int axis, struct patch *patch)
{
    dvec3 half = box->form->half_extents;
    int first = (axis + 1) % 3;
    dvec3 across = mat_column(box->rotation, first);
    dvec3 u = vec_scale(across, half.at[first]);
    dvec3 v = vec_scale(vec_cross(patch->normal, across), half.at[(axis + 2) % 3]);
    dvec3 middle = vec_add_scaled(box->position, patch->normal, half.at[axis]);
    patch->count = 4;
    patch->corners[0] = vec_add(middle, vec_add(u, v));
    patch->corners[1] = vec_sub(middle, vec_sub(u, v));
    patch->corners[2] = vec_sub(middle, vec_add(u, v));
    patch->corners[3] = vec_add(middle, vec_sub(u, v));
}

static void polytope_face(const struct placed *placed, const struct summit *summit,
                          struct patch *patch)
{
    const struct polytope *polytope = placed->form->polytope;
    const uint32_t *corners = polytope->corners + polytope->faces[summit->face].first;
    uint32_t count = polytope->faces[summit->face].count, stride = 1, top = 0;
    if (count > MOST_PATCH_CORNERS) {
        stride = (count + FAR_CORNERS - 1) / FAR_CORNERS;
        while (top + 1 < count &&
               !vec_is_zero(
                   vec_sub(placed_point(placed, polytope->vertices[corners[top]]), summit->point)))
            top++;
    }
    patch->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t apart = i > top ? i - top : top - i;
        if (i % stride == 0 || apart < NEAR_CORNERS || count - apart < NEAR_CORNERS)
            patch->corners[patch->count++] = placed_point(placed, polytope->vertices[corners[i]]);
    }
}

/* Four points that are fixed in the cylinder, and the summit unless only rounding chose it. */
static void cylinder_cap(const struct placed *cylinder, dvec3 direction,
                         const struct summit *summit, struct patch *patch)
{
    patch->radius = cylinder->form->radius;
    patch->centre = vec_add_scaled(cylinder->position, patch->normal, cylinder->form->half_length);
    for (int i = 0; i < 4; i++)
        patch->corners[i] = vec_add_scaled(patch->centre, mat_column(cylinder->rotation, i & 2),
                                           i & 1 ? -patch->radius : patch->radius);
    patch->corners[4] = summit->point;
    patch->count = vec_size(vec_cross(direction, patch->normal)) > 1e-12 ? 5 : 4;
}

void patch_toward(const struct placed *placed, dvec3 direction, const struct summit *summit,
                  struct patch *patch)
{
    enum form_kind kind = placed->form->kind;
    patch->normal = summit->face_normal;
    patch->skin = patch->radius = 0;
    if (kind == FORM_BOX) {
        box_face(placed, (int)summit->face, patch);
    } else if (kind == FORM_POLYTOPE) {
        polytope_face(placed, summit, patch);
    } else if (scalar_square(vec_dot(patch->normal, direction)) > 0.5) {
        cylinder_cap(placed, direction, summit, patch);
    } else {
        struct line line = line_toward(placed, direction, summit);
        patch->normal = vec_zero();
        patch->skin = line.skin;
        patch->count = kind == FORM_BALL ? 1 : 2;
        patch->corners[0] = line.from;
        patch->corners[1] = vec_add(line.from, line.along);
    }
}

void patch_follow_load(struct patch *patch, struct candidates *candidates)
{
    if (patch->radius == 0 || vec_length(vec_cross(patch->normal, candidates->normal)) > FLAT_SINE)
        return;
    candidates->round = true;
    struct load_centre load = candidates_load(candidates, patch->centre);
    if (load.source == LOAD_UNKNOWN)
        return;
    /* Nearer the centre the fixed points do as well, and do not turn with every change of load. */
    dvec3 outward = vec_reject(vec_sub(load.point, patch->centre), patch->normal);
    double distance = vec_length(outward);
    if (distance <= patch->radius / 3)
        return;
    outward = vec_scale(outward, patch->radius / distance);
    for (int i = 0; i < 4; i++) {
        patch->corners[i] = vec_add(patch->centre, outward);
        outward = vec_cross(patch->normal, outward);
    }
}
