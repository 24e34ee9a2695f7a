/* Evaluating the formulas of keys during the run. */
#ifndef OHAOSIM_SIM_EXPR_FORMULA_H
#define OHAOSIM_SIM_EXPR_FORMULA_H

#include "sim/expr/expr.h"

/* An absent formula reads nothing, and an absent vector is zero. */
unsigned formula_reads(const struct formula *formula);
unsigned vector_formula_reads(const struct vector_formula *formula);
dvec3 vector_formula_evaluate(const struct vector_formula *formula,
                              const struct expr_context *context);

dquat orientation_formula_evaluate(const struct orientation_formula *formula,
                                   const struct expr_context *context);

#endif
