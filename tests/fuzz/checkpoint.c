/* The checkpoint target. It forges a true checkpoint and repairs the checksum, so as to reach the
 * loader. An input is a byte that picks the scene, and then any number of edits. */
#include <string.h>
#include <xxhash.h>

#include "fuzz/fuzz.h"
#include "io/report/report.h"
#include "io/result/checkpoint.h"
#include "io/result/run_writer.h"
#include "sim/dynamics/stepper.h"

enum { HEADER_SIZE = 80, DIGEST_AT = 64, WORD = 8, MAX_PIECES = 1024, TICKS = 12 };

/* A piece is what one call of archive_bytes moves, so a count is as likely a mark as an array. */
struct edit {
    uint8_t piece[2], offset[2], kind, value[WORD];
};

static const char *const scenes[] = {
    /* Contacts, joints, senses, events, readings and a finding. */
    "world: {ticks: 40}\n"
    "bodies:\n"
    "  - {shape: {type: plane}}\n"
    "  - {name: 'b{i}', repeat: {i: 2}, shape: {type: sphere, radius: 1}, position: [0, 1 + i, "
    "0]}\n"
    "joints: [{type: distance, a: b1, point_b: [0, 5, 0]}]\n"
    "forces: [{name: link, type: spring, a: b0, b: b1, stiffness: 1e12, start: 9},\n"
    "         {name: air, type: drag, linear: 0.1}]\n"
    "sensors: [{name: zone, shape: {type: sphere, radius: 2}, gravity_free: true}]\n"
    "rays: [{origin: [0, 9, 0], direction: [0, -1, 0], length: 20}]\n"
    "events: [{at: 0.001, set: {path: forces.air.linear, value: 1}}, {when: t > 9, disable: b1}]\n"
    "metrics: {top: {value: b1.position.y}}\n"
    "expect: [{value: 'touching(b0, b1)', equals: 1, within: 1}]\n",
    /* Sleep and a standstill. */
    "world: {dt: 0.25, ticks: 40, sleep: true}\n"
    "bodies: [{shape: {type: plane}}, {shape: {type: box, size: [2, 2, 2]}, position: [0, 1, "
    "0]}]\n",
    /* A soft body. */
    "world: {ticks: 40}\n"
    "bodies: [{shape: {type: plane}}]\n"
    "soft_bodies: [{mesh: {type: rope, from: [0, 0, 0], to: [1, 0.1, 0], segments: 2}}]\n",
};

/* A run that was stopped at a checkpoint. */
struct original {
    struct archive survey;
    size_t starts[MAX_PIECES + 1], piece_count, world_end;
    struct scene *scene;
    struct text part, checkpoint;
};

static bool note_piece(struct archive *archive, void *bytes, size_t size)
{
    (void)bytes;
    struct original *original = (struct original *)archive;
    size_t i = original->piece_count++;
    REQUIRE(i < MAX_PIECES);
    original->starts[i + 1] = original->starts[i] + size;
    return true;
}

static void make_original(struct original *original, const char *text)
{
    struct problems *problems = fresh_problems();
    original->scene = scene_load((struct scene_request){"<scene>", text}, problems);
    REQUIRE(original->scene);
    struct world *world = world_create(&original->scene->model, machine_detect(1));
    REQUIRE(world);
    struct run_writer *writer =
        run_writer_open(sandbox_path("run.h5").text, original->scene, world, NULL, problems);
    REQUIRE(writer && run_writer_observe(writer));
    for (int i = 0; i < TICKS; i++)
        REQUIRE(world_step(world) && run_writer_observe(writer));
    REQUIRE(run_writer_checkpoint(writer, 0) && run_writer_close(writer));
    read_whole(sandbox_path("run.h5.part").text, &original->part);
    read_whole(sandbox_path("run.h5.checkpoint").text, &original->checkpoint);

    original->survey.move = note_piece;
    note_piece(&original->survey, NULL, HEADER_SIZE);
    world_archive(world, &original->survey);
    world_free(world);
    /* The writer's tables follow. Their counts lie at either end, around the rows of frames. */
    original->world_end = original->starts[original->piece_count];
    size_t rest = original->checkpoint.length - WORD - original->world_end, end = 9 * (size_t)WORD;
    note_piece(&original->survey, NULL, 4 * (size_t)WORD);
    note_piece(&original->survey, NULL, rest - 4 * (size_t)WORD - end);
    note_piece(&original->survey, NULL, end);
}

