#include "sim/dynamics/islands/controller.h"

#include <assert.h>

#include "sim/dynamics/actuators.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/motors.h"
#include "sim/solver/drives.h"

static void merge_memory(struct step_memory *memory, const struct step_memory *more)
{
    memory->debt = scalar_max(memory->debt, more->debt);
    memory->savings_needed = scalar_max(memory->savings_needed, more->savings_needed);
    memory->steps = scalar_max(memory->steps, more->steps);
    memory->kinetic = scalar_max(memory->kinetic, more->kinetic);
    memory->substeps = scalar_max(memory->substeps, more->substeps);
    memory->allowance = scalar_max(memory->allowance, more->allowance);
    memory->stored = scalar_max(memory->stored, more->stored);
    memory->impact_loss = scalar_max(memory->impact_loss, more->impact_loss);
    memory->lost = fabs(more->lost) > fabs(memory->lost) ? more->lost : memory->lost;
    memory->tolerance = scalar_max(memory->tolerance, more->tolerance);
    memory->substepped |= more->substepped;
    memory->rebounded |= more->rebounded;
    memory->was_infeasible |= more->was_infeasible;
}

struct controller controller_load(const struct stepper *stepper, struct island_workspace *workspace)
{
    struct solver_island *island = &workspace->island;
    struct controller control = {stepper, workspace, island, stepper->constraints.step};
    control.items = (double)(island->body_count + island->joints.count);
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        control.items += edge->contact->linked;
    control.budget = tick_budget + tick_budget_per_item * control.items;
    control.limit = control.budget *
                    scalar_max(control.tick.length / stepper->model->settings.dt, 1.0 / MAX_STEPS);
    control.common_work = island->system.work;
    EACH_BODY(body, island)
        merge_memory(&control.memory, &body->cache->memory);
    control.mass_ratio = island_mass_ratio(island);
    return control;
}

void controller_store(const struct controller *control)
{
    EACH_BODY(body, control->island)
        body->cache->memory = control->memory;
}

void controller_set_motor_speeds(const struct controller *control, double time)
{
    const struct solver_island *island = control->island;
    for (size_t i = 0; island->model->joint_index.any_motor && i < island->joints.count; i++) {
        const struct island_joint *joint = &island->joints.items[i];
        if (joint->view.joint->motor)
            joint->cache->motor_speed =
                motor_speed_at(control->stepper, joint->index,
                               joint->result.measure.coordinate.error, time, island->h);
    }
}

static void drive_anchors(const struct controller *control, struct interval step)
{
    const struct solver_island *island = control->island;
    for (size_t i = 0; i < island->anchors.count; i++) {
        const struct island_body *anchor = &island->bodies.items[island->body_count + i];
        if (anchor->index == NO_INDEX ||
            !body_is_kinematic(&control->stepper->state, anchor->index))
            continue;
        struct kinematic_step driven = kinematic_step(control->stepper, anchor->index,
                                                      anchor->position, anchor->orientation, step);
        island->anchors.items[i] =
            (struct anchor_path){driven.position, driven.orientation, driven.velocity,
                                 spatial_scale(driven.mean, anchor->dynamics->time_scale)};
    }
}

/* A second estimate of a sinusoid's phase advance, sqrt(|x'''| h^2 / |x'|), by divided differences.
 * Unlike interval_phase it ignores an offset, and so holds where 1 - cos(w t) touches zero. */
static double phase_of_slope(const dvec3 samples[PHASE_SAMPLES])
{
    double differences[PHASE_SAMPLES], slope = 0;
    for (int i = 0; i < PHASE_SAMPLES; i++)
        differences[i] = samples[i].x;
    for (int order = 1; order <= 3; order++) {
        for (int i = 0; i + order < PHASE_SAMPLES; i++) {
            differences[i] = (differences[i + 1] - differences[i]) /
                             (phase_sample_share(i + order) - phase_sample_share(i));
            slope = order == 1 ? scalar_max(slope, fabs(differences[i])) : slope;
        }
    }
    return slope > 0 ? sqrt(6 * fabs(differences[0]) / slope) : 0;
}

static double formula_phase(const struct controller *control, const struct formula *formula)
{
    if (!(formula_reads(formula) & READS_TIME))
        return 0;
    struct expr_context context = stepper_context(control->stepper, &control->stepper->state);
    dvec3 speeds[PHASE_SAMPLES];
    for (int i = 0; i < PHASE_SAMPLES; i++) {
        context.time = interval_sample(control->tick, i);
        speeds[i] = vec(expr_number(formula->expr, &context), 0, 0);
    }
    return scalar_min(interval_phase(speeds), phase_of_slope(speeds));
}

double controller_drive_steps(const struct controller *control)
{
    const struct solver_island *island = control->island;
    double phase = 0;
    for (size_t node = island->body_count; node < island->bodies.count; node++) {
        uint32_t body = island->bodies.items[node].index;
        if (body != NO_INDEX && body_is_kinematic(&control->stepper->state, body))
            phase =
                scalar_max(phase, kinematic_deviation(control->stepper, body, control->tick).phase);
    }
    for (size_t i = 0; island->model->joint_index.any_motor && i < island->joints.count; i++)
        if (island->joints.items[i].view.joint->motor)
            phase = scalar_max(
                phase, formula_phase(control, &island->joints.items[i].view.joint->motor->speed));
    EACH_DRIVE(joint, island)
        for (int input = 0; joint->view.joint->actuator && input < INPUT_COUNT; input++)
            phase = scalar_max(phase,
                               formula_phase(control, &joint->view.joint->actuator->inputs[input]));
    double steps = scalar_min(phase / (max_drive_phase * sqrt(island_accuracy(island))), MAX_STEPS);
    return island->has_drives ? scalar_max(steps, drives_leap_steps(island, control->tick.length))
                              : steps;
}

