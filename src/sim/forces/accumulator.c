#include "sim/forces/accumulator.h"

#include <string.h>

#include "sim/base/parallel.h"
#include "sim/expr/aggregate.h"
#include "sim/expr/present.h"
#include "sim/forces/spread.h"
#include "sim/forces/zones.h"

/* Loads kept for each body and each entry, beyond what any small scene needs. */
enum { KEPT_PER_ITEM = 8, KEPT_AT_LEAST = 1 << 16 };

void loading_create(struct loading *loading, struct arena *arena, struct force_view view)
{
    const struct model *model = view.model;
    *loading = (struct loading){.view = view, .count = model->acting.count, .all_kept = true};
    loading->outputs = ARENA_NEW(arena, struct force_output, loading->count);
    loading->net = ARENA_NEW(arena, struct screw, model->body_count);
    loading->view.gravities = ARENA_NEW(arena, const struct force_output *, loading->count);
    loading->view.present = ARENA_NEW(arena, struct present, 1);
    loading->view.aggregates = aggregate_cache_create(arena, model);
    if (!loading->outputs || !loading->view.gravities)
        return;

    size_t room = KEPT_AT_LEAST + KEPT_PER_ITEM * (model->body_count + loading->count);
    size_t most_passing = 0, scratch_bytes = 0;
    for (size_t i = 0; i < loading->count; i++) {
        const struct force *force = model->acting.items[i];
        struct force_output *output = &loading->outputs[i];
        *output = (struct force_output){.force = force, .kept = force->most_loads <= room};
        if (output->kept) {
            room -= force->most_loads;
            output->loads = ARENA_NEW(arena, struct load, force->most_loads);
        } else if (force->most_loads > most_passing) {
            most_passing = force->most_loads;
        }
        if (force->type->gravity_at)
            loading->view.gravities[loading->view.gravity_count++] = output;
        loading->all_kept &= output->kept;
        if (force->scratch_bytes > scratch_bytes)
            scratch_bytes = force->scratch_bytes;
    }
    loading->view.scratch = arena_allocate(arena, scratch_bytes, 1);
    struct load *passing = ARENA_NEW(arena, struct load, most_passing);
    for (size_t i = 0; i < loading->count; i++)
        if (!loading->outputs[i].kept)
            loading->outputs[i].loads = passing;
    if (!loading->all_kept || model->tampering.read_back)
        kinematics_allocate(&loading->frozen, arena, model->body_count);
}

bool loading_schedule(struct loading *loading, int64_t tick)
{
    bool changed = false;
    loading->reads = 0;
    for (size_t i = 0; i < loading->count; i++) {
        struct force_output *output = &loading->outputs[i];
        double duty = force_duty(output->force, &loading->view.model->settings, tick);
        changed |= duty != output->duty;
        output->duty = duty;
        if (duty > 0)
            loading->reads |= output->force->reads;
    }
    if (loading->reads & READS_TOTALS)
        loading->reads |= READS_VELOCITY;
    return changed;
}

static void clear(struct force_output *output)
{
    *output = (struct force_output){
        .force = output->force, .loads = output->loads, .duty = output->duty, .kept = output->kept};
}

const struct force_output *loading_output(struct loading *loading, size_t entry)
{
    struct force_output *output = &loading->outputs[entry];
    if (!output->kept) {
        clear(output);
        if (output->duty > 0)
            force_apply(&loading->view, output, 1);
    }
    return output;
}

/* `news` is all that has changed since the last evaluation, as expr_reads; or ALL_NEW. */
enum { ALL_NEW };

static bool is_due(const struct force_output *output, unsigned news)
{
    return output->kept && output->duty > 0 && (news == ALL_NEW || (output->force->reads & news));
}

/* Each run of entries of one type goes to its law in one call. */
static void apply_laws(struct loading *loading, size_t first, size_t count, unsigned news)
{
    struct force_output *outputs = loading->outputs;
    while (first < count) {
        const struct force_type *type = outputs[first].force->type;
        size_t end = first;
        for (; end < count && outputs[end].force->type == type && is_due(&outputs[end], news);
             end++)
            clear(&outputs[end]);
        if (end > first)
            force_apply(&loading->view, outputs + first, end - first);
        else if (outputs[end++].duty == 0)
            clear(&outputs[first]);
        first = end;
    }
}

