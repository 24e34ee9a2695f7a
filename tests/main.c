/* CK_RUN_CASE=tests/sim/bodies.c runs one file's tests, and ONLY_TEST=NAME or NAME:ROW one test.
 * CK_FORK=no suits a debugger. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

static Suite *suite;

void test_register(const TTest *test, int rows)
{
    static TCase *group;
    static const char *file;
    if (!suite)
        suite = suite_create("ohaosim");
    int first = 0;
    const char *only = getenv("ONLY_TEST");
    if (only) {
        size_t length = strcspn(only, ":");
        if (strlen(test->name) != length || strncmp(only, test->name, length) != 0)
            return;
        if (only[length]) {
            first = (int)strtol(only + length + 1, NULL, 10);
            if (first < 0 || first >= rows)
                return;
            rows = first + 1;
        }
    }
    if (!file || strcmp(file, test->file) != 0) {
        file = test->file;
        group = tcase_create(file);
        tcase_set_timeout(group, 600);
        tcase_add_checked_fixture(group, NULL, release_everything);
        suite_add_tcase(suite, group);
    }
    tcase_add_loop_test(group, test, first, rows);
}

int main(void)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
