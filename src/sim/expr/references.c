/* Names in expressions: variables, bodies and the world's quantities. */
#include <ctype.h>
#include <string.h>

#include "sim/expr/parser.h"
#include "sim/joints/drive.h"
#include "sim/model/model.h"

static bool span_is_reserved(struct text_span name)
{
    for (const char *const *word = reserved_names; *word; word++)
        if (span_is(name.start, name.length, *word))
            return true;
    return false;
}

bool parser_require_run(struct parser *parser, struct text_span name)
{
    if (!parser->scope->model)
        parser_fail(parser, name.start,
                    "\"%.*s\" is known only during the run, so it may stand in a measurement, a "
                    "\"when\", a custom force or a motion, but not here",
                    SPAN(name));
    return !parser->failed;
}

/* The quantity whose dotted name starts here. */
static const struct quantity *parse_quantity(struct parser *parser, const struct quantity *table,
                                             const char *start)
{
    struct text_span path = {start, expr_name_length(start)};
    struct text_span first = path;
    if (start[path.length] == '.')
        path.length += 1 + expr_name_length(start + path.length + 1);
    for (const struct quantity *quantity = table; quantity->name; quantity++) {
        if (span_is(first.start, first.length, quantity->name) ||
            span_is(path.start, path.length, quantity->name)) {
            parser->at = start + strlen(quantity->name);
            return quantity;
        }
    }
    struct nearest whole = nearest_to_span(path.start, path.length);
    struct nearest head = nearest_to_span(first.start, first.length);
    for (const struct quantity *quantity = table; quantity->name; quantity++)
        nearest_offer(strchr(quantity->name, '.') && path.length > first.length ? &whole : &head,
                      quantity->name);
    parser_fail(parser, start, "unknown quantity \"%.*s\"%s", SPAN(path),
                nearest_hint(whole.best ? &whole : &head));
    return NULL;
}

static const struct expr *quantity_node(struct parser *parser, const struct quantity *quantity,
                                        uint32_t index, unsigned more_reads)
{
    if (!quantity)
        return NULL;
    struct expr node = {.op = OP_QUANTITY,
                        .is_vector = quantity->is_vector,
                        .reads = quantity->reads | more_reads,
                        .index = index,
                        .quantity = quantity};
    return parser_node(parser, node, 0, NULL);
}

static const struct expr *body_quantity_node(struct parser *parser, const struct quantity *quantity,
                                             uint32_t body)
{
    if (parser->failed)
        return NULL;
    bool anchor =
        body < FIRST_SOFT_INDEX && model_body(parser->scope->model, body)->type != BODY_DYNAMIC;
    return quantity_node(parser, quantity, body, anchor ? READS_ANCHORS : 0);
}

static const struct quantity *quantities_of(uint32_t body)
{
    return index_is_soft(body) ? soft_quantities : body_quantities;
}

const struct expr *parser_body_position(struct parser *parser, uint32_t body)
{
    return body_quantity_node(parser, quantities_of(body), body);
}

const struct expr *parse_body_quantity(struct parser *parser, uint32_t body)
{
    if (!parser_accept(parser, "."))
        return parser_fail(parser, parser->at,
                           "a body is not a number; add a quantity, such as .position.y or .speed");
    const char *start = parser->at;
    const struct quantity *quantity = parse_quantity(parser, quantities_of(body), start);
    if (quantity && !parser->scope->flat && strcmp(quantity->name, "angle") == 0)
        return parser_fail(parser, start,
                           "a body has an angle only in 2D; read its .orientation or .axis_x");
    return body_quantity_node(parser, quantity, body);
}

static uint32_t find_body(const struct model *model, struct text_span name)
{
    uint32_t soft = model_find_soft(model, name.start, name.length);
    return soft != NO_INDEX ? soft : names_find_span(&model->body_names, name.start, name.length);
}

static void offer_bodies(struct nearest *nearest, const struct model *model)
{
    nearest_offer_index(nearest, &model->body_names);
    nearest_offer_index(nearest, &model->soft_names);
}

