/* Findings: the codes that the diagnostics can report, and the record of a reported one. A
 * record is plain data; a note's message belongs to the model's arena. */
#ifndef OHAOSIM_SIM_KEYS_FINDING_H
#define OHAOSIM_SIM_KEYS_FINDING_H

#include "sim/base/names.h"
#include "sim/keys/keys.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_NEVER };
extern const char *const severity_names[];

/* In the order in which they are reported. */
enum finding_code {
    FINDING_ONE_SIDED_FORCE,
    FINDING_DOUBLE_GRAVITY,
    FINDING_ENERGY_INJECTION,
    FINDING_UNSTABLE_STEP,
    FINDING_DIVERGED,
    FINDING_IMPOSSIBLE_BUOYANCY,
    FINDING_LOST_IMPULSE,
    FINDING_NOTHING_AUDITED,
    FINDING_TUNNELLING,
    FINDING_FORCE_MISMATCH,
    FINDING_MASS_MISMATCH,
    FINDING_CONTACT_MISMATCH,
    FINDING_LINGERING_FORCE,
    FINDING_MISSING_GYROSCOPIC,
    FINDING_CREEP,
    FINDING_OTHER_CONVENTION,
    FINDING_UNDECLARED_FORCE,
    FINDING_DROPPED_FORCE,
    FINDING_INCONSISTENT_VELOCITY,
    FINDING_FORCE_CLOCK,
    FINDING_UNEVEN_GRAVITY,
    FINDING_STACKED_GRAVITY,
    FINDING_EMPTY_TARGETS,
    FINDING_ENERGY_DRIFT,
    FINDING_MOMENTUM_DRIFT,
    FINDING_INITIAL_OVERLAP,
    FINDING_DEEP_PENETRATION,
    FINDING_JOINT_GAP,
    FINDING_SOLVER_UNCONVERGED,
    FINDING_UNCONVERGED,
    FINDING_DURATION_ROUNDED,
    FINDING_LOCKED_VELOCITY,
    FINDING_TIME_SCALE,
    FINDING_NO_AREA,
    FINDING_MESH_MENDED,
    FINDING_MESH_NOT_CONVEX,
    FINDING_INERTIA_MENDED,
    FINDING_INERTIA_FROM_SHAPES,
    FINDING_VERLET_FALLBACK,
    FINDING_IDLE_EVENT,
    FINDING_QUIRK_ACTIVE,
    FINDING_UNDECIDED,
    FINDING_SERIES_CUT,
    FINDING_COUNT
};
_Static_assert(FINDING_COUNT <= 64, "a set of codes is the bits of a uint64_t");

struct finding_kind {
    enum severity severity;
    const char *cause, *cure;
};

/* Both by code. The names end at NULL. */
extern const char *const finding_names[];
extern const struct finding_kind finding_kinds[];

enum { FINDING_TEXT_SIZE = 640, FINDING_MAX_NAMED = 16, FINDING_MAX_FIGURES = 8 };

/* A set of indices. Any beyond its capacity are dropped. */
struct named_indices {
    uint32_t items[FINDING_MAX_NAMED];
    size_t count;
};

struct figure {
    const char *name;
    double value;
};

/* All occurrences of one code. The message and the figures describe the first. */
struct finding {
    uint32_t count;
    int64_t tick;
    struct named_indices sources, bodies;
    struct figure measured[FINDING_MAX_FIGURES]; /* those with a name */
    char message[FINDING_TEXT_SIZE];
    char fix[FINDING_TEXT_SIZE]; /* empty for the code's usual cure */
};

/* Counts an occurrence, and returns whether it is the first. */
bool finding_raise(struct finding *finding, int64_t tick);

/* Adds an index to the set. Ignores NO_INDEX. */
void finding_name(struct named_indices *indices, uint32_t index);

#define FINDING_SAY(field, ...) format_into(field, FINDING_TEXT_SIZE, __VA_ARGS__)

/* The scene's `diagnostics` block. */
struct diagnostics_settings {
    uint64_t allow; /* a bit for each code */
    double energy_tolerance, momentum_tolerance;
};

extern const struct key_table diagnostics_table;

/* A code that the scene allows is a note. */
enum severity finding_severity(enum finding_code code, const struct diagnostics_settings *settings);

/* A remark made while loading. The first of each code is kept, and the rest are counted. */
struct note {
    const char *message;
    uint32_t count;
};

void setup_note(struct setup *setup, enum finding_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
