#include "io/base/csv_writer.h"

#include <math.h>
#include <string.h>

/* Leading apostrophes are skipped, so '=x is escaped too, and reading removes exactly one. */
static bool looks_like_formula(const char *text)
{
    text += strspn(text, "' \n");
    return *text && strchr("=+-@\t\r", *text);
}

/* Blanks and the other separators are quoted too, for readers that trim or guess. */
void csv_add_text(struct text *line, const char *text)
{
    const char *quote = strpbrk(text, ",;|#\" \t\r\n") ? "\"" : "";
    text_add(line, quote);
    text_add(line, looks_like_formula(text) ? "'" : "");
    for (; *text; text++)
        text_append(line, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    text_add(line, quote);
}

void csv_add_number(struct text *line, double number)
{
    if (isfinite(number))
        text_add_number(line, number);
    else
        text_add(line, isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

const char *csv_plain_text(const char *cell)
{
    return cell + (*cell == '\'' && looks_like_formula(cell));
}
