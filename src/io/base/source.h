/* Input files, read whole. */
#ifndef OHAOSIM_IO_BASE_SOURCE_H
#define OHAOSIM_IO_BASE_SOURCE_H

#include <sys/stat.h>

#include "io/base/problems.h"
#include "sim/base/arena.h"

struct source {
    const char *path;
    const char *text; /* terminated */
    size_t length;
    bool is_file; /* paths in it are relative to its folder */
    dev_t device;
    ino_t inode;
    const char *folder; /* the same for text that comes from no file; or NULL */
};

/* The inputs of one scene. The arena owns them, and whatever is parsed from them. */
struct inputs {
    struct arena arena;
    struct list sources;
    struct problems *problems;
    struct list preloaded; /* sources that were read earlier; see source_preloaded */
};

/* Reads a file that is named at `named_at`, or on the command line if that is NOWHERE; there "-"
 * is standard input. NULL after a problem. */
struct source *source_read_bytes(struct inputs *inputs, const char *path, struct place named_at);

/* The same for text, in UTF-8 or UTF-16. The result is valid UTF-8 with no byte-order mark. */
struct source *source_read_text(struct inputs *inputs, const char *path, struct place named_at);

/* The preloaded source whose `path` is this very pointer, or NULL. It is read in place of the file.
 */
struct source *source_preloaded(const struct inputs *inputs, const char *path);

/* Counts a file among the inputs without reading it, and returns its path. NULL after a problem. */
const char *source_note_file(struct inputs *inputs, const char *path, struct place named_at);
/* Text that comes from no file. The label stands in messages where a path would. */
struct source *source_of_text(struct inputs *inputs, const char *label, const char *text);
/* The same for the contents of a file that the caller holds in memory, which may start with a
 * byte-order mark. The folder may be NULL. */
struct source *source_of_buffer(struct inputs *inputs, const char *label, const char *text,
                                const char *folder);

struct place source_place_of(const struct source *source, size_t offset);

/* Moves a place forward over the text between two pointers. */
void place_advance(struct place *place, const char *from, const char *to);

bool source_has_extension(const struct source *source, const char *extension);

/* Whether the path leads to one of the files that were read. */
bool inputs_include(const struct inputs *inputs, const char *path);

/* LF, CRLF or a lone CR. */
static inline bool source_ends_line(const char *at)
{
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

#endif
