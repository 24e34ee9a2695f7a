/* What `ohaosim test` says: as text, TAP or JSON, and as JUnit XML beside any of them. */
#ifndef OHAOSIM_CLI_TEST_REPORT_H
#define OHAOSIM_CLI_TEST_REPORT_H

#include "cli/base/command.h"
#include "io/regression/junit.h"
#include "io/regression/test_case.h"

struct test_report {
    const struct arguments *arguments;
    struct json json;
    struct junit junit; /* which also keeps the counts */
    size_t count;
    int status;
};

void test_report_begin(struct test_report *report, const struct arguments *arguments,
                       size_t scene_count);
void test_report_add(struct test_report *report, const struct test_case *test_case);
/* Frees the report of a suite that was interrupted, and has no verdict. */
void test_report_abandon(struct test_report *report);
/* Frees the report, and returns the worst scene's exit status. */
int test_report_end(struct test_report *report, struct problems *problems);

#endif
