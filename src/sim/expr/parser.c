#include "sim/expr/parser.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

/* Bounds the interpreter's recursion. A long sum is left-deep, so it is tall with no nesting. */
enum { MAX_TREE_HEIGHT = 2000 };

static bool starts_name(char c)
{
    return isalpha((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

size_t expr_name_length(const char *text)
{
    size_t length = 0;
    while (starts_name(text[length]) || (length > 0 && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

size_t expr_number_length(const char *text)
{
    const char *digits = "0123456789";
    size_t whole = strspn(text, digits);
    size_t length = text[whole] == '.' ? whole + 1 + strspn(text + whole + 1, digits) : whole;
    if (whole == 0 && length <= 1)
        return 0;
    if (text[length] == 'e' || text[length] == 'E') {
        size_t sign = text[length + 1] == '+' || text[length + 1] == '-';
        size_t exponent = strspn(text + length + 1 + sign, digits);
        if (exponent)
            length += 1 + sign + exponent;
    }
    return length;
}

bool expr_comma_is_ambiguous(const char *left, const char *right, bool flat)
{
    const char *digits = "0123456789";
    left += *left == '-' || *left == '+';
    size_t before = strspn(left, digits), after = strspn(right, digits);
    return before > 0 && before == expr_number_length(left) && after > 0 &&
           (right[after] != '.' || after == 3) &&
           !(flat && strspn(right, "0") == expr_number_length(right));
}

const struct expr *parser_fail(struct parser *parser, const char *where, const char *format, ...)
{
    if (parser->failed)
        return NULL;
    parser->failed = true;
    parser->error->offset = (size_t)(where - parser->text);
    va_list arguments;
    va_start(arguments, format);
    format_list_into(parser->error->message, sizeof parser->error->message, format, arguments);
    va_end(arguments);
    return NULL;
}

const char *parser_peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return parser->at;
}

bool parser_accept(struct parser *parser, const char *symbol)
{
    if (parser->failed || *parser_peek(parser) != symbol[0] ||
        strncmp(parser->at, symbol, strlen(symbol)) != 0)
        return false;
    parser->at += strlen(symbol);
    return true;
}

bool parser_accept_word(struct parser *parser, const char *word)
{
    return expr_name_length(parser_peek(parser)) == strlen(word) && parser_accept(parser, word);
}

struct text_span parser_accept_name(struct parser *parser)
{
    const char *start = parser_peek(parser);
    struct text_span name = {start, expr_name_length(start)};
    parser->at += name.length;
    return name;
}

struct text_span parser_expect_label(struct parser *parser, const char *what)
{
    const char *start = parser_peek(parser);
    struct text_span label = parser_accept_name(parser);
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (end) {
        label = (struct text_span){start + 1, (size_t)(end - start - 1)};
        parser->at = end + 1;
    }
    if (label.length == 0)
        parser_fail(parser, start, "expected %s, bare or in quotes", what);
    return label;
}

bool parser_expect(struct parser *parser, const char *symbol)
{
    if (!parser_accept(parser, symbol))
        parser_fail(parser, parser->at, "expected \"%s\"", symbol);
    return !parser->failed;
}

const struct expr *parser_node(struct parser *parser, struct expr node, size_t count,
                               const struct expr *const *operands)
{
    assert(count == 0 || operands);
    if (parser->failed)
        return NULL;
    node.terms = 1;
    node.reads_it = node.op == OP_DRAW || (node.op == OP_QUANTITY && node.index == INDEX_OF_IT) ||
                    (node.op == OP_TOUCHING &&
                     (node.bodies[0] == INDEX_OF_IT || node.bodies[1] == INDEX_OF_IT)) ||
                    (node.op == OP_CONTACT_FORCE &&
                     (node.parties[0].body == INDEX_OF_IT || node.parties[1].body == INDEX_OF_IT));
    for (size_t i = 0; i < count; i++) {
        node.reads |= operands[i]->reads;
        node.reads_it |= operands[i]->reads_it && node.op < OP_SUM_OF;
        node.terms = node.terms + operands[i]->terms < MAX_TERMS ? node.terms + operands[i]->terms
                                                                 : MAX_TERMS;
        if (operands[i]->height >= node.height)
            node.height = operands[i]->height + 1;
    }
    if (node.height > MAX_TREE_HEIGHT)
        return parser_fail(parser, parser->at, "an expression is limited to %d terms in a row",
                           MAX_TREE_HEIGHT);
    if (node.op == OP_INITIAL)
        node.reads = READS_MODEL;
    node.strict = parser->scope->strict;
    node.count = count;
    node.operands = (const struct expr **)operands;
    if (node.reads == 0)
        node = (struct expr){.is_vector = node.is_vector, .constant = expr_evaluate(&node, NULL)};

    struct arena *arena = parser->scope->arena;
    node.operands = arena_copy(arena, operands, node.count, sizeof(const struct expr *));
    const struct expr *copy = node.operands ? arena_copy(arena, &node, 1, sizeof node) : NULL;
    return copy ? copy : parser_fail(parser, parser->at, "out of memory");
}

const struct expr *parser_constant(struct parser *parser, dvec3 value, bool is_vector)
{
    return parser_node(parser, (struct expr){.is_vector = is_vector, .constant = value}, 0, NULL);
}

const struct expr *parser_require_type(struct parser *parser, const char *where,
                                       const struct expr *operand, bool vector)
{
    if (!operand || operand->is_vector == vector)
        return operand;
    const struct expr *promoted = vector ? parser_as_vector(parser, operand) : NULL;
    if (promoted)
        return promoted;
    return parser_fail(parser, where, "%s",
                       vector
                           ? "expected a vector, but this is a number"
                           : "expected a number, but this is a vector; take .x, .y, .z or norm()");
}

void parser_copy_up_to(struct parser *parser, const char *end)
{
    if (parser->scope->standalone && end > parser->copied) {
        text_append(parser->scope->standalone, parser->copied, (size_t)(end - parser->copied));
        parser->copied = end;
    }
}

void parser_replace(struct parser *parser, const char *start, const struct expr *constant)
{
    struct text *standalone = parser->scope->standalone;
    if (!standalone || !constant)
        return;
    parser_copy_up_to(parser, start);
    bool negative = signbit(constant->constant.x);
    text_add(standalone, negative ? "(" : "");
    text_add_number(standalone, constant->constant.x);
    text_add(standalone, negative ? ")" : "");
    parser->copied = parser->at;
}

void expr_set_constant(struct expr *constant, double number)
{
    constant->constant.x = number;
}

struct expr *expr_constant(struct arena *arena, double number)
{
    return arena_copy(arena, &(struct expr){.op = OP_CONSTANT, .constant.x = number}, 1,
                      sizeof(struct expr));
}
