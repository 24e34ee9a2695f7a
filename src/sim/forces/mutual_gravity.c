/* N-body gravity with Plummer softening, by the direct sum or the tree of nbody/. */
#include "sim/forces/mutual_gravity.h"

#include "sim/forces/field.h"
#include "sim/math/lanes.h"
#include "sim/nbody/direct_sum.h"
#include "sim/nbody/tree/tree.h"

/* Beyond this many targets the Jacobian, which is dense, is left out. Gravity is seldom stiff, and
 * Newton's method then converges without it. */
enum { MAX_DIFFERENTIATED = 128 };

enum { METHOD_DIRECT, METHOD_TREE };

static const double default_theta = 0.5;

struct mutual_gravity {
    struct field field;
    double G, softening, theta;
    int method;
};

static void law(const struct mutual_gravity *gravity, const struct force_view *view,
                struct force_output *output)
{
    size_t capacity = gravity->field.set->count;
    struct points points = points_in(view->scratch, capacity);
    for (struct field_iterator target = field_targets(&gravity->field, view); target_next(&target);
         points.count++) {
        for (int axis = 0; axis < 3; axis++)
            points.position[axis][points.count] = target.position.at[axis];
        points.mass[points.count] = target.dynamics->mass;
        output_add(output, (struct load){.body = target.body, .conservative = true});
    }
    if (gravity->method == METHOD_TREE) {
        struct tree_settings settings = {gravity->softening,
                                         given_or(gravity->theta, default_theta),
                                         view->machine.threads, view->machine.avx2};
        tree_sum(&points, settings, (char *)view->scratch + points_bytes(capacity));
    } else {
        LANES_SELECT(direct_sum, view->machine.avx2)
        (&points, gravity->softening, view->machine.threads);
    }

    output->internal = true;
    for (size_t i = 0; i < points.count; i++) {
        struct load *load = &output->loads[i];
        load->force =
            vec_scale(vec(points.force[0][i], points.force[1][i], points.force[2][i]), gravity->G);
        output->potential += gravity->G * points.potential[i];
        /* What gravity_scale adds has no reaction, and so no potential. */
        double excess = view->model->dynamics[load->body].gravity_scale - 1;
        if (excess != 0)
            output_add(output,
                       (struct load){.force = vec_scale(load->force, excess), .body = load->body});
    }
}

FORCE_BATCH(apply, law)

double mutual_gravity_potential_error(const struct force *force)
{
    if (force->type->apply != apply || force->confined)
        return 0;
    const struct mutual_gravity *gravity = (const struct mutual_gravity *)force;
    if (gravity->method != METHOD_TREE)
        return 0;
    return tree_potential_error(gravity->field.set->count, given_or(gravity->theta, default_theta));
}

/* Always the direct sum, since the tree exists only while the law is evaluated. */
static dvec3 gravity_at(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct mutual_gravity *gravity = (const struct mutual_gravity *)force;
    dvec3 sum = vec_zero();
    for (struct field_iterator source = field_targets(&gravity->field, view);
         target_next(&source);) {
        dvec3 apart = vec_sub(source.position, view->bodies->position[body]);
        double square = vec_length_squared(apart) + scalar_square(gravity->softening);
        if (square > 0)
            sum = vec_add_scaled(sum, apart, source.dynamics->mass / (square * sqrt(square)));
    }
    return vec_scale(sum, gravity->G);
}

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct mutual_gravity *gravity = (const struct mutual_gravity *)force;
    if (gravity->field.set->count > MAX_DIFFERENTIATED)
        return;
    for (struct field_iterator target = field_targets(&gravity->field, view);
         target_next(&target);) {
        for (struct field_iterator source = field_targets(&gravity->field, view);
             target_next(&source);) {
            if (source.body == target.body)
                continue;
            dvec3 apart = vec_sub(source.position, target.position);
            double square = vec_length_squared(apart) + scalar_square(gravity->softening);
            double scale = gravity->G * target.dynamics->gravity_scale * target.dynamics->mass *
                           source.dynamics->mass / (square * sqrt(square));
            dmat3 tidal_tensor =
                mat_add_scaled(mat_scalar(scale), mat_outer(apart, apart), -3 * scale / square);
            uint32_t row = linear_node(target.body);
            jacobian_add(jacobian, row, linear_node(source.body), tidal_tensor, mat_zero());
            jacobian_add(jacobian, row, row, mat_scale(tidal_tensor, -1), mat_zero());
        }
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct mutual_gravity *gravity = entry;
    if (is_given(gravity->theta) && gravity->method != METHOD_TREE)
        return setup_fail(
            setup, "theta",
            "\"theta\" has no effect on the direct sum; remove it, or set \"method\" to tree");
    if (gravity->theta > 1)
        return setup_fail(setup, "theta",
                          "\"theta\" must be at most 1: beyond that the tree's series diverge");

    struct force *force = &gravity->field.force;
    size_t capacity = gravity->field.set->count;
    force->max_loads *= 2;
    force->scratch_bytes =
        points_bytes(capacity) + (gravity->method == METHOD_TREE ? tree_bytes(capacity) : 0);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct mutual_gravity, G), .unit = "N m^2/kg^2", .fallback = 6.6743e-11,
     .help = "The constant of gravitation"},
    {KEY(KEY_NUMBER, struct mutual_gravity, softening), .unit = "m", .range = RANGE_NOT_NEGATIVE,
     .help = "Plummer's length e, which keeps close passes finite"},
    {KEY(KEY_CHOICE, struct mutual_gravity, method),
     .choices = (const char *const[]){"direct", "tree", NULL},
     .help = "direct sums every pair; tree approximates distant groups, in time proportional to "
             "the count"},
    {KEY(KEY_NUMBER, struct mutual_gravity, theta), .maximum = 1, .range = RANGE_NOT_NEGATIVE,
     .absent = "0.5", .fixed = true,
     .help = "The tree's opening angle, at most 1. Smaller is slower and more exact"},
    {0},
};

const struct force_type mutual_gravity_force = {
    .table.name = "mutual_gravity",
    .table.summary = "Gravity between every pair of the targets' centres of mass.",
    .table.law = "the gradient of the potential -G m1 m2 / sqrt(r^2 + e^2)",
    .table.example = "{type: mutual_gravity, G: 1, softening: 0.01}",
    .table.size = sizeof(struct mutual_gravity),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .kind = FORCE_ATTRACTION,
    .mutual = true,
    .apply = apply,
    .gravity_at = gravity_at,
    .differentiate = differentiate,
};
