#include "sim/nbody/tree/cells.h"

#include <assert.h>

/* The smaller child gets at least about this part of the leaves, which bounds the tree's depth. */
enum { MIN_SHARE = 16 };

struct cut {
    int axis;
    double at;
};

/* Across the longest side, through the mean. */
static struct cut choose_cut(const struct sorted_point *points, size_t count)
{
    dvec3 low = vec(INFINITY, INFINITY, INFINITY), high = vec_scale(low, -1), sum = vec_zero();
    for (size_t i = 0; i < count; i++) {
        dvec3 position = vec(points[i].position[0], points[i].position[1], points[i].position[2]);
        low = vec_min(low, position);
        high = vec_max(high, position);
        sum = vec_add(sum, position);
    }
    dvec3 sides = vec_sub(high, low);
    int axis = sides.y > sides.x;
    axis = sides.z > sides.at[axis] ? 2 : axis;
    return (struct cut){axis, sum.at[axis] / (double)count};
}

/* Moves the points below the cut to the front, and those on it if asked to. Returns their number.
 * Every point is swapped, since a branch here could not be predicted. */
static size_t partition(struct sorted_point *points, size_t count, struct cut cut, bool inclusive)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double place = points[i].position[cut.axis];
        struct sorted_point point = points[i];
        points[i] = points[front];
        points[front] = point;
        front += inclusive ? place <= cut.at : place < cut.at;
    }
    return front;
}

/* Hoare's quickselect: brings the `wanted` lowest points to the front. The pivots are scattered by
 * a multiplicative hash, so that points listed in a regular order take no longer than others. */
static void select_lowest(struct sorted_point *points, size_t count, size_t wanted, int axis)
{
    for (uint32_t hash = 1; wanted > 0 && wanted < count;) {
        hash *= 2654435761U;
        struct cut cut = {axis, points[(uint64_t)hash * count >> 32].position[axis]};
        size_t front = partition(points, count, cut, false);
        if (front > wanted) {
            count = front;
            continue;
        }
        if (front == 0)
            front = partition(points, count, cut, true);
        if (front >= wanted)
            return;
        points += front;
        count -= front;
        wanted -= front;
    }
}

void cell_split(struct cell *cell, struct sorted_point *sorted)
{
    assert(cell->count > LEAF);
    struct sorted_point *points = sorted + cell->first;
    struct cut cut = choose_cut(points, cell->count);
    size_t below = partition(points, cell->count, cut, false);

    /* The cut moves to the nearest whole number of leaves. */
    size_t all = leaves_for(cell->count), min_leaves = (all + MIN_SHARE - 1) / MIN_SHARE;
    size_t leaves = (below + LEAF / 2) / LEAF;
    leaves = leaves < min_leaves         ? min_leaves
             : leaves > all - min_leaves ? all - min_leaves
                                         : leaves;
    uint32_t count = (uint32_t)leaves * LEAF;
    if (count < below)
        select_lowest(points, below, count, cut.axis);
    else
        select_lowest(points + below, cell->count - below, count - below, cut.axis);

    assert(count > 0 && count < cell->count);
    cell->second = 2 * (uint32_t)leaves;
    cell[1] = (struct cell){.first = cell->first, .count = count};
    cell[cell->second] = (struct cell){.first = cell->first + count, .count = cell->count - count};
}
