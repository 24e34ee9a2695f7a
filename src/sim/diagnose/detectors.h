/* The detectors that diagnose.c calls, and their shared helpers. A detect_ function raises
 * findings during the run; a describe_ function completes their messages at its end. */
#ifndef OHAOSIM_SIM_DIAGNOSE_DETECTORS_H
#define OHAOSIM_SIM_DIAGNOSE_DETECTORS_H

#include "sim/diagnose/diagnose.h"
#include "sim/dynamics/stepper.h"

void detect_one_sided_forces(struct diagnosis *diagnosis);
void detect_injection(struct diagnosis *diagnosis);
void describe_injection(struct diagnosis *diagnosis);
void detect_double_gravity(struct diagnosis *diagnosis);
void detect_stacked_gravity(struct diagnosis *diagnosis);
void detect_unstable_step(struct diagnosis *diagnosis);
void detect_overlaps(struct diagnosis *diagnosis);
void detect_uneven_gravity(struct diagnosis *diagnosis);
void detect_dropped_forces(struct diagnosis *diagnosis);
void detect_impossible_fields(struct diagnosis *diagnosis);
void detect_inconsistent_velocity(struct diagnosis *diagnosis);
void detect_joint_faults(struct diagnosis *diagnosis);
void detect_solver_error(struct diagnosis *diagnosis);
void describe_solver_error(struct diagnosis *diagnosis);
void detect_drift(struct diagnosis *diagnosis);
void describe_drift(struct diagnosis *diagnosis);

static inline bool entry_is_reported(const struct diagnosis *diagnosis, size_t entry,
                                     enum finding_code code)
{
    return diagnosis->reported[entry] >> code & 1;
}

/* Counts an acting force as a case of the code, and names its source. Returns the finding to
 * describe if this case is the first, and otherwise NULL. */
struct finding *entry_report(struct diagnosis *diagnosis, size_t entry, enum finding_code code);

/* The two ends of a pair, or the bodies that a field loads now. */
struct named_indices entry_bodies(struct stepper *stepper, size_t entry);
/* What to name for an entry's load on this body: the soft body, if it is targeted as a whole. */
uint32_t entry_subject(const struct stepper *stepper, size_t entry, uint32_t body);

struct phrase {
    char text[200];
};

/* Such as: the spring "link" */
struct phrase entry_phrase(const struct stepper *stepper, size_t entry);

/* Such as: "a", "b" and others */
struct phrase bodies_phrase(const struct model *model, const struct named_indices *bodies);

void finding_name_all(struct named_indices *indices, const struct named_indices *more);

/* The number rounded down to two significant digits, so that a suggested step is safe. */
double two_digits_below(double number);

#endif
