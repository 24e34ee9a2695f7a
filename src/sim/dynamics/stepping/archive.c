#include "sim/dynamics/stepping/archive.h"

#include "sim/dynamics/soft/solver.h"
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
    ARCHIVE_ALL(archive, state->angles, angles_count(stepper->model));
    ARCHIVE_ALL(archive, state->joint_states, stepper->model->joints.count);
    ARCHIVE_ALL(archive, ledger->accounts, ledger->source_count);
    ARCHIVE(archive, ledger->supplied_energy);
    ARCHIVE(archive, ledger->surplus);
    ARCHIVE(archive, ledger->gross_impulse);
    ARCHIVE(archive, state->totals);
    ARCHIVE_ARRAY(archive, &stepper->arena, state->touching);
    ARCHIVE(archive, state->balance_at_start);
    ARCHIVE(archive, state->adaptive_step);
    ARCHIVE_ALL(archive, state->carry, state->carry ? state->bodies.value_count : 0);
}

/* A law may have read books that have changed since, so its loads are kept and not found again. */
static void archive_loading(struct archive *archive, struct loading *loading)
{
    for (struct force_output *output = loading->outputs; output < loading->outputs + loading->count;
         output++) {
        ARCHIVE(archive, output->duty);
        ARCHIVE(archive, output->potential);
        archive_flags(archive, &output->potential_is_idle, 1);
        archive_flags(archive, &output->internal, 1);
        ARCHIVE(archive, output->passive_power);
        if (archive_count(archive, &output->count, output->force->most_loads) && output->kept)
            ARCHIVE_ALL(archive, output->loads, output->count);
    }
    ARCHIVE(archive, loading->view.time);
    ARCHIVE_ALL(archive, loading->net, loading->view.model->body_count);
    ARCHIVE(archive, loading->potential);
    ARCHIVE(archive, loading->idle_potential);
    ARCHIVE(archive, loading->reads);
    ARCHIVE_ALL(archive, loading->frozen.values, loading->frozen.value_count);
}

static void archive_contacts(struct archive *archive, struct stepper *stepper)
{
    struct contacts *contacts = &stepper->contacts;
    uint32_t colliders = stepper->model->colliders.count;
    ARCHIVE_ALL(archive, contacts->broad.boxes, colliders);
    ARCHIVE_ALL(archive, contacts->broad.exact, colliders);
    archive_flags(archive, contacts->broad.moved, colliders);
    ARCHIVE_ARRAY(archive, &stepper->arena, contacts->list);
    ARCHIVE_ARRAY(archive, &stepper->arena, contacts->patches);
    ARCHIVE(archive, contacts->most_patches);
    ARCHIVE_ALL(archive, contacts->first, (size_t)colliders + 1);
    archive_flags(archive, contacts->disturbed, stepper->model->body_count);
    archive_flags(archive, &contacts->any_disturbed, 1);
    if (archive->restoring && !archive->failed)
        tree_build(&contacts->broad.tree, contacts->broad.boxes);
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
static void archive_standstill(struct archive *archive, struct stepper *stepper)
{
    struct standstill *standstill = &stepper->standstill;
    struct ledger *ledger = &stepper->state.ledger;
    archive_flags(archive, &standstill->reached, 1);
    if (!standstill->reached)
        return;
    ARCHIVE_ARRAY(archive, &stepper->arena, standstill->deliveries);
    archive->failed |= standstill->deliveries.count != ledger->source_count;
    ARCHIVE(archive, standstill->gross_impulse);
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
}

void stepper_archive(struct stepper *stepper, struct archive *archive)
{
    archive_state(archive, stepper);
    archive_loading(archive, &stepper->loading);
    if (stepper->constraints.possible) {
        archive_contacts(archive, stepper);
        archive_constraints(archive, stepper);
        archive_standstill(archive, stepper);
    }
    soft_archive(stepper, archive);
    ARCHIVE(archive, stepper->depenetration_work);
}
