#include "io/regression/suite.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/regression/baseline.h"

/* The folders that are not to be entered: those being read, and the baselines'. */
struct barred {
    struct stat status;
    const struct barred *next;
};

/* NULL after a problem. */
static char *join(struct suite *suite, const char *folder, const char *name, const char *ending)
{
    size_t length = strlen(folder), size = length + strlen(name) + strlen(ending) + 2;
    char *path = ARENA_NEW(&suite->arena, char, size);
    if (path)
        format_into(path, size, "%s%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "",
                    name, ending);
    else
        problem_of_memory(suite->problems);
    return path;
}

/* Drops each "." and each doubled slash. False if the path leaves the current folder. */
static bool tidy(char *name, size_t size, const char *path)
{
    name[0] = '\0';
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/"), used = strlen(name);
        if (length == 0 || span_is(part, length, ".."))
            return false;
        if (!span_is(part, length, "."))
            format_into(name + used, size - used, "%s%.*s", used ? "/" : "", (int)length, part);
        part += length;
    }
    return true;
}

/* The path from the current folder, less any steps up: it is the same however the scene was named,
 * and cannot lead out of the baselines' folder. */
static bool name_scene(char name[PATH_MAX], const char *path)
{
    char here[PATH_MAX], there[PATH_MAX];
    if (tidy(name, PATH_MAX, path))
        return true;
    if (!realpath(".", here) || !realpath(path, there))
        return false;
    /* A folder that holds the current one has no name left. */
    size_t shared = 0, i = 0, length = strlen(there);
    if (strncmp(here, there, length) == 0 && (length == 1 || strchr("/", here[length]))) {
        name[0] = '\0';
        return true;
    }
    for (; here[i] && here[i] == there[i]; i++)
        shared = here[i] == '/' ? i + 1 : shared;
    format_into(name, PATH_MAX, "%s", there + (!here[i] && there[i] == '/' ? i + 1 : shared));
    return true;
}

static void refuse_path(struct suite *suite, const char *path)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG)
        problem_at(suite->problems, NOWHERE, "cannot read \"%s\": %s", path, strerror(errno));
    else
        problem_of_system(suite->problems, "cannot read \"%s\": %s", path, strerror(errno));
}

static void keep_scene(struct suite *suite, struct suite_scene scene, const char *baseline)
{
    struct suite_scene *kept = arena_copy(&suite->arena, &scene, 1, sizeof scene);
    if (!kept ||
        !names_set(&suite->names, &suite->arena, baseline, (uint32_t)suite->scenes.count) ||
        !list_append(&suite->scenes, &suite->arena, kept))
        problem_of_memory(suite->problems);
}

static void add_scene(struct suite *suite, const char *path, const struct stat *status)
{
    char name[PATH_MAX];
    if (!name_scene(name, path))
        format_into(name, sizeof name, "%s", path + strspn(path, "./"));
    const char *baseline = join(suite, suite->baselines ? suite->baselines : "", name, ".json");
    if (!baseline)
        return;
    uint32_t earlier = names_find(&suite->names, baseline);
    if (earlier != NO_INDEX) {
        const struct suite_scene *other = suite->scenes.items[earlier];
        if (other->device == status->st_dev && other->inode == status->st_ino)
            return;
        if (suite->baselines)
            problem_at(suite->problems, NOWHERE,
                       "\"%s\" and \"%s\" would share the baseline \"%s\"; test them from a folder "
                       "that holds both",
                       other->path, path, baseline);
    }
    struct suite_scene scene = {path, suite->baselines ? baseline : NULL, status->st_dev,
                                status->st_ino};
    keep_scene(suite, scene, baseline);
}

static bool ends_with(const char *name, const char *ending)
{
    size_t length = strlen(name), tail = strlen(ending);
    return length >= tail && strcasecmp(name + length - tail, ending) == 0;
}

bool suite_takes_name(const char *name)
{
    return ends_with(name, ".yaml") || ends_with(name, ".yml") ||
           (ends_with(name, ".json") && !ends_with(name, ".schema.json"));
}

