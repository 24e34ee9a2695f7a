#include "sim/audit/probes.h"

#include <string.h>

#include "sim/forces/gusts.h"
#include "sim/model/inertia.h"

struct stencil stencil_at(const struct inquiry *inquiry, size_t frame)
{
    double before = inquiry_span(inquiry, frame - 1), after = inquiry_span(inquiry, frame);
    double mean = (before + after) / 2;
    double step = inquiry->on_grid ? inquiry->model->settings.dt : mean;
    struct stencil stencil = {before, after, mean, step};
    if (!inquiry->on_grid || mean > 1.25 * step) {
        double square = inquiry->on_grid ? step * step : 0;
        stencil.early = sqrt(scalar_max(before * before - square, 0)) / 2;
        stencil.late = sqrt(scalar_max(after * after - square, 0)) / 2;
    }
    return stencil;
}

/* NO_INDEX if there is no room, and the source is taken to be as declared. */
static uint32_t slot_of(struct subject *subject, uint32_t source)
{
    for (uint32_t slot = 0; slot < subject->source_count; slot++)
        if (subject->sources[slot] == source)
            return slot;
    if (subject->source_count == MOST_SOURCES) {
        subject->has_more_sources = true;
        return NO_INDEX;
    }
    subject->sources[subject->source_count] = source;
    return subject->source_count++;
}

static void split_by_source(struct inquiry *inquiry, struct sample *samples, double weight)
{
    struct loading *loading = &inquiry->world->stepper->loading;
    for (size_t entry = 0; entry < loading->count; entry++) {
        const struct force_output *output = loading_output(loading, entry);
        for (const struct load *load = output->loads; load < output->loads + output->count;
             load++) {
            if (!state_is_free(inquiry->world->state, load->body) ||
                (vec_is_zero(load->force) && vec_is_zero(load->torque)))
                continue;
            if (output->force->type->kind == FORCE_GUSTY)
                samples[load->body].gusts +=
                    weight * gusts_amplitude((const struct gusts *)output->force, load->force);
            uint32_t slot = slot_of(&inquiry->subjects[load->body], output->force->source);
            if (slot == NO_INDEX)
                continue;
            struct screw *sum = &samples[load->body].by_source[slot];
            *sum = screw_add_scaled(*sum, (struct screw){load->force, load->torque},
                                    weight * output->duty);
        }
    }
}

static void evaluate(struct inquiry *inquiry, struct sample *samples, enum probe probe,
                     double later)
{
    struct world *world = inquiry->world;
    loading_evaluate(&world->stepper->loading, &world->state->bodies,
                     inquiry->time[inquiry->frame] + later);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++)
        samples[body].net[probe] = world->stepper->loading.net[body];
}

static void probe_at(struct inquiry *inquiry, struct sample *samples, enum probe probe,
                     double later)
{
    replay_pose(inquiry, later, later);
    evaluate(inquiry, samples, probe, later);
}

/* Between distant frames a body may have swung out and back unseen. So it is moved as far as the
 * declared forces, or its recorded velocity, would have taken it from its path. */
static void stray(struct inquiry *inquiry, uint32_t body, struct screw load, double seconds)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    const struct path *path = &inquiry->paths[body];
    struct kinematics *bodies = &inquiry->world->state->bodies;
    struct screw surplus =
        screw_add_scaled(screw_scale(body_response(dynamics, path->orientation, load),
                                     scalar_square(dynamics->time_scale)),
                         path->acceleration, -1);
    struct screw move = screw_scale(surplus, seconds * seconds / 2);
    dvec3 recorded;
    if (track_velocity(inquiry, inquiry->frame, body, &recorded))
        move.linear =
            vec_add_scaled(move.linear, vec_sub(recorded, path->velocity.linear), seconds);
    bodies->position[body] = vec_add(bodies->position[body], move.linear);
    bodies->orientation[body] = quat_turn(bodies->orientation[body], move.angular);
}

static void probe_doubt(struct inquiry *inquiry, struct sample *samples, struct stencil stencil)
{
    const dvec3 askew = vec(0.53, 0.67, 0.79);
    struct kinematics *bodies = &inquiry->world->state->bodies;
    replay_pose(inquiry, 0, 0);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        if (replay_has_lost(inquiry, body)) {
            dvec3 start = model_body(inquiry->model, body)->start_center;
            bodies->position[body] = vec_add_scaled(start, askew, 1 + vec_size(start));
        } else if (stencil.late + stencil.early > 0 && inquiry->paths[body].known &&
                   state_is_free(inquiry->world->state, body)) {
            stray(inquiry, body, samples[body].net[PROBE_HERE],
                  scalar_max(stencil.early, stencil.late));
        }
        if (inquiry_misses_turn(inquiry, body) && inquiry->paths[body].known)
            bodies->orientation[body] = quat_turn(bodies->orientation[body], askew);
    }
    evaluate(inquiry, samples, PROBE_DOUBT, 0);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++)
        if (replay_has_lost(inquiry, body))
            bodies->position[body] = model_body(inquiry->model, body)->start_center;
}

void probe_here(struct inquiry *inquiry, struct sample *samples, double weight)
{
    evaluate(inquiry, samples, PROBE_HERE, 0);
    split_by_source(inquiry, samples, weight);
}

void probe_forces(struct inquiry *inquiry, struct sample *samples, struct stencil stencil)
{
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        memset(samples[body].by_source, 0,
               inquiry->subjects[body].source_count * sizeof(struct screw));
        samples[body].gusts = 0;
    }
    bool spread = stencil.early + stencil.late > 0;
    probe_here(inquiry, samples, spread ? 1.0 / 3 : 1);
    if (spread) {
        probe_at(inquiry, samples, PROBE_EARLY, -stencil.early);
        split_by_source(inquiry, samples, stencil.before / stencil.mean / 3);
        probe_at(inquiry, samples, PROBE_LATE, stencil.late);
        split_by_source(inquiry, samples, stencil.after / stencil.mean / 3);
    }
    for (uint32_t body = 0; !spread && body < inquiry->model->body_count; body++)
        samples[body].net[PROBE_EARLY] = samples[body].net[PROBE_LATE] =
            samples[body].net[PROBE_HERE];
    probe_at(inquiry, samples, PROBE_BEHIND, -stencil.before);
    probe_at(inquiry, samples, PROBE_AHEAD, stencil.after);
    probe_doubt(inquiry, samples, stencil);
    replay_pose(inquiry, 0, -stencil.step / 2);
    evaluate(inquiry, samples, PROBE_SLOWER, 0);
}
