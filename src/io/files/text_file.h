/* Writing a text file whole, or not at all. */
#ifndef OHAOSIM_IO_FILES_TEXT_FILE_H
#define OHAOSIM_IO_FILES_TEXT_FILE_H

#include "io/base/problems.h"

/* False after a problem, with any earlier file untouched. Text that has failed is one. */
bool text_file_write(const char *path, const struct text *text, struct problems *problems);
/* With its newline, to be freed. NULL unless it is an ordinary file that has one to read. */
char *text_file_first_line(const char *path);

#endif
