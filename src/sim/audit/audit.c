#include "sim/audit/context.h"
#include "sim/audit/coverage.h"
#include "sim/audit/expectations.h"
#include "sim/audit/survey.h"

struct finding *audit_context_raise(struct audit_context *context, enum finding_code code,
                                    size_t frame, uint32_t source, uint32_t body)
{
    struct audit *audit = context->audit;
    struct audit_finding raised = {code, finding_severity(code, &context->model->diagnostics)};
    finding_name(&raised.finding.sources, source);
    finding_name(&raised.finding.bodies, body);
    finding_raise(&raised.finding,
                  settings_tick_at(&context->model->settings, context->time[frame]));
    ARRAY_APPEND(&audit->arena, audit->findings, raised);
    return audit->arena.failed ? NULL : &audit->findings.items[audit->findings.count - 1].finding;
}

void audit_context_lower(struct audit_context *context, enum severity severity)
{
    struct audit *audit = context->audit;
    struct audit_finding *latest = &audit->findings.items[audit->findings.count - 1];
    if (severity < latest->severity)
        latest->severity = severity;
}

void audit_context_checked(struct audit_context *context, size_t frame, uint32_t body,
                           enum aspect aspect)
{
    if (context->bodies[body].track != NO_INDEX)
        context->checked[audit_context_cell(context, frame, body)] |= 1U << aspect;
}

bool audit_run(struct audit *audit, struct audit_request request)
{
    struct audit_context context = {
        .request = request, .model = request.model, .recording = request.recording, .audit = audit};
    context.checked =
        ARENA_NEW(&context.arena, uint8_t,
                  request.recording->frame_count * request.recording->track_count + 1);
    bool done = context.checked && tracks_prepare(&context) && screen_intervals(&context) &&
                equations_gather(&context) && gains_estimate(&context) &&
                gains_classify(&context) && survey_run(&context) && coverage_measure(&context) &&
                expectations_judge(&context);
    world_free(context.world);
    arena_free(&context.arena);
    return done && !audit->arena.failed;
}

bool audit_has_failed(const struct audit *audit, const struct model *model, enum severity severity)
{
    for (size_t i = 0; severity != SEVERITY_NEVER && i < model->expectations.count; i++)
        if (!audit->expectations[i].passed && !audit->expectations[i].skipped)
            return true;
    ARRAY_EACH(const struct audit_finding, found, audit->findings)
        if (audit_finding_reaches(audit, found, severity))
            return true;
    return false;
}
