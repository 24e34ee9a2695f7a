/* Backing an island up, so that a step can be done again.
 *
 * Whole copies would be a fifth of a large pile's memory. So only what a step may change is kept,
 * packed, with no room for the points that a manifold lacks. */
#include <assert.h>
#include <string.h>

#include "sim/dynamics/islands/workspace.h"

/* Some consecutive fields of a struct, in bytes. */
struct field_range {
    size_t first, end;
};

#define FIELDS(type, first, end)                                                                   \
    {                                                                                              \
        offsetof(struct type, first), offsetof(struct type, end)                                   \
    }
#define LAST_FIELDS(type, first)                                                                   \
    {                                                                                              \
        offsetof(struct type, first), sizeof(struct type)                                          \
    }

static const struct field_range body_motion = FIELDS(island_body, position, load),
                                body_step = LAST_FIELDS(island_body, base),
                                contact_flags = FIELDS(contact, manifold_count, size),
                                contact_gaps = FIELDS(contact, approach, impulse),
                                contact_impulse = FIELDS(contact, impulse, before);

static size_t size_of(struct field_range range)
{
    return range.end - range.first;
}

static unsigned char *pack(unsigned char *to, const void *object, struct field_range range)
{
    memcpy(to, (const char *)object + range.first, size_of(range));
    return to + size_of(range);
}

static unsigned char *unpack(unsigned char *from, void *object, struct field_range range)
{
    memcpy((char *)object + range.first, from, size_of(range));
    return from + size_of(range);
}

static const struct field_range manifold_head = {0, offsetof(struct contact_manifold, points)},
                                whole_point = {0, sizeof(struct contact_point)};

static unsigned char *pack_manifolds(unsigned char *to, const struct contact_manifold *manifolds,
                                     int count)
{
    for (int i = 0; i < count; i++) {
        to = pack(to, &manifolds[i], manifold_head);
        for (int k = 0; k < manifolds[i].count; k++)
            to = pack(to, &manifolds[i].points[k], whole_point);
    }
    return to;
}

static unsigned char *unpack_manifolds(unsigned char *from, struct contact_manifold *manifolds,
                                       int count)
{
    for (int i = 0; i < count; i++) {
        from = unpack(from, &manifolds[i], manifold_head);
        for (int k = 0; k < manifolds[i].count; k++)
            from = unpack(from, &manifolds[i].points[k], whole_point);
    }
    return from;
}

static size_t body_size(void)
{
    return size_of(body_motion) + size_of(body_step);
}

/* Without its manifolds. Impulses are summed only if something reads them. */
static size_t contact_size(const struct solver_island *island)
{
    return size_of(contact_flags) + size_of(contact_gaps) +
           (island->model->watches_contacts ? size_of(contact_impulse) : 0);
}

static void save_bodies(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    unsigned char *to = workspace->backup.bodies.items + span.first * body_size();
    for (size_t node = span.first; node < span.end; node++) {
        to = pack(to, &workspace->island.bodies.items[node], body_motion);
        to = pack(to, &workspace->island.bodies.items[node], body_step);
    }
}

static void restore_bodies(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    unsigned char *from = workspace->backup.bodies.items + span.first * body_size();
    for (size_t node = span.first; node < span.end; node++) {
        from = unpack(from, &workspace->island.bodies.items[node], body_motion);
        from = unpack(from, &workspace->island.bodies.items[node], body_step);
    }
}

static void measure_contacts(void *context, struct work_range span)
{
    struct island_workspace *workspace = context;
    const struct solver_island *island = &workspace->island;
    size_t size = (span.end - span.first) * contact_size(island);
    for (size_t i = span.first; i < span.end; i++) {
        const struct contact *contact = island->contacts.items[i].contact;
        for (int k = 0; k < contact->manifold_count; k++)
            size += size_of(manifold_head) +
                    (size_t)island_manifolds(island, contact)[k].count * size_of(whole_point);
    }
    workspace->backup.part_start[span.block + 1] = size;
}

static unsigned char *start_of(const struct island_workspace *workspace, struct work_range span)
{
    return workspace->backup.contacts.items + workspace->backup.part_start[span.block];
}

