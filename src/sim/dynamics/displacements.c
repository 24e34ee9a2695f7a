#include "sim/dynamics/displacements.h"

#include <assert.h>

#include "sim/dynamics/kinematic.h"

struct prediction_job {
    struct stepper *stepper;
    double h;
};

static void predict_displacements(void *context, struct work_range span)
{
    const struct prediction_job *job = context;
    const struct stepper *stepper = job->stepper;
    for (uint32_t body = (uint32_t)span.first; body < span.end; body++) {
        struct displacement *displacement = &stepper->contacts.displacements[body];
        *displacement = displacement_expected(
            &stepper->model->dynamics[body], stepper_mid_velocity(stepper, body),
            state_is_free(&stepper->state, body) ? stepper->accumulator.net[body]
                                                 : (struct spatial){0},
            job->h);
        if (body_is_kinematic(&stepper->state, body))
            displacement->slack =
                kinematic_deviation(stepper, body, stepper->constraints.step).distance;
    }
}

void displacements_predict(struct stepper *stepper, double h)
{
    assert(stepper->constraints.possible);
    parallel_parts(stepper->machine.threads, stepper->model->rigid_count, predict_displacements,
                   &(struct prediction_job){stepper, h});
}

static void measure_displacements(void *context, struct work_range span)
{
    const struct stepper *stepper = context;
    const struct kinematics *from = &stepper->constraints.start, *to = &stepper->state.bodies;
    for (size_t i = span.first; i < span.end; i++)
        stepper->contacts.displacements[i] = displacement_between(
            from->position[i], from->orientation[i], to->position[i], to->orientation[i]);
}

void displacements_measure(struct stepper *stepper)
{
    if (stepper->contacts.list.count)
        parallel_parts(stepper->machine.threads, stepper->model->rigid_count, measure_displacements,
                       stepper);
}
