#include "sim/audit/forces/probes.h"

#include <assert.h>

#include "sim/forces/gusts.h"
#include "sim/forces/registry.h"
#include "sim/model/inertia.h"

struct stencil stencil_at(const struct audit_context *context, size_t frame)
{
    assert(frame > 0 && frame + 1 < context->recording->frame_count);
    double before = audit_context_duration(context, frame - 1),
           after = audit_context_duration(context, frame);
    double mean = (before + after) / 2;
    double step = context->on_grid ? context->model->settings.dt : mean;
    struct stencil stencil = {before, after, mean, step};
    if (!context->on_grid || mean > 1.25 * step) {
        double square = context->on_grid ? step * step : 0;
        stencil.early = sqrt(scalar_max(before * before - square, 0)) / 2;
        stencil.late = sqrt(scalar_max(after * after - square, 0)) / 2;
    }
    return stencil;
}

bool force_is_weight(const struct force *force)
{
    return force->type->kind == FORCE_UNIFORM_GRAVITY || force->type->kind == FORCE_ATTRACTION ||
           force->source == SOURCE_DAMPING;
}

/* False if there is no room, and the source is taken to be as declared. */
static bool list_source(struct audited_body *audited, uint32_t source)
{
    for (uint32_t slot = 0; slot < audited->source_count; slot++)
        if (audited->sources[slot] == source)
            return true;
    if (audited->source_count == MAX_SOURCES) {
        audited->has_more_sources = true;
        return false;
    }
    audited->sources[audited->source_count++] = source;
    return true;
}

static bool is_felt(const struct audit_context *context, const struct load *load)
{
    return state_is_free(context->world->state, load->body) &&
           !(vec_is_zero(load->force) && vec_is_zero(load->torque));
}

static void add_load(struct audit_context *context, struct probes *probes,
                     const struct force *force, enum term_kind kind, const struct load *load,
                     double weight)
{
    struct term term = {kind, force->source};
    struct spatial part = spatial_scale((struct spatial){load->force, load->torque}, weight);
    uint32_t *first = &probes->samples[load->body].first_load, last = NO_INDEX, count = 0;
    for (uint32_t i = *first; i != NO_INDEX; last = i, i = probes->loads.items[i].next, count++) {
        struct term_load *sum = &probes->loads.items[i];
        if (terms_are_equal(sum->term, term)) {
            sum->load = spatial_add_scaled(sum->load, part, 1);
            return;
        }
    }
    struct term_load added = {term, part, force_is_weight(force), NO_INDEX};
    if (count < MAX_TERMS && ARRAY_APPEND(&context->arena, probes->loads, added))
        *(last == NO_INDEX ? first : &probes->loads.items[last].next) =
            (uint32_t)probes->loads.count - 1;
}

static bool has_damper(const struct force *force)
{
    return force->of_joint || force->type == &spring_force || force->type == &bungee_force ||
           force->type == &angular_spring_force;
}

static void split_by_source(struct audit_context *context, struct probes *probes, double weight)
{
    struct accumulator *accumulator = &context->world->stepper->accumulator;
    for (size_t entry = 0; entry < accumulator->count; entry++) {
        const struct force_output *output = accumulator_output(accumulator, entry);
        const struct force *force = output->force;
        for (const struct load *load = output->loads; load < output->loads + output->count;
             load++) {
            if (!is_felt(context, load))
                continue;
            if (force->type->kind == FORCE_GUSTY)
                probes->samples[load->body].gusts +=
                    weight * gusts_amplitude((const struct gusts *)force, load->force);
            if (list_source(&context->bodies[load->body], force->source))
                add_load(context, probes, force,
                         has_damper(force) && !load->conservative ? TERM_DAMPER : TERM_SOURCE, load,
                         weight * output->duty);
        }
    }
}

static bool is_off_duty(const struct force *force, double time)
{
    return force->enabled && (time < force->start || time > force->stop) &&
           !force->type->inertial &&
           !(force->reads & (READS_RESULTS | READS_JOINTS | READS_INTEGRALS | READS_TOTALS));
}

/* What the entries that have not started, or have stopped, would exert. */
static void probe_off_duty(struct audit_context *context, struct probes *probes)
{
    struct world *world = context->world;
    struct accumulator *accumulator = &world->stepper->accumulator;
    double time = context->time[context->frame];
    bool any = false;
    for (size_t entry = 0; entry < accumulator->count; entry++) {
        if (is_off_duty(accumulator->outputs[entry].force, time)) {
            accumulator->outputs[entry].duty = 1;
            any = true;
        }
    }
    if (!any)
        return;
    accumulator_evaluate(accumulator, &world->state->bodies, time);
    for (size_t entry = 0; entry < accumulator->count; entry++) {
        const struct force *force = accumulator->outputs[entry].force;
        if (!is_off_duty(force, time))
            continue;
        const struct force_output *output = accumulator_output(accumulator, entry);
        for (size_t i = 0; i < output->count; i++)
            if (is_felt(context, &output->loads[i]))
                add_load(context, probes, force, time < force->start ? TERM_EARLY : TERM_LATE,
                         &output->loads[i], 1);
    }
    accumulator_schedule(accumulator, world->state->tick);
}

