/* Functions in expressions. They have a namespace of their own. */
#include <string.h>

#include "sim/expr/control.h"
#include "sim/expr/parser.h"
#include "sim/math/random.h"
#include "sim/model/model.h"
#include "sim/model/targets.h"

enum { MAX_ARGUMENTS = 256 };

struct function {
    const char *name;
    const struct expr *(*parse)(struct parser *parser, const struct function *function,
                                struct text_span name);
    size_t min_arguments, max_arguments; /* arguments */
    struct expr node;
};

struct call_arguments {
    const struct expr *values[MAX_ARGUMENTS];
    const char *starts[MAX_ARGUMENTS];
    size_t count;
};

/* Reads up to and including the closing bracket. */
static bool parse_arguments(struct parser *parser, const struct function *function,
                            struct text_span name, struct call_arguments *arguments)
{
    arguments->count = 0;
    bool more = *parser_peek(parser) != ')';
    for (; more && arguments->count < function->max_arguments; more = parser_accept(parser, ",")) {
        arguments->starts[arguments->count] = parser_peek(parser);
        arguments->values[arguments->count++] = parse_expression(parser);
    }
    if (function->max_arguments > function->min_arguments &&
        (more || arguments->count < function->min_arguments))
        parser_fail(parser, name.start, "%s() takes from %zu to %zu arguments", function->name,
                    function->min_arguments, function->max_arguments);
    if (more || arguments->count < function->min_arguments)
        parser_fail(parser, name.start, "%s() takes %zu argument%s", function->name,
                    function->min_arguments, function->min_arguments == 1 ? "" : "s");
    return parser_expect(parser, ")");
}

static const struct expr *parse_plain(struct parser *parser, const struct function *function,
                                      struct text_span name)
{
    struct call_arguments arguments;
    struct expr node = function->node;
    if (!parse_arguments(parser, function, name, &arguments))
        return NULL;
    if (node.op == OP_IF || node.op == OP_INITIAL)
        node.is_vector = arguments.values[arguments.count - 1]->is_vector;
    if (node.op == OP_IF && arguments.values[1]->is_vector)
        node.is_vector |= parser_as_vector(parser, arguments.values[2]) != NULL;
    bool of_vectors = node.op == OP_DOT || node.op == OP_NORM || node.is_vector;
    for (size_t i = 0; i < arguments.count; i++)
        arguments.values[i] = parser_require_type(parser, arguments.starts[i], arguments.values[i],
                                                  of_vectors && !(node.op == OP_IF && i == 0));
    return parser_node(parser, node, arguments.count, arguments.values);
}

static const struct expr *parse_initial(struct parser *parser, const struct function *function,
                                        struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    bool outside = parser->in_initial;
    parser->in_initial = true;
    const struct expr *call = parse_plain(parser, function, name);
    parser->in_initial = outside;
    return call;
}

double expr_draw(bool normal, double a, double b, uint64_t stream)
{
    return normal ? a + b * random_normal(&stream) : a + (b - a) * random_uniform(&stream);
}

/* A draw for each body. Its stream is written as a third argument, so that the standalone text
 * draws the same numbers wherever it stands. */
static const struct expr *parse_draw_for_it(struct parser *parser, const struct function *function,
                                            struct text_span name)
{
    struct function with_stream = *function;
    struct call_arguments arguments;
    with_stream.max_arguments = 3;
    if (!parse_arguments(parser, &with_stream, name, &arguments))
        return NULL;
    for (size_t i = 0; i < arguments.count; i++)
        if (!parser_require_type(parser, arguments.starts[i], arguments.values[i], false))
            return NULL;
    struct expr node = {.op = OP_DRAW,
                        .reads = READS_MODEL,
                        .index = function->node.index,
                        .stream = random_mix(*parser->scope->stream, parser->draws++) >> 12};
    if (arguments.count == 3) {
        double given = arguments.values[2]->reads ? NAN : arguments.values[2]->constant.x;
        if (!(given >= 0 && given < 0x1p53 && given == floor(given)))
            return parser_fail(parser, arguments.starts[2],
                               "the stream of a draw is a constant whole number");
        node.stream = (uint64_t)given;
    } else if (parser->scope->standalone) {
        parser_copy_up_to(parser, parser->at - 1);
        text_format(parser->scope->standalone, ", %llu", (unsigned long long)node.stream);
    }
    return parser_node(parser, node, 2, arguments.values);
}

