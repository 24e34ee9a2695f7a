/* One frame as a VTK unstructured grid, in world coordinates, with its arrays in base64. */
#ifndef OHAOSIM_IO_EXPORT_VTU_H
#define OHAOSIM_IO_EXPORT_VTU_H

#include "io/export/scene_graph.h"

enum vtu_array {
    VTU_NAMES,
    VTU_VELOCITY,
    VTU_ANGULAR_VELOCITY,
    VTU_BODY,
    VTU_POINTS,
    VTU_CONNECTIVITY,
    VTU_OFFSETS,
    VTU_TYPES,
    VTU_ARRAY_COUNT
};

/* Working space, which is kept from frame to frame. Zeroed, it is ready. */
struct vtu {
    struct text arrays[VTU_ARRAY_COUNT]; /* their bytes */
    struct text xml;
    struct arena scratch;
};

/* Replaces `xml` with the scene graph's present frame. It has failed if memory ran out. */
void vtu_compose(struct vtu *vtu, const struct scene_graph *graph);
void vtu_free(struct vtu *vtu);

#endif
