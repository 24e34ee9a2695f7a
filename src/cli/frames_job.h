/* What `plot --frame` or `plot --fps` is asked to draw, from its options. A function that takes
 * problems and returns false has reported one. */
#ifndef OHAOSIM_CLI_FRAMES_JOB_H
#define OHAOSIM_CLI_FRAMES_JOB_H

#include "cli/base/command.h"
#include "io/plot/frame/animation.h"

struct frames_job {
    const char *input, *output;
    struct framing framing;
    double time;            /* s, of --frame; infinite for the end */
    double fps;             /* of the film as it is played; 0 for a single picture */
    bool is_gif, is_capped; /* at the most frames a second that a GIF can play */

    size_t count, repeats; /* of the pictures written, and those that are like the one before */
};

bool frames_job_read(struct frames_job *job, const struct arguments *arguments,
                     struct problems *problems);
/* Sets the times to draw, and checks the options against the run. */
bool frames_job_choose_times(struct frames_job *job, const struct arguments *arguments,
                             const struct frame_source *frame_source, struct problems *problems);

/* Puts the number in place of the pattern's one %d or %0Nd; %% is a percent sign. False if it is
 * not of that form. */
bool name_frame(struct text *name, const char *pattern, size_t number);

#endif
