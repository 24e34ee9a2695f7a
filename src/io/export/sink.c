#include "io/export/sink.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 << 10 };

bool sink_open(struct sink *sink, const char *path, struct problems *problems)
{
    *sink = (struct sink){.is_stream = strcmp(path, "-") == 0, .problems = problems};
    if (sink->is_stream)
        return true;
    if (!part_file_open(&sink->file, path, problems))
        return false;
    /* A killed writer may have left a longer part. */
    if (ftruncate(sink->file.descriptor, 0) == 0)
        return true;
    part_file_fail(&sink->file, errno);
    return sink_close(sink, false);
}

static bool fail(struct sink *sink)
{
    if (!sink->is_stream)
        return part_file_fail(&sink->file, errno);
    return problem_of_system(sink->problems, "cannot write to standard output: %s",
                             strerror(errno));
}

static bool write_all(struct sink *sink, const char *bytes, size_t length)
{
    int descriptor = sink->is_stream ? STDOUT_FILENO : sink->file.descriptor;
    for (size_t done = 0; done < length;) {
        ssize_t count = write(descriptor, bytes + done, length - done);
        if (count <= 0)
            return fail(sink);
        done += (size_t)count;
    }
    return true;
}

static bool flush(struct sink *sink)
{
    bool written = sink->text.failed ? problem_of_memory(sink->problems)
                                     : write_all(sink, sink->text.bytes, sink->text.length);
    text_truncate(&sink->text, 0);
    return written;
}

bool sink_drain(struct sink *sink)
{
    return (sink->text.length < BUFFER_BYTES && !sink->text.failed) || flush(sink);
}

bool sink_write_at(struct sink *sink, uint64_t offset, const void *bytes, size_t length)
{
    return lseek(sink->file.descriptor, (off_t)offset, SEEK_SET) < 0
               ? fail(sink)
               : write_all(sink, bytes, length);
}

bool sink_settle(struct sink *sink)
{
    return flush(sink) && part_file_settle(&sink->file);
}

bool sink_close(struct sink *sink, bool whole)
{
    whole = whole && flush(sink);
    text_free(&sink->text);
    if (sink->is_stream)
        return whole;
    return part_file_close(&sink->file, whole ? PART_PUBLISH : PART_REMOVE) && whole;
}
