#include "cli/frames_job.h"

#include <stdlib.h>
#include <string.h>

#include "cli/plot_figure.h"
#include "io/plot/gif.h"
#include "io/sweep/reader.h"

enum { MAX_ANIMATION_FRAMES = 100000, MAX_DIGITS = 20 };

/* Finite numbers with commas between. Returns how many, or 0 if the text is anything else. */
static size_t read_numbers(const char *text, double *numbers, size_t capacity)
{
    for (size_t count = 0; count < capacity; count++) {
        char *end = NULL;
        numbers[count] = strtod(text, &end);
        if (end == text || !isfinite(numbers[count]) || (*end && *end != ','))
            return 0;
        if (!*end)
            return count + 1;
        text = end + 1;
    }
    return 0;
}

/* The pattern is the user's, and so is never given to printf. */
bool name_frame(struct text *name, const char *pattern, size_t number)
{
    int fields = 0;
    text_truncate(name, 0);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            text_append(name, at, 1);
            continue;
        }
        size_t length = *at == '0' ? strspn(at, "0123456789") : 0;
        long digits = length ? strtol(at, NULL, 10) : 0;
        at += length;
        if (*at != 'd' || digits > MAX_DIGITS)
            return false;
        text_format(name, "%0*zu", (int)digits, number);
        fields++;
    }
    return fields == 1;
}

static void read_camera(struct frames_job *job, const struct arguments *arguments,
                        struct problems *problems)
{
    const char *view = arguments->values[OPTION_VIEW], *focus = arguments->values[OPTION_FOCUS];
    double numbers[4] = {0};
    if (view && (read_numbers(view, numbers, 2) != 2 || fabs(numbers[1]) > 90))
        problem_at(problems, NOWHERE,
                   "--view takes an azimuth and an elevation from -90 to 90, in degrees, such as "
                   "30,20; not \"%s\"",
                   view);
    job->framing.view = view ? (struct viewpoint){fmod(numbers[0], 360), numbers[1]} : DEFAULT_VIEW;
    job->framing.may_turn = !view;
    if (!focus)
        return;
    size_t count = read_numbers(focus, numbers, 4);
    job->framing.focus = vec(numbers[0], numbers[1], count == 4 ? numbers[2] : 0);
    job->framing.focus_size = count >= 3 ? numbers[count - 1] : 0;
    if (!(job->framing.focus_size > 1e-12 * vec_norm1(job->framing.focus) + 1e-20 &&
          job->framing.focus_size < 1e20))
        problem_at(problems, NOWHERE,
                   "--focus takes a point and a positive size, in metres, such as 0,1,0,2.5; not "
                   "\"%s\"",
                   focus);
}

static void read_appearance(struct framing *framing, const struct arguments *arguments,
                            struct problems *problems)
{
    const char *const *values = arguments->values;
    if (values[OPTION_XLIM] || values[OPTION_YLIM])
        problem_at(problems, NOWHERE,
                   "--xlim and --ylim are for charts; --focus chooses what a frame shows");
    if (values[OPTION_XLABEL] || values[OPTION_YLABEL] || values[OPTION_POINTS] ||
        values[OPTION_OVERLAY] || values[OPTION_HISTOGRAM])
        problem_at(problems, NOWHERE,
                   "--xlabel, --ylabel, --points, --overlay and --histogram are for charts, and do "
                   "not go with --frame or --fps");
    framing->title = values[OPTION_TITLE];
    framing->paths = values[OPTION_PATHS] != NULL;
    framing->forces = values[OPTION_FORCES] != NULL;
    framing->colour = values[OPTION_COLOUR] ? values[OPTION_COLOUR] : values[OPTION_COLOR];
    if (values[OPTION_CLIM] && !framing->colour)
        problem_at(problems, NOWHERE, "--clim needs --colour");
    read_limits(&framing->colour_limits, "--clim", values[OPTION_CLIM], problems);
    framing->width = DEFAULT_PAGE_WIDTH;
    framing->height = DEFAULT_PAGE_HEIGHT;
    read_size(&framing->width, &framing->height, values[OPTION_SIZE], problems);
}

