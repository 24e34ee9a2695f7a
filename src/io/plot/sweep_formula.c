/* To the expression language a variable is a constant, so the text is compiled for each value. */
#include "io/plot/sweep_formula.h"

#include <ctype.h>
#include <string.h>

#include "io/base/source.h"
#include "sim/expr/expr.h"

enum { MAX_DEPTH = 32 }; /* of params that are defined by others */

struct evaluation {
    const struct sweep_columns *table;
    struct arena scratch;
    size_t run, sample;
    int depth;
    const struct sweep_column *series, *first; /* among the columns that were read */
    bool reads_several;
};

/* A column's name, such as bodies.ball.mass, need not be one that the language allows. In `masked`
 * each is as many underscores, so that a name's place there is its place in `text`. */
struct masked_text {
    struct evaluation *evaluation;
    const char *text, *masked;
};

static bool continues_name(const char *at)
{
    return isdigit((unsigned char)*at) || expr_name_length(at);
}

static size_t match_length(const char *at, const char *name)
{
    size_t length = strlen(name);
    return strncmp(at, name, length) == 0 && !continues_name(at + length) &&
                   at[length + strspn(at + length, " ")] != '('
               ? length
               : 0;
}

/* The longest name that starts here. Of equals the last, as in sweep_columns_find. */
static const struct sweep_column *column_at(const struct sweep_columns *table, const char *at,
                                            size_t *length)
{
    static const char prefix[] = "params.";
    const struct sweep_column *found = NULL;
    *length = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct sweep_column *column = table->columns.items[i];
        const char *name = column->axis.name;
        size_t matched = match_length(at, name);
        if (!matched && strncmp(name, prefix, strlen(prefix)) == 0)
            matched = match_length(at, name + strlen(prefix));
        if (matched && matched >= *length) {
            found = column;
            *length = matched;
        }
    }
    return found;
}

static char *mask_columns(struct evaluation *evaluation, const char *text)
{
    char *masked = arena_copy_text(&evaluation->scratch, text, strlen(text));
    for (size_t at = 0, length = 0; masked && text[at]; at += length ? length : 1) {
        if (column_at(evaluation->table, text + at, &length))
            memset(masked + at, '_', length);
        else
            length = expr_name_length(text + at) + expr_number_length(text + at);
    }
    return masked;
}

static enum lookup read_column(struct evaluation *evaluation, const struct sweep_column *column,
                               struct variable *variable, struct expr_error *error)
{
    if (column->axis.categories.count) {
        format_into(error->message, sizeof error->message, "\"%s\" takes words, not numbers",
                    column->axis.name);
        return LOOKUP_FAILED;
    }
    if (column->samples && evaluation->series && evaluation->series->width != column->width) {
        format_into(error->message, sizeof error->message,
                    "the series \"%s\" and \"%s\" differ in length", evaluation->series->axis.name,
                    column->axis.name);
        return LOOKUP_FAILED;
    }
    evaluation->series = column->samples ? column : evaluation->series;
    evaluation->reads_several |= evaluation->first && evaluation->first != column;
    evaluation->first = evaluation->first ? evaluation->first : column;
    size_t cell = evaluation->run * column->width + (column->samples ? evaluation->sample : 0);
    *variable = (struct variable){vec(column->values[cell], 0, 0)};
    return LOOKUP_FOUND;
}

static const struct expr *compile(struct evaluation *evaluation, const char *text,
                                  struct expr_error *error);

/* A param that was not varied may follow one that was, so its own text is evaluated for the run. */
static enum lookup read_param(struct evaluation *evaluation, const struct sweep_param *param,
                              struct variable *variable, struct expr_error *error)
{
    struct expr_error inner = {0};
    const struct expr *expr =
        ++evaluation->depth < MAX_DEPTH ? compile(evaluation, param->text, &inner) : NULL;
    evaluation->depth--;
    if (!expr) {
        format_into(error->message, sizeof error->message,
                    "the param \"%s\" cannot be worked out from the table; make it a metric",
                    param->name);
        return LOOKUP_FAILED;
    }
    *variable = (struct variable){expr_evaluate(expr, NULL), expr_is_vector(expr)};
    return LOOKUP_FOUND;
}