/* A random number is drawn once, as the scene loads. */
static const struct expr *parse_draw(struct parser *parser, const struct function *function,
                                     struct text_span name)
{
    if (parser->scope->draws_for_it)
        return parser_require_run(parser, name) ? parse_draw_for_it(parser, function, name) : NULL;
    struct text *standalone = parser->scope->standalone;
    parser_copy_up_to(parser, name.start);
    size_t length_before = standalone ? standalone->length : 0;

    struct call_arguments arguments;
    if (!parse_arguments(parser, function, name, &arguments) || arguments.count != 2)
        return NULL;
    for (size_t i = 0; i < 2; i++)
        if (!parser_require_type(parser, arguments.starts[i], arguments.values[i], false) ||
            arguments.values[i]->reads)
            return parser_fail(
                parser, arguments.starts[i],
                "%s() is drawn once, before the run, so its arguments must be constant",
                function->name);
    if (!parser->scope->stream)
        return parser_fail(parser, name.start, "the seed cannot depend on a random draw");

    uint64_t stream = random_mix(*parser->scope->stream, parser->draws++);
    double a = arguments.values[0]->constant.x, b = arguments.values[1]->constant.x;
    double value = expr_draw(function->node.index, a, b, stream);
    if (!isfinite(value))
        return parser_fail(parser, name.start, "this draw is not a finite number");
    const struct expr *constant = parser_constant(parser, vec(value, 0, 0), false);
    if (standalone)
        text_truncate(standalone, length_before);
    parser->copied = name.start;
    parser_replace(parser, name.start, constant);
    return constant;
}

static const struct expr *parse_named_body(struct parser *parser, const struct function *function,
                                           struct text_span name)
{
    (void)function;
    if (!parser_require_run(parser, name))
        return NULL;
    struct text_span label = parser_expect_label(parser, "a body's name");
    if (!parser_expect(parser, ")"))
        return NULL;
    return parse_body_quantity(parser, parse_labelled_body(parser, label));
}

static const struct expr *parse_named_joint(struct parser *parser, const struct function *function,
                                            struct text_span name)
{
    (void)function;
    if (!parser_require_run(parser, name))
        return NULL;
    struct text_span label = parser_expect_label(parser, "a joint's name");
    return parser_expect(parser, ")") ? parse_labelled_joint(parser, label) : NULL;
}

static const struct expr *parse_distance(struct parser *parser, const struct function *function,
                                         struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    const struct expr *ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = parser_body_position(parser, parse_body(parser));
        parser_expect(parser, i == 0 ? "," : ")");
    }
    const struct expr *apart =
        parser_node(parser, (struct expr){.op = OP_SUBTRACT, .is_vector = true}, 2, ends);
    return parser_node(parser, function->node, 1, &apart);
}

static const struct expr *parse_ledger(struct parser *parser, const struct function *function,
                                       struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    struct text_span label = parser_expect_label(parser, "the name of a ledger source");
    const struct name_index *sources = &parser->scope->model->source_names;
    struct expr node = function->node;
    node.index = names_find_span(sources, label.start, label.length);
    if (node.index == NO_INDEX) {
        struct nearest nearest = nearest_to_span(label.start, label.length);
        nearest_offer_index(&nearest, sources);
        return parser_fail(parser, label.start, "no ledger source is named \"%.*s\"%s", SPAN(label),
                           nearest_hint(&nearest));
    }
    node.is_vector = node.quantity->is_vector;
    node.reads = node.quantity->reads;
    return parser_expect(parser, ")") ? parser_node(parser, node, 0, NULL) : NULL;
}

static const struct body_set *parse_targets(struct parser *parser)
{
    struct text_span label = parser_expect_label(parser, "a name, a tag or a quoted glob");
    struct setup setup = model_setup(parser->scope->model);
    setup_fail(&setup, NULL, "out of memory");
    const char *pattern = arena_copy_text(&setup.model->arena, label.start, label.length);
    struct names patterns = {arena_copy(&setup.model->arena, &pattern, 1, sizeof pattern), 1};
    const struct body_set *set =
        pattern && patterns.items ? targets_resolve(&setup, patterns) : NULL;
    if (!set)
        parser_fail(parser, label.start, "%s", setup.message);
    return set;
}

/* Aggregates with the same text share a cache slot, across all entries. The call just parsed
 * begins at `start` in the standalone text; without that text, it gets no slot. */
