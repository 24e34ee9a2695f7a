/* Linear and quadratic drag with fixed coefficients. */
#include "sim/forces/field.h"

struct drag {
    struct field field;
    double linear, quadratic, angular;
};

static void law(const struct drag *drag, const struct force_view *view, struct force_output *output)
{
    dvec3 spin = vec_zero();
    for (struct field_iterator target = field_targets(&drag->field, view); target_next(&target);) {
        dvec3 velocity = view->bodies->velocity[target.body];
        if (target_starts_soft_body(&target) && drag->angular != 0) {
            struct rigid_fit fit = soft_rigid_fit(target.whole, view->model, view->bodies);
            spin = rigid_fit_spin(&fit);
        } else if (!target.whole) {
            spin = view->bodies->angular_velocity[target.body];
        }
        dvec3 force = vec_scale(velocity, -(drag->linear + drag->quadratic * vec_length(velocity)));
        dvec3 torque = vec_scale(spin, -drag->angular);
        output_add(output, (struct load){force, torque, target.body, false});
        output->passive_power +=
            target_share(&target) * (vec_dot(force, velocity) + vec_dot(torque, spin));
    }
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct drag *drag = (const struct drag *)force;
    for (struct field_iterator target = field_targets(&drag->field, view); target_next(&target);) {
        dvec3 velocity = view->bodies->velocity[target.body];
        double growth = drag->quadratic * vec_length(velocity);
        uint32_t linear = linear_node(target.body), angular = angular_node(target.body);
        jacobian_add(jacobian, linear, linear, mat_zero(),
                     mat_along_across(vec_normalize(velocity), -drag->linear - 2 * growth,
                                      -drag->linear - growth));
        jacobian_add(jacobian, angular, angular, mat_zero(), mat_scalar(-drag->angular));
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    (void)setup;
    ((struct force *)entry)->reads = READS_VELOCITY;
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct drag, linear), .unit = "N s/m", .help = "c1"},
    {KEY(KEY_NUMBER, struct drag, quadratic), .unit = "N s^2/m^2", .help = "c2"},
    {KEY(KEY_NUMBER, struct drag, angular), .unit = "N m s/rad", .help = "c3"},
    {0},
};

const struct force_type drag_force = {
    .table.name = "drag",
    .table.summary = "Resistance to motion, by coefficients that ignore size and mass.",
    .table.law = "force -c1 v - c2 |v| v; torque -c3 w",
    .table.example = "{type: drag, linear: 0.1, quadratic: 0.02}",
    .table.size = sizeof(struct drag),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .stiff = true,
    .gradual = true,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
