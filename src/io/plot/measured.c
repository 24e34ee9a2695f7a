#include "io/plot/measured.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "io/base/csv.h"
#include "io/base/units.h"

struct column {
    const char *name, *unit; /* the unit is "" if the header gives none */
    const char *start;       /* of its header, in the source */
    ARRAY_OF(double) values;
    size_t numbers;
    const char *word, *word_start; /* the first cell that is neither a number nor a gap */
};

struct measured {
    struct chart *chart;
    struct problems *problems;
    const char *path;
    struct inputs inputs;
    struct csv csv;
    struct column *columns;
    size_t count;
    bool has_header;
    struct list chosen; /* the columns that the user named, x first */
};

const char *measured_path(struct chart *chart, const char *argument)
{
    const char *colon = strrchr(argument, ':');
    if (!colon || access(argument, F_OK) == 0)
        return argument;
    const char *path = arena_copy_text(&chart->arena, argument, (size_t)(colon - argument));
    return path ? path : argument;
}

static bool is_gap(const char *cell)
{
    static const char *const gaps[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "-"};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (strcasecmp(cell, gaps[i]) == 0)
            return true;
    return false;
}

static bool read_number(const char *cell, double *number)
{
    char *end = NULL;
    *number = unit_read_number(UNIT_ONE, cell, &end);
    return end != cell && !*end;
}

static void add_row(struct measured *table, const struct csv_row *row)
{
    for (size_t i = 0; i < table->count; i++) {
        struct column *column = &table->columns[i];
        const struct csv_cell *cell = &row->cells.items[i];
        double value = NAN;
        if (!is_gap(cell->text) && !read_number(cell->text, &value)) {
            value = NAN;
            if (!column->word) {
                column->word = chart_text(table->chart, "%s", cell->text);
                column->word_start = cell->start;
            }
        }
        column->numbers += isfinite(value) != 0;
        ARRAY_APPEND(&table->chart->arena, column->values, value);
    }
}

static bool read_columns(struct measured *table)
{
    struct chart *chart = table->chart;
    const struct csv_row *header = &table->csv.header;
    table->count = header->cells.count;
    table->columns = ARENA_NEW(&chart->arena, struct column, table->count);
    if (!table->columns)
        return problem_of_memory(table->problems);
    ARRAY_EACH(const struct csv_cell, cell, header->cells)
        table->has_header |= !is_gap(cell->text) && !read_number(cell->text, &(double){0});
    for (size_t i = 0; i < table->count; i++) {
        const struct csv_cell *cell = &header->cells.items[i];
        struct heading heading = heading_split(cell->text);
        table->columns[i] = (struct column){
            table->has_header ? chart_text(chart, "%.*s", (int)heading.name_length, heading.name)
                              : chart_text(chart, "%zu", i + 1),
            heading.unit ? chart_text(chart, "%.*s", (int)heading.unit_length, heading.unit) : "",
            cell->start};
    }
    if (!table->has_header)
        add_row(table, header);
    while (csv_next(&table->csv) && table->csv.row.cells.count)
        add_row(table, &table->csv.row);
    return !table->problems->count && (!chart->arena.failed || problem_of_memory(table->problems));
}

/* "abs(x)" reads as a name and a unit, so the whole heading is tried too. */
static bool is_named(const struct measured *table, const struct column *column, const char *name)
{
    return strcasecmp(column->name, name) == 0 ||
           strcmp(table->csv.header.cells.items[column - table->columns].text, name) == 0 ||
           (strcmp(name, "time") == 0 && strcasecmp(column->name, "t") == 0);
}

static struct column *find_column(const struct measured *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (is_named(table, &table->columns[i], name))
            return &table->columns[i];
    return NULL;
}

static bool choose_columns(struct measured *table, const char *names)
{
    for (size_t length = 0; *names; names += length) {
        names += 1 + strspn(names + 1, " ");
        length = strcspn(names, ",");
        const char *name = chart_text(table->chart, "%.*s", (int)length, names);
        struct column *column = find_column(table, name);
        if (!column)
            return problem_at(table->problems, csv_place(&table->csv, table->columns[0].start),
                              "--overlay: there is no column \"%s\"", name);
        list_append(&table->chosen, &table->chart->arena, column);
    }
    return table->chosen.count != 1 ||
           problem_at(table->problems, NOWHERE,
                      "--overlay takes the column for x and then those for y, as in %s:t,height",
                      table->path);
}

