/* Explosions and implosions: a push away from a centre, or toward it. */
#include "sim/forces/falloff.h"
#include "sim/forces/field.h"

const char *const falloff_names[] = {"quadratic", "linear", "constant", NULL};

struct blast {
    struct field field;
    dvec3 center;
    double magnitude, radius, min_radius;
    int falloff;
    double outward; /* the magnitude, negated for an implosion */
};

static bool is_within(const struct blast *blast, double distance)
{
    return distance > 0 && distance >= blast->min_radius && distance <= blast->radius;
}

static void law(const struct blast *blast, const struct force_view *view,
                struct force_output *output)
{
    for (struct field_iterator target = field_targets(&blast->field, view); target_next(&target);) {
        dvec3 away = vec_sub(target.position, blast->center);
        double distance = vec_length(away);
        if (!is_within(blast, distance))
            continue;
        double push = blast->outward * falloff_at(blast->falloff, distance, blast->radius).factor;
        output_add(output,
                   (struct load){.force = vec_scale(away, push / distance), .body = target.body});
    }
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct blast *blast = (const struct blast *)force;
    for (struct field_iterator target = field_targets(&blast->field, view); target_next(&target);) {
        dvec3 away = vec_sub(target.position, blast->center);
        double distance = vec_length(away);
        if (!is_within(blast, distance))
            continue;
        struct attenuation here = falloff_at(blast->falloff, distance, blast->radius);
        dmat3 unit = mat_along_across(vec_normalize(away), here.slope, here.factor / distance);
        jacobian_add(jacobian, linear_node(target.body), linear_node(target.body),
                     mat_scale(unit, blast->outward), mat_zero());
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    const struct blast *blast = entry;
    return blast->min_radius < blast->radius ||
           setup_fail(setup, "min_radius", "\"min_radius\" must be less than \"radius\"");
}

static void derive_explosion(void *entry)
{
    struct blast *blast = entry;
    blast->outward = blast->magnitude;
}

static void derive_implosion(void *entry)
{
    struct blast *blast = entry;
    blast->outward = -blast->magnitude;
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct blast, center), .unit = "m", .help = "Where r is measured from"},
    {KEY(KEY_NUMBER, struct blast, magnitude), .unit = "N", .required = true,
     .help = "F; under a quadratic falloff, the force at 1 m"},
    {KEY(KEY_NUMBER, struct blast, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "Farther than this, there is no force"},
    {KEY(KEY_NUMBER, struct blast, min_radius), .unit = "m", .range = RANGE_NOT_NEGATIVE,
     .help = "Nearer than this, there is no force"},
    {KEY(KEY_CHOICE, struct blast, falloff), .choices = falloff_names,
     .help = "F / r^2, F (1 - r / radius) or F"},
    {0},
};

const struct force_type explosion_force = {
    .table.name = "explosion",
    .table.summary = "A push away from a centre. It lasts from start to stop, like any force.",
    .table.example = "{type: explosion, center: [0, -1, 0], magnitude: 500, radius: 10, stop: 0.1}",
    .table.size = sizeof(struct blast),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .table.derive = derive_explosion,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};

const struct force_type implosion_force = {
    .table.name = "implosion",
    .table.summary = "A pull toward a centre.",
    .table.example = "{type: implosion, magnitude: 20, radius: 10, falloff: linear}",
    .table.size = sizeof(struct blast),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .table.derive = derive_implosion,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
