/* Every key table and family that a scene can hold, and their keys in words. */
#ifndef OHAOSIM_IO_SCENE_CATALOGUE_H
#define OHAOSIM_IO_SCENE_CATALOGUE_H

#include "sim/keys/keys.h"

/* A table that stands alone, a family, or a member of a family. */
struct topic {
    const struct key_family *family;
    const struct key_table *table;
};

/* Each once, in the order in which the scene's keys lead to them; a family before its members. */
struct catalogue {
    struct topic topics[128];
    size_t count;
};

void catalogue_collect(struct catalogue *catalogue);

/* Such as "required", "0.47" or "the initial length". */
void key_describe_default(const struct key *key, char *buffer, size_t size);

#endif
