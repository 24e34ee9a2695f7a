/* Essentially non-oscillatory interpolation with subcell resolution: high differences show where a
 * kink or a jump lies, and within its tick the polynomials of both sides are extrapolated to it. */
#include "io/fit/tick_history.h"

#include "sim/math/scalar.h"

/* Neighbouring differences of a smooth curve are within this ratio of each other. */
static const double rough_ratio = 16;

struct stencils {
    const struct tick_history *history;
    int64_t tick; /* places are counted from it */
    int size;
};

void tick_history_add(struct tick_history *history, int64_t tick, double value, double jump)
{
    history->values[tick % HISTORY_TICKS] = value;
    history->jumps[tick % HISTORY_TICKS] = jump;
    history->last = tick;
}

/* Newton's forward differences of the stencil that starts at this place. */
static void find_differences(const struct stencils *stencils, int start, double *differences)
{
    for (int i = 0; i < stencils->size; i++)
        differences[i] = stencils->history->values[(stencils->tick + start + i) % HISTORY_TICKS];
    for (int order = 1; order < stencils->size; order++)
        for (int i = stencils->size - 1; i >= order; i--)
            differences[i] -= differences[i - 1];
}

static double polynomial(const struct stencils *stencils, int start, double place)
{
    double differences[MAX_STENCIL] = {0}, value = 0;
    find_differences(stencils, start, differences);
    for (int i = stencils->size - 1; i >= 0; i--)
        value = differences[i] + value * (place - start - i) / (i + 1);
    return value;
}

/* The greatest of the highest differences of these stencils. One alone may vanish on a kink. */
static double roughness(const struct stencils *stencils, int first, int last)
{
    double differences[MAX_STENCIL] = {0}, greatest = 0;
    for (int start = first; start <= last; start++) {
        find_differences(stencils, start, differences);
        greatest = scalar_max(greatest, fabs(differences[stencils->size - 1]));
    }
    return greatest;
}

/* A kink is where the two sides meet. If they do not, the value jumps. */
static double across_impact(const struct stencils *stencils, double share)
{
    int left = 1 - stencils->size;
    double before = polynomial(stencils, left, share), after = polynomial(stencils, 1, share);
    double first_gap = polynomial(stencils, left, 0) - polynomial(stencils, 1, 0),
           last_gap = polynomial(stencils, left, 1) - polynomial(stencils, 1, 1);
    if (first_gap * last_gap < 0)
        return (before - after) * first_gap > 0 ? before : after;
    if (4 * fabs(first_gap) < fabs(last_gap))
        return after;
    if (4 * fabs(last_gap) < fabs(first_gap))
        return before;
    return share < stencils->history->jumps[(stencils->tick + 1) % HISTORY_TICKS] ? before : after;
}

double tick_history_at(const struct tick_history *history, double ticks, int stencil)
{
    double nearest = scalar_clamp(round(ticks), 0, (double)history->last);
    if (fabs(ticks - nearest) < 1e-7)
        return history->values[(int64_t)nearest % HISTORY_TICKS];
    int64_t tick = (int64_t)scalar_clamp(floor(ticks), 0, (double)history->last);
    int size = history->last < stencil ? (int)history->last + 1 : stencil;
    struct stencils stencils = {history, tick, size};
    double share = ticks - (double)tick;
    int start = 1 - size / 2;
    if (tick < size || tick + size + 1 > history->last) {
        start = (int)scalar_clamp(start, (double)-tick, (double)(history->last + 1 - size - tick));
        return polynomial(&stencils, start, share);
    }
    double left = roughness(&stencils, -size, 1 - size), right = roughness(&stencils, 1, 2),
           inside = roughness(&stencils, 2 - size, 0);
    if (inside > rough_ratio * scalar_max(left, right))
        return across_impact(&stencils, share);
    if (inside > rough_ratio * scalar_min(left, right))
        start = left > right ? 0 : 2 - size;
    return polynomial(&stencils, start, share);
}
