/* Taking a scene's measurements as it runs, and judging the run by them. The stepper's arena
 * owns the readings. */
#ifndef OHAOSIM_SIM_MEASURE_READINGS_H
#define OHAOSIM_SIM_MEASURE_READINGS_H

#include "sim/measure/measurement.h"
#include "sim/model/model.h"

struct stepper;

struct metric_reading {
    double value;    /* NaN until it is taken; of a series that is judged, the first to fail */
    double *samples; /* of a metric's series; NaN where the run did not get to */
    size_t count;    /* of ticks or samples taken */
    double lost;     /* Kahan compensation of the sum for a mean */
    bool held;       /* the `when`, at the last tick */
    bool settled;
    bool passed; /* an expectation, once the run has ended */
};

struct readings {
    struct stepper *stepper;
    const struct finding *findings; /* by code */
    struct metric_reading *metrics, *expectations;
    int64_t stop_held_since; /* a tick, or 0 */
};

/* Leaves a failure set in the arena. */
void readings_create(struct readings *readings, struct stepper *stepper,
                     const struct finding *findings);

/* After every tick, and at tick 0. */
void readings_take(struct readings *readings);
bool readings_should_stop(struct readings *readings);

/* Once, after the findings are final. */
void readings_finish(struct readings *readings, bool diverged);

/* Whether some finding that the scene does not expect is at least this severe. */
bool findings_reach(const struct readings *readings, enum severity severity);

/* Whether a finished run has such a finding or a failed expectation. Never, for SEVERITY_NEVER. */
bool run_has_failed(const struct readings *readings, enum severity severity);

#endif