struct summing {
    struct screw *net;
    const struct force_output *output;
};

static inline void clear_nets(void *context, struct span_of_work span)
{
    memset((struct screw *)context + span.first, 0, (span.end - span.first) * sizeof(struct screw));
}

static inline void add_loads(void *context, struct span_of_work span)
{
    const struct summing *summing = context;
    const struct load *loads = summing->output->loads;
    double duty = summing->output->duty;
    for (const struct load *load = loads + span.first; load < loads + span.end; load++) {
        struct screw *net = &summing->net[load->body];
        net->linear = vec_add_scaled(net->linear, load->force, duty);
        net->angular = vec_add_scaled(net->angular, load->torque, duty);
    }
}

static void sum_loads(struct loading *loading)
{
    int threads = loading->view.machine.threads;
    parallel_parts(threads, loading->view.model->body_count, clear_nets, loading->net);
    loading->potential = loading->idle_potential = 0;
    for (size_t entry = 0; entry < loading->count; entry++) {
        const struct force_output *output = loading_output(loading, entry);
        parallel_parts(output->once_each ? threads : 1, output->count, add_loads,
                       &(struct summing){loading->net, output});
        double potential = output->force->confined ? 0 : output->duty * output->potential;
        loading->potential += potential;
        loading->idle_potential += output->potential_is_idle ? potential : 0;
    }
}

static size_t count_nonzero(const struct loading *loading)
{
    size_t count = 0;
    for (size_t entry = 0; entry < loading->count; entry++) {
        const struct force_output *output = &loading->outputs[entry];
        for (size_t i = 0; output->kept && i < output->count; i++)
            count += (size_t)!vec_is_zero(output->loads[i].force) +
                     (size_t)!vec_is_zero(output->loads[i].torque);
    }
    return count;
}

static void evaluate(struct loading *loading, const struct kinematics *bodies, unsigned news)
{
    const struct tampering *tampering = &loading->view.model->tampering;
    bool copied = !loading->all_kept || tampering->read_back;
    if (copied)
        kinematics_copy(&loading->frozen, bodies);
    if (tampering->read_back)
        tampering->read_back(&loading->frozen, loading->view.model->body_count);
    loading->view.bodies = copied ? &loading->frozen : bodies;
    aggregate_cache_expire(loading->view.aggregates);
    if (loading->reads & READS_SENSES)
        zones_count(loading->view.zones, loading, loading->view.present->sensor_counts);
    if (loading->reads & READS_TOTALS)
        present_measure(loading->view.present, loading->view.model, loading->view.state,
                        loading->view.bodies);
    /* The sensors come last, since one may cancel what the gravities have just found. */
    size_t first_sensor = loading->count - loading->view.model->sensors.count;
    apply_laws(loading, 0, first_sensor, news);
    if (loading->view.zones && loading->view.zones->any_acts && news == ALL_NEW)
        zones_survey(loading->view.zones, loading);
    apply_laws(loading, first_sensor, loading->count, news);
    sum_loads(loading);
    if (loading->reads & READS_TOTALS) { /* the potential is known only now */
        loading->view.present->potential = loading->potential + loading->view.state->elastic_energy;
        aggregate_cache_expire(loading->view.aggregates);
        apply_laws(loading, 0, loading->count, READS_TOTALS);
        sum_loads(loading);
    }
    if (tampering->deliver) {
        size_t listed = count_nonzero(loading);
        tampering->deliver(loading);
        loading->dropped = count_nonzero(loading) < listed;
    }
}

void loading_evaluate(struct loading *loading, const struct kinematics *bodies, double time)
{
    loading->view.time = time;
    loading->displaced = false;
    evaluate(loading, bodies, ALL_NEW);
}

void loading_update(struct loading *loading, const struct kinematics *bodies)
{
    if (loading->reads & READS_VELOCITY)
        evaluate(loading, bodies, READS_VELOCITY | READS_TOTALS);
}

