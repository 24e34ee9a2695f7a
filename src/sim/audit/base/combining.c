#include "sim/audit/base/combining.h"

#include <assert.h>
#include <string.h>

static const struct {
    const char *name, *declared, *low, *high;
} figure_names[] = {
    [COEFFICIENT_FRICTION] = {"friction", "declared_friction", "friction_low", "friction_high"},
    [COEFFICIENT_RESTITUTION] = {"restitution", "declared_restitution", "restitution_low",
                                 "restitution_high"},
};

/* The commonest among engines come first, and win a tie. */
static const struct rule {
    const char *choice, *words;
} rules[] = {{"multiply", "product"},
             {"average", "mean"},
             {"min", "minimum"},
             {"max", "maximum"},
             {"geometric", "geometric mean"}};

static double coefficient_of(const struct material *material, enum coefficient coefficient)
{
    return coefficient == COEFFICIENT_FRICTION ? material->friction : material->restitution;
}

static double combine_by(const struct contact_measurement *measurement, struct combine_rules by)
{
    struct material combined = materials_combine(measurement->colliders[0]->material,
                                                 measurement->colliders[1]->material, &by);
    return coefficient_of(&combined, measurement->coefficient);
}

static struct combine_rules rules_of(const struct rule *rule)
{
    const char *const *choices = combine_table.keys[0].choices;
    int index = 0;
    while (choices[index] && strcmp(choices[index], rule->choice) != 0)
        index++;
    assert(choices[index]);
    return (struct combine_rules){index, index};
}

/* The rule whose result is nearest to the measured number, if that is in its range but for an
 * engine's ordinary error. */
static const struct rule *find_other_rule(const struct contact_measurement *measurement,
                                          double declared)
{
    struct estimate estimate = measurement->estimate;
    const struct rule *best = NULL;
    double least = fabs(declared - estimate.value);
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        double value = combine_by(measurement, rules_of(rule)), slack = 0.005 + 0.02 * value;
        if (value >= estimate.low - slack && value <= estimate.high + slack &&
            fabs(value - estimate.value) < least) {
            best = rule;
            least = fabs(value - estimate.value);
        }
    }
    return best;
}

struct finding *combining_raise_mismatch(struct audit_context *context,
                                         const struct contact_measurement *measurement)
{
    enum coefficient coefficient = measurement->coefficient;
    const struct collider *a = measurement->colliders[0], *b = measurement->colliders[1];
    struct finding *finding = audit_context_raise(
        context, FINDING_CONTACT_MISMATCH, measurement->frame,
        coefficient == COEFFICIENT_FRICTION ? SOURCE_FRICTION : SOURCE_CONTACT, a->body);
    if (!finding)
        return NULL;
    finding_name(&finding->bodies, b->body);

    const char *name = figure_names[coefficient].name;
    struct estimate estimate = measurement->estimate;
    struct material surface = colliders_combine(context->model, a, b);
    double declared = coefficient_of(&surface, coefficient);
    finding->measured[0] = (struct figure){name, estimate.value};
    finding->measured[1] = (struct figure){figure_names[coefficient].declared, declared};
    finding->measured[2] = (struct figure){figure_names[coefficient].low, estimate.low};
    finding->measured[3] = (struct figure){figure_names[coefficient].high, estimate.high};

    char cause[FINDING_TEXT_SIZE] = "";
    const struct rule *rule = find_other_rule(measurement, declared);
    if (rule) {
        FINDING_SAY(cause, " That is the %s of their coefficients, %g and %g.", rule->words,
                    coefficient_of(a->material, coefficient),
                    coefficient_of(b->material, coefficient));
        FINDING_SAY(finding->fix,
                    "If the engine is meant to combine them so, set world.combine.%s to %s. "
                    "Otherwise give it coefficients whose %s is %.3g.",
                    name, rule->choice, rule->words, declared);
    }
    FINDING_SAY(finding->message,
                "%s, the %s between \"%s\" and \"%s\" is %.3f (%.3f to %.3f), and the scene "
                "declares %.3g.%s",
                measurement->evidence, name, audit_context_body_name(context, a->body),
                audit_context_body_name(context, b->body), estimate.value, estimate.low,
                estimate.high, declared, cause);
    return finding;
}
