#include "io/report/audit_report.h"

#include "io/report/report.h"

const char *const aspect_names[ASPECT_COUNT] = {"translation", "rotation", "contacts", "joints"};

/* A share of NaN, which is null, is of an aspect that does not apply. */
static void report_coverage(struct json *json, const struct model *model, const struct audit *audit)
{
    double samples = scalar_max((double)audit->body_samples, 1);
    json_open(json, "coverage", '[');
    ARRAY_EACH(const struct coverage, coverage, audit->coverage) {
        json_open(json, NULL, '{');
        json_string(json, "body", model_name(model, coverage->body));
        json_number(json, "any", (double)coverage->used / samples);
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
            json_number(json, aspect_names[aspect],
                        coverage->applies[aspect] ? (double)coverage->checked[aspect] / samples
                                                  : NAN);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_audit_findings(struct json *json, const char *key, const struct model *model,
                           const struct audit *audit)
{
    unsigned severities[FINDING_COUNT] = {0};
    ARRAY_EACH(const struct audit_finding, found, audit->findings)
        severities[found->code] |= 1U << found->severity;
    json_open(json, key, '[');
    for (unsigned code = 0; code < FINDING_COUNT; code++) {
        for (unsigned severity = SEVERITY_NEVER; severity-- > 0;) {
            if (!(severities[code] >> severity & 1))
                continue;
            ARRAY_EACH(const struct audit_finding, found, audit->findings)
                if (found->code == code && found->severity == severity)
                    report_finding(json, model, found->code, found->severity, &found->finding);
        }
    }
    json_close(json, ']');
}

static void report_gain(struct json *json, const struct model *model, const struct gain *gain)
{
    json_open(json, NULL, '{');
    json_string(json, "source", model_source_name(model, gain->source));
    json_string(json, "body", model_body(model, gain->body)->name);
    if (gain->ruling == RULING_UNDECIDED) {
        json_string(json, "reason", gain->reason);
    } else {
        json_number(json, "gain", gain->estimate.value);
        json_number(json, "low", gain->estimate.low);
        json_number(json, "high", gain->estimate.high);
        json_bool(json, "as_declared", gain->ruling == RULING_AS_DECLARED);
    }
    if (gain->damper_ruling != RULING_UNDECIDED) {
        json_open(json, "damper", '{');
        json_number(json, "gain", gain->damper.value);
        json_number(json, "low", gain->damper.low);
        json_number(json, "high", gain->damper.high);
        json_bool(json, "as_declared", gain->damper_ruling == RULING_AS_DECLARED);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void report_gains(struct json *json, const struct model *model, const struct audit *audit)
{
    for (int undecided = 0; undecided < 2; undecided++) {
        json_open(json, undecided ? "undecided" : "gains", '[');
        ARRAY_EACH(const struct gain, gain, audit->gains)
            if ((gain->ruling == RULING_UNDECIDED) == undecided)
                report_gain(json, model, gain);
        json_close(json, ']');
    }
}

static void report_verdicts(struct json *json, const struct model *model, const struct audit *audit)
{
    json_open(json, "expectations", '[');
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct audit_reading *reading = &audit->expectations[i];
        json_open(json, NULL, '{');
        report_wanted(json, model->expectations.items[i]);
        json_number(json, "got", reading->value);
        if (reading->skipped)
            json_string(json, "skipped", reading->skipped);
        else
            json_bool(json, "passed", reading->passed);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void report_audit_metrics(struct json *json, const struct model *model,
                                 const struct audit *audit)
{
    for (int skipped = 0; skipped < 2; skipped++) {
        json_open(json, skipped ? "skipped_metrics" : "metrics", '{');
        for (size_t i = 0; i < model->metrics.count; i++) {
            const struct measurement *metric = model->metrics.items[i];
            const struct audit_reading *reading = &audit->metrics[i];
            if ((reading->skipped != NULL) != skipped)
                continue;
            if (skipped)
                json_string(json, metric->name, reading->skipped);
            else if (measurement_is_series(metric))
                json_numbers(json, metric->name, reading->samples, reading->sample_count);
            else
                json_number(json, metric->name, reading->value);
        }
        json_close(json, '}');
    }
    json_open(json, "uncertainties", '{');
    for (size_t i = 0; i < model->metrics.count; i++)
        if (!audit->metrics[i].skipped)
            json_number(json, ((const struct measurement *)model->metrics.items[i])->name,
                        audit->metrics[i].uncertainty);
    json_close(json, '}');
}

void report_audit(struct json *json, const struct model *model, const struct audit *audit)
{
    json_integer(json, "samples", (int64_t)audit->samples);
    json_integer(json, "samples_used", (int64_t)audit->samples_used);
    report_coverage(json, model, audit);
    report_audit_findings(json, "findings", model, audit);
    report_gains(json, model, audit);
    report_verdicts(json, model, audit);
    report_audit_metrics(json, model, audit);
}
