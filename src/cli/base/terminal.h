/* Text for people. Write errors on standard output are caught once, as the program ends. */
#ifndef OHAOSIM_CLI_BASE_TERMINAL_H
#define OHAOSIM_CLI_BASE_TERMINAL_H

#include <stdio.h>

#include "io/base/json_writer.h"
#include "io/base/problems.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_ERROR, STYLE_WARNING, STYLE_NOTE, STYLE_GOOD };

/* In colour on a terminal, unless NO_COLOR is set. */
void print_styled(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Text that may come from a file, with its control characters made harmless, padded to a width. */
void print_padded(const char *text, int width);
/* In characters. */
int text_width(const char *text);
/* Ends the line. The cursor starts at `column`, and further lines are indented as far. */
void print_wrapped(const char *text, int column);
/* Each line of the text after the prefix, as valid UTF-8 and without control characters. */
void print_lines(const char *prefix, const char *text);

/* Returns the errno of the first write to standard output that failed, or 0. */
int flush_output(void);
/* Prints the JSON as a line and frees it. False, having reported it, if memory ran out. */
bool print_json(struct json *json, struct problems *problems);
/* As a compiler would, on standard error. */
void print_problems(const struct problems *problems);
void report_problems(struct json *json, const char *key, const struct problems *problems);

#endif
