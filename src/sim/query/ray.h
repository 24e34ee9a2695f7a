/* Rays: as the scene describes them (ray.c), and cast at the bodies (ray_cast.c). A ray belongs to
 * the model's arena, and a list of hits to its own. */
#ifndef OHAOSIM_SIM_QUERY_RAY_H
#define OHAOSIM_SIM_QUERY_RAY_H

#include "sim/query/query_bvh.h"

struct ray {
    const char *name;
    bool enabled;
    dvec3 origin, direction;
    double length;
    uint32_t body;
    struct names collides_with;
    bool all_hits, hit_from_inside;

    /* Derived from the keys above. */
    dvec3 unit;
    uint64_t accepted_bits;
};

extern const struct key_table ray_table;

static inline const struct ray *model_ray(const struct model *model, size_t index)
{
    return model->rays.items[index];
}

struct listed_hit {
    uint32_t ray;
    struct ray_hit hit;
};

/* By ray, then nearest first. */
struct hit_list {
    struct arena *arena; /* its `failed` is set if memory runs out */
    ARRAY_OF(struct listed_hit) hits;
};

/* The nearest hit. `bodies` are those that the BVH was fitted to, or differ from them by a
 * finite-difference step. */
struct ray_hit ray_cast(struct query_bvh *bvh, const struct state *state,
                        const struct kinematics *bodies, uint32_t ray);
/* Sets the state's hits, and lists those of the rays that have `all_hits`. The BVH must have been
 * fitted. */
void rays_cast(struct query_bvh *bvh, struct state *state, int threads, struct hit_list *list);

#endif
