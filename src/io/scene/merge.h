/* Merging the trees of included files, in time linear in their sizes. */
#ifndef OHAOSIM_IO_SCENE_MERGE_H
#define OHAOSIM_IO_SCENE_MERGE_H

#include "io/base/node.h"
#include "sim/base/names.h"

/* A list or mapping that no alias shares, so that it may grow in place. The inputs' arena owns it.
 */
struct merged_node {
    struct node node;
    struct list items;      /* the node's */
    struct name_index keys; /* to the index of each pair */
    struct list parts;      /* the merged nodes that have been made of its values */
    struct name_index part_keys;
};

/* An empty scene. NULL when memory ran out. */
struct merged_node *merge_create(struct inputs *inputs, struct place place);

/* The scene's lists are appended to, and its mappings overridden. False when memory ran out. */
bool merge_add(struct inputs *inputs, struct merged_node *scene, const struct node *top);

#endif
