#include "sim/dynamics/stepping/modes.h"

#include "sim/math/random.h"
#include "sim/model/inertia.h"

/* Enough to come within a few percent, of a step that is far inside the limit of stability. */
enum { POWER_ITERATIONS = 16 };

static dvec3 square_roots(dvec3 v)
{
    return vec(sqrt(v.x), sqrt(v.y), sqrt(v.z));
}

dmat3 modes_weight(const struct stepper *stepper, uint32_t node)
{
    const struct dynamics *body = &stepper->model->dynamics[node / 2];
    dquat orientation = stepper->state.bodies.orientation[node / 2];
    if (node == linear_node(node / 2))
        return mat_diagonal(square_roots(body->inverse_mass));
    if (!(body->held & LOCKS_ANGULAR))
        return mat_rotate(mat_diagonal(square_roots(body->inverse_moments)),
                          quat_mul(orientation, body->principal));
    dmat3 inertia = inertia_tensor(body, orientation);
    dvec3 free = free_axes(body, true);
    return mat_diagonal(square_roots(
        vec(free.x / inertia.row[0].x, free.y / inertia.row[1].y, free.z / inertia.row[2].z)));
}

void modes_weigh(struct stepper *stepper)
{
    for (size_t i = 0; i < stepper->jacobian.count; i++) {
        struct jacobian_block *block = &stepper->jacobian.blocks[i];
        dmat3 left = modes_weight(stepper, block->row),
              right = modes_weight(stepper, block->column);
        double clocks = stepper->model->dynamics[block->row / 2].time_scale *
                        stepper->model->dynamics[block->column / 2].time_scale;
        block->by_pose = mat_scale(mat_mul(mat_mul(left, block->by_pose), right), -clocks);
        block->by_velocity =
            mat_scale(mat_mul(mat_mul(left, block->by_velocity), right), -sqrt(clocks));
    }
}

struct rates *modes_bound(struct stepper *stepper)
{
    size_t count = stepper->model->body_count;
    struct rates *rates = ARENA_NEW(&stepper->scratch, struct rates, count);
    struct rates *sums = ARENA_NEW(&stepper->scratch, struct rates, 6 * count);
    for (size_t i = 0; sums && rates && i < stepper->jacobian.count; i++) {
        struct jacobian_block *block = &stepper->jacobian.blocks[i];
        struct rates *bound = &rates[stepper->stepping->system[block->row / 2]];
        for (size_t axis = 0; axis < 3; axis++) {
            struct rates *sum = &sums[3 * (size_t)block->row + axis];
            for (enum part part = STIFFNESS; part <= DAMPING; part++) {
                sum->of[part] += vec_norm1(part_of(block, part)->row[axis]);
                bound->of[part] = scalar_max(bound->of[part], sum->of[part]);
            }
        }
    }
    return sums ? rates : NULL;
}

/* All the systems at once, each with a length of its own. */
struct iteration {
    size_t nodes;
    dvec3 *shape, *image;
    uint64_t *streams; /* by system */
    struct rates *rates;
};

/* Takes the allowed part of the image for the next shape, and its length for the rate. */
static void take_image(const struct stepper *stepper, const struct iteration *iteration,
                       enum part part)
{
    const uint32_t *system = stepper->stepping->system;
    projection_apply(&stepper->stepping->projection, iteration->image);
    for (size_t body = 0; body < iteration->nodes / 2; body++)
        iteration->rates[body].of[part] = 0;
    for (size_t node = 0; node < iteration->nodes; node++)
        iteration->rates[system[node / 2]].of[part] += vec_length_squared(iteration->image[node]);
    for (size_t body = 0; body < iteration->nodes / 2; body++)
        iteration->rates[body].of[part] = sqrt(iteration->rates[body].of[part]);
    for (size_t node = 0; node < iteration->nodes; node++) {
        double length = iteration->rates[system[node / 2]].of[part];
        iteration->shape[node] =
            vec_scale(iteration->image[node], length > DBL_MIN ? 1 / length : 0);
        iteration->image[node] = vec_zero();
    }
}

struct rates *modes_estimate(struct stepper *stepper)
{
    struct arena *scratch = &stepper->scratch;
    size_t count = stepper->model->body_count;
    struct iteration iteration = {
        2 * count, ARENA_NEW(scratch, dvec3, 2 * count), ARENA_NEW(scratch, dvec3, 2 * count),
        ARENA_NEW(scratch, uint64_t, count), ARENA_NEW(scratch, struct rates, count)};
    if (scratch->failed)
        return NULL;
    for (enum part part = STIFFNESS; part <= DAMPING; part++) {
        for (size_t node = 0; node < iteration.nodes; node++)
            for (int axis = 0; axis < 3; axis++)
                iteration.image[node].at[axis] =
                    random_uniform(&iteration.streams[stepper->stepping->system[node / 2]]) - 0.5;
        take_image(stepper, &iteration, part);
        for (int round = 0; round < POWER_ITERATIONS; round++) {
            for (size_t i = 0; i < stepper->jacobian.count; i++) {
                struct jacobian_block *block = &stepper->jacobian.blocks[i];
                iteration.image[block->row] =
                    vec_add(iteration.image[block->row],
                            mat_apply(*part_of(block, part), iteration.shape[block->column]));
            }
            take_image(stepper, &iteration, part);
        }
    }
    return iteration.rates;
}
