/* Where in a scene a key of --set or --vary leads, however it is spelt.
 *
 * bodies.ball.position.x and bodies.0.position.0 have one address. The scene's inputs own the
 * memory. */
#ifndef OHAOSIM_IO_SWEEP_ADDRESS_H
#define OHAOSIM_IO_SWEEP_ADDRESS_H

#include "io/scene/scene.h"

/* Paths from the top of the scene, with each item of a list given by its index. There are several
 * if entries share a name. An entry that only `overrides` can reach keeps its name. */
struct address {
    struct list paths;
};

/* Of the first `length` bytes of the key. False when memory ran out, which it reports. */
bool address_find(struct address *address, struct scene *scene, const char *key, size_t length);

/* Whether setting the first path replaces the second: it is the same, a parent, or a rival of
 * either, as `density` is of `mass`. */
bool path_replaces(const char *path, const char *other);
/* Whether setting the first leaves nothing of the second. */
bool address_replaces(const struct address *address, const struct address *other);
/* Whether setting either changes some of the other. */
bool address_meets_path(const struct address *address, const char *path);
bool addresses_meet(const struct address *a, const struct address *b);

#endif
