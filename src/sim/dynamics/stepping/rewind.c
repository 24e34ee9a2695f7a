#include "sim/dynamics/stepping/rewind.h"

#include <string.h>

#include "sim/sensing/sensing.h"
#include "sim/dynamics/stepping/stepping.h"

static bool move(struct archive *archive, void *bytes, size_t size)
{
    struct rewind *rewind = (struct rewind *)archive;
    size_t count = rewind->bytes.count;
    if (archive->restoring)
        memcpy(bytes, rewind->bytes.items + count - archive->left, size);
    else if (ARRAY_RESIZE(rewind->arena, rewind->bytes, count + size))
        memcpy(rewind->bytes.items + count, bytes, size);
    return !rewind->arena->failed;
}

/* Beyond a snapshot's share, what a tick gathers as it goes. */
static void walk(struct archive *archive, struct world *world)
{
    const struct model *model = world->model;
    world_archive_motion(world, archive);
    ARCHIVE_ALL(archive, world->state.ledger.imbalances, world->state.ledger.entry_count);
    ARCHIVE_ALL(archive, world->contacts.strides, model->body_count);
    ARCHIVE_ALL(archive, world->stepping->odometers, model->body_count);
    ARCHIVE_ALL(archive, world->readings.metrics, model->metrics.count);
    ARCHIVE_ALL(archive, world->readings.expectations, model->expectations.count);
    ARCHIVE(archive, world->state.angles_lead);
    ARCHIVE(archive, world->constraints.report);
    ARCHIVE(archive, world->touches.count);
    ARCHIVE(archive, world->diagnosis.eased_work);
    ARCHIVE(archive, world->unconverged);
    if (world->sensing)
        ARCHIVE(archive, world->sensing->bounces.count);
}

void rewind_mark(struct rewind *rewind, struct world *world)
{
    rewind->archive = (struct archive){move};
    rewind->arena = &world->arena;
    rewind->bytes.count = 0;
    walk(&rewind->archive, world);
}

void rewind_return(struct rewind *rewind, struct world *world)
{
    rewind->archive = (struct archive){move, true, rewind->bytes.count, world->arena.failed};
    walk(&rewind->archive, world);
}
