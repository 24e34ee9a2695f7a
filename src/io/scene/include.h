/* `include`: merging files into one tree. */
#ifndef OHAOSIM_IO_SCENE_INCLUDE_H
#define OHAOSIM_IO_SCENE_INCLUDE_H

#include "io/base/node.h"

/* The tree of a scene's source, laid over those that it includes. A file that is reached twice is
 * merged once. NULL after a problem. */
struct node *include_parse(struct inputs *inputs, const struct source *source);

/* Refuses another version of the format than ours. The node is where it is stated. */
bool include_check_version(struct problems *problems, const struct node *node, double version);

#endif