/* The body itself, unless it is soft and [index] follows. */
static uint32_t parse_particle(struct parser *parser, uint32_t body)
{
    if (!index_is_soft(body) || !parser_accept(parser, "["))
        return body;
    const struct soft_body *soft = model_soft(parser->scope->model, body - FIRST_SOFT_INDEX);
    const char *start = parser_peek(parser);
    const struct expr *index = parser_require_type(parser, start, parse_expression(parser), false);
    if (!parser_expect(parser, "]"))
        return NO_INDEX;
    double place = index->reads ? NAN : index->constant.x;
    if (place >= 0 && place < soft->count && place == floor(place))
        return soft->first + (uint32_t)place;
    parser_fail(parser, start, "a particle of \"%s\" is a constant whole number from 0 to %u",
                soft->body.name, soft->count - 1);
    return NO_INDEX;
}

uint32_t parse_labelled_body(struct parser *parser, struct text_span name)
{
    uint32_t body = find_body(parser->scope->model, name);
    if (body == NO_INDEX) {
        struct nearest nearest = nearest_to_span(name.start, name.length);
        offer_bodies(&nearest, parser->scope->model);
        parser_fail(parser, name.start, "no body is named \"%.*s\"%s", SPAN(name),
                    nearest_hint(&nearest));
    }
    return parse_particle(parser, body);
}

static uint32_t bound_it(struct parser *parser, const char *where)
{
    if (parser->binds_it)
        return INDEX_OF_IT;
    parser_fail(parser, where,
                "\"it\" is a body only in a custom force, in an event on a tag or glob, or inside "
                "sum_of() and its kin");
    return NO_INDEX;
}

uint32_t parse_body(struct parser *parser)
{
    struct text_span name = parser_expect_label(parser, "a body's name");
    if (span_is(name.start, name.length, "it"))
        return bound_it(parser, name.start);
    if (span_is(name.start, name.length, "body") && parser_accept(parser, "(")) {
        name = parser_expect_label(parser, "a body's name");
        parser_expect(parser, ")");
    }
    return parser->failed ? NO_INDEX : parse_labelled_body(parser, name);
}

static const struct expr *parse_builtin(struct parser *parser, struct text_span name)
{
    if (span_is(name.start, name.length, "pi"))
        return parser_constant(parser, vec(PI, 0, 0), false);
    if (span_is(name.start, name.length, "deg"))
        return parser_constant(parser, vec(PI / 180, 0, 0), false);
    if (!parser_require_run(parser, name))
        return NULL;
    if (span_is(name.start, name.length, "it"))
        return parse_body_quantity(parser, bound_it(parser, name.start));
    return quantity_node(parser, parse_quantity(parser, world_quantities, name.start), 0, 0);
}

static const struct expr *parse_joint_quantity(struct parser *parser, struct text_span name,
                                               uint32_t index)
{
    if (index == SHARED_NAME)
        return parser_fail(parser, name.start,
                           "several joints are named \"%.*s\"; give this one a name of its own",
                           SPAN(name));
    if (!parser_accept(parser, "."))
        return parser_fail(parser, parser->at,
                           "a joint is not a number; add a quantity, such as .angle or .force");
    const char *start = parser->at;
    const struct quantity *quantity = parse_quantity(parser, joint_quantities, start);
    const struct joint *joint = parser->scope->model->joints.items[index];
    bool has_angle = joint->type->is_angular && joint->framed,
         has_position = joint->type->is_linear;
    if ((quantity == &joint_quantities[0] && !has_angle) ||
        (quantity == &joint_quantities[1] && !has_position) ||
        (quantity == &joint_quantities[2] && !has_angle && !has_position))
        return parser_fail(parser, start, "this %s joint has no \"%s\"", joint->type->table.name,
                           quantity->name);
    if (quantity && strcmp(quantity->name, "effort") == 0 && !joint_has_effort(joint))
        return parser_fail(parser, start,
                           "this %s joint has no actuator or motor, and so no \"effort\"",
                           joint->type->table.name);
    bool driven = model_body(parser->scope->model, joint->a)->type == BODY_KINEMATIC ||
                  (joint->b != NO_INDEX &&
                   model_body(parser->scope->model, joint->b)->type == BODY_KINEMATIC);
    return quantity_node(parser, quantity, index, driven ? READS_ANCHORS : 0);
}

static uint32_t find_joint(const struct parser *parser, struct text_span name)
{
    const struct model *model = parser->scope->model;
    return model && *parser->at == '.'
               ? names_find_span(&model->joint_names, name.start, name.length)
               : NO_INDEX;
}

