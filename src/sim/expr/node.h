/* The compiled form of an expression, shared by the files of this folder. */
#ifndef OHAOSIM_SIM_EXPR_NODE_H
#define OHAOSIM_SIM_EXPR_NODE_H

#include "sim/expr/curve.h"
#include "sim/expr/expr.h"
#include "sim/model/model.h"

struct body_set;

enum expr_op {
    OP_CONSTANT,
    OP_QUANTITY, /* `quantity` of the body or source `index` */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY, /* the second operand is a number */
    OP_DIVIDE,
    OP_NEGATE,
    OP_LESS, /* the comparisons stay together, from here */
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL, /* to here */
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_IF,
    OP_VECTOR,
    OP_COMPONENT, /* number `index` */
    OP_UNARY,     /* `unary` of a number */
    OP_BINARY,    /* `binary`, folded over two or more numbers */
    OP_ARGMAX,
    OP_DOT,
    OP_CROSS,
    OP_NORM,
    OP_TOUCHING,      /* of two `bodies` */
    OP_CONTACT_FORCE, /* on the first of two `parties` */
    OP_METRIC,        /* number `index` */
    OP_INITIAL,
    OP_STATE,      /* number `index` */
    OP_INTERP,     /* along `curve` */
    OP_DEFINITION, /* its operand, remembered in slot `index` */
    OP_DRAW,       /* from `stream`, for `it`: normal if `index` is 1, or else uniform */
    OP_SUM_OF,     /* these five run over `set`, and are cached in slot `index` */
    OP_MEAN_OF,
    OP_MIN_OF,
    OP_MAX_OF,
    OP_COUNT_OF,
};

/* Each long definition has two slots, since it has another value inside initial(). */
enum {
    MAX_TERMS = 10000,
    MAX_LONG_DEFINITIONS = 1000,
    DEFINITION_SLOTS = 2 * MAX_LONG_DEFINITIONS
};

/* Zeroed, it is empty. */
struct definition_set {
    uint64_t words[(DEFINITION_SLOTS + 63) / 64];
};

/* False if the slot was there already. */
static inline bool definition_set_add(struct definition_set *set, uint32_t slot)
{
    uint64_t bit = (uint64_t)1 << slot % 64, was = set->words[slot / 64];
    set->words[slot / 64] |= bit;
    return !(was & bit);
}

struct quantity {
    const char *name;
    bool is_vector;
    unsigned reads;
    dvec3 (*read)(const struct expr_context *context, uint32_t index, int detail);
    int detail;
};

/* Each ends at a quantity with no name. */
extern const struct quantity world_quantities[], body_quantities[], source_quantities[],
    joint_quantities[], sensor_quantities[], ray_quantities[], soft_quantities[];

/* A set, or if that is NULL, what parse_body returns. */
struct contact_party {
    const struct body_set *set;
    uint32_t body;
};

struct expr {
    enum expr_op op;
    bool is_vector;
    bool strict; /* see struct expr_scope */
    unsigned reads;
    unsigned height; /* of the tree below, which bounds the recursion in evaluating it */
    unsigned terms;  /* in that tree with its definitions written out, up to MAX_TERMS */
    bool reads_it;
    uint32_t index;
    union {
        dvec3 constant;
        uint32_t bodies[2];
        const struct contact_party *parties;
        const struct quantity *quantity;
        const struct body_set *set;
        const struct curve *curve;
        uint64_t stream;
        double (*unary)(double);
        double (*binary)(double, double);
    };
    size_t count;
    const struct expr **operands;
};

dvec3 contact_force_evaluate(const struct expr *expr, const struct expr_context *context);
dvec3 definition_evaluate(const struct expr *expr, const struct expr_context *context);

/* What a definition stands for, unless that is too long to walk term by term. */
static inline const struct expr *expr_written_out(const struct expr *expr)
{
    while (expr->op == OP_DEFINITION && expr->terms < MAX_TERMS)
        expr = expr->operands[0];
    return expr;
}

/* From a uniform distribution between a and b, or a normal one with that mean and deviation. */
double expr_draw(bool normal, double a, double b, uint64_t stream);

/* min and max that pass a NaN on, so that it cannot hide in a measurement. */
double expr_min(double a, double b);
double expr_max(double a, double b);

/* A condition's value as 1 or 0. NaN is false, unless the node is strict. */
double expr_truth(const struct expr *node, double value);

#endif
