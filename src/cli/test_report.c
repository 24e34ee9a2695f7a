#include "cli/test_report.h"

#include <string.h>

#include "cli/base/terminal.h"
#include "io/base/unicode.h"

enum { MAX_FAILURES_SHOWN = 20 }; /* of an engine, whose audit may find one for each body */

static const struct {
    const char *name, *mark;
    enum style style;
} outcomes[] = {
    [JUNIT_PASSED] = {"passed", "ok", STYLE_GOOD},
    [JUNIT_FAILED] = {"failed", "FAIL", STYLE_ERROR},
    [JUNIT_ERROR] = {"error", "ERROR", STYLE_ERROR},
    [JUNIT_SKIPPED] = {"skipped", "skip", STYLE_NOTE},
};

void test_report_begin(struct test_report *report, const struct arguments *arguments,
                       size_t scene_count)
{
    *report = (struct test_report){.arguments = arguments};
    json_open(&report->json, NULL, '{');
    json_open(&report->json, "scenes", '[');
    if (arguments->values[OPTION_TAP])
        printf("TAP version 13\n1..%zu\n", scene_count);
}

static void describe_failures(struct text *text, const struct failures *failures, size_t most)
{
    for (size_t i = 0; i < failures->list.count && i < most; i++)
        text_format(text, "%s\n", ((const struct failure *)failures->list.items[i])->message);
    if (failures->list.count > most)
        text_format(text, "and %zu more, which --json and --junit list\n",
                    failures->list.count - most);
}

/* Each problem, and up to `most` faults, on lines of their own. */
static void describe(struct text *text, const struct test_case *test_case, size_t most)
{
    for (size_t i = 0; i < test_case->problems.count; i++) {
        const struct problem *problem = &test_case->problems.items[i];
        if (problem->line)
            text_format(text, "%s:%u:%u: ", problem->file, problem->line, problem->column);
        text_format(text, "%s\n", problem->message);
    }
    if (test_case->skipped[0])
        text_format(text, "%s\n", test_case->skipped);
    describe_failures(text, &test_case->failures, most);
    describe_failures(text, &test_case->unjudged, most);
}

/* An unescaped # would start a directive, and "# TODO" in a name would hide its failure. */
static void print_tap(size_t number, const struct test_case *test_case, enum junit_outcome outcome,
                      const char *details)
{
    printf("%s %zu - ", outcome == JUNIT_PASSED || outcome == JUNIT_SKIPPED ? "ok" : "not ok",
           number);
    for (const char *at = test_case->path; *at;) {
        size_t size = utf8_character_size(at);
        if (size == 0 || (unsigned char)*at < ' ')
            printf("\\\\x%02x", (unsigned char)*at);
        else
            printf("%s%.*s", *at == '#' || *at == '\\' ? "\\" : "", (int)size, at);
        at += size ? size : 1;
    }
    if (outcome != JUNIT_SKIPPED)
        printf("\n");
    print_lines(outcome == JUNIT_SKIPPED ? " # SKIP " : "# ", details);
}

static void print_plain(const struct test_case *test_case, enum junit_outcome outcome,
                        const char *details)
{
    print_styled(stdout, outcomes[outcome].style, "%-6s", outcomes[outcome].mark);
    print_padded(test_case->path, 0);
    if (outcome == JUNIT_PASSED)
        printf("  (%zu %s, %s)", test_case->expectation_count,
               test_case->expectation_count == 1 ? "expectation" : "expectations",
               test_case->engine          ? "audited"
               : test_case->updates       ? "baseline written"
               : test_case->baseline_path ? "baseline matches"
                                          : "no baseline");
    printf("\n");
    if (outcome != JUNIT_ERROR)
        print_lines("      ", details);
}

static void add_json(struct json *json, const struct test_case *test_case,
                     enum junit_outcome outcome)
{
    json_open(json, NULL, '{');
    json_string(json, "scene", test_case->path);
    json_string(json, "status", outcomes[outcome].name);
    if (test_case->baseline_path)
        json_string(json, "baseline", test_case->baseline_path);
    failures_report(json, "failures", &test_case->failures);
    if (test_case->skipped[0])
        json_string(json, "reason", test_case->skipped);
    if (test_case->audit.text.length && !test_case->problems.count)
        json_raw(json, "audit", text_string(&test_case->audit.text));
    if (test_case->problems.count)
        report_problems(json, "errors", &test_case->problems);
    json_close(json, '}');
}

