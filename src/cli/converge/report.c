#include "cli/converge/report.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/terminal.h"
#include "sim/measure/measurement.h"

static const char *const status_names[] = {"ran", "errors", "damped", "diverged", "invalid"};

/* Runs whose gap gets this wide have nothing left in common. */
static const double unrelated_gap = 0.1;

static const struct level *finest_of(const struct convergence_study *study)
{
    return &study->levels[study->level_count - 1];
}

static double value_of(const struct level_metric *metric)
{
    return metric->count > 0 ? metric->values[0] : NAN;
}

/* The coarsest level that suffices for every metric. */
static const struct level *sufficient_level(const struct convergence_study *study)
{
    size_t index = 0;
    for (size_t i = 0; i < study->model->metrics.count; i++)
        index = study->estimates[i].sufficient > index ? study->estimates[i].sufficient : index;
    return &study->levels[index];
}

static double time_taken(const struct convergence_study *study, const struct measurement *metric)
{
    return settings_time_of(&study->model->settings, metric->first_tick);
}

/* Down to the second digit of the error. */
static int digits_for(double value, double error)
{
    if (!(error > 0 && fabs(value) > 0 && isfinite(value)))
        return 10;
    return (int)scalar_clamp(
        floor(scalar_log(fabs(value)) / M_LN10) - floor(scalar_log(error) / M_LN10) + 2, 4, 12);
}

static void print_levels(const struct convergence_study *study, size_t index, bool is_series)
{
    const struct estimate *estimate = &study->estimates[index];
    printf("  %-12s %-10s %-18s %s\n", "dt", "accuracy", is_series ? "samples" : "value",
           estimate->converged ? "from the limit" : "from the finest");
    struct estimate reference = *estimate;
    reference.gain = estimate->converged ? estimate->gain : 0;
    for (size_t i = 0; i < study->level_count; i++) {
        const struct level *level = &study->levels[i];
        const struct level_metric *metric = level->metrics[index];
        double distance = estimate_distance(&reference, metric);
        double shown = is_series ? (double)metric->count : value_of(metric);
        printf("  %-12.6g %-10.3g ", level->settings.dt, level->settings.solver.accuracy);
        if (level->outcome->status == LEVEL_DIVERGED)
            printf("diverged");
        else if (isnan(shown))
            printf("not measured");
        else if (isnan(distance))
            printf("%.10g", shown);
        else
            printf("%-18.10g %.2g", shown, distance);
        printf("%s\n", level->index == 0 ? "  (the scene's dt)" : "");
    }
}

static void print_estimate(const struct estimate *estimate, bool is_series)
{
    double value = estimate_value(estimate, 0);
    if (is_series)
        printf("each sample +- %.2g", estimate->error);
    else
        printf("%.*g +- %.2g", digits_for(value, estimate->error), value, estimate->error);
    if (estimate->behaviour == BEHAVIOUR_REGULAR)
        printf(", extrapolated at order %.2f", estimate->order);
    else
        printf(estimate->behaviour == BEHAVIOUR_EXACT ? ", the same at each step but for rounding"
                                                      : ", with no steady order");
}

static void print_metric(const struct convergence_study *study, size_t index, bool quiet)
{
    const struct measurement *metric = study->model->metrics.items[index];
    const struct estimate *estimate = &study->estimates[index];
    print_padded(metric->name, 0);
    print_styled(stdout, estimate->converged ? STYLE_GOOD : STYLE_ERROR, "%s",
                 estimate->converged ? " converges: " : " does not converge: ");
    if (estimate->behaviour == BEHAVIOUR_UNMEASURED)
        printf("it was never measured, or is not a number");
    else if (estimate->behaviour == BEHAVIOUR_INCOMPLETE)
        printf("%s", finest_of(study)->outcome->status == LEVEL_DIVERGED
                         ? "the run diverges"
                         : "it is measured at some steps and not at others");
    else if (estimate->behaviour == BEHAVIOUR_UNRESOLVED)
        printf("the integrator damps the motion out, even at the finest step");
    else if (isnan(estimate->error))
        printf("it moves one way, and no less with each finer step");
    else
        print_estimate(estimate, measurement_is_series(metric));
    printf("\n");
    if (is_given(metric->at) && fabs(time_taken(study, metric) - metric->at) > 1e-9 * metric->at)
        printf("  It is taken at %.10g s, the scene's nearest tick to %.10g s.\n",
               time_taken(study, metric), metric->at);
    if (quiet)
        return;
    if (estimate->behaviour != BEHAVIOUR_UNMEASURED)
        print_levels(study, index, measurement_is_series(metric));
    if (estimate->converged && estimate->is_zero)
        printf("  It cannot be told from zero, so its error is held to %.2g.\n",
               study->within * estimate->scale);
    if (estimate->converged)
        printf("  The largest dt that suffices is %.6g s.\n",
               study->levels[estimate->sufficient].settings.dt);
    printf("\n");
}

