#include "io/scene/presets.h"

#include "sim/base/text.h"
#include "sim/keys/settings.h"

static const struct preset_type earth = {
    .table.name = "earth",
    .table.summary = "Gravity of 9.81 m/s^2, and still air: a fluid_drag named air.",
    .table.example = "earth",
    .table.size = sizeof(struct preset),
    .gravity = STANDARD_GRAVITY,
    .air = true,
    .forces = "[]",
};

static const struct preset_type space = {
    .table.name = "space",
    .table.summary = "No gravity.",
    .table.example = "space",
    .table.size = sizeof(struct preset),
    .forces = "[]",
};

static const struct preset_type game = {
    .table.name = "game",
    .table.summary = "Gravity of 7 m/s^2, and a linear drag of 0.05 N s/m.",
    .table.example = "game",
    .table.size = sizeof(struct preset),
    .gravity = 7,
    .forces = "[{type: drag, linear: 0.05}]",
};

struct underwater {
    struct preset preset;
    double level, density;
};

static void write_underwater(const struct preset *preset, struct preset_forces *forces)
{
    const struct underwater *water = (const struct underwater *)preset;
    format_into(forces->text, sizeof forces->text,
                "[{type: buoyancy, name: water, level: %.17g, density: %.17g}, "
                "{type: fluid_drag, name: water_drag, level: %.17g, density: %.17g}]",
                water->level, water->density, water->level, water->density);
}

static const struct key underwater_keys[] = {
    {KEY(KEY_NUMBER, struct underwater, level), .unit = "m", .help = "The height of the surface"},
    {KEY(KEY_NUMBER, struct underwater, density), .unit = "kg/m^3", .range = RANGE_NOT_NEGATIVE,
     .fallback = 1000, .help = "Of the water"},
    {0},
};

static const struct preset_type underwater = {
    .table.name = "underwater",
    .table.summary =
        "Gravity of 9.81 m/s^2, a buoyancy named water, and a fluid_drag named water_drag.",
    .table.example = "{type: underwater, level: 10}",
    .table.size = sizeof(struct underwater),
    .table.keys = underwater_keys,
    .gravity = STANDARD_GRAVITY,
    .write = write_underwater,
};

struct windy {
    struct preset preset;
    dvec3 direction;
    double strength, gust;
};

static void write_windy(const struct preset *preset, struct preset_forces *forces)
{
    const struct windy *wind = (const struct windy *)preset;
    dvec3 force = vec_scale(
        is_given(wind->direction.x) ? vec_normalize(wind->direction) : vec_axis(0), wind->strength);
    format_into(forces->text, sizeof forces->text,
                "[{type: wind, force: [%.17g, %.17g, %.17g], gust: %.17g}]", force.x, force.y,
                force.z, wind->gust);
}

static const struct key windy_keys[] = {
    {KEY(KEY_VECTOR, struct windy, direction), .range = RANGE_NOT_ZERO, .absent = "along X",
     .help = "Where the wind blows to; its length does not matter"},
    {KEY(KEY_NUMBER, struct windy, strength), .unit = "N", .range = RANGE_NOT_NEGATIVE,
     .fallback = 15, .help = "The mean push on each body"},
    {KEY(KEY_NUMBER, struct windy, gust), .range = RANGE_NOT_NEGATIVE, .fallback = 0.2,
     .help = "The most that a gust adds along any axis, as a share of the strength"},
    {0},
};

static const struct preset_type windy = {
    .table.name = "windy",
    .table.summary = "As earth, with a gusty wind.",
    .table.example = "{type: windy, direction: [0, 0, 1]}",
    .table.size = sizeof(struct windy),
    .table.keys = windy_keys,
    .gravity = STANDARD_GRAVITY,
    .air = true,
    .write = write_windy,
};

struct preset_forces preset_forces(const struct preset *preset)
{
    struct preset_forces forces;
    if (preset->type->write)
        preset->type->write(preset, &forces);
    else
        format_into(forces.text, sizeof forces.text, "%s", preset->type->forces);
    return forces;
}

const struct key_family preset_family = {
    .noun = "preset",
    .members = (const struct key_table *const[]){&earth.table, &space.table, &underwater.table,
                                                 &windy.table, &game.table, NULL},
};
