#include "io/files/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/files/part_file.h"

bool text_file_write(const char *path, const struct text *text, struct problems *problems)
{
    if (text->failed)
        return problem_of_memory(problems);
    if (path_discards(path))
        return true;
    struct part_file file;
    if (!part_file_open(&file, path, problems))
        return false;
    /* A killed writer may have left a longer part. */
    bool written = ftruncate(file.descriptor, 0) == 0 || part_file_fail(&file, errno);
    for (size_t done = 0; written && done < text->length;) {
        ssize_t count = write(file.descriptor, text->bytes + done, text->length - done);
        written = count > 0 || part_file_fail(&file, errno);
        done += (size_t)count;
    }
    return part_file_close(&file, written ? PART_PUBLISH : PART_REMOVE) && written;
}

char *text_file_first_line(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    if (getline(&line, &(size_t){0}, file) < 0) {
        free(line);
        line = NULL;
    }
    (void)fclose(file);
    return line;
}
