#include "cli/audit_plot.h"

#ifdef HAVE_CAIRO

#include "cli/base/overwrite.h"
#include "io/files/write_set.h"
#include "io/plot/recording_chart.h"

bool audit_plot_check(const struct scene *scene, const struct arguments *arguments,
                      struct problems *problems)
{
    const char *path = arguments->values[OPTION_PLOT], *junit = arguments->values[OPTION_JUNIT];
    if (!path)
        return true;
    if (junit && write_sets_overlap(path, junit))
        return problem_at(problems, NOWHERE, "--plot and --junit name the same file");
    return canvas_check_path(path, problems) &&
           check_output_against_inputs(path, &scene->inputs, problems) &&
           check_output_against_file(path, arguments->operands.items[1], problems) &&
           overwrite_check(path, FILE_PICTURE, arguments, problems);
}

bool audit_plot_write(const struct audit *audit, const struct audit_request *request,
                      const struct arguments *arguments, struct problems *problems)
{
    if (!arguments->values[OPTION_PLOT])
        return true;
    struct chart chart = {0};
    const char *title =
        chart_text(&chart, "%s against %s", file_name_of(arguments->operands.items[1]),
                   file_name_of(arguments->operands.items[0]));
    chart_of_audit(&chart, title, audit, request);
    bool written = chart_write(&chart, arguments->values[OPTION_PLOT], problems);
    arena_free(&chart.arena);
    return written;
}

#else

bool audit_plot_check(const struct scene *scene, const struct arguments *arguments,
                      struct problems *problems)
{
    (void)scene;
    return !arguments->values[OPTION_PLOT] ||
           problem_at(
               problems, NOWHERE,
               "--plot needs cairo, and this ohaosim was built without it; install cairo and "
               "Pango (libcairo2-dev, libpango1.0-dev) and configure it again");
}

bool audit_plot_write(const struct audit *audit, const struct audit_request *request,
                      const struct arguments *arguments, struct problems *problems)
{
    (void)audit;
    (void)request;
    return audit_plot_check(NULL, arguments, problems);
}

#endif