static void save_contacts(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    const struct solver_island *island = &workspace->island;
    unsigned char *to = start_of(workspace, span);
    for (size_t i = span.first; i < span.end; i++) {
        const struct contact *contact = island->contacts.items[i].contact;
        to = pack(pack(to, contact, contact_flags), contact, contact_gaps);
        if (island->model->watches_contacts)
            to = pack(to, contact, contact_impulse);
        to = pack_manifolds(to, island_manifolds(island, contact), contact->manifold_count);
    }
}

/* A contact keeps any room for manifolds that it has claimed since. */
static void restore_contacts(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    const struct solver_island *island = &workspace->island;
    unsigned char *from = start_of(workspace, span);
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = island->contacts.items[i].contact;
        from = unpack(unpack(from, contact, contact_flags), contact, contact_gaps);
        if (island->model->watches_contacts)
            from = unpack(from, contact, contact_impulse);
        from = unpack_manifolds(from, island_manifolds(island, contact), contact->manifold_count);
    }
}

static void save_steady_forces(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    const struct solver_island *island = &workspace->island;
    unsigned char *at = start_of(workspace, span);
    for (size_t i = span.first; i < span.end; i++) {
        const struct contact *contact = island->contacts.items[i].contact;
        struct contact saved;
        struct contact_manifold manifolds[MAX_MANIFOLDS];
        unpack(at, &saved, contact_flags);
        at += contact_size(island);
        unpack_manifolds(at, manifolds, saved.manifold_count);
        manifolds_copy_steady_forces(manifolds, saved.manifold_count,
                                     island_manifolds(island, contact), contact->manifold_count,
                                     contact_per_radius(contact, island->model));
        at = pack_manifolds(at, manifolds, saved.manifold_count);
    }
}

static void save_joints(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    for (size_t i = span.first; i < span.end; i++) {
        workspace->backup.joint_caches.items[i] = *workspace->island.joints.items[i].cache;
        workspace->backup.joint_results.items[i] = workspace->island.joints.items[i].result;
    }
}

static void restore_joints(void *context, struct work_range span)
{
    const struct island_workspace *workspace = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct island_joint *joint = &workspace->island.joints.items[i];
        *joint->cache = workspace->backup.joint_caches.items[i];
        joint->result = workspace->backup.joint_results.items[i];
        island_measure_joint(&workspace->island, joint, joint->result.measure.coordinate.error);
    }
}

void workspace_back_up(struct island_workspace *workspace)
{
    struct solver_island *island = &workspace->island;
    struct island_backup *backup = &workspace->backup;
    struct arena *arena = &island->arena;
    int threads = island->machine.threads;
    size_t parts = parallel_parts(threads, island->contacts.count, measure_contacts, workspace);
    for (size_t part = 0; part < parts; part++)
        backup->part_start[part + 1] += backup->part_start[part];
    if (!ARRAY_RESIZE(arena, backup->bodies, island->bodies.count * body_size()) ||
        !ARRAY_RESIZE(arena, backup->contacts, backup->part_start[parts]) ||
        !ARRAY_RESIZE(arena, backup->joint_caches, island->joints.count) ||
        !ARRAY_RESIZE(arena, backup->joint_results, island->joints.count))
        return;
    parallel_parts(threads, island->contacts.count, save_contacts, workspace);
    parallel_parts(threads, island->bodies.count, save_bodies, workspace);
    parallel_parts(threads, island->joints.count, save_joints, workspace);
    backup->delta = island->delta;
    backup->record_count = workspace->impacts.records.count;
}

void workspace_restore(struct island_workspace *workspace)
{
    struct solver_island *island = &workspace->island;
    const struct island_backup *backup = &workspace->backup;
    int threads = island->machine.threads;
    if (island->arena.failed)
        return;
    assert(backup->bodies.count == island->bodies.count * body_size() &&
           backup->joint_caches.count == island->joints.count);
    parallel_parts(threads, island->bodies.count, restore_bodies, workspace);
    parallel_parts(threads, island->contacts.count, restore_contacts, workspace);
    parallel_parts(threads, island->joints.count, restore_joints, workspace);
    island->delta = backup->delta;
    workspace->impacts.records.count = backup->record_count;
}

void workspace_restore_with_forces(struct island_workspace *workspace)
{
    const struct solver_island *island = &workspace->island;
    if (island->arena.failed)
        return;
    parallel_parts(island->machine.threads, island->contacts.count, save_steady_forces, workspace);
    workspace_restore(workspace);
}
