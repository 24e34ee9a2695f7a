#include "sim/forces/gusts.h"

#include "sim/math/noise.h"
#include "sim/math/random.h"

dvec3 gusts_noise(const struct gusts *gusts, dvec3 position, double time)
{
    dvec3 noise =
        noise_vector(gusts->stream, vec_scale(position, 1 / gusts->scale), time * gusts->frequency);
    return gusts->flat ? vec(noise.x, noise.y, 0) : noise;
}

bool gusts_prepare(void *entry, struct setup *setup)
{
    struct gusts *gusts = entry;
    gusts->stream = random_mix((uint64_t)setup->settings->seed, (uint64_t)gusts->seed);
    gusts->flat = settings_are_flat(setup->settings);
    gusts->noise = gusts_noise;
    return true;
}
