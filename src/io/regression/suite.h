/* Finding the scenes that files and folders stand for. */
#ifndef OHAOSIM_IO_REGRESSION_SUITE_H
#define OHAOSIM_IO_REGRESSION_SUITE_H

#include "io/base/source.h"
#include "sim/base/names.h"

struct suite_scene {
    const char *path;
    const char *baseline_path; /* NULL if the suite has no baselines */
    dev_t device;
    ino_t inode;
    bool is_gone; /* only its baseline is left */
};

struct suite {
    const char *baselines; /* a folder, or NULL */
    struct problems *problems;

    struct arena arena;      /* the caller frees it */
    struct list scenes;      /* each once: as they were added, and within a folder by name */
    struct name_index names; /* of their baselines */
};

/* A scene, or a folder that holds some at any depth. It may report problems. */
void suite_add(struct suite *suite, const char *path);

/* Once every path is added: if this one is a folder, the scenes that are gone from it but still
 * have a baseline. */
void suite_add_gone(struct suite *suite, const char *path);

/* Whether a folder's file of this name would be taken for a scene. */
bool suite_takes_name(const char *name);

#endif
