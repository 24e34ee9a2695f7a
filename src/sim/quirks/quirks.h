/* Faults of the OHAO engine, switched on by name to prove that the diagnostics catch them.
 *
 * A quirk rewrites a model as it is loaded, or wraps the correct code. No law has a branch for one,
 * and the model keeps no list of them, so the diagnostics can only measure what they do. A
 * rewritten model must resolve to a scene that the same quirks rewrite to the same model. What a
 * quirk allocates belongs to the model's arena. */
#ifndef OHAOSIM_SIM_QUIRKS_QUIRKS_H
#define OHAOSIM_SIM_QUIRKS_QUIRKS_H

#include "sim/forces/force.h"

enum { QUIRK_COUNT = 15 };

/* After which part of a scene a quirk acts. */
enum quirk_stage { QUIRK_ON_BODIES, QUIRK_ON_PRESETS, QUIRK_ON_ALL };

struct quirking {
    struct model *model;
    uint64_t chosen; /* a bit for each of quirk_names */
    /* The last preset's gravity, and what the world's was before any. NaN with no preset. */
    dvec3 preset_gravity, own_gravity;
    size_t changed[QUIRK_COUNT];
};

struct quirk {
    const char *behaviour;
    const char *caught_by;
    enum quirk_stage stage;
    /* Returns how many things it reaches. A failure stays set in the model's arena. */
    size_t (*apply)(const struct quirking *quirking);
    const char *thing;
};

/* In the same order. The names go on to `ohao`, which stands for them all, and end at NULL. */
extern const char *const quirk_names[];
extern const struct quirk quirks[QUIRK_COUNT];

/* The last stage comes before model_finish, and notes what they all changed. */
void quirks_apply(struct quirking *quirking, enum quirk_stage stage);

/* The rest is for the files of this folder. */

#define QUIRKS(X)                                                                                  \
    X(one_sided_pairs)                                                                             \
    X(stacked_preset_gravity)                                                                      \
    X(force_deadband)                                                                              \
    X(mass_buoyancy)                                                                               \
    X(tension_as_force)                                                                            \
    X(per_body_clock)                                                                              \
    X(cell_noise)                                                                                  \
    X(lost_impulses)                                                                               \
    X(clamped_readback)                                                                            \
    X(empty_targets_global)                                                                        \
    X(single_friction) X(clamped_mass) X(slab_planes) X(boxed_meshes) X(ignored_offsets)
#define DECLARE_QUIRK(name) size_t quirk_##name(const struct quirking *quirking);
QUIRKS(DECLARE_QUIRK)

/* Gives each force that `matches` a type like its own, but for the two functions of `faulty`. */
size_t quirk_wrap_forces(struct model *model, bool (*matches)(const struct force *force),
                         struct force_type faulty);
/* The type that such a force had. */
const struct force_type *quirk_correct_type(const struct force *force);

#endif
