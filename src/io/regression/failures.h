/* Why a scene fails its test, or how two runs differ. */
#ifndef OHAOSIM_IO_REGRESSION_FAILURES_H
#define OHAOSIM_IO_REGRESSION_FAILURES_H

#include "io/base/json_writer.h"
#include "sim/base/arena.h"

enum { NO_TICK = -1 };

struct failure {
    const char *kind, *message;

    /* Where they are known: otherwise NULL, NO_TICK or NaN. */
    const char *quantity, *body;
    int64_t tick;
    double time, difference;
};

/* Zeroed, it is empty. The caller checks `arena.failed`, and frees the arena. */
struct failures {
    struct arena arena;
    struct list list;
};

/* A failure of which only the kind is known. */
struct failure failure_of(const char *kind, const char *quantity);
/* Keeps copies of the names. */
void failures_add(struct failures *failures, struct failure failure, const char *format, ...)
    PRINTF_LIKE(3, 4);

void failure_report(struct json *json, const char *key, const struct failure *failure);
void failures_report(struct json *json, const char *key, const struct failures *failures);

#endif
