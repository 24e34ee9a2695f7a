/* Projects the equations of a group of linked bodies on the motions that their links allow, which
 * removes the unknown reactions (d'Alembert's principle). The context's arena owns the memory. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_PROJECTION_H
#define OHAOSIM_SIM_AUDIT_FORCES_PROJECTION_H

#include "sim/audit/forces/equations.h"
#include "sim/audit/forces/links.h"
#include "sim/linalg/cholesky.h"

/* A link in the group's coordinates, in which each load is divided by the root of its body's mass.
 * An end that is no member takes any reaction. */
struct bond {
    struct link *link;
    uint32_t nodes[2]; /* members, or NO_INDEX */
    struct outer_term rows[MAX_LINK_ROWS];
    double normal_force;                      /* N: in the latest projection */
    double reactions[MAX_LINK_ROWS], support; /* of the excess: along each row, and normal */
};

/* It must not move. */
struct group {
    ARRAY_OF(struct member) members;
    ARRAY_OF(struct bond) bonds; /* with `link` and `nodes` set by the caller */
    struct term_list terms;

    struct cholesky matrix;
    ARRAY_OF(struct six) given, solved; /* by member */
};

/* False if that would cost too much, or the normal forces cannot be told. */
bool group_project(struct group *group, struct audit_context *context, struct links *links);

/* holds.c: whether the reactions have only one solution. */
bool group_is_determinate(const struct group *group);
/* Checks that the reactions which were removed are such as the links can exert. */
void holds_check(struct group *group, struct audit_context *context);

#endif
