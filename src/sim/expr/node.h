/* The compiled form of an expression, shared by the files of this folder. */
#ifndef OHAOSIM_SIM_EXPR_NODE_H
#define OHAOSIM_SIM_EXPR_NODE_H

#include "sim/expr/expr.h"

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
    OP_NORM,
    OP_TOUCHING, /* of two `bodies` */
    OP_INITIAL,
    OP_SUM_OF, /* these five run over `set`, and are cached in slot `index` */
    OP_MEAN_OF,
    OP_MIN_OF,
    OP_MAX_OF,
    OP_COUNT_OF,
};

/* The `index` of a quantity of `it`. */
#define INDEX_OF_IT (NO_INDEX - 1)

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

struct expr {
    enum expr_op op;
    bool is_vector;
    bool strict; /* see struct expr_scope */
    unsigned reads;
    unsigned height; /* of the tree below, which bounds the recursion in evaluating it */
    uint32_t index;
    union {
        dvec3 constant;
        uint32_t bodies[2];
        const struct quantity *quantity;
        const struct body_set *set;
        double (*unary)(double);
        double (*binary)(double, double);
    };
    size_t count;
    const struct expr **operands;
};

/* min and max that pass a NaN on, so that it cannot hide in a measurement. */
double expr_min(double a, double b);
double expr_max(double a, double b);

/* A condition's value as 1 or 0. NaN is false, unless the node is strict. */
double expr_truth(const struct expr *node, double value);

#endif