/* Overwrites 1 to 8 bytes, removes some, or ends the file. Returns where. */
static size_t apply(struct edit edit, const struct original *original, struct text *file)
{
    const size_t *start =
        original->starts + (edit.piece[0] | edit.piece[1] << 8) % original->piece_count;
    size_t at = start[0] + (edit.offset[0] | edit.offset[1] << 8) % (start[1] - start[0]);
    size_t width = 1 + edit.kind % WORD;
    if (at + width + WORD > file->length)
        return 0;
    if (edit.kind == UINT8_MAX) {
        file->length = at + WORD;
    } else if (edit.kind >= UINT8_MAX - WORD) {
        memmove(file->bytes + at, file->bytes + at + width, file->length - at - width);
        file->length -= width;
    } else {
        memcpy(file->bytes + at, edit.value, width);
    }
    return at;
}

static void restore_world_alone(void *world, struct archive *archive)
{
    world_archive(world, archive);
    archive->left = WORD;
}

/* Follows restored indices as a tick or a report would. */
static void follow_indices(struct world *world)
{
    const struct model *model = world->model;
    const struct contacts *contacts = &world->stepper->contacts;
    ARRAY_EACH(const struct contact, contact, contacts->list) {
        REQUIRE(contact->manifold_count == 0 ||
                (size_t)contact->first_manifold + contact->manifold_count <=
                    contacts->manifolds.count);
        (void)*(volatile double *)&(double){contact_normal_force(contacts, contact)};
    }
    for (size_t i = 0; i < world->stepper->accumulator.count; i++) {
        const struct force_output *output = &world->stepper->accumulator.outputs[i];
        for (size_t k = 0; output->kept && k < output->count; k++)
            REQUIRE(output->loads[k].body < model->body_count);
    }
    ARRAY_EACH(const uint32_t, joint, world->stepper->constraints.islands.solved)
        REQUIRE(*joint < model->joints.count);
    struct json json = {0};
    report_findings(&json, NULL, world);
    text_free(&json.text);
}

/* The whole of a resume takes much longer, so it is kept for edits that reach the tables. */
static bool restore(const struct original *original, bool with_tables)
{
    struct problems *problems = fresh_problems();
    struct sandbox_path path = sandbox_path("run.h5");
    struct world *world = world_create(&original->scene->model, machine_detect(1));
    REQUIRE(world);
    bool restored = false;
    if (with_tables) {
        sandbox_write("run.h5.part", bytes_of(&original->part));
        struct run_writer *writer = run_writer_open(path.text, original->scene, world,
                                                    &(struct run_start){.resume = true}, problems);
        restored = writer && run_writer_observe(writer);
        restored = writer && run_writer_close(writer) && restored;
    } else {
        struct checkpoint checkpoint = {path.text, 0, restore_world_alone, world, problems};
        memcpy(&checkpoint.scene_digest, original->checkpoint.bytes + DIGEST_AT, WORD);
        restored = checkpoint_restore(&checkpoint);
    }
    require_reason(restored, problems);
    if (restored)
        follow_indices(world);
    world_free(world);
    return restored;
}

bool fuzz_checkpoint(struct bytes input)
{
    static struct original originals[COUNT_OF(scenes)];
    if (input.size == 0)
        return false;
    size_t choice = (uint8_t)input.data[0] % COUNT_OF(scenes), last = 0;
    struct original *original = &originals[choice];
    if (!original->scene)
        make_original(original, scenes[choice]);

    struct text file = {0};
    text_append(&file, original->checkpoint.bytes, original->checkpoint.length);
    REQUIRE(!file.failed);
    struct edit edit;
    for (size_t i = 1; i + sizeof edit <= input.size; i += sizeof edit) {
        memcpy(&edit, input.data + i, sizeof edit);
        size_t at = apply(edit, original, &file);
        last = at > last ? at : last;
    }
    uint64_t checksum = XXH64(file.bytes, file.length - WORD, 0);
    memcpy(file.bytes + file.length - WORD, &checksum, WORD);
    sandbox_write("run.h5.checkpoint", bytes_of(&file));
    text_free(&file);
    return restore(original, last >= original->world_end);
}