static uint32_t find_slot(struct parser *parser, size_t start)
{
    const struct text *standalone = parser->scope->standalone;
    struct model *model = parser->scope->model;
    parser_copy_up_to(parser, parser->at);
    if (!standalone || standalone->failed)
        return NO_INDEX;
    struct text key = {0};
    text_format(&key, "%d%d%s", parser->in_initial, parser->scope->strict,
                text_string(standalone) + start);
    uint32_t slot = key.failed ? NO_INDEX : names_find(&model->aggregates, text_string(&key));
    if (slot == NO_INDEX && !key.failed) {
        const char *kept = arena_copy_text(&model->arena, text_string(&key), key.length);
        slot = (uint32_t)model->aggregates.count;
        if (kept)
            names_set(&model->aggregates, &model->arena, kept, slot);
    }
    model->arena.failed |= key.failed;
    text_free(&key);
    return slot;
}

static const struct expr *parse_aggregate(struct parser *parser, const struct function *function,
                                          struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    parser_copy_up_to(parser, name.start);
    size_t text_start = parser->scope->standalone ? parser->scope->standalone->length : 0;
    struct expr node = function->node;
    node.set = parse_targets(parser);
    if (!parser_expect(parser, ","))
        return NULL;
    node.reads = READS_MODEL | (node.set->has_anchor ? READS_ANCHORS : 0);
    if (node.set->unmatched)
        targets_note_unmatched(parser->scope->model, node.set, function->name);

    bool bound_outside = parser->binds_it;
    parser->binds_it = true;
    const char *start = parser_peek(parser);
    const struct expr *term = parse_expression(parser);
    parser->binds_it = bound_outside;
    if (node.op != OP_SUM_OF && node.op != OP_MEAN_OF)
        term = parser_require_type(parser, start, term, false);
    node.is_vector = term && term->is_vector;
    if (!parser_expect(parser, ")"))
        return NULL;
    node.index = find_slot(parser, text_start);
    return parser_node(parser, node, 1, &term);
}

static const struct expr *parse_touching(struct parser *parser, const struct function *function,
                                         struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    struct expr node = function->node;
    for (int i = 0; i < 2; i++) {
        node.bodies[i] = parse_body(parser);
        parser_expect(parser, i == 0 ? "," : ")");
    }
    parser->scope->model->watches_contacts = true;
    return parser->failed ? NULL : parser_node(parser, node, 0, NULL);
}

static struct contact_party parse_party(struct parser *parser, const struct function *function)
{
    const char *start = parser_peek(parser);
    struct text_span word = parser_accept_name(parser);
    char next = *parser_peek(parser);
    parser->at = start;
    if (span_is(word.start, word.length, "it") || next == '(' || next == '[')
        return (struct contact_party){NULL, parse_body(parser)};
    const struct body_set *set = parse_targets(parser);
    if (set && set->unmatched)
        targets_note_unmatched(parser->scope->model, set, function->name);
    return (struct contact_party){set, NO_INDEX};
}

static const struct expr *
parse_contact_force(struct parser *parser, const struct function *function, struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    struct contact_party parties[2];
    for (int i = 0; i < 2; i++) {
        parties[i] = parse_party(parser, function);
        if (!parser_expect(parser, i == 0 ? "," : ")"))
            return NULL;
    }
    struct expr node = function->node;
    node.parties = arena_copy(parser->scope->arena, parties, 2, sizeof *parties);
    parser->scope->model->watches_contacts = parser->scope->model->sums_contact_forces = true;
    return node.parties ? parser_node(parser, node, 0, NULL)
                        : parser_fail(parser, name.start, "out of memory");
}

/* The index of the label that comes next, or NO_INDEX after an error. */
static uint32_t parse_member(struct parser *parser, const struct name_index *names,
                             const char *noun)
{
    struct text_span label = parser_expect_label(parser, "TABLE.COLUMN");
    uint32_t index = names_find_span(names, label.start, label.length);
    if (index == NO_INDEX) {
        struct nearest nearest = nearest_to_span(label.start, label.length);
        nearest_offer_index(&nearest, names);
        parser_fail(parser, label.start, "no %s is named \"%.*s\"%s", noun, SPAN(label),
                    nearest_hint(&nearest));
    }
    return parser->failed ? NO_INDEX : index;
}

static int parse_interpolation(struct parser *parser)
{
    struct text_span word = parser_expect_label(parser, "linear or cubic");
    for (int i = 0; interpolation_names[i]; i++)
        if (span_is(word.start, word.length, interpolation_names[i]))
            return i;
    parser_fail(parser, word.start, "the third argument of interp() is linear or cubic");
    return INTERPOLATION_LINEAR;
}

