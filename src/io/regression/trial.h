/* Testing one scene: against its `expect`, its findings and its baseline. */
#ifndef OHAOSIM_IO_REGRESSION_TRIAL_H
#define OHAOSIM_IO_REGRESSION_TRIAL_H

#include "io/regression/baseline.h"
#include "io/scene/scene.h"

struct trial {
    const char *path;
    const char *baseline_path; /* NULL for none */
    bool updates;              /* it writes the baseline, if the scene passes */
    bool is_gone;              /* only the baseline is left, which fails it */

    struct scene *scene;
    struct baseline baseline;

    /* The outcome, which outlasts the two above. */
    struct problems problems; /* that kept it from being judged */
    struct faults faults;
    size_t expectation_count;
};

/* Reads the files, with libraries that only one thread may use at a time. */
void trial_load(struct trial *trial);
/* Runs the scene, if it loaded, and frees all but the faults. Any number may run at once. */
void trial_run(struct trial *trial);

#endif
