/* Changing one value of a tree by its dotted path, as --set does. Each function returns a changed
 * copy, or NULL after a problem. */
#ifndef OHAOSIM_IO_SCENE_OVERRIDE_H
#define OHAOSIM_IO_SCENE_OVERRIDE_H

#include "io/base/node.h"

/* Applies KEY=VALUE to a scene, where KEY is a param or a path. A path to an entry that does not
 * exist until the scene is expanded is put under `overrides`, and applied as that is made. */
struct node *override_scene(struct inputs *inputs, struct node *scene, const char *assignment);
/* The same, for a key and a value that are parsed already. */
struct node *override_assign(struct inputs *inputs, struct node *scene, struct node *key,
                             struct node *value);

/* Sets what `path` leads to below the node, which may be NULL. Problems are placed at `where`. */
struct node *override_path(struct inputs *inputs, struct node *node, const char *path,
                           struct node *value, struct place where);

/* Before a key is set: drops one that says the same in another way, as `ticks` does for `duration`,
 * unless `beside` (which may be NULL) gives both. */
void override_rivals(struct node *map, const struct node *key, const struct node *beside);

/* Whether two paths end in such keys of one map. The first need not be terminated. */
bool paths_are_rivals(const char *a, size_t length, const char *b);

/* What follows the name and a dot in the path: "" if it is the whole path, NULL if not its start.
 */
const char *path_after(const char *path, const char *name);

/* The name of an entry that gives none, if its type decides it; or NULL. */
const char *entry_default_name(const struct node *entry);

#endif