/* Moments are taken about the first body, so that distance from the origin costs no digits. The
 * torque of a force that points at the centre is all rounding, and is judged by the body's size. */
static void weigh_imbalance(const struct loading *loading, const struct force_output *output,
                            double h, struct imbalance *imbalance)
{
    const dvec3 *position = loading->view.bodies->position;
    struct account net = {0};
    double gross = 0, gross_angular = 0;
    for (const struct load *load = output->loads; load < output->loads + output->count; load++) {
        dvec3 lever = vec_sub(position[load->body], position[output->loads->body]);
        account_add(&net, lever, load->force, load->torque);
        gross += vec_size(load->force);
        double arm =
            vec_is_zero(load->torque) ? 0 : loading->view.model->dynamics[load->body].gyration;
        gross_angular += (vec_size(lever) + arm) * vec_size(load->force) + vec_size(load->torque);
    }
    imbalance->impulse = vec_add_scaled(imbalance->impulse, net.impulse, h);
    if (!loading->displaced)
        imbalance->angular_impulse =
            vec_add_scaled(imbalance->angular_impulse, net.angular_impulse, h);
    imbalance->gross_impulse += fabs(h) * gross;
    imbalance->gross_angular_impulse += fabs(h) * gross_angular;
}

/* What some loads deliver in a second. */
struct flow {
    struct account delivery;
    double supply;
};

struct booking {
    const struct force_view *view;
    const struct force_output *output;
    const dvec3 *centers;
    const struct screw *pace;
    struct flow *flows; /* by part */
};

static inline void sum_flow(void *context, struct span_of_work span)
{
    const struct booking *booking = context;
    const struct force_output *output = booking->output;
    const struct screw *pace = booking->pace;
    struct account delivery = {0};
    double supply = 0;
    for (const struct load *load = output->loads + span.first; load < output->loads + span.end;
         load++) {
        const struct dynamics *body = &booking->view->model->dynamics[load->body];
        dvec3 force = vec_scale(load->force, body->time_scale);
        dvec3 torque = vec_scale(load->torque, body->time_scale);
        double power =
            vec_dot(force, pace[load->body].linear) + vec_dot(torque, pace[load->body].angular);
        bool conservative = load->conservative && !output->force->confined;
        if (state_is_free(booking->view->state, load->body)) {
            account_add(&delivery, booking->centers[load->body], force,
                        body->rotates ? torque : vec_zero());
            delivery.work += power;
            supply += conservative ? 0 : power;
        } else if (conservative) {
            supply -= power; /* an anchor that moves against the load winds the potential up */
        }
    }
    booking->flows[span.block] = (struct flow){delivery, supply};
}

void loading_book(struct loading *loading, struct ledger *ledger, const dvec3 *centers,
                  const struct screw *pace, double h)
{
    struct flow flows[MOST_PARTS];
    for (size_t entry = 0; entry < loading->count; entry++) {
        const struct force_output *output = loading_output(loading, entry);
        size_t parts =
            parallel_parts(loading->view.machine.threads, output->count, sum_flow,
                           &(struct booking){&loading->view, output, centers, pace, flows});
        for (size_t part = 0; part < parts; part++) {
            ledger_post(ledger, output->force->source, &flows[part].delivery, h * output->duty);
            ledger->supplied_energy += h * output->duty * flows[part].supply;
        }
        if (output->internal)
            weigh_imbalance(loading, output, h * output->duty, &ledger->imbalances[entry]);
    }
}

void loading_differentiate(const struct loading *loading, struct jacobian *jacobian,
                           enum which_forces which)
{
    jacobian->count = 0;
    jacobian->view = &loading->view;
    kinematics_copy(&jacobian->trial, loading->view.bodies);
    aggregate_cache_expire(loading->view.aggregates);
    for (size_t entry = 0; entry < loading->count; entry++) {
        const struct force_output *output = &loading->outputs[entry];
        const struct force_type *type = output->force->type;
        jacobian->entry = (uint32_t)entry;
        jacobian->duty = output->duty;
        if (loading_has_derivative(output, which))
            type->differentiate(output->force, &loading->view, jacobian);
    }
}
