/* A mean force with gusts, and a gain that depends on height. */
#include "sim/forces/gusts.h"

struct altitude {
    double from, to, gain;
};

struct wind {
    struct gusts gusts;
    dvec3 force;
    struct altitude *altitude;
};

static double gain_at(const struct altitude *altitude, double height)
{
    if (height <= altitude->from)
        return 1;
    if (height >= altitude->to)
        return altitude->gain;
    return 1 + (altitude->gain - 1) * (height - altitude->from) / (altitude->to - altitude->from);
}

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct wind *wind = (const struct wind *)force;
    dvec3 position = view->bodies->position[body], push = wind->force;
    if (wind->gusts.gust > 0)
        push = vec_add_scaled(push, wind->gusts.noise(&wind->gusts, position, view->time),
                              gusts_amplitude(&wind->gusts, push));
    if (wind->altitude)
        push = vec_scale(
            push, gain_at(wind->altitude, vec_dot(position, settings_up(&view->model->settings))));
    return (struct load){.force = push, .body = body};
}

FIELD_OF_LOADS(apply, differentiate, load_on)

static bool prepare_altitude(void *entry, struct setup *setup)
{
    const struct altitude *altitude = entry;
    return altitude->to > altitude->from ||
           setup_fail(setup, "to", "\"to\" must be above \"from\" (%g m)", altitude->from);
}

static const struct key altitude_keys[] = {
    {KEY(KEY_NUMBER, struct altitude, from), .unit = "m",
     .help = "Up to this height the wind is as given"},
    {KEY(KEY_NUMBER, struct altitude, to), .unit = "m", .required = true,
     .help = "From this height it is multiplied by the gain"},
    {KEY(KEY_NUMBER, struct altitude, gain), .range = RANGE_NOT_NEGATIVE, .required = true,
     .help = "The factor, which goes linearly from 1 to this between the two heights"},
    {0},
};

static const struct key_table altitude_table = {
    .name = "altitude",
    .summary = "How a wind changes with height.",
    .example = "{from: 0, to: 100, gain: 2}",
    .size = sizeof(struct altitude),
    .keys = altitude_keys,
    .prepare = prepare_altitude,
};

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct wind, force), .unit = "N", .required = true,
     .help = "The mean push on each body, whatever its size"},
    {KEY(KEY_NUMBER, struct gusts, gust), .range = RANGE_NOT_NEGATIVE,
     .help = "The most that a gust adds along any axis, as a share of the force"},
    GUSTS_KEYS(10),
    {KEY(KEY_ENTRY, struct wind, altitude), .table = &altitude_table,
     .absent = "the same at every height", .help = "How it changes with height"},
    {0},
};

const struct force_type wind_force = {
    .table.name = "wind",
    .table.summary = "A steady push with gusts that vary smoothly with place and time.",
    .table.law = "(force + gust |force| noise(x / scale, t frequency)) times the altitude's factor",
    .table.example = "{type: wind, force: [15, 0, 0], gust: 0.2}",
    .table.size = sizeof(struct wind),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = gusts_prepare,
    .kind = FORCE_GUSTY,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
