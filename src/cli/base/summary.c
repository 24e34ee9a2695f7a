#include "cli/base/summary.h"

#include <string.h>

#include "cli/base/terminal.h"

enum { MAX_LEDGER_ROWS = 16, MAX_SAMPLES_SHOWN = 6, MAX_FINDINGS_ALIKE = 3 };

const cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_member_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

double json_member_number(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(json_member(object, key));
}

void summary_print_extent(const cJSON *summary)
{
    const char *reason = json_member_text(summary, "stop_reason");
    printf("%.0f ticks to t = %.10g s", json_member_number(summary, "ticks"),
           json_member_number(summary, "time"));
    if (strcmp(reason, "end") != 0)
        printf(" (%s)", strcmp(reason, "running") == 0 ? "unfinished" : reason);
    printf(", state hash %s\n", json_member_text(summary, "state_hash"));
}

static dvec3 json_member_vector(const cJSON *object, const char *key)
{
    dvec3 vector;
    for (int axis = 0; axis < 3; axis++)
        vector.at[axis] = cJSON_GetNumberValue(cJSON_GetArrayItem(json_member(object, key), axis));
    return vector;
}

static bool is_nonzero_account(const cJSON *account)
{
    return json_member_number(account, "work") != 0 ||
           !vec_is_zero(json_member_vector(account, "impulse")) ||
           !vec_is_zero(json_member_vector(account, "angular_impulse"));
}

static void print_ledger(const cJSON *summary)
{
    const cJSON *rows[MAX_LEDGER_ROWS], *account = NULL;
    size_t count = 0;
    int width = text_width("Ledger");
    cJSON_ArrayForEach(account, json_member(summary, "ledger")) {
        if (is_nonzero_account(account) && count++ < MAX_LEDGER_ROWS) {
            rows[count - 1] = account;
            width = (int)scalar_max(width, text_width(json_member_text(account, "source")));
        }
    }
    if (count > 0)
        print_styled(stdout, STYLE_BOLD, "\n%-*s %12s  %35s  %35s\n", width + 2, "Ledger",
                     "work (J)", "impulse x, y, z (N s)", "angular impulse x, y, z (N m s)");
    for (size_t i = 0; i < count && i < MAX_LEDGER_ROWS; i++) {
        dvec3 impulse = json_member_vector(rows[i], "impulse");
        dvec3 angular = json_member_vector(rows[i], "angular_impulse");
        printf("  ");
        print_padded(json_member_text(rows[i], "source"), width);
        printf(" %12.6g  %11.5g %11.5g %11.5g  %11.5g %11.5g %11.5g\n",
               json_member_number(rows[i], "work"), impulse.x, impulse.y, impulse.z, angular.x,
               angular.y, angular.z);
    }
    if (count > MAX_LEDGER_ROWS)
        printf("  and %zu more sources, which --json lists\n", count - MAX_LEDGER_ROWS);

    const cJSON *energy = json_member(summary, "energy");
    if (energy) {
        print_styled(stdout, STYLE_BOLD, "\nEnergy");
        printf("  kinetic %.6g J, potential %.6g J, unexplained %.3g J\n",
               json_member_number(energy, "kinetic"), json_member_number(energy, "potential"),
               json_member_number(energy, "residual"));
    }
}

static void print_solver(const cJSON *solver)
{
    if (!solver)
        return;
    double substeps = json_member_number(solver, "most_substeps");
    print_styled(stdout, STYLE_BOLD, "Solver");
    printf("  worst error %.3g of size", json_member_number(solver, "worst_error"));
    if (json_member(solver, "accuracy"))
        printf(" (accuracy %.3g)", json_member_number(solver, "accuracy"));
    printf(", at most %.0f sub-step%s to a tick\n", substeps, substeps == 1 ? "" : "s");
}

