/* Any CSV file with a time column as the data of a fit. */
#include <string.h>
#include <strings.h>

#include "io/base/csv.h"
#include "io/base/units.h"
#include "io/fit/observations.h"
#include "io/recording/log.h"
#include "sim/expr/inspect.h"

#define NO_COLUMN SIZE_MAX

struct table_column {
    size_t index;
    struct unit unit;
    struct channel *channel;
    uint32_t body; /* the first that its expression names, or NO_INDEX */
};

struct measured_table {
    struct csv csv;
    struct scene *scene;
    struct observations *data;
    struct recording_request request;
    struct table_column time, *columns;
    size_t count, body_column;
    const char *only_body; /* that the rows name, if the scene has none of that name */
};

static bool fail_at(const struct csv *csv, const struct csv_cell *cell, const char *format, ...)
    PRINTF_LIKE(3, 4);

static bool fail_at(const struct csv *csv, const struct csv_cell *cell, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_at_list(csv->problems, csv_place(csv, cell->start), format, arguments);
    va_end(arguments);
    return false;
}

/* By its whole heading; failing that, without its unit and in any case. */
static size_t find_column(const struct csv *csv, const char *name)
{
    for (int loosely = 0; loosely < 2; loosely++) {
        size_t found = NO_COLUMN;
        for (size_t i = 0; i < csv->header.cells.count; i++) {
            const struct csv_cell *cell = &csv->header.cells.items[i];
            struct heading heading = heading_split(cell->text);
            if (loosely ? heading.name_length != strlen(name) ||
                              strncasecmp(heading.name, name, heading.name_length) != 0
                        : strcmp(cell->text, name) != 0)
                continue;
            if (found != NO_COLUMN)
                fail_at(csv, cell, "two columns are named \"%s\"; rename one", name);
            found = i;
        }
        if (found != NO_COLUMN)
            return found;
    }
    return NO_COLUMN;
}

static bool fail_missing(const struct csv *csv, const char *name, const char *advice)
{
    struct nearest nearest = nearest_to(name);
    ARRAY_EACH(const struct csv_cell, cell, csv->header.cells)
        nearest_offer(&nearest, cell->text);
    return fail_at(csv, csv->header.cells.items, "there is no column \"%s\"%s", name,
                   advice ? advice : nearest_hint(&nearest));
}

/* `wanted` is empty where the expression's unit is not known. */
static bool read_unit(const struct csv *csv, struct table_column *column, const char *name,
                      const char *wanted)
{
    const struct csv_cell *cell = &csv->header.cells.items[column->index];
    struct heading heading = heading_split(cell->text);
    struct unit si;
    if (!heading.unit_length || strspn(heading.unit, "0123456789") == heading.unit_length)
        return true;
    bool is_known = *wanted && unit_parse(wanted, strlen(wanted), &si);
    if (is_known ? unit_parse_as(heading.unit, heading.unit_length, si.dimension, &column->unit)
                 : unit_parse(heading.unit, heading.unit_length, &column->unit))
        return true;
    return fail_at(csv, cell, "\"%.*s\" is no known unit of %s%s%s", (int)heading.unit_length,
                   heading.unit, name, is_known ? ", which is in " : "", is_known ? wanted : "");
}

static bool find_time(struct measured_table *table)
{
    const struct csv *csv = &table->csv;
    const char *said = table->request.columns;
    if (said && strncasecmp(said, "time=", 5) != 0)
        return problem_at(csv->problems, NOWHERE,
                          "with --observe, --columns names only the time, as in time=step");
    struct table_column *time = &table->time;
    time->index = said ? find_column(csv, said + 5) : NO_COLUMN;
    for (size_t i = 0; !said && time->index == NO_COLUMN && log_time_names[i]; i++)
        time->index = find_column(csv, log_time_names[i]);
    if (time->index == NO_COLUMN)
        return said ? fail_missing(csv, said + 5, NULL)
                    : fail_missing(csv, "time", "; name it with --columns time=NAME");
    double scale = table->request.time_scale;
    const struct csv_cell *cell = &csv->header.cells.items[time->index];
    struct heading heading = heading_split(cell->text);
    struct unit unit;
    time->unit = (struct unit){.factor = scale};
    if (scale == 1)
        return read_unit(csv, time, "time", "s");
    return !heading.unit_length ||
           !unit_parse_as(heading.unit, heading.unit_length, (struct dimension){.time = 1},
                          &unit) ||
           fabs(unit_read_number(unit, "1", NULL) / scale - 1) < 1e-9 ||
           fail_at(csv, cell, "this unit disagrees with --time-scale");
}

static void note_body(void *owner, uint32_t body)
{
    struct table_column *column = owner;
    column->body = column->body == NO_INDEX ? body : column->body;
}

