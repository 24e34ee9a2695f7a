/* The groups under /soft: one for each soft body that is recorded. */
#ifndef OHAOSIM_IO_RESULT_SOFT_SERIES_H
#define OHAOSIM_IO_RESULT_SOFT_SERIES_H

#include "io/result/table.h"
#include "io/scene/output.h"
#include "sim/model/state.h"

/* In the file, before compression. */
size_t soft_series_fixed_bytes(const struct output_settings *output, const struct model *model);
size_t soft_series_frame_bytes(const struct output_settings *output, const struct model *model);

/* Creates the groups, and adds their columns to the table of frames. */
void soft_series_lay_out(struct table *table, const struct output_settings *output,
                         const struct model *model);

/* Fills those columns of the next row, from `column` on. */
void soft_series_record(struct table *table, size_t column, const struct output_settings *output,
                        const struct model *model, const struct kinematics *bodies,
                        const struct tears *tears, double time);

#endif