const struct expr *parse_labelled_joint(struct parser *parser, struct text_span label)
{
    const struct name_index *joints = &parser->scope->model->joint_names;
    uint32_t joint = names_find_span(joints, label.start, label.length);
    if (joint != NO_INDEX)
        return parse_joint_quantity(parser, label, joint);
    struct nearest nearest = nearest_to_span(label.start, label.length);
    nearest_offer_index(&nearest, joints);
    return parser_fail(parser, label.start, "no joint is named \"%.*s\"%s", SPAN(label),
                       nearest_hint(&nearest));
}

/* Robots often give a link and its joint one name. Only a whole `position` could be of either. */
static const struct expr *parse_shared_name(struct parser *parser, struct text_span name,
                                            uint32_t body, uint32_t joint)
{
    const char *word = parser->at + 1;
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
    const struct joint *entry =
        joint == SHARED_NAME ? NULL : parser->scope->model->joints.items[joint];
    if (span_is(word, length, "position")) {
        if (word[length] != '.' && (!entry || entry->type->is_linear))
            return parser_fail(
                parser, name.start,
                "\"%.*s\" is both a body and a joint; write body(\"%.*s\") or joint(\"%.*s\")",
                SPAN(name), SPAN(name), SPAN(name));
    } else {
        for (const struct quantity *quantity = joint_quantities; quantity->name; quantity++)
            if (span_is(word, length, quantity->name))
                return parse_joint_quantity(parser, name, joint);
    }
    return parse_body_quantity(parser, parse_particle(parser, body));
}

/* NULL, with no failure, if no sensor or ray has the name. */
static const struct expr *parse_sense(struct parser *parser, struct text_span name)
{
    const struct model *model = parser->scope->model;
    uint32_t sensor = names_find_span(&model->sensor_names, name.start, name.length);
    uint32_t ray = names_find_span(&model->ray_names, name.start, name.length);
    if (sensor == NO_INDEX && ray == NO_INDEX)
        return NULL;
    const char *noun = ray == NO_INDEX ? "sensor" : "ray";
    const struct quantity *table = ray == NO_INDEX ? sensor_quantities : ray_quantities;
    if (find_joint(parser, name) != NO_INDEX)
        return parser_fail(parser, name.start, "\"%.*s\" is both a %s and a joint; rename one",
                           SPAN(name), noun);
    if (!parser_accept(parser, "."))
        return parser_fail(parser, parser->at, "a %s is not a number; add a quantity, such as .%s",
                           noun, table->name);
    return quantity_node(parser, parse_quantity(parser, table, parser->at),
                         ray == NO_INDEX ? sensor : ray, 0);
}

static const struct expr *fail_unknown(struct parser *parser, struct text_span name)
{
    const struct expr_scope *scope = parser->scope;
    struct nearest nearest = nearest_to_span(name.start, name.length);
    if (scope->model &&
        names_find_span(&scope->model->table_names, name.start, name.length) != NO_INDEX)
        return parser_fail(parser, name.start, "a table is read with interp(%.*s.COLUMN, x)",
                           SPAN(name));
    scope->offer_names(scope->owner, &nearest);
    if (!nearest.best && *parser->at == '.' && !parser_require_run(parser, name))
        return NULL;
    nearest_offer_words(&nearest, (const char *const[]){"pi", "deg", NULL});
    if (scope->model) {
        nearest_offer_words(&nearest, reserved_names);
        offer_bodies(&nearest, scope->model);
        nearest_offer_index(&nearest, &scope->model->joint_names);
        nearest_offer_index(&nearest, &scope->model->sensor_names);
        nearest_offer_index(&nearest, &scope->model->ray_names);
        nearest_offer_index(&nearest, &scope->model->definition_names);
        nearest_offer_index(&nearest, &scope->model->state_names);
    }
    if (scope->model && scope->sees_metrics)
        nearest_offer_index(&nearest, &scope->model->metric_names);
    parser->error->is_unknown_name = !parser->failed && !nearest.best;
    return parser_fail(parser, name.start, "unknown name \"%.*s\"%s", SPAN(name),
                       nearest_hint(&nearest));
}

/* In a-b.mass, "a-b" may be a body's name as well as a difference. */
static bool check_hyphens(struct parser *parser, struct text_span name)
{
    while (parser->scope->model && name.start[name.length] == '-') {
        name.length++;
        while (isdigit((unsigned char)name.start[name.length]))
            name.length++;
        name.length += expr_name_length(name.start + name.length);
        if (name.start[name.length] == '.' && find_body(parser->scope->model, name) != NO_INDEX)
            return parser_fail(parser, name.start,
                               "\"%.*s\" could be a body or a difference; write body(\"%.*s\"), or "
                               "put spaces round the minus",
                               SPAN(name), SPAN(name));
    }
    return true;
}