static bool add_column(struct measured_table *table, struct table_column *column, const char *pair)
{
    struct scene *scene = table->scene;
    struct problems *problems = table->csv.problems;
    const char *sign = strrchr(pair, '=');
    if (!sign || sign == pair || !sign[1])
        return problem_at(problems, NOWHERE,
                          "--observe takes EXPR=COLUMN, as in ball.position.y=height, not \"%s\"",
                          pair);
    const char *text = arena_copy_text(&table->csv.arena, pair, (size_t)(sign - pair));
    const struct source *source = text ? source_of_text(&scene->inputs, "--observe", pair) : NULL;
    if (!source)
        return problem_of_memory(problems);
    struct expr_scope scope = scene_scope(scene, &scene->model);
    struct expr_error error = {0};
    const struct expr *expr = expr_compile(text, &scope, &error);
    if (!expr)
        return problem_at(problems, source_place_of(source, error.offset), "%s", error.message);
    if (expr_is_vector(expr))
        return problem_at(problems, source_place_of(source, 0),
                          "a column holds a number, and this is a vector; add .x, .y or .z");

    struct unit_text unit = expr_unit(expr, &scene->model);
    const char *name = sign + 1 + strspn(sign + 1, " ");
    *column = (struct table_column){find_column(&table->csv, name), UNIT_ONE,
                                    observations_add(table->data, text, unit.text), NO_INDEX};
    if (!column->channel)
        return problem_of_memory(problems);
    if (column->index == NO_COLUMN)
        return fail_missing(&table->csv, name, NULL);
    expr_visit_bodies(expr, &scene->model, note_body, column);
    if (table->request.conventions[CONVENTION_ANGLES] == ANGLES_IN_DEGREES &&
        strncmp(unit.text, "rad", 3) == 0)
        column->unit.factor = PI / 180;
    return read_unit(&table->csv, column, text, unit.text);
}

/* A gap is NaN. */
static bool read_cell(const struct csv *csv, const struct table_column *column, double *number)
{
    static const char *const gaps[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"};
    const struct csv_cell *cell = &csv->row.cells.items[column->index];
    *number = NAN;
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (strcasecmp(cell->text, gaps[i]) == 0)
            return true;
    if (text_is_number(cell->text))
        *number = unit_read_number(column->unit, cell->text, NULL);
    return isfinite(*number) ||
           fail_at(csv, cell, "\"%s\" is no finite number; for a gap, leave the cell empty",
                   cell->text);
}

/* In a file with a row for each body, a row counts only for the expressions about its body. */
static bool read_row_body(struct measured_table *table, uint32_t *body)
{
    *body = NO_INDEX;
    if (table->body_column == NO_COLUMN)
        return true;
    const struct csv_cell *cell = &table->csv.row.cells.items[table->body_column];
    *body = names_find(&table->scene->model.body_names, cell->text);
    if (*body == NO_INDEX && !table->only_body)
        table->only_body = arena_copy_text(&table->csv.arena, cell->text, cell->length);
    return *body != NO_INDEX || (table->only_body && strcmp(table->only_body, cell->text) == 0) ||
           fail_at(&table->csv, cell,
                   "the rows are of several bodies, and the scene has no body \"%s\"", cell->text);
}

static bool read_row(struct measured_table *table)
{
    const struct csv *csv = &table->csv;
    struct observation point = {0};
    uint32_t body;
    if (!read_cell(csv, &table->time, &point.time) || !read_row_body(table, &body))
        return false;
    point.time += table->request.time_offset;
    for (size_t i = 0; i < table->count; i++) {
        const struct table_column *column = &table->columns[i];
        if (body != NO_INDEX && column->body != NO_INDEX && body != column->body)
            continue;
        if (!read_cell(csv, column, &point.value))
            return false;
        if (isnan(point.value))
            continue;
        if (isnan(point.time))
            return fail_at(csv, &csv->row.cells.items[table->time.index],
                           "this row has a value and no time");
        if (!ARRAY_APPEND(&table->data->arena, column->channel->points, point))
            return problem_of_memory(csv->problems);
    }
    return true;
}

static bool check_request(struct recording_request request, struct problems *problems)
{
    if (recording_is_run_file(request.path))
        return problem_at(problems, NOWHERE,
                          "--observe names a column of a CSV file, and \"%s\" is a run file; leave "
                          "it out, or export the run as CSV",
                          request.path);
    const char *unused = request.bodies ? "--bodies" : NULL;
    for (int i = 0; i < CONVENTION_COUNT; i++)
        if (i != CONVENTION_ANGLES && request.conventions[i] != CHOICE_UNSAID)
            unused = convention_kinds[i].option;
    return !unused ||
           problem_at(problems, NOWHERE,
                      "%s is for a recording; with --observe, each expression says what its "
                      "column holds",
                      unused);
}

bool observations_read_table(struct observations *data, struct scene *scene,
                             struct recording_request request, const struct list *pairs,
                             struct problems *problems)
{
    struct inputs inputs = {.problems = problems};
    struct measured_table table = {.scene = scene, .data = data, .request = request};
    const struct source *source =
        check_request(request, problems) ? source_read_text(&inputs, request.path, NOWHERE) : NULL;
    if (source && csv_open(&table.csv, source, problems) && find_time(&table)) {
        table.body_column = find_column(&table.csv, "body");
        table.columns = ARENA_NEW(&table.csv.arena, struct table_column, pairs->count);
        if (!table.columns)
            problem_of_memory(problems);
        for (; problems->count == 0 && table.count < pairs->count; table.count++)
            add_column(&table, &table.columns[table.count], pairs->items[table.count]);
        while (problems->count == 0 && csv_next(&table.csv) && table.csv.row.cells.count)
            read_row(&table);
    }
    if (source)
        csv_close(&table.csv);
    arena_free(&inputs.arena);
    return problems->count == 0 &&
           observations_finish(data, request.path, scene->model.settings.dt, problems);
}
