#include "io/base/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_ROWS = 64, MAX_DECIMAL_POWER = 400 };

/* Added to the score of a candidate header that has as many cells as the row under it. */
#define FITS_ITS_ROWS (SIZE_MAX / 2)

struct place csv_place(const struct csv *csv, const char *at)
{
    return source_place_of(csv->source, (size_t)(at - csv->source->text));
}

static bool is_blank(const struct csv *csv, char c)
{
    return (c == ' ' || c == '\t') && (c != csv->separator || c == ' ');
}

static bool ends_cell(const struct csv *csv, char c)
{
    return c == csv->separator || c == '\n' || c == '\r' || c == '\0' ||
           (c == '\t' && csv->separator == ' ');
}

static void skip_blanks(struct csv *csv)
{
    while (is_blank(csv, *csv->at))
        csv->at++;
}

/* These three return what is wrong at csv->at, or NULL. */
static const char *read_quoted(struct csv *csv, struct text *texts)
{
    const char *at = csv->at + 1;
    for (; at[0] != '"' || at[1] == '"'; at++) {
        if (!*at)
            return "this quote is never closed";
        at += *at == '"';
        text_append(texts, at, 1);
    }
    csv->at = at + 1;
    if (csv->separator != ' ')
        skip_blanks(csv);
    return ends_cell(csv, *csv->at) ? NULL : "text goes on after the closing quote";
}

/* Between spaces, a unit in brackets belongs to the name before it. */
static const char *end_of_unquoted(const struct csv *csv, const char *at)
{
    while (!ends_cell(csv, *at))
        at++;
    if (csv->separator != ' ')
        return at;
    const char *unit = at + strspn(at, " ");
    if (*unit != '(' && *unit != '[')
        return at;
    for (unit += strcspn(unit, ")]\r\n"); !ends_cell(csv, *unit);)
        unit++;
    return unit;
}

/* Whether another cell follows in this row. It stops on the last character before that cell. */
static bool find_separator(struct csv *csv)
{
    if (csv->separator != ' ')
        return *csv->at == csv->separator;
    skip_blanks(csv);
    bool more = !ends_cell(csv, *csv->at);
    csv->at -= more;
    return more;
}

static const char *read_cell(struct csv *csv, struct csv_row *row)
{
    skip_blanks(csv);
    const char *start = csv->at, *error = NULL;
    size_t before = row->texts.length;
    if (*start == '"') {
        error = read_quoted(csv, &row->texts);
    } else {
        const char *end = end_of_unquoted(csv, start);
        csv->at = end;
        while (end > start && is_blank(csv, end[-1]))
            end--;
        text_append(&row->texts, start, (size_t)(end - start));
    }
    ARRAY_APPEND(&csv->arena, row->cells,
                 ((struct csv_cell){.length = row->texts.length - before, .start = start}));
    text_append(&row->texts, "", 1);
    return error;
}

/* The next row in which some cell is filled. It has no cells at the end of the file. */
static const char *read_row(struct csv *csv, struct csv_row *row)
{
    const char *error = NULL;
    bool filled = false;
    while (!filled && !error && *csv->at) {
        row->cells.count = 0;
        text_truncate(&row->texts, 0);
        if (csv->separator == ' ' && strncmp(csv->at, "# ", 2) == 0)
            csv->at += 2; /* as numpy.savetxt starts its header */
        for (bool more = true; more && !error; csv->at += !error && *csv->at) {
            error = read_cell(csv, row);
            more = !error && find_separator(csv);
        }
        filled = row->texts.length > row->cells.count;
    }
    csv->arena.failed |= row->texts.failed;
    if (!filled || error || csv->arena.failed)
        row->cells.count = 0;
    const char *text = row->texts.bytes;
    ARRAY_EACH(struct csv_cell, cell, row->cells) {
        cell->text = text;
        text += cell->length + 1;
    }
    return error;
}

/* If the text is a decimal number: its decimal mark, or its end if it has none. Otherwise NULL. */
static const char *find_mark(const char *text)
{
    static const char digits[] = "0123456789";
    text += *text == '-' || *text == '+';
    const char *mark = text + strspn(text, digits), *end = mark;
    bool marked = *mark == '.' || *mark == ',';
    if (marked)
        end += 1 + strspn(mark + 1, digits);
    if (end - text == marked)
        return NULL;
    if (*end == 'e' || *end == 'E') {
        end += 1 + (end[1] == '-' || end[1] == '+');
        end += strspn(end, digits);
    }
    return *end ? NULL : marked ? mark : end;
}

