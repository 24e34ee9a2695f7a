#include "io/scene/output.h"

#include <assert.h>

#include "sim/model/targets.h"

bool output_records_tick(const struct output_settings *output, int64_t tick)
{
    return tick == 0 ||
           (output->every > 0 && tick >= output->first_tick && tick % output->every == 0);
}

int64_t output_frame_count(const struct output_settings *output, const struct settings *settings)
{
    int64_t first = output->first_tick > 1 ? output->first_tick : 1, last = settings->ticks - 1;
    int64_t between =
        output->every > 0 && last >= first ? last / output->every - (first - 1) / output->every : 0;
    return 1 + between + (settings->ticks > 0);
}

static uint32_t count_below(const struct body_set *set, uint32_t body)
{
    uint32_t low = 0, high = set->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (set->bodies[middle] < body)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool output_holds_soft(const struct output_settings *output, const struct soft_body *soft)
{
    return !output->bodies || count_below(output->bodies, soft->first + soft->count) >
                                  count_below(output->bodies, soft->first);
}

uint32_t output_body_count(const struct output_settings *output, const struct model *model)
{
    return output->bodies ? count_below(output->bodies, model->rigid_count) : model->rigid_count;
}

uint32_t output_body(const struct output_settings *output, uint32_t place)
{
    assert(!output->bodies || place < output->bodies->count);
    return output->bodies ? output->bodies->bodies[place] : place;
}

uint32_t output_place(const struct output_settings *output, uint32_t body)
{
    return output->bodies ? body_set_find(output->bodies, body) : body;
}

static bool prepare(void *entry, struct setup *setup)
{
    struct output_settings *output = entry;
    const struct settings *settings = setup->settings;
    setup->model->watches_contacts |=
        output_records(output, RECORD_CONTACTS) || output_records(output, RECORD_CONTACT_FORCE);
    output->first_tick = settings_tick_at(settings, output->from + (0.5 - 1e-9) * settings->dt);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_INTEGER, struct output_settings, every), .unit = "ticks", .range = RANGE_NOT_NEGATIVE,
     .fallback = 1, .help = "Between frames; 0 keeps the first and the last alone"},
    {KEY(KEY_NUMBER, struct output_settings, from), .unit = "s", .range = RANGE_NOT_NEGATIVE,
     .help = "No frame but tick 0 is kept before this time"},
    {KEY(KEY_TARGETS, struct output_settings, bodies), .absent = "every body",
     .help = "Names, tags or globs of the bodies to record; the totals cover all"},
    {KEY(KEY_CHOICE, struct output_settings, precision),
     .choices = (const char *const[]){"double", "single", NULL},
     .help = "Of what is recorded with each frame, but for the time"},
    {KEY(KEY_BOOL, struct output_settings, compress),
     .help = "Deflate the frames: slow, and seldom much smaller"},
    {KEY(KEY_FLAGS, struct output_settings, record),
     .choices = (const char *const[]){"contacts", "contact_force", "joint_force", NULL},
     .help = "More to record: each point of contact, the sum of the contact forces on each body, "
             "and the load on each joint"},
    {0},
};

const struct key_table output_table = {
    .name = "output",
    .summary = "What the result file records. Metrics and findings see every tick regardless.",
    .example = "{every: 10, precision: single}",
    .size = sizeof(struct output_settings),
    .keys = keys,
    .prepare = prepare,
};
