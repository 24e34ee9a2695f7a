/* The scene's `world` block: gravity, the clock, the integrator and the solver's accuracy. */
#ifndef OHAOSIM_SIM_KEYS_SETTINGS_H
#define OHAOSIM_SIM_KEYS_SETTINGS_H

#include "sim/keys/material.h"

#define STANDARD_GRAVITY 9.81

/* While an impact passes, the solver's error may be this many times `accuracy`. */
static const double impact_allowance = 10;

struct integrator_kind {
    int order;
    const char *summary;
};

/* In the same order; the first is the default. The names end at NULL. */
extern const char *const integrator_names[];
extern const struct integrator_kind integrator_kinds[];

struct solver_settings {
    int64_t substeps, iterations;
    double accuracy, tolerance;
};

struct settings {
    int up;
    dvec3 gravity;
    double dt;
    int64_t ticks;
    double duration; /* as given; everything reads ticks */
    int integrator;  /* an index into integrator_names */
    double tolerance;
    int64_t dimensions;
    int64_t seed;
    struct solver_settings solver;
    bool sleep;
    struct combine_rules combine;

    bool gravity_is_default; /* neither the scene nor a preset chose it */
};

extern const struct key_table settings_table;

/* Whether the world is 2D: everything then lies in the XY plane, and turns about Z. */
static inline bool settings_are_flat(const struct settings *settings)
{
    return settings->dimensions == 2;
}

static inline int settings_order(const struct settings *settings)
{
    return integrator_kinds[settings->integrator].order;
}

/* The unit vector that points up. */
dvec3 settings_up(const struct settings *settings);

/* Gravity of this strength, pointing down. */
dvec3 settings_down(const struct settings *settings, double strength);

/* The tick nearest to a time. Times far outside any run give a tick outside it. */
int64_t settings_tick_at(const struct settings *settings, double seconds);

static inline double settings_time_of(const struct settings *settings, int64_t tick)
{
    return (double)tick * settings->dt;
}

#endif