static const struct expr *parse_interp(struct parser *parser, const struct function *function,
                                       struct text_span name)
{
    if (!parser_require_run(parser, name))
        return NULL;
    const struct model *model = parser->scope->model;
    uint32_t index = parse_member(parser, &model->table_names, "table");
    if (!parser_expect(parser, "."))
        return NULL;
    const struct lookup_table *table = model->tables.items[index];
    size_t column = parse_member(parser, &table->column_names, "column of this table");
    if (!parser_expect(parser, ","))
        return NULL;
    const char *start = parser_peek(parser);
    const struct expr *x = parser_require_type(parser, start, parse_expression(parser), false);
    int interpolation =
        parser_accept(parser, ",") ? parse_interpolation(parser) : table->interpolation;
    struct expr node = function->node;
    node.curve = &table->curves[2 * column + (size_t)interpolation];
    return parser_expect(parser, ")") ? parser_node(parser, node, 1, &x) : NULL;
}

static double sign(double x)
{
    return isnan(x) ? x : (x > 0) - (x < 0);
}

#define UNARY(name, function)                                                                      \
    {                                                                                              \
        name, parse_plain, 1, 1,                                                                   \
        {                                                                                          \
            .op = OP_UNARY, .unary = (function)                                                    \
        }                                                                                          \
    }

static const struct function functions[] = {
    UNARY("sin", scalar_sin),
    UNARY("cos", scalar_cos),
    UNARY("tan", scalar_tan),
    UNARY("asin", scalar_asin),
    UNARY("acos", scalar_acos),
    UNARY("atan", scalar_atan),
    UNARY("sinh", scalar_sinh),
    UNARY("cosh", scalar_cosh),
    UNARY("tanh", scalar_tanh),
    UNARY("exp", scalar_exp),
    UNARY("log", scalar_log),
    UNARY("sqrt", sqrt),
    UNARY("abs", fabs),
    UNARY("sign", sign),
    UNARY("floor", floor),
    UNARY("round", round),
    {"atan2", parse_plain, 2, 2, {.op = OP_BINARY, .binary = scalar_atan2}},
    {"min", parse_plain, 2, MAX_ARGUMENTS, {.op = OP_BINARY, .binary = expr_min}},
    {"max", parse_plain, 2, MAX_ARGUMENTS, {.op = OP_BINARY, .binary = expr_max}},
    {"argmax", parse_plain, 2, MAX_ARGUMENTS, {.op = OP_ARGMAX}},
    {"if", parse_plain, 3, 3, {.op = OP_IF}},
    {"dot", parse_plain, 2, 2, {.op = OP_DOT}},
    {"cross", parse_plain, 2, 2, {.op = OP_CROSS, .is_vector = true}},
    {"norm", parse_plain, 1, 1, {.op = OP_NORM}},
    {"initial", parse_initial, 1, 1, {.op = OP_INITIAL}},
    {"uniform", parse_draw, 2, 2, {0}},
    {"normal", parse_draw, 2, 2, {.index = 1}},
    {"interp", parse_interp, 2, 3, {.op = OP_INTERP}},
    {"body", parse_named_body, 1, 1, {0}},
    {"joint", parse_named_joint, 1, 1, {0}},
    {"distance", parse_distance, 2, 2, {.op = OP_NORM}},
    {"work", parse_ledger, 1, 1, {.op = OP_QUANTITY, .quantity = &source_quantities[0]}},
    {"impulse", parse_ledger, 1, 1, {.op = OP_QUANTITY, .quantity = &source_quantities[1]}},
    {"angular_impulse", parse_ledger, 1, 1, {.op = OP_QUANTITY, .quantity = &source_quantities[2]}},
    {"sum_of", parse_aggregate, 2, 2, {.op = OP_SUM_OF}},
    {"mean_of", parse_aggregate, 2, 2, {.op = OP_MEAN_OF}},
    {"min_of", parse_aggregate, 2, 2, {.op = OP_MIN_OF}},
    {"max_of", parse_aggregate, 2, 2, {.op = OP_MAX_OF}},
    {"count_of", parse_aggregate, 2, 2, {.op = OP_COUNT_OF}},
    {"touching", parse_touching, 2, 2, {.op = OP_TOUCHING, .reads = READS_RECORDS}},
    {"contact_force",
     parse_contact_force,
     2,
     2,
     {.op = OP_CONTACT_FORCE, .is_vector = true, .reads = READS_RECORDS}},
};

const struct expr *parse_call(struct parser *parser, struct text_span name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (span_is(name.start, name.length, functions[i].name))
            return functions[i].parse(parser, &functions[i], name);

    struct nearest nearest = nearest_to_span(name.start, name.length);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_offer(&nearest, functions[i].name);
    return parser_fail(parser, name.start, "unknown function \"%.*s\"%s", SPAN(name),
                       nearest_hint(&nearest));
}
