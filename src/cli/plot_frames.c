#include "cli/plot_frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/interrupt.h"
#include "cli/base/overwrite.h"
#include "cli/base/progress.h"
#include "cli/base/terminal.h"
#include "cli/plot_figure.h"
#include "io/files/write_set.h"
#include "io/plot/frame/animation.h"
#include "io/plot/gif.h"
#include "io/sweep/reader.h"

enum { MAX_ANIMATION_FRAMES = 100000, MAX_DIGITS = 20, PALETTE_SAMPLES = 8 };

struct frames_job {
    const char *input, *output;
    struct framing framing;
    double time;            /* s, of --frame; infinite for the end */
    double fps;             /* of the film as it is played; 0 for a single picture */
    bool is_gif, is_capped; /* at the most frames a second that a GIF can play */

    size_t count, repeats; /* of the pictures written, and those that are like the one before */
};

bool wants_frames(const struct arguments *arguments)
{
    const char *const *values = arguments->values;
    return values[OPTION_FRAME] || values[OPTION_FPS] || values[OPTION_VIEW] ||
           values[OPTION_FOCUS] || values[OPTION_COLOUR] || values[OPTION_COLOR] ||
           values[OPTION_CLIM] || values[OPTION_FORCES] || values[OPTION_SPEED];
}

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

/* Puts the number in place of the pattern's one %d or %0Nd; %% is a percent sign. The pattern is
 * the user's, and so is never given to printf. False if it is not of that form. */
static bool name_frame(struct text *name, const char *pattern, size_t number)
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
    if (read_size(&framing->width, &framing->height, values[OPTION_SIZE], problems) &&
        (framing->width < MIN_PAGE_WIDTH || framing->height < MIN_PAGE_HEIGHT))
        problem_at(problems, NOWHERE,
                   "--size: a frame takes at least %d by %d pixels, or %.1f by %.1f inches",
                   MIN_PAGE_WIDTH * PIXELS_PER_POINT, MIN_PAGE_HEIGHT * PIXELS_PER_POINT,
                   MIN_PAGE_WIDTH / 72.0, MIN_PAGE_HEIGHT / 72.0);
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

