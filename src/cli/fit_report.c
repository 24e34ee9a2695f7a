#include "cli/fit_report.h"

#include "cli/base/terminal.h"

#ifdef HAVE_CAIRO
#include "io/plot/fit_chart.h"
#endif

static const char *const bound_names[] = {"lower", NULL, "upper"};
static const double strong_correlation = 0.99;

struct notes {
    struct json *json; /* NULL to print them */
    struct text text;
};

static void end_note(struct notes *notes)
{
    if (notes->json) {
        json_string(notes->json, NULL, text_string(&notes->text));
    } else {
        print_styled(stdout, STYLE_WARNING, "note: ");
        print_wrapped(text_string(&notes->text), 6);
    }
    text_truncate(&notes->text, 0);
}

static void note_group(struct notes *notes, const struct fit_problem *problem,
                       const struct fit *fit, size_t group)
{
    size_t members[MAX_FREE] = {0}, count = 0;
    for (size_t i = 0; i < problem->count; i++)
        if (fit->parameters[i].group == group)
            members[count++] = i;
    text_add(&notes->text, count > 1 ? "The data cannot tell " : "The data does not determine ");
    for (size_t i = 0; i < count; i++) {
        text_add(&notes->text, i == 0 ? "" : i + 1 < count ? ", " : " and ");
        text_add(&notes->text, problem->parameters[members[i]].key);
    }
    text_add(&notes->text, count > 1 ? " apart" : "");
    const struct fitted_parameter *a = &fit->parameters[members[0]],
                                  *b = &fit->parameters[members[1]];
    if (count == 2 && fabs(fabs(b->power) - 1) < 1e-3)
        text_format(&notes->text, ": it fixes only %s %c %s = %.6g",
                    problem->parameters[members[0]].key, b->power < 0 ? '/' : '*',
                    problem->parameters[members[1]].key,
                    b->power < 0 ? a->value / b->value : a->value * b->value);
    text_add(&notes->text, ". Hold one at a known value, or observe something more.");
    end_note(notes);
}

static void note_parameter(struct notes *notes, const struct fit_problem *problem,
                           const struct fit *fit, size_t index)
{
    const struct fitted_parameter *found = &fit->parameters[index];
    const char *key = problem->parameters[index].key;
    if (!found->has_effect) {
        text_format(&notes->text,
                    "Near %.6g, %s has no effect on what is observed, beyond the simulator's own "
                    "noise. That value is no estimate.",
                    found->value, key);
        end_note(notes);
    } else if (isnan(found->sd) && !found->group) {
        text_format(&notes->text,
                    "The run is too rough a function of %s for a standard error, and the other "
                    "errors are for %s held. Try a smaller --dt, less of the data, or --starts.",
                    key, key);
        end_note(notes);
    }
    if (fabs(found->step_shift) > scalar_max(found->sd / 2, 1e-9 * fabs(found->value))) {
        text_format(&notes->text,
                    "Halving dt would move %s by %.2g, which its sd does not include. Fit again "
                    "with a smaller --dt.",
                    key, found->step_shift);
        end_note(notes);
    }
    if (found->at_bound) {
        text_format(&notes->text, "%s is at its %s bound, %g. The data may want it beyond.", key,
                    bound_names[found->at_bound + 1], found->value);
        end_note(notes);
    }
    for (size_t k = 0; k < index; k++)
        if (fabs(fit->correlations[index][k]) > strong_correlation) {
            text_format(&notes->text,
                        "The data can hardly tell %s and %s apart: their correlation is %.5f.",
                        problem->parameters[k].key, key, fit->correlations[index][k]);
            end_note(notes);
        }
}

static void write_notes(struct json *json, const struct fit_problem *problem, const struct fit *fit)
{
    struct notes notes = {json};
    if (!fit->converged) {
        text_add(&notes.text, "The fit did not converge. These are the best values that it found; "
                              "start it again from them, or give bounds and --starts.");
        end_note(&notes);
    }
    for (size_t group = 1; group <= fit->group_count; group++)
        note_group(&notes, problem, fit, group);
    for (size_t i = 0; i < problem->count; i++)
        note_parameter(&notes, problem, fit, i);
    if (fit->widening > 1) {
        text_format(&notes.text,
                    "Successive residuals are correlated by %.2f, so each sd was widened %.3g "
                    "times. The noise may be filtered, the scene may lack something, or this may "
                    "be a local minimum: see --plot, and try --starts.",
                    fit->serial_correlation, fit->widening);
        end_note(&notes);
    }
    if (fit->failed_runs) {
        text_format(&notes.text, "%zu of %zu runs failed, and the fit went on. The first: %s.",
                    fit->failed_runs, fit->runs, text_string(&fit->first_failure));
        end_note(&notes);
    }
    text_free(&notes.text);
}