static void evaluate(struct audit_context *context, struct load_sample *samples, enum probe probe,
                     double later)
{
    struct world *world = context->world;
    accumulator_evaluate(&world->stepper->accumulator, &world->state->bodies,
                         context->time[context->frame] + later);
    for (uint32_t body = 0; body < context->model->body_count; body++)
        samples[body].net[probe] = world->stepper->accumulator.net[body];
}

static void probe_at(struct audit_context *context, struct load_sample *samples, enum probe probe,
                     double later)
{
    replay_pose(context, later, later);
    evaluate(context, samples, probe, later);
}

/* Between distant frames a body may have swung out and back unseen. So it is moved as far as the
 * declared forces, or its recorded velocity, would have taken it from its path. */
static void displace_from_fit(struct audit_context *context, uint32_t body, struct spatial load,
                              double seconds)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct local_motion *motion = &context->motions[body];
    struct kinematics *bodies = &context->world->state->bodies;
    struct spatial surplus =
        spatial_add_scaled(spatial_scale(body_response(dynamics, motion->orientation, load),
                                         scalar_square(dynamics->time_scale)),
                           motion->acceleration, -1);
    struct spatial move = spatial_scale(surplus, seconds * seconds / 2);
    dvec3 recorded;
    if (track_velocity(context, context->frame, body, &recorded))
        move.linear =
            vec_add_scaled(move.linear, vec_sub(recorded, motion->velocity.linear), seconds);
    bodies->position[body] = vec_add(bodies->position[body], move.linear);
    bodies->orientation[body] = quat_integrate(bodies->orientation[body], move.angular);
}

static void probe_uncertainty(struct audit_context *context, struct load_sample *samples,
                              struct stencil stencil)
{
    const dvec3 askew = vec(0.53, 0.67, 0.79);
    struct kinematics *bodies = &context->world->state->bodies;
    replay_pose(context, 0, 0);
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        if (replay_is_untracked(context, body)) {
            dvec3 start = model_body(context->model, body)->start_center;
            bodies->position[body] = vec_add_scaled(start, askew, 1 + vec_norm1(start));
        } else if (stencil.late + stencil.early > 0 && context->motions[body].known &&
                   state_is_free(context->world->state, body)) {
            displace_from_fit(context, body, samples[body].net[PROBE_HERE],
                              scalar_max(stencil.early, stencil.late));
        }
        if (audit_context_lacks_rotation(context, body) && context->motions[body].known)
            bodies->orientation[body] = quat_integrate(bodies->orientation[body], askew);
    }
    evaluate(context, samples, PROBE_UNCERTAINTY, 0);
    for (uint32_t body = 0; body < context->model->body_count; body++)
        if (replay_is_untracked(context, body))
            bodies->position[body] = model_body(context->model, body)->start_center;
}

static void begin_probes(struct audit_context *context, struct probes *probes, double weight)
{
    probes->loads.count = 0;
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        probes->samples[body].first_load = NO_INDEX;
        probes->samples[body].gusts = 0;
    }
    probe_off_duty(context, probes);
    evaluate(context, probes->samples, PROBE_HERE, 0);
    split_by_source(context, probes, weight);
}

void probe_here(struct audit_context *context, struct probes *probes)
{
    begin_probes(context, probes, 1);
}

void probe_forces(struct audit_context *context, struct probes *probes, struct stencil stencil)
{
    struct load_sample *samples = probes->samples;
    bool spread = stencil.early + stencil.late > 0;
    begin_probes(context, probes, spread ? 1.0 / 3 : 1);
    if (spread) {
        probe_at(context, samples, PROBE_EARLY, -stencil.early);
        split_by_source(context, probes, stencil.before / stencil.mean / 3);
        probe_at(context, samples, PROBE_LATE, stencil.late);
        split_by_source(context, probes, stencil.after / stencil.mean / 3);
    }
    for (uint32_t body = 0; !spread && body < context->model->body_count; body++)
        samples[body].net[PROBE_EARLY] = samples[body].net[PROBE_LATE] =
            samples[body].net[PROBE_HERE];
    probe_at(context, samples, PROBE_BEHIND, -stencil.before);
    probe_at(context, samples, PROBE_AHEAD, stencil.after);
    probe_uncertainty(context, samples, stencil);
    replay_pose(context, 0, -stencil.step / 2);
    evaluate(context, samples, PROBE_SLOWER, 0);
}
