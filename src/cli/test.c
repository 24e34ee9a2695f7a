/* ohaosim test */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/overwrite.h"
#include "cli/commands.h"
#include "cli/test_report.h"
#include "io/files/write_set.h"
#include "io/regression/suite.h"
#include "sim/base/parallel.h"

#define DEFAULT_BASELINES "baselines"
#define DEFAULT_TIME_LIMIT 60 /* s */

struct test_runner {
    const struct suite *suite;
    bool updates;
    const char *junit;
    enum severity fail_on;
    const struct engine *engine; /* NULL for ohaosim itself */

    pthread_mutex_t lock; /* held to load a scene, and to touch what follows */
    struct test_report report;
    struct test_case **finished; /* by scene, until its turn to be reported */
    size_t reported;
};

/* Scenes end in any order, and are reported in the suite's. */
static void report_in_order(struct test_runner *runner, size_t index, struct test_case *test_case)
{
    runner->finished[index] = test_case;
    while (!interrupt_signal() && runner->reported < runner->suite->scenes.count &&
           runner->finished[runner->reported]) {
        struct test_case *next = runner->finished[runner->reported++];
        test_report_add(&runner->report, next);
        test_case_free(next);
    }
}

static void test_scene(void *context, struct work_range span)
{
    struct test_runner *runner = context;
    const struct suite_scene *scene = runner->suite->scenes.items[span.first];
    struct test_case *test_case = interrupt_signal() ? NULL : calloc(1, sizeof *test_case);
    if (!test_case)
        return;
    test_case->path = scene->path;
    test_case->baseline_path = scene->baseline_path;
    test_case->updates = runner->updates;
    test_case->is_gone = scene->is_gone;
    test_case->fail_on = runner->fail_on;
    test_case->engine = runner->engine;

    pthread_mutex_lock(&runner->lock);
    test_case_load(test_case);
    if (test_case->scene && runner->junit && runner->suite->problems->count == 0)
        check_output_against_inputs(runner->junit, &test_case->scene->inputs,
                                    runner->suite->problems);
    pthread_mutex_unlock(&runner->lock);
    test_case_run(test_case);
    pthread_mutex_lock(&runner->lock);
    report_in_order(runner, span.first, test_case);
    pthread_mutex_unlock(&runner->lock);
}

