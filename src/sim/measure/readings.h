/* Taking a scene's measurements as it runs, and judging the run by them. The stepper's arena
 * owns the readings. */
#ifndef OHAOSIM_SIM_MEASURE_READINGS_H
#define OHAOSIM_SIM_MEASURE_READINGS_H

#include "sim/measure/measurement.h"
#include "sim/model/model.h"

struct stepper;

/* The values of a metric with `each`. A step that is done again leaves them longer than the
 * reading's count. */
struct crossing_series {
    ARRAY_OF(double) values, times;
};

struct metric_reading {
    double value;    /* NaN until it is taken; of a series that is judged, the first to fail */
    double *samples; /* of a metric's series; NaN where the run did not get to */
    struct crossing_series *crossings; /* in their place, with `each` */
    size_t count;                      /* of ticks, samples or crossings taken */
    double watched;                    /* the share of this tick in which `each` has been sought */
    double lost;                       /* Kahan compensation of the sum for a mean */
    bool held;                         /* the `when` or `each`, at the last tick */
    bool settled;
    bool passed; /* an expectation, once the run has ended */
};

struct readings {
    struct stepper *stepper;
    const struct finding *findings; /* by code */
    struct metric_reading *metrics, *expectations;
    int64_t stop_held_since; /* a tick, or 0 */
    double *known;           /* by metric: what its name stands for in the expression at hand */
    struct tick_path *path;  /* NULL unless some measurement has `each` */
};

/* Leaves a failure set in the arena. */
void readings_create(struct readings *readings, struct stepper *stepper,
                     const struct finding *findings);

/* Before every tick, once its events have acted. `disturbed` says that any did. */
void readings_begin_tick(struct readings *readings, bool disturbed);

/* After every tick, and at tick 0. */
void readings_take(struct readings *readings);
bool readings_should_stop(struct readings *readings);

/* Once, after the findings are final. */
void readings_finish(struct readings *readings, bool diverged);

/* Sets `known` for the metrics that the measurement uses: NaN for one that is not final yet. */
void readings_recall(const struct readings *readings, const struct measurement *measurement);

/* What a metric has come to: one number, or a series. */
struct metric_values {
    const double *values;
    size_t count;
    const double *times; /* of a series with `each` */
};

struct metric_values readings_values(const struct readings *readings, size_t metric);

/* Whether some finding that the scene does not expect is at least this severe. */
bool findings_reach(const struct readings *readings, enum severity severity);

/* Whether a finished run has such a finding or a failed expectation. Never, for SEVERITY_NEVER. */
bool run_has_failed(const struct readings *readings, enum severity severity);

#endif
