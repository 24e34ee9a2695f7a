/* A uniform acceleration field, F = m a, that does not count as gravity. */
#include "sim/forces/field.h"

struct acceleration {
    struct field field;
    dvec3 acceleration;
};

static void law(const struct acceleration *entry, const struct force_view *view,
                struct force_output *output)
{
    for (struct field_iterator target = field_targets(&entry->field, view); target_next(&target);)
        output_add(output,
                   (struct load){.force = vec_scale(entry->acceleration, target.dynamics->mass),
                                 .body = target.body});
}

FORCE_BATCH(apply, law)

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct acceleration, acceleration), .unit = "m/s^2", .required = true,
     .help = "a"},
    {0},
};

const struct force_type acceleration_force = {
    .table.name = "acceleration",
    .table.summary = "A field that accelerates every mass alike, but is not gravity.",
    .table.law = "m a",
    .table.example = "{type: acceleration, acceleration: [2, 0, 0], start: 1, stop: 2}",
    .table.size = sizeof(struct acceleration),
    .table.keys = keys,
    .table.base = &field_table,
    .kind = FORCE_STEADY,
    .apply = apply,
};
