#include "io/files/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/text.h"

enum { OWNER_BYTES = HOST_NAME_MAX + 32 };

/* A link whose process is gone is taken over. `host` ends in the colon. */
static enum lock_outcome judge_link(const char *link, const char *host)
{
    char owner[OWNER_BYTES] = {0};
    if (readlink(link, owner, sizeof owner - 1) < 0)
        return errno == ENOENT ? LOCK_TAKEN : LOCK_FOREIGN;
    if (strncmp(owner, host, strlen(host)) != 0)
        return LOCK_FOREIGN;
    long process = strtol(owner + strlen(host), NULL, 10);
    if (process > 0 && (kill((pid_t)process, 0) == 0 || errno != ESRCH))
        return LOCK_BUSY;
    unlink(link);
    return LOCK_TAKEN;
}

/* A file system with no links either leaves the file unguarded. */
static enum lock_outcome take_link(const char *path, char **made)
{
    char name[HOST_NAME_MAX + 1] = {0}, host[OWNER_BYTES], owner[OWNER_BYTES], link[PATH_MAX + 32];
    gethostname(name, sizeof name - 1);
    format_into(host, sizeof host, "%s:", name);
    format_into(owner, sizeof owner, "%s%ld", host, (long)getpid());
    format_into(link, sizeof link, "%s.lock", path);
    for (int attempt = 0; attempt < 2; attempt++) {
        if (symlink(owner, link) == 0) {
            *made = strdup(link);
            return LOCK_TAKEN;
        }
        if (errno != EEXIST)
            return LOCK_TAKEN;
        enum lock_outcome outcome = judge_link(link, host);
        if (outcome != LOCK_TAKEN)
            return outcome;
    }
    return LOCK_BUSY;
}

enum lock_outcome lock_take(int descriptor, const char *path, char **link)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor, F_OFD_SETLK, &whole) == 0)
        return LOCK_TAKEN;
    return errno == EAGAIN || errno == EACCES ? LOCK_BUSY : take_link(path, link);
}

void lock_release(char *link)
{
    if (link)
        unlink(link);
    free(link);
}
