/* Expressions that are evaluated during the run. They are noted as they are read, with the current
 * values of the repeat counters, and compiled at the end. */
#include <string.h>

#include "io/scene/loader.h"
#include "sim/expr/control.h"
#include "sim/measure/dependence.h"

struct pending {
    const struct node *node;
    struct formula *formula;
    const struct local *locals;
    uint64_t stream;
    bool binds_it, is_vector, strict;
    bool may_be_number; /* though a vector is wanted */
    bool must_vanish;   /* it is a component that a 2D world does not have */
    bool any_kind, draws_for_it;
    struct definition *definition;   /* whose value it is, or NULL */
    struct measurement *measurement; /* the same */
};

struct link {
    void (*link)(void *entry);
    void *entry;
};

static const struct local *keep_locals(struct arena *arena, const struct local *locals)
{
    struct local *copy = locals ? arena_copy(arena, locals, 1, sizeof *locals) : NULL;
    if (copy)
        copy->outer = keep_locals(arena, locals->outer);
    return copy;
}

/* Replaces each {EXPR} as in a name, so that a formula can speak of link_{i}.speed. */
static const struct node *fill_references(struct loader *loader, const struct node *node,
                                          const struct key_path *key_path)
{
    struct text filled = {0};
    const char *at = node->text;
    for (const char *open = NULL; at && (open = strchr(at, '{'));) {
        size_t length = strcspn(open, "}");
        length += open[length] == '}';
        struct place place = node->place;
        place.column += node->quoted;
        place_advance(&place, node->text, open);
        const struct node *braces = node_scalar(loader->inputs, place, open, length);
        const char *part = "";
        text_append(&filled, at, (size_t)(open - at));
        at = braces && read_name(loader, braces, key_path, &part) ? open + length : NULL;
        text_add(&filled, at ? part : "");
    }
    text_add(&filled, at ? at : "");
    struct node *copy = NULL;
    if (at && (!filled.failed || problem_of_memory(loader->problems)))
        copy = node_scalar(loader->inputs, node->place, text_string(&filled), filled.length);
    if (copy)
        copy->quoted = node->quoted;
    text_free(&filled);
    return copy;
}

static bool postpone(struct loader *loader, const struct key_path *key_path, struct pending pending)
{
    struct arena *arena = &loader->inputs->arena;
    if (pending.node->kind != NODE_SCALAR)
        return loader_expected(loader, pending.node, key_path, "an expression");
    if (strchr(pending.node->text, '{'))
        pending.node = fill_references(loader, pending.node, key_path);
    if (!pending.node)
        return false;
    pending.formula->text = pending.node->text;
    pending.strict = loader->reads_expectations;
    pending.binds_it |= loader->has_targets;
    pending.draws_for_it = loader->has_targets;
    pending.locals = keep_locals(arena, loader->locals);
    pending.stream = key_path_stream(loader, key_path);
    return loader_append(loader, &loader->formulas, arena,
                         arena->failed ? NULL : arena_copy(arena, &pending, 1, sizeof pending));
}

bool read_formula(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  bool binds_it, struct formula *formula)
{
    return postpone(loader, key_path,
                    (struct pending){.node = node, .formula = formula, .binds_it = binds_it});
}

/* Stands in for a component that a 2D scene leaves out. */
static bool imply(struct loader *loader, const struct node *parent, const struct key_path *key_path,
                  const char *digit, struct formula *formula)
{
    const struct node *node = node_scalar(loader->inputs, parent->place, digit, 1);
    return node && read_formula(loader, node, key_path, false, formula);
}

bool read_vector_formula(struct loader *loader, const struct node *node,
                         const struct key_path *key_path, const struct key *key,
                         struct vector_formula *formula)
{
    formula->span = !loader->flat ? SPAN_SPACE : key->axial ? SPAN_Z : SPAN_XY;
    if (node->kind == NODE_SCALAR)
        return postpone(loader, key_path,
                        (struct pending){.node = node,
                                         .formula = formula->parts,
                                         .binds_it = key->binds_it,
                                         .is_vector = true,
                                         .may_be_number = formula->span == SPAN_Z});
    size_t count = formula->span == SPAN_XY && node->count != 3 ? 2 : 3;
    if (!node_check_vector(loader->problems, node, loader->flat) ||
        !check_list_length(loader, node, key_path, count,
                           count == 2 ? "two expressions" : "three expressions"))
        return false;
    bool all = count == 3 || imply(loader, node, key_path, "0", &formula->parts[2]);
    for (size_t i = 0; i < count; i++) {
        struct key_path item = key_path_to_item(key_path, i);
        all &= postpone(loader, &item,
                        (struct pending){.node = node->items[i],
                                         .formula = &formula->parts[i],
                                         .binds_it = key->binds_it,
                                         .must_vanish = loader->flat && key->axial == (i < 2)});
    }
    return all;
}

