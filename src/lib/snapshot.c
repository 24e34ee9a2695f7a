/* Saving, restoring and copying. A saved world is a header, a snapshot, and a checksum of both. */
#include "sim/world/snapshot.h"

#include <string.h>
#include <xxhash.h>

#include "lib/handles.h"
#include "lib/host.h"

struct saved_header {
    char magic[16], version[16];
    uint64_t layout, scene_digest;
};

/* 0 when memory ran out. Threads that find it at once find the same. */
static uint64_t scene_digest(ohaosim_scene *scene)
{
    if (atomic_load(&scene->digest) == 0) {
        struct json json = {0};
        scene_write_resolved(&json, NULL, scene->loaded);
        if (!json.text.failed)
            atomic_store(&scene->digest, XXH3_64bits(json.text.bytes, json.text.length) | 1);
        text_free(&json.text);
    }
    return atomic_load(&scene->digest);
}

static struct saved_header header_of(ohaosim_scene *scene)
{
    return (struct saved_header){"ohaosim-world", PACKAGE_VERSION, snapshot_layout(),
                                 scene_digest(scene)};
}

/* A new world like this one, into which the bytes have been restored; or NULL. */
static struct world *play_back(const struct world *like, const void *bytes, size_t size)
{
    struct world *world = world_create(like->model, machine_detect(like->max_threads));
    struct arena unused = {0};
    struct tape tape = {.arena = &unused};
    if (world)
        world_archive(world, tape_play(&tape, bytes, size));
    if (world && !tape.archive.failed && tape.archive.left == 0 && !world_out_of_memory(world))
        return world;
    world_free(world);
    return NULL;
}

struct world *handle_copy_world(ohaosim_world *world)
{
    struct arena arena = {0};
    struct tape tape = {.arena = &arena};
    world_settle(world->running);
    world_archive(world->running, tape_record(&tape));
    struct world *copy =
        arena.failed ? NULL : play_back(world->running, tape.bytes.items, tape.bytes.count);
    arena_free(&arena);
    return copy;
}

ohaosim_error *ohaosim_save(ohaosim_world *world, const void **bytes, size_t *size)
{
    ENTER_LIBRARY();
    ohaosim_error *error =
        bytes && size ? handle_check(world) : error_of_null("place for the snapshot");
    if (error)
        return error;
    struct tape *tape = &world->saved;
    struct archive *archive = tape_record(tape);
    struct saved_header header = header_of(world->scene);
    ARCHIVE(archive, header);
    world_settle(world->running);
    world_archive(world->running, archive);
    uint64_t checksum = XXH3_64bits(tape->bytes.items, tape->bytes.count);
    ARCHIVE(archive, checksum);
    if (archive->failed || header.scene_digest == 0)
        return error_of_memory();
    *bytes = tape->bytes.items;
    *size = tape->bytes.count;
    return NULL;
}

/* NULL if it is whole, and of this scene and build. */
static ohaosim_error *check_saved(ohaosim_scene *scene, const char *bytes, size_t size)
{
    struct saved_header wanted = header_of(scene), found;
    uint64_t checksum = 0;
    if (wanted.scene_digest == 0)
        return error_of_memory();
    if (size < sizeof found + sizeof checksum || memcmp(bytes, &wanted, sizeof wanted.magic) != 0)
        return error_new(OHAOSIM_BAD_ARGUMENT, "these bytes are no snapshot of a world");
    memcpy(&found, bytes, sizeof found);
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    if (checksum != XXH3_64bits(bytes, size - sizeof checksum))
        return error_new(OHAOSIM_BAD_ARGUMENT, "the snapshot is damaged, or has been cut short");
    if (memcmp(&found, &wanted, offsetof(struct saved_header, scene_digest)) != 0)
        return error_new(OHAOSIM_BAD_ARGUMENT, "the snapshot is from another build of ohaosim");
    return found.scene_digest == wanted.scene_digest
               ? NULL
               : error_new(OHAOSIM_BAD_ARGUMENT, "the snapshot is of another scene");
}

ohaosim_error *ohaosim_restore(ohaosim_world *world, const void *bytes, size_t size)
{
    ENTER_LIBRARY();
    ohaosim_error *error = bytes ? handle_check(world) : error_of_null("snapshot");
    if (error || (error = check_saved(world->scene, bytes, size)))
        return error;
    struct world *restored =
        play_back(world->running, (const char *)bytes + sizeof(struct saved_header),
                  size - sizeof(struct saved_header) - sizeof(uint64_t));
    if (!restored)
        return error_new(OHAOSIM_BAD_ARGUMENT,
                         "the snapshot holds no valid world, or memory ran out");
    world_free(world->running);
    world_free(world->finished);
    world->running = restored;
    world->finished = NULL;
    return NULL;
}