/* In the axis's units, where both have one. NULL after a problem. */
static const double *values_for(struct measured *table, const struct column *column,
                                const struct axis *axis)
{
    struct problems *problems = table->problems;
    struct unit from = UNIT_ONE, to = UNIT_ONE;
    if (axis->categories.count)
        problem_at(problems, NOWHERE, "--overlay needs numbers, and \"%s\" takes words",
                   axis->name);
    else if (column->word)
        problem_at(problems, csv_place(&table->csv, column->word_start),
                   "\"%s\" in the column \"%s\" is not a number", column->word, column->name);
    else if (!column->numbers)
        problem_at(problems, csv_place(&table->csv, column->start),
                   "the column \"%s\" has no numbers", column->name);
    else if (column->unit[0] && axis->units && axis->units[0] &&
             unit_parse(axis->units, strlen(axis->units), &to) &&
             !unit_parse_as(column->unit, strlen(column->unit), to.dimension, &from) &&
             unit_parse(column->unit, strlen(column->unit), &(struct unit){0}))
        problem_at(problems, csv_place(&table->csv, column->start),
                   "the column \"%s\" is in %s, and the axis of \"%s\" in %s; choose columns as in "
                   "--overlay %s:X,Y",
                   column->name, column->unit, axis->name, axis->units, table->path);
    if (problems->count)
        return NULL;
    double *values = ARENA_NEW(&table->chart->arena, double, column->values.count);
    if (!values) {
        problem_of_memory(problems);
        return NULL;
    }
    bool converts = memcmp(&from.dimension, &to.dimension, sizeof to.dimension) == 0;
    double factor =
        converts ? unit_read_number(from, "1", NULL) / unit_read_number(to, "1", NULL) : 1;
    for (size_t i = 0; i < column->values.count; i++)
        values[i] = column->values.items[i] * factor;
    return values;
}

static bool add_points(struct measured *table, struct panel *panel, const struct column *across,
                       const struct column *column, bool is_alone)
{
    struct chart *chart = table->chart;
    const double *x = values_for(table, across, &panel->x);
    const double *y = x ? values_for(table, column, &panel->y) : NULL;
    if (!y)
        return false;
    size_t before = 0;
    for (size_t i = 0; i < panel->series.count; i++)
        before += ((const struct series *)panel->series.items[i])->pen.hollow;
    const struct series *own = panel->series.count == 1 ? panel->series.items[0] : NULL;
    if (own && !own->shades && !own->pen.hollow && !panel->legend.count && !chart->legend.count)
        CHART_ADD(chart, panel->legend, struct legend_entry, "simulation", own->pen);
    struct pen pen = {STROKE_DOTS, before ? palette_colour(before + 4) : COLOUR_INK, before, true};
    const char *file = file_name_of(table->path), *label = column->name;
    if (is_alone && (!table->has_header || before || is_named(table, column, panel->y.name)))
        label = file;
    else if (!table->has_header)
        label = chart_text(chart, "%s, column %s", file, column->name);
    CHART_ADD(chart, panel->series, struct series, pen, x, y, column->values.count);
    CHART_ADD(chart, panel->legend, struct legend_entry, label, pen);
    return true;
}

static bool panel_shows(const struct measured *table, const struct panel *panel,
                        const struct column *column)
{
    bool shows = is_named(table, column, panel->y.name);
    for (size_t i = 0; i < panel->legend.count; i++) {
        const struct legend_entry *entry = panel->legend.items[i];
        shows |= !entry->pen.hollow && is_named(table, column, entry->label);
    }
    return shows;
}

/* The first column that has a name and numbers, unless one is named as the axis is. */
static const struct column *column_across(const struct measured *table, const struct panel *panel)
{
    const struct column *named =
        table->chosen.count ? table->chosen.items[0] : find_column(table, panel->x.name);
    for (size_t i = 0; !named && i < table->count; i++)
        if (table->columns[i].name[0] && table->columns[i].numbers)
            return &table->columns[i];
    return named ? named : table->columns;
}

static bool is_candidate(const struct measured *table, const struct column *column)
{
    for (size_t i = 1; i < table->chosen.count; i++)
        if (table->chosen.items[i] == column)
            return true;
    return !table->chosen.count && column->name[0] && column->numbers;
}

/* Returns how many columns it drew. */
static size_t fill_panel(struct measured *table, struct panel *panel, bool by_name)
{
    const struct column *across = column_across(table, panel);
    struct list drawn = {0};
    for (struct column *column = table->columns; column < table->columns + table->count; column++)
        if (column != across && is_candidate(table, column) &&
            (!by_name || panel_shows(table, panel, column)))
            list_append(&drawn, &table->chart->arena, column);
    for (size_t i = 0; i < drawn.count; i++)
        if (!add_points(table, panel, across, drawn.items[i], drawn.count == 1))
            break;
    return drawn.count;
}

static bool fill_panels(struct measured *table)
{
    struct chart *chart = table->chart;
    bool is_single = chart->panel_count == 1;
    size_t drawn = 0;
    for (size_t i = 0; i < chart->panel_count && !(is_single && table->chosen.count); i++)
        drawn += fill_panel(table, &chart->panels[i], true);
    if (!drawn && is_single)
        drawn = fill_panel(table, chart->panels, false);
    if (drawn)
        return !table->problems->count;
    struct place header = csv_place(&table->csv, table->columns[0].start);
    if (is_single)
        return problem_at(table->problems, header, "--overlay needs two columns of numbers");
    return problem_at(table->problems, header,
                      "no column is named as one of the %zu panels is, such as \"%s\"; rename one, "
                      "or choose one panel with --value",
                      chart->panel_count, chart->panels[0].y.name);
}

bool chart_add_measured(struct chart *chart, const char *argument, struct problems *problems)
{
    struct measured table = {chart, problems, measured_path(chart, argument),
                             .inputs.problems = problems};
    const struct source *source = source_read_text(&table.inputs, table.path, NOWHERE);
    bool added = source && csv_open(&table.csv, source, problems) && read_columns(&table) &&
                 choose_columns(&table, argument + strlen(table.path)) && fill_panels(&table);
    if (source)
        csv_close(&table.csv);
    arena_free(&table.inputs.arena);
    return added;
}
