/* One run of a convergence study. Level n has the scene's dt over 2^n, and ends and samples at the
 * times that the scene's own ticks give. A negative level is coarser than the scene. */
#ifndef OHAOSIM_CLI_CONVERGE_LEVEL_H
#define OHAOSIM_CLI_CONVERGE_LEVEL_H

#include <stdatomic.h>

#include "io/scene/scene.h"

enum { POSE_SIZE = 7 }; /* a position and a quaternion */
enum { MAX_WATCHED_BODIES = 128, MAX_WATCHED_STATES = 32 };

enum level_status {
    LEVEL_RAN,
    LEVEL_HAS_ERRORS,
    LEVEL_DAMPED, /* its integrator has taken most of the motion's energy */
    LEVEL_DIVERGED,
    LEVEL_INVALID
};

/* The start of a level's result. */
struct level_outcome {
    int64_t status; /* enum level_status */
    int64_t ticks;
    int64_t body_count, state_count; /* in a frame: their poses, and then the scene's `states` */
    int64_t frame_count;
    int64_t stride;    /* the scene's own ticks between frames: a power of 2 */
    char message[640]; /* why it is invalid */
};

static inline size_t level_frame_size(const struct level_outcome *outcome)
{
    return (size_t)(outcome->body_count * POSE_SIZE + outcome->state_count);
}

struct level_metric {
    size_t count;
    double peak;  /* the largest size of its expression during the run */
    double terms; /* the size of its terms, which may cancel, at the end */
    double
        resolution; /* what one tick changes it by, if it is taken at whichever tick is nearest */
    double values[];
};

struct level {
    int index;
    struct settings settings;
    const struct level_outcome *outcome;
    const struct level_metric **metrics; /* NULL if it is invalid */
    const double *frames;
};

struct settings level_settings(const struct settings *own, int index);
/* The lowest index, 0 or below, whose ticks still fall on the end and on every sampling time. */
int level_coarsest(const struct model *model, int limit);

/* A batch function: the context is the scene, and the job is the index as an int64_t. */
void level_run(const void *scene, const void *job, const atomic_bool *abandoned,
               struct text *result);
/* Copies a result into the arena, and leaves a failure set there. */
void level_read(struct level *level, const struct model *model, int index, const void *result,
                size_t size, struct arena *arena);

#endif
