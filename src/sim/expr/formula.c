#include "sim/expr/formula.h"

unsigned formula_reads(const struct formula *formula)
{
    return formula->expr ? expr_reads(formula->expr) : 0;
}

unsigned vector_formula_reads(const struct vector_formula *formula)
{
    const struct formula *parts = formula->parts;
    return formula_reads(&parts[0]) | formula_reads(&parts[1]) | formula_reads(&parts[2]);
}

dvec3 vector_formula_evaluate(const struct vector_formula *formula,
                              const struct expr_context *context)
{
    const struct formula *parts = formula->parts;
    if (!parts[0].expr)
        return vec_zero();
    if (!parts[1].expr) {
        dvec3 value = expr_evaluate(parts[0].expr, context);
        if (formula->span == SPAN_Z)
            return vec(0, 0, expr_is_vector(parts[0].expr) ? value.z : value.x);
        return formula->span == SPAN_XY ? vec(value.x, value.y, 0) : value;
    }
    return vec(expr_number(parts[0].expr, context), expr_number(parts[1].expr, context),
               expr_number(parts[2].expr, context));
}

dquat orientation_formula_evaluate(const struct orientation_formula *formula,
                                   const struct expr_context *context)
{
    double number = formula->number.expr ? expr_number(formula->number.expr, context) : 0;
    dvec3 vector = vector_formula_evaluate(&formula->vector, context);
    return quat_normalize(orientation_from(formula->notation, number, vector));
}
