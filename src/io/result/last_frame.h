/* The last frame of a run file, for a scene with `initial_state: FILE`. */
#ifndef OHAOSIM_IO_RESULT_LAST_FRAME_H
#define OHAOSIM_IO_RESULT_LAST_FRAME_H

#include "io/base/json_writer.h"
#include "io/base/problems.h"

/* The last_frame_reader of a scene_request. */
void run_read_last_frame(const char *path, struct json *json, struct problems *problems);

#endif
