/* What differs between two scenes as they were written, by the paths that --set takes. */
#ifndef OHAOSIM_IO_REGRESSION_SCENE_CHANGES_H
#define OHAOSIM_IO_REGRESSION_SCENE_CHANGES_H

#include "io/base/json_writer.h"
#include "io/regression/trajectory.h"

/* Writes a list of {path, a, b}, without the member of a side that has no such key. It is empty
 * unless both sides hold a scene. False after a problem. */
bool scene_changes_report(struct json *json, const char *key,
                          const struct trajectory *const sides[2], struct problems *problems);

#endif
