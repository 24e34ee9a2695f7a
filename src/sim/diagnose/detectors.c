#include "sim/diagnose/detectors.h"

#include <assert.h>
#include <string.h>

#include "sim/forces/pair.h"
#include "sim/forces/spread.h"

struct finding *entry_report(struct diagnosis *diagnosis, size_t entry, enum finding_code code)
{
    assert(entry < diagnosis->stepper->accumulator.count && code < FINDING_COUNT);
    struct finding *finding = &diagnosis->findings[code];
    diagnosis->reported[entry] |= UINT64_C(1) << code;
    finding_name(&finding->sources, diagnosis->stepper->accumulator.outputs[entry].force->source);
    return finding_raise(finding, diagnosis->stepper->state.tick) ? finding : NULL;
}

uint32_t entry_subject(const struct stepper *stepper, size_t entry, uint32_t body)
{
    return force_whole(stepper->accumulator.outputs[entry].force, stepper->model, body)
               ? model_whole(stepper->model, body)
               : body;
}

struct named_indices entry_bodies(struct stepper *stepper, size_t entry)
{
    const struct force_output *output = accumulator_output(&stepper->accumulator, entry);
    struct named_indices bodies = {0};
    if (key_table_extends(&output->force->type->table, &pair_table)) {
        finding_name(&bodies, ((const struct pair *)output->force)->a);
        finding_name(&bodies, ((const struct pair *)output->force)->b);
    }
    for (size_t i = 0; i < output->count && bodies.count < FINDING_MAX_NAMED; i++)
        finding_name(&bodies, entry_subject(stepper, entry, output->loads[i].body));
    return bodies;
}

struct phrase entry_phrase(const struct stepper *stepper, size_t entry)
{
    const struct force *force = stepper->accumulator.outputs[entry].force;
    const char *type = force->type->table.name;
    struct phrase phrase;
    if (force->source == SOURCE_GRAVITY)
        format_into(phrase.text, sizeof phrase.text, "the world's gravity");
    else if (strcmp(force->name, type) == 0)
        format_into(phrase.text, sizeof phrase.text, "the source \"%s\"", type);
    else
        format_into(phrase.text, sizeof phrase.text, "the %s \"%s\"", type, force->name);
    return phrase;
}

struct phrase bodies_phrase(const struct model *model, const struct named_indices *bodies)
{
    struct phrase phrase = {"no body"};
    if (bodies->count == 0)
        return phrase;
    const char *first = model_name(model, bodies->items[0]);
    if (bodies->count == 1)
        format_into(phrase.text, sizeof phrase.text, "\"%s\"", first);
    else
        format_into(phrase.text, sizeof phrase.text, "\"%s\"%s \"%s\"%s", first,
                    bodies->count == 2 ? " and" : ",", model_name(model, bodies->items[1]),
                    bodies->count == 2 ? "" : " and others");
    return phrase;
}

void finding_name_all(struct named_indices *indices, const struct named_indices *more)
{
    for (size_t i = 0; i < more->count; i++)
        finding_name(indices, more->items[i]);
}

double two_digits_below(double number)
{
    double unit = scalar_pow(10, floor(scalar_log(number) / scalar_log(10)) - 1);
    return number > 0 ? floor(number / unit) * unit : 0;
}
