#include "io/report/report.h"

#include "sim/model/torn_mesh.h"

void report_finding(struct json *json, const struct model *model, enum finding_code code,
                    enum severity severity, const struct finding *finding)
{
    json_open(json, NULL, '{');
    json_string(json, "code", finding_names[code]);
    json_string(json, "severity", severity_names[severity]);
    json_integer(json, "tick", finding->tick);
    json_integer(json, "count", finding->count);
    json_open(json, "sources", '[');
    for (size_t i = 0; i < finding->sources.count; i++)
        json_string(json, NULL, model_source_name(model, finding->sources.items[i]));
    json_close(json, ']');
    json_open(json, "bodies", '[');
    for (size_t i = 0; i < finding->bodies.count; i++)
        json_string(json, NULL, model_name(model, finding->bodies.items[i]));
    json_close(json, ']');
    json_open(json, "measured", '{');
    for (size_t i = 0; i < FINDING_MAX_FIGURES && finding->measured[i].name; i++)
        json_number(json, finding->measured[i].name, finding->measured[i].value);
    json_close(json, '}');

    char message[FINDING_TEXT_SIZE + 64];
    if (finding->count > 1)
        format_into(message, sizeof message, "%s There %s %u more like it.", finding->message,
                    finding->count == 2 ? "is" : "are", finding->count - 1);
    json_string(json, "message", finding->count > 1 ? message : finding->message);
    json_string(json, "fix", finding->fix[0] ? finding->fix : finding_kinds[code].cure);
    json_close(json, '}');
}

void report_findings(struct json *json, const char *key, const struct world *world)
{
    const struct model *model = world->model;
    const struct finding *findings = world->diagnosis.findings;
    json_open(json, key, '[');
    for (int code = 0; code < FINDING_COUNT; code++)
        if (findings[code].count)
            report_finding(json, model, code, finding_severity(code, &model->diagnostics),
                           &findings[code]);
    json_close(json, ']');
}

static void report_given(struct json *json, const char *key, double number)
{
    if (is_given(number))
        json_number(json, key, number);
}

void report_wanted(struct json *json, const struct expectation *expectation)
{
    const struct measurement *measurement = &expectation->measurement;
    if (expectation->finding != ABSENT_CHOICE)
        json_string(json, "finding", finding_names[expectation->finding]);
    else if (expectation->findings != ABSENT_CHOICE)
        json_string(json, "findings", "none");
    else
        json_string(json, "value", measurement->value.text);
    if (measurement->when.text)
        json_string(json, "when", measurement->when.text);
    if (measurement->each.text)
        json_string(json, "each", measurement->each.text);
    if (measurement->over != ABSENT_CHOICE)
        json_string(json, "over", reduction_names[measurement->over]);
    report_given(json, "at", measurement->at);
    report_given(json, "every", measurement->every);
    report_given(json, "from", measurement->from);
    report_given(json, "to", measurement->to);
    report_given(json, "equals", expectation->equals);
    report_given(json, "within", expectation->within);
    report_given(json, "above", expectation->above);
    report_given(json, "below", expectation->below);
}

void report_expectations(struct json *json, const char *key, const struct world *world)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < world->model->expectations.count; i++) {
        json_open(json, NULL, '{');
        report_wanted(json, world->model->expectations.items[i]);
        json_number(json, "got", world->readings.expectations[i].value);
        json_bool(json, "passed", world->readings.expectations[i].passed);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_metrics(struct json *json, const char *key, const struct world *world)
{
    json_open(json, key, '{');
    for (size_t i = 0; i < world->model->metrics.count; i++) {
        const struct measurement *metric = world->model->metrics.items[i];
        struct metric_values taken = readings_values(&world->readings, i);
        if (measurement_is_series(metric))
            json_numbers(json, metric->name, taken.values, taken.count);
        else
            json_number(json, metric->name, *taken.values);
    }
    json_close(json, '}');
}

void report_account(struct json *json, const char *source, const struct account *account)
{
    json_open(json, NULL, '{');
    json_string(json, "source", source);
    json_number(json, "work", account->work);
    json_numbers(json, "impulse", account->impulse.at, 3);
    json_numbers(json, "angular_impulse", account->angular_impulse.at, 3);
    json_close(json, '}');
}

void report_energy(struct json *json, const char *key, const struct totals *totals)
{
    json_open(json, key, '{');
    json_number(json, "kinetic", totals->kinetic);
    json_number(json, "potential", totals->potential);
    json_number(json, "residual", totals->residual);
    json_close(json, '}');
}

void report_solver(struct json *json, const char *key, const struct world *world)
{
    const struct solver_peaks *peaks = &world->diagnosis.solver;
    if (peaks->substeps == 0)
        return;
    json_open(json, key, '{');
    json_number(json, "worst_error", peaks->error.share);
    json_integer(json, "most_substeps", peaks->substeps);
    json_number(json, "accuracy", world->model->settings.solver.accuracy);
    json_integer(json, "tick", peaks->tick);
    json_open(json, "bodies", '[');
    const uint32_t *ends = peaks->error.body;
    for (int i = 0; peaks->error.share > 0 && i < 2; i++) {
        uint32_t body = ends[i ^ (ends[0] > ends[1])];
        if (body != NO_INDEX)
            json_string(json, NULL, model_name(world->model, body));
    }
    json_close(json, ']');
    json_close(json, '}');
}

void tear_totals_add(struct tear_totals *totals, double time, double energy)
{
    totals->first_time = totals->count++ ? scalar_min(totals->first_time, time) : time;
    totals->energy += energy;
}

void report_tears(struct json *json, const char *key, const struct tear_totals *totals)
{
    json_open(json, key, '{');
    json_integer(json, "count", (int64_t)totals->count);
    json_number(json, "energy", totals->energy);
    if (totals->count)
        json_number(json, "first_time", totals->first_time);
    json_close(json, '}');
}

void report_outcome(struct json *json, const struct world *world)
{
    report_findings(json, "findings", world);
    report_expectations(json, "expectations", world);
    report_metrics(json, "metrics", world);
    report_energy(json, "energy", &world->state->totals);
    report_solver(json, "solver", world);
    struct tear_totals tears = {0};
    ARRAY_EACH(const struct tear, tear, world->state->tears.list)
        tear_totals_add(&tears, tear->time, tear->energy);
    if (model_can_tear(world->model))
        report_tears(json, "tears", &tears);
    json_open(json, "ledger", '[');
    for (uint32_t i = 0; i < world->state->ledger.source_count; i++)
        report_account(json, model_source_name(world->model, i), &world->state->ledger.accounts[i]);
    json_close(json, ']');
}
