/* `sweep.table`: a design made elsewhere, with a column for each key and a row for each point. */
#ifndef OHAOSIM_IO_SWEEP_DESIGN_TABLE_H
#define OHAOSIM_IO_SWEEP_DESIGN_TABLE_H

#include "io/scene/loader.h"

/* A mapping from keys to lists of one length, from the path of a CSV file or from such a mapping.
 * The loader's inputs own it. NULL after a problem. */
const struct node *design_table_read(struct loader *loader, const struct node *table);

#endif
