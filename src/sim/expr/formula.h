/* Values of scene keys that are evaluated during the run. */
#ifndef OHAOSIM_SIM_EXPR_FORMULA_H
#define OHAOSIM_SIM_EXPR_FORMULA_H

#include "sim/expr/expr.h"
#include "sim/math/quat.h"

struct formula {
    const char *text; /* NULL when the key is absent */
    const struct expr *expr;
};

/* The components that a vector may have. */
enum vector_span { SPAN_SPACE, SPAN_XY, SPAN_Z };

/* Three numbers, or one vector in the first part; or there, with SPAN_Z, one number. */
struct vector_formula {
    struct formula parts[3];
    enum vector_span span;
};

enum orientation_form {
    ORIENTATION_ABSENT,
    ORIENTATION_QUATERNION, /* w in `number`; x, y and z in `vector` */
    ORIENTATION_AXIS_ANGLE,
    ORIENTATION_EULER,
};

struct orientation_formula {
    enum orientation_form form;
    struct formula number;
    struct vector_formula vector;
};

static inline bool vector_formula_given(const struct vector_formula *formula)
{
    return formula->parts[0].text != NULL;
}

/* An absent formula reads nothing, and an absent vector is zero. */
unsigned formula_reads(const struct formula *formula);
unsigned vector_formula_reads(const struct vector_formula *formula);
dvec3 vector_formula_evaluate(const struct vector_formula *formula,
                              const struct expr_context *context);

/* The rotation that these values stand for, not normalised. */
dquat orientation_from(enum orientation_form form, double number, dvec3 vector);

dquat orientation_formula_evaluate(const struct orientation_formula *formula,
                                   const struct expr_context *context);

#endif
