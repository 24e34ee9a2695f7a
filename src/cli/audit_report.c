#include "cli/audit_report.h"

#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "io/regression/expectation_text.h"
#include "io/regression/junit.h"
#include "io/report/audit_report.h"

enum { MAX_GAIN_ROWS = 24, MAX_COVERAGE_ROWS = 12 };

/* As it will be printed, but never -0.000. */
static double thousandths(const cJSON *gain, const char *key)
{
    return round(1000 * json_member_number(gain, key)) / 1000 + 0.0;
}

/* Those that are wrong come first, since a long list is cut. */
static void print_gains(const cJSON *gains)
{
    const cJSON *rows[MAX_GAIN_ROWS], *gain = NULL;
    size_t count = 0;
    int source_width = text_width("Source"), body_width = text_width("Body");
    for (int sound = 0; sound < 2; sound++) {
        cJSON_ArrayForEach(gain, gains) {
            if (cJSON_IsTrue(json_member(gain, "as_declared")) != sound || count++ >= MAX_GAIN_ROWS)
                continue;
            rows[count - 1] = gain;
            source_width =
                (int)scalar_max(source_width, text_width(json_member_text(gain, "source")));
            body_width = (int)scalar_max(body_width, text_width(json_member_text(gain, "body")));
        }
    }
    if (count > 0)
        print_styled(stdout, STYLE_BOLD, "\n  %-*s  %-*s  %8s  %s\n", source_width, "Source",
                     body_width, "Body", "Gain", "Range");
    for (size_t i = 0; i < count && i < MAX_GAIN_ROWS; i++) {
        printf("  ");
        print_padded(json_member_text(rows[i], "source"), source_width + 2);
        print_padded(json_member_text(rows[i], "body"), body_width + 2);
        print_styled(stdout,
                     cJSON_IsTrue(json_member(rows[i], "as_declared")) ? STYLE_PLAIN : STYLE_ERROR,
                     "%8.3f", thousandths(rows[i], "gain"));
        printf("  %.3f to %.3f\n", thousandths(rows[i], "low"), thousandths(rows[i], "high"));
    }
    if (count > MAX_GAIN_ROWS)
        printf("  and %zu more, which --json lists\n", count - MAX_GAIN_ROWS);
}

/* It is rounded to neither 0% nor 100%, which mean none and all. */
static void print_share(double share, int width)
{
    if (isnan(share))
        printf("  %*s", width, "n/a");
    else
        print_styled(stdout, share == 0 ? STYLE_WARNING : STYLE_PLAIN, "  %*.0f%%", width - 1,
                     share == 0 || share == 1 ? 100 * share : scalar_clamp(100 * share, 1, 99));
}

/* A long list is cut to the bodies that were checked least. Returns how many it kept. */
static size_t choose_least_checked(const cJSON *coverage, const cJSON *rows[MAX_COVERAGE_ROWS + 1])
{
    const cJSON *body = NULL;
    size_t count = 0;
    cJSON_ArrayForEach(body, coverage) {
        size_t place = count;
        double share = json_member_number(body, "any");
        for (; place > 0 && share < json_member_number(rows[place - 1], "any"); place--)
            rows[place] = rows[place - 1];
        rows[place] = body;
        count += count < MAX_COVERAGE_ROWS;
    }
    return count;
}

static void print_coverage(const cJSON *coverage)
{
    static const char *const titles[ASPECT_COUNT] = {"Translation", "Rotation", "Contacts",
                                                     "Joints"};
    const cJSON *rows[MAX_COVERAGE_ROWS + 1];
    size_t count = choose_least_checked(coverage, rows);
    if (count == 0)
        return;
    int width = text_width("Checked");
    for (size_t i = 0; i < count; i++)
        width = (int)scalar_max(width, text_width(json_member_text(rows[i], "body")));
    print_styled(stdout, STYLE_BOLD, "\n  %-*s  %s  %s  %s  %s\n", width, "Checked", titles[0],
                 titles[1], titles[2], titles[3]);
    for (size_t i = 0; i < count; i++) {
        printf("  ");
        print_padded(json_member_text(rows[i], "body"), width);
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
            print_share(json_member_number(rows[i], aspect_names[aspect]),
                        text_width(titles[aspect]));
        printf("\n");
    }
    size_t others = (size_t)cJSON_GetArraySize(coverage) - count;
    if (others > 0)
        printf("  and %zu more, checked no less, which --json lists\n", others);
}

