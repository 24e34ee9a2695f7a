#include "sim/dynamics/stepping/vibration.h"

#include "sim/dynamics/stepping/stepping.h"
#include "sim/forces/spread.h"

/* A force must also oscillate this many intervals later, which rules out a jump or the start of a
 * ramp. */
enum { INTERVALS_LATER = 8 };

static struct force_output sample(struct stepper *stepper, const struct force_output *acting,
                                  double time)
{
    struct force_view view = stepper->accumulator.view;
    struct force_output output = {
        .force = acting->force,
        .duty = acting->duty,
        .loads = ARENA_NEW(&stepper->scratch, struct load, acting->force->max_loads)};
    view.time = time;
    if (output.loads)
        force_apply(&view, &output, 1);
    return output;
}

/* The phase in radians by which one load advances over the samples; 0 if their loads differ in
 * number. */
static double phase_of(const struct force_output *samples, size_t load)
{
    dvec3 forces[PHASE_SAMPLES], torques[PHASE_SAMPLES];
    for (int i = 0; i < PHASE_SAMPLES; i++) {
        if (samples[i].count != samples->count)
            return 0;
        forces[i] = samples[i].loads[load].force;
        torques[i] = samples[i].loads[load].torque;
    }
    return scalar_max(interval_phase(forces), interval_phase(torques));
}

static void raise_rates(struct stepper *stepper, const struct force_output *acting,
                        struct interval interval, double *rates)
{
    struct force_output now[PHASE_SAMPLES], later[PHASE_SAMPLES];
    for (int i = 0; i < PHASE_SAMPLES; i++) {
        double time = interval_sample(interval, i);
        now[i] = sample(stepper, acting, time);
        later[i] = sample(stepper, acting, time + INTERVALS_LATER * interval.length);
    }
    for (size_t load = 0; now->count == later->count && load < now->count; load++) {
        double *rate = &rates[stepper->stepping->system[now->loads[load].body]];
        *rate = scalar_max(*rate, scalar_min(phase_of(now, load), phase_of(later, load)) /
                                      interval.length);
    }
}

const double *vibration_rates(struct stepper *stepper, struct interval interval)
{
    if (!(stepper->accumulator.reads & READS_TIME))
        return NULL;
    double *rates = ARENA_NEW(&stepper->scratch, double, stepper->model->body_count);
    for (size_t entry = 0; rates && entry < stepper->accumulator.count; entry++) {
        const struct force_output *output = &stepper->accumulator.outputs[entry];
        if (output->duty > 0 && (output->force->reads & READS_TIME))
            raise_rates(stepper, output, interval, rates);
    }
    return rates;
}
