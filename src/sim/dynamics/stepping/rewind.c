#include "sim/dynamics/stepping/rewind.h"

#include "sim/dynamics/stepping/archive.h"
#include "sim/dynamics/stepping/stepping.h"

/* What a step changes in a snapshot, and what a tick accumulates besides. */
static void archive_interval(struct archive *archive, struct stepper *stepper)
{
    const struct model *model = stepper->model;
    stepper_archive_motion(stepper, archive);
    ARCHIVE_ALL(archive, stepper->state.ledger.imbalances, stepper->state.ledger.entry_count);
    ARCHIVE_ALL(archive, stepper->contacts.displacements, model->body_count);
    ARCHIVE_ALL(archive, stepper->stepping->travel_bounds, model->rigid_count);
    archive_bytes(archive, stepper->observer.results, stepper->observer.size);
    ARCHIVE(archive, stepper->state.angles_lead);
    ARCHIVE(archive, stepper->constraints.report);
    ARCHIVE(archive, stepper->constraints.velocity_reset);
    ARCHIVE(archive, stepper->touches.list.count);
    ARCHIVE(archive, stepper->depenetration_work);
    ARCHIVE(archive, stepper->unconverged);
    ARCHIVE(archive, stepper->bounces.count);
    ARCHIVE(archive, stepper->impact_log.count);
}

void rewind_save(struct tape *tape, struct stepper *stepper)
{
    tape->arena = &stepper->arena;
    archive_interval(tape_record(tape), stepper);
}

void rewind_restore(struct tape *tape, struct stepper *stepper)
{
    archive_interval(tape_play(tape, tape->bytes.items, tape->bytes.count), stepper);
}
