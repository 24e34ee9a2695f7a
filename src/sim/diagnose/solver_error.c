/* How far contacts and joints were from the rigid answer, and where that was too far. */
#include <string.h>

#include "sim/diagnose/detectors.h"

/* The figures of solver-unconverged. The first two are of its first tick. */
enum { ERROR, ACCURACY, WORST_ERROR, TICKS };

void solver_peaks_update(struct solver_peaks *peaks, const struct stepper *stepper)
{
    const struct solver_report *report = &stepper->constraints.report;
    if (report->worst.share > peaks->error.share) {
        peaks->error = report->worst;
        peaks->tick = stepper->state.tick;
    }
    if (report->substeps > peaks->substeps)
        peaks->substeps = report->substeps;
}

/* A blocked motor contradicts what blocks it, though nothing need be out of place. */
static void describe_onset(const struct stepper *stepper, struct finding *finding, double error)
{
    double accuracy = stepper->model->settings.solver.accuracy;
    struct phrase bodies = bodies_phrase(stepper->model, &finding->bodies);
    finding->measured[ERROR] = (struct figure){"error", error};
    finding->measured[ACCURACY] = (struct figure){"accuracy", accuracy};
    finding->measured[WORST_ERROR] = (struct figure){"worst_error", error};
    finding->measured[TICKS] = (struct figure){"ticks", 0};
    if (error > accuracy)
        FINDING_SAY(finding->message,
                    "At t = %.6g s, the contacts and joints of %s could not be held: the error is "
                    "%.4g of the size, and world.solver.accuracy is %.3g.",
                    stepper_time(stepper), bodies.text, error, accuracy);
    else
        FINDING_SAY(finding->message,
                    "At t = %.6g s, the contacts and joints of %s contradict each other, so some "
                    "must give way. The error so far is %.3g of the size, and "
                    "world.solver.accuracy is %.3g.",
                    stepper_time(stepper), bodies.text, error, accuracy);
}

void detect_solver_error(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct solver_report *report = &stepper->constraints.report;
    solver_peaks_update(&diagnosis->solver, stepper);
    if (!report->any_unconverged)
        return;

    struct finding *finding = &diagnosis->findings[FINDING_SOLVER_UNCONVERGED];
    const struct solver_error *error = &report->unconverged;
    bool swapped = error->body[0] > error->body[1];
    finding_name(&finding->bodies, error->body[swapped]);
    finding_name(&finding->bodies, error->body[!swapped]);
    if (!finding->count && finding_raise(finding, stepper->state.tick))
        describe_onset(stepper, finding, error->share);
    struct figure *figures = finding->measured;
    figures[WORST_ERROR].value = scalar_max(figures[WORST_ERROR].value, error->share);
    figures[TICKS].value++;
}

void describe_solver_error(struct diagnosis *diagnosis)
{
    struct finding *finding = &diagnosis->findings[FINDING_SOLVER_UNCONVERGED];
    if (!finding->count || finding->measured[TICKS].value < 2)
        return;
    size_t length = strlen(finding->message);
    format_into(finding->message + length, sizeof finding->message - length,
                " The solver failed in %.0f ticks, with errors of up to %.3g.",
                finding->measured[TICKS].value, finding->measured[WORST_ERROR].value);
}