/* An engine that drops a force, or adds one, has only a warning to show for it. */
static enum severity failing_severity(const struct arguments *arguments)
{
    if (arguments->values[OPTION_FAIL_ON] && arguments->fail_on != SEVERITY_NEVER)
        return arguments->fail_on;
    return arguments->values[OPTION_ENGINE] ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static int test_suite(struct suite *suite, const struct engine *engine,
                      const struct arguments *arguments, struct problems *problems)
{
    size_t count = suite->scenes.count;
    struct test_runner runner = {.suite = suite,
                                 .updates = arguments->values[OPTION_UPDATE],
                                 .junit = arguments->values[OPTION_JUNIT],
                                 .fail_on = failing_severity(arguments),
                                 .engine = engine,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .finished = ARENA_NEW(&suite->arena, struct test_case *, count)};
    if (!runner.finished)
        return problem_of_memory(problems);
    if (engine) {
        /* An engine is in a group of its own, which the terminal's signals do not reach. */
        interrupt_catch_signals();
        (void)signal(SIGCHLD, SIG_DFL); /* if it is ignored, no exit status is kept */
    }
    test_report_begin(&runner.report, arguments, count);
    parallel_blocks(arguments->threads, count, 1, test_scene, &runner);

    for (size_t i = runner.reported; i < count; i++)
        test_case_free(runner.finished[i]);
    if (runner.reported < count && interrupt_signal()) {
        test_report_abandon(&runner.report);
        return EXIT_SIGNALLED + interrupt_signal();
    }
    /* If a case could not be allocated, the scenes after it were never reported. */
    if (runner.reported < count)
        problem_of_memory(problems);
    return test_report_end(&runner.report, problems);
}

/* NULL if none are in use. */
static const char *choose_baselines(const struct arguments *arguments, struct problems *problems)
{
    const char *given = arguments->values[OPTION_BASELINES];
    if (arguments->values[OPTION_ENGINE]) {
        if (given || arguments->values[OPTION_UPDATE])
            problem_at(problems, NOWHERE,
                       "baselines hold ohaosim's own bits, so --engine takes neither --baselines "
                       "nor --update");
        return NULL;
    }
    const char *folder = given ? given : DEFAULT_BASELINES;
    struct stat status;
    bool exists = stat(folder, &status) == 0, is_folder = exists && S_ISDIR(status.st_mode);
    if (!given && !is_folder && !arguments->values[OPTION_UPDATE])
        return NULL;
    if (!folder[0] || exists != is_folder)
        problem_at(problems, NOWHERE, "baselines are kept in a folder, and \"%s\" is not one",
                   folder);
    return folder;
}

static void check_reports(const struct arguments *arguments, struct problems *problems)
{
    if (arguments->values[OPTION_TAP] && arguments->values[OPTION_JSON])
        problem_at(problems, NOWHERE, "give --tap or --json, not both");
    const char *path = arguments->values[OPTION_JUNIT];
    if (!path)
        return;
    struct stat status;
    if (suite_takes_name(path) || !path[0] || strcmp(path, "-") == 0 ||
        (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        problem_at(problems, NOWHERE, "--junit takes the name of an XML file to write, not \"%s\"",
                   path);
}

/* The files that a scene names are known only when it is loaded, and are checked then. */
static void check_outputs(const struct suite *suite, const struct arguments *arguments,
                          struct problems *problems)
{
    const char *junit = arguments->values[OPTION_JUNIT];
    struct inputs scenes = {.problems = problems};
    for (size_t i = 0; i < suite->scenes.count && !problems->count; i++)
        source_note_file(&scenes, ((const struct suite_scene *)suite->scenes.items[i])->path,
                         NOWHERE);
    if (junit && !problems->count && check_output_against_inputs(junit, &scenes, problems))
        overwrite_check(junit, FILE_JUNIT, arguments, problems);
    for (size_t i = 0; i < suite->scenes.count && !problems->count; i++) {
        const char *baseline = ((const struct suite_scene *)suite->scenes.items[i])->baseline_path;
        if (baseline && junit)
            check_output_against_file(junit, baseline, problems);
        if (baseline && arguments->values[OPTION_UPDATE])
            check_output_against_inputs(baseline, &scenes, problems);
    }
    arena_free(&scenes.arena);
}

static int test_paths(const struct arguments *arguments, struct problems *problems)
{
    struct suite suite = {choose_baselines(arguments, problems), problems};
    for (size_t i = 0; i < arguments->operands.count; i++)
        suite_add(&suite, arguments->operands.items[i]);
    for (size_t i = 0; i < arguments->operands.count; i++)
        suite_add_gone(&suite, arguments->operands.items[i]);
    struct engine engine = {
        arguments->values[OPTION_ENGINE],
        arguments_number(arguments, OPTION_TIMEOUT, DEFAULT_TIME_LIMIT, problems),
        interrupt_signal};
    if (!engine.program && arguments->values[OPTION_TIMEOUT])
        problem_at(problems, NOWHERE, "--timeout limits another engine, and needs --engine");
    check_reports(arguments, problems);
    check_outputs(&suite, arguments, problems);
    int status = problems->count
                     ? EXIT_INPUT
                     : test_suite(&suite, engine.program ? &engine : NULL, arguments, problems);
    arena_free(&suite.arena);
    return status;
}

const struct command test_command = {
    .name = "test",
    .summary = "Run scenes, or folders of them, against their expectations and baselines",
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {TAKES(JOBS), TAKES(BASELINES), TAKES(UPDATE), TAKES(JUNIT), TAKES(TAP),
                TAKES(FORCE), TAKES(ENGINE), TAKES(TIMEOUT), TAKES(FAIL_ON)},
    .examples = "  ohaosim test scenes\n"
                "  ohaosim test scenes --update\n"
                "  ohaosim test scenes --baselines baselines --junit physics.xml\n"
                "  ohaosim test /usr/local/share/ohaosim/conformance --engine ./adapter.py\n",
    .run = test_paths,
};