static enum lookup find_name(void *owner, const char *name, size_t length,
                             struct variable *variable, struct expr_error *error)
{
    const struct masked_text *masked = owner;
    const struct sweep_columns *table = masked->evaluation->table;
    size_t matched = 0;
    const struct sweep_column *column =
        column_at(table, masked->text + (name - masked->masked), &matched);
    if (column)
        return read_column(masked->evaluation, column, variable, error);
    for (size_t i = 0; i < table->params.count; i++) {
        const struct sweep_param *param = table->params.items[i];
        if (span_is(name, length, param->name))
            return read_param(masked->evaluation, param, variable, error);
    }
    return LOOKUP_MISSING;
}

static void offer_names(void *owner, struct nearest *nearest)
{
    const struct sweep_columns *table = ((const struct masked_text *)owner)->evaluation->table;
    for (size_t i = 0; i < table->columns.count; i++)
        nearest_offer(nearest, ((const struct sweep_column *)table->columns.items[i])->axis.name);
    for (size_t i = 0; i < table->params.count; i++)
        nearest_offer(nearest, ((const struct sweep_param *)table->params.items[i])->name);
}

static const struct expr *compile(struct evaluation *evaluation, const char *text,
                                  struct expr_error *error)
{
    struct masked_text masked = {evaluation, text, mask_columns(evaluation, text)};
    struct expr_scope scope = {&evaluation->scratch, .strict = true, .find = find_name,
                               .offer_names = offer_names, .owner = &masked};
    return masked.masked ? expr_compile(masked.masked, &scope, error) : NULL;
}

static void report(const struct sweep_columns *table, const char *option, const char *text,
                   const struct expr_error *error, struct problems *problems)
{
    struct inputs inputs = {.problems = problems};
    struct text names = {0};
    const struct source *source = source_of_text(&inputs, option, text);
    sweep_columns_list(table, &names);
    if (source)
        problem_at(problems, source_place_of(source, error->offset), "%s; the sweep has %s",
                   error->message, text_string(&names));
    text_free(&names);
    arena_free(&inputs.arena);
}

static bool evaluate(struct evaluation *evaluation, struct sweep_column *column,
                     struct expr_error *error)
{
    for (size_t i = 0; i < evaluation->table->runs * column->width; i++) {
        evaluation->run = i / column->width;
        evaluation->sample = i % column->width;
        arena_reset(&evaluation->scratch);
        const struct expr *expr = compile(evaluation, column->axis.name, error);
        if (!expr)
            return false;
        column->values[i] = expr_number(expr, NULL);
    }
    return true;
}

/* One that tells a parameter's values apart stands for it, and is drawn as it would be. */
static void find_role(struct sweep_column *column, const struct evaluation *evaluation,
                      struct arena *arena)
{
    const struct sweep_column *source = evaluation->reads_several ? NULL : evaluation->first;
    column->role = source && source->role == COLUMN_PARAMETER ? COLUMN_PARAMETER : COLUMN_METRIC;
    column_find_levels(column, evaluation->table->runs, arena);
    if (source && column->level_count == source->level_count)
        column->stands_for = source;
    else
        column->role = COLUMN_METRIC;
}

const struct sweep_column *sweep_column_for(const struct sweep_columns *table, struct chart *chart,
                                            const char *option, const char *text,
                                            struct problems *problems)
{
    const struct sweep_column *named = sweep_columns_find(table, text);
    if (named)
        return named;
    struct evaluation evaluation = {table};
    struct expr_error error = {0};
    struct sweep_column *column = NULL;
    const struct expr *expr = compile(&evaluation, text, &error);
    if (expr && expr_is_vector(expr)) {
        format_into(error.message, sizeof error.message, "this is a vector, not a number");
    } else if (expr) {
        const struct sweep_column *series = evaluation.series;
        size_t width = series ? series->width : 1;
        column = arena_copy(&chart->arena, series ? series : &(struct sweep_column){.width = 1}, 1,
                            sizeof *column);
        double *values = arena_allocate(&chart->arena, table->runs, width * sizeof(double));
        if (column) {
            column->axis = (struct axis){text, ""};
            column->values = values;
            column->had_wild_values |= evaluation.first && evaluation.first->had_wild_values;
        }
        if (column && values && evaluate(&evaluation, column, &error))
            find_role(column, &evaluation, &chart->arena);
        else
            column = NULL;
    }
    if (chart->arena.failed || evaluation.scratch.failed)
        problem_of_memory(problems);
    else if (!column)
        report(table, option, text, &error, problems);
    arena_free(&evaluation.scratch);
    return problems->count ? NULL : column;
}
