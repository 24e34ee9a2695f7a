#include "sim/dynamics/stepping/archive.h"

#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/soft_sleep.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/model/angles.h"

static void archive_state(struct archive *archive, struct stepper *stepper)
{
    struct state *state = &stepper->state;
    struct ledger *ledger = &state->ledger;
    ARCHIVE(archive, state->tick);
    ARCHIVE_ALL(archive, state->bodies.values, state->bodies.value_count);
    ARCHIVE_ALL(archive, state->type, stepper->model->body_count);
    ARCHIVE_ALL(archive, state->status, stepper->model->body_count);
    ARCHIVE_ALL(archive, state->particle_flags, stepper->model->particle_count);
    ARCHIVE_ALL(archive, state->angles, angles_count(stepper->model));
    ARCHIVE_ALL(archive, state->joint_states, stepper->model->joints.count);
    ARCHIVE_ALL(archive, ledger->accounts, ledger->source_count);
    ARCHIVE(archive, ledger->supplied_energy);
    ARCHIVE(archive, ledger->surplus);
    ARCHIVE(archive, ledger->gross_impulse);
    ARCHIVE(archive, state->totals);
    ARCHIVE_ARRAY(archive, &stepper->arena, state->touching);
    ARCHIVE_ARRAY(archive, &stepper->arena, state->pair_forces);
    ARCHIVE_ARRAY(archive, &stepper->arena, state->tears.list);
    ARCHIVE_ARRAY(archive, &stepper->arena, state->tears.keys);
    archive->failed |= state->tears.keys.count != state->tears.list.count;
    ARCHIVE(archive, state->balance_at_start);
    ARCHIVE(archive, state->adaptive_step);
    ARCHIVE_ALL(archive, state->carry, state->carry ? state->bodies.value_count : 0);
}

/* A force may have read a ledger that has changed since, so its loads are saved, not evaluated
 * again. */
static void archive_accumulator(struct archive *archive, struct accumulator *accumulator)
{
    for (struct force_output *output = accumulator->outputs;
         output < accumulator->outputs + accumulator->count; output++) {
        ARCHIVE(archive, output->duty);
        ARCHIVE(archive, output->potential);
        archive_flags(archive, &output->potential_is_idle, 1);
        archive_flags(archive, &output->internal, 1);
        ARCHIVE(archive, output->passive_power);
        if (archive_count(archive, &output->count, output->force->max_loads) && output->kept)
            ARCHIVE_ALL(archive, output->loads, output->count);
    }
    ARCHIVE(archive, accumulator->view.time);
    ARCHIVE_ALL(archive, accumulator->net, accumulator->view.model->body_count);
    if (accumulator->inertial_count)
        ARCHIVE_ALL(archive, accumulator->view.accelerations, accumulator->view.model->rigid_count);
    ARCHIVE(archive, accumulator->potential);
    ARCHIVE(archive, accumulator->idle_potential);
    ARCHIVE(archive, accumulator->reads);
    ARCHIVE_ALL(archive, accumulator->frozen.values, accumulator->frozen.value_count);
}

static void archive_contacts(struct archive *archive, struct stepper *stepper)
{
    struct contacts *contacts = &stepper->contacts;
    uint32_t colliders = stepper->model->colliders.count;
    ARCHIVE_ALL(archive, contacts->broad_phase.boxes, colliders);
    ARCHIVE_ALL(archive, contacts->broad_phase.exact, colliders);
    ARCHIVE_ALL(archive, contacts->broad_phase.spheres, colliders);
    archive_flags(archive, contacts->broad_phase.moved, colliders);
    ARCHIVE_ARRAY(archive, &stepper->arena, contacts->list);
    ARCHIVE_ARRAY(archive, &stepper->arena, contacts->manifolds);
    ARCHIVE(archive, contacts->max_manifolds);
    ARCHIVE_ALL(archive, contacts->first, (size_t)colliders + 1);
    archive_flags(archive, contacts->disturbed, stepper->model->body_count);
    archive_flags(archive, &contacts->any_disturbed, 1);
    if (archive->restoring && !archive->failed)
        bvh_build(&contacts->broad_phase.tree, contacts->broad_phase.boxes);
}

static void archive_constraints(struct archive *archive, struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    uint32_t bodies = stepper->model->body_count;
    ARCHIVE_ALL(archive, constraints->bodies, stepper->model->rigid_count);
    ARCHIVE_ALL(archive, constraints->joints, stepper->model->joints.count);
    ARCHIVE(archive, constraints->islands.awake_count); /* which decides how the next tick is cut */
    ARCHIVE_ALL(archive, stepper->stepping->needs, bodies);
    archive_flags(archive, stepper->stepping->engaged, bodies);
    if (!stepper->model->settings.sleep)
        return;
    ARCHIVE(archive, stepper->sleep.count);
    ARCHIVE_ALL(archive, stepper->sleep.still, bodies);
    ARCHIVE_ALL(archive, stepper->sleep.drift, bodies);
    ARCHIVE_ALL(archive, stepper->sleep.load, bodies);
    soft_sleep_archive(stepper, archive);
}

static void archive_solver_report(struct archive *archive, struct solver_report *report)
{
    ARCHIVE(archive, report->worst);
    ARCHIVE(archive, report->unconverged);
    archive_flags(archive, &report->any_unconverged, 1);
    ARCHIVE(archive, report->substeps);
    ARCHIVE(archive, report->stored);
}

/* A repeated tick leaves the touches, the imbalances and the solver's report as they were. */
static void archive_steady_state(struct archive *archive, struct stepper *stepper)
{
    struct steady_state *steady_state = &stepper->steady_state;
    struct ledger *ledger = &stepper->state.ledger;
    archive_flags(archive, &steady_state->reached, 1);
    if (!steady_state->reached)
        return;
    ARCHIVE_ARRAY(archive, &stepper->arena, steady_state->deliveries);
    archive->failed |= steady_state->deliveries.count != ledger->source_count;
    ARCHIVE(archive, steady_state->gross_impulse);
    ARCHIVE_ARRAY(archive, &stepper->arena, stepper->touches.list);
    ARCHIVE_ALL(archive, ledger->imbalances, ledger->entry_count);
    ARCHIVE(archive, stepper->deepest);
    ARCHIVE(archive, stepper->steps);
    archive_solver_report(archive, &stepper->constraints.report);
}

void stepper_archive_motion(struct stepper *stepper, struct archive *archive)
{
    archive_state(archive, stepper);
    archive_contacts(archive, stepper);
    archive_constraints(archive, stepper);
    soft_archive(stepper, archive);
}

void stepper_archive(struct stepper *stepper, struct archive *archive)
{
    archive_state(archive, stepper);
    archive_accumulator(archive, &stepper->accumulator);
    if (stepper->constraints.possible) {
        archive_contacts(archive, stepper);
        archive_constraints(archive, stepper);
        archive_steady_state(archive, stepper);
    }
    soft_archive(stepper, archive);
    ARCHIVE(archive, stepper->depenetration_work);
}