static bool read_job(struct frames_job *job, const struct arguments *arguments,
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

/* Sets the times to draw, and checks the options against the run. */
static bool choose_time_range(struct frames_job *job, const struct arguments *arguments,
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

static bool may_draw_to(const char *path, const struct frames_job *job,
                        const struct arguments *arguments, struct problems *problems)
{
    return check_output_against_file(path, job->input, problems) &&
           overwrite_check(path, FILE_PICTURE, arguments, problems);
}

static bool check_outputs(const struct frames_job *job, const struct arguments *arguments,
                          struct problems *problems)
{
    if (job->fps == 0 || job->is_gif)
        return may_draw_to(job->output, job, arguments, problems);
    struct text name = {0};
    for (size_t i = 0; i < framing_count(&job->framing) && !problems->count; i++) {
        name_frame(&name, job->output, i);
        if (name.failed)
            problem_of_memory(problems);
        else
            may_draw_to(text_string(&name), job, arguments, problems);
    }
    text_free(&name);
    return !problems->count;
}

/* Frames left by an earlier, longer animation would play after this one. They are removed from the
 * last backwards, so that a kill leaves no gap in the numbers for the next search to stop at. */
static void remove_later_pictures(const struct frames_job *job, struct text *name,
                                  struct problems *problems)
{
    size_t end = job->count;
    while (name_frame(name, job->output, end) && file_is_of_kind(text_string(name), FILE_PICTURE))
        end++;
    while (end-- > job->count && name_frame(name, job->output, end) && !problems->count)
        if (unlink(text_string(name)) != 0)
            problem_of_system(problems, "cannot remove \"%s\", of an earlier film: %s",
                              text_string(name), strerror(errno));
}

/* As a sample for its colours, or as its next picture. */
static bool show_to_gif(struct gif *gif, struct animation *animation, double time, bool is_sample,
                        struct problems *problems)
{
    struct canvas canvas;
    if (!animation_paint(animation, time, &canvas, NULL, problems))
        return false;
    if (is_sample)
        gif_sample(gif, &canvas);
    else
        gif_add(gif, &canvas);
    canvas_discard(&canvas);
    return !problems->count;
}

static void begin_gif(struct gif *gif, const struct frames_job *job, struct animation *animation,
                      struct problems *problems)
{
    size_t total = framing_count(&job->framing),
           count = total < PALETTE_SAMPLES ? total : PALETTE_SAMPLES;
    gif_open(gif, job->output, job->fps, problems);
    for (size_t i = 0; i < count && !problems->count && !interrupt_signal(); i++)
        show_to_gif(gif, animation,
                    framing_time(&job->framing, i ? i * (total - 1) / (count - 1) : 0), true,
                    problems);
}

static bool draw_numbered(const struct frames_job *job, struct animation *animation, double time,
                          struct text *name, struct problems *problems)
{
    name_frame(name, job->output, job->count);
    return (!name->failed || problem_of_memory(problems)) &&
           animation_draw(animation, time, text_string(name), problems);
}

static void draw_animation(struct frames_job *job, struct animation *animation, bool quiet,
                           struct problems *problems)
{
    size_t total = framing_count(&job->framing), last = SIZE_MAX;
    struct progress progress = progress_begin(quiet);
    struct text name = {0};
    interrupt_catch_signals();
    struct gif gif;
    if (job->is_gif)
        begin_gif(&gif, job, animation, problems);
    for (; job->count < total && !problems->count && !interrupt_signal(); job->count++) {
        double time = framing_time(&job->framing, job->count);
        if (job->is_gif ? !show_to_gif(&gif, animation, time, false, problems)
                        : !draw_numbered(job, animation, time, &name, problems))
            break;
        job->repeats += animation->frame_source->playback.frame == last;
        last = animation->frame_source->playback.frame;
        progress_update(&progress, (double)job->count / (double)total, clock_seconds());
    }
    progress_end(&progress);
    if (job->is_gif)
        gif_close(&gif, job->count == total);
    else if (job->count == total)
        remove_later_pictures(job, &name, problems);
    if (interrupt_signal())
        print_styled(stderr, STYLE_PLAIN, "ohaosim: interrupted after %zu of %zu pictures\n",
                     job->count, total);
    text_free(&name);
}

static void report(const struct frames_job *job, const struct arguments *arguments,
                   const struct animation *animation, struct problems *problems)
{
    double time = animation->frame_source->playback.time;
    const struct colouring *colouring = &animation->frame_source->colouring;
    if (arguments->values[OPTION_JSON]) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_string(&json, "output", job->output);
        json_integer(&json, "pictures", (int64_t)job->count);
        json_integer(&json, "repeats", (int64_t)job->repeats);
        json_number(&json, "time", time);
        if (job->fps > 0)
            json_number(&json, "fps", job->fps);
        if (colouring->expr) {
            json_open(&json, "colour", '{');
            json_number(&json, "low", colouring->scale.low);
            json_number(&json, "high", colouring->scale.high);
            json_close(&json, '}');
        }
        if (job->framing.forces)
            json_number(&json, "force_key", force_scale_key(&animation->force_scale));
        json_close(&json, '}');
        print_json(&json, problems);
        return;
    }
    if (arguments->values[OPTION_QUIET])
        return;
    printf("Wrote ");
    print_padded(job->output, 0);
    if (job->fps > 0)
        printf(": %zu picture%s, up to t = %g s\n", job->count, job->count == 1 ? "" : "s", time);
    else
        printf(": the frame at t = %g s\n", time);
    if (job->is_capped)
        printf("It has %g a second, the most that a GIF plays; --speed slows a film down\n",
               job->fps);
    if (job->repeats)
        printf("%zu of them repeat the one before, since the run recorded fewer frames; see `run "
               "--every`\n",
               job->repeats);
}

int plot_frames(const struct arguments *arguments, struct problems *problems)
{
    struct frames_job job;
    struct frame_source frame_source;
    struct animation animation = {0};
    if (!read_job(&job, arguments, problems))
        return EXIT_INPUT;
    if (frame_source_open(&frame_source, job.input, problems) &&
        choose_time_range(&job, arguments, &frame_source, problems) &&
        check_outputs(&job, arguments, problems) &&
        animation_prepare(&animation, &frame_source, &job.framing, problems)) {
        if (job.fps > 0)
            draw_animation(&job, &animation, arguments->values[OPTION_QUIET] != NULL, problems);
        else
            job.count = animation_draw(&animation, job.framing.to, job.output, problems);
    }
    if (!problems->count && !(job.is_gif && job.count < framing_count(&job.framing)))
        report(&job, arguments, &animation, problems);
    animation_free(&animation);
    frame_source_close(&frame_source);
    return interrupt_signal() ? EXIT_SIGNALLED + interrupt_signal() : EXIT_DONE;
}
