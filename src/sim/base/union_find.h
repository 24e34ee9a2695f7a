/* Disjoint sets, as a forest in an array of parents. A root is its own parent. */
#ifndef OHAOSIM_SIM_BASE_UNION_FIND_H
#define OHAOSIM_SIM_BASE_UNION_FIND_H

#include <stdint.h>

/* With path halving. */
static inline uint32_t union_find_root(uint32_t *parent, uint32_t item)
{
    while (parent[item] != item)
        item = parent[item] = parent[parent[item]];
    return item;
}

#endif