static void print_tears(const cJSON *tears)
{
    if (!tears)
        return;
    double count = json_member_number(tears, "count");
    print_styled(stdout, STYLE_BOLD, "Tears");
    if (count == 0)
        printf("   none\n");
    else
        printf("   %.0f spring%s from t = %.6g s, holding %.6g J\n", count, count == 1 ? "" : "s",
               json_member_number(tears, "first_time"), json_member_number(tears, "energy"));
}

static bool are_alike(const cJSON *finding, const cJSON *other)
{
    return strcmp(json_member_text(finding, "code"), json_member_text(other, "code")) == 0 &&
           strcmp(json_member_text(finding, "severity"), json_member_text(other, "severity")) == 0;
}

/* An audit may have thousands of one code and severity, which stand together. */
static void print_findings(const cJSON *summary, bool quiet, enum severity fail_on)
{
    static const enum style styles[] = {STYLE_NOTE, STYLE_WARNING, STYLE_ERROR, STYLE_PLAIN};
    const cJSON *finding = NULL;
    size_t alike = 0;
    cJSON_ArrayForEach(finding, json_member(summary, "findings")) {
        int severity = choice_find(severity_names, json_member_text(finding, "severity"));
        if (severity == ABSENT_CHOICE ||
            (quiet && severity == SEVERITY_NOTE && fail_on != SEVERITY_NOTE))
            continue;
        size_t rank = ++alike;
        if (!are_alike(finding, finding->next))
            alike = 0;
        if (rank > MAX_FINDINGS_ALIKE && alike == 0)
            printf("%sand %zu more of this kind, which --json and --junit list\n",
                   quiet ? "" : "\n", rank - MAX_FINDINGS_ALIKE);
        if (rank > MAX_FINDINGS_ALIKE)
            continue;
        print_styled(stdout, styles[severity], "%s%s: ", quiet ? "" : "\n",
                     severity_names[severity]);
        print_padded(json_member_text(finding, "code"), 0);
        printf("\n  ");
        print_wrapped(json_member_text(finding, "message"), 2);
        printf("  Fix: ");
        print_wrapped(json_member_text(finding, "fix"), 7);
    }
}

static void print_series(const cJSON *series)
{
    int index = 0, count = cJSON_GetArraySize(series);
    const cJSON *sample = NULL;
    cJSON_ArrayForEach(sample, series) {
        if (index < MAX_SAMPLES_SHOWN - 1 || index == count - 1)
            printf("%.6g%s", cJSON_GetNumberValue(sample), index == count - 1 ? "" : ", ");
        else if (index == MAX_SAMPLES_SHOWN - 1)
            printf("..., ");
        index++;
    }
    printf("  (%d samples)\n", count);
}

static void print_metrics(const cJSON *summary)
{
    const cJSON *metrics = json_member(summary, "metrics"),
                *skipped = json_member(summary, "skipped_metrics");
    /* An audit gives one for each metric, in the same order. */
    const cJSON *uncertainty = cJSON_GetArrayItem(json_member(summary, "uncertainties"), 0);
    const cJSON *metric = NULL;
    int width = 0;
    cJSON_ArrayForEach(metric, metrics)
        width = (int)scalar_max(width, text_width(metric->string));
    cJSON_ArrayForEach(metric, skipped)
        width = (int)scalar_max(width, text_width(metric->string));
    if (width > 0)
        print_styled(stdout, STYLE_BOLD, "\nMetrics\n");
    cJSON_ArrayForEach(metric, metrics) {
        printf("  ");
        print_padded(metric->string, width + 2);
        if (cJSON_IsArray(metric))
            print_series(metric);
        else if (uncertainty &&
                 cJSON_GetNumberValue(uncertainty) > 1e-9 * fabs(cJSON_GetNumberValue(metric)))
            printf("%.10g +/- %.2g\n", metric->valuedouble, uncertainty->valuedouble);
        else if (cJSON_IsNumber(metric))
            printf("%.10g\n", metric->valuedouble);
        else
            printf("no value\n");
        uncertainty = uncertainty ? uncertainty->next : NULL;
    }
    cJSON_ArrayForEach(metric, skipped) {
        printf("  ");
        print_padded(metric->string, width + 2);
        printf("skipped: ");
        print_wrapped(cJSON_IsString(metric) ? metric->valuestring : "", width + 13);
    }
}

