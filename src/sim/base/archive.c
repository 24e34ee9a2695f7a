#include "sim/base/archive.h"

#include <assert.h>
#include <string.h>

bool flags_are_valid(const bool *flags, size_t count)
{
    const unsigned char *bytes = (const unsigned char *)flags;
    for (size_t i = 0; i < count; i++)
        if (bytes[i] > 1)
            return false;
    return true;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (archive->failed || size == 0)
        return;
    archive->failed =
        (archive->restoring && size > archive->left) || !archive->move(archive, bytes, size);
    archive->left -= archive->restoring && !archive->failed ? size : 0;
}

bool archive_count(struct archive *archive, size_t *count, size_t max_count)
{
    size_t moved = *count;
    ARCHIVE(archive, moved);
    archive->failed |= archive->restoring && moved > max_count;
    *count = archive->failed ? *count : moved;
    return !archive->failed;
}

void archive_flags(struct archive *archive, bool *flags, size_t count)
{
    ARCHIVE_ALL(archive, flags, count);
    if (archive->restoring && !flags_are_valid(flags, count)) {
        memset(flags, 0, count * sizeof *flags);
        archive->failed = true;
    }
}

void archive_text(struct archive *archive, struct arena *arena, const char **text)
{
    size_t size = !archive->restoring && *text ? strlen(*text) + 1 : 0;
    if (!archive_count(archive, &size, archive->left))
        return;
    if (archive->restoring)
        *text = size ? arena_allocate(arena, size, 1) : NULL;
    archive->failed |= size && !*text;
    archive_bytes(archive, (char *)*text, size ? size - 1 : 0);
}

void archive_array(struct archive *archive, struct arena *arena, struct array *array, size_t size)
{
    assert(size > 0);
    size_t count = array->count;
    if (archive_count(archive, &count, archive->left / size))
        archive->failed = !array_resize(arena, array, count, size);
    archive_bytes(archive, array->items, array->count * size);
}
