#include "sim/diagnose/detectors.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/forces/field.h"
#include "sim/forces/pair.h"
#include "sim/forces/registry.h"

void diagnosis_create(struct diagnosis *diagnosis, struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct arena *arena = &stepper->arena;
    diagnosis->stepper = stepper;
    diagnosis->reported = ARENA_NEW(arena, uint64_t, model->acting.count + model->joints.count);
    diagnosis->passive_work = ARENA_NEW(arena, double, model->acting.count);
}

static bool reaches_a_body(const struct model *model, const struct force *force)
{
    if (key_table_extends(&force->type->table, &pair_table)) {
        const struct pair *pair = (const struct pair *)force;
        return body_is_movable(model_body(model, pair->a)) ||
               (pair->b != NO_INDEX && body_is_movable(model_body(model, pair->b)));
    }
    const struct body_set *set = ((const struct field *)force)->set;
    for (uint32_t i = 0; i < set->count; i++)
        if (body_is_movable(model_body(model, set->bodies[i])))
            return true;
    return false;
}

static bool has_unmatched_glob(const struct force *force)
{
    return key_table_extends(&force->type->table, &field_table) &&
           ((const struct field *)force)->set->unmatched;
}

static void detect_empty_targets(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    for (size_t entry = 0; entry < stepper->accumulator.count - stepper->model->sensors.count;
         entry++) {
        const struct force *force = stepper->accumulator.outputs[entry].force;
        if (has_unmatched_glob(force)) { /* which was noted as the scene was read */
            finding_name(&diagnosis->findings[FINDING_EMPTY_TARGETS].sources, force->source);
            continue;
        }
        if (entry < BUILTIN_ENTRY_COUNT || model_is_external(stepper->model, entry) ||
            !force->enabled || reaches_a_body(stepper->model, force))
            continue;
        struct finding *finding = entry_report(diagnosis, entry, FINDING_EMPTY_TARGETS);
        if (finding)
            FINDING_SAY(finding->message,
                        "No dynamic body is within reach of %s, so it does nothing.",
                        entry_phrase(stepper, entry).text);
    }
}

void diagnose_scene(struct diagnosis *diagnosis)
{
    for (int code = 0; code < FINDING_COUNT; code++) {
        const struct note *note = &diagnosis->stepper->model->notes[code];
        struct finding *finding = &diagnosis->findings[code];
        finding->count = note->count;
        if (note->count)
            FINDING_SAY(finding->message, "%s", note->message);
    }
    detect_empty_targets(diagnosis);
}

void diagnose_forces(struct diagnosis *diagnosis)
{
    detect_double_gravity(diagnosis);
    detect_stacked_gravity(diagnosis);
    detect_uneven_gravity(diagnosis);
    detect_unstable_step(diagnosis);
}

/* Stiffness changes with the state. Testing the step costs several ticks, so it is repeated at
 * doubling intervals, and at once when the energy grows as an instability makes it. */
static bool stability_is_due(const struct diagnosis *diagnosis)
{
    return diagnosis->stepper->state.tick > 2 * diagnosis->stability_tick ||
           diagnosis->stepper->state.totals.kinetic > 4 * diagnosis->stability_kinetic;
}

static void detect_unconverged(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    struct finding *finding = &diagnosis->findings[FINDING_UNCONVERGED];
    if (stepper->unconverged && !finding->count && finding_raise(finding, stepper->state.tick))
        FINDING_SAY(finding->message,
                    "At t = %.6g s the integrator could not meet its tolerance, and went on with "
                    "short fixed steps.",
                    stepper_time(stepper));
    stepper->unconverged = false;
}

/* The checks that cost as much as a step look at the first ticks, and then now and again, and
 * whenever a cheaper sign calls for them. */
static bool is_sampled(const struct stepper *stepper)
{
    enum { PERIOD = 16 };
    int64_t tick = stepper->state.tick;
    return tick < 4 || tick % PERIOD == 0 || tick == stepper->model->settings.ticks;
}

void diagnose_fallback(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    struct finding *finding = &diagnosis->findings[FINDING_VERLET_FALLBACK];
    if (!finding->count && finding_raise(finding, stepper->state.tick))
        FINDING_SAY(
            finding->message, "From t = %.6g s, verlet steps %s in place of %s.",
            stepper_time(stepper),
            stepper->soft
                ? "the soft bodies, what is near them, and any group with a contact or a joint,"
                : "each group of bodies that has a contact, a joint or a sleeper,",
            integrator_names[stepper->model->settings.integrator]);
}

