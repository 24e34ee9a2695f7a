/* What a result records at each frame. */
#ifndef OHAOSIM_IO_RESULT_FRAME_H
#define OHAOSIM_IO_RESULT_FRAME_H

#include "io/result/table.h"
#include "io/scene/output.h"
#include "sim/world/world.h"

/* In the file, before compression. */
size_t frame_bytes(const struct output_settings *output, const struct model *model);
/* Whether it needs the group /joints. */
bool frame_has_joints(const struct output_settings *output, const struct model *model);
/* The groups and their fixed axes must exist. These are the table's first columns. */
void frame_add_columns(struct table *table, const struct output_settings *output,
                       const struct model *model);
/* Buffers the world's present state as a row. `solver` covers the ticks since the last row. */
void frame_record(struct table *table, const struct output_settings *output,
                  const struct world *world, const struct solver_peaks *solver);

#endif
