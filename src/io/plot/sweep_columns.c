#include "io/plot/sweep_columns.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "io/scene/catalogue.h"
#include "io/scene/scene.h"
#include "io/sweep/reader.h"
#include "sim/expr/inspect.h"
#include "sim/measure/measurement.h"

enum { WILD = 100 }; /* times the largest value of any sound run */

/* Where a column's values lie in a row. */
struct feed {
    struct sweep_column column;
    size_t field, component;
    struct name_index categories;
};

static const char *metric_units(struct chart *chart, const struct scene *scene, const char *name)
{
    for (size_t i = 0; scene && i < scene->model.metrics.count; i++) {
        const struct measurement *metric = scene->model.metrics.items[i];
        if (strcmp(metric->name, name) == 0)
            return chart_units(chart, expr_unit(metric->value.expr, &scene->model).text);
    }
    return "";
}

/* Of a path such as bodies.ball.mass, if every entry that has such a key agrees on them. */
static const char *parameter_units(const char *path)
{
    const char *dot = strrchr(path, '.'), *units = NULL;
    struct catalogue catalogue;
    catalogue_collect(&catalogue);
    for (size_t i = 0; dot && strncmp(path, "params.", 7) != 0 && i < catalogue.count; i++) {
        const struct key_table *keys = catalogue.topics[i].table;
        const struct key *key = keys ? key_table_find(keys, dot + 1) : NULL;
        if (key && (!key->unit || (units && strcmp(units, key->unit) != 0)))
            return "";
        units = key ? key->unit : units;
    }
    return units ? units : "";
}

static void add_feeds(struct sweep_columns *table, struct chart *chart,
                      const struct sweep_layout *layout, size_t index, const struct scene *scene)
{
    const struct sweep_field *field = &layout->fields[index];
    struct sweep_column column = {index < FIRST_PARAMETER        ? COLUMN_BOOKKEEPING
                                  : index < layout->first_metric ? COLUMN_PARAMETER
                                                                 : COLUMN_METRIC};
    const char *name = strrchr(field->path, '/') + 1;
    if (column.role != COLUMN_BOOKKEEPING)
        name = field_name(field);
    else if (field->type != H5_INTEGER && field->type != H5_REAL)
        return;
    column.axis.units = chart_units(chart, field->units ? field->units : "");
    if (!column.axis.units[0] && column.role != COLUMN_BOOKKEEPING)
        column.axis.units = column.role == COLUMN_METRIC
                                ? metric_units(chart, scene, name)
                                : chart_units(chart, parameter_units(name));
    column.width = field->scale ? field->width : 1;
    if (field->scale) {
        column.samples = arena_copy(&chart->arena, field->samples, field->width, sizeof(double));
        column.is_timed = strcmp(strrchr(field->scale, '.'), ".time") == 0;
    }
    size_t components = field->scale ? 1 : field->width;
    for (size_t i = 0; i < components; i++) {
        column.axis.name = components == 1 ? chart_text(chart, "%s", name)
                                           : chart_text(chart, "%s.%c", name, "xyz"[i]);
        column.values = arena_allocate(&chart->arena, table->runs, column.width * sizeof(double));
        CHART_ADD(chart, table->columns, struct feed, column, index, i);
    }
}

static double category_of(struct chart *chart, struct feed *feed, const char *text)
{
    struct list *categories = &feed->column.axis.categories;
    uint32_t index = names_find(&feed->categories, text);
    if (index != NO_INDEX)
        return index;
    char *kept = arena_copy_text(&chart->arena, text, strlen(text));
    if (kept && names_set(&feed->categories, &chart->arena, kept, (uint32_t)categories->count))
        list_append(categories, &chart->arena, kept);
    return (double)categories->count - 1;
}

static void read_row(struct sweep_columns *table, struct chart *chart,
                     const struct sweep_layout *layout, const struct sweep_row *row, size_t run)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        struct feed *feed = table->columns.items[i];
        const void *cell = row_cell(layout, row, feed->field);
        double *values = feed->column.values + run * feed->column.width;
        enum h5_type type = layout->fields[feed->field].type;
        if (type == H5_TEXT)
            *values = category_of(chart, feed, cell);
        else if (type == H5_INTEGER)
            *values = (double)*(const int64_t *)cell;
        else
            memcpy(values, (const double *)cell + feed->component,
                   feed->column.width * sizeof(double));
    }
}