static void print_heading(const cJSON *summary)
{
    double bodies = json_member_number(summary, "bodies");
    print_padded(json_member_text(summary, "recording"), 0);
    printf(": %.0f frames of %.0f %s; %.0f of %.0f samples were checked\n",
           json_member_number(summary, "frames"), bodies, bodies == 1 ? "body" : "bodies",
           json_member_number(summary, "samples_used"), json_member_number(summary, "samples"));
    print_coverage(json_member(summary, "coverage"));
    print_gains(json_member(summary, "gains"));
    if (cJSON_GetArraySize(json_member(summary, "findings")) == 0)
        printf("\nNo findings.\n");
}

void audit_show(const struct audit *audit, const struct audit_request *request,
                const struct arguments *arguments, struct problems *problems)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "scene", arguments->operands.items[0]);
    json_string(&json, "recording", arguments->operands.items[1]);
    json_integer(&json, "frames", (int64_t)request->recording->frame_count);
    json_integer(&json, "bodies", (int64_t)request->recording->track_count);
    report_audit(&json, request->model, audit);
    json_close(&json, '}');
    summary_show(&json, arguments, print_heading, problems);
}

/* CI servers merge cases of one class and name, so the later findings of a code are numbered. */
static void add_findings(struct junit *junit, const char *group, const struct audit *audit,
                         enum severity fail_on)
{
    size_t counts[FINDING_COUNT] = {0};
    ARRAY_EACH(const struct audit_finding, found, audit->findings) {
        const struct finding *finding = &found->finding;
        char numbered[1024];
        format_into(numbered, sizeof numbered, "%.1000s (%zu)", group, ++counts[found->code]);
        junit_add(junit,
                  (struct junit_case){
                      counts[found->code] > 1 ? numbered : group, finding_names[found->code],
                      audit_finding_reaches(audit, found, fail_on) ? JUNIT_FAILED : JUNIT_PASSED,
                      finding->message,
                      finding->fix[0] ? finding->fix : finding_kinds[found->code].cure});
    }
}

static void add_expectations(struct junit *junit, const char *group, const struct audit *audit,
                             const struct model *model, enum severity fail_on)
{
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct audit_reading *reading = &audit->expectations[i];
        struct text name = {0}, outcome = {0};
        text_format(&name, "expect[%zu]: ", i);
        expectation_name(&name, model->expectations.items[i]);
        expectation_describe(&outcome, model->expectations.items[i], reading->value);
        junit_add(junit,
                  (struct junit_case){group, text_string(&name),
                                      reading->skipped                               ? JUNIT_SKIPPED
                                      : reading->passed || fail_on == SEVERITY_NEVER ? JUNIT_PASSED
                                                                                     : JUNIT_FAILED,
                                      reading->skipped ? reading->skipped : text_string(&outcome)});
        junit->cases.failed |= name.failed || outcome.failed;
        text_free(&name);
        text_free(&outcome);
    }
}

/* A case for each finding and each expectation, and one for each gain that is not part of a fault.
 */
bool audit_write_junit(const struct audit *audit, const struct model *model,
                       const struct arguments *arguments, struct problems *problems)
{
    const char *group = arguments->operands.items[1];
    struct junit junit = {0};
    add_findings(&junit, group, audit, arguments->fail_on);
    add_expectations(&junit, group, audit, model, arguments->fail_on);
    ARRAY_EACH(const struct gain, gain, audit->gains) {
        char name[FINDING_TEXT_SIZE], found[64];
        format_into(name, sizeof name, "%s on %s", model_source_name(model, gain->source),
                    model_body(model, gain->body)->name);
        format_into(found, sizeof found, "gain %.3f", gain->estimate.value);
        if (gain->ruling == RULING_UNDECIDED)
            junit_add(&junit, (struct junit_case){group, name, JUNIT_SKIPPED, gain->reason});
        else if (gain->ruling == RULING_AS_DECLARED)
            junit_add(&junit, (struct junit_case){group, name, JUNIT_PASSED, found});
    }
    return junit_write(&junit, "ohaosim audit", arguments->values[OPTION_JUNIT], problems);
}