/* Baselines and JSON Schemas say what they are in their first lines, wherever they are kept. */
static bool declares(const char *path, const char *format)
{
    char start[128] = "";
    FILE *file = ends_with(path, ".json") ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    (void)fclose(file); /* it was only read */
    return strstr(start, format);
}

static bool is_baseline(const char *path)
{
    return declares(path, "\"" BASELINE_FORMAT "\"");
}

static bool declares_other_format(const char *path)
{
    return is_baseline(path) || declares(path, "://json-schema.org/");
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool is_barred(const struct barred *barred, const struct stat *status)
{
    for (; barred; barred = barred->next)
        if (barred->status.st_dev == status->st_dev && barred->status.st_ino == status->st_ino)
            return true;
    return false;
}

/* Returns how many scenes it came across. A broken link with a scene's name is one, and fails. */
static size_t add_folder(struct suite *suite, const char *folder, const struct barred *barred)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_shown, compare_names);
    if (count < 0)
        refuse_path(suite, folder);
    size_t found = 0;
    for (int i = 0; i < count; i++) {
        const char *path = join(suite, folder, entries[i]->d_name, "");
        free(entries[i]);
        struct stat status = {0};
        bool exists = path && stat(path, &status) == 0;
        if (exists && S_ISDIR(status.st_mode)) {
            if (!is_barred(barred, &status))
                found += add_folder(suite, path, &(struct barred){status, barred});
        } else if (path && suite_takes_name(path) &&
                   (!exists || (S_ISREG(status.st_mode) && !declares_other_format(path)))) {
            add_scene(suite, path, &status);
            found++;
        }
    }
    free(entries);
    return found;
}

void suite_add(struct suite *suite, const char *path)
{
    struct barred baselines = {0}, top = {0};
    if (suite->baselines && stat(suite->baselines, &baselines.status) == 0)
        top.next = &baselines;
    size_t known = suite->problems->count;
    if (strcmp(path, "-") != 0 && stat(path, &top.status) != 0)
        refuse_path(suite, path);
    else if (!S_ISDIR(top.status.st_mode))
        add_scene(suite, path, &top.status);
    else if (add_folder(suite, path, &top) == 0 && suite->problems->count == known)
        problem_at(suite->problems, NOWHERE,
                   "there is no scene in \"%s\": no .yaml, .yml or .json file", path);
}

static bool is_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* `name` is the folder's, among the baselines. A path that leads up shares its name with one that
 * does not, so a scene is gone only if it is at neither. */
static void add_gone(struct suite *suite, const char *folder, const char *name)
{
    const char *kept = join(suite, suite->baselines, name, "");
    struct dirent **entries = NULL;
    int count = kept ? scandir(kept, &entries, is_shown, compare_names) : 0;
    if (count < 0 && errno != ENOENT && errno != ENOTDIR)
        refuse_path(suite, kept);
    for (int i = 0; i < count; i++) {
        const char *baseline = join(suite, kept, entries[i]->d_name, "");
        char *path = join(suite, folder, entries[i]->d_name, "");
        char *inner = join(suite, name, entries[i]->d_name, "");
        free(entries[i]);
        struct stat status;
        if (!baseline || !path || !inner || lstat(baseline, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode)) {
            add_gone(suite, path, inner);
        } else if (S_ISREG(status.st_mode) && names_find(&suite->names, baseline) == NO_INDEX &&
                   is_baseline(baseline)) {
            path[strlen(path) - strlen(".json")] = inner[strlen(inner) - strlen(".json")] = '\0';
            if (is_absent(path) && is_absent(inner))
                keep_scene(suite, (struct suite_scene){path, baseline, .is_gone = true}, baseline);
        }
    }
    free(entries);
}

void suite_add_gone(struct suite *suite, const char *path)
{
    char name[PATH_MAX];
    struct stat status;
    if (suite->baselines && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
        name_scene(name, path))
        add_gone(suite, path, name);
}
