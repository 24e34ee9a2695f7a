/* Samples the declared forces around the present frame, for quadrature and for error estimates. */
#ifndef OHAOSIM_SIM_AUDIT_PROBES_H
#define OHAOSIM_SIM_AUDIT_PROBES_H

#include "sim/audit/context.h"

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

/* One body's loads about a frame. */
struct load_sample {
    struct spatial net[PROBE_COUNT];
    struct spatial by_source[MAX_SOURCES]; /* the mean over the quadrature points */
    double gusts;                          /* N: the amplitude of the noise in them */
};

struct stencil {
    double before, after, mean; /* s: the intervals */
    double step;                /* s: the engine's */
    double early, late;         /* s: from the frame to the outer quadrature points */
};

struct stencil stencil_at(const struct audit_context *context, size_t frame);

/* Fills `samples`, which has one for each body. */
void probe_forces(struct audit_context *context, struct load_sample *samples,
                  struct stencil stencil);
/* Fills only PROBE_HERE, at the world's present poses, and adds it to `by_source` with a weight. */
void probe_here(struct audit_context *context, struct load_sample *samples, double weight);

#endif
