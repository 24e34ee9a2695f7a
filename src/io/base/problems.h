/* What went wrong, as values: the command decides how to show them. */
#ifndef OHAOSIM_IO_BASE_PROBLEMS_H
#define OHAOSIM_IO_BASE_PROBLEMS_H

#include <stdint.h>

#include "sim/base/text.h"

struct source;

/* Lines and columns count from 1, columns in characters. A line of 0 is the file as a whole. */
struct place {
    const struct source *source; /* may be NULL */
    uint32_t line, column;
};

/* It keeps copies, and so outlives its source. */
struct problem {
    char file[1024];
    uint32_t line, column;
    char message[640];
    char excerpt[400]; /* the line, or the part of it around the column */
    char caret[128];   /* to print under the excerpt */
};

enum { MAX_PROBLEMS = 20 };

/* Zeroed, it is empty. */
struct problems {
    struct problem items[MAX_PROBLEMS];
    size_t count;
    bool of_system; /* the machine failed, not the input */
};

/* Each returns false, for the caller to pass on. A second problem at one place is dropped. */
bool problem_at(struct problems *problems, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool problem_at_list(struct problems *problems, struct place place, const char *format,
                     va_list arguments) PRINTF_LIKE(3, 0);
bool problem_of_system(struct problems *problems, const char *format, ...) PRINTF_LIKE(2, 3);
bool problem_of_memory(struct problems *problems);

/* Appends them as a compiler prints errors: each with its position, its line and a caret. */
void problems_render(struct text *text, const struct problems *problems);

/* The same text, handed to `print` piece by piece, so that a terminal can colour it. It allocates
 * nothing, and so can report that memory ran out. */
enum problem_part { PROBLEM_POSITION, PROBLEM_SEVERITY, PROBLEM_TEXT, PROBLEM_CARET };
typedef void problem_printer(void *context, enum problem_part part, const char *piece);
void problems_print(const struct problems *problems, problem_printer *print, void *context);

#define NOWHERE ((struct place){0})

/* Whether there is no point in going on. */
static inline bool problems_are_final(const struct problems *problems)
{
    return problems->count == MAX_PROBLEMS || problems->of_system;
}

#endif
