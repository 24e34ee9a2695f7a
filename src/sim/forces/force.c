#include "sim/forces/force.h"

/* A time in ticks. One that misses a tick by rounding alone is that tick. */
static double in_ticks(double seconds, const struct settings *settings)
{
    double ticks = seconds / settings->dt;
    return fabs(ticks - round(ticks)) <= 1e-12 * fabs(ticks) ? round(ticks) : ticks;
}

double force_duty(const struct force *force, const struct settings *settings, int64_t tick)
{
    if (!force->enabled)
        return 0;
    if (force->start == 0 && !is_given(force->stop))
        return 1;
    double from = scalar_clamp(in_ticks(force->start, settings) - (double)tick, 0, 1);
    double to = is_given(force->stop) ? in_ticks(force->stop, settings) - (double)tick : 1;
    return scalar_clamp(to, from, 1) - from;
}

static bool add_source(void *entry, struct setup *setup)
{
    struct force *force = entry;
    if (!force->name)
        force->name =
            force->type->default_name ? force->type->default_name : force->type->table.name;
    return model_add_source(setup, "name", force->name, &force->source);
}

static bool prepare(void *entry, struct setup *setup)
{
    const struct force *force = entry;
    if (force->stop < force->start)
        return setup_fail(setup, "stop", "the force stops at %g s, before it starts at %g s",
                          force->stop, force->start);
    return add_source(entry, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NAME, struct force, name), .absent = "its type",
     .help = "Its ledger column, which entries of one name share"},
    {KEY(KEY_BOOL, struct force, enabled), .fallback = true, .help = "Whether it acts"},
    {KEY(KEY_NUMBER, struct force, start), .unit = "s", .help = "When it begins to act"},
    {KEY(KEY_NUMBER, struct force, stop), .unit = "s", .no_limit = 1, .absent = "never",
     .help = "When it ceases; a tick partly inside the window gets that part of the force"},
    {KEY(KEY_INTEGER, struct force, priority),
     .help = "Forces are summed from the highest priority, then in the scene's order"},
    {0},
};

const struct key_table force_table = {.keys = keys, .prepare = prepare, .recover = add_source};
