/* Measurements that use metrics. The model's arena owns the lists. */
#ifndef OHAOSIM_SIM_MEASURE_DEPENDENCE_H
#define OHAOSIM_SIM_MEASURE_DEPENDENCE_H

#include "sim/measure/measurement.h"

#define METRIC_SERIES_MESSAGE                                                                      \
    "the metric \"%s\" is a series, and not one number; reduce it with \"over\""

/* Adds the metrics that one of its formulas names to its `uses`. On false, setup_fail has said why
 * one could have no value there, or memory ran out. */
bool measurement_add_uses(struct measurement *measurement, const struct expr *expr,
                          struct setup *setup);

/* Sets the model's `metric_order`. On false, setup_fail has said that `culprit` is in a cycle, or
 * memory ran out. */
bool metrics_find_order(struct setup *setup, const struct measurement **culprit);

#endif
