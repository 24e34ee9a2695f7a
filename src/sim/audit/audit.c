#include "sim/audit/audit.h"

#include "sim/audit/contacts/survey.h"
#include "sim/audit/coverage.h"
#include "sim/audit/expectations.h"
#include "sim/audit/forces/stages.h"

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
