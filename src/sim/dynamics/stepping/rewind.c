#include "sim/dynamics/stepping/rewind.h"

#include <string.h>

#include "sim/dynamics/stepping/archive.h"
#include "sim/dynamics/stepping/stepping.h"

static bool transfer(struct archive *archive, void *bytes, size_t size)
{
    struct rewind *rewind = (struct rewind *)archive;
    size_t count = rewind->bytes.count;
    if (archive->restoring)
        memcpy(bytes, rewind->bytes.items + count - archive->left, size);
    else if (ARRAY_RESIZE(rewind->arena, rewind->bytes, count + size))
        memcpy(rewind->bytes.items + count, bytes, size);
    return !rewind->arena->failed;
}

/* What a step changes in a snapshot, and what a tick accumulates besides. */
static void archive_interval(struct archive *archive, struct stepper *stepper)
{
    const struct model *model = stepper->model;
    stepper_archive_motion(stepper, archive);
    ARCHIVE_ALL(archive, stepper->state.ledger.imbalances, stepper->state.ledger.entry_count);
    ARCHIVE_ALL(archive, stepper->contacts.displacements, model->body_count);
    ARCHIVE_ALL(archive, stepper->stepping->travel_bounds, model->body_count);
    archive_bytes(archive, stepper->observer.results, stepper->observer.size);
    ARCHIVE(archive, stepper->state.angles_lead);
    ARCHIVE(archive, stepper->constraints.report);
    ARCHIVE(archive, stepper->touches.list.count);
    ARCHIVE(archive, stepper->depenetration_work);
    ARCHIVE(archive, stepper->unconverged);
    ARCHIVE(archive, stepper->bounces.count);
}

void rewind_save(struct rewind *rewind, struct stepper *stepper)
{
    rewind->archive = (struct archive){transfer};
    rewind->arena = &stepper->arena;
    rewind->bytes.count = 0;
    archive_interval(&rewind->archive, stepper);
}

void rewind_restore(struct rewind *rewind, struct stepper *stepper)
{
    rewind->archive = (struct archive){transfer, true, rewind->bytes.count, stepper->arena.failed};
    archive_interval(&rewind->archive, stepper);
}
