/* What a run has come to: its ledger, contacts, findings and metrics. */
#include <string.h>

#include "io/report/report.h"
#include "lib/handles.h"
#include "lib/host.h"

#define COPY_VECTOR(to, from) memcpy(to, (from).at, sizeof(to))

static ohaosim_error *check_reply(const ohaosim_world *world, const void *items, const void *count)
{
    return items && count ? handle_check(world) : error_of_null("place for the reply");
}

ohaosim_error *ohaosim_ledger(ohaosim_world *world, const ohaosim_account **accounts, size_t *count)
{
    ENTER_LIBRARY();
    ohaosim_error *error = check_reply(world, accounts, count);
    if (error)
        return error;
    world_settle(world->running);
    const struct ledger *ledger = &world->running->state->ledger;
    ohaosim_account *reply = handle_reply(world, ledger->source_count, sizeof *reply);
    if (!reply)
        return error_of_memory();
    for (uint32_t i = 0; i < ledger->source_count; i++) {
        reply[i].source = model_source_name(world->running->model, i);
        reply[i].work = ledger->accounts[i].work;
        COPY_VECTOR(reply[i].impulse, ledger->accounts[i].impulse);
        COPY_VECTOR(reply[i].angular_impulse, ledger->accounts[i].angular_impulse);
    }
    *accounts = reply;
    *count = ledger->source_count;
    return NULL;
}

ohaosim_error *ohaosim_contacts(ohaosim_world *world, const ohaosim_contact **contacts,
                                size_t *count)
{
    ohaosim_error *error = check_reply(world, contacts, count);
    if (error)
        return error;
    const struct touches *touches = world->running->touches;
    ohaosim_contact *reply = handle_reply(world, touches->list.count, sizeof *reply);
    if (!reply)
        return error_of_memory();
    for (size_t i = 0; i < touches->list.count; i++) {
        const struct touch *touch = &touches->list.items[i];
        reply[i] = (ohaosim_contact){touch->body[0], touch->body[1], .depth = touch->depth};
        COPY_VECTOR(reply[i].point, touch->point);
        COPY_VECTOR(reply[i].normal, touch->normal);
        COPY_VECTOR(reply[i].force, touch->force);
    }
    *contacts = reply;
    *count = touches->list.count;
    return NULL;
}

/* Findings and readings are final only once a run has ended, and ending one cannot be undone. So a
 * copy is ended in its place. */
static ohaosim_error *finish_copy(ohaosim_world *world, const void *items, const void *count)
{
    ohaosim_error *error = check_reply(world, items, count);
    if (error || world->finished)
        return error;
    struct world *copy = handle_copy_world(world);
    if (copy)
        world_finish(copy);
    if (!copy || world_out_of_memory(copy)) {
        world_free(copy);
        return error_of_memory();
    }
    world->finished = copy;
    return NULL;
}

ohaosim_error *ohaosim_findings(ohaosim_world *world, const ohaosim_finding **findings,
                                size_t *count)
{
    ENTER_LIBRARY();
    ohaosim_error *error = finish_copy(world, findings, count);
    if (error)
        return error;
    ohaosim_finding *reply = handle_reply(world, FINDING_COUNT, sizeof *reply);
    if (!reply)
        return error_of_memory();
    *findings = reply;
    *count = 0;
    for (int code = 0; code < FINDING_COUNT; code++) {
        const struct finding *finding = &world->finished->diagnosis.findings[code];
        enum severity severity = finding_severity(code, &world->finished->model->diagnostics);
        if (finding->count)
            reply[(*count)++] = (ohaosim_finding){
                finding_names[code], severity_names[severity], finding->tick, finding->message,
                finding->fix[0] ? finding->fix : finding_kinds[code].cure};
    }
    return NULL;
}

ohaosim_error *ohaosim_metric(ohaosim_world *world, const char *name, const double **values,
                              size_t *count)
{
    ENTER_LIBRARY();
    ohaosim_error *error = name ? finish_copy(world, values, count) : error_of_null("name");
    if (error)
        return error;
    const struct list *metrics = &world->finished->model->metrics;
    struct nearest nearest = nearest_to(name);
    for (size_t i = 0; i < metrics->count; i++) {
        const struct measurement *metric = metrics->items[i];
        if (strcmp(metric->name, name) == 0) {
            struct metric_values taken = readings_values(&world->finished->readings, i);
            *values = taken.values;
            *count = taken.count;
            return NULL;
        }
        nearest_offer(&nearest, metric->name);
    }
    return error_new(OHAOSIM_BAD_ARGUMENT, "no metric is named \"%s\"%s", name,
                     nearest_hint(&nearest));
}

ohaosim_error *ohaosim_report(ohaosim_world *world, const char **json)
{
    ENTER_LIBRARY();
    ohaosim_error *error = finish_copy(world, json, json);
    if (error)
        return error;
    struct json report = {0};
    json_open(&report, NULL, '{');
    report_outcome(&report, world->finished);
    json_close(&report, '}');
    char *reply = report.text.failed ? NULL : handle_reply(world, report.text.length + 1, 1);
    if (reply)
        *json = memcpy(reply, report.text.bytes, report.text.length);
    text_free(&report.text);
    return reply ? NULL : error_of_memory();
}