static void write_parameters(struct json *json, const struct fit_problem *problem,
                             const struct fit *fit)
{
    json_open(json, "parameters", '{');
    for (size_t i = 0; i < problem->count; i++) {
        const struct fitted_parameter *found = &fit->parameters[i];
        json_open(json, problem->parameters[i].key, '{');
        json_number(json, "value", found->value);
        json_number(json, "sd", found->sd);
        json_number(json, "step_shift", found->step_shift);
        json_bool(json, "has_effect", found->has_effect);
        if (found->at_bound)
            json_string(json, "at_bound", bound_names[found->at_bound + 1]);
        else
            json_raw(json, "at_bound", "null");
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "correlations", '{');
    for (size_t i = 0; i < problem->count; i++) {
        json_open(json, problem->parameters[i].key, '{');
        for (size_t k = 0; k < problem->count; k++)
            json_number(json, problem->parameters[k].key, fit->correlations[i][k]);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "indistinguishable", '[');
    for (size_t group = 1; group <= fit->group_count; group++) {
        json_open(json, NULL, '[');
        for (size_t i = 0; i < problem->count; i++)
            if (fit->parameters[i].group == group)
                json_string(json, NULL, problem->parameters[i].key);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_fit(struct json *json, const struct fit_problem *problem, const struct fit *fit)
{
    json_open(json, NULL, '{');
    json_bool(json, "converged", fit->converged);
    write_parameters(json, problem, fit);
    json_open(json, "residuals", '[');
    for (size_t i = 0; i < problem->data->channels.count; i++) {
        const struct channel *channel = problem->data->channels.items[i];
        json_open(json, NULL, '{');
        json_string(json, "observed", channel->name);
        json_number(json, "rms", fit->rms[i]);
        json_string(json, "unit", channel->unit);
        json_integer(json, "points", (int64_t)channel->points.count);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_number(json, "serial_correlation", fit->serial_correlation);
    json_integer(json, "starts", (int64_t)fit->starts);
    json_integer(json, "starts_at_best", (int64_t)fit->starts_at_best);
    json_integer(json, "runs", (int64_t)fit->runs);
    json_integer(json, "failed_runs", (int64_t)fit->failed_runs);
    json_open(json, "notes", '[');
    write_notes(json, problem, fit);
    json_close(json, ']');
    json_close(json, '}');
}

static int widen(int width, const char *text)
{
    return text_width(text) > width ? text_width(text) : width;
}

static void print_parameters(const struct fit_problem *problem, const struct fit *fit, int width)
{
    print_padded("parameter", width);
    printf("  %13s  %9s%s\n", "value", "sd", problem->count > 1 ? "  correlations" : "");
    for (size_t i = 0; i < problem->count; i++) {
        const struct fitted_parameter *found = &fit->parameters[i];
        print_padded(problem->parameters[i].key, width);
        printf("  %13.7g", found->value);
        if (isnan(found->sd))
            printf("  %9s", "unknown");
        else
            printf("  %9.2g", found->sd);
        for (size_t k = 0; problem->count > 1 && k <= i && !isnan(found->sd); k++)
            if (isnan(fit->correlations[i][k]))
                printf("  %5s", "-");
            else
                printf("  %5.2f", fit->correlations[i][k]);
        putchar('\n');
    }
}

static void print_fit(const struct fit_problem *problem, const struct fit *fit)
{
    const struct list *channels = &problem->data->channels;
    int width = text_width("parameter");
    for (size_t i = 0; i < problem->count; i++)
        width = widen(width, problem->parameters[i].key);
    for (size_t i = 0; i < channels->count; i++)
        width = widen(width, ((const struct channel *)channels->items[i])->name);
    print_parameters(problem, fit, width);
    putchar('\n');
    print_padded("observed", width);
    printf("  %13s  %9s\n", "rms residual", "points");
    for (size_t i = 0; i < channels->count; i++) {
        const struct channel *channel = channels->items[i];
        char rms[80];
        format_into(rms, sizeof rms, "%.3g%s%s", fit->rms[i], *channel->unit ? " " : "",
                    channel->unit);
        print_padded(channel->name, width);
        printf("  %13s  %9zu\n", rms, channel->points.count);
    }
    printf("\n%s in %zu runs.", fit->converged ? "Converged" : "Gave up", fit->runs);
    if (fit->starts > 1)
        printf(" %zu of %zu starts reached this minimum.", fit->starts_at_best, fit->starts);
    putchar('\n');
}

void fit_show(const struct fit_problem *problem, const struct fit *fit,
              const struct arguments *arguments, struct problems *problems)
{
    if (arguments->values[OPTION_JSON]) {
        struct json json = {0};
        write_fit(&json, problem, fit);
        print_json(&json, problems);
        return;
    }
    if (!arguments->values[OPTION_QUIET])
        print_fit(problem, fit);
    write_notes(NULL, problem, fit);
}

void fit_draw(const struct fit_problem *problem, const struct fit *fit,
              const struct arguments *arguments, struct problems *problems)
{
#ifdef HAVE_CAIRO
    if (!arguments->values[OPTION_PLOT])
        return;
    struct chart chart = {0};
    const char *title =
        chart_text(&chart, "%s fitted to %s", file_name_of(arguments->operands.items[0]),
                   file_name_of(arguments->operands.items[1]));
    chart_of_fit(&chart, title, problem, fit);
    chart_write(&chart, arguments->values[OPTION_PLOT], problems);
    arena_free(&chart.arena);
#else
    (void)problem, (void)fit, (void)arguments, (void)problems; /* --plot was refused */
#endif
}
