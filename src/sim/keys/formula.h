/* Values of scene keys that are expressions. expr/formula.h evaluates them. The model's arena
 * owns their text and trees. */
#ifndef OHAOSIM_SIM_KEYS_FORMULA_H
#define OHAOSIM_SIM_KEYS_FORMULA_H

#include "sim/math/quat.h"

#include <stddef.h>

struct expr;

/* A param, a repeat counter or a cell of a table. */
struct variable {
    dvec3 value; /* a number is in x */
    bool is_vector;
    bool is_local; /* means something only in this copy of a repeated entry */
};

struct formula {
    const char *text; /* NULL when the key is absent */
    const struct expr *expr;
};

/* The components that a vector may have. */
enum vector_span { SPAN_SPACE, SPAN_XY, SPAN_Z };

/* Either three scalar formulas, or one vector formula in parts[0]. With SPAN_Z, parts[0] may
 * also be a scalar, which gives z. */
struct vector_formula {
    struct formula parts[3];
    enum vector_span span;
};

enum orientation_notation {
    ORIENTATION_ABSENT,
    ORIENTATION_QUATERNION, /* w in `number`; x, y and z in `vector` */
    ORIENTATION_AXIS_ANGLE,
    ORIENTATION_EULER,
};

struct orientation_formula {
    enum orientation_notation notation;
    struct formula number;
    struct vector_formula vector;
};

static inline bool vector_formula_given(const struct vector_formula *formula)
{
    return formula->parts[0].text != NULL;
}

/* The rotation that these values stand for, not normalised. */
dquat orientation_from(enum orientation_notation notation, double number, dvec3 vector);

#endif
