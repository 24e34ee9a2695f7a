/* Samples the declared forces around the present frame, for quadrature and for error estimates. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_PROBES_H
#define OHAOSIM_SIM_AUDIT_FORCES_PROBES_H

#include "sim/audit/forces/stages.h"

/* Where the declared forces are evaluated, about a frame. */
enum probe {
    PROBE_HERE,
    PROBE_EARLY, /* the two outer quadrature points */
    PROBE_LATE,
    PROBE_BEHIND, /* the neighbouring frames */
    PROBE_AHEAD,
    PROBE_SLOWER,      /* with the velocities of half a step before */
    PROBE_UNCERTAINTY, /* with all that the recording leaves unknown perturbed */
    PROBE_COUNT
};

/* One term's share of a body's loads: the mean over the quadrature points. */
struct term_load {
    struct term term;
    struct spatial load;
    bool is_weight; /* it is in proportion to the body's mass */
    uint32_t next;  /* of the same body, or NO_INDEX */
};

/* One body's loads about a frame. */
struct load_sample {
    struct spatial net[PROBE_COUNT];
    uint32_t first_load; /* or NO_INDEX */
    double gusts;        /* N: the amplitude of the noise in them */
};

/* The context's arena owns the memory. */
struct probes {
    struct load_sample *samples; /* by body */
    ARRAY_OF(struct term_load) loads;
};

struct stencil {
    double before, after, mean; /* s: the intervals */
    double step;                /* s: the engine's */
    double early, late;         /* s: from the frame to the outer quadrature points */
};

struct stencil stencil_at(const struct audit_context *context, size_t frame);

void probe_forces(struct audit_context *context, struct probes *probes, struct stencil stencil);
/* Fills only PROBE_HERE and the terms' loads, at the world's present poses. */
void probe_here(struct audit_context *context, struct probes *probes);

/* Whether its loads are in proportion to the masses, so that a wrong mass does not change its gain.
 */
bool force_is_weight(const struct force *force);

#endif
