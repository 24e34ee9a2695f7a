/* What an expression can read of sensors and rays. */
#include "sim/expr/live_totals.h"
#include "sim/expr/node.h"

static dvec3 read_count(const struct expr_context *context, uint32_t sensor, int detail)
{
    (void)detail;
    const int64_t *counts =
        context->live_totals ? context->live_totals->sensor_counts : context->state->sensor_counts;
    return vec((double)counts[sensor], 0, 0);
}

const struct quantity sensor_quantities[] = {
    {"count", false, READS_SENSES, read_count},
    {0},
};

enum { DISTANCE, HIT, POINT, NORMAL };

static dvec3 read_ray(const struct expr_context *context, uint32_t ray, int detail)
{
    const struct live_totals *live_totals = context->live_totals;
    struct ray_hit hit = live_totals
                             ? ray_cast(live_totals->bvh, context->state, context->bodies, ray)
                             : context->state->ray_hits[ray];
    if (detail >= POINT)
        return detail == POINT ? hit.point : hit.normal;
    return vec(detail == DISTANCE ? hit.distance : hit.body != NO_INDEX, 0, 0);
}

const struct quantity ray_quantities[] = {
    {"distance", false, READS_SENSES, read_ray, DISTANCE},
    {"hit", false, READS_SENSES, read_ray, HIT},
    {"point", true, READS_SENSES, read_ray, POINT},
    {"normal", true, READS_SENSES, read_ray, NORMAL},
    {0},
};
