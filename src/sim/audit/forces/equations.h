/* A body's two equations at the present frame, as if nothing held it. Nothing here allocates. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_EQUATIONS_H
#define OHAOSIM_SIM_AUDIT_FORCES_EQUATIONS_H

#include "sim/audit/forces/probes.h"

/* The terms of a group's equations, by column from COLUMN_TERMS. */
struct term_list {
    struct term items[MAX_TERMS];
    int count;
};

/* One body of a group. Its vectors are loads per mass. */
struct member {
    uint32_t body;
    dvec3 observed[CHANNEL_COUNT];
    dvec3 weight[CHANNEL_COUNT];    /* the loads that are in proportion to its mass */
    double freedom[CHANNEL_COUNT];  /* about how much of a load its links leave, from 0 to 1 */
    bool is_fitted[CHANNEL_COUNT];  /* the equation says something of the forces */
    bool is_checked[CHANNEL_COUNT]; /* it does, or the body is seen to be rightly held */
    bool is_held;                   /* by reactions that its links can exert */
    struct equation rows[CHANNEL_COUNT];
};

/* Fills a member whose `body` is set, and adds its sources to the terms. */
void equations_form(struct member *member, const struct audit_context *context,
                    const struct probes *probes, struct stencil stencil, struct term_list *terms);
bool equation_shows_rotation(const struct audit_context *context, uint32_t body);
/* Appends empty columns. */
void equation_widen(struct equation *row, int width);

/* Adds the term if it is new. -1 if there is no room, and it is taken to be as declared. */
int term_list_column(struct term_list *list, struct term term);

/* A load as an acceleration along the axes that are free; for a torque, at the radius of gyration.
 */
dvec3 load_per_mass(const struct dynamics *body, enum channel channel, struct spatial load);

#endif
