#include "sim/audit/context.h"

struct finding *inquiry_raise(struct inquiry *inquiry, enum finding_code code, size_t frame,
                              uint32_t source, uint32_t body)
{
    struct finding *finding = &inquiry->audit->findings[code];
    finding_name(&finding->sources, source);
    finding_name(&finding->bodies, body);
    int64_t tick = settings_tick_at(&inquiry->model->settings, inquiry->time[frame]);
    return finding_raise(finding, tick) ? finding : NULL;
}

bool audit_run(struct audit *audit, struct audit_request request)
{
    struct inquiry inquiry = {
        .request = request, .model = request.model, .recording = request.recording, .audit = audit};
    bool done = tracks_prepare(&inquiry) && screen_intervals(&inquiry) &&
                equations_gather(&inquiry) && gains_decide(&inquiry) && verdict_give(&inquiry);
    world_free(inquiry.world);
    arena_free(&inquiry.arena);
    return done;
}
