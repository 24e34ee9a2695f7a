/* The groups of a result that sensors and rays have: one each, with a row for each frame. */
#ifndef OHAOSIM_IO_RESULT_SENSOR_SERIES_H
#define OHAOSIM_IO_RESULT_SENSOR_SERIES_H

#include "io/result/table.h"
#include "io/scene/output.h"
#include "sim/world/world.h"

/* In the file, before compression: of the groups themselves, and of one frame. */
size_t sensor_series_fixed_bytes(const struct model *model);
size_t sensor_series_frame_bytes(const struct output_settings *output, const struct model *model);
/* Adds the groups, and puts their columns last in the table. */
void sensor_series_add_columns(struct table *table, const struct output_settings *output,
                               const struct model *model);
/* Fills their cells of the next row. */
void sensor_series_record(struct table *table, const struct world *world);

#endif
