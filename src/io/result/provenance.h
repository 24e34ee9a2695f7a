/* Which files a result was made from. They are named as from the working directory, so that the
 * result neither depends on where its folder is nor tells that. */
#ifndef OHAOSIM_IO_RESULT_PROVENANCE_H
#define OHAOSIM_IO_RESULT_PROVENANCE_H

#include "io/base/source.h"
#include "io/result/h5.h"

/* Adds /inputs/file. The first source is the scene. */
void provenance_write(struct h5 *h5, const struct inputs *inputs);

struct provenance {
    const char *format; /* the attribute; empty for anything but a result that can be read */
    const char **files; /* the scene's first; none in a result of 0.1.0 */
    size_t count;
    struct arena arena; /* to be freed */
};

/* Of a run or a sweep, whole or not. It reports nothing. */
struct provenance provenance_read(const char *path);

/* Whether this may be the scene that it names. One that is no longer there is taken to have moved,
 * and is known by its base name. */
bool provenance_admits_scene(const struct provenance *provenance, const char *scene_path);
/* Whether this may be one of its files: it has the base name of one, since folders move. */
bool provenance_names(const struct provenance *provenance, const char *path);

#endif