/* CI servers show the message in a list, so it is the first line alone. */
static void add_junit(struct junit *junit, const struct test_case *test_case,
                      enum junit_outcome outcome, const char *details)
{
    char message[1024];
    size_t length = strcspn(details, "\n");
    format_into(message, sizeof message, "%.*s", (int)length, details);
    junit_add(junit,
              (struct junit_case){"ohaosim", test_case->path, outcome, length ? message : NULL,
                                  length ? details + length + 1 : NULL});
}

static const char *details_of(const struct text *text)
{
    return text->failed ? "out of memory\n" : text_string(text);
}

void test_report_add(struct test_report *report, const struct test_case *test_case)
{
    const char *const *values = report->arguments->values;
    enum junit_outcome outcome = test_case->failures.list.count ? JUNIT_FAILED : JUNIT_PASSED;
    int status = outcome == JUNIT_FAILED && report->arguments->fail_on != SEVERITY_NEVER
                     ? EXIT_PHYSICS
                     : EXIT_DONE;
    if (test_case->skipped[0])
        outcome = JUNIT_SKIPPED;
    if (test_case->problems.count) {
        outcome = JUNIT_ERROR;
        status = test_case->problems.of_system ? EXIT_SYSTEM : EXIT_INPUT;
    }
    report->status = status > report->status ? status : report->status;
    report->count++;

    struct text text = {0};
    describe(&text, test_case, SIZE_MAX);
    add_junit(&report->junit, test_case, outcome, details_of(&text));
    if (test_case->engine && !values[OPTION_TAP]) {
        text_truncate(&text, 0);
        describe(&text, test_case, MAX_FAILURES_SHOWN);
    }
    const char *details = details_of(&text);
    if (values[OPTION_JSON])
        add_json(&report->json, test_case, outcome);
    else if (values[OPTION_TAP])
        print_tap(report->count, test_case, outcome, details);
    else if (outcome == JUNIT_FAILED || outcome == JUNIT_ERROR || !values[OPTION_QUIET])
        print_plain(test_case, outcome, details);
    text_free(&text);
    flush_output(); /* main reports a failure */
    print_problems(&test_case->problems);
}

void test_report_abandon(struct test_report *report)
{
    const char *const *values = report->arguments->values;
    text_free(&report->junit.cases);
    text_free(&report->json.text);
    if (values[OPTION_JSON])
        printf("{\"stop_reason\": \"interrupted\"}\n");
    else
        printf(values[OPTION_TAP] ? "Bail out! Interrupted\n" : "Interrupted.\n");
}

int test_report_end(struct test_report *report, struct problems *problems)
{
    const char *const *values = report->arguments->values;
    const size_t *counts = report->junit.counts;
    json_close(&report->json, ']');
    json_integer(&report->json, "passed", (int64_t)counts[JUNIT_PASSED]);
    json_integer(&report->json, "failed", (int64_t)counts[JUNIT_FAILED]);
    json_integer(&report->json, "with_errors", (int64_t)counts[JUNIT_ERROR]);
    json_integer(&report->json, "skipped", (int64_t)counts[JUNIT_SKIPPED]);
    json_close(&report->json, '}');
    if (values[OPTION_JUNIT] && problems->count == 0)
        junit_write(&report->junit, "ohaosim test", values[OPTION_JUNIT], problems);
    else
        text_free(&report->junit.cases);

    if (values[OPTION_JSON] && problems->count == 0)
        print_json(&report->json, problems);
    else
        text_free(&report->json.text);
    if (!values[OPTION_JSON] && !values[OPTION_TAP] && !values[OPTION_QUIET]) {
        printf("\n%zu passed, %zu failed", counts[JUNIT_PASSED], counts[JUNIT_FAILED]);
        if (counts[JUNIT_SKIPPED])
            printf(", %zu skipped", counts[JUNIT_SKIPPED]);
        if (counts[JUNIT_ERROR])
            printf(", %zu with errors", counts[JUNIT_ERROR]);
        printf("\n");
    }
    return report->status;
}
