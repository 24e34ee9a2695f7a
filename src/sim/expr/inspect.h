/* Static analysis of an expression: what it reads, and its unit. */
#ifndef OHAOSIM_SIM_EXPR_INSPECT_H
#define OHAOSIM_SIM_EXPR_INSPECT_H

#include "sim/expr/expr.h"

/* The parts of a state that a result may lack. */
enum expr_need {
    NEED_BODY,             /* the motion of the body, particle or soft body `index` */
    NEED_TURNS,            /* an angle that counts whole turns */
    NEED_JOINT_COORDINATE, /* of the joint `index`, or its rate */
    NEED_JOINT_LOAD,
    NEED_TOUCHING, /* what `index` touches, which may be INDEX_OF_IT */
    NEED_CONTACT_FORCE,
    NEED_SLEEP, /* whether `index` is asleep */
    NEED_METRIC,
    NEED_STATE, /* which a result always has */
};

/* Calls `visit` for each that the expression reads, perhaps more than once. */
void expr_visit_needs(const struct expr *expr,
                      void (*visit)(void *owner, enum expr_need need, uint32_t index), void *owner);

/* Calls `visit` for each body or particle that the expression names, or that bears a joint or a ray
 * that it names, perhaps more than once. */
void expr_visit_bodies(const struct expr *expr, const struct model *model,
                       void (*visit)(void *owner, uint32_t body), void *owner);

/* The name of the first quantity in the expression that `matches`, or NULL. `reads` is the
 * quantity's expr_reads. touching(), contact_force() and the scene's states count as
 * quantities. */
const char *expr_find_quantity(const struct expr *expr,
                               bool (*matches)(const char *name, unsigned reads));

struct unit_text {
    char text[48];
};

/* Such as "m/s". It is empty for a pure number, and where it cannot be known: a constant factor
 * may have any unit. */
struct unit_text expr_unit(const struct expr *expr, const struct model *model);

#endif
