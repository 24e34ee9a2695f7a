#include "sim/audit/context.h"

struct finding *audit_context_raise(struct audit_context *context, enum finding_code code,
                                    size_t frame, uint32_t source, uint32_t body)
{
    struct finding *finding = &context->audit->findings[code];
    finding_name(&finding->sources, source);
    finding_name(&finding->bodies, body);
    int64_t tick = settings_tick_at(&context->model->settings, context->time[frame]);
    return finding_raise(finding, tick) ? finding : NULL;
}

bool audit_run(struct audit *audit, struct audit_request request)
{
    struct audit_context context = {
        .request = request, .model = request.model, .recording = request.recording, .audit = audit};
    bool done = tracks_prepare(&context) && screen_intervals(&context) &&
                equations_gather(&context) && gains_estimate(&context) && gains_classify(&context);
    world_free(context.world);
    arena_free(&context.arena);
    return done;
}
