#include "io/files/part_file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "io/files/lock.h"

bool path_discards(const char *path)
{
    struct stat status, null;
    return stat(path, &status) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == null.st_rdev;
}

bool paths_share_file(const char *a, const char *b)
{
    struct stat first, second;
    return b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool part_file_fail(struct part_file *file, int error)
{
    return problem_of_system(file->problems, "cannot write \"%s\": %s", file->path,
                             strerror(error ? error : EIO));
}

void path_follow_links(char target[PATH_MAX], const char *path)
{
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    format_into(target, PATH_MAX, "%s", path);
    ssize_t length = 0;
    for (int i = 0; i < MAX_LINKS && (length = readlink(target, link, sizeof link)) > 0; i++) {
        const char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        size_t start = slash ? (size_t)(slash + 1 - target) : 0;
        format_into(target + start, PATH_MAX - start, "%.*s", (int)length, link);
    }
}

static bool is_open_as(int stream, const struct stat *file)
{
    struct stat status;
    return fstat(stream, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

bool path_is_printed_to(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (is_open_as(STDOUT_FILENO, &status) || is_open_as(STDERR_FILENO, &status));
}

/* A symbolic link is followed, so that the rename replaces its target and not the link. */
static bool choose_paths(struct part_file *file, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    const char *objection = NULL;
    if (!exists && (errno == ELOOP || errno == ENAMETOOLONG))
        objection = errno == ELOOP ? "is a loop of symbolic links" : "has too long a name";
    else if (!path[0] || (exists && !S_ISREG(status.st_mode)))
        objection = "must be an ordinary file";
    else if (path_is_printed_to(path))
        objection = "is where standard output or standard error goes; name another file";
    if (objection) {
        problem_at(file->problems, NOWHERE, "the output \"%s\" %s", path, objection);
        return false;
    }
    char target[PATH_MAX];
    path_follow_links(target, path);
    file->path = strdup(target);
    if (!file->path || asprintf(&file->part_path, "%s.part", file->path) < 0) {
        file->part_path = NULL;
        problem_of_memory(file->problems);
        return false;
    }
    return !exists || access(file->path, W_OK) == 0 || part_file_fail(file, errno);
}

/* The writer that held the lock may have renamed the part between our open and our lock. */
static bool lock(struct part_file *file)
{
    file->descriptor = open(file->part_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file->descriptor < 0 && (errno == EISDIR || errno == ELOOP))
        return problem_of_system(file->problems, "cannot write \"%s\": the %s \"%s\" is in the way",
                                 file->path, errno == EISDIR ? "folder" : "link", file->part_path);
    if (file->descriptor < 0)
        return part_file_fail(file, errno);
    enum lock_outcome outcome = lock_take(file->descriptor, file->part_path, &file->lock_link);
    if (outcome == LOCK_FOREIGN)
        return problem_of_system(file->problems,
                                 "another machine is writing \"%s\"; if it has stopped, remove "
                                 "\"%s.lock\"",
                                 file->path, file->part_path);
    struct stat held, named;
    if (outcome == LOCK_BUSY || fstat(file->descriptor, &held) != 0 ||
        stat(file->part_path, &named) != 0 || held.st_ino != named.st_ino)
        return problem_of_system(file->problems, "another process is writing \"%s\"", file->path);
    return true;
}

static void release(struct part_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    lock_release(file->lock_link);
    free(file->path);
    free(file->part_path);
}

bool part_file_open(struct part_file *file, const char *path, struct problems *problems)
{
    *file = (struct part_file){.descriptor = -1, .problems = problems};
    if (!choose_paths(file, path) || !lock(file)) {
        release(file);
        return false;
    }
    struct stat earlier;
    if (stat(file->path, &earlier) == 0) /* some file systems have no permissions to set */
        (void)fchmod(file->descriptor, (earlier.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
    return true;
}

static double size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

double part_file_room(const struct part_file *file)
{
    struct statvfs disk;
    struct stat status;
    if (fstatvfs(file->descriptor, &disk) != 0 || fstat(file->descriptor, &status) != 0 ||
        disk.f_blocks == 0)
        return size_limit();
    double room = (double)disk.f_bavail * (double)disk.f_frsize + (double)status.st_size;
    return room < size_limit() ? room : size_limit();
}

bool part_file_reserve(struct part_file *file, size_t bytes)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return part_file_fail(file, errno);
    if ((double)status.st_size + (double)bytes > size_limit())
        return part_file_fail(file, EFBIG);
    /* Any other error means that the file system cannot reserve. */
    if (fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, status.st_size, (off_t)bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return part_file_fail(file, errno);
    return true;
}

/* Truncating to its own size gives back what was reserved and not used. */
bool part_file_settle(struct part_file *file)
{
    struct stat status;
    file->is_settled = file->is_settled || (fstat(file->descriptor, &status) == 0 &&
                                            ftruncate(file->descriptor, status.st_size) == 0 &&
                                            fsync(file->descriptor) == 0);
    return file->is_settled || part_file_fail(file, errno);
}

bool part_file_close(struct part_file *file, enum part_fate fate)
{
    assert(file->path && file->part_path);
    bool done = fate == PART_REMOVE || part_file_settle(file);
    if (done && (fate == PART_PUBLISH || fate == PART_PUBLISH_OR_KEEP))
        done = rename(file->part_path, file->path) == 0 || part_file_fail(file, errno);
    if ((fate == PART_REMOVE || (fate == PART_PUBLISH && !done)) && unlink(file->part_path) != 0)
        done = done && part_file_fail(file, errno);
    release(file);
    return done;
}

void part_file_tell_kept(const char *path, int64_t count, const char *things,
                         struct problems *problems)
{
    char part[PATH_MAX + sizeof ".part"], *message = problems->items[problems->count - 1].message;
    path_follow_links(part, path);
    format_into(part + strlen(part), sizeof ".part", ".part");
    size_t end = strlen(message);
    if (access(part, F_OK) == 0)
        format_into(message + end, sizeof problems->items->message - end,
                    "; \"%s\" keeps the %s so far (%" PRId64 ")", part, things, count);
}

bool part_file_is_left_over(const struct part_file *file)
{
    struct stat status;
    return fstat(file->descriptor, &status) == 0 && status.st_size > 0;
}

double part_file_seconds(const struct part_file *file)
{
    struct statx status;
    return statx(file->descriptor, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &status) == 0 &&
                   (status.stx_mask & STATX_BTIME) && status.stx_btime.tv_sec > 0
               ? (double)(status.stx_mtime.tv_sec - status.stx_btime.tv_sec)
               : 0;
}

/* Without a wait, the call leaves any failed write for fsync to report. */
void part_file_start_sync(const struct part_file *file)
{
    (void)sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool part_file_sync(struct part_file *file)
{
    return fsync(file->descriptor) == 0 || part_file_fail(file, errno);
}

bool part_file_open_successor(const struct part_file *file, struct part_file *successor)
{
    return part_file_open(successor, file->part_path, file->problems);
}

bool part_file_succeed(struct part_file *file, struct part_file *successor)
{
    if (fsync(successor->descriptor) != 0 || rename(successor->part_path, file->part_path) != 0) {
        part_file_fail(file, errno);
        part_file_close(successor, PART_REMOVE);
        return false;
    }
    int old = file->descriptor;
    file->descriptor = successor->descriptor;
    successor->descriptor = old;
    release(successor);
    return true;
}
