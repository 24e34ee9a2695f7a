/* What a body's equations need beyond its sources' gains: choosing those columns, and reporting
 * them. The context's arena owns the memory. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_EXTRAS_H
#define OHAOSIM_SIM_AUDIT_FORCES_EXTRAS_H

#include "sim/audit/forces/stages.h"

/* selection.c: the simplest model that explains the equations. */
struct regression_result selection_solve(const struct audit_context *context, uint32_t body,
                                         const struct least_squares *fit);
/* The columns of the sources and their dampers. */
uint64_t selection_gains(const struct audited_body *audited);

/* The scene's coefficient of a friction or a damping; 0 for other terms. */
double term_declared(const struct audit_context *context, struct term term);
/* Whether the engine's coefficient, which is `excess` above the scene's, is beyond the tolerance.
 */
bool term_is_faulty(const struct audit_context *context, struct term term, struct estimate excess);

/* exchanges.c: the ratios of masses that impacts show. */
void exchanges_check(struct audit_context *context);

/* Every body of a group shows its faults, but each is reported once. */
struct extras_reported {
    uint32_t *partners[TERM_KIND_COUNT]; /* by a term's index: its `other`, plus 1 */
};

/* Leaves a failure set in the context's arena. */
struct extras_reported extras_begin(struct audit_context *context);
void extras_report(struct audit_context *context, struct extras_reported *reported, uint32_t body,
                   const struct regression_result *solution, uint64_t columns);
void extras_report_hold(struct audit_context *context, struct extras_reported *reported,
                        uint32_t body);
/* Raises `mass-mismatch` for a mass, or a mean moment of inertia, that is `ratio` times the
 * scene's. */
struct finding *extras_raise_mass(struct audit_context *context, uint32_t body,
                                  enum channel channel, struct estimate ratio, const char *remark);

#endif
