/* A zero-mean force that is smooth noise in position and time. */
#include "sim/forces/gusts.h"

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct gusts *gusts = (const struct gusts *)force;
    dvec3 noise = gusts->noise(gusts, view->bodies->position[body], view->time);
    return (struct load){.force = vec_scale(noise, gusts->magnitude), .body = body};
}

FIELD_OF_LOADS(apply, differentiate, load_on)

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct gusts, magnitude), .unit = "N", .range = RANGE_NOT_NEGATIVE,
     .required = true, .help = "The most that it pushes along any axis"},
    GUSTS_KEYS(1),
    {0},
};

const struct force_type turbulence_force = {
    .table.name = "turbulence",
    .table.summary = "A push that varies smoothly with place and time, and has zero mean.",
    .table.law = "magnitude noise(x / scale, t frequency)",
    .table.example = "{type: turbulence, magnitude: 2, scale: 0.5}",
    .table.size = sizeof(struct gusts),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = gusts_prepare,
    .kind = FORCE_GUSTY,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
