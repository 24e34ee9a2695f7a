/* The default name of an output file. */
#ifndef OHAOSIM_CLI_BASE_OUTPUT_PATH_H
#define OHAOSIM_CLI_BASE_OUTPUT_PATH_H

#include <limits.h>

struct output_name {
    char text[NAME_MAX + 64];
};

/* The scene's base name, with this in place of its extension. */
struct output_name output_name(const char *scene_path, const char *ending);

#endif
