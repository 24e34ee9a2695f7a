/* Keeping a second writer out of a file.
 *
 * That takes a lock on its descriptor, which goes with the process. Where the file system has no
 * locks, it takes FILE.lock: a symbolic link whose text is the writer's host and process. */
#ifndef OHAOSIM_IO_FILES_LOCK_H
#define OHAOSIM_IO_FILES_LOCK_H

enum lock_outcome {
    LOCK_TAKEN,
    LOCK_BUSY,
    LOCK_FOREIGN /* the link is another host's, so it may have been left by a kill */
};

/* `link` is set to the path of any link that it made. */
enum lock_outcome lock_take(int descriptor, const char *path, char **link);
/* Removes and frees that, if there is one. */
void lock_release(char *link);

#endif
