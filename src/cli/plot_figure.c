#include "cli/plot_figure.h"

#include <stdlib.h>
#include <string.h>

#include "io/plot/figure.h"

#define POINTS_PER_INCH 72.0
#define LEAST_SIZE 100.0 /* points */
#define MOST_INCHES 40.0

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Returns what follows it. */
static const char *read_limit(const char *text, double *limit, bool *is_given)
{
    char *end = NULL;
    *limit = strtod(text, &end);
    *is_given = end != text;
    return skip_spaces(end);
}

bool read_limits(struct limits *limits, const char *option, const char *text,
                 struct problems *problems)
{
    if (!text)
        return true;
    const char *at = read_limit(text, &limits->low, &limits->has_low);
    if ((*at != ',' && *at != ':') || *read_limit(at + 1, &limits->high, &limits->has_high) ||
        !(limits->has_low || limits->has_high) || !(fabs(limits->low) <= SCALE_LIMIT) ||
        !(fabs(limits->high) <= SCALE_LIMIT))
        return problem_at(problems, NOWHERE,
                          "%s takes LOW,HIGH, such as 0,2.5, where one may be left out; not \"%s\"",
                          option, text);
    return !limits->has_low || !limits->has_high ||
           limits->high - limits->low > fmax(1e-13 * fabs(limits->low), 1 / SCALE_LIMIT) ||
           problem_at(problems, NOWHERE, "%s %s: the first limit must be below the second", option,
                      text);
}

/* The unit is in points, and 0 if there is none. Returns what follows. */
static const char *read_length(const char *text, double *length, double *unit)
{
    static const struct {
        const char *name;
        double points;
    } units[] = {{"in", POINTS_PER_INCH},
                 {"cm", POINTS_PER_INCH / 2.54},
                 {"mm", POINTS_PER_INCH / 25.4},
                 {"pt", 1},
                 {"px", 1.0 / PIXELS_PER_POINT}};
    char *end = NULL;
    *length = strtod(text, &end);
    text = skip_spaces(end);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strncmp(text, units[i].name, 2) == 0) {
            *unit = units[i].points;
            return skip_spaces(text + 2);
        }
    return text;
}

/* Bare numbers are inches or pixels: no size that is allowed can be read as both. */
bool read_size(double *width, double *height, const char *text, struct problems *problems)
{
    if (!text)
        return true;
    double units[2] = {0};
    const char *at = read_length(text, width, &units[0]);
    if (!*at || !strchr(",xX", *at) || *read_length(at + 1, height, &units[1]))
        return problem_at(problems, NOWHERE,
                          "--size takes a width and a height, such as 6,4 (inches), 8.6x6cm or "
                          "800x600px; not \"%s\"",
                          text);
    double common = fmax(units[0], units[1]);
    if (common == 0)
        common = *width <= MOST_INCHES ? POINTS_PER_INCH : 1.0 / PIXELS_PER_POINT;
    *width *= units[0] > 0 ? units[0] : common;
    *height *= units[1] > 0 ? units[1] : common;
    const double most = MOST_INCHES * POINTS_PER_INCH;
    return (*width >= LEAST_SIZE && *height >= LEAST_SIZE && *width <= most && *height <= most) ||
           problem_at(
               problems, NOWHERE,
               "--size %s: each side must be from %.1f to %g inches, which is %g to %g pixels",
               text, LEAST_SIZE / POINTS_PER_INCH, MOST_INCHES, LEAST_SIZE * PIXELS_PER_POINT,
               most * PIXELS_PER_POINT);
}

static void read_all_limits(struct list *all, struct arena *arena, const char *option,
                            const struct list *texts, struct problems *problems)
{
    for (size_t i = 0; i < texts->count; i++) {
        struct limits *limits = ARENA_NEW(arena, struct limits, 1);
        if (!limits || !list_append(all, arena, limits))
            problem_of_memory(problems);
        else
            read_limits(limits, option, texts->items[i], problems);
    }
}

bool read_figure(struct figure_options *figure, struct arena *arena,
                 const struct arguments *arguments, struct problems *problems)
{
    const char *log = arguments->values[OPTION_LOG];
    *figure =
        (struct figure_options){arguments->values[OPTION_TITLE],
                                {arguments->all[OPTION_XLABEL], .log = log && strchr(log, 'x')},
                                {arguments->all[OPTION_YLABEL], .log = log && strchr(log, 'y')},
                                .points = arguments->values[OPTION_POINTS] != NULL,
                                .overlays = arguments->all[OPTION_OVERLAY]};
    read_all_limits(&figure->x.limits, arena, "--xlim", &arguments->all[OPTION_XLIM], problems);
    read_all_limits(&figure->y.limits, arena, "--ylim", &arguments->all[OPTION_YLIM], problems);
    read_size(&figure->width, &figure->height, arguments->values[OPTION_SIZE], problems);
    return !problems->count;
}
