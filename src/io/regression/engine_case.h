/* Testing another engine on one scene: its recording is judged by `expect` and by the audit. */
#ifndef OHAOSIM_IO_REGRESSION_ENGINE_CASE_H
#define OHAOSIM_IO_REGRESSION_ENGINE_CASE_H

#include "io/regression/test_case.h"

/* Fills the outcome of a case that has an engine and a scene. */
void engine_case_run(struct test_case *test_case);

#endif
