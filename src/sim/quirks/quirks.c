#include "sim/quirks/quirks.h"

#include <assert.h>

#define NAME_OF(name) #name,
const char *const quirk_names[] = {QUIRKS(NAME_OF) "ohao", NULL};

const struct quirk quirks[QUIRK_COUNT] = {
    {"A spring, bungee, angular spring or magnet acts on its end a alone.", "one-sided-force",
     QUIRK_ON_ALL, quirk_one_sided_pairs, "force"},
    {"A preset adds a force named preset_gravity, and leaves the world's gravity on. Its forces "
     "reach only the bodies that are enabled at the start, and its drags take an area of 1 m^2 in "
     "air and 2 m^2 in water.",
     "double-gravity, uneven-gravity", QUIRK_ON_PRESETS, quirk_stacked_preset_gravity, "force"},
    {"The sum of the scene's forces on a body is dropped when it is at most 0.01 N, and the torque "
     "likewise.",
     "dropped-force", QUIRK_ON_ALL, quirk_force_deadband, "force"},
    {"A body displaces a sphere whose radius in metres is the cube root of its mass in kilograms.",
     "impossible-buoyancy", QUIRK_ON_ALL, quirk_mass_buoyancy, "force"},
    {"Surface tension is a force in newtons toward the surface, which fades over 1 m.",
     "quirk-active", QUIRK_ON_ALL, quirk_tension_as_force, "force"},
    {"The clock of wind and turbulence advances by dt once for each body that they act on.",
     "force-clock", QUIRK_ON_ALL, quirk_per_body_clock, "force"},
    {"Their noise is constant within a cell: 10 m for wind, which ignores z, and 1 m for "
     "turbulence.",
     "quirk-active", QUIRK_ON_ALL, quirk_cell_noise, "force"},
    {"An impulse event after tick 0 changes nothing.", "lost-impulse", QUIRK_ON_ALL,
     quirk_lost_impulses, "event"},
    {"Forces see, and the file records, speeds clamped to 100 m/s and 50 rad/s.",
     "inconsistent-velocity", QUIRK_ON_ALL, quirk_clamped_readback, "readback"},
    {"An empty list of targets means every body.", "quirk-active", QUIRK_ON_ALL,
     quirk_empty_targets_global, "force"},
    {"The static coefficient of friction serves for sliding too.", "quirk-active", QUIRK_ON_BODIES,
     quirk_single_friction, "shape"},
    {"Mass is clamped to between 0.001 and 1,000,000 kg.", "quirk-active", QUIRK_ON_ALL,
     quirk_clamped_mass, "value"},
    {"A plane is a slab of 200 x 0.02 x 200 m at its body; its normal and offset are ignored.",
     "quirk-active", QUIRK_ON_ALL, quirk_slab_planes, "shape"},
    {"A mesh collides as a box whose half-extents are its largest corner.", "quirk-active",
     QUIRK_ON_ALL, quirk_boxed_meshes, "shape"},
    {"A shape's own position and orientation are ignored.", "quirk-active", QUIRK_ON_BODIES,
     quirk_ignored_offsets, "shape"},
};

static bool is_chosen(const struct quirking *quirking, size_t quirk)
{
    return (quirking->chosen >> quirk | quirking->chosen >> QUIRK_COUNT) & 1;
}

static void note_changes(const struct quirking *quirking)
{
    struct text changes = {0};
    size_t idle = 0;
    for (size_t i = 0; i < QUIRK_COUNT; i++) {
        size_t count = quirking->changed[i];
        idle += is_chosen(quirking, i) && count == 0;
        if (count)
            text_format(&changes, "%s%s (%zu %s%s)", changes.length ? ", " : "", quirk_names[i],
                        count, quirks[i].thing, count == 1 ? "" : "s");
    }
    if (changes.length == 0)
        text_add(&changes, "none");
    if (idle)
        text_format(&changes, ". %zu of those chosen find%s nothing here to change", idle,
                    idle == 1 ? "s" : "");
    setup_note(MODEL_SETUP(quirking->model), FINDING_QUIRK_ACTIVE, "Quirks at work: %s.",
               text_string(&changes));
    quirking->model->arena.failed |= changes.failed;
    text_free(&changes);
}

void quirks_apply(struct quirking *quirking, enum quirk_stage stage)
{
    for (size_t i = 0; i < QUIRK_COUNT; i++)
        if (is_chosen(quirking, i) && quirks[i].stage == stage && !quirking->model->arena.failed)
            quirking->changed[i] = quirks[i].apply(quirking);
    if (stage == QUIRK_ON_ALL && quirking->chosen)
        note_changes(quirking);
}

struct wrapper {
    struct force_type type;
    const struct force_type *correct;
};

const struct force_type *quirk_correct_type(const struct force *force)
{
    return ((const struct wrapper *)force->type)->correct;
}

size_t quirk_wrap_forces(struct model *model, bool (*matches)(const struct force *force),
                         struct force_type faulty)
{
    assert(faulty.apply);
    struct wrapper *wrapper = NULL;
    size_t count = 0;
    for (size_t i = 0; i < model->forces.count; i++) {
        struct force *force = model->forces.items[i];
        if (!matches(force))
            continue;
        if (!wrapper || wrapper->correct != force->type) {
            wrapper = ARENA_NEW(&model->arena, struct wrapper, 1);
            if (!wrapper)
                break;
            *wrapper = (struct wrapper){*force->type, force->type};
            wrapper->type.apply = faulty.apply;
            wrapper->type.differentiate = faulty.differentiate;
        }
        force->type = &wrapper->type;
        count++;
    }
    return count;
}
