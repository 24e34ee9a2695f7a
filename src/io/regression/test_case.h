/* Testing one scene: against its `expect`, its findings and its baseline. */
#ifndef OHAOSIM_IO_REGRESSION_TEST_CASE_H
#define OHAOSIM_IO_REGRESSION_TEST_CASE_H

#include "io/regression/baseline.h"
#include "io/regression/engine.h"
#include "io/scene/scene.h"

struct test_case {
    const char *path;
    const char *baseline_path;   /* NULL for none */
    bool updates;                /* it writes the baseline, if the scene passes */
    bool is_gone;                /* only the baseline is left, which fails it */
    enum severity fail_on;       /* the least of a finding that fails it */
    const struct engine *engine; /* that runs it in place of ohaosim; or NULL */

    struct scene *scene;
    struct baseline baseline;

    /* The outcome, which outlasts the two above. */
    struct problems problems; /* that kept it from being judged */
    struct failures failures;
    size_t expectation_count;

    /* Of another engine. */
    char skipped[ENGINE_REASON_SIZE]; /* why it cannot express the scene; or empty */
    struct failures unjudged;         /* skipped expectations, and warnings that do not fail it */
    struct json audit;                /* empty if there was none */
};

/* Reads the files, with libraries that only one thread may use at a time. */
void test_case_load(struct test_case *test_case);
/* Runs the scene, if it loaded, and frees all but the outcome. Any number may run at once. */
void test_case_run(struct test_case *test_case);
/* Frees the outcome, and the case itself, which came from malloc. It may be NULL. */
void test_case_free(struct test_case *test_case);

#endif