/* Prints each of these keys that the object has, and its value. */
static void print_clauses(const cJSON *object, const char *const *keys)
{
    for (; *keys; keys++) {
        const cJSON *value = json_member(object, *keys);
        if (!value)
            continue;
        printf(" %s ", *keys);
        if (cJSON_IsNumber(value))
            printf("%.10g", value->valuedouble);
        else
            print_padded(json_member_text(object, *keys), 0);
    }
}

static void print_measurement(const cJSON *expectation)
{
    print_padded(json_member_text(expectation, "value"), 0);
    print_clauses(expectation,
                  (const char *const[]){"at", "when", "over", "every", "from", "to", NULL});
}

static void print_skipped(const cJSON *expectation)
{
    print_styled(stdout, STYLE_NOTE, "  skip  ");
    print_padded(json_member_text(expectation, "finding"), 0);
    print_measurement(expectation);
    printf("\n        ");
    print_wrapped(json_member_text(expectation, "skipped"), 8);
}

static void print_expectation(const cJSON *expectation, bool passed)
{
    double got = json_member_number(expectation, "got");
    print_styled(stdout, passed ? STYLE_GOOD : STYLE_ERROR, "  %s  ", passed ? "ok  " : "FAIL");
    if (json_member(expectation, "finding")) {
        print_padded(json_member_text(expectation, "finding"), 0);
        printf(passed ? " is found\n" : " is not found\n");
    } else if (json_member(expectation, "findings")) {
        printf(passed ? "no warning or error\n" : "wanted no warning or error\n");
    } else {
        print_measurement(expectation);
        if (isnan(got))
            printf(" has no value; wanted");
        else
            printf(" is %.10g; wanted", got);
        print_clauses(expectation,
                      (const char *const[]){"equals", "within", "above", "below", NULL});
        printf("\n");
    }
}

static void print_expectations(const cJSON *expectations, bool quiet)
{
    if (!quiet && cJSON_GetArraySize(expectations) > 0)
        print_styled(stdout, STYLE_BOLD, "\nExpectations\n");
    const cJSON *expectation = NULL;
    cJSON_ArrayForEach(expectation, expectations) {
        bool passed = cJSON_IsTrue(json_member(expectation, "passed"));
        bool skipped = json_member(expectation, "skipped");
        if (skipped && !quiet)
            print_skipped(expectation);
        else if (!skipped && (!quiet || !passed))
            print_expectation(expectation, passed);
    }
}

void summary_show(struct json *json, const struct arguments *arguments,
                  void (*heading)(const cJSON *summary), struct problems *problems)
{
    if (arguments->values[OPTION_JSON]) {
        print_json(json, problems);
        return;
    }
    cJSON *summary = json->text.failed ? NULL : cJSON_Parse(text_string(&json->text));
    text_free(&json->text);
    if (!summary) {
        problem_of_memory(problems);
        return;
    }
    bool quiet = arguments->values[OPTION_QUIET];
    if (!quiet) {
        heading(summary);
        print_ledger(summary);
        print_solver(json_member(summary, "solver"));
        print_tears(json_member(summary, "tears"));
    }
    print_findings(summary, quiet, arguments->fail_on);
    if (!quiet && json_member(summary, "ledger") &&
        cJSON_GetArraySize(json_member(summary, "findings")) == 0)
        printf("\nNo findings.\n");
    if (!quiet)
        print_metrics(summary);
    print_expectations(json_member(summary, "expectations"), quiet);
    cJSON_Delete(summary);
}
