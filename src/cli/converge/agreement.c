#include "cli/converge/agreement.h"

static const double *frame_of(const struct level *level, int64_t frame)
{
    return level->frames + (size_t)frame * level_frame_size(level->outcome);
}

static double extent_of(const struct level *level)
{
    double sum = 0;
    for (int axis = 0; axis < 3 && level->outcome->body_count > 0; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t frame = 0; frame < level->outcome->frame_count; frame++)
            for (int64_t body = 0; body < level->outcome->body_count; body++) {
                low = scalar_min(low, frame_of(level, frame)[body * POSE_SIZE + axis]);
                high = scalar_max(high, frame_of(level, frame)[body * POSE_SIZE + axis]);
            }
        sum += scalar_square(high - low);
    }
    return sqrt(sum);
}

static double largest_of(const struct level *level, size_t column)
{
    double largest = 0;
    for (int64_t frame = 0; frame < level->outcome->frame_count; frame++)
        largest = scalar_max(largest, fabs(frame_of(level, frame)[column]));
    return largest;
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
    size_t poses = (size_t)b->body_count * POSE_SIZE;
    double extent = extent_of(fine), sizes[MAX_WATCHED_STATES] = {0};
    for (size_t i = 0; i < (size_t)b->state_count; i++)
        sizes[i] = largest_of(fine, poses + i);
    struct agreement agreement = {.to_the_end = true};
    for (int64_t tick = 0; tick / a->stride < a->frame_count && tick / b->stride < b->frame_count;
         tick += stride) {
        const double *x = frame_of(coarse, tick / a->stride), *y = frame_of(fine, tick / b->stride);
        for (size_t at = 0; at < poses; at += POSE_SIZE)
            agreement.widest_gap =
                scalar_max(agreement.widest_gap, gap_between(x + at, y + at, extent));
        for (size_t i = 0; i < (size_t)b->state_count; i++)
            if (sizes[i] > 0)
                agreement.widest_gap =
                    scalar_max(agreement.widest_gap, fabs(x[poses + i] - y[poses + i]) / sizes[i]);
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
