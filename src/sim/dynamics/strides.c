#include "sim/dynamics/strides.h"

#include "sim/dynamics/kinematic.h"

struct expecting {
    struct stepper *stepper;
    double h;
};

static void expect_strides(void *context, struct span_of_work span)
{
    const struct expecting *expecting = context;
    const struct stepper *stepper = expecting->stepper;
    for (uint32_t body = (uint32_t)span.first; body < span.end; body++) {
        struct stride *stride = &stepper->contacts.strides[body];
        *stride = stride_expected(&stepper->model->dynamics[body], stepper_pace(stepper, body),
                                  state_is_free(&stepper->state, body) ? stepper->loading.net[body]
                                                                       : (struct screw){0},
                                  expecting->h);
        if (body_is_driven(&stepper->state, body))
            stride->slack = driven_swerve(stepper, body, stepper->constraints.step).distance;
    }
}

void strides_expect(struct stepper *stepper, double h)
{
    parallel_parts(stepper->machine.threads, stepper->model->rigid_count, expect_strides,
                   &(struct expecting){stepper, h});
}

static void measure_strides(void *context, struct span_of_work span)
{
    const struct stepper *stepper = context;
    const struct kinematics *from = &stepper->constraints.start, *to = &stepper->state.bodies;
    for (size_t i = span.first; i < span.end; i++)
        stepper->contacts.strides[i] = stride_between(from->position[i], from->orientation[i],
                                                      to->position[i], to->orientation[i]);
}

void strides_measure(struct stepper *stepper)
{
    if (stepper->contacts.list.count)
        parallel_parts(stepper->machine.threads, stepper->model->rigid_count, measure_strides,
                       stepper);
}
