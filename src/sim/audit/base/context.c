#include "sim/audit/base/context.h"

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
