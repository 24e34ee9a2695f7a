#include "io/scene/sweep_settings.h"

static const struct key sweep_keys[] = {
    {.name = "vary",
     .type = KEY_OVERRIDES,
     .help = "Each param or path, and its values: a list, {from, to, count, scale: linear or log}, "
             "{uniform: [a, b]} or {normal: [mean, sd]}"},
    {.name = "table",
     .type = KEY_OVERRIDES,
     .or_path = true,
     .help = "A design made elsewhere: a CSV file with a column for each param or path and a row "
             "for each point, or a mapping of such columns"},
    {KEY(KEY_CHOICE, struct sweep_settings, method),
     .choices = (const char *const[]){"grid", "random", "latin", "sobol", "saltelli", NULL},
     .absent = "grid, or random if there are samples",
     .help = "Every combination, or so many samples: independent, a Latin hypercube or Sobol's; "
             "saltelli runs keys + 2 points for each sample, and gives Sobol indices"},
    {KEY(KEY_INTEGER, struct sweep_settings, samples), .range = RANGE_POSITIVE, .absent = "none",
     .help = "How many points a method other than grid draws"},
    {KEY(KEY_INTEGER, struct sweep_settings, replicates), .range = RANGE_POSITIVE, .fallback = 1,
     .help = "Runs at each point; replicate r has world.seed + r"},
    {0},
};

const struct key_table sweep_table = {
    .name = "sweep",
    .summary = "The runs that `ohaosim sweep` makes of the scene.",
    .example = "{vary: {world.dt: {from: 0.001, to: 0.1, count: 5, scale: log}}, replicates: 2}",
    .size = sizeof(struct sweep_settings),
    .keys = sweep_keys,
};
