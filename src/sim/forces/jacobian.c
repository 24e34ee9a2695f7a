#include "sim/forces/jacobian.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/forces/spread.h"

static bool can_move(const struct force_view *view, uint32_t node)
{
    uint32_t body = node / 2;
    return state_is_free(view->state, body) &&
           (node == linear_node(body) || view->model->dynamics[body].rotates);
}

void jacobian_add(struct jacobian *jacobian, uint32_t row, uint32_t column, dmat3 by_pose,
                  dmat3 by_velocity)
{
    if (!can_move(jacobian->view, row) || !can_move(jacobian->view, column) ||
        (mat_is_zero(by_pose) && mat_is_zero(by_velocity)))
        return;
    if (jacobian->count == jacobian->capacity) {
        size_t capacity = 2 * jacobian->capacity + 16;
        struct jacobian_block *blocks = realloc(jacobian->blocks, capacity * sizeof *blocks);
        if (!blocks) {
            jacobian->failed = true;
            return;
        }
        jacobian->blocks = blocks;
        jacobian->capacity = capacity;
    }
    const struct model *model = jacobian->view->model;
    assert(jacobian->entry < model->acting.count);
    const struct force *force = model->acting.items[jacobian->entry];
    double weight =
        jacobian->duty * (force->type->spreads ? force_share(force, model, row / 2) : 1);
    jacobian->blocks[jacobian->count++] = (struct jacobian_block){
        row, column, jacobian->entry, mat_scale(by_pose, weight), mat_scale(by_velocity, weight)};
}

enum coordinate { POSITION, ROTATION, VELOCITY, SPIN, COORDINATE_COUNT };

struct difference_probe {
    body_law law;
    const struct force *force;
    struct force_view view;
    struct kinematics *trial;
    uint32_t body, other;
};

static dvec3 *coordinate_of(const struct difference_probe *probe, enum coordinate coordinate)
{
    struct kinematics *trial = probe->trial;
    dvec3 *arrays[] = {trial->position, NULL, trial->velocity, trial->angular_velocity};
    return coordinate == ROTATION ? NULL : &arrays[coordinate][probe->other];
}

static struct load perturbed_load(const struct difference_probe *probe, enum coordinate coordinate,
                                  dvec3 offset)
{
    dvec3 *vector = coordinate_of(probe, coordinate);
    dquat *orientation = &probe->trial->orientation[probe->other];
    dvec3 vector_before = vector ? *vector : offset;
    dquat orientation_before = *orientation;
    if (vector)
        *vector = vec_add(*vector, offset);
    else
        *orientation = quat_integrate(*orientation, offset);
    struct load load = probe->law(probe->force, &probe->view, probe->body);
    if (vector)
        *vector = vector_before;
    *orientation = orientation_before;
    return load;
}

/* Of the two one-sided slopes: their mean, or the gentler where the other crosses a jump. */
static dvec3 slope(dvec3 behind, dvec3 here, dvec3 ahead, double step)
{
    dvec3 back = vec_sub(here, behind), forth = vec_sub(ahead, here);
    dvec3 rise = vec_midpoint(back, forth);
    if (vec_norm1(back) > 100 * vec_norm1(forth))
        rise = forth;
    else if (vec_norm1(forth) > 100 * vec_norm1(back))
        rise = back;
    return vec_is_finite(rise) ? vec_scale(rise, 1 / step) : vec_zero();
}

void jacobian_add_differences(struct jacobian *jacobian, body_law law, const struct force *force,
                              uint32_t body, uint32_t other)
{
    assert(body < jacobian->view->model->body_count && other < jacobian->view->model->body_count);
    struct difference_probe probe = {law, force, *jacobian->view, &jacobian->trial, body, other};
    probe.view.bodies = probe.trial;
    probe.view.perturbation = &(struct perturbation){body, other};
    struct load here = law(force, &probe.view, body);

    /* Filled by columns, and so transposed. */
    dmat3 of_force[COORDINATE_COUNT], of_torque[COORDINATE_COUNT];
    for (enum coordinate coordinate = 0; coordinate < COORDINATE_COUNT; coordinate++) {
        const dvec3 *vector = coordinate_of(&probe, coordinate);
        double step = 1e-7 * (vector ? vec_norm1(*vector) + 1e-2 : 1);
        for (int axis = 0; axis < 3; axis++) {
            struct load behind =
                perturbed_load(&probe, coordinate, vec_scale(vec_axis(axis), -step));
            struct load ahead = perturbed_load(&probe, coordinate, vec_scale(vec_axis(axis), step));
            of_force[coordinate].row[axis] = slope(behind.force, here.force, ahead.force, step);
            of_torque[coordinate].row[axis] = slope(behind.torque, here.torque, ahead.torque, step);
        }
    }
    for (uint32_t angular = 0; angular < 2; angular++) {
        uint32_t column = linear_node(other) + angular;
        jacobian_add(jacobian, linear_node(body), column,
                     mat_transpose(of_force[POSITION + angular]),
                     mat_transpose(of_force[VELOCITY + angular]));
        jacobian_add(jacobian, angular_node(body), column,
                     mat_transpose(of_torque[POSITION + angular]),
                     mat_transpose(of_torque[VELOCITY + angular]));
    }
}

void jacobian_free(struct jacobian *jacobian)
{
    free(jacobian->blocks);
}
