/* A run as something to look at: the triangles of each body, and which bodies ever move. */
#ifndef OHAOSIM_IO_EXPORT_STAGE_H
#define OHAOSIM_IO_EXPORT_STAGE_H

#include "io/export/export.h"
#include "io/mesh/tessellate.h"
#include "io/result/playback.h"

/* All the shapes of a body, in its frame. Bodies that look alike share one. */
struct costume {
    struct tessellation mesh; /* of a point mass: one vertex, and no triangle */
    bool is_scenery;          /* its bodies are static */
};

struct actor {
    bool shown; /* its pose is known */
    bool moves, turns, vanishes;
    /* A particle that touches as part of a segment, or alone, is a ball. One that only belongs to
     * triangles, or is internal, has NO_INDEX. */
    uint32_t costume;
};

/* It must not move. */
struct stage {
    struct playback playback;
    struct arena arena;
    struct actor *actors; /* by body */
    ARRAY_OF(struct costume) costumes;
};

/* The share of an export that stage_open stands for. */
#define STAGE_SHARE 0.2

/* Goes through the frames once, and back to the first. False after a problem, or when told to stop.
 * Close it whatever this returns. */
bool stage_open(struct stage *stage, const struct export_job *job);
void stage_close(struct stage *stage);

/* Goes to a frame of the second pass, unless the job is to stop. */
bool stage_show(struct stage *stage, const struct export_job *job, size_t frame);

#endif
