/* Why a scene fails its test, or how two runs differ. */
#ifndef OHAOSIM_IO_REGRESSION_FAULTS_H
#define OHAOSIM_IO_REGRESSION_FAULTS_H

#include "io/base/json_writer.h"
#include "sim/base/arena.h"

enum { NO_TICK = -1 };

struct fault {
    const char *kind, *message;

    /* Where they are known: otherwise NULL, NO_TICK or NaN. */
    const char *quantity, *body;
    int64_t tick;
    double time, difference;
};

/* Zeroed, it is empty. The caller checks `arena.failed`, and frees the arena. */
struct faults {
    struct arena arena;
    struct list list;
};

/* A fault of which only the kind is known. */
struct fault fault_of(const char *kind, const char *quantity);
/* Keeps copies of the names. */
void faults_add(struct faults *faults, struct fault fault, const char *format, ...)
    PRINTF_LIKE(3, 4);

void fault_report(struct json *json, const char *key, const struct fault *fault);
void faults_report(struct json *json, const char *key, const struct faults *faults);

#endif