void controller_recall_anchors(const struct controller *control)
{
    const struct solver_island *island = control->island;
    struct interval back = {control->tick.end, control->tick.end - island->h, -island->h};
    for (size_t i = 0; island->h < control->tick.length && i < island->anchors.count; i++) {
        const struct island_body *anchor = &island->bodies.items[island->body_count + i];
        if (anchor->index != NO_INDEX && body_is_kinematic(&control->stepper->state, anchor->index))
            island->anchors.items[i].mean =
                spatial_scale(kinematic_step(control->stepper, anchor->index, anchor->position,
                                             anchor->orientation, back)
                                  .mean,
                              anchor->dynamics->time_scale);
    }
}

struct trial_step controller_begin_step(struct controller *control, double end, double min_part)
{
    struct solver_island *island = control->island;
    struct interval step = interval_part(control->tick, control->done, end);
    assert(step.length > 0 && end <= 1);
    island->h = step.length;
    island->lossy_impact = island->infeasible = island->unsolved = false;
    control->workspace->impacts.elapsed = control->done * control->tick.length;
    control->workspace->impacts.min_part = min_part * control->tick.length;
    drive_anchors(control, step);
    controller_set_motor_speeds(control, interval_at(step, 0.5));
    island_predict_contacts(island);
    if (island_depenetrate(island)) {
        control->outcome.displaced = true;
        island_predict_contacts(island);
    }
    double before = island->system.work;
    bool impact = impacts_solve(island, &control->workspace->impacts);
    if (control->workspace->impacts.largest <= SHOCK_SPAN)
        control->common_work += island->system.work - before;
    if (impact) {
        control->outcome.displaced = true;
        island_cap_speeds(island, AFTER_KICK);
    }
    EACH_DRIVE(joint, island)
        if (joint->view.joint->actuator)
            actuator_sample(control->stepper, joint->index, step);
    if (island->has_drives)
        drives_begin_step(island);
    return (struct trial_step){end, impact ? impact_allowance : 1};
}

static double allowance_after(const struct controller *control, const struct trial_step *step,
                              double later)
{
    double ticks = control->island->h / control->island->model->settings.dt;
    double allowance =
        scalar_max(step->allowance, control->memory.allowance / (1 + impact_fading * ticks));
    return scalar_max(allowance / (1 + impact_fading * later), 1);
}

struct solver_error controller_bound(const struct controller *control,
                                     const struct trial_step *step, double later)
{
    double allowance = allowance_after(control, step, later),
           accuracy = island_accuracy(control->island);
    /* A heavy load on light links would vibrate long after the impact. */
    if (control->island->joints.count &&
        control->mass_ratio > heavy_ratio * control->island->body_count)
        allowance = 1;
    return (struct solver_error){accuracy * scalar_max(error_target * allowance, 1),
                                 .overlap = accuracy * scalar_max(overlap_target * allowance, 1)};
}

double controller_excess(const struct controller *control, const struct trial_step *step)
{
    struct solver_error bound = controller_bound(control, step, 0);
    double excess = error_ratio(step->error, bound);
    return excess <= error_ratio(control->error, bound) ? 0 : excess;
}

/* The tolerance that an impact gives decays slowly, as its error does. An error that grows although
 * the step was refined counts as an impact too, as when a net snaps taut. */
void controller_accept(struct controller *control, const struct trial_step *step, int substeps)
{
    assert(substeps > 0 && !(step->end < control->done) && !(step->end > 1));
    struct solver_island *island = control->island;
    struct island_outcome *outcome = &control->outcome;
    double accuracy = island_accuracy(island), ticks = island->h / island->model->settings.dt;
    struct step_memory *memory = &control->memory;
    double fading = 1 + min_fading * ticks;
    memory->allowance = allowance_after(control, step, 0);
    memory->tolerance = scalar_max(memory->tolerance / fading, memory->allowance);
    if (step->error.share > fading * control->error.share)
        memory->tolerance =
            scalar_clamp(2 * step->error.share / accuracy, memory->tolerance, impact_allowance);
    memory->impact_loss /= fading;
    memory->lost /= fading;
    memory->stored = island->delta.stored =
        scalar_max(island->delta.stored, memory->stored / fading);
    bool contradicted = island->infeasible && island_is_driven(island);
    outcome->displaced |= control->done > 0 || island->substepped;
    outcome->substeps += substeps;
    outcome->last_step = island->h;
    outcome->error = control->error = step->error;
    outcome->lossy_impact = island->lossy_impact;
    outcome->unconverged |=
        contradicted ||
        (step->end == 1 && step->error.share > island_accuracy(island) * memory->tolerance);
    control->done = step->end;
    island->velocity_reset = false;
}