static void print_parting(const struct convergence_study *study)
{
    const struct agreement *agreement = &study->agreement;
    if (agreement->to_the_end)
        printf("The trajectories of the two finest runs agree to the end, at t = %.4g s.\n",
               agreement->until);
    else
        printf("The trajectories of the two finest runs agree until t = %.4g s.\n",
               agreement->until);
    if (agreement->widest_gap > unrelated_gap)
        printf("They then part altogether, as in chaotic motion. Measure before that time, or\n"
               "average over replicates with `ohaosim sweep`.\n");
}

static void print_verdict(const struct convergence_study *study)
{
    const struct level *finest = finest_of(study), *sufficient = sufficient_level(study);
    if (study->converged) {
        const struct settings *settings = &sufficient->settings;
        printf("Every metric is within %g with\n  --dt %.15g --ticks %" PRId64, study->within,
               settings->dt, settings->ticks);
        if (sufficient->index > 0)
            printf(" --set world.solver.accuracy=%.6g", settings->solver.accuracy);
        if (sufficient->index > 0 &&
            strcmp(integrator_names[settings->integrator], "adaptive") == 0)
            printf(" --set world.tolerance=%.6g", settings->tolerance);
        printf("\n");
    } else if (study->spent_budget) {
        printf("Not every metric is within %g, and the budget of %d levels", study->within,
               study->max_levels);
        if (isfinite(study->max_body_ticks))
            printf(" or %g body-ticks", study->max_body_ticks);
        printf(" is spent.\n");
        if (finest->index + 1 < MAX_LEVELS)
            printf("--levels %d would go on.\n", finest->index + 2);
    }
    if (study->spent_budget || study->agreement.widest_gap > unrelated_gap)
        print_parting(study);
}

void convergence_print(const struct convergence_study *study, bool quiet)
{
    const struct settings *own = &study->model->settings;
    if (!quiet)
        printf("%zu levels, each of %s%.10g s.\n\n", study->level_count,
               study->model->stop_when ? "at most " : "", settings_time_of(own, own->ticks));
    for (size_t i = 0; i < study->model->metrics.count; i++)
        if (!quiet || !study->estimates[i].converged)
            print_metric(study, i, quiet);
    if (!quiet || !study->converged)
        print_verdict(study);
    if (finest_of(study)->outcome->status == LEVEL_HAS_ERRORS)
        printf("Even the finest run has a finding that is an error; `ohaosim run` shows it.\n");
}

static void write_metric(struct json *json, const struct convergence_study *study, size_t index)
{
    const struct measurement *metric = study->model->metrics.items[index];
    const struct estimate *estimate = &study->estimates[index];
    const struct settings *sufficient = &study->levels[estimate->sufficient].settings;
    bool is_series = measurement_is_series(metric);
    json_open(json, metric->name, '{');
    if (is_series) {
        json_open(json, "value", '[');
        for (size_t k = 0; k < estimate->finest->count; k++)
            json_number(json, NULL, estimate_value(estimate, k));
        json_close(json, ']');
    } else {
        json_number(json, "value", estimate_value(estimate, 0));
    }
    json_number(json, "error", estimate->error);
    json_number(json, "order", estimate->order);
    json_bool(json, "converged", estimate->converged);
    json_string(json, "behaviour", behaviour_names[estimate->behaviour]);
    json_number(json, "dt", estimate->converged ? sufficient->dt : NAN);
    json_number(json, "accuracy", estimate->converged ? sufficient->solver.accuracy : NAN);
    if (is_given(metric->at))
        json_number(json, "time", time_taken(study, metric));
    json_open(json, "levels", '[');
    for (size_t i = 0; i < study->level_count; i++) {
        const struct level_metric *taken = study->levels[i].metrics[index];
        if (is_series)
            json_numbers(json, NULL, taken->values, taken->count);
        else
            json_number(json, NULL, value_of(taken));
    }
    json_close(json, ']');
    json_close(json, '}');
}

void convergence_write_json(struct json *json, const struct convergence_study *study)
{
    json_open(json, NULL, '{');
    json_bool(json, "converged", study->converged);
    json_number(json, "within", study->within);
    json_number(json, "dt", study->converged ? sufficient_level(study)->settings.dt : NAN);
    json_number(json, "agree_until", study->agreement.until);
    json_bool(json, "budget_spent", study->spent_budget);
    json_open(json, "levels", '[');
    for (size_t i = 0; i < study->level_count; i++) {
        const struct level *level = &study->levels[i];
        json_open(json, NULL, '{');
        json_number(json, "dt", level->settings.dt);
        json_number(json, "accuracy", level->settings.solver.accuracy);
        json_integer(json, "ticks", level->outcome->ticks);
        json_number(json, "time", settings_time_of(&level->settings, level->outcome->ticks));
        json_string(json, "status", status_names[level->outcome->status]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < study->model->metrics.count; i++)
        write_metric(json, study, i);
    json_close(json, '}');
    json_close(json, '}');
}
