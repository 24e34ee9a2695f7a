/* What was asked for, held against what happened. */
#include "sim/diagnose/detectors.h"
#include "sim/events/event.h"
#include "sim/forces/liquid.h"
#include "sim/forces/registry.h"

void diagnose_impulse(struct world *world, const struct event *event, dvec3 delivered)
{
    const struct impulse_action *impulse = event->impulse;
    struct finding *finding = &world->diagnosis.findings[FINDING_LOST_IMPULSE];
    double asked = vec_length(impulse->value);
    if (vec_length(vec_sub(delivered, impulse->value)) <= 1e-6 * asked)
        return;
    finding_name(&finding->sources, SOURCE_EVENTS);
    finding_name(&finding->bodies, impulse->body);
    if (!finding_raise(finding, world->state.tick))
        return;
    finding->measured[0] = (struct figure){"asked", asked};
    finding->measured[1] = (struct figure){"delivered", vec_length(delivered)};
    FINDING_SAY(
        finding->message,
        "At t = %.6g s an event gave \"%s\" an impulse of %.3g N s, and %.3g N s arrived.%s",
        world_time(world), model_name(world->model, impulse->body), asked, vec_length(delivered),
        state_is_free(&world->state, model_first_body(world->model, impulse->body))
            ? ""
            : " The body was disabled, or not dynamic.");
}

static void report_dropped(struct world *world, size_t entry, const struct load *asked, bool linear)
{
    finding_name(&world->diagnosis.findings[FINDING_DROPPED_FORCE].bodies,
                 entry_subject(world, entry, asked->body));
    struct finding *finding = entry_report(world, entry, FINDING_DROPPED_FORCE);
    if (!finding)
        return;
    finding->measured[0] = (struct figure){linear ? "force" : "torque",
                                           vec_length(linear ? asked->force : asked->torque)};
    FINDING_SAY(finding->message,
                "At t = %.6g s, %s should put %.3g %s on \"%s\", and none of it arrives.",
                world_time(world), entry_phrase(world, entry).text, finding->measured[0].value,
                linear ? "N" : "N m", model_body(world->model, asked->body)->name);
}

/* Asks the law again, and compares its answer with the loads that act. */
static void ask_again(struct world *world, size_t entry)
{
    const struct force_output *acting = &world->loading.outputs[entry];
    arena_reset(&world->scratch);
    struct force_output asked = {
        .force = acting->force,
        .duty = acting->duty,
        .loads = ARENA_NEW(&world->scratch, struct load, acting->force->most_loads)};
    if (!asked.loads)
        return;
    force_apply(&world->loading.view, &asked, 1);
    for (size_t i = 0; asked.count == acting->count && i < asked.count; i++) {
        const struct load *wanted = &asked.loads[i], *got = &acting->loads[i];
        bool linear = vec_is_zero(got->force) && !vec_is_zero(wanted->force);
        if ((linear || (vec_is_zero(got->torque) && !vec_is_zero(wanted->torque))) &&
            state_is_free(&world->state, got->body)) {
            report_dropped(world, entry, wanted, linear);
            return;
        }
    }
}

static bool has_an_empty_load(const struct force_output *output, bool either_part)
{
    for (const struct load *load = output->loads; load < output->loads + output->count; load++)
        if (vec_is_zero(load->force) || (either_part && vec_is_zero(load->torque)))
            return true;
    return false;
}

void detect_dropped_forces(struct world *world)
{
    for (size_t entry = BUILTIN_ENTRY_COUNT; entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        if (output->kept && !(output->force->reads & READS_BOOKS) &&
            !entry_is_reported(world, entry, FINDING_DROPPED_FORCE) &&
            has_an_empty_load(output, output->force->type->kind != FORCE_ATTRACTION))
            ask_again(world, entry);
    }
}

/* What a field gives one body cannot depend on which others it reaches. */
static void check_clock(struct world *world, size_t entry)
{
    const struct force_output *output = loading_output(&world->loading, entry);
    struct load among = output->loads[output->count - 1], alone = {0};
    field_apply_to_one(output->force->type, (const struct field *)output->force,
                       &world->loading.view, among.body, &alone);
    alone.force = vec_scale(alone.force, force_share(output->force, world->model, among.body));
    double difference = vec_length(vec_sub(among.force, alone.force));
    if (vec_is_zero(among.force) || !(difference > 1e-9 * vec_length(alone.force)))
        return;
    finding_name(&world->diagnosis.findings[FINDING_FORCE_CLOCK].bodies,
                 entry_subject(world, entry, among.body));
    struct finding *finding = entry_report(world, entry, FINDING_FORCE_CLOCK);
    if (!finding)
        return;
    finding->measured[0] = (struct figure){"difference", difference};
    FINDING_SAY(finding->message,
                "At t = %.6g s, %s gives \"%s\" a force that differs by %.3g N from what it gives "
                "at the same place and time when asked for that body alone.",
                world_time(world), entry_phrase(world, entry).text,
                model_body(world->model, among.body)->name, difference);
}

static void check_lift(struct world *world, size_t entry)
{
    enum { PARTICLE_PERIOD = 16 }; /* ticks */
    const struct force_output *output = loading_output(&world->loading, entry);
    for (const struct load *load = output->loads; load < output->loads + output->count; load++) {
        if (load > output->loads && load[-1].body == load->body) /* its drag */
            continue;
        /* Particles are many, and the load on a closed body's is a pressure, not a lift. */
        if (load->body >= world->model->rigid_count &&
            (world->state.tick % PARTICLE_PERIOD != 0 ||
             force_enclosure(output->force, world->model, load->body)))
            continue;
        double lift = vec_length(load->force);
        double most = buoyancy_most_lift((const struct buoyancy *)output->force,
                                         &world->loading.view, load->body);
        if (!(lift > 1.01 * most))
            continue;
        finding_name(&world->diagnosis.findings[FINDING_IMPOSSIBLE_BUOYANCY].bodies,
                     entry_subject(world, entry, load->body));
        struct finding *finding = entry_is_reported(world, entry, FINDING_IMPOSSIBLE_BUOYANCY)
                                      ? NULL
                                      : entry_report(world, entry, FINDING_IMPOSSIBLE_BUOYANCY);
        if (!finding)
            continue;
        finding->measured[0] = (struct figure){"lift", lift};
        finding->measured[1] = (struct figure){"most_lift", most};
        FINDING_SAY(finding->message,
                    "At t = %.6g s, %s lifts \"%s\" with %.3g N, but all the fluid that it can "
                    "displace weighs %.3g N.",
                    world_time(world), entry_phrase(world, entry).text,
                    model_body(world->model, load->body)->name, lift, most);
    }
}

void detect_impossible_fields(struct world *world)
{
    for (size_t entry = BUILTIN_ENTRY_COUNT; entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        enum force_kind kind = output->force->type->kind;
        if (kind == FORCE_GUSTY && output->count > 1 &&
            !entry_is_reported(world, entry, FINDING_FORCE_CLOCK))
            check_clock(world, entry);
        if (kind == FORCE_LIFT && !entry_is_reported(world, entry, FINDING_IMPOSSIBLE_BUOYANCY))
            check_lift(world, entry);
    }
}
