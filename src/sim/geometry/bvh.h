/* A bounding volume hierarchy of axis-aligned boxes, for the broad phase and for the triangles of a
 * surface. Its arrays belong to the arena that bvh_allocate is given.
 *
 * A walk finds the same items whatever shape the tree has, but in an order that depends on it. */
#ifndef OHAOSIM_SIM_GEOMETRY_BVH_H
#define OHAOSIM_SIM_GEOMETRY_BVH_H

#include <cglm/box.h>

#include "sim/base/names.h"
#include "sim/math/vec.h"

/* An axis-aligned bounding box: its minimum corner, then its maximum. */
struct bounds {
    vec3 corners[2];
};

/* Rounded outward to single precision, so that it holds the exact box. */
struct bounds bounds_between(dvec3 low, dvec3 high);

/* cglm takes no const, but only reads. */
static inline bool bounds_overlap(const struct bounds *a, const struct bounds *b)
{
    return glm_aabb_aabb((vec3 *)a->corners, (vec3 *)b->corners);
}

enum { BVH_MAX_DEPTH = 96 };

/* It overlaps nothing, not even itself. */
static inline struct bounds bounds_empty(void)
{
    float far = FLT_MAX / 4;
    return (struct bounds){{{far, far, far}, {-far, -far, -far}}};
}

static inline void bounds_merge(struct bounds *sum, const struct bounds *more)
{
    glm_aabb_merge(sum->corners, (vec3 *)more->corners, sum->corners);
}

/* In depth-first order: a node's first child follows it. */
struct bvh_node {
    struct bounds bounds;
    uint32_t end;  /* the first node after its subtree */
    uint32_t item; /* NO_INDEX above the leaves */
};

struct bvh {
    uint32_t item_count, node_count;
    struct bvh_node *nodes;
    uint32_t *parent; /* by node */
    uint32_t *leaf;   /* by item */
    uint32_t *order;  /* the items, as the last build left them */
};

/* Sets arena->failed if memory runs out. */
void bvh_allocate(struct bvh *tree, struct arena *arena, uint32_t item_count);
/* Builds the tree top-down from each item's bounds. It may be called again. */
void bvh_build(struct bvh *tree, const struct bounds *bounds);
/* Sets one item's bounds and refits its ancestors. The topology is kept, so after many moves the
 * tree is slow to walk and should be rebuilt. */
void bvh_move(struct bvh *tree, uint32_t item, const struct bounds *bounds);
/* The same for all the items at once. */
void bvh_refit(struct bvh *tree, const struct bounds *bounds);

/* Finds the items that overlap a box:
 *
 *     for (struct bvh_walk walk = bvh_walk(tree, box); bvh_next(&walk);)
 */
struct bvh_walk {
    const struct bvh *tree;
    struct bounds box;
    uint32_t next, item;
};

static inline struct bvh_walk bvh_walk(const struct bvh *tree, struct bounds box)
{
    return (struct bvh_walk){.tree = tree, .box = box};
}

static inline bool bvh_next(struct bvh_walk *walk)
{
    while (walk->next < walk->tree->node_count) {
        const struct bvh_node *node = &walk->tree->nodes[walk->next];
        if (!bounds_overlap(&node->bounds, &walk->box)) {
            walk->next = node->end;
            continue;
        }
        walk->next++;
        walk->item = node->item;
        if (node->item != NO_INDEX)
            return true;
    }
    return false;
}

#endif
