#include "sim/geometry/fluid/pool.h"

/* A ball this many times larger than the solid counts as flat. Clipping to it would lose the
 * fourth power of the ratio to rounding. */
#define FLAT_RATIO 100

static void add_placed(struct portion *sum, struct portion part, dvec3 origin, dquat rotation)
{
    portion_add(sum, part.size, origin);
    sum->moment = vec_add(sum->moment, quat_rotate(rotation, part.moment));
}

void immersion_add(struct immersion *sum, struct immersion part, dvec3 origin, dquat rotation)
{
    add_placed(&sum->volume, part.volume, origin, rotation);
    add_placed(&sum->waterline, part.waterline, origin, rotation);
}

double bound_depth(const struct bound *bound, dvec3 point)
{
    return bound->radius > 0 ? bound->radius - vec_length(vec_sub(point, bound->center))
                             : bound->offset - vec_dot(bound->normal, point);
}

dvec3 bound_normal(const struct bound *bound, dvec3 point)
{
    if (!(bound->radius > 0))
        return bound->normal;
    dvec3 outward = vec_normalize(vec_sub(point, bound->center));
    return vec_is_zero(outward) ? vec_axis(1) : outward;
}

bool pool_contains(const struct pool *pool, dvec3 point)
{
    for (int i = 0; i < pool->count; i++)
        if (bound_depth(&pool->bounds[i], point) < 0)
            return false;
    return true;
}

struct pool pool_seen_from(const struct pool *pool, dvec3 origin, dquat rotation)
{
    struct pool seen = *pool;
    for (struct bound *bound = seen.bounds; bound < seen.bounds + seen.count; bound++) {
        bound->offset -= vec_dot(bound->normal, origin);
        bound->normal = quat_unrotate(rotation, bound->normal);
        bound->center = quat_unrotate(rotation, vec_sub(bound->center, origin));
    }
    return seen;
}

bool pool_narrow(struct pool *pool, double reach)
{
    int kept = 0, roundest = -1;
    double min_radius = FLAT_RATIO * reach;
    for (int i = 0; i < pool->count; i++) {
        struct bound bound = pool->bounds[i];
        double depth = bound_depth(&bound, vec_zero());
        if (!(depth > -reach))
            return false;
        if (depth >= reach)
            continue;
        if (bound.radius > 0 && bound.radius <= min_radius) {
            min_radius = bound.radius;
            roundest = kept;
        }
        pool->bounds[kept++] = bound;
    }
    pool->count = kept;
    for (int i = 0; i < kept; i++)
        if (i != roundest)
            pool->bounds[i] = (struct bound){.normal = bound_normal(&pool->bounds[i], vec_zero()),
                                             .offset = bound_depth(&pool->bounds[i], vec_zero())};
    return true;
}
