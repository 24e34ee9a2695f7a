/* What a scene asks to have measured: `metrics`, `expect` and `stop_when`. The model's arena
 * owns the entries. */
#ifndef OHAOSIM_SIM_MEASURE_MEASUREMENT_H
#define OHAOSIM_SIM_MEASURE_MEASUREMENT_H

#include "sim/expr/formula.h"
#include "sim/keys/keys.h"

struct settings;

enum reduction { OVER_MAX, OVER_MIN, OVER_MEAN, OVER_COUNT };
extern const char *const reduction_names[];

struct measurement {
    const char *name; /* of a metric */
    struct formula value;
    double at;
    struct formula when, each;
    int over;
    double every, from, to;
    int64_t max_values;

    /* Derived from the keys above. */
    int64_t first_tick, last_tick; /* that it looks at */
    size_t sample_count;           /* of a series with `every`; otherwise 0 */
    ARRAY_OF(uint32_t) uses;       /* the metrics that its formulas name: see dependence.h */
};

struct expectation {
    struct measurement measurement; /* its value is absent if this is about findings */
    double equals, within, below, above;
    int finding, findings;
};

struct stop_rule {
    struct formula when;
    double seconds; /* for which it must have held */
};

extern const struct key_table metric_table, expectation_table, stop_rule_table;

/* Whether it is a series whose length and times the run decides. */
static inline bool measurement_lists_crossings(const struct measurement *measurement)
{
    return measurement->each.text && measurement->over == ABSENT_CHOICE;
}

static inline bool measurement_is_series(const struct measurement *measurement)
{
    return is_given(measurement->every) || measurement_lists_crossings(measurement);
}

static inline bool measurement_is_at_end(const struct measurement *measurement)
{
    return !is_given(measurement->at) && !measurement->when.text && !measurement->each.text &&
           measurement->over == ABSENT_CHOICE && !is_given(measurement->every);
}

/* Whether a time lies between `from` and `to`, or misses them by rounding alone. */
bool measurement_covers(const struct measurement *measurement, const struct settings *settings,
                        double time);

/* The tick at which a sample of a series is taken. */
int64_t measurement_sample_tick(const struct measurement *measurement,
                                const struct settings *settings, size_t sample);

bool expectation_accepts(const struct expectation *expectation, double value);

#endif