bool csv_digits(const char *cell, struct csv_digits *digits)
{
    const char *mark = find_mark(cell);
    if (!mark)
        return false;
    const char *end = cell + strcspn(cell, "eE"), *first = cell + strspn(cell, "+-0.,");
    mark = mark < end ? mark : end;
    double power = *end ? (double)strtol(end + 1, NULL, 10) : 0;
    double last = power - (double)(mark < end ? end - mark - 1 : 0);
    power += (double)(mark - first - (first <= mark));
    *digits = (struct csv_digits){(int)fmax(fmin(power, MAX_DECIMAL_POWER), -MAX_DECIMAL_POWER),
                                  (int)fmax(fmin(last, MAX_DECIMAL_POWER), -MAX_DECIMAL_POWER)};
    return true;
}

double csv_place_value(int power)
{
    double value = 1;
    for (int i = 0; i < abs(power); i++)
        value *= 10;
    return power < 0 ? 1 / value : value;
}

static size_t count_numbers(const struct csv_row *row)
{
    size_t numbers = 0;
    ARRAY_EACH(const struct csv_cell, cell, row->cells)
        numbers += find_mark(cell->text) != NULL;
    return numbers;
}

/* The number of cells up to the last filled one; 0 if any is a number, which rules out a header. */
static size_t header_width(const struct csv_row *row)
{
    size_t width = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        if (find_mark(row->cells.items[i].text))
            return 0;
        width = row->cells.items[i].length ? i + 1 : width;
    }
    return width;
}

struct layout {
    char separator;
    const char *header;
    size_t score;
};

/* The header is the first of the widest rows of names. One that is as long as the row under it
 * beats one that is not. Any prose has spaces, so with those that row must hold numbers too. */
static void try_separator(struct csv *csv, const char *top, char separator, struct layout *best)
{
    csv->separator = separator;
    csv->at = top;
    struct layout above = {0};
    size_t cells_above = 0;
    for (int i = 0; i < MAX_TITLE_ROWS; i++) {
        const char *start = csv->at;
        if (read_row(csv, &csv->row))
            csv->at += strcspn(csv->at, "\r\n");
        if (above.score > 1 && csv->row.cells.count == cells_above &&
            (separator != ' ' || count_numbers(&csv->row) > 1))
            above.score += FITS_ITS_ROWS;
        if (above.score > best->score || (above.score == best->score && above.header &&
                                          above.score > 1 && above.header < best->header))
            *best = above;
        above = (struct layout){separator, start, header_width(&csv->row)};
        cells_above = csv->row.cells.count;
    }
}

/* Excel may name the separator on a line of its own. */
static struct layout find_layout(struct csv *csv)
{
    const char *top = csv->source->text + strspn(csv->source->text, "\r\n");
    const char *separators = ",;\t|";
    char named[2] = {0};
    if (strncmp(top, "sep=", 4) == 0 && top[4] && strchr(separators, top[4])) {
        named[0] = top[4];
        separators = named;
        top += 5;
    }
    struct layout best = {separators[0], top};
    for (; *separators; separators++)
        try_separator(csv, top, *separators, &best);
    struct layout spaced = {0};
    if (!named[0] && best.score < FITS_ITS_ROWS)
        try_separator(csv, top, ' ', &spaced);
    return spaced.score > FITS_ITS_ROWS && spaced.score - FITS_ITS_ROWS > best.score ? spaced
                                                                                     : best;
}

static bool read_checked(struct csv *csv, struct csv_row *row)
{
    const char *error = read_row(csv, row);
    if (csv->arena.failed)
        return problem_of_memory(csv->problems);
    return !error || problem_at(csv->problems, csv_place(csv, csv->at), "%s", error);
}

/* Whether the row is a header too: two of its names are the header's, or its only one. */
static bool echoes_header(const struct csv *csv)
{
    size_t filled = 0, shared = 0;
    ARRAY_EACH(const struct csv_cell, cell, csv->row.cells) {
        bool found = false;
        ARRAY_EACH(const struct csv_cell, name, csv->header.cells)
            found |= cell->length && strcmp(cell->text, name->text) == 0;
        filled += cell->length > 0;
        shared += found;
        if (shared == 2 || filled > MAX_TITLE_ROWS)
            break;
    }
    return shared == 2 || (shared == 1 && filled == 1);
}

