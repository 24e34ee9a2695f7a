#include "cli/plot_frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/interrupt.h"
#include "cli/base/overwrite.h"
#include "cli/base/progress.h"
#include "cli/base/terminal.h"
#include "io/files/write_set.h"
#include "io/plot/frame/animation.h"
#include "io/sweep/reader.h"

enum { MAX_ANIMATION_FRAMES = 100000, MAX_DIGITS = 20 };

struct frames_job {
    const char *input, *output;
    struct framing framing;
    double time; /* s, of --frame; infinite for the end */
    double fps;  /* 0 for a single picture */

    size_t count, repeats; /* of the pictures written, and those that are like the one before */
};

bool wants_frames(const struct arguments *arguments)
{
    const char *const *values = arguments->values;
    return values[OPTION_FRAME] || values[OPTION_FPS] || values[OPTION_VIEW] ||
           values[OPTION_FOCUS];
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

static bool read_job(struct frames_job *job, const struct arguments *arguments,
                     struct problems *problems)
{
    const char *const *values = arguments->values;
    *job = (struct frames_job){arguments->operands.items[0], values[OPTION_OUTPUT]};
    if (!values[OPTION_FRAME] == !values[OPTION_FPS])
        return problem_at(problems, NOWHERE,
                          values[OPTION_FPS]
                              ? "--frame draws one picture and --fps a film; give one of them"
                              : "--view and --focus need --frame or --fps");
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
    job->framing.paths = values[OPTION_PATHS] != NULL;
    struct text name = {0};
    if (values[OPTION_FRAME]) {
        job->time = strcmp(values[OPTION_FRAME], "end") == 0
                        ? INFINITY
                        : arguments_number(arguments, OPTION_FRAME, 0, problems);
    } else {
        job->fps = arguments_number(arguments, OPTION_FPS, 1, problems);
        if (!name_frame(&name, job->output, 0))
            problem_at(problems, NOWHERE,
                       "a film's name needs one %%d or %%04d for the frame's number, as in "
                       "f%%04d.png; \"%s\" is not such a name",
                       job->output);
    }
    text_free(&name);
    return !problems->count;
}

/* Sets the times to draw, and checks the options against the run. */
static bool choose_time_range(struct frames_job *job, const struct arguments *arguments,
                              const struct frame_source *frame_source, struct problems *problems)
{
    const struct scene *scene = frame_source->playback.scene;
    const char *slash = strrchr(job->input, '/');
    double slack = scene->model.settings.dt / 2;
    job->framing.title = slash ? slash + 1 : job->input;
    job->framing.from = frame_source->start, job->framing.to = frame_source->end;
    if (arguments->values[OPTION_VIEW] && settings_are_flat(&scene->model.settings))
        return problem_at(problems, NOWHERE, "--view is for 3D scenes, and \"%s\" is in 2D",
                          job->input);
    if (job->fps > 0) {
        double span = frame_source->end - frame_source->start;
        return span * job->fps < MAX_ANIMATION_FRAMES ||
               problem_at(problems, NOWHERE,
                          "--fps %g would make %.3g pictures of a run of %g s, and %d is the most; "
                          "--fps %.3g makes about 300",
                          job->fps, span * job->fps + 1, span, MAX_ANIMATION_FRAMES, 300 / span);
    }
    job->framing.from = job->framing.to = isinf(job->time) ? frame_source->end : job->time;
    return (job->framing.to >= frame_source->start - slack &&
            job->framing.to <= frame_source->end + slack) ||
           problem_at(problems, NOWHERE, "--frame %g is outside \"%s\", which runs from %g to %g s",
                      job->time, job->input, frame_source->start, frame_source->end);
}

static size_t picture_count(const struct frames_job *job)
{
    return (size_t)((job->framing.to - job->framing.from) * job->fps + 1e-6) + 1;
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
    if (job->fps == 0)
        return may_draw_to(job->output, job, arguments, problems);
    struct text name = {0};
    for (size_t i = 0; i < picture_count(job) && !problems->count; i++) {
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

static void draw_animation(struct frames_job *job, struct animation *animation, bool quiet,
                           struct problems *problems)
{
    size_t total = picture_count(job), last = SIZE_MAX;
    struct progress progress = progress_begin(quiet);
    struct text name = {0};
    interrupt_catch_signals();
    for (; job->count < total && !interrupt_signal(); job->count++) {
        name_frame(&name, job->output, job->count);
        double time = job->framing.from + (double)job->count / job->fps;
        if ((name.failed && !problem_of_memory(problems)) ||
            !animation_draw(animation, time, text_string(&name), problems))
            break;
        job->repeats += animation->frame_source->playback.frame == last;
        last = animation->frame_source->playback.frame;
        progress_update(&progress, (double)job->count / (double)total, clock_seconds());
    }
    progress_end(&progress);
    if (job->count == total)
        remove_later_pictures(job, &name, problems);
    if (interrupt_signal())
        print_styled(stderr, STYLE_PLAIN, "ohaosim: interrupted after %zu of %zu pictures\n",
                     job->count, total);
    text_free(&name);
}

static void report(const struct frames_job *job, const struct arguments *arguments, double time,
                   struct problems *problems)
{
    if (arguments->values[OPTION_JSON]) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_string(&json, "output", job->output);
        json_integer(&json, "pictures", (int64_t)job->count);
        json_integer(&json, "repeats", (int64_t)job->repeats);
        json_number(&json, "time", time);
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
    if (!problems->count)
        report(&job, arguments, frame_source.playback.time, problems);
    animation_free(&animation);
    frame_source_close(&frame_source);
    return interrupt_signal() ? EXIT_SIGNALLED + interrupt_signal() : EXIT_DONE;
}
