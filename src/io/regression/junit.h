/* Test reports in the JUnit XML that CI servers read. Any bytes may go in, and valid XML comes out.
 */
#ifndef OHAOSIM_IO_REGRESSION_JUNIT_H
#define OHAOSIM_IO_REGRESSION_JUNIT_H

#include "io/base/problems.h"

enum junit_outcome { JUNIT_PASSED, JUNIT_FAILED, JUNIT_ERROR, JUNIT_SKIPPED, JUNIT_OUTCOME_COUNT };

struct junit_case {
    const char *group, *name;
    enum junit_outcome outcome;
    const char *message, *details; /* either may be NULL */
};

/* One suite. Zeroed, it is empty. */
struct junit {
    struct text cases;
    size_t counts[JUNIT_OUTCOME_COUNT];
};

void junit_add(struct junit *junit, struct junit_case test);
/* Writes the file and frees the report. False after a problem, with any earlier file untouched. */
bool junit_write(struct junit *junit, const char *suite, const char *path,
                 struct problems *problems);
/* Replaces an earlier report with one that holds an error, so that a command that fails or is
 * killed leaves no stale verdict. Any other file stays. False after a problem. */
bool junit_withdraw(const char *path, struct problems *problems);

#endif