bool read_orientation_formula(struct loader *loader, const struct node *node,
                              const struct key_path *key_path, struct orientation_formula *formula)
{
    if (loader->flat && node->kind == NODE_SCALAR) {
        struct formula *axis = formula->vector.parts;
        formula->notation = ORIENTATION_AXIS_ANGLE;
        return read_formula(loader, node, key_path, false, &formula->number) &&
               imply(loader, node, key_path, "0", &axis[0]) &&
               imply(loader, node, key_path, "0", &axis[1]) &&
               imply(loader, node, key_path, "1", &axis[2]);
    }
    struct orientation_nodes nodes;
    if (!split_orientation(loader, node, key_path, &nodes))
        return false;
    formula->notation = nodes.notation;
    return (!nodes.number ||
            read_formula(loader, nodes.number, key_path, false, &formula->number)) &&
           read_vector_formula(loader, nodes.vector, key_path, &(struct key){.axial = true},
                               &formula->vector);
}

/* A list of expressions as the one expression of a vector. */
static const struct node *join_vector(struct loader *loader, const struct node *list,
                                      const struct key_path *key_path)
{
    size_t count = loader->flat && list->count == 2 ? 2 : 3;
    if (!node_check_vector(loader->problems, list, loader->flat) ||
        !check_list_length(loader, list, key_path, count, "an expression, or a vector of them"))
        return NULL;
    struct text text = {0};
    bool all = true;
    for (size_t i = 0; all && i < count; i++) {
        all = list->items[i]->kind == NODE_SCALAR ||
              loader_expected(loader, list->items[i], key_path, "an expression");
        text_format(&text, "%s%s", i ? ", " : "[", all ? list->items[i]->text : "");
    }
    text_add(&text, "]");
    const struct node *joined =
        all && (!text.failed || problem_of_memory(loader->problems))
            ? node_scalar(loader->inputs, list->place, text.bytes, text.length)
            : NULL;
    text_free(&text);
    return joined;
}

bool read_key_formula(struct loader *loader, const struct node *node,
                      const struct key_path *key_path, const struct key *key, void *field)
{
    if (key->type == KEY_VECTOR)
        return read_vector_formula(loader, node, key_path, key, field);
    if (key->type == KEY_ORIENTATION)
        return read_orientation_formula(loader, node, key_path, field);
    struct pending pending = {.node = node,
                              .formula = field,
                              .binds_it = key->binds_it,
                              .any_kind = key->any_kind || key->type == KEY_VALUE};
    if (key->defines)
        pending.definition = (struct definition *)((char *)field - key->offset);
    if (loader->reads_measurements)
        pending.measurement = (struct measurement *)((char *)field - key->offset);
    if (pending.any_kind && node->kind == NODE_LIST)
        pending.node = join_vector(loader, node, key_path);
    return pending.node && postpone(loader, key_path, pending);
}

bool loader_link_later(struct loader *loader, void (*link)(void *entry), void *entry)
{
    struct arena *arena = &loader->inputs->arena;
    return loader_append(loader, &loader->links, arena,
                         arena_copy(arena, &(struct link){link, entry}, 1, sizeof(struct link)));
}

static bool leaves_the_plane(const struct pending *pending, const struct expr *expr)
{
    if (!expr_is_vector(expr))
        return pending->must_vanish && expr_has_component(expr, 0);
    return pending->may_be_number ? expr_has_component(expr, 0) || expr_has_component(expr, 1)
                                  : expr_has_component(expr, 2);
}

static const struct expr *compile_as(struct loader *loader, const struct pending *pending,
                                     bool strict, bool in_initial)
{
    struct text standalone = {0};
    loader->locals = pending->locals;
    const struct expr *expr = loader_compile(
        loader, pending->node, pending->node->text, 0,
        (struct expr_scope){.arena = &loader->model->arena,
                            .model = loader->model,
                            .binds_it = pending->binds_it,
                            .sees_metrics = pending->measurement != NULL,
                            .strict = strict,
                            .wants_vector = pending->is_vector && !pending->may_be_number,
                            .stream = &pending->stream,
                            .draws_for_it = pending->draws_for_it,
                            .in_initial = in_initial,
                            .standalone = &standalone});
    loader->locals = NULL;
    *pending->formula = (struct formula){loader_keep_text(loader, text_string(&standalone)), expr};
    if (standalone.failed)
        problem_of_memory(loader->problems);
    text_free(&standalone);
    return expr;
}

/* On false with no problem reported, loader->awaited must be compiled first. */
static bool compile_definition(struct loader *loader, const struct pending *pending)
{
    const struct expr *values[2][2];
    for (int i = 0; i < 4; i++)
        if (!(values[i / 2][i % 2] = compile_as(loader, pending, i / 2, i % 2)))
            return false;
    struct setup setup = model_setup(loader->model);
    return definition_adopt(pending->definition, values, &setup) ||
           loader_fail_setup(loader, pending->node, &setup);
}

