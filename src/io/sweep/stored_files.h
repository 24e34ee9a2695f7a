/* The files that only some of a sweep's runs name.
 *
 * Each is read once, before any run, and {path, text} takes its path's place among the varied
 * values. So it is in the table's /scene and in its digest, and no run opens a file. A function
 * that returns false or NULL has reported a problem. */
#ifndef OHAOSIM_IO_SWEEP_STORED_FILES_H
#define OHAOSIM_IO_SWEEP_STORED_FILES_H

#include "io/sweep/variation.h"

/* Stores those of a variation's list, and fills in its labels and read errors. */
bool files_store_varied(struct loader *loader, struct variation *variation);
/* The scene's tree, with those that loading did not reach, as in an entry repeated 0 times. */
struct node *files_store_unread(struct loader *loader, struct node *tree);

/* The tree of one run, as the loader of these inputs takes it. */
struct node *files_supply(struct inputs *inputs, struct node *tree);

#endif
