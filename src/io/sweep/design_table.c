#include "io/sweep/design_table.h"

#include <string.h>
#include <strings.h>

/* What pandas, R and spreadsheets write for a value that is missing. */
static bool is_missing(const char *text)
{
    static const char *const marks[] = {"", "NA", "NaN", "N/A", "#N/A"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasecmp(text, marks[i]) == 0)
            return true;
    return false;
}

static bool is_bracketed_number(const char *text)
{
    return text[0] == '(' && strcmp(text + 1 + strspn(text + 1, "0123456789.,"), ")") == 0;
}

static void move_to(struct node *node, struct place place)
{
    node->place = place;
    size_t count = node->kind == NODE_MAP ? 2 * (size_t)node->count : node->count;
    for (size_t i = 0; i < count; i++)
        if (node->items[i]->place.source != place.source)
            move_to(node->items[i], place);
}

/* A cell in brackets is a vector or a mapping, as it would be after --set. */
static struct node *read_cell(struct loader *loader, const struct node *key, struct node *cell)
{
    if (is_missing(cell->text)) {
        loader_fail(loader, cell, "this row has no value for \"%s\"", key->text);
        return NULL;
    }
    if (is_bracketed_number(cell->text)) {
        loader_fail(
            loader, cell,
            "%s may be an accountant's negative number; write it with a sign or without brackets",
            cell->text);
        return NULL;
    }
    if (!strchr("[{", cell->text[0]))
        return cell;
    struct inputs *inputs = loader->inputs;
    struct problems own = {0};
    inputs->problems = &own;
    struct node *value =
        yaml_parse(inputs, &(struct source){"<cell>", cell->text, strlen(cell->text)});
    inputs->problems = loader->problems;
    if (value)
        move_to(value, cell->place);
    else if (own.of_system)
        problem_of_memory(loader->problems);
    else
        loader_fail(loader, cell, "cannot read this value of \"%s\": %s", key->text,
                    own.items[0].message);
    return value;
}

static struct node *read_column(struct loader *loader, const struct node *rows, size_t index)
{
    const struct node *key = node_key(rows->items[0], index);
    struct node *column =
        node_collection(loader->inputs, key->place, NODE_LIST, rows->items, rows->count);
    for (size_t i = 0; column && i < rows->count; i++) {
        column->items[i] = read_cell(loader, key, node_value(rows->items[i], index));
        if (!column->items[i])
            return NULL;
    }
    return column;
}

static const struct node *read_file_columns(struct loader *loader, const struct node *path)
{
    const struct node *rows = read_table_rows(loader, path);
    struct node *columns = rows ? node_with_room(loader->inputs, rows->items[0], 0) : NULL;
    for (size_t i = 0; columns && i < columns->count; i++) {
        struct node *column = read_column(loader, rows, i);
        if (!column)
            return NULL;
        node_put(columns, node_key(columns, i), column);
    }
    return columns;
}

const struct node *design_table_read(struct loader *loader, const struct node *table)
{
    const struct node *columns =
        table->kind == NODE_SCALAR ? read_file_columns(loader, table) : table;
    if (!columns)
        return NULL;
    bool sound = columns->kind == NODE_MAP && columns->count > 0;
    for (size_t i = 0; sound && i < columns->count; i++)
        sound = node_value(columns, i)->kind == NODE_LIST &&
                node_value(columns, i)->count == node_value(columns, 0)->count;
    if (sound)
        return columns;
    loader_fail(loader, table,
                "sweep.table is the path of a CSV file with named columns, or a mapping from "
                "params or paths to lists of one length");
    return NULL;
}
