/* Wind and turbulence whose noise is not a field. */
#include "sim/forces/gusts.h"

#include "sim/forces/registry.h"
#include "sim/quirks/quirks.h"

/* The n-th of N bodies sees the clock as it stands after N advances for each tick, and n more. */
static void apply_with_body_clock(const struct force_view *view, struct force_output *outputs,
                                  size_t count)
{
    for (struct force_output *output = outputs; output < outputs + count; output++) {
        const struct field *field = (const struct field *)output->force;
        double bodies = 0, calls = 0;
        for (struct field_iterator target = field_targets(field, view); target_next(&target);)
            bodies++;
        for (struct field_iterator target = field_targets(field, view); target_next(&target);) {
            struct force_view shifted = *view;
            shifted.time = bodies * view->time + calls++ * view->model->settings.dt;
            output->count += field_apply_to_one(quirk_correct_type(output->force), field, &shifted,
                                                target.body, output->loads + output->count);
        }
    }
}

static bool has_gusts(const struct force *force)
{
    return force->type->kind == FORCE_GUSTY;
}

size_t quirk_per_body_clock(const struct quirking *quirking)
{
    return quirk_wrap_forces(quirking->model, has_gusts,
                             (struct force_type){.apply = apply_with_body_clock});
}

static double cell_middle(double position, double size)
{
    return (floor(position / size) + 0.5) * size;
}

static dvec3 wind_by_cell(const struct gusts *gusts, dvec3 position, double time)
{
    return gusts_noise(gusts, vec(cell_middle(position.x, 10), cell_middle(position.y, 10), 0),
                       time);
}

static dvec3 turbulence_by_cell(const struct gusts *gusts, dvec3 position, double time)
{
    return gusts_noise(
        gusts,
        vec(cell_middle(position.x, 1), cell_middle(position.y, 1), cell_middle(position.z, 1)),
        time);
}

size_t quirk_cell_noise(const struct quirking *quirking)
{
    const struct list *forces = &quirking->model->forces;
    size_t count = 0;
    for (size_t i = 0; i < forces->count; i++) {
        struct gusts *gusts = forces->items[i];
        if (!has_gusts(&gusts->field.force))
            continue;
        gusts->noise = gusts->field.force.type->table.keys == wind_force.table.keys
                           ? wind_by_cell
                           : turbulence_by_cell;
        count++;
    }
    return count;
}
