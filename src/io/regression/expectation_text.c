#include "io/regression/expectation_text.h"

#include "sim/keys/finding.h"

static void add_clause(struct text *text, const char *key, double number)
{
    if (is_given(number))
        text_format(text, " %s %.10g", key, number);
}

void expectation_name(struct text *text, const struct expectation *expectation)
{
    const struct measurement *measurement = &expectation->measurement;
    text_add(text, measurement->value.text                 ? measurement->value.text
                   : expectation->finding != ABSENT_CHOICE ? finding_names[expectation->finding]
                                                           : "findings");
    add_clause(text, "at", measurement->at);
    if (measurement->when.text)
        text_format(text, " when %s", measurement->when.text);
    if (measurement->each.text)
        text_format(text, " each %s", measurement->each.text);
    if (measurement->over != ABSENT_CHOICE)
        text_format(text, " over %s", reduction_names[measurement->over]);
}

void expectation_describe(struct text *text, const struct expectation *expectation, double value)
{
    if (expectation->findings != ABSENT_CHOICE) {
        text_add(text, value > 0 ? "wanted no warning or error" : "no warning or error");
        return;
    }
    expectation_name(text, expectation);
    if (expectation->finding != ABSENT_CHOICE)
        text_add(text, value > 0 ? " is found" : " is not found");
    else if (isnan(value))
        text_add(text, " has no value; wanted");
    else
        text_format(text, " is %.10g; wanted", value);
    add_clause(text, "equals", expectation->equals);
    add_clause(text, "within", expectation->within);
    add_clause(text, "above", expectation->above);
    add_clause(text, "below", expectation->below);
}

double expectation_miss(const struct expectation *expectation, double value)
{
    if (is_given(expectation->below) && value >= expectation->below)
        return value - expectation->below;
    if (is_given(expectation->above) && value <= expectation->above)
        return expectation->above - value;
    return fabs(value - expectation->equals);
}
