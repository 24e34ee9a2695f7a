/* Grids of numbers, as spreadsheets and numerical libraries save them. */
#include <string.h>

#include "io/mesh/formats.h"
#include "io/mesh/scanner.h"
#include "sim/base/limits.h"

struct grid_reader {
    struct scanner scanner;
    const char *ends; /* of a cell */
    struct text numbers;
    struct grid grid;

    /* pandas labels the columns and the rows 0, 1, 2, in whole numbers. */
    bool has_labels;              /* the first line says so, with its empty corner */
    bool top_counts, side_counts; /* the first row could be such labels; the first column could */
};

/* A comment starts with "#" and a blank, since a spreadsheet's errors, such as #N/A, must not pass
 * for one. */
static bool ends_row(const char *at)
{
    return strchr("\r\n", at[0]) || (at[0] == '#' && strchr(" \t\r\n", at[1]));
}

/* Comments, rows with no cell filled, and the line on which Excel may name its separator. */
static bool holds_no_row(const char *line)
{
    return ends_row(line + strspn(line, " \t,;\"")) || strncmp(line, "sep=", 4) == 0;
}

/* Only one mark parts the cells of a file, so that a decimal comma is refused and not misread. A
 * space stands for any run of blanks. */
static const char *cell_ends_of(const char *line)
{
    size_t length = 0;
    while (!ends_row(line + length))
        length++;
    if (memchr(line, ';', length))
        return ";#\r\n";
    if (memchr(line, ',', length))
        return ",#\r\n";
    return memchr(line, '\t', length) && !memchr(line, ' ', length) ? "\t#\r\n" : " \t#\r\n";
}

/* Makes the next cell the scanner's word, without its blanks and quotes. Returns what follows. */
static const char *scan_cell(struct scanner *scanner, const char *at, const char *ends)
{
    const char *end = at + (*at == '#') + strcspn(at + (*at == '#'), ends),
               *next = end + (*end == ends[0]);
    while (end > at && strchr(" \t", end[-1]))
        end--;
    bool quoted = end - at >= 2 && at[0] == '"' && end[-1] == '"';
    scanner->word = at + quoted;
    scanner->length = (size_t)(end - quoted - scanner->word);
    return next;
}

static bool scanned_count(const struct scanner *scanner, uint32_t count)
{
    char digits[16];
    format_into(digits, sizeof digits, "%u", count);
    return scanned_is(scanner, digits);
}

static const char *skip_blanks(const struct grid_reader *reading, const char *at)
{
    return at + strspn(at, reading->ends[0] == '\t' ? " " : " \t");
}

/* Takes the line for a header if it is an empty corner and then 0, 1, 2 and so on. */
static bool read_header(struct grid_reader *reading)
{
    struct scanner cell = reading->scanner;
    const char *at = scan_cell(&cell, skip_blanks(reading, cell.word), reading->ends);
    uint32_t count = 0;
    bool is_header = cell.length == 0;
    for (; is_header && !ends_row(at = skip_blanks(reading, at)); count++) {
        at = scan_cell(&cell, at, reading->ends);
        is_header = scanned_count(&cell, count);
    }
    reading->grid.columns = count;
    return reading->has_labels = is_header;
}

static bool read_row(struct grid_reader *reading)
{
    struct scanner *scanner = &reading->scanner, start = *scanner;
    struct grid *grid = &reading->grid;
    const char *at = scanner->word;
    if (reading->has_labels)
        at = scan_cell(scanner, skip_blanks(reading, at), reading->ends);
    uint32_t count = 0;
    for (; !ends_row(at = skip_blanks(reading, at)); count++) {
        double number = 0;
        at = scan_cell(scanner, at, reading->ends);
        if (!scanned_number(scanner, &number) ||
            !scanner_collect(scanner, &reading->numbers, &number, sizeof number, LIMIT_ENTRIES,
                             "numbers"))
            return false;
        if (grid->rows == 0)
            reading->top_counts &= scanned_count(scanner, count);
        if (reading->side_counts)
            reading->side_counts = count == 0
                                       ? scanned_count(scanner, grid->rows)
                                       : strspn(scanner->word, "+-0123456789") < scanner->length;
    }
    if (grid->rows++ == 0 && !reading->has_labels)
        grid->columns = count;
    return count == grid->columns ||
           scanner_fail(&start, "this row has %u number%s, but the first has %u", count,
                        count == 1 ? "" : "s", grid->columns);
}

/* Without an empty corner cell, the labels 0, 1, 2 look like a ramp of heights. They are heights if
 * removing them would leave no grid, and always in text that a scene or a result stores. */
static bool check_labels(const struct grid_reader *reading, const struct scanner *first)
{
    bool top = reading->top_counts && reading->grid.rows > 2;
    bool side = reading->side_counts && reading->grid.columns > 2;
    return reading->has_labels || !first->source->is_file || !(top || side) ||
           scanner_fail(first,
                        "the first %s counts up from 0, as the %s that pandas writes does; save "
                        "with header=False, index=False, or if these are heights, write this 0 as "
                        "0.0",
                        top ? "row" : "column", top ? "header" : "index");
}

bool grid_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
                struct grid *grid)
{
    struct grid_reader reading = {scanner_of(inputs, source), .top_counts = true,
                                  .side_counts = true};
    struct scanner first = reading.scanner;
    bool read = true;
    do {
        if (holds_no_row(reading.scanner.word))
            continue;
        if (!reading.ends) {
            first = reading.scanner;
            reading.ends = cell_ends_of(first.word);
            if (read_header(&reading))
                continue;
        }
        read = read_row(&reading);
    } while (read && scan_line(&reading.scanner));
    read = read && check_labels(&reading, &first);
    *grid = reading.grid;
    if (read)
        grid->items = arena_copy(arena, reading.numbers.bytes,
                                 reading.numbers.length / sizeof(double), sizeof(double));
    text_free(&reading.numbers);
    return read && (grid->items || problem_of_memory(inputs->problems));
}