/* NULL, with no failure, if no definition or state has the name. */
static const struct expr *parse_control(struct parser *parser, struct text_span name)
{
    const struct model *model = parser->scope->model;
    uint32_t definition = names_find_span(&model->definition_names, name.start, name.length);
    struct expr state = {.op = OP_STATE,
                         .reads = READS_INTEGRALS,
                         .index = names_find_span(&model->state_names, name.start, name.length)};
    if (definition != NO_INDEX)
        return parse_definition(parser, name, definition);
    return state.index == NO_INDEX ? NULL : parser_node(parser, state, 0, NULL);
}

/* A metric may share its name with anything. Where the name would mean something without it, as a
 * param or `momentum` does, it keeps that meaning. */
static uint32_t find_metric(struct parser *parser, struct text_span name)
{
    const struct model *model = parser->scope->model;
    const char *after = parser->at;
    char next = *parser_peek(parser);
    parser->at = after;
    bool is_builtin =
        span_is(name.start, name.length, "pi") || span_is(name.start, name.length, "deg");
    for (const struct quantity *quantity = world_quantities; quantity->name; quantity++)
        is_builtin |= span_is(name.start, name.length, quantity->name);
    return !model || is_builtin || next == '.' || next == '['
               ? NO_INDEX
               : names_find_span(&model->metric_names, name.start, name.length);
}

static const struct expr *parse_metric(struct parser *parser, struct text_span name, uint32_t index)
{
    if (!parser->scope->sees_metrics)
        return parser_fail(
            parser, name.start,
            "\"%.*s\" is a metric, which may stand in \"metrics\" and \"expect\", but "
            "not here; to share an expression, put it in \"definitions\"",
            SPAN(name));
    struct expr node = {.op = OP_METRIC, .reads = READS_METRICS, .index = index};
    return parser_node(parser, node, 0, NULL);
}

const struct expr *parse_reference(struct parser *parser, struct text_span name)
{
    if (!check_hyphens(parser, name))
        return NULL;
    const struct expr_scope *scope = parser->scope;
    struct variable variable;
    struct expr_error error = {0};
    enum lookup found = scope->find(scope->owner, name.start, name.length, &variable, &error);
    if (found == LOOKUP_FAILED)
        return parser_fail(parser, name.start, "%s", error.message);

    const struct expr *named = scope->model ? parse_control(parser, name) : NULL;
    if (named && found == LOOKUP_FOUND)
        return parser_fail(parser, name.start,
                           "\"%.*s\" is both a variable and a definition or state; rename one",
                           SPAN(name));
    if (named || parser->failed)
        return named;

    uint32_t body = scope->model ? find_body(scope->model, name) : NO_INDEX;
    bool reserved = span_is_reserved(name);
    if (found == LOOKUP_MISSING) {
        uint32_t metric = find_metric(parser, name);
        if (metric != NO_INDEX)
            return parse_metric(parser, name, metric);
        const struct expr *sensed = scope->model ? parse_sense(parser, name) : NULL;
        if (sensed || parser->failed)
            return sensed;
        uint32_t joint = reserved ? NO_INDEX : find_joint(parser, name);
        /* A body takes precedence over a joint that has its type's name, such as `ball`. */
        if (body != NO_INDEX && joint != NO_INDEX &&
            !key_family_find(&joint_family, model_name(scope->model, body)))
            return parse_shared_name(parser, name, body, joint);
        if (body != NO_INDEX)
            return parse_body_quantity(parser, parse_particle(parser, body));
        if (joint != NO_INDEX)
            return parse_joint_quantity(parser, name, joint);
        return reserved ? parse_builtin(parser, name) : fail_unknown(parser, name);
    }
    if (body != NO_INDEX || reserved)
        return parser_fail(parser, name.start, "\"%.*s\" is both a variable and %s; rename one",
                           SPAN(name), reserved ? "a built-in name" : "a body");
    const struct expr *constant = parser_constant(parser, variable.value, variable.is_vector);
    if (variable.is_local)
        parser_replace(parser, name.start, constant);
    return constant;
}