/* Depth first, on a stack of its own, so that they may use each other in any order and to any
 * depth. */
static bool compile_definitions(struct loader *loader)
{
    size_t count = loader->model->definitions.count, depth = 0;
    struct arena *arena = &loader->inputs->arena;
    const struct pending **by_index = ARENA_NEW(arena, const struct pending *, count);
    uint32_t *stack = ARENA_NEW(arena, uint32_t, count);
    bool *opened = ARENA_NEW(arena, bool, count);
    if (arena->failed)
        return problem_of_memory(loader->problems);
    for (size_t i = 0; i < loader->formulas.count; i++) {
        const struct pending *pending = loader->formulas.items[i];
        if (pending->definition)
            by_index[pending->definition->index] = pending;
    }
    for (uint32_t next = 0; next < count; next++) {
        if (!opened[next])
            opened[stack[depth++] = next] = true;
        while (depth > 0) {
            const struct pending *pending = by_index[stack[depth - 1]];
            if (compile_definition(loader, pending)) {
                depth--;
                continue;
            }
            const struct definition *awaited = loader->awaited;
            if (awaited && opened[awaited->index])
                return loader_fail(loader, pending->node,
                                   "the definition \"%s\" depends on itself%s%s%s; what feeds back "
                                   "on itself is one of the \"states\"",
                                   awaited->name,
                                   awaited == pending->definition ? "" : ", through \"",
                                   awaited == pending->definition ? "" : pending->definition->name,
                                   awaited == pending->definition ? "" : "\"");
            if (!awaited)
                return false;
            opened[stack[depth++] = awaited->index] = true;
        }
    }
    return true;
}

static bool compile(struct loader *loader, const struct pending *pending)
{
    const struct expr *expr = compile_as(loader, pending, pending->strict, false);
    if (pending->any_kind)
        return expr != NULL;
    if (expr && expr_is_vector(expr) != pending->is_vector && !pending->may_be_number)
        return loader_fail(
            loader, pending->node, "%s",
            pending->is_vector
                ? "expected a vector or three expressions, but this is a number"
                : "expected a number, but this is a vector; take .x, .y, .z or norm()");
    if (expr && loader->flat && leaves_the_plane(pending, expr))
        return loader_fail(loader, pending->node,
                           "a 2D world moves in the XY plane and turns about Z, but this has "
                           "another component, which must be 0");
    return expr != NULL;
}

static bool is_same_place(struct place a, struct place b)
{
    return a.source == b.source && a.line == b.line && a.column == b.column;
}

static bool link_measurements(struct loader *loader)
{
    struct setup setup = model_setup(loader->model);
    const struct list *formulas = &loader->formulas;
    for (size_t i = 0; i < formulas->count; i++) {
        const struct pending *pending = formulas->items[i];
        if (pending->measurement &&
            !measurement_add_uses(pending->measurement, pending->formula->expr, &setup))
            return loader_fail_setup(loader, pending->node, &setup);
    }
    const struct measurement *culprit = NULL;
    if (metrics_find_order(&setup, &culprit))
        return true;
    for (size_t i = 0; culprit && i < formulas->count; i++) {
        const struct pending *pending = formulas->items[i];
        if (pending->measurement == culprit && (formula_reads(pending->formula) & READS_METRICS))
            return loader_fail_setup(loader, pending->node, &setup);
    }
    return problem_of_memory(loader->problems);
}

void loader_compile_formulas(struct loader *loader)
{
    /* After a problem, a name may be unknown only because its own entry was refused. */
    bool has_names = node_find(loader->scene->tree, "definitions") ||
                     node_find(loader->scene->tree, "states") ||
                     node_find(loader->scene->tree, "tables");
    if (has_names && (loader->problems->count > 0 || !compile_definitions(loader)))
        return;
    /* A repeat of a broken formula is not tried again. */
    struct place broken[MAX_PROBLEMS];
    size_t broken_count = 0;
    for (size_t i = 0;
         i < loader->formulas.count && broken_count < MAX_PROBLEMS && !loader_has_stopped(loader);
         i++) {
        const struct pending *pending = loader->formulas.items[i];
        size_t known = 0;
        while (known < broken_count && !is_same_place(broken[known], pending->node->place))
            known++;
        if (known == broken_count && !pending->definition && !compile(loader, pending))
            broken[broken_count++] = pending->node->place;
    }
    if (loader->problems->count > 0 || !link_measurements(loader))
        return;
    for (size_t i = 0; i < loader->links.count; i++) {
        const struct link *link = loader->links.items[i];
        link->link(link->entry);
    }
}