void diagnose_series(struct diagnosis *diagnosis, const char *name, size_t taken, size_t kept)
{
    struct finding *finding = &diagnosis->findings[FINDING_SERIES_CUT];
    if (taken > kept && finding_raise(finding, diagnosis->stepper->state.tick))
        FINDING_SAY(finding->message, "The metric \"%s\" took %zu values, and holds the first %zu.",
                    name, taken, kept);
}

void diagnose_tick(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    if (stepper->state.tick > 0) {
        detect_one_sided_forces(diagnosis);
        detect_injection(diagnosis);
        detect_joint_faults(diagnosis);
        detect_solver_error(diagnosis);
        detect_double_gravity(diagnosis);
        detect_unconverged(diagnosis);
        if (is_sampled(stepper) || model_reads_back(stepper->model))
            detect_inconsistent_velocity(diagnosis);
        if (stability_is_due(diagnosis))
            detect_unstable_step(diagnosis);
    }
    if (is_sampled(stepper) || stepper->accumulator.dropped)
        detect_dropped_forces(diagnosis);
    detect_impossible_fields(diagnosis);
    detect_overlaps(diagnosis);
    detect_drift(diagnosis);
}

/* Only the checks that are not made in every tick can find anything new. The solver's failures are
 * counted in ticks, so a repeated one counts too. */
void diagnose_repeat(struct diagnosis *diagnosis)
{
    if (is_sampled(diagnosis->stepper) || stability_is_due(diagnosis))
        diagnose_tick(diagnosis);
    else
        detect_solver_error(diagnosis);
}

/* The acting force with the largest load on the body; one that is not finite wins. */
static size_t largest_source(struct stepper *stepper, uint32_t body, double *largest)
{
    size_t found = NO_INDEX;
    *largest = 0;
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++) {
        const struct force_output *output = accumulator_output(&stepper->accumulator, entry);
        for (const struct load *load = output->loads; load < output->loads + output->count;
             load++) {
            double size = vec_norm1(load->force) + vec_norm1(load->torque);
            size = isnan(size) ? INFINITY : size;
            if (load->body == body && size > *largest) {
                *largest = size;
                found = entry;
            }
        }
    }
    return found;
}

/* Contacts and joints spread what is not finite, so a body whose own load is so comes first. */
static uint32_t trace_divergence(const struct stepper *stepper, uint32_t runaway)
{
    for (uint32_t body = 0; body < stepper->model->body_count; body++) {
        const struct spatial *net = &stepper->accumulator.net[body];
        if (state_is_free(&stepper->state, body) &&
            !isfinite(vec_norm1(net->linear) + vec_norm1(net->angular)))
            return body;
    }
    return runaway;
}

void diagnose_divergence(struct diagnosis *diagnosis, uint32_t body)
{
    struct stepper *stepper = diagnosis->stepper;
    if (state_is_free(&stepper->state, body))
        body = trace_divergence(stepper, body);
    struct finding *finding = &diagnosis->findings[FINDING_DIVERGED];
    finding_raise(finding, stepper->state.tick + 1);
    finding_name(&finding->bodies, model_whole(stepper->model, body));
    double load = 0;
    size_t entry =
        state_is_free(&stepper->state, body) ? largest_source(stepper, body, &load) : NO_INDEX;
    char cause[FINDING_TEXT_SIZE] = "";
    if (entry != NO_INDEX) {
        finding_name(&finding->sources, stepper->accumulator.outputs[entry].force->source);
        if (isinf(load))
            FINDING_SAY(cause, " The load on it from %s is not finite.",
                        entry_phrase(stepper, entry).text);
        else
            FINDING_SAY(cause, " Its largest load was %.3g N, from %s.", load,
                        entry_phrase(stepper, entry).text);
    } else if (model_body(stepper->model, body)->motion) {
        FINDING_SAY(cause, " Its motion gives no finite pose there.");
    }
    finding->measured[0] =
        (struct figure){"speed", vec_length(stepper->state.bodies.velocity[body])};
    FINDING_SAY(finding->message,
                "After t = %.6g s the state of \"%s\" is not finite, so the run stops there.%s",
                stepper_time(stepper), model_body(stepper->model, body)->name, cause);
}

void diagnose_bad_value(struct diagnosis *diagnosis, const char *cause)
{
    struct finding *finding = &diagnosis->findings[FINDING_DIVERGED];
    finding_raise(finding, diagnosis->stepper->state.tick + 1);
    FINDING_SAY(finding->message, "The run stops at t = %.6g s. %s",
                stepper_time(diagnosis->stepper), cause);
}

void diagnose_finish(struct diagnosis *diagnosis)
{
    if (diagnosis->stepper->state.tick > 0)
        detect_unstable_step(diagnosis);
    describe_injection(diagnosis);
    describe_solver_error(diagnosis);
    describe_drift(diagnosis);
}
