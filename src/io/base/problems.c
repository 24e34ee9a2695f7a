#include "io/base/problems.h"

#include <assert.h>
#include <string.h>

#include "io/base/source.h"

enum { SHOWN_BEFORE = 60, SHOWN_IN_ALL = 96 }; /* characters of a long line */

static const char *next_character(const char *at)
{
    do
        at++;
    while (utf8_continues(*at));
    return at;
}

static void quote_line(struct problem *problem, const char *at)
{
    for (uint32_t line = 1; line < problem->line && *at; at++)
        line += source_ends_line(at);
    uint32_t column = 1;
    for (; column + SHOWN_BEFORE < problem->column && *at; column++)
        at = next_character(at);

    size_t length = 0, indent = 0;
    for (int shown = 0; shown < SHOWN_IN_ALL && *at && *at != '\n' && *at != '\r'; shown++) {
        size_t size = (size_t)(next_character(at) - at);
        if (size > 4)
            break;
        memcpy(problem->excerpt + length, (unsigned char)*at < ' ' ? " " : at, size);
        length += size;
        at += size;
        indent += column++ < problem->column;
    }
    memset(problem->caret, ' ', indent);
    problem->caret[indent] = '^';
}

bool problem_at_list(struct problems *problems, struct place place, const char *format,
                     va_list arguments)
{
    if (problems_are_final(problems))
        return false;
    const char *file = place.source ? place.source->path : "";
    struct problem *problem = &problems->items[problems->count];
    *problem = (struct problem){.line = place.line, .column = place.column};
    format_into(problem->file, sizeof problem->file, "%s", file);
    format_list_into(problem->message, sizeof problem->message, format, arguments);
    for (const struct problem *old = problems->items; place.source && old < problem; old++)
        if (old->line == place.line && old->column == place.column &&
            strcmp(old->file, file) == 0 &&
            (place.line || strcmp(old->message, problem->message) == 0))
            return false;

    problems->count++;
    if (place.source && place.line)
        quote_line(problem, place.source->text);
    return false;
}

bool problem_at(struct problems *problems, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_at_list(problems, place, format, arguments);
    va_end(arguments);
    return false;
}

bool problem_of_system(struct problems *problems, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_at_list(problems, NOWHERE, format, arguments);
    va_end(arguments);
    problems->of_system = true;
    return false;
}

bool problem_of_memory(struct problems *problems)
{
    return problem_of_system(problems, "out of memory");
}

void problems_print(const struct problems *problems, problem_printer *print, void *context)
{
    assert(problems->count <= MAX_PROBLEMS);
    char piece[sizeof(struct problem)];
    for (const struct problem *problem = problems->items;
         problem < problems->items + problems->count; problem++) {
        if (problem->line)
            format_into(piece, sizeof piece, "%s:%u:%u: ", problem->file, problem->line,
                        problem->column);
        else
            format_into(piece, sizeof piece, "%s: ", problem->file[0] ? problem->file : "ohaosim");
        print(context, PROBLEM_POSITION, piece);
        print(context, PROBLEM_SEVERITY, "error: ");
        format_into(piece, sizeof piece, "%s\n", problem->message);
        print(context, PROBLEM_TEXT, piece);
        if (!problem->excerpt[0])
            continue;
        format_into(piece, sizeof piece, "%5u | %s\n      | ", problem->line, problem->excerpt);
        print(context, PROBLEM_TEXT, piece);
        format_into(piece, sizeof piece, "%s\n", problem->caret);
        print(context, PROBLEM_CARET, piece);
    }
    if (problems->count == MAX_PROBLEMS) {
        format_into(piece, sizeof piece, "ohaosim: stopped after %d errors\n", MAX_PROBLEMS);
        print(context, PROBLEM_TEXT, piece);
    }
}

static void append_piece(void *text, enum problem_part part, const char *piece)
{
    (void)part;
    text_add(text, piece);
}

void problems_render(struct text *text, const struct problems *problems)
{
    problems_print(problems, append_piece, text);
}
