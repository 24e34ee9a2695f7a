/* The container of a binary glTF 2.0 file: its JSON lists, and the one buffer that they describe.
 *
 * The buffer begins with what is constant, which is kept in memory. Room can be reserved after that
 * for what is written later, straight to the file. */
#ifndef OHAOSIM_IO_EXPORT_GLTF_H
#define OHAOSIM_IO_EXPORT_GLTF_H

#include "io/base/json_writer.h"
#include "io/export/sink.h"

enum gltf_list {
    GLTF_NODES,
    GLTF_MESHES,
    GLTF_MATERIALS,
    GLTF_SKINS,
    GLTF_ACCESSORS,
    GLTF_VIEWS,
    GLTF_CHANNELS, /* these two are of the one animation */
    GLTF_SAMPLERS,
    GLTF_LIST_COUNT
};

/* What the items of an accessor are. */
enum gltf_items {
    GLTF_POSITIONS,
    GLTF_NORMALS,
    GLTF_INDICES,
    GLTF_JOINTS,
    GLTF_WEIGHTS,
    GLTF_MATRICES,
    GLTF_TIMES,
    GLTF_VECTORS,
    GLTF_ROTATIONS,
};

/* Zeroed, it is empty. A failure of memory stays set, and gltf_write_start reports it. */
struct gltf {
    struct json lists[GLTF_LIST_COUNT], roots;
    uint32_t counts[GLTF_LIST_COUNT];
    struct text constants;
    uint64_t buffer_bytes;
    uint64_t buffer_start; /* in the file, once that is begun */
};

/* Opens an object at the end of the list. Its index is the list's count less one. */
struct json *gltf_open_item(struct gltf *gltf, enum gltf_list list);
/* Returns the accessor. */
uint32_t gltf_add_constants(struct gltf *gltf, enum gltf_items kind, const void *items,
                            size_t count);
/* The same for items that start at the present `buffer_bytes`. It comes after all constants. Times
 * need their `range`: the least and the greatest. */
uint32_t gltf_reserve(struct gltf *gltf, enum gltf_items kind, size_t count, const double *range);

/* Writes all but what is reserved. False after a problem. */
bool gltf_write_start(struct gltf *gltf, struct sink *sink);
void gltf_free(struct gltf *gltf);

#endif
