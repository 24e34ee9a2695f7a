/* The scene's `sweep` block. The loader only declares it; io/sweep reads it into a plan. */
#ifndef OHAOSIM_IO_SCENE_SWEEP_SETTINGS_H
#define OHAOSIM_IO_SCENE_SWEEP_SETTINGS_H

#include "sim/keys/keys.h"

enum sweep_method { METHOD_GRID, METHOD_RANDOM, METHOD_LATIN, METHOD_SOBOL, METHOD_SALTELLI };

struct sweep_settings {
    int method;
    int64_t samples, replicates;
};

extern const struct key_table sweep_table;

#endif