static void read_film(struct frames_job *job, const struct arguments *arguments,
                      struct problems *problems)
{
    struct text name = {0};
    bool is_numbered = name_frame(&name, job->output, 0);
    text_free(&name);
    job->fps = arguments_number(arguments, OPTION_FPS, 1, problems);
    job->is_gif = path_names_gif(job->output);
    job->is_capped = job->is_gif && job->fps > GIF_MAX_FPS;
    job->fps = job->is_capped ? GIF_MAX_FPS : job->fps;
    job->framing.rate = job->fps / arguments_number(arguments, OPTION_SPEED, 1, problems);
    if (job->is_gif == is_numbered)
        problem_at(problems, NOWHERE,
                   "a film is one file such as film.gif, or pictures with one %%d or %%04d for the "
                   "frame's number, as in "
                   "f%%04d.png; \"%s\" is neither",
                   job->output);
    else if (job->is_gif && job->fps > 0 && job->fps < GIF_MIN_FPS)
        problem_at(
            problems, NOWHERE,
            "a GIF cannot hold a picture for %g s; --fps 30 --speed %g has the same pictures",
            1 / job->fps, 30 / job->framing.rate);
}

bool frames_job_read(struct frames_job *job, const struct arguments *arguments,
                     struct problems *problems)
{
    const char *const *values = arguments->values;
    *job = (struct frames_job){arguments->operands.items[0], values[OPTION_OUTPUT]};
    if (!values[OPTION_FRAME] == !values[OPTION_FPS])
        return problem_at(
            problems, NOWHERE,
            values[OPTION_FPS]
                ? "--frame draws one picture and --fps a film; give one of them"
                : "--view, --focus, --colour, --clim, --forces and --speed need --frame or --fps");
    if (arguments->operands.count > 1)
        problem_at(problems, NOWHERE, "--frame and --fps draw one run, not %zu",
                   arguments->operands.count);
    if (values[OPTION_VALUE] || values[OPTION_X] || values[OPTION_BY] || values[OPTION_LOG])
        problem_at(
            problems, NOWHERE,
            "--value, --x, --by and --log are for charts, and do not go with --frame or --fps");
    if (path_holds_sweep(job->input))
        problem_at(problems, NOWHERE,
                   "\"%s\" is a sweep, which holds no frames; `sweep --keep-runs` keeps them",
                   job->input);
    read_camera(job, arguments, problems);
    read_appearance(&job->framing, arguments, problems);
    if (values[OPTION_FRAME] && values[OPTION_SPEED])
        problem_at(problems, NOWHERE, "--speed is for a film, and does not go with --frame");
    if (values[OPTION_FRAME]) {
        job->time = strcmp(values[OPTION_FRAME], "end") == 0
                        ? INFINITY
                        : arguments_number(arguments, OPTION_FRAME, 0, problems);
    } else {
        read_film(job, arguments, problems);
    }
    return !problems->count;
}

bool frames_job_choose_times(struct frames_job *job, const struct arguments *arguments,
                             const struct frame_source *frame_source, struct problems *problems)
{
    const struct scene *scene = frame_source->playback.scene;
    const char *slash = strrchr(job->input, '/');
    double slack = scene->model.settings.dt / 2;
    if (!job->framing.title)
        job->framing.title = slash ? slash + 1 : job->input;
    job->framing.from = frame_source->start, job->framing.to = frame_source->end;
    if (arguments->values[OPTION_VIEW] && settings_are_flat(&scene->model.settings))
        return problem_at(problems, NOWHERE, "--view is for 3D scenes, and \"%s\" is in 2D",
                          job->input);
    if (job->framing.forces && !output_records(&scene->output, RECORD_CONTACTS))
        return problem_at(problems, NOWHERE,
                          "--forces: \"%s\" does not record contacts; run the scene again with "
                          "--set 'output.record=[contacts]'",
                          job->input);
    if (job->fps > 0) {
        double rate = job->framing.rate, span = frame_source->end - frame_source->start;
        return span * rate < MAX_ANIMATION_FRAMES ||
               problem_at(problems, NOWHERE,
                          "--fps %g would make %.3g pictures of a run of %g s, and %d is the most; "
                          "--fps %.3g makes about 300",
                          job->fps, span * rate + 1, span, MAX_ANIMATION_FRAMES,
                          300 / span * job->fps / rate);
    }
    job->framing.from = job->framing.to = isinf(job->time) ? frame_source->end : job->time;
    return (job->framing.to >= frame_source->start - slack &&
            job->framing.to <= frame_source->end + slack) ||
           problem_at(problems, NOWHERE, "--frame %g is outside \"%s\", which runs from %g to %g s",
                      job->time, job->input, frame_source->start, frame_source->end);
}
