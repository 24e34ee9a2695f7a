/* A tangential and an axial force about an axis, which fall linearly to zero at its radius. */
#include "sim/forces/field.h"

struct vortex {
    struct field field;
    dvec3 center, axis;
    double magnitude, lift, radius;
    dvec3 unit_axis;
};

struct swirl {
    double distance, share;
    dvec3 outward, around;
    dvec3 full_force; /* before it weakens with distance */
};

static struct swirl swirl_at(const struct vortex *vortex, dvec3 position)
{
    dvec3 away = vec_reject(vec_sub(position, vortex->center), vortex->unit_axis);
    struct swirl swirl = {.distance = vec_length(away), .outward = vec_normalize(away)};
    swirl.share = 1 - swirl.distance / vortex->radius;
    swirl.around = vec_cross(vortex->unit_axis, swirl.outward);
    swirl.full_force =
        vec_add_scaled(vec_scale(swirl.around, vortex->magnitude), vortex->unit_axis, vortex->lift);
    return swirl;
}

static void law(const struct vortex *vortex, const struct force_view *view,
                struct force_output *output)
{
    for (struct field_iterator target = field_targets(&vortex->field, view);
         target_next(&target);) {
        struct swirl swirl = swirl_at(vortex, target.position);
        if (swirl.share > 0)
            output_add(output, (struct load){.force = vec_scale(swirl.full_force, swirl.share),
                                             .body = target.body});
    }
}

FORCE_BATCH(apply, law)

/* The force weakens outward, and turns inward as the body goes around. */
static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct vortex *vortex = (const struct vortex *)force;
    for (struct field_iterator target = field_targets(&vortex->field, view);
         target_next(&target);) {
        struct swirl swirl = swirl_at(vortex, target.position);
        if (swirl.share <= 0 || swirl.distance == 0)
            continue;
        dmat3 weakening =
            mat_scale(mat_outer(swirl.full_force, swirl.outward), -1 / vortex->radius);
        jacobian_add(jacobian, linear_node(target.body), linear_node(target.body),
                     mat_add_scaled(weakening, mat_outer(swirl.outward, swirl.around),
                                    -vortex->magnitude * swirl.share / swirl.distance),
                     mat_zero());
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct vortex *vortex = entry;
    bool flat = settings_are_flat(setup->settings);
    if (!is_given(vortex->axis.x))
        vortex->axis = flat ? vec_axis(2) : settings_up(setup->settings);
    return !flat || vortex->lift == 0 ||
           setup_fail(setup, "lift", "in 2D the axis is Z, so a lift would leave the plane");
}

static void derive(void *entry)
{
    struct vortex *vortex = entry;
    vortex->unit_axis = vec_normalize(vortex->axis);
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct vortex, center), .unit = "m", .help = "A point on the axis"},
    {KEY(KEY_VECTOR, struct vortex, axis), .axial = true, .range = RANGE_NOT_ZERO,
     .absent = "up; Z in 2D", .help = "Its length does not matter"},
    {KEY(KEY_NUMBER, struct vortex, magnitude), .unit = "N", .help = "Right-handed about the axis"},
    {KEY(KEY_NUMBER, struct vortex, lift), .unit = "N", .only_3d = true, .help = "Along the axis"},
    {KEY(KEY_NUMBER, struct vortex, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "The distance from the axis at which both have faded to nothing"},
    {0},
};

const struct force_type vortex_force = {
    .table.name = "vortex",
    .table.summary = "A whirlwind about an axis.",
    .table.law = "(magnitude around + lift along) (1 - r / radius)",
    .table.example = "{type: vortex, magnitude: 10, lift: 5, radius: 10}",
    .table.size = sizeof(struct vortex),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .table.derive = derive,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
