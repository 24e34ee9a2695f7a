/* An inverse-square force between two poles or charges. */
#include "sim/forces/inverse_square.h"
#include "sim/forces/pair.h"

struct magnetic {
    struct pair pair;
    double strength_a, strength_b;
    double min_distance, max_distance;
};

static struct attraction attraction(const struct magnetic *magnetic,
                                    const struct line_of_action *line)
{
    struct attraction unit =
        inverse_square(line->length, magnetic->min_distance, magnetic->max_distance);
    double strength = -magnetic->strength_a * magnetic->strength_b;
    return (struct attraction){strength * unit.pull, strength * unit.slope,
                               strength * unit.potential};
}

static void law(const struct magnetic *magnetic, const struct force_view *view,
                struct force_output *output)
{
    if (!pair_acts(&magnetic->pair, view, output))
        return;
    struct line_of_action line = pair_line(&magnetic->pair, view);
    struct attraction now = attraction(magnetic, &line);
    line_add_tension(&line, now.pull, true, output);
    output->potential = now.potential;
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct magnetic *magnetic = (const struct magnetic *)force;
    if (!pair_acts(&magnetic->pair, view, NULL))
        return;
    struct line_of_action line = pair_line(&magnetic->pair, view);
    struct attraction now = attraction(magnetic, &line);
    line_differentiate(&line, now.pull, now.slope, 0, jacobian);
}

static bool prepare(void *entry, struct setup *setup)
{
    const struct magnetic *magnetic = entry;
    return inverse_square_check(magnetic->min_distance, magnetic->max_distance, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct magnetic, strength_a), .unit = "N^0.5 m", .required = true,
     .help = "s1"},
    {KEY(KEY_NUMBER, struct magnetic, strength_b), .unit = "N^0.5 m", .required = true,
     .help = "s2"},
    INVERSE_SQUARE_KEYS(struct magnetic),
    {0},
};

const struct force_type magnetic_force = {
    .table.name = "magnetic",
    .table.summary = "Two poles, or two charges. Like signs repel.",
    .table.law = "s1 s2 / r^2 on both ends; potential s1 s2 / r",
    .table.example = "{type: magnetic, a: ball, b: crate, strength_a: 2, strength_b: -3}",
    .table.size = sizeof(struct magnetic),
    .table.keys = keys,
    .table.base = &pair_points_table,
    .table.prepare = prepare,
    .apply = apply,
    .differentiate = differentiate,
};
