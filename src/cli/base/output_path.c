#include "cli/base/output_path.h"

#include <string.h>

#include "sim/base/text.h"

struct output_name output_name(const char *scene_path, const char *ending)
{
    const char *slash = strrchr(scene_path, '/');
    const char *name = strcmp(scene_path, "-") == 0 ? "stdin" : slash ? slash + 1 : scene_path;
    const char *dot = strrchr(name, '.');
    int length = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    struct output_name output;
    format_into(output.text, sizeof output.text, "%.*s%s", length, name, ending);
    return output;
}
