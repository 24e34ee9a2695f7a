/* Merges the islands' results into the kicks and the drift of the world's step. */
#include <assert.h>
#include <string.h>

#include "sim/dynamics/stepper.h"

/* What a balanced joint has added to a body's velocity since its island advanced it. */
static struct spatial amendment_of(const struct stepper *stepper, uint32_t body)
{
    return spatial_add_scaled(kinematics_velocity(&stepper->state.bodies, body),
                              stepper->constraints.results[body].mean, -1);
}

/* The work of both kicks is integrated along the body's path, by the trapezoidal rule. The velocity
 * halfway through a kick would include a component that the constraints then cancel. For a light
 * body on a long arm, that spurious work is far greater than the true work. */
const dvec3 *constraints_place_kick(struct stepper *stepper, double h)
{
    struct constraints *constraints = &stepper->constraints;
    const dvec3 *position = stepper->state.bodies.position;
    double seconds = constraints->step.length;
    if (constraints->outcomes.count == 0)
        return position;
    memcpy(constraints->centers, position, stepper->model->body_count * sizeof *position);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        struct body_path *path = &constraints->results[body].path;
        if (constraints->results[body].outcome == NO_INDEX)
            continue;
        if (constraints->results_pending) {
            path->velocities =
                spatial_add_scaled(path->velocities, amendment_of(stepper, body), seconds);
            constraints->centers[body] = vec_add_scaled(position[body], path->positions, 1 / h);
        }
        stepper->mid_velocity[body] = spatial_scale(path->velocities, 1 / seconds);
    }
    return constraints->centers;
}

void constraints_apply_result(const struct stepper *stepper, uint32_t body,
                              struct kinematics *bodies, double h)
{
    assert(bodies == &stepper->state.bodies);
    const struct body_result *result = &stepper->constraints.results[body];
    struct spatial amendment = amendment_of(stepper, body);
    bodies->position[body] = vec_add_scaled(result->position, amendment.linear,
                                            h * stepper->model->dynamics[body].time_scale);
    bodies->orientation[body] = result->orientation;
    kinematics_set_velocity(bodies, body, spatial_add_scaled(result->velocity, amendment, 1));
    stepper->kick[body] = result->kick;
}
