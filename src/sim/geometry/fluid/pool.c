#include "sim/geometry/fluid/pool.h"

#include <assert.h>

/* A ball this many times larger than the solid counts as flat. Clipping to it would lose the
 * fourth power of the ratio to rounding. */
#define FLAT_RATIO 100

static void add_placed(struct moments *sum, struct moments part, dvec3 origin, dquat rotation)
{
    portion_add(sum, part.size, origin);
    sum->moment = vec_add(sum->moment, quat_rotate(rotation, part.moment));
}

void immersion_add(struct immersion *sum, struct immersion part, dvec3 origin, dquat rotation)
{
    add_placed(&sum->volume, part.volume, origin, rotation);
    add_placed(&sum->waterline, part.waterline, origin, rotation);
}

double boundary_depth(const struct pool_boundary *boundary, dvec3 point)
{
    return boundary->radius > 0 ? boundary->radius - vec_length(vec_sub(point, boundary->center))
                                : boundary->offset - vec_dot(boundary->normal, point);
}

dvec3 boundary_normal(const struct pool_boundary *boundary, dvec3 point)
{
    if (!(boundary->radius > 0))
        return boundary->normal;
    dvec3 outward = vec_normalize(vec_sub(point, boundary->center));
    return vec_is_zero(outward) ? vec_axis(1) : outward;
}

bool pool_contains(const struct fluid_pool *pool, dvec3 point)
{
    for (int i = 0; i < pool->count; i++)
        if (boundary_depth(&pool->boundaries[i], point) < 0)
            return false;
    return true;
}

struct fluid_pool pool_in_frame(const struct fluid_pool *pool, dvec3 origin, dquat rotation)
{
    struct fluid_pool local = *pool;
    for (struct pool_boundary *boundary = local.boundaries;
         boundary < local.boundaries + local.count; boundary++) {
        boundary->offset -= vec_dot(boundary->normal, origin);
        boundary->normal = quat_unrotate(rotation, boundary->normal);
        boundary->center = quat_unrotate(rotation, vec_sub(boundary->center, origin));
    }
    return local;
}

bool pool_cull(struct fluid_pool *pool, double reach)
{
    assert(pool->count >= 0 && pool->count <= MAX_POOL_BOUNDARIES);
    int kept = 0, most_curved = -1;
    double min_radius = FLAT_RATIO * reach;
    for (int i = 0; i < pool->count; i++) {
        struct pool_boundary boundary = pool->boundaries[i];
        double depth = boundary_depth(&boundary, vec_zero());
        if (!(depth > -reach))
            return false;
        if (depth >= reach)
            continue;
        if (boundary.radius > 0 && boundary.radius <= min_radius) {
            min_radius = boundary.radius;
            most_curved = kept;
        }
        pool->boundaries[kept++] = boundary;
    }
    pool->count = kept;
    for (int i = 0; i < kept; i++)
        if (i != most_curved)
            pool->boundaries[i] =
                (struct pool_boundary){.normal = boundary_normal(&pool->boundaries[i], vec_zero()),
                                       .offset = boundary_depth(&pool->boundaries[i], vec_zero())};
    return true;
}
