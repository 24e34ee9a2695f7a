#include "io/result/checkpoint.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

struct header {
    char format[24], version[32];
    uint64_t layout; /* tells builds apart whose version is the same */
    uint64_t scene_digest;
    double seconds;
};

struct stream {
    struct archive archive;
    FILE *file;
    XXH64_state_t checksum;
};

struct checkpoint_path {
    char text[PATH_MAX + 32];
};

static struct checkpoint_path path_of(const struct checkpoint *checkpoint, bool draft)
{
    struct checkpoint_path path;
    format_into(path.text, sizeof path.text, "%s.checkpoint%s", checkpoint->output,
                draft ? ".part" : "");
    return path;
}

static struct header header_of(const struct checkpoint *checkpoint)
{
    return (struct header){"ohaosim-checkpoint", PACKAGE_VERSION, snapshot_layout(),
                           checkpoint->scene_digest, checkpoint->seconds};
}

static bool move(struct archive *archive, void *bytes, size_t size)
{
    struct stream *stream = (struct stream *)archive;
    size_t moved = archive->restoring ? fread(bytes, 1, size, stream->file)
                                      : fwrite(bytes, 1, size, stream->file);
    XXH64_update(&stream->checksum, bytes, moved);
    return moved == size;
}

bool checkpoint_exists(const struct checkpoint *checkpoint)
{
    return access(path_of(checkpoint, false).text, F_OK) == 0;
}

void checkpoint_remove(const struct checkpoint *checkpoint)
{
    unlink(path_of(checkpoint, false).text);
    unlink(path_of(checkpoint, true).text);
}

bool checkpoint_save(const struct checkpoint *checkpoint)
{
    struct checkpoint_path path = path_of(checkpoint, false), draft = path_of(checkpoint, true);
    unlink(draft.text);
    struct stream stream = {.archive.move = move, .file = fopen(draft.text, "wbx")};
    bool saved = stream.file != NULL;
    if (saved) {
        struct header header = header_of(checkpoint);
        XXH64_reset(&stream.checksum, 0);
        ARCHIVE(&stream.archive, header);
        checkpoint->archive(checkpoint->owner, &stream.archive);
        uint64_t checksum = XXH64_digest(&stream.checksum);
        ARCHIVE(&stream.archive, checksum);
        saved =
            !stream.archive.failed && fflush(stream.file) == 0 && fsync(fileno(stream.file)) == 0;
        saved &= fclose(stream.file) == 0;
    }
    if (saved && rename(draft.text, path.text) == 0)
        return true;
    int error = errno;
    unlink(draft.text);
    return problem_of_system(checkpoint->problems, "cannot write \"%s\": %s", path.text,
                             strerror(error));
}

/* Reads all that is left, and goes back to where it was. */
static bool is_whole(struct stream *stream)
{
    struct archive *archive = &stream->archive;
    size_t left = archive->left;
    char block[1 << 14];
    while (!archive->failed && archive->left > sizeof(uint64_t)) {
        size_t rest = archive->left - sizeof(uint64_t);
        archive_bytes(archive, block, rest < sizeof block ? rest : sizeof block);
    }
    uint64_t found = XXH64_digest(&stream->checksum), written = 0;
    ARCHIVE(archive, written);
    archive->left = left;
    return !archive->failed && found == written &&
           fseek(stream->file, sizeof(struct header), SEEK_SET) == 0;
}

/* Reads the header. */
static const char *objection(const struct checkpoint *checkpoint, struct stream *stream,
                             double *seconds)
{
    struct header wanted = header_of(checkpoint), found = {0};
    struct stat status;
    stream->archive.left = fstat(fileno(stream->file), &status) == 0 ? (size_t)status.st_size : 0;
    XXH64_reset(&stream->checksum, 0);
    ARCHIVE(&stream->archive, found);
    if (!is_whole(stream))
        return "is damaged";
    if (memcmp(&found, &wanted, offsetof(struct header, scene_digest)) != 0)
        return "was written by another version of ohaosim";
    *seconds = found.seconds;
    return found.scene_digest == wanted.scene_digest
               ? NULL
               : "belongs to another scene: the scene, one of its files, or an option that changes "
                 "it is not as it was";
}

static struct stream open_to_read(const char *path)
{
    return (struct stream){.archive = {move, .restoring = true}, .file = fopen(path, "rb")};
}

bool checkpoint_fits(const struct checkpoint *checkpoint, double *seconds)
{
    struct stream stream = open_to_read(path_of(checkpoint, false).text);
    if (!stream.file)
        return false;
    bool fits = !objection(checkpoint, &stream, seconds);
    (void)fclose(stream.file);
    return fits;
}

bool checkpoint_restore(struct checkpoint *checkpoint)
{
    struct checkpoint_path path = path_of(checkpoint, false);
    struct stream stream = open_to_read(path.text);
    if (!stream.file)
        return problem_of_system(checkpoint->problems, "cannot read \"%s\": %s", path.text,
                                 strerror(errno));
    const char *reason = objection(checkpoint, &stream, &checkpoint->seconds);
    if (!reason) {
        checkpoint->archive(checkpoint->owner, &stream.archive);
        if (stream.archive.failed || stream.archive.left != sizeof(uint64_t))
            reason = "is damaged";
    }
    (void)fclose(stream.file);
    return !reason || problem_at(checkpoint->problems, NOWHERE,
                                 "cannot resume: \"%s\" %s; run with --force and without --resume "
                                 "to start afresh",
                                 path.text, reason);
}
