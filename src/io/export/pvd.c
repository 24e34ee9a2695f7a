/* A run as a ParaView time series: NAME.pvd, which lists a grid for each frame in NAME.frames/.
 *
 * The grids are written into a draft folder, which takes the place of an earlier one only when all
 * are there. The lock on the list's part guards the folders too. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/base/unicode.h"
#include "io/base/xml.h"
#include "io/export/sink.h"
#include "io/export/vtu.h"

struct folders {
    char final[PATH_MAX + 16], draft[PATH_MAX + 32], old[PATH_MAX + 32];
    const char *name; /* of the final one, beside the list */
};

/* A character that XML cannot hold would corrupt the folder's path in the .pvd file. */
static void name_folders(struct folders *folders, const char *list)
{
    format_into(folders->final, sizeof folders->final, "%.*s.frames",
                (int)(strrchr(list, '.') - list), list);
    char *slash = strrchr(folders->final, '/'), *name = slash ? slash + 1 : folders->final;
    for (char *at = name; *at; at += utf8_character_size(at))
        if ((unsigned char)*at < ' ' || utf8_character_size(at) == 0)
            *at = '_';
    folders->name = name;
    format_into(folders->draft, sizeof folders->draft, "%s.part", folders->final);
    format_into(folders->old, sizeof folders->old, "%s.old", folders->final);
}

static bool is_frame(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && strcmp(name + digits, ".vtu") == 0;
}

static bool fail(const char *path, struct problems *problems)
{
    return problem_of_system(problems, "cannot write \"%s\": %s", path, strerror(errno));
}

/* Whether the folder is absent, or holds only what an export put there. */
static bool check_folder(const char *path, struct problems *problems)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || fail(path, problems);
    bool foreign = !S_ISDIR(status.st_mode);
    DIR *folder = foreign ? NULL : opendir(path);
    if (!foreign && !folder)
        return fail(path, problems);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        foreign |= !is_frame(entry->d_name) && strcmp(entry->d_name, ".") != 0 &&
                   strcmp(entry->d_name, "..") != 0;
    if (folder)
        closedir(folder);
    return !foreign || problem_at(problems, NOWHERE,
                                  "\"%s\" is in the way, and is not just the frames of an earlier "
                                  "export; move it, or choose another name",
                                  path);
}

static bool remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (is_frame(entry->d_name))
            (void)unlinkat(dirfd(folder), entry->d_name, 0); /* or rmdir will fail */
    closedir(folder);
    return rmdir(path) == 0;
}

static bool write_grid(const char *path, const struct text *xml, struct problems *problems)
{
    if (xml->failed)
        return problem_of_memory(problems);
    FILE *file = fopen(path, "wbx");
    bool written = file && fwrite(xml->bytes, 1, xml->length, file) == xml->length;
    if (!written)
        fail(path, problems);
    bool closed = !file || fclose(file) == 0;
    return written && (closed || fail(path, problems));
}

static bool write_frame(struct scene_graph *graph, struct vtu *vtu, const struct folders *folders,
                        struct sink *list)
{
    char path[sizeof folders->draft + 32];
    vtu_compose(vtu, graph);
    format_into(path, sizeof path, "%s/%06zu.vtu", folders->draft, graph->playback.frame);
    if (!write_grid(path, &vtu->xml, list->problems))
        return false;
    format_into(path, sizeof path, "%s/%06zu.vtu", folders->name, graph->playback.frame);
    text_add(&list->text, "<DataSet timestep=\"");
    text_add_number(&list->text, graph->playback.time);
    text_add(&list->text, "\" part=\"0\"");
    xml_add_attribute(&list->text, "file", path);
    text_add(&list->text, "/>\n");
    return sink_drain(list);
}

static bool write_drafts(struct scene_graph *graph, struct export_job *job,
                         const struct folders *folders, struct sink *list)
{
    if (!remove_folder(folders->draft) || mkdir(folders->draft, 0777) != 0)
        return fail(folders->draft, job->problems);
    struct vtu vtu = {0};
    text_add(&list->text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                          "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n");
    while (job->count < graph->playback.frame_count && scene_graph_seek(graph, job, job->count) &&
           write_frame(graph, &vtu, folders, list))
        job->count++;
    text_add(&list->text, "</Collection>\n</VTKFile>\n");
    vtu_free(&vtu);
    /* One sync for all the grids. */
    return job->count == graph->playback.frame_count && sink_settle(list) &&
           (syncfs(list->file.descriptor) == 0 || fail(folders->draft, job->problems));
}

/* Exchanges the final folder and the old one: atomically, where the file system can. */
static bool exchange(const struct folders *folders)
{
    if (renameat2(AT_FDCWD, folders->old, AT_FDCWD, folders->final, RENAME_EXCHANGE) == 0)
        return true;
    if ((errno != EINVAL && errno != ENOSYS) || rename(folders->final, folders->draft) != 0)
        return false;
    if (rename(folders->old, folders->final) == 0)
        return rename(folders->draft, folders->old) == 0;
    (void)rename(folders->draft, folders->final);
    return false;
}

/* Renames the folder and then the .pvd file. If the second rename fails, the first is undone. */
static bool publish(const struct folders *folders, struct sink *list)
{
    struct problems *problems = list->problems;
    bool had_one = access(folders->final, F_OK) == 0;
    bool placed = remove_folder(folders->old) && rename(folders->draft, folders->old) == 0 &&
                  (had_one ? exchange(folders) : rename(folders->old, folders->final) == 0);
    if (!placed) {
        fail(folders->final, problems);
        if (!had_one || access(folders->final, F_OK) == 0)
            remove_folder(folders->draft);
    }
    bool published = sink_close(list, placed);
    if (placed && !published &&
        !(had_one ? exchange(folders) : rename(folders->final, folders->old) == 0))
        return fail(folders->final, problems);
    return (remove_folder(folders->old) || fail(folders->old, problems)) && published;
}

static bool write_series(struct scene_graph *graph, struct export_job *job)
{
    struct folders folders;
    struct sink list;
    name_folders(&folders, job->output);
    if (!check_folder(folders.final, job->problems) ||
        !check_folder(folders.draft, job->problems) || !check_folder(folders.old, job->problems) ||
        !sink_open(&list, job->output, job->problems))
        return false;
    if (write_drafts(graph, job, &folders, &list))
        return publish(&folders, &list);
    remove_folder(folders.draft);
    return sink_close(&list, false);
}

bool export_pvd(struct export_job *job)
{
    struct scene_graph graph;
    bool written = scene_graph_open(&graph, job) && write_series(&graph, job);
    scene_graph_close(&graph);
    return written;
}
