/* What the programs in this folder share. */
#ifndef OHAOSIM_BENCH_HARNESS_H
#define OHAOSIM_BENCH_HARNESS_H

#include "io/base/json_writer.h"
#include "io/scene/scene.h"

extern const char out_of_memory[];

double wall_seconds(void);

/* With these KEY=VALUE words applied. NULL after problems, which it prints. */
struct scene *harness_load(const char *path, char *const *assignments, int count);

/* Closes the report's object, prints it and frees it. Returns what went wrong, or NULL. */
const char *harness_print(struct json *report);

/* Prints the failure, if there is one, and returns the exit status. */
int harness_finish(const char *path, const char *failure);

#endif
