/* A run as a scene graph: the triangles of each body, and which bodies ever move. */
#ifndef OHAOSIM_IO_EXPORT_SCENE_GRAPH_H
#define OHAOSIM_IO_EXPORT_SCENE_GRAPH_H

#include "io/export/export.h"
#include "io/mesh/tessellate.h"
#include "io/result/playback.h"

/* All the shapes of a body, in its frame. Bodies that look alike share one. */
struct shared_mesh {
    struct tessellation mesh; /* of a point mass: one vertex, and no triangle */
    bool is_scenery;          /* its bodies are static */
};

struct mesh_instance {
    bool shown; /* its pose is known */
    bool moves, turns, vanishes;
    /* A particle that touches as part of a segment, or alone, is a ball. One that only belongs to
     * triangles, or is internal, has NO_INDEX. */
    uint32_t shared_mesh;
};

/* It must not move. */
struct scene_graph {
    struct playback playback;
    struct arena arena;
    struct mesh_instance *instances; /* by body */
    ARRAY_OF(struct shared_mesh) shared_meshes;
    struct tears tears; /* at the last frame */
};

/* The share of an export that scene_graph_open stands for. */
#define SCENE_GRAPH_SHARE 0.2

/* Goes through the frames once, and back to the first. False after a problem, or when told to stop.
 * Close it whatever this returns. */
bool scene_graph_open(struct scene_graph *graph, const struct export_job *job);
void scene_graph_close(struct scene_graph *graph);

/* Goes to a frame of the second pass, unless the job is to stop. */
bool scene_graph_seek(struct scene_graph *graph, const struct export_job *job, size_t frame);

#endif
