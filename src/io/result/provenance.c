#include "io/result/provenance.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/files/part_file.h"
#include "io/result/run_reader.h"

static const char group[] = "/inputs", dataset[] = "/inputs/file";

/* `here` is a full path that ends in a slash. */
static const char *relative_name(struct arena *arena, const char *here, const char *path)
{
    char full[PATH_MAX];
    if (!realpath(path, full))
        return path;
    size_t shared = 0;
    for (size_t i = 0; here[i] && here[i] == full[i]; i++)
        shared = here[i] == '/' ? i + 1 : shared;
    struct text name = {0};
    for (const char *rest = here + shared; *rest; rest++)
        text_add(&name, *rest == '/' ? "../" : "");
    text_add(&name, full + shared);
    const char *kept = arena_copy_text(arena, text_string(&name), name.length);
    arena->failed |= name.failed;
    text_free(&name);
    return kept;
}

void provenance_write(struct h5 *h5, const struct inputs *inputs)
{
    char here[PATH_MAX + 1] = "/";
    if (getcwd(here, PATH_MAX) && strcmp(here, "/") != 0)
        format_into(here + strlen(here), sizeof "/", "/");
    struct arena arena = {0};
    const char **names = ARENA_NEW(&arena, const char *, inputs->sources.count);
    size_t count = 0;
    for (size_t i = 0; names && i < inputs->sources.count; i++) {
        const struct source *source = inputs->sources.items[i];
        if (source->is_file || i == 0)
            names[count++] = source->is_file ? relative_name(&arena, here, source->path) : "-";
    }
    h5_add_group(h5, group);
    if (arena.failed)
        h5_fail_for_memory(h5);
    else
        h5_add_axis(h5, (struct h5_dataset){dataset, H5_TEXT}, count, names);
    arena_free(&arena);
}

struct provenance provenance_read(const char *path)
{
    struct provenance provenance = {""};
    struct problems ignored = {0};
    struct run_reader reader;
    if (run_reader_open_hdf5(&reader, path, &ignored) &&
        run_read_attribute(&reader, "format", H5_TEXT, &provenance.format) &&
        run_has_dataset(&reader, dataset)) {
        size_t count = SIZE_MAX;
        provenance.files = run_read(&reader, dataset, H5_TEXT, &count);
        provenance.count = provenance.files ? count : 0;
    }
    provenance.format = provenance.format ? provenance.format : "";
    provenance.arena = reader.arena;
    h5_close(&reader.h5);
    return provenance;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool provenance_admits_scene(const struct provenance *provenance, const char *scene_path)
{
    if (provenance->count == 0)
        return true;
    const char *named = provenance->files[0];
    char target[PATH_MAX];
    path_follow_links(target, scene_path);
    return access(named, F_OK) == 0 ? paths_share_file(named, scene_path)
                                    : strcmp(base_name(named), base_name(target)) == 0;
}

bool provenance_names(const struct provenance *provenance, const char *path)
{
    char target[PATH_MAX];
    path_follow_links(target, path);
    for (size_t i = 0; i < provenance->count; i++)
        if (strcmp(base_name(provenance->files[i]), base_name(target)) == 0 ||
            paths_share_file(path, provenance->files[i]))
            return true;
    return false;
}
