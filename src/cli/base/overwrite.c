#include "cli/base/overwrite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/terminal.h"
#include "io/export/export.h"
#include "io/files/text_file.h"
#include "io/result/provenance.h"
#include "io/result/run_writer.h"
#include "io/sweep/layout.h"

enum { HEAD_BYTES = 256, MAX_SIGNATURES = 4 };

/* A kind is known by its format attribute, or else by how it begins, after any XML declaration. */
static const struct {
    const char *name, *format, *signatures[MAX_SIGNATURES];
    const char *last; /* what its first line ends with, or NULL */
} kinds[] = {
    [FILE_RUN] = {"the result of a run", RUN_FORMAT},
    [FILE_SWEEP] = {"the result of a sweep", SWEEP_FORMAT},
    [FILE_RUN_CSV] = {"the CSV of a run", NULL, {EXPORT_BODY_COLUMNS "\n"}},
    [FILE_SWEEP_CSV] = {"the CSV of a sweep", NULL, {"run,"}, ",status\n"},
    [FILE_GLTF] = {"a glTF file", NULL, {"glTF"}},
    [FILE_PARAVIEW] = {"a ParaView series", NULL, {"<VTKFile"}},
    [FILE_PICTURE] = {"a picture", NULL, {"\211PNG", "<svg", "%PDF", "GIF8"}},
    [FILE_JUNIT] = {"a JUnit report", NULL, {"<testsuite"}},
};

static bool begins_with_any(const char *path, const char *const signatures[MAX_SIGNATURES])
{
    char head[HEAD_BYTES + 1] = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    (void)!fread(head, 1, HEAD_BYTES, file);
    (void)fclose(file);
    const char *start = head, *declared = strstr(head, "?>");
    if (strncmp(head, "<?xml", strlen("<?xml")) == 0 && declared)
        start = declared + strlen("?>") + strspn(declared + strlen("?>"), " \r\n");
    for (size_t i = 0; i < MAX_SIGNATURES && signatures[i]; i++)
        if (strncmp(start, signatures[i], strlen(signatures[i])) == 0)
            return true;
    return false;
}

static bool first_line_ends_with(const char *path, const char *ending)
{
    char *line = text_file_first_line(path);
    if (!line)
        return false;
    size_t length = strlen(line);
    bool ends = length >= strlen(ending) && strcmp(line + length - strlen(ending), ending) == 0;
    free(line);
    return ends;
}

/* Devices, pipes and folders are checked when they are opened for writing. */
static bool is_nonempty_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool file_is_of_kind(const char *path, enum file_kind kind)
{
    if (!is_nonempty_file(path))
        return false;
    if (!kinds[kind].format)
        return begins_with_any(path, kinds[kind].signatures) &&
               (!kinds[kind].last || first_line_ends_with(path, kinds[kind].last));
    struct provenance provenance = provenance_read(path);
    bool is = strcmp(provenance.format, kinds[kind].format) == 0;
    arena_free(&provenance.arena);
    return is;
}

/* A file that a standard stream is redirected to is refused later, even under --force, so it must
 * not get a message that suggests --force. */
static bool needs_check(const char *path, const struct arguments *arguments)
{
    return !arguments->values[OPTION_FORCE] && is_nonempty_file(path) && !path_is_printed_to(path);
}

bool overwrite_check(const char *path, enum file_kind kind, const struct arguments *arguments,
                     struct problems *problems)
{
    return !needs_check(path, arguments) || file_is_of_kind(path, kind) ||
           problem_at(problems, NOWHERE,
                      "writing \"%s\" would destroy a file that is not %s; choose another name, or "
                      "add --force",
                      path, kinds[kind].name);
}

bool overwrite_check_scene(const char *path, const struct arguments *arguments,
                           struct problems *problems)
{
    if (!needs_check(path, arguments))
        return true;
    struct provenance earlier = provenance_read(path);
    bool admits = provenance_admits_scene(&earlier, arguments->operands.items[0]) ||
                  problem_at(problems, NOWHERE,
                             "\"%s\" is the result of another scene, \"%s\"; choose another "
                             "name, or add --force to replace it",
                             path, earlier.files[0]);
    arena_free(&earlier.arena);
    return admits;
}

bool overwrite_check_result(const char *path, enum file_kind kind,
                            const struct arguments *arguments, struct problems *problems)
{
    return overwrite_check(path, kind, arguments, problems) &&
           (arguments->values[OPTION_OUTPUT] || overwrite_check_scene(path, arguments, problems));
}

bool overwrite_check_origins(const char *path, const char *result_path,
                             const struct arguments *arguments, struct problems *problems)
{
    if (!needs_check(path, arguments))
        return true;
    struct provenance provenance = provenance_read(result_path);
    bool spares =
        !provenance_names(&provenance, path) ||
        problem_at(
            problems, NOWHERE,
            "\"%s\" has the name of an input of the scene in \"%s\"; choose another name, or "
            "add --force to replace it",
            path, result_path);
    arena_free(&provenance.arena);
    return spares;
}

void print_leftover_action(const char *path, enum stale_part_action action, const char *progress)
{
    if (action == STALE_PART_RESUME)
        print_styled(stderr, STYLE_PLAIN,
                     "ohaosim: resuming from %s of \"%s.part\"; --force would start again\n",
                     progress, path);
    if (action == STALE_PART_RESTART)
        print_styled(stderr, STYLE_PLAIN,
                     "ohaosim: starting again, since \"%s.part\" is of an earlier version of the "
                     "scene, or cannot be resumed\n",
                     path);
}
