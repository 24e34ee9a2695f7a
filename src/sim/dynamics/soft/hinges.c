/* Puts a body's bends and elastic angles into batches of hinges. */
#include "sim/dynamics/soft/substep.h"

/* A hinge at rest. */
struct hinge_shape {
    double angle;     /* as lanes.c measures it */
    double levers[4]; /* 1/m: the size of the angle's gradient at each corner */
};

static struct hinge_shape corner_shape(const dvec3 at[3], bool is_signed)
{
    dvec3 in = vec_sub(at[1], at[0]), out = vec_sub(at[2], at[1]), across = vec_cross(in, out);
    double first = 1 / vec_length(in), last = 1 / vec_length(out);
    return (struct hinge_shape){
        scalar_atan2(is_signed ? across.z : vec_length(across), vec_dot(in, out)),
        {first, first + last, last}};
}

static struct hinge_shape fold_shape(const dvec3 at[4])
{
    dvec3 edge = vec_sub(at[1], at[0]), arms[] = {vec_sub(at[2], at[0]), vec_sub(at[3], at[0])};
    dvec3 ups[] = {vec_cross(edge, arms[0]), vec_cross(arms[1], edge)};
    struct hinge_shape shape = {scalar_atan2(
        vec_dot(vec_cross(ups[1], ups[0]), vec_normalize(edge)), vec_dot(ups[0], ups[1]))};
    for (int side = 0; side < 2 && !vec_is_zero(ups[side]); side++) {
        double lever = vec_length(edge) / vec_length(ups[side]);
        double along = vec_dot(arms[side], edge) / vec_length_squared(edge);
        shape.levers[0] += lever * fabs(1 - along);
        shape.levers[1] += lever * fabs(along);
        shape.levers[2 + side] = lever;
    }
    return shape;
}

struct hinge_builder {
    struct soft_solver *solver;
    const struct soft_body *soft;
    double *stiffnesses;
};

/* The range is of the angle away from straight or flat. NaN stands for the angle at rest. */
static void add_hinge(const struct hinge_builder *builder, struct hinge_source source,
                      struct range range, bool is_signed)
{
    struct batch_layout *layout = &builder->solver->layout;
    struct arena *arena = &builder->solver->stepper->arena;
    size_t first_lane = layout->hinge_sources.count % WIDTH;
    if ((first_lane == 0 && !ARRAY_APPEND(arena, layout->hinges, (struct hinge_batch){0})) ||
        !ARRAY_APPEND(arena, layout->hinge_sources, source))
        return;
    struct hinge_batch *batch = &layout->hinges.items[layout->hinges.count - 1];
    uint32_t first = builder->solver->instances[builder->soft->index].first;
    dvec3 at[4] = {0};
    for (uint32_t i = 0; i < source.count; i++) {
        at[i] = builder->soft->particles[source.particles[i]].rest;
        for (size_t lane = first_lane; lane < WIDTH; lane++)
            batch->corners[i][lane] = first + source.particles[i];
    }
    bool folds = source.count == 4;
    struct hinge_shape shape = folds ? fold_shape(at) : corner_shape(at, is_signed);
    double middle = given_or((range.low + range.high) / 2, shape.angle);
    batch->cosine[first_lane] = scalar_cos(middle);
    batch->sine[first_lane] = scalar_sin(middle);
    batch->half_range[first_lane] = given_or((range.high - range.low) / 2, 0);
    batch->stiffness[first_lane] = source.stiffness;
    batch->is_signed[first_lane] = is_signed;
    batch->rest_levers[first_lane] =
        scalar_square(shape.levers[2]) + scalar_square(shape.levers[folds ? 3 : 0]);
    double sum = shape.levers[0] + shape.levers[1] + shape.levers[2] + shape.levers[3];
    for (uint32_t i = 0; i < source.count; i++)
        builder->stiffnesses[source.particles[i]] +=
            HINGE_HEADROOM * source.stiffness * shape.levers[i] * sum;
}

static void add_bends(const struct hinge_builder *builder, uint32_t count)
{
    const struct soft_body *soft = builder->soft;
    struct batch_layout *layout = &builder->solver->layout;
    struct stepper *stepper = builder->solver->stepper;
    for (uint32_t i = 0; i < soft->bend_count; i++) {
        const struct soft_bend *bend = &soft->bends[i];
        double angle = bend->straight ? 0 : NAN;
        if ((bend->particles[3] == NO_INDEX ? 3 : 4) == count)
            add_hinge(builder, (struct hinge_source){bend->particles, count, soft->hinge_stiffness},
                      (struct range){angle, angle}, settings_are_flat(&stepper->model->settings));
    }
    while (layout->hinge_sources.count % WIDTH && !stepper->arena.failed)
        ARRAY_APPEND(&stepper->arena, layout->hinge_sources, (struct hinge_source){0});
}

uint32_t hinges_add(struct soft_solver *solver, const struct soft_body *soft, double *stiffnesses)
{
    struct hinge_builder builder = {solver, soft};
    builder.stiffnesses = stiffnesses;
    for (uint32_t i = 0; i < soft->angle_count; i++) {
        const struct soft_angle *angle = &soft->angles[i];
        struct range range = angle->range;
        bool is_signed = range.high > PI;
        if (isfinite(angle->stiffness))
            add_hinge(&builder, (struct hinge_source){angle->particles, 3, angle->stiffness},
                      is_signed ? (struct range){range.low - PI, range.high - PI}
                                : (struct range){PI - range.high, PI - range.low},
                      is_signed);
    }
    add_bends(&builder, 3);
    uint32_t first_fold = (uint32_t)solver->layout.hinges.count;
    add_bends(&builder, 4);
    return first_fold;
}
