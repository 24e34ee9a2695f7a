#include "sim/forces/external.h"

void external_apply(struct external *external, uint32_t body, struct spatial load, dvec3 arm)
{
    struct external_load *sum = &external->loads[body];
    if (!sum->applied)
        external->loaded[external->loaded_count++] = body;
    *sum =
        (struct external_load){vec_add(sum->force, load.linear), vec_add(sum->torque, load.angular),
                               mat_add(sum->lever, mat_outer(arm, load.linear)), true};
}

void external_clear(struct external *external)
{
    while (external->loaded_count > 0)
        external->loads[external->loaded[--external->loaded_count]] = (struct external_load){0};
}

/* The sum of r x F is the axial vector of the sum of r F^T. */
static dvec3 moment_of(dmat3 lever, dquat orientation)
{
    dmat3 m = mat_mul(mat_from_quat(orientation), lever);
    return vec(m.row[1].z - m.row[2].y, m.row[2].x - m.row[0].z, m.row[0].y - m.row[1].x);
}

static void law(const struct external *external, const struct force_view *view,
                struct force_output *output)
{
    for (size_t i = 0; i < external->loaded_count; i++) {
        uint32_t body = external->loaded[i];
        const struct external_load *load = &external->loads[body];
        dvec3 moment = moment_of(load->lever, view->bodies->orientation[body]);
        if (state_is_free(view->state, body))
            output_add(output, (struct load){load->force, vec_add(load->torque, moment), body});
    }
}

FORCE_BATCH(apply, law)

static const struct force_type external_force = {
    .table.name = "external",
    .table.size = sizeof(struct external),
    .table.base = &field_table,
    .apply = apply,
};

bool external_add(struct model *model)
{
    struct external *external = ARENA_NEW(&model->arena, struct external, 1);
    model->external_entry = (uint32_t)model->acting.count;
    return external &&
           field_make_builtin(&external->field, model, &external_force, model->external_source) &&
           list_append(&model->acting, &model->arena, external);
}
