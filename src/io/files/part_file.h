/* Writing FILE by way of FILE.part, so that an earlier FILE survives any failure.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_FILES_PART_FILE_H
#define OHAOSIM_IO_FILES_PART_FILE_H

#include <limits.h>

#include "io/base/problems.h"

struct part_file {
    char *path, *part_path;
    int descriptor;  /* holds the lock that keeps a second writer out */
    char *lock_link; /* or else this does: see lock.h */
    bool is_settled;
    struct problems *problems;
};

/* Whether whatever is written to this path is thrown away, as by /dev/null. */
bool path_discards(const char *path);
/* Whether standard output or standard error goes to it. */
bool path_is_printed_to(const char *path);
/* Whether both lead to one file that exists. The second may be NULL. */
bool paths_share_file(const char *a, const char *b);
/* Where a symbolic link leads, though nothing may be there yet. Any other path is copied. */
void path_follow_links(char target[PATH_MAX], const char *path);

/* Creates and locks the part, with the permissions of an earlier FILE. After a failure there is
 * nothing to close. */
bool part_file_open(struct part_file *file, const char *path, struct problems *problems);
/* How many bytes the file may grow to. */
double part_file_room(const struct part_file *file);
/* Makes sure that this many more bytes can be written. */
bool part_file_reserve(struct part_file *file, size_t bytes);
/* Reports that a write failed with this errno. */
bool part_file_fail(struct part_file *file, int error);

/* Whether it holds anything: an earlier writer left it. */
bool part_file_is_left_over(const struct part_file *file);
/* From its creation to its last write; 0 where the file system does not tell. */
double part_file_seconds(const struct part_file *file);
/* Lets the disk start on what has been written, so that a later sync has little to wait for. */
void part_file_start_sync(const struct part_file *file);
/* Puts what has been written on the disk. */
bool part_file_sync(struct part_file *file);
/* A part that a killed writer left cannot be added to. These two write another beside it, as a part
 * file of its own, and then put that in its place. */
bool part_file_open_successor(const struct part_file *file, struct part_file *successor);
bool part_file_succeed(struct part_file *file, struct part_file *successor);

/* Ends the writing, and leaves nothing for closing to do but to give the file its name. */
bool part_file_settle(struct part_file *file);

/* A part that cannot be published is removed, unless it is worth resuming from. */
enum part_fate { PART_PUBLISH, PART_PUBLISH_OR_KEEP, PART_KEEP, PART_REMOVE };

bool part_file_close(struct part_file *file, enum part_fate fate);
/* Adds to the last problem how many frames or runs the part of this output holds. */
void part_file_tell_kept(const char *path, int64_t count, const char *things,
                         struct problems *problems);

#endif
