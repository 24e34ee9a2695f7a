/* Reading text word by word, for the formats in this folder. */
#ifndef OHAOSIM_IO_MESH_SCANNER_H
#define OHAOSIM_IO_MESH_SCANNER_H

#include "io/base/source.h"

struct scanner {
    struct problems *problems;
    const struct source *source;
    const char *word; /* the last that was read, or where one was looked for */
    size_t length;
};

static inline struct scanner scanner_of(struct inputs *inputs, const struct source *source)
{
    return (struct scanner){inputs->problems, source, source->text};
}

/* Steps to the next word on this line, if there is one. "#" starts a comment, and a backslash at
 * the end of a line joins the next to it. */
bool scan_word(struct scanner *scanner);

/* Steps to the start of the next line, or gives false at the end of the text. */
bool scan_line(struct scanner *scanner);

/* Whatever the case of its letters. */
bool scanned_is(const struct scanner *scanner, const char *word);

/* The word as a finite decimal number. */
bool scanned_number(const struct scanner *scanner, double *number);

/* Each reports a problem at the word, and gives false. */
bool scanner_fail(const struct scanner *scanner, const char *format, ...) PRINTF_LIKE(2, 3);
bool scanner_expected(const struct scanner *scanner, const char *wanted);

/* Appends to an array that grows in a text, unless it has `most` items already. */
bool scanner_collect(const struct scanner *scanner, struct text *array, const void *item,
                     size_t size, size_t most, const char *things);

#endif
