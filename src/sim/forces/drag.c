#include "sim/forces/field.h"

struct drag {
    struct field field;
    double linear, quadratic, angular;
};

static void law(const struct drag *drag, const struct force_view *view, struct force_output *output)
{
    dvec3 spin = vec_zero();
    for (struct reach reach = field_reach(&drag->field, view); reach_next(&reach);) {
        dvec3 velocity = view->bodies->velocity[reach.body];
        if (reach_enters_whole(&reach) && drag->angular != 0) {
            struct rigid_fit fit = soft_rigid_fit(reach.whole, view->model, view->bodies);
            spin = rigid_fit_spin(&fit);
        } else if (!reach.whole) {
            spin = view->bodies->angular_velocity[reach.body];
        }
        dvec3 force = vec_scale(velocity, -(drag->linear + drag->quadratic * vec_length(velocity)));
        dvec3 torque = vec_scale(spin, -drag->angular);
        output_add(output, (struct load){force, torque, reach.body, false});
        output->passive_power +=
            reach_share(&reach) * (vec_dot(force, velocity) + vec_dot(torque, spin));
    }
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct drag *drag = (const struct drag *)force;
    for (struct reach reach = field_reach(&drag->field, view); reach_next(&reach);) {
        dvec3 velocity = view->bodies->velocity[reach.body];
        double growth = drag->quadratic * vec_length(velocity);
        uint32_t linear = linear_node(reach.body), angular = angular_node(reach.body);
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
