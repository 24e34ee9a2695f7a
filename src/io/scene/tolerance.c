#include "io/scene/tolerance.h"

static const struct key baseline_keys[] = {
    {KEY(KEY_NUMBER, struct tolerance, within), .range = RANGE_NOT_NEGATIVE,
     .help = "How far a value may be from its baseline, in its own unit"},
    {KEY(KEY_NUMBER, struct tolerance, relative), .range = RANGE_NOT_NEGATIVE,
     .help = "The share of a value's size that is allowed on top"},
    {0},
};

const struct key_table baseline_table = {
    .name = "baseline",
    .summary = "Loosens the comparison that `ohaosim test` makes, which is otherwise exact.",
    .example = "{within: 1e-9, relative: 1e-6}",
    .size = sizeof(struct tolerance),
    .keys = baseline_keys,
};

bool tolerance_accepts(struct tolerance tolerance, double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        return !isfinite(a) && !isfinite(b);
    return fabs(a - b) <= tolerance_at(tolerance, scalar_max(fabs(a), fabs(b)));
}
