#include "sim/dynamics/stepping/vibration.h"

#include "sim/forces/spread.h"
#include "sim/dynamics/stepping/stepping.h"

/* A vibration is still there so many intervals later. A jump or the foot of a ramp is not. */
enum { INTERVALS_LATER = 8 };

static struct force_output sample(struct world *world, const struct force_output *acting,
                                  double time)
{
    struct force_view view = world->loading.view;
    struct force_output output = {
        .force = acting->force,
        .duty = acting->duty,
        .loads = ARENA_NEW(&world->scratch, struct load, acting->force->most_loads)};
    view.time = time;
    if (output.loads)
        force_apply(&view, &output, 1);
    return output;
}

/* Of one load, which every sample must have. */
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

static void raise_rates(struct world *world, const struct force_output *acting,
                        struct interval interval, double *rates)
{
    struct force_output now[PHASE_SAMPLES], later[PHASE_SAMPLES];
    for (int i = 0; i < PHASE_SAMPLES; i++) {
        double time = interval_sample(interval, i);
        now[i] = sample(world, acting, time);
        later[i] = sample(world, acting, time + INTERVALS_LATER * interval.length);
    }
    for (size_t load = 0; now->count == later->count && load < now->count; load++) {
        double *rate = &rates[world->stepping->system[now->loads[load].body]];
        *rate = scalar_max(*rate, scalar_min(phase_of(now, load), phase_of(later, load)) /
                                      interval.length);
    }
}

const double *vibration_rates(struct world *world, struct interval interval)
{
    if (!(world->loading.reads & READS_TIME))
        return NULL;
    double *rates = ARENA_NEW(&world->scratch, double, world->model->body_count);
    for (size_t entry = 0; rates && entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        if (output->duty > 0 && (output->force->reads & READS_TIME))
            raise_rates(world, output, interval, rates);
    }
    return rates;
}
