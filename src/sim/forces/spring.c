/* Springs and bungees: Hooke's law and a dashpot along the line between two points. */
#include "sim/forces/pair.h"

struct spring {
    struct pair pair;
    double stiffness, rest_length, damping;
};

struct tension {
    double stretch, speed;
    double elastic, viscous;
};

static struct tension spring_tension(const struct spring *spring, const struct line_of_action *line)
{
    double stretch = line->length - spring->rest_length;
    double speed = vec_dot(line->velocity, line->direction);
    return (struct tension){stretch, speed, spring->stiffness * stretch, spring->damping * speed};
}

static void exert(const struct line_of_action *line, struct tension tension,
                  struct force_output *output)
{
    line_add_tension(line, tension.elastic, true, output);
    if (tension.viscous != 0)
        line_add_tension(line, tension.viscous, false, output);
    output->potential = tension.elastic * tension.stretch / 2;
    output->passive_power = -tension.viscous * tension.speed;
}

static void spring_law(const struct spring *spring, const struct force_view *view,
                       struct force_output *output)
{
    if (!pair_acts(&spring->pair, view, output))
        return;
    struct line_of_action line = pair_line(&spring->pair, view);
    exert(&line, spring_tension(spring, &line), output);
}

static void bungee_law(const struct spring *bungee, const struct force_view *view,
                       struct force_output *output)
{
    if (!pair_acts(&bungee->pair, view, output))
        return;
    struct line_of_action line = pair_line(&bungee->pair, view);
    struct tension tension = spring_tension(bungee, &line);
    /* Recoiling fast, the dashpot may cancel the pull, but not turn it into a push. */
    tension.viscous = scalar_max(tension.viscous, -tension.elastic);
    if (tension.stretch > 0)
        exert(&line, tension, output);
}

FORCE_BATCH(apply_springs, spring_law)
FORCE_BATCH(apply_bungees, bungee_law)

static void differentiate(const struct spring *spring, const struct force_view *view, bool slackens,
                          struct jacobian *jacobian)
{
    if (!pair_acts(&spring->pair, view, NULL))
        return;
    struct line_of_action line = pair_line(&spring->pair, view);
    struct tension tension = spring_tension(spring, &line);
    double total = tension.elastic + tension.viscous;
    if (!slackens || (tension.stretch >= 0 && total >= 0))
        line_differentiate(&line, total, spring->stiffness, spring->damping, jacobian);
}

static void differentiate_spring(const struct force *force, const struct force_view *view,
                                 struct jacobian *jacobian)
{
    differentiate((const struct spring *)force, view, false, jacobian);
}

static void differentiate_bungee(const struct force *force, const struct force_view *view,
                                 struct jacobian *jacobian)
{
    differentiate((const struct spring *)force, view, true, jacobian);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct spring *spring = entry;
    if (!is_given(spring->rest_length))
        spring->rest_length = pair_start_length(&spring->pair, setup->model);
    return true;
}

static void derive(void *entry)
{
    struct spring *spring = entry;
    spring->pair.force.reads = spring->damping != 0 ? READS_VELOCITY : 0;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct spring, stiffness), .unit = "N/m", .range = RANGE_NOT_NEGATIVE,
     .required = true, .help = "k"},
    {KEY(KEY_NUMBER, struct spring, rest_length), .unit = "m", .range = RANGE_NOT_NEGATIVE,
     .absent = "the initial length", .help = "L0"},
    {KEY(KEY_NUMBER, struct spring, damping), .unit = "N s/m", .help = "c"},
    {0},
};

const struct force_type spring_force = {
    .table.name = "spring",
    .table.summary = "A damped spring between two points.",
    .table.law = "tension k (L - L0) + c dL/dt on both ends; potential k (L - L0)^2 / 2",
    .table.example = "{type: spring, a: ball, b: crate, stiffness: 100, rest_length: 1}",
    .table.size = sizeof(struct spring),
    .table.keys = keys,
    .table.base = &pair_points_table,
    .table.prepare = prepare,
    .table.derive = derive,
    .stiff = true,
    .apply = apply_springs,
    .differentiate = differentiate_spring,
};

const struct force_type bungee_force = {
    .table.name = "bungee",
    .table.summary = "A spring that goes slack, and never pushes.",
    .table.law = "tension max(0, k (L - L0) + c dL/dt) while L > L0",
    .table.example = "{type: bungee, a: ball, point_b: [0, 50, 0], stiffness: 40, rest_length: 20}",
    .table.size = sizeof(struct spring),
    .table.keys = keys,
    .table.base = &pair_points_table,
    .table.prepare = prepare,
    .table.derive = derive,
    .stiff = true,
    .apply = apply_bungees,
    .differentiate = differentiate_bungee,
};
