#include "cli/base/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/base/unicode.h"

enum { LINE_WIDTH = 100 };

static bool takes_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && refusal[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void print_styled(FILE *stream, enum style style, const char *format, ...)
{
    static const char *const codes[] = {"",           "\033[1m",    "\033[1;31m",
                                        "\033[1;33m", "\033[1;36m", "\033[32m"};
    bool coloured = style != STYLE_PLAIN && takes_colour(stream);
    va_list arguments;
    va_start(arguments, format);
    (void)fputs(coloured ? codes[style] : "", stream);
    (void)vfprintf(stream, format, arguments);
    (void)fputs(coloured ? "\033[0m" : "", stream);
    va_end(arguments);
}

static int span_width(const char *text, size_t length)
{
    int width = 0;
    for (size_t i = 0; i < length; i++)
        width += !utf8_continues(text[i]);
    return width;
}

int text_width(const char *text)
{
    return span_width(text, strlen(text));
}

static void print_span(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        putchar((unsigned char)text[i] < ' ' ? ' ' : text[i]);
}

void print_padded(const char *text, int width)
{
    print_span(text, strlen(text));
    printf("%*s", width > text_width(text) ? width - text_width(text) : 0, "");
}

void print_wrapped(const char *text, int column)
{
    for (int at = column; *text; text += strspn(text, " \n")) {
        size_t length = strcspn(text, " \n");
        if (at > column && at + 1 + span_width(text, length) > LINE_WIDTH)
            at = printf("\n%*s", column, "") - 1;
        else if (at > column)
            at += printf(" ");
        print_span(text, length);
        at += span_width(text, length);
        text += length;
    }
    putchar('\n');
}

void print_lines(const char *prefix, const char *text)
{
    while (*text) {
        printf("%s", prefix);
        while (*text && *text != '\n') {
            size_t size = utf8_character_size(text);
            print_span(size ? text : "?", size ? size : 1);
            text += size ? size : 1;
        }
        putchar('\n');
        text += *text == '\n';
    }
}

/* ferror keeps no errno, so the first one is saved here. */
int flush_output(void)
{
    static int error;
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        error = errno ? errno : EIO;
    return error;
}

bool print_json(struct json *json, struct problems *problems)
{
    bool whole = !json->text.failed;
    if (whole)
        puts(text_string(&json->text));
    flush_output();
    text_free(&json->text);
    return whole || problem_of_memory(problems);
}

static void print_problem_part(void *stream, enum problem_part part, const char *piece)
{
    static const enum style styles[] = {[PROBLEM_POSITION] = STYLE_BOLD,
                                        [PROBLEM_SEVERITY] = STYLE_ERROR,
                                        [PROBLEM_TEXT] = STYLE_PLAIN,
                                        [PROBLEM_CARET] = STYLE_GOOD};
    print_styled(stream, styles[part], "%s", piece);
}

void print_problems(const struct problems *problems)
{
    problems_print(problems, print_problem_part, stderr);
}

void report_problems(struct json *json, const char *key, const struct problems *problems)
{
    json_open(json, key, '[');
    for (const struct problem *problem = problems->items;
         problem < problems->items + problems->count; problem++) {
        json_open(json, NULL, '{');
        if (problem->file[0])
            json_string(json, "file", problem->file);
        if (problem->line) {
            json_integer(json, "line", problem->line);
            json_integer(json, "column", problem->column);
        }
        json_string(json, "message", problem->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}
