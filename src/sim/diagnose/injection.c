/* Dampers and drags that add energy. */
#include "sim/diagnose/detectors.h"
#include "sim/forces/registry.h"

static struct named_indices gainers(struct world *world, size_t entry)
{
    if (entry != ENTRY_DAMPING)
        return entry_bodies(world, entry);
    struct named_indices bodies = {0};
    for (uint32_t i = 0; i < world->model->body_count; i++) {
        const struct body *body = model_body(world->model, i);
        if (body->linear_damping < 0 || body->angular_damping < 0)
            finding_name(&bodies, model_whole(world->model, i));
    }
    return bodies;
}

/* A passive law's power is minus a coefficient times a square, so its sign needs no tolerance. */
void detect_injection(struct world *world)
{
    struct diagnosis *diagnosis = &world->diagnosis;
    for (size_t entry = 0; entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        diagnosis->passive_work[entry] +=
            output->passive_power * output->duty * world->model->settings.dt;
        if (!(diagnosis->passive_work[entry] > 0) ||
            entry_is_reported(world, entry, FINDING_ENERGY_INJECTION))
            continue;
        struct named_indices bodies = gainers(world, entry);
        struct finding *first = entry_report(world, entry, FINDING_ENERGY_INJECTION);
        finding_name_all(&diagnosis->findings[FINDING_ENERGY_INJECTION].bodies, &bodies);
        if (first) {
            diagnosis->first_injector = (uint32_t)entry;
            FINDING_SAY(first->message, "From t = %.6g s, %s drives %s where it should resist",
                        world_context(world, &world->before).time, entry_phrase(world, entry).text,
                        bodies_phrase(world->model, &bodies).text);
        }
    }
}

void describe_injection(struct world *world)
{
    struct finding *finding = &world->diagnosis.findings[FINDING_ENERGY_INJECTION];
    if (!finding->count)
        return;
    double work = world->diagnosis.passive_work[world->diagnosis.first_injector];
    struct finding opening = *finding;
    finding->measured[0] = (struct figure){"work", work};
    FINDING_SAY(finding->message, "%s: by the end it had added %.3g J.", opening.message, work);
}
