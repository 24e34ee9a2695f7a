/* What the declared forces would be about the present frame. */
#ifndef OHAOSIM_SIM_AUDIT_PROBES_H
#define OHAOSIM_SIM_AUDIT_PROBES_H

#include "sim/audit/context.h"

/* Where the declared forces are evaluated, about a frame. */
enum probe {
    PROBE_HERE,
    PROBE_EARLY, /* the two outer stations */
    PROBE_LATE,
    PROBE_BEHIND, /* the neighbouring frames */
    PROBE_AHEAD,
    PROBE_SLOWER, /* with the velocities of half a step before */
    PROBE_DOUBT,  /* with all that the recording leaves open changed */
    PROBE_COUNT
};

/* One body's loads about a frame. */
struct sample {
    struct spatial net[PROBE_COUNT];
    struct spatial by_source[MAX_SOURCES]; /* the mean over the stations */
    double gusts;                          /* N: the amplitude of the noise in them */
};

struct stencil {
    double before, after, mean; /* s: the intervals */
    double step;                /* s: the engine's */
    double early, late;         /* s: from the frame to the outer stations */
};

struct stencil stencil_at(const struct audit_context *context, size_t frame);

/* Both take a sample for each body. This fills the whole of each, */
void probe_forces(struct audit_context *context, struct sample *samples, struct stencil stencil);
/* and this PROBE_HERE at the world's present poses, which is added to the sources with a weight. */
void probe_here(struct audit_context *context, struct sample *samples, double weight);

#endif
