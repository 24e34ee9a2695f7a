/* The options that say how to read a recording, for audit, diff, info and plot. */
#ifndef OHAOSIM_CLI_BASE_RECORDING_OPTIONS_H
#define OHAOSIM_CLI_BASE_RECORDING_OPTIONS_H

#include "cli/base/command.h"
#include "io/recording/recording.h"

#define TAKES_RECORDING                                                                            \
    TAKES(COLUMNS), TAKES(BODIES), TAKES(TIME_SCALE), TAKES(TIME_OFFSET), TAKES(UP),               \
        TAKES(QUATERNION), TAKES(SPIN), TAKES(ANGLES), TAKES(VELOCITY), TAKES(POSITION)

/* It has no model yet. A bad option is reported as a problem. */
struct recording_request arguments_recording(const struct arguments *arguments, const char *path,
                                             struct problems *problems);
/* The scene may be NULL. */
void recording_request_set_scene(struct recording_request *request, const struct scene *scene);

/* The scene that --model names. NULL if it is not given, and after a problem. */
struct scene *arguments_load_model(const struct arguments *arguments, struct problems *problems);

/* Whether a file that may be a result is to be read as a CSV recording. */
bool path_holds_csv(const char *path);
/* For a file that is not. False, with a problem, if an option for recordings is given. */
bool arguments_refuse_recording(const struct arguments *arguments, const char *path,
                                struct problems *problems);
/* Reads a recording with no more of a scene than --model gives, and renames its bodies. `up` gets
 * its up axis, or CHOICE_UNSAID. Free the recording's arena whatever this returns. */
bool arguments_read_recording(const struct arguments *arguments, const char *path,
                              struct recording *recording, int *up, struct problems *problems);

#endif
