/* A torsional spring and damper on the relative orientation of two bodies. */
#include "sim/forces/pair.h"

struct angular_spring {
    struct pair pair;
    double stiffness, damping;
    dquat rest; /* a's orientation in b's frame, at tick 0 */
};

/* The rotation vector from where a would rest to where it is. */
static dvec3 deflection(const struct angular_spring *spring, const struct kinematics *bodies)
{
    uint32_t b = spring->pair.b;
    dquat rest = b == NO_INDEX ? spring->rest : quat_mul(bodies->orientation[b], spring->rest);
    return quat_difference(rest, bodies->orientation[spring->pair.a]);
}

static void add_torque_pair(const struct pair *pair, dvec3 torque, bool conservative,
                            struct force_output *output)
{
    output_add(output, (struct load){vec_zero(), torque, pair->a, conservative});
    if (pair->b != NO_INDEX)
        output_add(output, (struct load){vec_zero(), vec_negate(torque), pair->b, conservative});
}

static void law(const struct angular_spring *spring, const struct force_view *view,
                struct force_output *output)
{
    const struct pair *pair = &spring->pair;
    if (!pair_acts(pair, view, output))
        return;
    dvec3 angle = deflection(spring, view->bodies), rate = view->bodies->angular_velocity[pair->a];
    if (pair->b != NO_INDEX)
        rate = vec_sub(rate, view->bodies->angular_velocity[pair->b]);
    add_torque_pair(pair, vec_scale(angle, -spring->stiffness), true, output);
    if (spring->damping != 0)
        add_torque_pair(pair, vec_scale(rate, -spring->damping), false, output);
    output->potential = spring->stiffness * vec_length_squared(angle) / 2;
    output->passive_power = -spring->damping * vec_length_squared(rate);
}

FORCE_BATCH(apply, law)

/* A rotation of a changes the deflection by the inverse left Jacobian of the rotation group, and
 * one of b by minus its transpose. */
static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct angular_spring *spring = (const struct angular_spring *)force;
    if (!pair_acts(&spring->pair, view, NULL))
        return;
    dvec3 angle = deflection(spring, view->bodies);
    double half = vec_length(angle) / 2;
    dmat3 left = mat_along_across(vec_normalize(angle), 1, half > 0 ? half / scalar_tan(half) : 1);
    left = mat_add_scaled(left, mat_cross(angle), -0.5);

    uint32_t ends[] = {spring->pair.a, spring->pair.b};
    for (int to = 0; to < 2 && ends[to] != NO_INDEX; to++) {
        for (int from = 0; from < 2 && ends[from] != NO_INDEX; from++) {
            double sign = to == from ? -1 : 1;
            jacobian_add(jacobian, angular_node(ends[to]), angular_node(ends[from]),
                         mat_scale(from ? mat_transpose(left) : left, sign * spring->stiffness),
                         mat_scalar(sign * spring->damping));
        }
    }
}

static bool check_end(struct setup *setup, const char *key, uint32_t body)
{
    const struct dynamics *dynamics = &setup->model->dynamics[body];
    return dynamics->mass == 0 || dynamics->rotates ||
           setup_fail(
               setup, key,
               "\"%s\" is a point mass, which has no rotation; give it a shape or \"inertia\"",
               model_body(setup->model, body)->name);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct angular_spring *spring = entry;
    struct pair *pair = &spring->pair;
    spring->rest = model_body(setup->model, pair->a)->start_orientation;
    if (pair->b != NO_INDEX)
        spring->rest = quat_mul(
            quat_conjugate(model_body(setup->model, pair->b)->start_orientation), spring->rest);

    return check_end(setup, "a", pair->a) &&
           (pair->b == NO_INDEX || check_end(setup, "b", pair->b));
}

static void derive(void *entry)
{
    struct angular_spring *spring = entry;
    spring->pair.force.reads = spring->damping != 0 ? READS_VELOCITY : 0;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct angular_spring, stiffness), .unit = "N m/rad",
     .range = RANGE_NOT_NEGATIVE, .required = true, .help = "k"},
    {KEY(KEY_NUMBER, struct angular_spring, damping), .unit = "N m s/rad", .help = "c"},
    {0},
};

const struct force_type angular_spring_force = {
    .table.name = "angular_spring",
    .table.summary = "Turns two bodies back to their initial relative orientation, the short way.",
    .table.law =
        "torque -k theta - c (w_a - w_b) on a, and the opposite on b; potential k theta^2 / 2",
    .table.example = "{type: angular_spring, a: ball, b: crate, stiffness: 0.5}",
    .table.size = sizeof(struct angular_spring),
    .table.keys = keys,
    .table.base = &pair_table,
    .table.prepare = prepare,
    .table.derive = derive,
    .stiff = true,
    .apply = apply,
    .differentiate = differentiate,
};
