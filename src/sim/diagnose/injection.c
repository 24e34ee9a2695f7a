/* Dampers and drags that add energy. */
#include <assert.h>

#include "sim/diagnose/detectors.h"
#include "sim/forces/registry.h"

static struct named_indices driven_bodies(struct stepper *stepper, size_t entry)
{
    if (entry != ENTRY_DAMPING)
        return entry_bodies(stepper, entry);
    struct named_indices bodies = {0};
    for (uint32_t i = 0; i < stepper->model->body_count; i++) {
        const struct body *body = model_body(stepper->model, i);
        if (body->linear_damping < 0 || body->angular_damping < 0)
            finding_name(&bodies, model_whole(stepper->model, i));
    }
    return bodies;
}

/* A passive law's power is minus a coefficient times a square, so its sign needs no tolerance. */
void detect_injection(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++) {
        const struct force_output *output = &stepper->accumulator.outputs[entry];
        diagnosis->passive_work[entry] +=
            output->passive_power * output->duty * stepper->model->settings.dt;
        if (!(diagnosis->passive_work[entry] > 0) ||
            entry_is_reported(diagnosis, entry, FINDING_ENERGY_INJECTION))
            continue;
        struct named_indices bodies = driven_bodies(stepper, entry);
        struct finding *first = entry_report(diagnosis, entry, FINDING_ENERGY_INJECTION);
        finding_name_all(&diagnosis->findings[FINDING_ENERGY_INJECTION].bodies, &bodies);
        if (first) {
            diagnosis->first_injector = (uint32_t)entry;
            FINDING_SAY(first->message, "From t = %.6g s, %s drives %s where it should resist",
                        stepper_context(stepper, &stepper->before).time,
                        entry_phrase(stepper, entry).text,
                        bodies_phrase(stepper->model, &bodies).text);
        }
    }
}

void describe_injection(struct diagnosis *diagnosis)
{
    struct finding *finding = &diagnosis->findings[FINDING_ENERGY_INJECTION];
    if (!finding->count)
        return;
    assert(diagnosis->first_injector < diagnosis->stepper->accumulator.count);
    double work = diagnosis->passive_work[diagnosis->first_injector];
    struct finding opening = *finding;
    finding->measured[0] = (struct figure){"work", work};
    FINDING_SAY(finding->message, "%s: by the end it had added %.3g J.", opening.message, work);
}
