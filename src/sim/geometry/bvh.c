#include "sim/geometry/bvh.h"

#include <assert.h>

/* Below this depth, items are halved by count, so that no spacing can make the tree a list. */
enum { MAX_SPATIAL_DEPTH = BVH_MAX_DEPTH / 2 };

/* Kept well inside a float's range, so that sums of corners stay finite. NaN goes to the limit. */
static float float_below(double number)
{
    double limit = FLT_MAX / 8, clamped = scalar_min(limit, scalar_max(-limit, number));
    return (float)(clamped - (fabs(clamped) * FLT_EPSILON + FLT_MIN));
}

struct bounds bounds_between(dvec3 low, dvec3 high)
{
    struct bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
        bounds.corners[0][axis] = float_below(low.at[axis]);
        bounds.corners[1][axis] = -float_below(-high.at[axis]);
    }
    return bounds;
}

void bvh_allocate(struct bvh *tree, struct arena *arena, uint32_t item_count)
{
    tree->item_count = item_count;
    tree->node_count = item_count ? 2 * item_count - 1 : 0;
    tree->nodes = ARENA_NEW(arena, struct bvh_node, tree->node_count);
    tree->parent = ARENA_NEW(arena, uint32_t, tree->node_count);
    tree->leaf = ARENA_NEW(arena, uint32_t, item_count);
    tree->order = ARENA_NEW(arena, uint32_t, item_count);
    for (uint32_t i = 0; tree->order && i < item_count; i++)
        tree->order[i] = i;
}

static float twice_center(const struct bounds *bounds, int axis)
{
    return bounds->corners[0][axis] + bounds->corners[1][axis];
}

/* Partitions the items at the midpoint of the longest axis of their centres' box. Returns the size
 * of the first part. */
static uint32_t split(const struct bounds *bounds, uint32_t *items, uint32_t count)
{
    vec3 low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = {-FLT_MAX, -FLT_MAX, -FLT_MAX};
    for (uint32_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = glm_min(low[axis], twice_center(&bounds[items[i]], axis));
            high[axis] = glm_max(high[axis], twice_center(&bounds[items[i]], axis));
        }
    }
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (high[axis] - low[axis] > high[longest] - low[longest])
            longest = axis;

    float cut = (low[longest] + high[longest]) / 2;
    uint32_t first = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t item = items[i];
        items[i] = items[first];
        items[first] = item;
        first += twice_center(&bounds[item], longest) < cut;
    }
    return first == 0 || first == count ? count / 2 : first;
}

static struct bounds merge_children(struct bvh *tree, uint32_t node)
{
    struct bvh_node *left = &tree->nodes[node + 1], *right = &tree->nodes[left->end];
    struct bounds both;
    glm_aabb_merge(left->bounds.corners, right->bounds.corners, both.corners);
    return both;
}

static void build(struct bvh *tree, const struct bounds *bounds, uint32_t node, uint32_t *items,
                  uint32_t count, int depth)
{
    assert(count > 0 && depth < BVH_MAX_DEPTH);
    if (count == 1) {
        tree->nodes[node] = (struct bvh_node){bounds[*items], node + 1, *items};
        tree->leaf[*items] = node;
        return;
    }
    uint32_t first =
        count > 2 && depth < MAX_SPATIAL_DEPTH ? split(bounds, items, count) : count / 2;
    uint32_t left = node + 1, right = node + 2 * first;
    tree->parent[left] = tree->parent[right] = node;
    build(tree, bounds, left, items, first, depth + 1);
    build(tree, bounds, right, items + first, count - first, depth + 1);
    tree->nodes[node] =
        (struct bvh_node){merge_children(tree, node), node + 2 * count - 1, NO_INDEX};
}

void bvh_build(struct bvh *tree, const struct bounds *bounds)
{
    if (tree->item_count)
        build(tree, bounds, 0, tree->order, tree->item_count, 0);
}

void bvh_refit(struct bvh *tree, const struct bounds *bounds)
{
    for (uint32_t node = tree->node_count; node-- > 0;) {
        uint32_t item = tree->nodes[node].item;
        tree->nodes[node].bounds = item == NO_INDEX ? merge_children(tree, node) : bounds[item];
    }
}

static bool bounds_equal(const struct bounds *a, const struct bounds *b)
{
    bool equal = true;
    for (int axis = 0; axis < 3; axis++)
        equal &= a->corners[0][axis] == b->corners[0][axis] &&
                 a->corners[1][axis] == b->corners[1][axis];
    return equal;
}

void bvh_move(struct bvh *tree, uint32_t item, const struct bounds *bounds)
{
    assert(item < tree->item_count);
    uint32_t node = tree->leaf[item];
    tree->nodes[node].bounds = *bounds;
    while (node != 0) {
        node = tree->parent[node];
        struct bounds both = merge_children(tree, node);
        if (bounds_equal(&both, &tree->nodes[node].bounds))
            return;
        tree->nodes[node].bounds = both;
    }
}
