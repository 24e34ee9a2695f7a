#include "cli/plot_frames.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/interrupt.h"
#include "cli/base/overwrite.h"
#include "cli/base/progress.h"
#include "cli/base/terminal.h"
#include "cli/frames_job.h"
#include "io/files/write_set.h"
#include "io/plot/gif.h"

enum { PALETTE_SAMPLES = 8 };

bool wants_frames(const struct arguments *arguments)
{
    const char *const *values = arguments->values;
    return values[OPTION_FRAME] || values[OPTION_FPS] || values[OPTION_VIEW] ||
           values[OPTION_FOCUS] || values[OPTION_COLOUR] || values[OPTION_COLOR] ||
           values[OPTION_CLIM] || values[OPTION_FORCES] || values[OPTION_SPEED];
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
    if (!frames_job_read(&job, arguments, problems))
        return EXIT_INPUT;
    bool prepared = frame_source_open(&frame_source, job.input, problems) &&
                    frames_job_choose_times(&job, arguments, &frame_source, problems) &&
                    check_outputs(&job, arguments, problems) &&
                    animation_prepare(&animation, &frame_source, &job.framing, problems);
    if (prepared) {
        if (job.fps > 0)
            draw_animation(&job, &animation, arguments->values[OPTION_QUIET] != NULL, problems);
        else
            job.count = animation_draw(&animation, job.framing.to, job.output, problems);
    }
    if (prepared && !problems->count && !(job.is_gif && job.count < framing_count(&job.framing)))
        report(&job, arguments, &animation, problems);
    animation_free(&animation);
    frame_source_close(&frame_source);
    return interrupt_signal() ? EXIT_SIGNALLED + interrupt_signal() : EXIT_DONE;
}