/* Rows that are skipped as a title must not be data, as they are where two tables were joined. */
static bool check_title(struct csv *csv, const char *header)
{
    size_t width = csv->header.cells.count;
    const char *resume = csv->at;
    bool under_names = false;
    for (csv->at = csv->source->text; !read_row(csv, &csv->row) && csv->at <= header;) {
        const struct csv_cell *cells = csv->row.cells.items;
        size_t numbers = count_numbers(&csv->row);
        bool as_wide = width > 1 && csv->row.cells.count == width && cells[width - 1].length;
        bool is_prose = csv->separator == ' ' && 2 * numbers <= csv->row.cells.count;
        if (numbers > 0 && (under_names || (!is_prose && (numbers > 1 || as_wide))))
            return problem_at(csv->problems, csv_place(csv, cells->start),
                              "this row has numbers, but comes before the names of the columns on "
                              "line %u",
                              csv_place(csv, csv->header.cells.items->start).line);
        under_names |= echoes_header(csv);
    }
    csv->at = resume;
    return true;
}

/* numpy.savetxt writes the header as a comment. */
static void uncomment(struct csv_cell *name)
{
    if (strncmp(name->text, "# ", 2) == 0) {
        name->text += 2;
        name->length -= 2;
    }
}

bool csv_open(struct csv *csv, const struct source *source, struct problems *problems)
{
    *csv = (struct csv){.source = source, .problems = problems};
    struct layout layout = find_layout(csv);
    csv->separator = layout.separator;
    csv->at = layout.header;
    if (!read_checked(csv, &csv->header))
        return false;
    if (csv->header.cells.count == 0)
        return problem_at(problems, csv_place(csv, source->text),
                          "a table needs a header and at least one row");
    uncomment(csv->header.cells.items);
    return check_title(csv, layout.header);
}

/* As in 1,250 or 12.500. */
static bool may_group_thousands(const char *text, const char *mark)
{
    text += *text == '-' || *text == '+';
    return mark > text && mark - text <= 3 && *text != '0' && strlen(mark) == 4;
}

/* A number that may group thousands cannot be read in a file that also uses the other mark. */
static bool settle_mark(struct csv *csv, const struct csv_cell *cell)
{
    char *mark = (char *)find_mark(cell->text);
    if (!mark || !*mark)
        return true;
    struct csv_mark *own = &csv->marks[*mark == ','], *other = &csv->marks[*mark != ','];
    own->used = cell->start;
    if (may_group_thousands(cell->text, mark))
        own->doubtful = cell->start;
    else
        own->certain = true;
    if (other->doubtful || (own->doubtful && other->used))
        return problem_at(csv->problems, csv_place(csv, cell->start),
                          "%s has another decimal mark than the number on line %u; use one mark, "
                          "and do not group thousands",
                          cell->text,
                          csv_place(csv, other->doubtful ? other->doubtful : other->used).line);
    *mark = '.';
    return true;
}

/* Spreadsheets write semicolons where the decimal mark is a comma. The mark that does not go with
 * the separator is believed only if some number cannot be a whole one with grouped thousands. */
static bool check_unusual_mark(struct csv *csv)
{
    const struct csv_mark *mark = &csv->marks[csv->separator != ';'];
    if (!mark->doubtful || mark->certain)
        return true;
    const char *number = mark->doubtful + (*mark->doubtful == '"');
    return problem_at(csv->problems, csv_place(csv, mark->doubtful),
                      "%.*s may have a decimal mark or grouped thousands; do not group thousands, "
                      "or give some number a fourth decimal",
                      (int)strspn(number, "+-.,0123456789"), number);
}

bool csv_next(struct csv *csv)
{
    if (!read_checked(csv, &csv->row))
        return false;
    const struct csv_cell *cells = csv->row.cells.items, *names = csv->header.cells.items;
    size_t count = csv->row.cells.count, wanted = csv->header.cells.count;
    while (count > wanted && cells[count - 1].length == 0)
        count--;
    if (count > 0 && count != wanted)
        return problem_at(csv->problems, csv_place(csv, cells->start),
                          "this row has %zu cell%s, but the header on line %u has %zu%s", count,
                          count == 1 ? "" : "s", csv_place(csv, names->start).line, wanted,
                          count > wanted && csv->separator == ','
                              ? "; between commas, a decimal mark is a point, as in 1.5"
                              : "");
    csv->row.cells.count = count;
    for (size_t i = 0; csv->separator != ',' && i < count; i++)
        if (!settle_mark(csv, &cells[i]))
            return false;
    return count > 0 || check_unusual_mark(csv);
}

void csv_close(struct csv *csv)
{
    text_free(&csv->header.texts);
    text_free(&csv->row.texts);
    arena_free(&csv->arena);
}
