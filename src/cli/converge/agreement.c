#include "cli/converge/agreement.h"

static const double *pose_of(const struct level *level, int64_t own_tick, int64_t body)
{
    const struct level_outcome *outcome = level->outcome;
    int64_t frame = own_tick / outcome->stride;
    return level->poses + (frame * outcome->body_count + body) * POSE_SIZE;
}

static double extent_of(const struct level *level)
{
    int64_t count = level->outcome->frame_count * level->outcome->body_count;
    double sum = 0;
    for (int axis = 0; axis < 3 && count > 0; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < count; i++) {
            low = scalar_min(low, level->poses[i * POSE_SIZE + axis]);
            high = scalar_max(high, level->poses[i * POSE_SIZE + axis]);
        }
        sum += scalar_square(high - low);
    }
    return sqrt(sum);
}

/* Close unit quaternions are half their angle apart, and q is the same rotation as -q. */
static double gap_between(const double *a, const double *b, double extent)
{
    double distance = 0, minus = 0, plus = 0;
    for (int i = 0; i < 3; i++)
        distance += scalar_square(a[i] - b[i]);
    for (int i = 3; i < POSE_SIZE; i++) {
        minus += scalar_square(a[i] - b[i]);
        plus += scalar_square(a[i] + b[i]);
    }
    return scalar_max(distance > 0 ? sqrt(distance) / extent : 0,
                      2 * sqrt(scalar_min(minus, plus)));
}

struct agreement agreement_of(const struct level *coarse, const struct level *fine, double within)
{
    const struct level_outcome *a = coarse->outcome, *b = fine->outcome;
    int64_t stride = a->stride > b->stride ? a->stride : b->stride;
    double extent = extent_of(fine);
    struct agreement agreement = {.to_the_end = true};
    for (int64_t tick = 0; tick / a->stride < a->frame_count && tick / b->stride < b->frame_count;
         tick += stride) {
        for (int64_t body = 0; body < a->body_count && body < b->body_count; body++)
            agreement.widest_gap =
                scalar_max(agreement.widest_gap, gap_between(pose_of(coarse, tick, body),
                                                             pose_of(fine, tick, body), extent));
        agreement.to_the_end &= agreement.widest_gap <= within;
        if (agreement.to_the_end)
            agreement.until = settings_time_of(&fine->settings, tick << fine->index);
    }
    agreement.to_the_end &= a->status != LEVEL_DIVERGED && b->status != LEVEL_DIVERGED;
    if (agreement.to_the_end)
        agreement.until = scalar_min(settings_time_of(&coarse->settings, a->ticks),
                                     settings_time_of(&fine->settings, b->ticks));
    return agreement;
}