static void drop_wild_values(struct sweep_column *column, const struct sweep_columns *table)
{
    size_t count = table->runs * column->width;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (table->status[i / column->width] == 0 && isfinite(column->values[i]))
            largest = fmax(largest, fabs(column->values[i]));
    for (size_t i = 0; largest > 0 && i < count; i++)
        if (table->status[i / column->width] != 0 && fabs(column->values[i]) > WILD * largest) {
            column->values[i] = NAN;
            column->had_wild_values = true;
        }
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Three or more positive levels, each the same multiple of the last, over a factor of 10. */
static bool is_geometric(const double *levels, size_t count)
{
    bool is = count > 2 && levels[0] > 0 && levels[count - 1] >= 10 * levels[0];
    for (size_t i = 2; is && i < count; i++)
        is = fabs(levels[i] / levels[i - 1] * levels[0] / levels[1] - 1) < 1e-3;
    return is;
}

/* Positive levels over three decades, most of which a linear axis would crowd at its start. */
static bool is_crowded(const double *levels, size_t count)
{
    return count > 2 && levels[0] > 0 && levels[count - 1] >= 1000 * levels[0] &&
           levels[count - 1] >= 20 * levels[(count - 1) / 2];
}

void column_find_levels(struct sweep_column *column, size_t runs, struct arena *arena)
{
    double *levels = column->levels = ARENA_NEW(arena, double, runs);
    size_t finite = 0;
    if (!levels || column->samples)
        return;
    for (size_t run = 0; run < runs; run++)
        if (isfinite(column->values[run]))
            levels[finite++] = column->values[run];
    qsort(levels, finite, sizeof *levels, compare_numbers);
    column->axis.whole_numbers = finite > 0;
    for (size_t i = 0; i < finite; i++) {
        column->axis.whole_numbers &= levels[i] == floor(levels[i]);
        if (i == 0 || levels[i] != levels[column->level_count - 1])
            levels[column->level_count++] = levels[i];
    }
    column->axis.log =
        column->role == COLUMN_PARAMETER &&
        (is_geometric(levels, column->level_count) || is_crowded(levels, column->level_count));
}

size_t column_level(const struct sweep_column *column, size_t run)
{
    const double *level = isfinite(column->values[run])
                              ? bsearch(&column->values[run], column->levels, column->level_count,
                                        sizeof(double), compare_numbers)
                              : NULL;
    return level ? (size_t)(level - column->levels) : column->level_count;
}

/* Of one vector's components, the one that takes the most values stands for it. */
static void find_followers(struct sweep_columns *table)
{
    struct feed *leader = NULL;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct feed *feed = table->columns.items[i];
        if (leader && feed->component > 0 &&
            feed->column.level_count <= leader->column.level_count) {
            feed->column.follows = true;
            continue;
        }
        if (leader && feed->component > 0)
            leader->column.follows = true;
        leader = feed;
    }
}

/* A scene that this version cannot load only costs the metrics their units. */
static void add_columns(struct sweep_columns *table, struct chart *chart,
                        const struct sweep_layout *layout)
{
    struct problems ignored = {0};
    struct scene *scene =
        scene_load((struct scene_request){"/scene", layout->scene, .is_stored = true}, &ignored);
    for (size_t i = 0; i < layout->field_count; i++)
        add_feeds(table, chart, layout, i, scene);
    if (scene && scene->description && scene->description[0])
        table->description = chart_text(chart, "%s", scene->description);
    scene_free(scene);

    cJSON *tree = cJSON_Parse(layout->scene);
    const char *method =
        cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(tree, "sweep"), "method"));
    table->is_grid = !method || strcmp(method, "grid") == 0;
    const cJSON *param = NULL;
    cJSON_ArrayForEach(param, cJSON_GetObjectItem(tree, "params"))
        if (cJSON_IsString(param) || cJSON_IsNumber(param))
            CHART_ADD(chart, table->params, struct sweep_param,
                      chart_text(chart, "%s", param->string),
                      cJSON_IsString(param) ? chart_text(chart, "%s", param->valuestring)
                                            : chart_text(chart, "%.17g", param->valuedouble));
    cJSON_Delete(tree);
}

bool sweep_columns_read(struct sweep_columns *table, struct chart *chart, const char *path,
                        bool keeps_wild, struct problems *problems)
{
    struct sweep_reader reader;
    *table = (struct sweep_columns){0};
    if (sweep_reader_open(&reader, path, problems) && !reader.file.failed) {
        table->runs = (size_t)reader.committed;
        table->planned_runs = reader.layout.runs;
        add_columns(table, chart, &reader.layout);
        const struct sweep_row *row = NULL;
        for (size_t run = 0; !chart->arena.failed && (row = sweep_reader_next(&reader)); run++)
            read_row(table, chart, &reader.layout, row, run);
    }
    sweep_reader_close(&reader);
    if (problems->count)
        return false;
    if (table->runs == 0)
        return problem_at(problems, NOWHERE, "\"%s\" has no finished run yet", path);
    for (size_t i = 0; i < table->columns.count && !chart->arena.failed; i++) {
        struct sweep_column *column = table->columns.items[i];
        if (column->role == COLUMN_BOOKKEEPING && strcmp(column->axis.name, "status") == 0)
            table->status = column->values;
        if (column->role == COLUMN_METRIC && table->status && !keeps_wild)
            drop_wild_values(column, table);
        column_find_levels(column, table->runs, &chart->arena);
    }
    find_followers(table);
    return !chart->arena.failed || problem_of_memory(problems);
}

/* From the last, so that a metric named `time` comes before the table's own. */
const struct sweep_column *sweep_columns_find(const struct sweep_columns *table, const char *name)
{
    for (size_t i = table->columns.count; i-- > 0;) {
        const struct sweep_column *column = table->columns.items[i];
        if (strcmp(column->axis.name, name) == 0)
            return column;
    }
    return NULL;
}

void sweep_columns_list(const struct sweep_columns *table, struct text *names)
{
    for (size_t i = 0; i < table->columns.count; i++)
        text_format(names, "%s%s", i ? ", " : "",
                    ((const struct sweep_column *)table->columns.items[i])->axis.name);
}
